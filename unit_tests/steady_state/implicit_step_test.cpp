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

using Exact = std::vector<long double>;

/// Forms I - dt R, and eliminates. That is accurate while dt times the rates is moderate.
Exact dense_step(const System& R, long double dt, Exact x) {
  const int n = R.unknowns();
  std::vector<Exact> A(n, Exact(n));
  for (int t = 0; t < n; ++t) {
    A[t][t] += 1;
    for (int f = R.first_column(t); f < R.end_column(t); ++f) {
      if (f == t) continue;
      A[t][f] -= dt * R(t, f).real();
      A[f][f] += dt * R(t, f).real();
    }
  }
  for (int k = 0; k < n; ++k) {
    for (int r = 0; r < n; ++r) {
      const long double l = r == k ? 0 : A[r][k] / A[k][k];
      for (int c = k; c < n; ++c) A[r][c] -= l * A[k][c];
      x[r] -= l * x[k];
    }
  }
  for (int k = 0; k < n; ++k) x[k] /= A[k][k];
  return x;
}

template <class T>
class ImplicitStep : public testing::Test {
 protected:
  /// In place, with every other element of a longer array.
  template <class Step>
  Exact step(const Batch& rates, const Step& dt, const Exact& before, const ImplicitStepOptions& options = {}) {
    const BlockTridiagonal<T> R("R", make_structure(exec, sizes_of(rates)));
    assign(R, rates);
    const Kokkos::View<T**, Kokkos::LayoutRight> both("n", before.size(), 2);
    const auto host = Kokkos::create_mirror_view(both);
    for (std::size_t k = 0; k < before.size(); ++k) host(k, 1) = static_cast<T>(before[k]);
    Kokkos::deep_copy(both, host);
    const auto n = Kokkos::subview(both, Kokkos::ALL, 1);
    report = implicit_step(exec, R, dt, n, n, options);
    Kokkos::deep_copy(host, both);
    Exact after;
    for (std::size_t k = 0; k < before.size(); ++k) after.push_back(host(k, 1));
    return after;
  }

  static Kokkos::View<T*> view_of(const std::vector<double>& values) { return to_view<T>("dt", repeated(values, 1)); }

  static void expect_each_near(const Exact& found, const Exact& known) {
    ASSERT_EQ(found.size(), known.size());
    for (std::size_t k = 0; k < known.size(); ++k) {
      const long double slack = known[k] > 0 ? std::numeric_limits<T>::denorm_min() : 0;
      ASSERT_LE(std::abs(found[k] - known[k]), tolerance * known[k] + slack) << "population " << k << ", " << known[k];
    }
  }

  static constexpr bool single = std::is_same_v<T, float>;
  static constexpr long double tolerance = single ? 1.2e-7L : 5e-15L;
  const Kokkos::DefaultExecutionSpace exec{};
  Generator random{Scalar{single, false}};
  Report report;
};
using StepScalars = testing::Types<float, double>;
TYPED_TEST_SUITE(ImplicitStep, StepScalars);

TYPED_TEST(ImplicitStep, AgreesWithDenseArithmeticWhateverIsConnected) {
  std::vector<Sizes> sizes = this->random.ragged_sizes(200, 6, 0, 6);
  sizes.insert(sizes.end(), {{}, {0}, {1}, {40, 33}});
  Batch rates;
  std::vector<double> dt;
  Exact before;
  Exact known;
  for (const Sizes& system : sizes) {
    rates.push_back(sparse_chain(this->random, system, this->random.uniform(0, 1)));
    dt.push_back(rates.size() % 7 == 0 ? 0 : std::ldexp(1.0, this->random.integer(-20, 3)));
    Exact own(rates.back().unknowns());
    for (long double& population : own) population = this->random.integer(0, 3);
    std::ranges::copy(own, std::back_inserter(before));
    std::ranges::copy(dense_step(rates.back(), dt.back(), own), std::back_inserter(known));
  }
  this->expect_each_near(this->step(rates, this->view_of(dt), before), known);
  EXPECT_TRUE(this->report.ok());
}

