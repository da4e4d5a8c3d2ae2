// Equilibration, refinement, backward errors, condition estimates, determinants and shared factors across ranks.

#include <cmath>
#include <functional>
#include <limits>

#include "distributed/spread.hpp"
#include "support/dense.hpp"
#include "support/paths.hpp"

namespace trellis::test {
namespace {

constexpr Transpose all_transposes[] = {Transpose::none, Transpose::plain, Transpose::conjugate};

/// Open and periodic batches in which every third system pivots, spread so as to reach each way of factoring.
void for_each_case(Scalar scalar, const std::function<void(Generator&, Batch, const Split&)>& test) {
  Generator generate(scalar);
  for (const Boundary boundary : {Boundary::open, Boundary::periodic}) {
    const auto lines = [](int systems) { return uniform_sizes(systems, 2 * num_ranks(), 2); };
    int number = 0;
    for (const auto& sizes : {lines(29), lines(6), lines(29), generate.ragged_sizes(24, 7, 0, 3)}) {
      Batch A;
      for (const Sizes& one : sizes)
        A.push_back(generate.system(A.size() % 3 == 2 ? Kind::random : Kind::dominant, one, boundary));
      SCOPED_TRACE(testing::Message() << "case " << number << ", periodic " << (boundary == Boundary::periodic));
      test(generate, A, number++ < 2 ? even_split(A) : random_split(generate, A));
    }
  }
}

TRELLIS_SCALAR_SUITE(OperationsAcrossRanks);

TEST_P(OperationsAcrossRanks, DeterminantsAndConditionsAreThoseOfTheWholeSystems) {
  for_each_case(scalar, [&](Generator&, const Batch& A, const Split& split) {
    const auto alone = upload(scalar, A);
    alone->factor();
    const std::vector<double> on_one_node = alone->reciprocal_conditions();
    const auto ranks = spread(scalar, A, split);
    for (const FactorOptions& options : {FactorOptions{}, {.pivoting = Pivoting::always}, {.equilibrate = true}}) {
      ranks->factor(options);
      const auto determinants = ranks->log_determinants();
      const std::vector<double> estimates = ranks->reciprocal_conditions();
      for (std::size_t s = 0; s < A.size(); ++s) {
        const auto [determinant, condition] = Dense(A[s]).invert();
        const double tolerance = 16 * (condition + A[s].unknowns()) * epsilon;
        ASSERT_NEAR(determinants[s].log_abs, determinant.log_abs, tolerance) << s;
        ASSERT_LE(std::abs(determinants[s].sign - determinant.sign), tolerance) << s;
        ASSERT_NEAR(estimates[s] / on_one_node[s], 1, tolerance) << s;
      }
    }
  });
}

TEST_P(OperationsAcrossRanks, BackwardErrorsMatchTheDenseOnes) {
  for_each_case(scalar, [&](Generator& generate, const Batch& A, const Split& split) {
    const auto ranks = spread(scalar, A, split);
    const Vectors b = generate.vectors(count_unknowns(A), 2);
    const Vectors x = generate.vectors(b.rows, 2);
    for (const Transpose transpose : all_transposes) {
      const Errors errors = ranks->backward_errors(b, x, transpose);
      const Errors expected = dense_errors(A, transpose, x, b);
      for (std::size_t s = 0; s < A.size(); ++s) {
        ASSERT_NEAR(errors[s].normwise, expected[s].normwise, 8 * epsilon) << s;
        ASSERT_NEAR(errors[s].componentwise, expected[s].componentwise, 8 * epsilon) << s;
      }
    }
  });
}

TEST_P(OperationsAcrossRanks, RefinementReachesRoundingLevelFromTheFactorsOfANearbyMatrix) {
  for_each_case(scalar, [&](Generator& generate, Batch A, const Split& split) {
    const auto ranks = spread(scalar, A, split);
    ranks->factor();
    const double change = std::pow(epsilon, 0.7);
    for (System& system : A)
      system.for_each([&](int, int, Number& a) { a = scalar.round(a * (1 + generate.uniform(-change, change))); });
    ranks->assign(A);
    const Vectors b = generate.vectors(count_unknowns(A), 2);
    for (const Transpose transpose : all_transposes) {
      const Refined refined = ranks->refine(b, Vectors(b.rows, 2), transpose);
      const Errors expected = dense_errors(A, transpose, refined.x, b);
      for (std::size_t s = 0; s < A.size(); ++s) {
        ASSERT_LE(expected[s].componentwise, 4 * epsilon) << s;
        ASSERT_NEAR(refined.errors[s].componentwise, expected[s].componentwise, 2 * epsilon) << s;
      }
    }
  });
}

TEST_P(OperationsAcrossRanks, EquilibrationMakesScalingByPowersOfTwoIrrelevant) {
  for_each_case(scalar, [&](Generator& generate, const Batch& A, const Split& split) {
    const Vectors b = generate.vectors(count_unknowns(A), 2);
    const Solution plain = spread(scalar, A, split)->solve_once(b, {.equilibrate = true});
    ASSERT_TRUE(solved(scalar, A, b, plain));

    std::vector<double> rows(b.rows);
    for (double& factor : rows) factor = std::ldexp(1.0, generate.integer(-40, 40));
    Batch scaled = A;
    scale(scalar, scaled, rows, std::vector(b.rows, 1.0));
    Vectors scaled_b = b;
    for (std::size_t k = 0; k < b.values.size(); ++k) scaled_b.values[k] *= rows[k % rows.size()];
    const auto ranks = spread(scalar, scaled, split);
    ranks->factor({.equilibrate = true});
    EXPECT_TRUE(same_bits(ranks->solve(scaled_b).values, plain.x.values));
  });
}

TEST_P(OperationsAcrossRanks, EquilibrationScalesAsOneNodeDoes) {
  // A collected ring has the bits of one node only if each row and column has the same scale.
  Generator generate(scalar);
  Batch A = generate.batch(Kind::random, uniform_sizes(12, 7, 2), Boundary::periodic);
  const std::vector<double> rows = generate.scales(count_unknowns(A), 12);
  scale(scalar, A, rows, generate.scales(count_unknowns(A), 12));
  const Vectors b = generate.vectors(count_unknowns(A));
  const FactorOptions options{.pivoting = Pivoting::always, .equilibrate = true};
  const auto alone = upload(scalar, A);
  const auto ranks = spread(scalar, A, random_split(generate, A));
  alone->factor(options);
  ranks->factor(options);
  for (const Transpose transpose : all_transposes)
    EXPECT_TRUE(same_bits(ranks->solve(b, transpose).values, alone->solve(b, {}, transpose).values));
}

TEST_P(OperationsAcrossRanks, FailedSystemsAnswerAsSuchAndSpareTheOthers) {
  Generator generate(scalar);
  for (const Boundary boundary : {Boundary::open, Boundary::periodic}) {
    const Sizes sizes{2, 1, 2, 1};
    Batch A = generate.batch(Kind::dominant, {sizes, sizes, sizes, {}}, boundary);
    A[0].for_each([](int r, int, Number& a) { a = r == 3 ? 0 : a; });
    A[2](4, 4) = std::numeric_limits<double>::infinity();
    const auto ranks = spread(scalar, A, even_split(A));
    ranks->factor();
    const auto determinants = ranks->log_determinants();
    EXPECT_EQ(determinants[0].log_abs, -std::numeric_limits<double>::infinity());
    EXPECT_NEAR(determinants[1].log_abs, Dense(A[1]).invert().determinant.log_abs, 64 * epsilon);
    EXPECT_TRUE(std::isnan(determinants[2].log_abs) && determinants[3].log_abs == 0);
    const std::vector<double> estimates = ranks->reciprocal_conditions();
    EXPECT_TRUE(estimates[0] == 0 && estimates[1] > 0.1 && estimates[2] == 0 && estimates[3] == 1);
    const Refined refined = ranks->refine(generate.vectors(18), Vectors(18, 1), Transpose::none);
    for (int r = 0; r < 18; ++r) EXPECT_EQ(std::isnan(refined.x(r, 0).real()), r / 6 != 1) << r;
  }
}

TEST(OperationsOnManySystems, TakeSeveralMessages) {
  const Batch A(3000, model_system(1, 2));
  const auto ranks = spread({}, A, even_split(A));
  ranks->factor(by_the_tree);
  for (const auto& determinant : ranks->log_determinants()) ASSERT_NEAR(determinant.log_abs, std::log(15), 1e-15);
}

TEST_P(OperationsAcrossRanks, EveryLineIsSolvedFromTheFactorsOfOne) {
  Generator generate(scalar);
  const PoisonedAllocations poison;
  for (const Boundary boundary : {Boundary::open, Boundary::periodic}) {
    // The last two are too large for steps, and long enough for several levels.
    for (const Sizes& sizes :
         {Sizes(23, 1), Sizes(9, 3), Sizes{2, 0, 3, 1, 2, 4}, Sizes{2}, Sizes(3, 17), Sizes(300, 1)}) {
      Batch A{generate.system(Kind::dominant, sizes, boundary)};
      const auto ranks = spread(scalar, A, sizes.size() % 2 == 1 ? even_split(A) : random_split(generate, A));
      const Vectors b = generate.vectors(A[0].unknowns(), sizes.size() < 100 ? 19 : 2);
      ranks->factor({.partitioning = Partitioning::always});
      for (const Kind kind : {Kind::dominant, Kind::zero_first_entry}) {
        A[0] = generate.system(kind, sizes, boundary);
        ranks->assign(A);
        ranks->refactor();
        for (const Transpose transpose : all_transposes) {
          ASSERT_LE(dense_errors(A, transpose, ranks->solve_each(b, transpose), b)[0].normwise,
                    rounding_level * epsilon)
              << sizes.size() << " block rows, " << kind << ", transpose " << static_cast<int>(transpose);
        }
      }
    }
  }
}

}  // namespace
}  // namespace trellis::test
