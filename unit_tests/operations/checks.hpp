#pragma once

// The library's results against the dense references, system by system. The systems in `failed` must have NaN instead.

#include <gtest/gtest.h>

#include <optional>
#include <set>
#include <vector>

#include "operations/device_arrows.hpp"
#include "operations/matrices.hpp"
#include "operations/reference.hpp"
#include "support/paths.hpp"

namespace trellis::test {

using Failed = std::set<std::size_t>;

inline constexpr std::array all_transposes{Transpose::none, Transpose::plain, Transpose::conjugate};
inline constexpr FactorOptions in_segments{.partitioning = Partitioning::always};
inline constexpr FactorOptions in_natural_order{.partitioning = Partitioning::never};

/// The rows that belong to system s.
Vectors part_of(const Arrows& A, const Vectors& x, std::size_t s);

/// No system is flagged as nearly singular, and all but the failed are `ok`.
testing::AssertionResult succeeded(const Outcomes& outcomes, const Failed& failed = {});

/// The normwise backward error is at rounding level.
testing::AssertionResult solves(Scalar scalar, const Arrows& A, const Vectors& b, const Vectors& x,
                                Transpose transpose = Transpose::none, const Failed& failed = {});

/// No entry is further from its counterpart than `tolerance` times the largest that is expected.
testing::AssertionResult near(const Vectors& found, const Vectors& expected, double tolerance);
testing::AssertionResult near(const Arrow& found, const Arrow& expected, double tolerance);

testing::AssertionResult is_exactly_hermitian(const Arrows& G);
testing::AssertionResult says(const DeviceArrows& device, const char* words);

/// What follows from the dense inverses of a batch. Errors may grow with the condition number.
class Truth {
 public:
  Truth(Scalar scalar, const Arrows& A, const Failed& failed = {});

  testing::AssertionResult has_inverse(const Arrows& G) const;
  testing::AssertionResult has_determinants(const std::vector<LogDeterminant<Number>>& found) const;
  /// An estimate is never below the true reciprocal, and is allowed the factor of 5 that the manual asks on real
  /// matrices.
  testing::AssertionResult has_conditions(const std::vector<double>& reciprocals) const;
  double largest_condition() const;

 private:
  double epsilon_;
  std::vector<std::optional<Inverse>> inverses_;
};

/// A suite that runs for each scalar type, with NaN in the memory that the library allocates.
class OperationTest : public ScalarTest {
 protected:
  Vectors vectors_for(const Arrows& A, int columns = 1) { return make.generate.vectors(count_unknowns(A), columns); }

  /// With a random right-hand side.
  void expect_solution(DeviceArrows& device, const Arrows& A, int columns = 1, const VectorForm& form = {},
                       Transpose transpose = Transpose::none);

  Matrices make{scalar};

 private:
  PoisonedAllocations poisoned_;
};

}  // namespace trellis::test
