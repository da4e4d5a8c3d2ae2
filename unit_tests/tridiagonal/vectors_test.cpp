// What the solver promises about right-hand sides and solutions, for each kernel family.

#include <algorithm>
#include <cmath>

#include "support/generators.hpp"
#include "support/oracle.hpp"
#include "support/paths.hpp"

namespace trellis::test {
namespace {

TRELLIS_SCALAR_SUITE(KernelVectors);
TRELLIS_SCALAR_SUITE(VectorForms);

/// Every third system needs pivoting, so that two kernel families share the vectors.
Batch partly_pivoted(Generator& generate, const std::vector<Sizes>& sizes) {
  Batch A;
  for (const Sizes& one : sizes) {
    A.push_back(generate.system(A.size() % 3 == 1 ? Kind::zero_first_entry : Kind::dominant, one));
  }
  return A;
}

std::vector<Batch> sample_batches(Generator& generate) {
  return {partly_pivoted(generate, uniform_sizes(35, 5, 1)), partly_pivoted(generate, uniform_sizes(13, 4, 3)),
          partly_pivoted(generate, generate.lines(11, 5, 8)),
          partly_pivoted(generate, generate.ragged_sizes(8, 4, 0, 20))};
}

std::vector<VectorForm> all_forms() {
  std::vector<VectorForm> forms;
  for (const auto layout : {VectorLayout::left, VectorLayout::right, VectorLayout::strided}) {
    forms.push_back({layout, layout});
    forms.push_back({.input = layout, .output = layout, .in_place = true});
    forms.push_back({.input = layout, .output = layout, .rank_one = false, .with_workspace = true});
  }
  forms.push_back({VectorLayout::left, VectorLayout::strided});
  forms.push_back({VectorLayout::strided, VectorLayout::right});
  forms.push_back({VectorLayout::right, VectorLayout::left});
  return forms;
}

TEST_P(VectorForms, AnyRankAndLayoutIsSolvedInPlaceOrNot) {
  Generator generate(scalar);
  const std::vector<VectorForm> forms = all_forms();
  for (const Batch& A : sample_batches(generate)) {
    const auto device = upload(scalar, A);
    const Outcomes outcomes = device->factor();
    for (const int columns : {1, 5}) {
      const Vectors b = generate.vectors(count_unknowns(A), columns);
      for (std::size_t f = 0; f < forms.size(); ++f) {
        SCOPED_TRACE(testing::Message() << columns << " columns, form " << f);
        EXPECT_TRUE(solved(scalar, A, b, device->solve_once(b, forms[f])));
        EXPECT_TRUE(solved(scalar, A, b, {outcomes, device->solve(b, forms[f])}));
      }
    }
  }
}

TEST_P(KernelVectors, SolutionMayOverwriteAStridedRightHandSide) {
  Generator generate(scalar);
  for (const Batch& A : sample_batches(generate)) {
    for (const int columns : {1, 2}) {
      const Vectors b = generate.vectors(count_unknowns(A), columns);
      for (const Path& path : main_calls()) {
        const Solution solution = solve(scalar, A, b, path, {.input = VectorLayout::strided, .in_place = true});
        EXPECT_TRUE(solved(scalar, A, b, solution)) << path;
      }
    }
  }
}

TEST_P(KernelVectors, MultiplyGivesTheProduct) {
  Generator generate(scalar);
  for (const Batch& A : sample_batches(generate)) {
    for (const auto layout : {BlockLayout::left, BlockLayout::right}) {
      const auto device = upload(scalar, A, layout);
      for (const int columns : {0, 1, 3}) {
        const Vectors x = generate.vectors(count_unknowns(A), columns);
        for (const auto order : {VectorLayout::left, VectorLayout::right, VectorLayout::strided}) {
          const Vectors b = device->multiply(x, {order, order});
          EXPECT_LE(std::ranges::max(componentwise_errors(A, x, b)), 8 * epsilon) << columns << " columns";
        }
      }
      EXPECT_TRUE(device->holds(A));
    }
  }
}

TEST_P(VectorForms, NanInARightHandSideStaysInItsSystemAndColumn) {
  Generator generate(scalar);
  const Batch A = partly_pivoted(generate, uniform_sizes(9, 3, 2));
  const int unknowns = A[0].unknowns();
  for (const int columns : {1, 3}) {
    const Vectors clean = generate.vectors(count_unknowns(A), columns);
    for (const int s : {3, 4}) {
      Vectors b = clean;
      b(s * unknowns + 2, columns - 1) = std::nan("");
      for (const Path& path : all_paths()) {
        Solution solution = solve(scalar, A, b, path);
        const Vectors x = solve(scalar, A, clean, path).x;
        for (int r = s * unknowns; r < (s + 1) * unknowns; ++r) {
          EXPECT_TRUE(std::isnan(solution.x(r, columns - 1).real())) << path;
          solution.x(r, columns - 1) = x(r, columns - 1);
        }
        EXPECT_TRUE(solved(scalar, A, clean, solution)) << path;
      }
    }
  }
}

TEST_P(VectorForms, SameInputGivesTheSameBits) {
  Generator generate(scalar);
  for (const auto& sizes : {uniform_sizes(300, 6, 5), generate.ragged_sizes(100, 5, 0, 24), uniform_sizes(2, 2, 150)}) {
    const Batch A = partly_pivoted(generate, sizes);
    for (const int columns : {1, 4}) {
      const Vectors b = generate.vectors(count_unknowns(A), columns);
      for (const Path& path : main_calls()) {
        EXPECT_TRUE(same_bits(solve(scalar, A, b, path).x.values, solve(scalar, A, b, path).x.values)) << path;
      }
    }
  }
}

TEST_P(VectorForms, RefactorKeepsTheOptionsAndGivesTheBitsOfFactor) {
  Generator generate(scalar);
  for (const Batch& A : sample_batches(generate)) {
    const Vectors b = generate.vectors(count_unknowns(A));
    for (const Call call : {Call::factor, Call::factor_always_pivoting}) {
      const Path path{call};
      const auto device = upload(scalar, generate.batch(Kind::random, sizes_of(A)));
      device->factor(path.options());
      device->assign(A);
      const Solution fresh = solve(scalar, A, b, path);
      EXPECT_EQ(count_pivoted(device->refactor()), count_pivoted(fresh.outcomes)) << path;
      EXPECT_TRUE(same_bits(device->solve(b, {}).values, fresh.x.values)) << path;
    }
  }
}

}  // namespace
}  // namespace trellis::test
