// trellis-solve: reads a matrix, finds or checks its blocks, solves, and reports.

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cmath>
#include <exception>
#include <iostream>
#include <limits>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <trellis/interop/assemble.hpp>
#include <trellis/interop/matrix_market.hpp>
#include <trellis/tridiagonal.hpp>

#include "programs/condition.hpp"
#include "programs/options.hpp"
#include "programs/right_hand_sides.hpp"
#include "programs/summary.hpp"

namespace trellis::program {
namespace {

/// Well-formed input that has no solution to give.
class Unsolvable : public std::runtime_error {
 public:
  Unsolvable(Ending ending, const std::string& cause) : std::runtime_error(cause), ending_(ending) {}
  Ending ending() const { return ending_; }

 private:
  Ending ending_;
};

std::string name_of(const std::string& file) { return file == standard_input ? "standard input" : file; }

MatrixMarketSystem read_file(const std::string& file, const ReadOptions& options) {
  return file == standard_input ? read_matrix_market_system(std::cin, name_of(file), options)
                                : read_matrix_market_system(file, options);
}

MatrixMarketSystem read_system(const Options& options) {
  MatrixMarketSystem system = read_file(options.matrix, {.square = true});
  if (options.rhs) {
    MatrixMarketSystem given = read_file(*options.rhs, {.rows = system.A.rows});
    system.b = std::move(given.b).value_or(std::move(given.A));
  }
  return system;
}

/// Takes a bit for each row, where ordering and factoring take hundreds of bytes.
void require_no_zero_row_or_column(const SparseMatrix& A) {
  const auto first_zero = [&A](std::int64_t MatrixEntry::* index) {
    std::vector<bool> used(static_cast<std::size_t>(A.rows));
    for (const MatrixEntry& entry : A.entries) {
      if (entry.value != 0.0) used[static_cast<std::size_t>(entry.*index)] = true;
    }
    return std::find(used.begin(), used.end(), false) - used.begin() + 1;
  };
  if (const auto column = first_zero(&MatrixEntry::column); column <= A.rows) {
    throw Unsolvable(Ending::singular,
                     "the matrix is singular: the column of unknown " + std::to_string(column) + " is zero");
  }
  if (const auto row = first_zero(&MatrixEntry::row); row <= A.rows) {
    throw Unsolvable(Ending::singular, "the matrix is singular: row " + std::to_string(row) + " is zero");
  }
}

BlockOrdering choose_ordering(const Options& options, const SparseMatrix& A) {
  std::optional<BlockOrdering> stated;
  if (options.blocks) stated = order_by_blocks(A, *options.blocks);
  if (options.block_size) stated = order_by_block_size(A, *options.block_size);
  require_no_zero_row_or_column(A);
  return stated ? *std::move(stated) : order_by_level_sets(A);
}

/// Names the place of a failure as the file numbers it.
void require_factored(const Report& report, const BlockOrdering& ordering) {
  for (std::int64_t s = 0; s < report.num_systems(); ++s) {
    const Outcome outcome = report[s];
    if (outcome.status == Status::ok) continue;
    const std::string row = std::to_string(ordering.original_index(s, outcome.block_row, outcome.row) + 1);
    if (outcome.status == Status::singular) {
      throw Unsolvable(Ending::singular, "the matrix is singular: the pivot of unknown " + row + " is zero");
    }
    throw Unsolvable(Ending::not_finite, "the matrix or its factors are not finite at row " + row);
  }
}

double worst_componentwise(const Kokkos::View<BackwardError<double>*>& by_system, double worst) {
  const auto errors = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), by_system);
  for (std::size_t s = 0; s < errors.size(); ++s) {
    if (errors(s).componentwise > worst || std::isnan(errors(s).componentwise)) worst = errors(s).componentwise;
  }
  return worst;
}

