// trellis-solve: reads a matrix, finds or checks its blocks, solves, and reports.

#include <Kokkos_Core.hpp>
#include <cmath>
#include <exception>
#include <iostream>
#include <limits>
#include <new>
#include <optional>
#include <string>

#include <trellis/interop/assemble.hpp>
#include <trellis/interop/matrix_market.hpp>
#include <trellis/tridiagonal.hpp>

#include "programs/condition.hpp"
#include "programs/options.hpp"
#include "programs/summary.hpp"

namespace trellis::program {
namespace {

/// Well-formed input that has no solution to give.
class Unsolvable : public std::runtime_error {
 public:
  Unsolvable(Verdict verdict, const std::string& cause) : std::runtime_error(cause), verdict_(verdict) {}
  Verdict verdict() const { return verdict_; }

 private:
  Verdict verdict_;
};

BlockOrdering choose_ordering(const Options& options, const SparseMatrix& A) {
  if (options.blocks) return order_by_blocks(A, *options.blocks);
  if (options.block_size) return order_by_block_size(A, *options.block_size);
  return order_by_level_sets(A);
}

/// Names the place of a failure as the file numbers it.
void require_factored(const Report& report, const BlockOrdering& ordering) {
  for (std::int64_t s = 0; s < report.num_systems(); ++s) {
    const Outcome outcome = report[s];
    if (outcome.status == Status::ok) continue;
    const std::string row = std::to_string(ordering.original_index(s, outcome.block_row, outcome.row) + 1);
    if (outcome.status == Status::singular) {
      throw Unsolvable(Verdict::singular, "the matrix is singular: the pivot of unknown " + row + " is zero");
    }
    throw Unsolvable(Verdict::not_finite, "the matrix or its factors are not finite at row " + row);
  }
}

double worst_componentwise(const Kokkos::View<BackwardError<double>*>& by_system) {
  const auto errors = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), by_system);
  double worst = 0;
  for (std::size_t s = 0; s < errors.size(); ++s) {
    if (errors(s).componentwise > worst || std::isnan(errors(s).componentwise)) worst = errors(s).componentwise;
  }
  return worst;
}

template <class T>
DenseMatrix solve_as(const SparseMatrix& A, const DenseMatrix& b, const BlockOrdering& ordering, bool refine,
                     Summary& summary) {
  const Kokkos::DefaultExecutionSpace exec;
  const auto blocks = summary.timed("assemble", [&] { return make_block_tridiagonal<T>(exec, "A", A, ordering); });
  const auto lu = summary.timed("factor", [&] { return factor(exec, blocks, {.equilibrate = refine}); });
  summary.factoring = {Kokkos::DefaultExecutionSpace::name(), lu.report().num_pivoted(), refine};
  require_factored(lu.report(), ordering);

  summary.reciprocal_condition = summary.timed("condition", [&] {
    const auto estimates =
        Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), lu.reciprocal_condition(exec, blocks));
    return whole_reciprocal_condition(A, ordering, {estimates.data(), estimates.size()});
  });
  if (*summary.reciprocal_condition < std::numeric_limits<double>::epsilon()) {
    summary.warning = summary.matrix + ": the matrix is singular to working precision, so x may have no correct digit";
  }

  const auto given = to_block_order<T>(exec, "b", b, ordering);
  const auto x = summary.timed("solve", [&] {
    auto solution = to_block_order<T>(exec, "x", b, ordering);
    lu.solve(exec, solution, solution);
    exec.fence("trellis-solve: x is written");
    return solution;
  });
  summary.componentwise_error =
      worst_componentwise(refine ? summary.timed("refine", [&] { return lu.refine(exec, blocks, given, x); })
                                 : backward_error(exec, blocks, given, x));
  return to_original_order(exec, x, ordering);
}

void run(const Options& options, Summary& summary) {
  summary.matrix = options.matrix;
  std::optional<SparseMatrix> given_b;
  const SparseMatrix A = summary.timed("read", [&] {
    SparseMatrix matrix = read_matrix_market(options.matrix, {.square = true});
    if (options.rhs) given_b = read_matrix_market(*options.rhs, {.rows = matrix.rows});
    return matrix;
  });
  const bool is_complex = A.is_complex || (given_b && given_b->is_complex);
  const bool reordered = !options.blocks && !options.block_size;

  DenseMatrix b;
  DenseMatrix x;
  try {
    const BlockOrdering ordering = summary.timed("order", [&] { return choose_ordering(options, A); });
    // Only now, so that blocks which cannot fit are refused before anything as long as the matrix is allocated.
    b = given_b ? to_dense(*given_b) : multiply(A, make_dense(A.rows, 1, 1.0));
    summary.problem = {A.rows, std::ssize(A.entries), b.columns, is_complex, reordered, ordering.sizes};
    const Kokkos::ScopeGuard kokkos(Kokkos::InitializationSettings().set_disable_warnings(true));
    x = is_complex ? solve_as<Kokkos::complex<double>>(A, b, ordering, options.refine, summary)
                   : solve_as<double>(A, b, ordering, options.refine, summary);
  } catch (const InputError& error) {
    throw InputError(options.matrix + ": " + error.what());
  }

  if (!is_finite(b)) throw Unsolvable(Verdict::not_finite, "the right-hand side is not finite");
  if (!is_finite(x)) throw Unsolvable(Verdict::not_finite, "the solution is not finite: it overflowed");
  summary.backward_error = backward_error(A, b, x);
  // Rounding alone stays far below this. Partial pivoting can exceed it, on the rare matrices where its factors grow.
  constexpr double largest_backward_error = 1e-10;
  if (*summary.backward_error > largest_backward_error) {
    throw Unsolvable(Verdict::inaccurate,
                     "the backward error is over 1e-10: the factors grew, or the solution underflowed");
  }
  if (options.output) write_matrix_market(*options.output, x);
}

int run_and_report(int argc, const char* const* argv) {
  Options options;
  Summary summary;
  try {
    if (!parse_options(argc, argv, options)) return 0;
    run(options, summary);
  } catch (const Unsolvable& error) {
    summary.verdict = error.verdict();
    summary.error = options.matrix + ": " + error.what();
  } catch (const std::bad_alloc&) {
    summary.verdict = Verdict::bad_input;
    summary.error = options.matrix + ": out of memory";
  } catch (const std::exception& error) {
    summary.verdict = Verdict::bad_input;
    summary.error = error.what();
  }
  (options.json ? print_json : print_text)(std::cout, summary);
  std::cout.flush();
  if (!summary.warning.empty()) std::cerr << "trellis-solve: warning: " << summary.warning << '\n';
  if (summary.verdict != Verdict::ok) std::cerr << "trellis-solve: " << summary.error << '\n';
  return summary.exit_status();
}

}  // namespace
}  // namespace trellis::program

int main(int argc, char** argv) { return trellis::program::run_and_report(argc, argv); }
