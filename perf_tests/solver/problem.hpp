#pragma once

// A batch's shape on the device, and its values as functions of their position. Each solver has the values written in
// its own layout, and the residual computes them again, so it trusts no solver's copy of the matrix.
//
// A layout is a small object that kernels copy:
//   Strided<T> block(const BlockRow&, Band) const;   where a block of the matrix is stored
//   Strided<T> vector(const BlockRow&) const;        where the block row's part of b or x is

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include "solver/cases.hpp"
#include "solver/solver.hpp"
#include "space.hpp"

namespace trellis::bench {

using Complex = Kokkos::complex<double>;

/// The type in which residuals are computed.
template <class T>
using Wide = std::conditional_t<std::is_floating_point_v<T>, double, Complex>;

/// For errors that go into Kokkos's reducers, which drop a NaN.
KOKKOS_INLINE_FUNCTION double nan_as_infinity(double error) {
  if (Kokkos::isnan(error)) return Kokkos::Experimental::infinity_v<double>;
  return error;
}

enum class Band : std::uint8_t { lower, diagonal, upper };

template <class T>
struct Strided {
  T* data;
  std::int64_t row_stride;
  std::int64_t column_stride;

  KOKKOS_FUNCTION T& operator()(int r, int c) const { return data[r * row_stride + c * column_stride]; }
};

struct BlockRow {
  std::int64_t system;
  std::int64_t index;          ///< Within the system.
  std::int64_t number;         ///< Within the batch.
  std::int64_t first_unknown;  ///< Within the batch.
  int before;  ///< The size of the previous block row; zero for the first, unless the system is periodic.
  int size;
  int after;

  KOKKOS_FUNCTION int columns(Band band) const {
    return band == Band::lower ? before : band == Band::upper ? after : size;
  }
  /// Counted from the first column of the lower block.
  KOKKOS_FUNCTION int first_column(Band band) const {
    return band == Band::lower ? 0 : band == Band::upper ? before + size : before;
  }
};

/// Tables that a Problem owns, on the device or on the host.
struct Geometry {
  std::int64_t systems = 0;
  std::int64_t common_rows = 0;                 ///< Zero unless all systems have one length.
  const std::int64_t* first_row = nullptr;      ///< By system, with the total at the end.
  const std::int64_t* first_unknown = nullptr;  ///< By block row of the batch, likewise.
  bool periodic = false;

  KOKKOS_FUNCTION std::int64_t rows(std::int64_t s) const { return first_row[s + 1] - first_row[s]; }

  KOKKOS_FUNCTION BlockRow row(std::int64_t s, std::int64_t i) const {
    const std::int64_t number = first_row[s] + i;
    return {s,
            i,
            number,
            first_unknown[number],
            i > 0 || periodic ? size(neighbour(s, i, Band::lower)) : 0,
            size(number),
            i + 1 < rows(s) || periodic ? size(neighbour(s, i, Band::upper)) : 0};
  }

  /// The number of the block row whose unknowns this band of block row i multiplies, counting round the ends.
  KOKKOS_FUNCTION std::int64_t neighbour(std::int64_t s, std::int64_t i, Band band) const {
    if (band == Band::lower) return i > 0 ? first_row[s] + i - 1 : first_row[s + 1] - 1;
    if (band == Band::upper) return i + 1 < rows(s) ? first_row[s] + i + 1 : first_row[s];
    return first_row[s] + i;
  }

  KOKKOS_FUNCTION BlockRow row(std::int64_t number) const {
    if (common_rows > 0) return row(number / common_rows, number % common_rows);
    std::int64_t s = 0;
    for (std::int64_t count = systems; count > 1; count -= count / 2) {
      s += first_row[s + count / 2] <= number ? count / 2 : 0;
    }
    return row(s, number - first_row[s]);
  }

  KOKKOS_FUNCTION int size(std::int64_t number) const {
    return static_cast<int>(first_unknown[number + 1] - first_unknown[number]);
  }
};

/// A counter-based generator: an entry is a multiply-and-shift hash of its position.
struct Values {
  double shift = 0;               ///< Added on the diagonal.
  bool zero_first_pivot = false;  ///< Each system's first entry is zero.
  int pivot_period = 0;           ///< As in Batch.
  bool symmetric = false;         ///< For real open systems. Their upper blocks are never written.

