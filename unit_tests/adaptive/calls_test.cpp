// Ragged views as vectors, and the calls that take a subset.

#include <trellis/ragged/subview.hpp>

#include "adaptive/sizes.hpp"
#include "ragged/regions.hpp"
#include "support/generators.hpp"
#include "support/messages.hpp"
#include "support/paths.hpp"
#include "support/transfer.hpp"

namespace trellis::test {
namespace {

template <class T>
Kokkos::View<T*> flags_of(const std::vector<int>& flags) {
  const Kokkos::View<T*> view("flags", flags.size());
  const auto host = Kokkos::create_mirror_view(view);
  std::ranges::transform(flags, host.data(), [](int flag) { return static_cast<T>(flag); });
  Kokkos::deep_copy(view, host);
  return view;
}

struct AdaptiveCalls : testing::Test {
  const Exec exec{};
  Generator generate{Scalar{}};
  const std::vector<Sizes> sizes{{2, 3}, {1, 4}, {3, 3}};
  const Batch batch = generate.batch(Kind::dominant, sizes);
  const Vectors values = generate.vectors(16);
  const RaggedView<double*, Outer<2>> state{"state", size_table(sizes)};
  BlockTridiagonal<double> A{"A", make_structure(exec, state.shape())};
  const Kokkos::View<double*> b = to_view<double>("b", values);
  Factorization<double> lu = (assign(A, batch), factor(exec, A));

  testing::AssertionResult is_solution(const Kokkos::View<double*>& x) const {
    return solved(Scalar{}, batch, values, {Outcomes(3), to_vectors(x)});
  }
};

TEST_F(AdaptiveCalls, TakeARaggedViewWithABlockForEachBlockRowOrSystem) {
  Kokkos::deep_copy(state.values(), b);
  trellis::solve(exec, A, state, state).throw_if_failed();
  EXPECT_TRUE(is_solution(state.values()));

  const RaggedView<double*, Kokkos::LayoutRight> by_system("by system", Sizes{5, 5, 6});
  const RaggedView<const double*> given(Kokkos::View<const double*>(b), Shape<1>(exec, Sizes{2, 3, 1, 4, 3, 3}));
  lu.solve(given, by_system);
  EXPECT_TRUE(is_solution(by_system.values()));

  const auto part = subview(RaggedView<double*>("longer", Sizes{7, 5, 5, 6}), 1, 4);
  lu.solve(exec, b, part, lu.make_workspace(exec));
  EXPECT_TRUE(is_solution(part.values()));
  trellis::multiply(exec, A, part, state);
  EXPECT_TRUE(close_to(to_vectors(state.values()), values, 1e-13));
}

TEST_F(AdaptiveCalls, RefuseARaggedViewOfAnotherShape) {
  const auto solve_into = [&](const Sizes& blocks) {
    return [&, blocks] { lu.solve(exec, b, RaggedView<double*>("n", blocks)); };
  };
  EXPECT_TRUE(
      throws(solve_into({2, 3, 4, 1, 3, 3}), {"block 2 of x \"n\" has 4", "block row 0 of system 1", "size 1"}));
  EXPECT_TRUE(throws(solve_into({5, 6, 5}), {"block 1 of x \"n\" has 6", "system 1", "5 unknowns"}));
  EXPECT_TRUE(throws(solve_into({8, 8}), {"2 blocks", "3 systems", "6 block rows", "values()"}));
  EXPECT_TRUE(throws(solve_into({5, 5, 5}), {"15 rows", "16"}));
}

TEST_F(AdaptiveCalls, SolveEachBlockOfARaggedViewOnlyIfItIsALine) {
  const BlockTridiagonal<double> one("one", make_structure(exec, sizes[0]));
  assign(one, Batch{batch[0]});
  lu = factor(exec, one);
  const RaggedView<double*> lines("lines", Sizes{5, 5});
  Kokkos::deep_copy(lines.block(1), Kokkos::subview(b, std::pair(0, 5)));
  lu.solve_each(exec, lines, lines);
  const Vectors x = to_vectors(Kokkos::View<double*>(lines.block(1)));
  EXPECT_TRUE(solved(Scalar{}, Batch{batch[0]}, values.with_rows(5), {Outcomes(1), x}));
  EXPECT_TRUE(
      throws([&] { lu.solve_each(exec, lines, RaggedView<double*>("n", Sizes{4, 6})); }, {"x \"n\"", "5 unknowns"}));
}

TEST_F(AdaptiveCalls, MakeASubsetFromAnyFlags) {
  const Kokkos::View<int**> table = size_table({{0, -7}, {1, 0}, {0, 256}});
  for (const Subset<>& active :
       {make_subset(exec, flags_of<bool>({1, 0, 1})), make_subset(flags_of<std::uint8_t>({2, 0, 9})),
        make_subset(exec, Kokkos::subview(table, Kokkos::ALL, 1)),
        make_subset(exec, Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), flags_of<long>({1, 0, 1})))}) {
    EXPECT_EQ(std::pair(active.size(), active.num_systems()), (std::pair<std::int64_t, std::int64_t>(2, 3)));
    const Kokkos::View<double*> x("x", 16);
    lu.solve(b, x, active);
    const Vectors found = to_vectors(x);
    for (int r = 0; r < 16; ++r) EXPECT_EQ(found(r, 0) == 0.0, r >= 5 && r < 10) << r;
  }
  EXPECT_EQ(make_subset(Kokkos::View<bool*>()).num_systems(), 0);
}

TEST_F(AdaptiveCalls, RefuseTheSubsetOfAnotherBatch) {
  const auto other = make_subset(exec, flags_of<int>({1, 0}));
  EXPECT_TRUE(throws([&] { (void)lu.refactor(A, other); }, {"Factorization::refactor", "2 systems", "\"A\" has 3"}));
  EXPECT_TRUE(throws([&] { lu.solve(exec, b, b, other); }, {"Factorization::solve", "2 systems", "\"A\" has 3"}));
  EXPECT_TRUE(throws([&] { (void)Factorization<double>().refactor(exec, A, other); }, {"empty"}));
  lu.solve(exec, b, state);
  EXPECT_TRUE(is_solution(state.values()));
}

TEST_F(AdaptiveCalls, SolveASubsetWithoutAllocatingOrFencing) {
  const auto active = make_subset(exec, flags_of<int>({0, 1, 0}));
  const auto work = lu.make_workspace(exec);
  const Events events = events_of([&] { lu.solve(exec, b, state, active, work); });
  EXPECT_EQ(events.allocations, Names());
  EXPECT_EQ(events.fences, Names());
}

TEST_F(AdaptiveCalls, OpenTheirRegions) {
  const auto table = size_table(sizes);
  const auto flags = flags_of<int>({0, 1, 0});
  const auto active = make_subset(exec, flags);
  expect_regions({
      {"make_structure", [&] { make_structure(exec, table); }},
      {"make_structure", [&] { make_structure(state.shape()); }},
      {"make_subset", [&] { make_subset(exec, flags); }},
      {"make_subset", [&] { make_subset(flags); }},
      {"Factorization::refactor", [&] { (void)lu.refactor(exec, A, active); }},
      {"Factorization::solve", [&] { lu.solve(b, state, active); }},
      {"Factorization::rebuild", [&] { (void)lu.rebuild(exec, A); }},
      {"Factorization::rebuild", [&] { (void)lu.rebuild(A); }},
      {"realloc", [&] { trellis::realloc(A, make_uniform_structure(9, 9, 9)); }},
  });
}

}  // namespace
}  // namespace trellis::test
