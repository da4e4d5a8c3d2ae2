#pragma once

// The routes that a system can take through the solver, and checks of what comes back.

#include <gtest/gtest.h>

#include <cstdint>
#include <vector>

#include "support/batch.hpp"
#include "support/device_batch.hpp"

namespace trellis::test {

enum class Call : std::uint8_t { one_shot, factor, factor_always_pivoting, one_shot_always_pivoting };

struct Path {
  Call call = Call::one_shot;
  /// Adds a system with blocks of two sizes, which takes the whole batch off the kernels for one block size.
  bool mixed_sizes = false;
  BlockLayout layout = BlockLayout::left;
  Partitioning partitioning = Partitioning::automatic;

  bool always_pivots() const { return call == Call::factor_always_pivoting || call == Call::one_shot_always_pivoting; }
  FactorOptions options() const {
    return {.pivoting = always_pivots() ? Pivoting::always : Pivoting::when_needed, .partitioning = partitioning};
  }
};

std::ostream& operator<<(std::ostream& out, const Path& path);

/// Each call, with and without mixed sizes, in both layouts.
std::vector<Path> all_paths();
/// Fewer for costly input: one call with Pivoting::always, and the layouts take turns.
std::vector<Path> main_paths();
/// The main paths that leave the sizes as they are.
std::vector<Path> main_calls();

/// The batch with the extra system of Path::mixed_sizes.
Batch with_mixed_sizes(Batch batch);

/// Also fails the test if the matrix was changed.
Solution solve(Scalar scalar, const Batch& A, const Vectors& b, const Path& path, const VectorForm& form = {});

/// The normwise backward error that counts as rounding level, in units of epsilon.
inline constexpr double rounding_level = 32;

/// Every system has the status `ok` and a normwise backward error at rounding level.
testing::AssertionResult solved(Scalar scalar, const Batch& A, const Vectors& b, const Solution& solution);
/// The same for all systems but those in `failing`, which have `status`, a place that exists, and NaN for x.
testing::AssertionResult solved_except(Scalar scalar, const Batch& A, const Vectors& b, const Solution& solution,
                                       const std::vector<bool>& failing, Status status);
/// Each element has a relative error of at most `tolerance`.
testing::AssertionResult close_to(const Vectors& actual, const Vectors& expected, double tolerance);

std::int64_t count_pivoted(const Outcomes& outcomes);

/// A suite that runs for each scalar type.
class ScalarTest : public testing::TestWithParam<Scalar> {
 protected:
  const Scalar scalar = GetParam();
  const double epsilon = scalar.epsilon();
};

}  // namespace trellis::test

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared, not evaluated
#define TRELLIS_SCALAR_SUITE(name)        \
  using name = trellis::test::ScalarTest; \
  INSTANTIATE_TEST_SUITE_P(, name, testing::ValuesIn(trellis::test::all_scalars), testing::PrintToStringParamName())
// NOLINTEND(bugprone-macro-parentheses)