  template <class T>
  KOKKOS_FUNCTION T matrix(const BlockRow& row, int r, int column) const {
    const int above = column - row.before - r;
    const T entry = symmetric
                        ? draw<T>(row.first_unknown + r + Kokkos::max(above, 0), 2 * std::int64_t{Kokkos::abs(above)})
                        : draw<T>(row.first_unknown + r, 2 * std::int64_t{column});
    if (column != row.before + r || (pivot_period > 0 && row.system % pivot_period == 0)) return entry;
    return zero_first_pivot && row.index == 0 && r == 0 ? T(0) : entry + static_cast<T>(shift);
  }

  template <class T>
  KOKKOS_FUNCTION static T rhs(std::int64_t unknown, int column) {
    return draw<T>(unknown, 2 * std::int64_t{column} + 1);
  }

  /// The residual is that of one combination of all columns, with these weights.
  KOKKOS_FUNCTION static double weight(int column) { return 1 + uniform(-1, column) / 4; }

 private:
  KOKKOS_FUNCTION static double uniform(std::int64_t row, std::int64_t column) {
    std::uint64_t z = ((static_cast<std::uint64_t>(row + 2) << 24) + static_cast<std::uint64_t>(column));
    z *= 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return static_cast<double>(static_cast<std::int64_t>(z)) * 0x1p-63;
  }

  template <class T>
  KOKKOS_FUNCTION static T draw(std::int64_t row, std::int64_t column) {
    if constexpr (std::is_floating_point_v<T>) {
      return static_cast<T>(uniform(row, column));
    } else {
      return T(uniform(row, 2 * column), uniform(row, 2 * column + 1));
    }
  }
};

class Problem {
 public:
  explicit Problem(const Batch& batch);

  const Batch& batch() const { return batch_; }
  std::int64_t systems() const { return host_first_row_.extent_int(0) - 1; }
  std::int64_t block_rows() const { return host_first_row_(systems()); }
  std::int64_t unknowns() const { return host_first_unknown_(block_rows()); }
  Geometry device() const {
    return {systems(), common_rows(), first_row_.data(), first_unknown_.data(), batch_.periodic};
  }
  Geometry host() const {
    return {systems(), common_rows(), host_first_row_.data(), host_first_unknown_.data(), batch_.periodic};
  }

  Values dominant_values() const {
    return {3.0 * batch_.largest_size() + 1, false, batch_.pivot_period, batch_.symmetric};
  }
  Values values() const { return batch_.dominant ? dominant_values() : Values(); }

  /// How many threads share the rows of a block: one on the host, about the mean block size on a GPU.
  int lanes() const;

  /// The largest ||b - A x|| / (||A|| ||x|| + ||b||) of any system, in the maximum norm, for the weighted sum `x` of
  /// the solution's columns. Unless they are empty, `border_terms` are added to A x. Fences.
  template <class T>
  double backward_error(const Values& values, const Kokkos::View<Wide<T>*>& x,
                        const Kokkos::View<double*>& border_terms = {}) const;

 private:
  std::int64_t common_rows() const { return batch_.rows.is_single() && batch_.heavy_rows == 0 ? batch_.rows.most : 0; }