template <class T>
void solve_as(const SparseMatrix& A, SparseMatrix b, const BlockOrdering& ordering, bool refine, DenseMatrix* x,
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

  double normwise_error = 0;
  const auto solve_columns = [&](const DenseMatrix& columns) {
    if (!is_finite(columns)) throw Unsolvable(Ending::not_finite, "the right-hand side is not finite");
    const auto given = to_block_order<T>(exec, "b", columns, ordering);
    const auto found = summary.timed("solve", [&] {
      auto solution = to_block_order<T>(exec, "x", columns, ordering);
      lu.solve(exec, solution, solution);
      exec.fence("trellis-solve: x is written");
      return solution;
    });
    DenseMatrix solution = to_original_order(exec, found, ordering);
    // Only the one-shot solve mends sums that overflow on the way.
    if (!is_finite(solution) && solve(exec, blocks, given, found, {.equilibrate = refine}).ok())
      solution = to_original_order(exec, found, ordering);
    summary.componentwise_error =
        worst_componentwise(refine ? summary.timed("refine", [&] { return lu.refine(exec, blocks, given, found); })
                                   : backward_error(exec, blocks, given, found),
                            summary.componentwise_error);
    if (refine) solution = to_original_order(exec, found, ordering);
    if (!is_finite(solution)) throw Unsolvable(Ending::not_finite, "the solution is not finite: it overflowed");
    normwise_error = std::max(normwise_error, backward_error(A, columns, solution));
    return solution;
  };
  solve_by_columns(std::move(b), solve_columns, x);
  summary.backward_error = normwise_error;
}

void run(const Options& options, Summary& summary) {
  summary.matrix = name_of(options.matrix);
  MatrixMarketSystem system = summary.timed("read", [&] { return read_system(options); });
  const SparseMatrix& A = system.A;
  const bool is_complex = A.is_complex || (system.b && system.b->is_complex);
  summary.problem = {A.rows, std::ssize(A.entries), system.b ? system.b->columns : 1, is_complex};

  DenseMatrix x;
  try {
    const BlockOrdering ordering = summary.timed("order", [&] { return choose_ordering(options, A); });
    summary.blocks = {!options.blocks && !options.block_size, ordering.sizes};
    // Only now, so that blocks which cannot fit are refused before anything as long as the matrix is allocated.
    SparseMatrix b = system.b ? *std::move(system.b) : row_sums(A);
    if (options.output) x = make_dense(b.rows, b.columns);
    const Kokkos::ScopeGuard kokkos(Kokkos::InitializationSettings().set_disable_warnings(true));
    const auto solve = is_complex ? &solve_as<Kokkos::complex<double>> : &solve_as<double>;
    solve(A, std::move(b), ordering, options.refine, options.output ? &x : nullptr, summary);
  } catch (const InputError& error) {
    throw InputError(summary.matrix + ": " + error.what());
  }

  // Rounding alone stays far below this.
  constexpr double largest_backward_error = 1e-10;
  if (summary.backward_error > largest_backward_error) {
    throw Unsolvable(Ending::inaccurate,
                     "the backward error is over 1e-10: the solution underflowed, or its scales lie too far apart");
  }
  if (options.output) write_matrix_market(*options.output, x);
}

/// Kokkos has no type of exception for this.
bool is_out_of_memory(const std::exception& error) {
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ||
         std::string_view(error.what()).find("memory space failed to allocate") != std::string_view::npos;
}

int run_and_report(int argc, const char* const* argv) {
  std::ios::sync_with_stdio(false);  // Gives standard input a buffer.
  Options options;
  Summary summary;
  try {
    if (!parse_options(argc, argv, options)) return 0;
    run(options, summary);
  } catch (const Unsolvable& error) {
    summary.ending = error.ending();
    summary.error = summary.matrix + ": " + error.what();
  } catch (const std::exception& error) {
    summary.ending = Ending::bad_input;
    summary.error = is_out_of_memory(error) ? summary.matrix + ": out of memory" : error.what();
  }
  (options.json ? print_json : print_text)(std::cout, summary);
  std::cout.flush();
  if (!summary.warning.empty()) std::cerr << "trellis-solve: warning: " << summary.warning << '\n';
  if (summary.ending != Ending::ok) std::cerr << "trellis-solve: " << summary.error << '\n';
  return summary.exit_status();
}

}  // namespace
}  // namespace trellis::program

int main(int argc, char** argv) { return trellis::program::run_and_report(argc, argv); }
