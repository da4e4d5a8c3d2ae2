// Every feature of the solver with every other, against dense arithmetic: transposes, several columns, pivots, scalars,
// wrapped matrices, block vectors, periodic ends, partitioning and equilibration.

#include <algorithm>
#include <cmath>

#include "support/dense.hpp"
#include "support/generators.hpp"
#include "support/paths.hpp"

namespace trellis::test {
namespace {

constexpr std::array crossed_transposes{Transpose::none, Transpose::plain, Transpose::conjugate};

/// A batch and what the dense reference says of it.
class Crossing {
 public:
  /// With `pivots`, every other system needs them. Rows and columns differ in size, so that equilibration has work.
  Crossing(Scalar scalar, const std::vector<Sizes>& sizes, Boundary boundary, bool pivots)
      : scalar_(scalar), generate_(scalar), pivots_(pivots) {
    for (const Sizes& one : sizes) {
      A_.push_back(
          generate_.system(pivots && A_.size() % 2 == 0 ? Kind::zero_first_entry : Kind::dominant, one, boundary));
    }
    const std::int64_t unknowns = count_unknowns(A_);
    const std::vector<double> rows = generate_.scales(unknowns, 0.7);
    scale(scalar, A_, rows, generate_.scales(unknowns, 0.7));
    for (const System& system : A_) {
      for (std::size_t t = 0; t < dense_.size(); ++t) dense_[t].emplace_back(system, crossed_transposes[t]);
      truths_.push_back(dense_[0].back().invert());
    }
    forms_ = {{.with_workspace = true}, {.input = VectorLayout::strided, .in_place = true}};
    if (sizes == uniform_sizes(static_cast<int>(sizes.size()), static_cast<int>(sizes[0].size()), sizes[0][0])) {
      forms_.push_back({.input = VectorLayout::blocks, .output = VectorLayout::right});
      forms_.push_back({.input = VectorLayout::blocks, .output = VectorLayout::blocks, .in_place = true});
    }
  }

  /// Each of `routes`, with and without equilibration.
  void check_all(const std::vector<FactorOptions>& routes) {
    for (const BlockLayout layout : {BlockLayout::left, BlockLayout::wrapped_arrays, BlockLayout::wrapped_ragged}) {
      const auto device = upload(scalar_, A_, layout);
      for (const bool equilibrate : {false, true}) {
        for (FactorOptions options : routes) {
          options.equilibrate = equilibrate;
          SCOPED_TRACE(testing::Message() << "layout " << static_cast<int>(layout) << ", equilibrate " << equilibrate
                                          << ", pivoting " << static_cast<int>(options.pivoting) << ", partitioning "
                                          << static_cast<int>(options.partitioning));
          check(*device, options);
          if (testing::Test::HasFailure()) return;
        }
      }
      EXPECT_TRUE(device->holds(A_));
    }
  }

 private:
  void check(DeviceBatch& device, const FactorOptions& options) {
    const Outcomes outcomes = device.factor(options);
    for (const Outcome& outcome : outcomes) ASSERT_EQ(outcome.status, Status::ok);
    check_route(device, options, outcomes);
    check_determinants_and_conditions(device);

    const Vectors once = generate_.vectors(count_unknowns(A_), 1 + turn_ % 2);
    expect_solution(0, device.solve_once(once, next_form(), options).x, once);
    for (std::size_t t = 0; t < dense_.size(); ++t) {
      for (const int columns : {1, 5}) {
        SCOPED_TRACE(testing::Message() << "transpose " << t << ", columns " << columns);
        const Vectors b = generate_.vectors(count_unknowns(A_), columns);
        for (const VectorForm& form : forms_) expect_solution(t, device.solve(b, form, crossed_transposes[t]), b);
      }
      check_errors_and_refinement(device, t);
    }
  }

  /// A feature that was not reached would pass without being tested.
  void check_route(const DeviceBatch& device, const FactorOptions& options, const Outcomes& outcomes) const {
    if (pivots_ && A_[0].sizes().size() > 1) {
      EXPECT_TRUE(outcomes[0].pivoted);
    }
    if (pivots_ || options.pivoting == Pivoting::always) return;
    EXPECT_EQ(count_pivoted(outcomes), 0);
    if (A_[0].sizes().size() > 16 && options.partitioning != Partitioning::automatic) {
      EXPECT_EQ(device.is_partitioned(), options.partitioning == Partitioning::always);
    }
  }

