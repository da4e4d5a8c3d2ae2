#include <gtest/gtest.h>

#include <Kokkos_Core.hpp>
#include <cmath>
#include <limits>
#include <trellis/tridiagonal.hpp>

#include "steady_state/chains.hpp"
#include "support/messages.hpp"
#include "support/transfer.hpp"

namespace trellis::test {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;

template <class T>
constexpr bool is_single = std::is_same_v<T, float>;
template <class T>
constexpr double decades = is_single<T> ? 25 : 50;

struct Balance {
  Report report;
  Vectors n;
};

template <class T, class Layout = Kokkos::LayoutLeft>
Balance balance(const Batch& rates, const SteadyStateOptions& options = {}) {
  const Exec exec;
  const BlockTridiagonal<T, Layout> R("R", make_structure(exec, sizes_of(rates)));
  assign(R, rates);
  const Kokkos::View<T*> n("n", count_unknowns(rates));
  Kokkos::deep_copy(n, T(-7));
  const Report report = steady_state(exec, R, n, options);
  return {report, to_vectors(n)};
}

/// Each population has a small relative error, unless it is below the normal numbers. Zeros are exact.
template <class T>
testing::AssertionResult matches(const Balance& found, const KnownChains& known) {
  if (!found.report.ok()) return testing::AssertionFailure() << found.report.num_failed() << " systems failed";
  const long double tolerance = is_single<T> ? 1e-5L : 1e-12L;
  for (std::int64_t k = 0; k < found.n.rows; ++k) {
    const long double expected = known.populations[k];
    const long double n = found.n(k, 0).real();
    const long double slack = expected > 0 ? std::numeric_limits<T>::denorm_min() : 0;
    if (!(n >= 0 && std::abs(n - expected) <= tolerance * expected + slack)) {
      return testing::AssertionFailure() << "population " << k << " is " << n << ", not " << expected;
    }
  }
  return testing::AssertionSuccess();
}

template <class T>
class SteadyState : public testing::Test {
 protected:
  KnownChains circulations(const std::vector<Sizes>& sizes, double span = decades<T>) {
    KnownChains known;
    for (const Sizes& system : sizes) known.add_circulation(random, system, span);
    return known;
  }

