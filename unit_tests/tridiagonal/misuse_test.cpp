// Misuse throws before any work, and the message names the call, the labels and both values.

#include <limits>

#include "support/generators.hpp"
#include "support/messages.hpp"
#include "support/paths.hpp"
#include "support/transfer.hpp"

namespace trellis::test {
namespace {

class Misuse : public testing::Test {
 protected:
  Misuse() {
    assign(A, batch);
    lu = factor(exec, A);
  }

  /// Nothing was written, and the factors still serve.
  void TearDown() override {
    EXPECT_EQ(to_vectors(x).values, values.values);
    EXPECT_EQ(to_vectors(b).values, values.values);
    lu.solve(exec, b, x);
    EXPECT_TRUE(solved(Scalar{}, batch, values, {to_outcomes(lu.report()), to_vectors(x)}));
  }

  using Columns = Kokkos::View<double**>;

  const Kokkos::DefaultExecutionSpace exec{};
  const Batch batch = Generator(Scalar{}).batch(Kind::dominant, {{3, 5, 2}, {4, 4}});
  const Vectors values = Generator(Scalar{}).vectors(18);
  const BlockTridiagonal<double> A{"jacobian", make_structure(exec, sizes_of(batch))};
  const Kokkos::View<double*> b = to_view<double>("load", values);
  const Kokkos::View<double*> x = to_view<double>("answer", values);
  Factorization<double> lu;
};

TEST_F(Misuse, VectorOfAnotherLength) {
  for (const int rows : {0, 17, 19}) {
    const Kokkos::View<double*> wrong("wrong", rows);
    const std::string has = std::to_string(rows) + " rows";
    const auto expect_refused = [&](const char* call, const std::function<void()>& misuse) {
      EXPECT_TRUE(throws(misuse, {call, "wrong", has, "jacobian", "18"}));
    };
    expect_refused("trellis::solve", [&] { (void)trellis::solve(exec, A, wrong, x); });
    expect_refused("trellis::solve", [&] { (void)trellis::solve(exec, A, b, wrong); });
    expect_refused("Factorization::solve", [&] { lu.solve(exec, wrong, x); });
    expect_refused("Factorization::solve", [&] { lu.solve(exec, b, wrong, lu.make_workspace(exec, 1)); });
    expect_refused("trellis::multiply", [&] { trellis::multiply(exec, A, wrong, b); });
    expect_refused("trellis::multiply", [&] { trellis::multiply(exec, A, x, wrong); });
  }
}

TEST_F(Misuse, DifferentNumbersOfColumns) {
  const Columns three("three", 18, 3);
  const Columns seven("seven", 18, 7);
  EXPECT_TRUE(
      throws([&] { (void)trellis::solve(exec, A, three, seven); }, {"trellis::solve", "three", "3", "seven", "7"}));
  EXPECT_TRUE(throws([&] { lu.solve(exec, three, x); }, {"Factorization::solve", "three", "3", "answer", "1"}));
  EXPECT_TRUE(
      throws([&] { trellis::multiply(exec, A, seven, three); }, {"trellis::multiply", "three", "3", "seven", "7"}));
}

TEST_F(Misuse, VectorsThatOverlapInPart) {
  const Kokkos::View<double*> both("both", 36);
  const auto from = [&](int first) { return Kokkos::View<double*>(both, std::pair(first, first + 18)); };
  EXPECT_TRUE(throws([&] { (void)trellis::solve(exec, A, from(0), from(1)); }, {"trellis::solve", "both", "overlap"}));
  EXPECT_TRUE(throws([&] { lu.solve(exec, from(17), from(0)); }, {"Factorization::solve", "both", "overlap"}));
  EXPECT_NO_THROW(lu.solve(exec, from(18), from(0)));

  const Kokkos::View<double**, Kokkos::LayoutRight> interleaved("interleaved", 18, 2);
  EXPECT_NO_THROW(
      lu.solve(exec, Kokkos::subview(interleaved, Kokkos::ALL, 0), Kokkos::subview(interleaved, Kokkos::ALL, 1)));

  const Kokkos::View<double*> wide("wide", 60);
  const auto every = [&](std::size_t stride, int first) {
    return Kokkos::View<double*, Kokkos::LayoutStride>(wide.data() + first, Kokkos::LayoutStride(18, stride));
  };
  EXPECT_TRUE(throws([&] { trellis::multiply(exec, A, every(2, 0), every(3, 1)); }, {"trellis::multiply", "overlap"}));
}

TEST_F(Misuse, MoreSystemsThanCanHaveAnOutcome) {
  EXPECT_TRUE(throws([&] { make_uniform_structure(exec, std::int64_t{1} << 60, 0, 3); }, {"make_uniform_structure"}));
}

TEST_F(Misuse, MultiplyInPlace) {
  EXPECT_TRUE(throws([&] { trellis::multiply(exec, A, x, x); }, {"trellis::multiply", "answer", "overlap"}));
}

TEST_F(Misuse, UnsuitableWorkspace) {
  const Columns seven("seven", 18, 7);
  EXPECT_TRUE(throws([&] { lu.solve(exec, seven, seven, lu.make_workspace(exec, 3)); },
                     {"Factorization::solve", "seven", "7", "workspace", "3"}));
  EXPECT_TRUE(throws([&] { lu.solve(exec, b, x, Workspace<double>()); }, {"Factorization::solve", "workspace"}));
  EXPECT_TRUE(throws([&] { lu.make_workspace(exec, -2); }, {"make_workspace", "-2"}));

  const BlockTridiagonal<double> smaller("smaller", make_uniform_structure(exec, 1, 9, 2));
  const auto theirs = factor(exec, smaller).make_workspace(exec, 1);
  EXPECT_TRUE(throws([&] { lu.solve(exec, b, x, theirs); }, {"Factorization::solve", "jacobian", "workspace"}));
}

TEST_F(Misuse, MatrixOfAnotherStructure) {
  const auto expect_refused = [&](const std::vector<Sizes>& sizes, const char* theirs, const char* ours) {
    const BlockTridiagonal<double> other("other", make_structure(exec, sizes));
    EXPECT_TRUE(throws([&] { (void)lu.refactor(exec, other); }, {"refactor", "other", theirs, "jacobian", ours}));
    EXPECT_TRUE(throws([&] { trellis::deep_copy(exec, A, other); }, {"deep_copy", "other", theirs, "jacobian", ours}));
  };
  // All have as many unknowns as A.
  expect_refused({{3, 5, 2, 4, 4}}, "1", "2");
  expect_refused({{3, 5, 2}, {2, 2, 2, 2}}, "4", "2");
  expect_refused({{3, 5, 2}, {7, 1}}, "7", "4");

  const BlockTridiagonal<double> equal("equal", make_structure(exec, sizes_of(batch)));
  trellis::deep_copy(exec, equal, A);
  EXPECT_TRUE(lu.refactor(exec, equal).ok());
}

TEST_F(Misuse, FactorizationThatHoldsNothing) {
  Factorization<double> empty;
  EXPECT_TRUE(throws([&] { empty.solve(exec, b, x); }, {"Factorization::solve", "empty"}));
  EXPECT_TRUE(throws([&] { (void)empty.refactor(exec, A); }, {"refactor", "empty"}));
  EXPECT_TRUE(throws([&] { empty.make_workspace(exec, 1); }, {"make_workspace", "empty"}));
}

TEST_F(Misuse, NegativeSizes) {
  EXPECT_TRUE(throws([&] { make_structure(exec, std::vector<Sizes>{{1}, {2, 3, -4}}); },
                     {"make_structure", "system 1", "block row 2", "-4"}));
  EXPECT_TRUE(throws([&] { make_structure(exec, Sizes{-7}); }, {"make_structure", "-7"}));
  EXPECT_TRUE(throws([&] { make_uniform_structure(exec, -5, 2, 3); }, {"make_uniform_structure", "-5"}));
  EXPECT_TRUE(throws([&] { make_uniform_structure(exec, 5, -2, 3); }, {"make_uniform_structure", "-2"}));
  EXPECT_TRUE(throws([&] { make_uniform_structure(exec, 5, 2, -3); }, {"make_uniform_structure", "-3"}));
}

TEST_F(Misuse, TotalsPast64Bits) {
  constexpr int most = std::numeric_limits<int>::max();
  EXPECT_TRUE(throws([&] { make_structure(exec, Sizes{most, most, most}); }, {"make_structure", "64 bits"}));
  EXPECT_TRUE(throws([&] { make_uniform_structure(exec, most, most, most); }, {"make_uniform_structure", "64 bits"}));
}

template <class Matrix>
constexpr bool can_refactor = requires(Factorization<double> lu, Matrix A) { lu.refactor(A); };
static_assert(can_refactor<BlockTridiagonal<double>> && !can_refactor<BlockTridiagonal<float>> && !can_refactor<int>);

TEST_F(Misuse, SystemThatIsNotInTheReport) {
  EXPECT_TRUE(throws<std::out_of_range>([&] { (void)lu.report()[7]; }, {"Report", "7", "jacobian", "2"}));
  EXPECT_TRUE(throws<std::out_of_range>([&] { (void)lu.report()[-1]; }, {"Report", "-1"}));
}

}  // namespace
}  // namespace trellis::test
