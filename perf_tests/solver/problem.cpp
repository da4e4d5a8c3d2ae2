#include "solver/problem.hpp"

#include <algorithm>
#include <bit>
#include <vector>

namespace trellis::bench {
namespace {

// The maximum norms of one row's terms. Kokkos's reducers drop a NaN, so it is stored as infinity.
struct RowNorms {
  float residual;
  float matrix;
  float solution;
  float rhs;
};

template <class T>
KOKKOS_FUNCTION double magnitude(const T& value) {
  if constexpr (std::is_floating_point_v<T>) {
    return Kokkos::abs(value);
  } else {
    return Kokkos::sqrt(value.real() * value.real() + value.imag() * value.imag());
  }
}

KOKKOS_FUNCTION float stored_norm(double value) {
  return value <= Kokkos::Experimental::finite_max_v<float> ? static_cast<float>(value)
                                                            : Kokkos::Experimental::infinity_v<float>;
}

template <class T>
struct RowResidual {
  Geometry geometry;
  Values values;
  int lanes;
  int columns;
  Kokkos::View<Wide<T>*> x;
  Kokkos::View<double*> border_terms;
  Kokkos::View<RowNorms*> norms;

  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    const BlockRow row = geometry.row(thread / lanes);
    for (int r = static_cast<int>(thread % lanes); r < row.size; r += lanes) {
      const std::int64_t unknown = row.first_unknown + r;
      Wide<T> b = 0;
      for (int c = 0; c < columns; ++c) b += Values::weight(c) * static_cast<Wide<T>>(Values::rhs<T>(unknown, c));
      Wide<T> residual = b - (border_terms.size() > 0 ? border_terms(unknown) : 0);
      double sum = 0;
      for (int k = 0; k < 3; ++k) {
        const auto band = static_cast<Band>(k);
        const std::int64_t first = geometry.first_unknown[geometry.neighbour(row.system, row.index, band)];
        for (int c = 0; c < row.columns(band); ++c) {
          const Wide<T> entry = values.matrix<T>(row, r, row.first_column(band) + c);
          residual -= entry * x(first + c);
          sum += magnitude(entry);
        }
      }
      norms(unknown) = {stored_norm(magnitude(residual)), stored_norm(sum), stored_norm(magnitude(x(unknown))),
                        stored_norm(magnitude(b))};
    }
  }
};

struct SystemError {
  Geometry geometry;
  Kokkos::View<RowNorms*> norms;

  KOKKOS_FUNCTION void operator()(std::int64_t s, double& worst) const {
    RowNorms most{};
    const std::int64_t end = geometry.first_unknown[geometry.first_row[s + 1]];
    for (std::int64_t k = geometry.first_unknown[geometry.first_row[s]]; k < end; ++k) {
      const RowNorms row = norms(k);
      most = {Kokkos::max(most.residual, row.residual), Kokkos::max(most.matrix, row.matrix),
              Kokkos::max(most.solution, row.solution), Kokkos::max(most.rhs, row.rhs)};
    }
    const double scale = double{most.matrix} * most.solution + most.rhs;
    worst = Kokkos::max(worst, Kokkos::isfinite(scale) ? most.residual / scale : scale);
  }
};

}  // namespace

Problem::Problem(const Batch& batch) : batch_(batch) {
  std::size_t systems = 0;
  std::size_t rows = 0;
  for_each_system(batch, [&](const std::vector<int>& sizes) {
    ++systems;
    rows += sizes.size();
  });
  host_first_row_ = decltype(host_first_row_)("bench::first_row", systems + 1);
  host_first_unknown_ = decltype(host_first_unknown_)("bench::first_unknown", rows + 1);

  std::int64_t* first_row = host_first_row_.data();
  std::int64_t* first_unknown = host_first_unknown_.data();
  for_each_system(batch, [&](const std::vector<int>& sizes) {
    first_row[1] = first_row[0] + std::ssize(sizes);
    ++first_row;
    for (const int n : sizes) {
      first_unknown[1] = first_unknown[0] + n;
      ++first_unknown;
    }
  });
  first_row_ = Kokkos::create_mirror_view_and_copy(Memory(), host_first_row_);
  first_unknown_ = Kokkos::create_mirror_view_and_copy(Memory(), host_first_unknown_);
}

int Problem::lanes() const {
  constexpr std::uint64_t widest = 256;
  const auto mean_size = static_cast<std::uint64_t>(unknowns() / block_rows());
  return on_gpu ? static_cast<int>(std::min(std::bit_floor(mean_size), widest)) : 1;
}

template <class T>
double Problem::backward_error(const Values& values, const Kokkos::View<Wide<T>*>& x,
                               const Kokkos::View<double*>& border_terms) const {
  const auto norms = uninitialized<RowNorms>("bench::row_norms", unknowns());
  Kokkos::parallel_for("bench::residual", Indices(0, block_rows() * lanes()),
                       RowResidual<T>{device(), values, lanes(), batch_.columns, x, border_terms, norms});
  double worst = 0;
  Kokkos::parallel_reduce("bench::backward_error", Indices(0, systems()), SystemError{device(), norms},
                          Kokkos::Max<double>(worst));
  return worst;
}

template double Problem::backward_error<float>(const Values&, const Kokkos::View<double*>&,
                                               const Kokkos::View<double*>&) const;
template double Problem::backward_error<double>(const Values&, const Kokkos::View<double*>&,
                                                const Kokkos::View<double*>&) const;
template double Problem::backward_error<Complex>(const Values&, const Kokkos::View<Complex*>&,
                                                 const Kokkos::View<double*>&) const;

std::shared_ptr<const Problem> make_problem(const Batch& batch) { return std::make_shared<const Problem>(batch); }

}  // namespace trellis::bench