  Generator random{Scalar{is_single<T>, false}};
};
using RealScalars = testing::Types<float, double>;
TYPED_TEST_SUITE(SteadyState, RealScalars);

TYPED_TEST(SteadyState, FindsEveryPopulationOfARaggedBatchOverManyDecades) {
  const KnownChains known = this->circulations(this->random.ragged_sizes(500, 10, 1, 9));
  EXPECT_TRUE(matches<TypeParam>(balance<TypeParam>(known.rates), known));
  EXPECT_TRUE(matches<TypeParam>(balance<TypeParam, Kokkos::LayoutRight>(known.rates), known));
}

TYPED_TEST(SteadyState, TakesEveryShapeOfTeamAndInterleavedStorage) {
  for (const int n : {1, 2, 3, 8, 9, 17, 33, 70}) {
    const KnownChains known = this->circulations(uniform_sizes(n < 10 ? 37 : 2, 3, n));
    EXPECT_TRUE(matches<TypeParam>(balance<TypeParam, LayoutInterleaved>(known.rates), known)) << n;
  }
  const KnownChains known = this->circulations({{1}, {2, 300, 1}, {3, 3}, Sizes(2000, 2)});
  EXPECT_TRUE(matches<TypeParam>(balance<TypeParam>(known.rates), known));
}

TYPED_TEST(SteadyState, SolvesMoreSystemsThanAGridDimensionHolds) {
  const KnownChains known = this->circulations(uniform_sizes(70000, 2, 1));
  EXPECT_TRUE(matches<TypeParam>(balance<TypeParam>(known.rates), known));
}

TYPED_TEST(SteadyState, TakesEmptyBatchesSystemsAndEndBlocks) {
  EXPECT_TRUE(balance<TypeParam>({}).report.ok());
  const KnownChains known = this->circulations({{}, {0}, {0, 0, 3, 2, 0}, {1}, {0, 1}});
  EXPECT_TRUE(matches<TypeParam>(balance<TypeParam>(known.rates), known));
}

TYPED_TEST(SteadyState, ReadsRatesEitherWayAndNeverTheDiagonal) {
  const KnownChains known = this->circulations(this->random.ragged_sizes(50, 5, 1, 6));
  Batch transposed = known.rates;
  for (std::size_t s = 0; s < transposed.size(); ++s) {
    transposed[s].for_each([&](int r, int c, Number& a) { a = r == c ? std::nan("") : known.rates[s](c, r); });
  }
  EXPECT_TRUE(matches<TypeParam>(balance<TypeParam>(transposed, {.rates = Rates::row_to_column}), known));
}

TYPED_TEST(SteadyState, SurvivesPopulationsBeyondTheRangeOfADouble) {
  // Each state holds 2^20 times, or 2^-20 times, what the one before holds: up, down, and two wells with a barrier.
  KnownChains known;
  for (const int turn : {0, 100, 200}) {
    System R(Sizes(201, 1));
    std::vector<long double> weights{1};
    for (int k = 0; k < 200; ++k) {
      R(k + 1, k) = k < turn ? 0x1p-20 : 0x1p20;
      R(k, k + 1) = 1;
      weights.push_back(weights.back() * R(k + 1, k).real());
    }
    known.add(R, weights);
    known.add_circulation(this->random, {3, 4, 2}, 10);
  }
  EXPECT_TRUE(matches<TypeParam>(balance<TypeParam>(known.rates), known));
}

TYPED_TEST(SteadyState, KeepsAPathWhoseRateUnderflows) {
  // Two lanes meet only in the first block row, and each drifts away from there, so crossing takes 2^4000 steps.
  constexpr int rows = 201;
  System R(Sizes(rows, 2));
  std::vector<long double> weights{1, 3};
  R(1, 0) = 3;
  R(0, 1) = 1;
  for (int k = 2; k < 2 * rows; ++k) {
    R(k, k - 2) = 1;
    R(k - 2, k) = 0x1p-20;
    weights.push_back(weights[k - 2] * 0x1p20L);
  }
  KnownChains known;
  known.add(R, weights);
  EXPECT_TRUE(matches<TypeParam>(balance<TypeParam>(known.rates), known));
}

TYPED_TEST(SteadyState, TakesRatesFromBothEndsOfTheScalarsRange) {
  using Limits = std::numeric_limits<TypeParam>;
  KnownChains known = this->circulations(this->random.ragged_sizes(50, 4, 1, 20), is_single<TypeParam> ? 60 : 290);
  for (const double rate : {double{Limits::max()}, double{Limits::denorm_min()}}) {
    System R({2, 2});
    R.for_each([&](int, int, Number& a) { a = rate; });
    known.add(R, {1, 1, 1, 1});
  }
  EXPECT_TRUE(matches<TypeParam>(balance<TypeParam>(known.rates), known));
}

TYPED_TEST(SteadyState, IsUniqueExactlyWhenThereIsOneClosedClass) {
  Batch rates;
  for (const Sizes& sizes : this->random.ragged_sizes(2000, 4, 0, 4)) {
    rates.push_back(sparse_chain(this->random, sizes, this->random.uniform(0.1, 0.6)));
  }
  const Balance found = balance<TypeParam>(rates);
  int first = 0;
  int with_transients = 0;
  for (std::int64_t s = 0; s < std::ssize(rates); first += rates[s++].unknowns()) {
    const System& R = rates[s];
    const std::vector<bool> recurrent = reached_from_all(R);
    const auto members = std::count(recurrent.begin(), recurrent.end(), true);
    const bool unique = members > 0 || R.unknowns() == 0;
    ASSERT_EQ(found.report[s].status, unique ? Status::ok : Status::not_unique) << s;
    with_transients += members > 0 && members < R.unknowns() ? 1 : 0;
    const auto n = [&](int k) { return found.n(first + k, 0).real(); };
    double total = 0;
    for (int k = 0; k < R.unknowns(); ++k) {
      ASSERT_TRUE(!unique ? std::isnan(n(k)) : recurrent[k] ? n(k) > 0 : n(k) == 0) << s << ' ' << k;
      if (!unique) continue;
      double gain = 0;
      double loss = 0;
      for (int j = R.first_column(k); j < R.end_column(k); ++j) {
        gain += R(k, j).real() * n(j);
        loss += R(j, k).real() * n(k);
      }
      ASSERT_NEAR(gain, loss, 32 * std::numeric_limits<TypeParam>::epsilon() * loss) << s << ' ' << k;
      total += n(k);
    }
    ASSERT_NEAR(total, members > 0 ? 1 : 0, 32 * std::numeric_limits<TypeParam>::epsilon()) << s;
  }
  EXPECT_GT(with_transients, 200);
  EXPECT_GT(found.report.num_failed(), 200);
}

TYPED_TEST(SteadyState, ReportsEachBadRateWhereItIsAndSparesTheOthers) {
  const KnownChains known = this->circulations({{2, 3}, {2, 3, 1}, {4}});
  const Vectors good = balance<TypeParam>(known.rates).n;
  for (const double bad : {-1e-30, std::nan(""), HUGE_VAL, -HUGE_VAL}) {
    System(known.rates[1]).for_each([&](int r, int c, Number&) {
      if (r == c) return;
      Batch rates = known.rates;
      rates[1](r, c) = bad;
      const Balance found = balance<TypeParam>(rates);
      EXPECT_EQ(found.report.num_failed(), 1);
      EXPECT_EQ(found.report[1].status, std::isfinite(bad) ? Status::negative_rate : Status::not_finite);
      EXPECT_EQ(found.report[1].block_row, r < 2 ? 0 : r < 5 ? 1 : 2);
      EXPECT_EQ(found.report[1].row, r < 2 ? r : r < 5 ? r - 2 : 0);
      for (int k = 0; k < good.rows; ++k) {
        EXPECT_TRUE(k >= 5 && k < 11 ? std::isnan(found.n(k, 0).real()) : found.n(k, 0) == good(k, 0)) << k;
      }
    });
  }
}

TEST(SteadyStateCall, NamesItsFailures) {
  const Report negative = balance<double>({System({1, 1}, {{0, 1}, {-1, 0}})}).report;
  EXPECT_STREQ(to_string(negative[0].status), "negative_rate");
  EXPECT_TRUE(
      throws<SolveError>([&] { negative.throw_if_failed(); }, {"\"R\"", "negative rate at block row 1, row 0"}));

  const Report split = balance<double>({System({1, 2}, {{0, 1, 0}, {0, 0, 0}, {0, 1, 0}})}).report;
  EXPECT_STREQ(to_string(split[0].status), "not_unique");
  EXPECT_TRUE(throws<SolveError>([&] { split.throw_if_failed(); }, {"no unique steady state", "block row 1, row 1"}));
}

TEST(SteadyStateCall, WritesAStridedVectorAndRefusesOneOfAnotherLength) {
  const BlockTridiagonal<double> R("R", make_structure(Exec(), Sizes{1, 1}));
  assign(R, {System({1, 1}, {{-3, 1}, {3, -1}})});
  const Kokkos::View<double**, Kokkos::LayoutRight> table("table", 2, 2);
  EXPECT_TRUE(steady_state(R, Kokkos::subview(table, Kokkos::ALL, 1)).ok());
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), table);
  EXPECT_DOUBLE_EQ(host(0, 1), 0.25);
  EXPECT_DOUBLE_EQ(host(1, 1), 0.75);
  EXPECT_EQ(host(0, 0), 0);
  EXPECT_EQ(host(1, 0), 0);

  const Kokkos::View<double*> longer("longer", 3);
  EXPECT_TRUE(throws([&] { steady_state(R, longer).throw_if_failed(); },
                     {"trellis::steady_state", "\"longer\" has 3 rows", "\"R\" has 2"}));
}

}  // namespace
}  // namespace trellis::test
