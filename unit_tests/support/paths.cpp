#include "support/paths.hpp"

#include <algorithm>
#include <cmath>

#include "support/oracle.hpp"

namespace trellis::test {
namespace {

constexpr std::array calls{Call::one_shot, Call::factor, Call::factor_always_pivoting, Call::one_shot_always_pivoting};

Solution solve_as_given(Scalar scalar, const Batch& A, const Vectors& b, const Path& path, const VectorForm& form) {
  const auto device = upload(scalar, A, path.layout);
  Solution solution;
  if (path.call == Call::one_shot || path.call == Call::one_shot_always_pivoting) {
    solution = device->solve_once(b, form, path.options());
  } else {
    solution.outcomes = device->factor(path.options());
    solution.x = device->solve(b, form);
  }
  EXPECT_TRUE(device->holds(A)) << "the matrix was changed";
  return solution;
}

bool is_nan(const Vectors& x, std::int64_t first, int count) {
  for (std::int64_t j = 0; j < x.columns; ++j) {
    for (int r = 0; r < count; ++r) {
      if (!std::isnan(x(first + r, j).real())) return false;
    }
  }
  return true;
}

bool names_a_row(const Outcome& outcome, const Sizes& sizes) {
  return outcome.block_row >= 0 && outcome.block_row < std::ssize(sizes) && outcome.row >= 0 &&
         outcome.row < sizes[outcome.block_row];
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Path& path) {
  constexpr std::array names{"one-shot solve", "factor and solve", "factor with Pivoting::always",
                             "one-shot solve with Pivoting::always"};
  return out << names.at(static_cast<std::size_t>(path.call)) << (path.mixed_sizes ? ", mixed sizes" : "")
             << (path.layout == BlockLayout::left ? ", LayoutLeft" : ", LayoutRight");
}

std::vector<Path> all_paths() {
  std::vector<Path> paths;
  for (const Call call : calls) {
    for (const bool mixed : {false, true}) {
      for (const auto layout : {BlockLayout::left, BlockLayout::right}) paths.push_back({call, mixed, layout});
    }
  }
  return paths;
}

std::vector<Path> main_paths() {
  std::vector<Path> paths = main_calls();
  for (const Path& path : main_calls()) {
    paths.push_back({path.call, true, path.layout == BlockLayout::left ? BlockLayout::right : BlockLayout::left});
  }
  return paths;
}

std::vector<Path> main_calls() {
  return {{Call::one_shot, false, BlockLayout::left},
          {Call::factor, false, BlockLayout::right},
          {Call::factor_always_pivoting, false, BlockLayout::left}};
}

Batch with_mixed_sizes(Batch batch) {
  System extra({1, 2}, boundary_of(batch));
  extra.for_each([](int r, int c, Number& a) { a = r == c ? 4 : std::abs(r - c) == 1 ? 1 : 0; });
  batch.push_back(extra);
  return batch;
}

Solution solve(Scalar scalar, const Batch& A, const Vectors& b, const Path& path, const VectorForm& form) {
  if (!path.mixed_sizes) return solve_as_given(scalar, A, b, path, form);
  const Batch mixed = with_mixed_sizes(A);
  Solution solution = solve_as_given(scalar, mixed, b.with_rows(count_unknowns(mixed)), path, form);
  EXPECT_EQ(solution.outcomes.back().status, Status::ok);
  solution.outcomes.pop_back();
  solution.x = solution.x.with_rows(b.rows);
  return solution;
}

testing::AssertionResult solved(Scalar scalar, const Batch& A, const Vectors& b, const Solution& solution) {
  return solved_except(scalar, A, b, solution, std::vector<bool>(A.size()), Status::ok);
}

testing::AssertionResult solved_except(Scalar scalar, const Batch& A, const Vectors& b, const Solution& solution,
                                       const std::vector<bool>& failing, Status status) {
  if (solution.outcomes.size() != A.size()) {
    return testing::AssertionFailure() << solution.outcomes.size() << " outcomes for " << A.size() << " systems";
  }
  const std::vector<double> errors = normwise_errors(A, solution.x, b);
  std::int64_t first = 0;
  for (std::size_t s = 0; s < A.size(); ++s) {
    const Outcome& outcome = solution.outcomes[s];
    const auto failure = [&](const char* what) {
      return testing::AssertionFailure() << "system " << s << " of " << A.size() << " has " << what << ": sizes "
                                         << testing::PrintToString(A[s].sizes()) << ", status "
                                         << static_cast<int>(outcome.status) << ", pivoted " << outcome.pivoted
                                         << ", block row " << outcome.block_row << ", row " << outcome.row
                                         << ", backward error " << errors[s] / scalar.epsilon() << " epsilon";
    };
    if (outcome.status != (failing[s] ? status : Status::ok)) return failure("the wrong status");
    if (failing[s]) {
      if (names_a_row(outcome, A[s].sizes()) == (status == Status::unstable))
        return failure("failed in a row that does not fit its status");
      if (!is_nan(solution.x, first, A[s].unknowns())) return failure("failed, but its x is not all NaN");
    } else if (errors[s] > rounding_level * scalar.epsilon()) {
      return failure("a wrong solution");
    }
    first += A[s].unknowns();
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult close_to(const Vectors& actual, const Vectors& expected, double tolerance) {
  if (actual.rows != expected.rows || actual.columns != expected.columns) {
    return testing::AssertionFailure() << "the extents differ";
  }
  for (std::int64_t j = 0; j < actual.columns; ++j) {
    for (std::int64_t r = 0; r < actual.rows; ++r) {
      if (!(std::abs(actual(r, j) - expected(r, j)) <= tolerance * std::abs(expected(r, j)))) {
        return testing::AssertionFailure() << "element (" << r << ", " << j << ") is " << actual(r, j) << ", which is "
                                           << std::abs(actual(r, j) - expected(r, j)) << " from " << expected(r, j);
      }
    }
  }
  return testing::AssertionSuccess();
}

std::int64_t count_pivoted(const Outcomes& outcomes) { return std::ranges::count_if(outcomes, &Outcome::pivoted); }

}  // namespace trellis::test
