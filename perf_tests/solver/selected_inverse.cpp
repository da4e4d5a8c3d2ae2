// With a random w, every block of the selected inverse G is checked by the diagonal blocks of A G = I:
//   lower_i G_{i-1,i} w_i + diagonal_i G_{i,i} w_i + upper_i G_{i+1,i} w_i = w_i.
// Other matrices satisfy that too, so one block column m of each system must also agree with the solve of A x = w_m.

#include "solver/selected_inverse.hpp"

#include "solver/trellis_layouts.hpp"

namespace trellis::bench {
namespace {

using Matrix = BlockTridiagonal<double>;
using Vector = Kokkos::View<double*>;

struct InverseCheck {
  struct Multiply {};
  struct Compare {};

  Geometry geometry;
  Values values;
  MatrixLayout<Matrix> G;
  Vector x;
  Kokkos::View<double* [3]> products;  ///< By row and band: G's block times its part of w.

  KOKKOS_FUNCTION static double w(std::int64_t unknown) { return Values::rhs<double>(unknown, 0); }

  /// Of the block column that is solved for, from this block row.
  KOKKOS_FUNCTION std::int64_t distance(const BlockRow& row) const {
    const std::int64_t rows = geometry.rows(row.system);
    return (row.system + rows / 2) % rows - row.index;
  }

  /// Also makes x the right-hand side.
  KOKKOS_FUNCTION void operator()(Multiply /*step*/, std::int64_t number) const {
    const BlockRow row = geometry.row(number);
    for (int k = 0; k < 3; ++k) {
      const auto band = static_cast<Band>(k);
      const Strided<double> block = G.block(row, band);
      for (int c = 0; c < row.columns(band); ++c) {
        const double weight = w(row.first_unknown - row.before + row.first_column(band) + c);
        for (int r = 0; r < row.size; ++r) products(row.first_unknown + r, k) += block(r, c) * weight;
      }
    }
    for (int r = 0; r < row.size; ++r) x(row.first_unknown + r) = distance(row) == 0 ? w(row.first_unknown + r) : 0;
  }

  KOKKOS_FUNCTION void operator()(Compare /*step*/, std::int64_t number, double& worst) const {
    const BlockRow row = geometry.row(number);
    for (int r = 0; r < row.size; ++r) {
      const std::int64_t unknown = row.first_unknown + r;
      double residual = w(unknown);
      for (int k = 0; k < 3; ++k) {
        const auto band = static_cast<Band>(k);
        for (int c = row.first_column(band); c < row.first_column(band) + row.columns(band); ++c)
          residual -= values.matrix<double>(row, r, c) * products(row.first_unknown - row.before + c, 2 - k);
      }
      const std::int64_t band = 1 + distance(row);
      const double difference = band >= 0 && band < 3 ? products(unknown, band) - x(unknown) : 0;
      // The two sides of the identity are each of size 1, and the inverse is of size 1 / shift.
      const double error = (Kokkos::abs(residual) + values.shift * Kokkos::abs(difference)) / 2;
      worst = Kokkos::max(worst, nan_as_infinity(error));
    }
  }
};

template <class Factors, class Given>
double time_after(Run& run, const Problem& problem) {
  const Exec exec;
  const Structure<> structure = structure_of(problem.batch());
  const Factors factors = [&] {
    const Given A("bench::A", structure);
    write_matrix<double>(problem, problem.values(), MatrixLayout<Given>{A, false});
    return Factors(exec, A);
  }();
  factors.report().throw_if_failed();

  const Matrix G("bench::G", structure);
  run.time([&] { factors.selected_inverse(exec, G); },
           [&] { trellis::deep_copy(exec, G, Kokkos::Experimental::quiet_NaN_v<double>); });

  const InverseCheck check{problem.device(),
                           problem.values(),
                           {G, false},
                           uninitialized<double>("bench::x", problem.unknowns()),
                           Kokkos::View<double* [3]>("bench::products", static_cast<std::size_t>(problem.unknowns()))};
  using Index = Kokkos::IndexType<std::int64_t>;
  Kokkos::parallel_for("bench::multiply_inverse",
                       Kokkos::RangePolicy<Exec, Index, InverseCheck::Multiply>(exec, 0, problem.block_rows()), check);
  factors.solve(exec, check.x, check.x);
  double worst = 0;
  Kokkos::parallel_reduce("bench::inverse_error",
                          Kokkos::RangePolicy<Exec, Index, InverseCheck::Compare>(exec, 0, problem.block_rows()), check,
                          Kokkos::Max<double>(worst));
  return worst;
}

}  // namespace

double time_selected_inverse(Run& run, const Problem& problem) {
  return problem.batch().symmetric ? time_after<Cholesky<double>, HermitianBlockTridiagonal<double>>(run, problem)
                                   : time_after<Factorization<double>, Matrix>(run, problem);
}

}  // namespace trellis::bench