  Batch batch_;
  Kokkos::View<std::int64_t*, Kokkos::HostSpace> host_first_row_;
  Kokkos::View<std::int64_t*, Kokkos::HostSpace> host_first_unknown_;
  Kokkos::View<std::int64_t*, Memory> first_row_;
  Kokkos::View<std::int64_t*, Memory> first_unknown_;
};

/// The block rows in the order of their addresses. A layout that interleaves systems of one length has `width`.
template <class Layout>
KOKKOS_FUNCTION BlockRow row_in_storage_order(const Geometry& geometry, std::int64_t position) {
  if constexpr (requires { Layout::width; }) {
    const std::int64_t rows = geometry.rows(0);
    const std::int64_t first = position / (rows * Layout::width) * Layout::width;
    const std::int64_t width = Kokkos::min(std::int64_t{Layout::width}, geometry.systems - first);
    const std::int64_t within = position - first * rows;
    return geometry.row(first + within % width, within / width);
  } else {
    return geometry.row(position);
  }
}

template <class T, class Layout>
void write_matrix(const Problem& problem, const Values& values, const Layout& layout) {
  const Geometry geometry = problem.device();
  const int lanes = problem.lanes();
  const int tile = lanes * lanes;
  Kokkos::parallel_for(
      "bench::write_matrix", Indices(0, problem.block_rows() * tile), KOKKOS_LAMBDA(std::int64_t thread) {
        const BlockRow row = row_in_storage_order<Layout>(geometry, thread / tile);
        const int place = static_cast<int>(thread % tile);
        for (int b = 0; b < 3; ++b) {
          const auto band = static_cast<Band>(b);
          if (row.columns(band) == 0 || (values.symmetric && band == Band::upper)) continue;
          const Strided<T> block = layout.block(row, band);
          for (int c = place / lanes; c < row.columns(band); c += lanes) {
            for (int r = place % lanes; r < row.size; r += lanes) {
              block(r, c) = values.matrix<T>(row, r, row.first_column(band) + c);
            }
          }
        }
      });
}

template <class T, class Layout>
void write_rhs(const Problem& problem, const Layout& layout) {
  const Geometry geometry = problem.device();
  const int lanes = problem.lanes();
  const int columns = problem.batch().columns;
  Kokkos::parallel_for(
      "bench::write_rhs", Indices(0, problem.block_rows() * lanes), KOKKOS_LAMBDA(std::int64_t thread) {
        const BlockRow row = row_in_storage_order<Layout>(geometry, thread / lanes);
        const Strided<T> b = layout.vector(row);
        for (int r = static_cast<int>(thread % lanes); r < row.size; r += lanes) {
          for (int c = 0; c < columns; ++c) b(r, c) = Values::rhs<T>(row.first_unknown + r, c);
        }
      });
}

/// Problem::backward_error of the solution in `layout`.
template <class T, class Layout>
double backward_error_of(const Problem& problem, const Values& values, const Layout& layout) {
  const Geometry geometry = problem.device();
  const int lanes = problem.lanes();
  const int columns = problem.batch().columns;
  const auto combined = uninitialized<Wide<T>>("bench::solution", problem.unknowns());
  Kokkos::parallel_for(
      "bench::read_solution", Indices(0, problem.block_rows() * lanes), KOKKOS_LAMBDA(std::int64_t thread) {
        const BlockRow row = geometry.row(thread / lanes);
        const Strided<T> x = layout.vector(row);
        for (int r = static_cast<int>(thread % lanes); r < row.size; r += lanes) {
          Wide<T> sum = 0;
          for (int c = 0; c < columns; ++c) sum += Values::weight(c) * static_cast<Wide<T>>(x(r, c));
          combined(row.first_unknown + r) = sum;
        }
      });
  return problem.backward_error<T>(values, combined);
}

/// A Kind<T> for the problem's scalar type.
template <template <class> class Kind, class Base = Solver>
std::unique_ptr<Base> make_for_scalar(const Problem& problem) {
  if (problem.batch().scalar == Scalar::real32) return std::make_unique<Kind<float>>(problem);
  if (problem.batch().scalar == Scalar::complex128) return std::make_unique<Kind<Complex>>(problem);
  return std::make_unique<Kind<double>>(problem);
}

/// A peer that overwrites the matrix with its factors and b with x. Storage has `layout()`.
template <class T, class Storage>
class InPlaceSolver : public Solver {
 public:
  InPlaceSolver(const Problem& problem, const Values& values)
      : problem_(&problem), values_(values), storage_(problem) {}

  void load_matrix() override { write_matrix<T>(*problem_, values_, storage_.layout()); }
  void load_rhs() override { write_rhs<T>(*problem_, storage_.layout()); }
  double backward_error() override { return backward_error_of<T>(*problem_, values_, storage_.layout()); }

 protected:
  const Problem& problem() const { return *problem_; }
  const Storage& storage() const { return storage_; }

 private:
  const Problem* problem_;
  Values values_;
  Storage storage_;
};

}  // namespace trellis::bench
