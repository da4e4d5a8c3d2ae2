// What the solver promises about allocating and fencing, observed through Kokkos Tools callbacks.

#include <algorithm>
#include <new>

#include "support/events.hpp"
#include "support/generators.hpp"
#include "support/messages.hpp"
#include "support/paths.hpp"
#include "support/transfer.hpp"

namespace trellis::test {
namespace {

namespace tools = Kokkos::Tools::Experimental;

/// Kokkos reports an allocation once it is made, so this one gives it back.
void refuse_allocation(Kokkos::Tools::SpaceHandle, const char* label, const void* memory, std::uint64_t bytes) {
  if (!std::string_view(label).starts_with("trellis::")) return;
  Kokkos::DefaultExecutionSpace::memory_space().deallocate(label, const_cast<void*>(memory), bytes);
  throw std::bad_alloc();
}

/// For a batch of one block size, and for a ragged one with blocks both small and large.
class Resources : public testing::TestWithParam<bool> {
 protected:
  /// Refills A so that its first systems need pivoting.
  Batch pivot_in(std::size_t systems) {
    Batch batch;
    for (const Sizes& one : sizes) {
      batch.push_back(generate.system(batch.size() < systems ? Kind::zero_first_entry : Kind::dominant, one));
    }
    assign(A, batch);
    return batch;
  }

  const Kokkos::DefaultExecutionSpace exec{};
  Generator generate{Scalar{}};
  const std::vector<Sizes> sizes =
      GetParam() ? std::vector<Sizes>{{3, 5, 2}, {40, 150}, {4, 4}, {70, 20, 9}, {2, 1}} : uniform_sizes(40, 6, 5);
  const BlockTridiagonal<double> A{"A", make_structure(exec, sizes)};
  const Vectors values = generate.vectors(A.structure().num_unknowns());
  const Kokkos::View<double*> b = to_view<double>("b", values);
  const Kokkos::View<double*> x = to_view<double>("x", values);
};

INSTANTIATE_TEST_SUITE_P(, Resources, testing::Bool(),
                         [](const auto& ragged) { return ragged.param ? "ragged" : "uniform"; });

TEST_P(Resources, SolveWithAWorkspaceAndMultiplyNeitherAllocateNorFence) {
  const Kokkos::View<double**> several("several", values.rows, 9);
  for (const std::size_t pivoted : {std::size_t{0}, std::size_t{2}, sizes.size()}) {
    const Batch batch = pivot_in(pivoted);
    Factorization<double> lu;
    ASSERT_FALSE(events_of([&] { lu = factor(exec, A); }).allocations.empty());
    const auto work = lu.make_workspace(exec, 9);
    const Events events = events_of([&] {
      trellis::multiply(exec, A, b, x);
      lu.solve(exec, b, x, work);
      lu.solve(exec, several, several, work);
    });
    EXPECT_EQ(events.allocations, Names());
    EXPECT_EQ(events.fences, Names());
    EXPECT_TRUE(solved(Scalar{}, batch, values, {to_outcomes(lu.report()), to_vectors(x)}));
  }
}

TEST_P(Resources, RefactorAllocatesOnlyWhenItNeedsMore) {
  pivot_in(0);
  Factorization<double> lu = factor(exec, A);
  const auto allocations_to_pivot_in = [&](std::size_t systems) {
    pivot_in(systems);
    const Events events = events_of([&] { EXPECT_EQ(lu.refactor(exec, A).num_pivoted(), static_cast<int>(systems)); });
    if (events.allocations.empty()) {
      EXPECT_EQ(events.global_fences, Names());
    }
    return events.allocations;
  };
  EXPECT_EQ(allocations_to_pivot_in(0), Names());
  EXPECT_NE(allocations_to_pivot_in(2), Names());
  for (const std::size_t systems : {2, 0, 1, 2}) EXPECT_EQ(allocations_to_pivot_in(systems), Names()) << systems;
  EXPECT_NE(allocations_to_pivot_in(4), Names());
  for (const std::size_t systems : {3, 0, 4}) EXPECT_EQ(allocations_to_pivot_in(systems), Names()) << systems;

  lu = factor(exec, A, {.pivoting = Pivoting::always});
  EXPECT_EQ(events_of([&] { lu.refactor(exec, A).throw_if_failed(); }).allocations, Names());
}

TEST_P(Resources, SolveThrowsAfterAFailedRefactorUntilOneSucceeds) {
  pivot_in(0);
  Factorization<double> lu = factor(exec, A);
  const Batch batch = pivot_in(3);
  tools::set_allocate_data_callback(refuse_allocation);
  EXPECT_THROW((void)lu.refactor(exec, A), std::bad_alloc);
  tools::set_allocate_data_callback(nullptr);

  EXPECT_TRUE(throws<std::runtime_error>([&] { lu.solve(exec, b, x); }, {"Factorization::solve", "refactor"}));
  const Report report = lu.refactor(exec, A);
  lu.solve(exec, b, x);
  EXPECT_TRUE(solved(Scalar{}, batch, values, {to_outcomes(report), to_vectors(x)}));
}

TEST_P(Resources, CallsWithoutAnInstanceFence) {
  const Batch batch = pivot_in(2);
  Factorization<double> lu;
  const auto expect_fences = [](const std::function<void()>& call) {
    const Names fences = events_of(call).global_fences;
    EXPECT_TRUE(std::ranges::any_of(fences, [](const std::string& name) { return name.starts_with("trellis::"); }));
  };
  expect_fences([&] { trellis::solve(A, b, x).throw_if_failed(); });
  expect_fences([&] { lu = factor(A); });
  expect_fences([&] { lu.refactor(A).throw_if_failed(); });
  expect_fences([&] { trellis::multiply(A, b, x); });
  expect_fences([&] { lu.solve(b, x); });
  EXPECT_TRUE(solved(Scalar{}, batch, values, {to_outcomes(lu.report()), to_vectors(x)}));
}

}  // namespace
}  // namespace trellis::test
