#include "operations/checks.hpp"

#include <algorithm>
#include <cmath>

namespace trellis::test {
namespace {

/// In units of epsilon times the condition number.
constexpr double forward_level = 8;

testing::AssertionResult failure_in(std::size_t s) { return testing::AssertionFailure() << "system " << s << ": "; }

bool is_nan(Number a) { return std::isnan(a.real()); }

testing::AssertionResult within(const Arrow& found, const Arrow& expected, double limit) {
  testing::AssertionResult result = testing::AssertionSuccess();
  expected.for_each([&](int r, int c) {
    if (!result || std::norm(found(r, c) - expected(r, c)) <= limit * limit) return;
    result = testing::AssertionFailure() << "entry (" << r << ", " << c << ") is " << found(r, c) << ", which is "
                                         << std::abs(found(r, c) - expected(r, c)) << " from " << expected(r, c)
                                         << "; the limit is " << limit << ", the border " << expected.width()
                                         << " and the sizes " << testing::PrintToString(expected.core().sizes());
  });
  return result;
}

}  // namespace

Vectors part_of(const Arrows& A, const Vectors& x, std::size_t s) {
  std::int64_t first = 0;
  for (std::size_t before = 0; before < s; ++before) first += A[before].unknowns();
  Vectors part(A[s].unknowns(), x.columns);
  for (std::int64_t j = 0; j < x.columns; ++j) {
    for (std::int64_t r = 0; r < part.rows; ++r) part(r, j) = x(first + r, j);
  }
  return part;
}

testing::AssertionResult succeeded(const Outcomes& outcomes, const Failed& failed) {
  for (std::size_t s = 0; s < outcomes.size(); ++s) {
    const Outcome& outcome = outcomes[s];
    if ((outcome.status != Status::ok) != failed.contains(s)) {
      return failure_in(s) << "status " << static_cast<int>(outcome.status) << " in block row " << outcome.block_row
                           << ", row " << outcome.row;
    }
    if (outcome.nearly_singular) return failure_in(s) << "flagged as nearly singular";
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult solves(Scalar scalar, const Arrows& A, const Vectors& b, const Vectors& x, Transpose transpose,
                                const Failed& failed) {
  for (std::size_t s = 0; s < A.size(); ++s) {
    const Vectors own = part_of(A, x, s);
    if (failed.contains(s)) {
      if (!std::ranges::all_of(own.values, is_nan)) return failure_in(s) << "it failed, but its x is not all NaN";
      continue;
    }
    const double error = dense_backward_error(A[s], part_of(A, b, s), own, transpose).normwise / scalar.epsilon();
    if (error > rounding_level) {
      return failure_in(s) << "backward error " << error << " epsilon, with " << b.columns << " columns, transpose "
                           << static_cast<int>(transpose) << ", border " << A[s].width() << " and sizes "
                           << testing::PrintToString(A[s].core().sizes());
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult near(const Vectors& found, const Vectors& expected, double tolerance) {
  double largest = 0;
  for (const Number a : expected.values) largest = std::max(largest, std::norm(a));
  for (std::size_t k = 0; k < expected.values.size(); ++k) {
    if (std::norm(found.values[k] - expected.values[k]) <= tolerance * tolerance * largest) continue;
    return testing::AssertionFailure() << "element " << k << " is " << found.values[k] << ", which is "
                                       << std::abs(found.values[k] - expected.values[k]) << " from "
                                       << expected.values[k];
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult near(const Arrow& found, const Arrow& expected, double tolerance) {
  double largest = 0;
  expected.for_each([&](int r, int c) { largest = std::max(largest, std::norm(expected(r, c))); });
  return within(found, expected, tolerance * std::sqrt(largest));
}

testing::AssertionResult is_exactly_hermitian(const Arrows& G) {
  for (std::size_t s = 0; s < G.size(); ++s) {
    int unlike = 0;
    G[s].for_each([&](int r, int c) { unlike += G[s](r, c) == std::conj(G[s](c, r)) ? 0 : 1; });
    if (unlike > 0) return failure_in(s) << unlike << " entries are not the conjugates of their mirror images";
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult says(const DeviceArrows& device, const char* words) {
  if (device.describe().find(words) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no '" << words << "' in:\n" << device.describe();
}

Truth::Truth(Scalar scalar, const Arrows& A, const Failed& failed) : epsilon_(scalar.epsilon()), inverses_(A.size()) {
  for (std::size_t s = 0; s < A.size(); ++s) {
    if (!failed.contains(s)) inverses_[s] = dense_inverse(A[s]);
  }
}

testing::AssertionResult Truth::has_inverse(const Arrows& G) const {
  for (std::size_t s = 0; s < inverses_.size(); ++s) {
    if (const auto& inverse = inverses_[s]) {
      const auto result =
          within(G[s], inverse->entries, forward_level * epsilon_ * inverse->condition * inverse->largest);
      if (!result) return failure_in(s) << result.message();
      continue;
    }
    bool all_nan = true;
    G[s].for_each([&](int r, int c) { all_nan = all_nan && is_nan(G[s](r, c)); });
    if (!all_nan) return failure_in(s) << "it failed, but its inverse is not all NaN";
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult Truth::has_determinants(const std::vector<LogDeterminant<Number>>& found) const {
  for (std::size_t s = 0; s < inverses_.size(); ++s) {
    const auto& [sign, log_abs] = found.at(s);
    if (!inverses_[s]) {
      if (std::isfinite(log_abs)) return failure_in(s) << "it failed, but its determinant is finite";
      continue;
    }
    const Inverse& truth = *inverses_[s];
    const double limit =
        forward_level * epsilon_ * (truth.condition + truth.entries.unknowns() + std::abs(truth.determinant.log_abs));
    if (std::abs(log_abs - truth.determinant.log_abs) <= limit && std::abs(sign - truth.determinant.sign) <= limit)
      continue;
    return failure_in(s) << "the determinant is " << sign << " exp(" << log_abs << "), and not "
                         << truth.determinant.sign << " exp(" << truth.determinant.log_abs << ')';
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult Truth::has_conditions(const std::vector<double>& reciprocals) const {
  for (std::size_t s = 0; s < inverses_.size(); ++s) {
    const double ratio = reciprocals.at(s) * (inverses_[s] ? inverses_[s]->condition : 1);
    if (inverses_[s] ? ratio >= 0.99 && ratio <= 5 : ratio == 0) continue;
    return failure_in(s) << "the estimate " << reciprocals[s] << " is " << ratio << " times the truth";
  }
  return testing::AssertionSuccess();
}

double Truth::largest_condition() const {
  double largest = 1;
  for (const auto& inverse : inverses_) largest = std::max(largest, inverse ? inverse->condition : 1);
  return largest;
}

void OperationTest::expect_solution(DeviceArrows& device, const Arrows& A, int columns, const VectorForm& form,
                                    Transpose transpose) {
  const Vectors b = vectors_for(A, columns);
  EXPECT_TRUE(solves(scalar, A, b, device.solve(b, form, transpose), transpose));
}

}  // namespace trellis::test