  void check_determinants_and_conditions(const DeviceBatch& device) const {
    const auto determinants = device.log_determinants();
    const std::vector<double> estimates = device.reciprocal_conditions();
    for (std::size_t s = 0; s < A_.size(); ++s) {
      SCOPED_TRACE(testing::Message() << "system " << s);
      const auto& [determinant, condition] = truths_[s];
      const double error = 4 * scalar_.epsilon() * (condition + A_[s].unknowns() + std::abs(determinant.log_abs));
      ASSERT_LT(error, 0.5) << "the input is too near to singular to tell a sign";
      EXPECT_NEAR(determinants[s].log_abs, determinant.log_abs, error);
      EXPECT_LE(std::abs(determinants[s].sign - determinant.sign), error);
      EXPECT_GE(estimates[s] * condition, 1 - error);
      EXPECT_LE(estimates[s] * condition, 4);
    }
  }

  void check_errors_and_refinement(DeviceBatch& device, std::size_t t) {
    SCOPED_TRACE(testing::Message() << "refining transpose " << t);
    VectorForm form = next_form();
    form.in_place = false;
    const Vectors b = generate_.vectors(count_unknowns(A_), 1 + turn_ % 2);
    // Any x has a backward error, and this one's is far above rounding.
    const Vectors guess = generate_.vectors(b.rows, b.columns);
    expect_errors(device.backward_errors(b, guess, form, crossed_transposes[t]), errors(t, guess, b));

    const Refined refined = device.refine(b, guess, form, crossed_transposes[t]);
    const Errors expected = errors(t, refined.x, b);
    expect_errors(refined.errors, expected);
    // Residuals are summed in double precision, so there the rounding of a long row's own sum remains.
    const double limit = !scalar_.is_single && A_[0].end_column(0) > 40 ? 8 : 4;
    for (const auto& error : expected) EXPECT_LE(error.componentwise, limit * scalar_.epsilon());
  }

  void expect_errors(const Errors& actual, const Errors& expected) const {
    for (std::size_t s = 0; s < A_.size(); ++s) {
      EXPECT_NEAR(actual[s].normwise, expected[s].normwise, 8 * scalar_.epsilon()) << "system " << s;
      EXPECT_NEAR(actual[s].componentwise, expected[s].componentwise, 8 * scalar_.epsilon()) << "system " << s;
    }
  }

  void expect_solution(std::size_t t, const Vectors& x, const Vectors& b) const {
    for (const auto& error : errors(t, x, b)) ASSERT_LE(error.normwise, rounding_level * scalar_.epsilon());
  }

  Errors errors(std::size_t t, const Vectors& x, const Vectors& b) const {
    Errors all;
    std::int64_t first = 0;
    for (std::size_t s = 0; s < A_.size(); first += A_[s++].unknowns())
      all.push_back(dense_[t][s].backward_error(x, b, first));
    return all;
  }

  /// The calls that are not made with every form take them in turn, in a cycle prime to their number.
  VectorForm next_form() { return forms_[++turn_ % 7 % forms_.size()]; }

  Scalar scalar_;
  Generator generate_;
  bool pivots_;
  Batch A_;
  std::array<std::vector<Dense>, crossed_transposes.size()> dense_;
  std::vector<Dense::Inverse> truths_;
  std::vector<VectorForm> forms_;
  int turn_ = 0;
};

void cross(Scalar scalar, const std::vector<Sizes>& sizes) {
  for (const Boundary boundary : {Boundary::open, Boundary::periodic}) {
    for (const bool pivots : {false, true}) {
      SCOPED_TRACE(testing::Message() << "periodic " << (boundary == Boundary::periodic) << ", pivots " << pivots);
      Crossing(scalar, sizes, boundary, pivots)
          .check_all({{.partitioning = Partitioning::never},
                      {.partitioning = Partitioning::always},
                      {.pivoting = Pivoting::always}});
      if (testing::Test::HasFailure()) return;
    }
  }
}

TRELLIS_SCALAR_SUITE(Crossed);

TEST_P(Crossed, LongUniformSystems) { cross(scalar, uniform_sizes(3, 35, 2)); }

// A host with two threads or more eliminates this one from both ends.
TEST_P(Crossed, OneHeavySystemInTheOrderThatSuitsTheMachine) {
  Crossing(scalar, uniform_sizes(1, 17, 24), Boundary::open, false).check_all({FactorOptions{}});
}

TEST_P(Crossed, UniformSystemsOfOneAndTwoBlockRows) {
  cross(scalar, uniform_sizes(9, 1, 3));
  cross(scalar, uniform_sizes(3, 2, 5));
}

TEST_P(Crossed, OneSizeAtManyLengths) {
  cross(scalar, {Sizes(18, 3), Sizes(1, 3), Sizes(2, 3), {}, Sizes(3, 3), Sizes(2, 3), Sizes(4, 3)});
}

TEST_P(Crossed, RaggedSizes) {
  cross(scalar,
        {{2, 3, 1, 2, 4, 1, 2, 0, 3, 2, 1, 1, 3, 2, 2, 3, 1, 2, 3}, {3}, {2, 5}, {0, 3, 0, 2, 0}, {}, {9, 18, 4}});
}

}  // namespace
}  // namespace trellis::test
