// What the calls across ranks allocate, and what they promise when one rank runs out of memory.

#include <new>
#include <string_view>

#include "distributed/ranks.hpp"
#include "support/messages.hpp"

namespace trellis::test {
namespace {

namespace tools = Kokkos::Tools::Experimental;

int allocations_seen = 0;
int allocation_to_refuse = -1;

/// Kokkos reports an allocation once it is made, so this gives back the one that it refuses.
void watch_allocation(Kokkos::Tools::SpaceHandle space, const char* label, const void* memory, std::uint64_t bytes) {
  using Space = Kokkos::DefaultExecutionSpace::memory_space;
  if (!std::string_view(label).starts_with("trellis::") || std::string_view(space.name) != Space::name()) return;
  if (allocations_seen++ != allocation_to_refuse) return;
  Space().deallocate(label, const_cast<void*>(memory), bytes);
  throw std::bad_alloc();
}

/// Counts the library's allocations while it lives, and refuses the one of that number.
struct Allocations {
  explicit Allocations(int refused = -1) {
    allocations_seen = 0;
    allocation_to_refuse = refused;
    tools::set_allocate_data_callback(watch_allocation);
  }
  Allocations(const Allocations&) = delete;
  Allocations& operator=(const Allocations&) = delete;
  ~Allocations() { tools::set_allocate_data_callback(nullptr); }
};

TEST_F(Ranks, EachAllocationThatFailsOnOneRankThrowsOnAll) {
  for (const int failing_rank : {0, num_ranks() - 1}) {
    int refused = 0;
    for (;; ++refused) {
      const Allocations allocations(my_rank() == failing_rank ? refused : -1);
      const testing::AssertionResult threw = throws<std::runtime_error>(
          [&] {
            distributed::make_structure(exec, MPI_COMM_WORLD, my_sizes(batch, split));
            distributed::multiply(exec, A, b, x);
            distributed::solve(exec, A, b, x).throw_if_failed();
          },
          {"on rank " + std::to_string(failing_rank), "bad_alloc"});
      ASSERT_TRUE(same_on_all_ranks({static_cast<bool>(threw)}));
      if (threw) continue;
      EXPECT_TRUE(my_rank() != failing_rank || allocations_seen == refused) << threw.message();
      break;
    }
    EXPECT_GE(refused, 5);
  }
}

TEST_F(Ranks, EachAllocationThatFailsInRingsAndOperationsThrowsOnAll) {
  Batch rings = generate.batch(Kind::dominant, uniform_sizes(1, 3 * num_ranks(), 2), Boundary::periodic);
  const Matrix ring("ring", distributed::make_uniform_structure(exec, MPI_COMM_WORLD, 1, 3, 2, Boundary::periodic));
  const Vector u("u", 6), v("v", 6);
  const Matrix lines("lines", distributed::make_uniform_structure(exec, MPI_COMM_WORLD, 30, 1, 1));
  assign_my_part(lines, Batch(30, model_system(1, num_ranks())));
  for (const bool pivots : {false, true}) {
    if (pivots) rings[0](0, 0) = 0;
    assign_my_part(ring, rings);
    for (const int failing_rank : {0, num_ranks() - 1}) {
      for (int refused = 0;; ++refused) {
        const Allocations allocations(my_rank() == failing_rank ? refused : -1);
        const bool threw = throws<std::runtime_error>(
            [&] {
              const auto lu = distributed::factor(exec, ring, {.equilibrate = pivots});
              lu.solve_each(exec, u, v);
              lu.refine(exec, ring, u, v);
              (void)lu.reciprocal_condition(exec, ring);
              (void)lu.log_determinant(exec);
              (void)distributed::backward_error(exec, ring, u, v);
              (void)distributed::factor(exec, lines);
              (void)distributed::solve(exec, lines, Vector("b", 30), Vector("x", 30));
            },
            {"on rank " + std::to_string(failing_rank), "bad_alloc"});
        ASSERT_TRUE(same_on_all_ranks({threw}));
        if (threw) continue;
        EXPECT_TRUE(my_rank() != failing_rank || allocations_seen <= refused) << "A refusal went unreported";
        break;
      }
    }
  }
}

TEST_F(Ranks, ASmallOneShotSolveAllocatesNothingOnceWarm) {
  if (num_ranks() == 1) GTEST_SKIP() << "That is the solver of one node";
  for (const int systems : {3, 40}) {
    // The tree, and slices, whose solve on one node allocates nothing only with the tuned kernels.
    if (systems > 3 && std::getenv("TRELLIS_BACKEND") != nullptr) return;
    const Matrix lines("lines", distributed::make_uniform_structure(exec, MPI_COMM_WORLD, systems, 4, 2));
    assign_my_part(lines, Batch(systems, model_system(2, 4 * num_ranks())));
    const Vector u("u", 8 * systems), v("v", u.size());
    EXPECT_TRUE(distributed::solve(exec, lines, u, v).ok());
    const Allocations allocations;
    EXPECT_TRUE(distributed::solve(exec, lines, u, v).ok());
    EXPECT_EQ(allocations_seen, 0);
  }
}

TEST_F(Ranks, SolveThrowsAfterAFailedRefactorUntilOneSucceeds) {
  const Matrix dominant("dominant", structure);
  assign_my_part(dominant, generate.batch(Kind::dominant, sizes_of(batch)));
  auto lu = distributed::factor(exec, dominant);
  {
    const Allocations allocations(culprit ? 0 : -1);
    EXPECT_TRUE(throws<std::runtime_error>([&] { (void)lu.refactor(exec, A); }, {"refactor", on_culprit}));
  }
  EXPECT_TRUE(throws<std::runtime_error>([&] { lu.solve(exec, b, x); }, {"Factorization::solve", "refactor"}));
  const Report report = lu.refactor(exec, A);
  lu.solve(exec, b, x);
  EXPECT_TRUE(has_solved(report));
}

TEST_F(Ranks, RefactorAndSolveWithAWorkspaceDoNotAllocate) {
  auto lu = distributed::factor(exec, A);
  const auto work = lu.make_workspace(exec);
  const Allocations allocations;
  const Report report = lu.refactor(exec, A);
  lu.solve(exec, b, x, work);
  EXPECT_EQ(allocations_seen, 0);
  EXPECT_TRUE(has_solved(report));
}

}  // namespace
}  // namespace trellis::test