TYPED_TEST(ImplicitStep, TwoStatesFollowTheirFormulaAtEveryLengthOfStep) {
  const Batch rates{System({1, 1}, {{NAN, 0x1p-40}, {3, -5}})};
  const Batch transposed{System({2}, {{0, 3}, {0x1p-40, 0}})};
  for (const double dt : {5e-324, 1e-200, 1e-9, 1.0, 1e12, 1e16, 1e99, 1e300}) {
    for (const long double total : {1.0L, this->single ? 0x1p-100L : 0x1p-900L, this->single ? 0x1p100L : 0x1p900L}) {
      const long double up = 3.0L * dt;
      const long double down = 0x1p-40L * dt;
      const Exact known{total * (1 + down) / (1 + up + down), total * up / (1 + up + down)};
      this->expect_each_near(this->step(rates, dt, {total, 0}), known);
      this->expect_each_near(this->step(transposed, dt, {total, 0}, {Rates::row_to_column}), known);
    }
  }
}

TYPED_TEST(ImplicitStep, KeepsTheTotalAndEndsInTheSteadyState) {
  for (const Sizes& sizes : this->random.ragged_sizes(20, 8, 1, 7)) {
    KnownChains known;
    known.add_circulation(this->random, sizes, 20);
    Exact before(known.populations.size());
    before[0] = 1;
    for (const double dt : {1e-6, 1.0, 1e12, 1e16}) {
      const Exact after = this->step(known.rates, dt, before);
      EXPECT_GT(std::ranges::min(after), this->single ? -std::numeric_limits<float>::denorm_min() : 0);
      EXPECT_LE(std::abs(std::reduce(after.begin(), after.end()) - 1), this->tolerance) << dt;
    }
    this->expect_each_near(this->step(known.rates, 1e80, before), known.populations);
  }
}

TYPED_TEST(ImplicitStep, ASystemWithBadInputIsReportedAndHarmsNoOther) {
  constexpr long double most = std::numeric_limits<TypeParam>::max();
  Batch rates(7, System({1, 1}, {{0, 1}, {3, 0}}));
  rates[1](1, 0) = -3;
  const Exact after = this->step(rates, this->view_of({1, 1, 1, 1, -1, INFINITY, 1}),
                                 {5, 0, 5, 0, 5, -1, NAN, 0, 5, 0, 5, 0, most, most});
  this->expect_each_near({after[0], after[1]}, {2, 3});
  EXPECT_TRUE(std::all_of(after.begin() + 2, after.end(), [](long double n) { return std::isnan(n); }));
  const std::vector<std::pair<Status, int>> expected{
      {Status::ok, -1},        {Status::negative_rate, 1},  {Status::negative_rate, 1},
      {Status::not_finite, 0}, {Status::negative_rate, -1}, {Status::not_finite, -1},
      {Status::not_finite, -1}};
  for (int s = 0; s < 7; ++s) {
    EXPECT_EQ(this->report[s].status, expected[s].first) << s;
    EXPECT_EQ(this->report[s].block_row, expected[s].second) << s;
  }
}

TYPED_TEST(ImplicitStep, MisuseIsRefusedByName) {
  using Misuse = std::invalid_argument;
  const Batch rates(2, System({1}));
  EXPECT_TRUE(throws<Misuse>([&] { this->step(rates, -2, {1, 1}); }, {"dt is -2"}));
  EXPECT_TRUE(throws<Misuse>([&] { this->step(rates, INFINITY, {1, 1}); }, {"dt is inf"}));
  EXPECT_TRUE(
      throws<Misuse>([&] { this->step(rates, this->view_of({1}), {1, 1}); }, {"\"dt\" has 1 entries", "2 systems"}));
  EXPECT_TRUE(throws<Misuse>([&] { this->step(rates, 1, {1}); }, {"before \"n\" has 1 rows"}));
  const BlockTridiagonal<TypeParam> ring("ring", make_uniform_structure(1, 3, 1, Boundary::periodic));
  const Kokkos::View<TypeParam*> n("n", 3);
  EXPECT_TRUE(throws<Misuse>([&] { (void)implicit_step(ring, 1, n, n); }, {"implicit_step", "\"ring\" is periodic"}));
}

}  // namespace
}  // namespace trellis::test
