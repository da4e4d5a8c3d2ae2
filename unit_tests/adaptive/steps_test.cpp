// Steps whose sizes change: realloc and rebuild.

#include <algorithm>

#include "adaptive/sizes.hpp"
#include "support/events.hpp"
#include "support/generators.hpp"
#include "support/messages.hpp"
#include "support/paths.hpp"
#include "support/transfer.hpp"

namespace trellis::test {

struct SetDiagonal {
  BlockTridiagonal<double> A;

  KOKKOS_FUNCTION void operator()(std::int64_t s) const {
    for (std::int64_t i = 0; i < A.structure().num_block_rows(s); ++i) {
      for (int r = 0; r < A.structure().block_size(s, i); ++r) A.diagonal(s, i)(r, r) = 40;
    }
  }
};

/// A GPU takes a hundredth of a second over it.
struct Linger {
  Kokkos::View<double> result{"result"};

  KOKKOS_FUNCTION void operator()(int) const {
    double value = result();
    for (int step = 0; step < 1'000'000; ++step) value = (value + 1) / 2;
    result() = value;
  }
};

namespace {

namespace tools = Kokkos::Tools::Experimental;

/// Kokkos's allocations while it lives.
struct Ledger {
  static constexpr std::uint64_t large = 1 << 16;
  static inline std::int64_t held = 0;
  static inline int large_allocations = 0;
  static inline bool refuses = false;

  Ledger() {
    held = large_allocations = 0;
    refuses = false;
    tools::set_allocate_data_callback(
        [](Kokkos::Tools::SpaceHandle, const char* label, const void* memory, std::uint64_t bytes) {
          if (is_kokkos_own(label)) return;
          held += static_cast<std::int64_t>(bytes);
          large_allocations += bytes >= large ? 1 : 0;
          if (!refuses || bytes < large) return;
          Exec::memory_space().deallocate(label, const_cast<void*>(memory), bytes);
          throw std::bad_alloc();
        });
    tools::set_deallocate_data_callback(
        [](Kokkos::Tools::SpaceHandle, const char* label, const void*, std::uint64_t bytes) {
          if (!is_kokkos_own(label)) held -= static_cast<std::int64_t>(bytes);
        });
  }
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;
  ~Ledger() {
    tools::set_allocate_data_callback(nullptr);
    tools::set_deallocate_data_callback(nullptr);
  }
};

struct Steps : testing::Test {
  const Exec exec{};
  Generator generate{Scalar{}};
  BlockTridiagonal<double> A;
  Factorization<double> lu;

  Batch reshape(const std::vector<Sizes>& sizes, Kind kind = Kind::dominant, Boundary boundary = Boundary::open) {
    Batch batch = generate.batch(kind, sizes, boundary);
    trellis::realloc(exec, A, make_structure(exec, size_lists(sizes), boundary));
    assign(A, batch);
    return batch;
  }

  testing::AssertionResult solves(const Batch& batch) {
    const Vectors b = generate.vectors(count_unknowns(batch));
    const auto x = to_view<double>("x", b);
    lu.solve(exec, x, x);
    return solved(Scalar{}, batch, b, {to_outcomes(lu.report()), to_vectors(x)});
  }

  void light_step(const RaggedView<int*>& sizes, Boundary boundary = Boundary::open) {
    trellis::realloc(exec, A, make_structure(exec, sizes, boundary));
    trellis::deep_copy(exec, A, -1.0);
    Kokkos::parallel_for(Kokkos::RangePolicy(exec, 0, sizes.num_blocks()), SetDiagonal{A});
    lu.rebuild(exec, A).throw_if_failed();
  }

  std::vector<RaggedView<int*>> some_sizes(int systems, int longest) {
    std::vector<RaggedView<int*>> all(7);
    for (auto& sizes : all) sizes = size_lists(generate.ragged_sizes(systems, longest, 1, 4));
    return all;
  }
};

TEST_F(Steps, RebuildTakesAnyStructureAndKeepsTheOptions) {
  for (const FactorOptions options : {FactorOptions{},
                                      {.pivoting = Pivoting::always},
                                      {.equilibrate = true},
                                      {.partitioning = Partitioning::always}}) {
    reshape({{2, 2}});
    lu = factor(exec, A, options);
    for (const auto& sizes : {generate.ragged_sizes(30, 6, 0, 7),
                              uniform_sizes(50, 20, 3),
                              {},
                              {{20, 45, 3}},
                              uniform_sizes(1, 3, 2),
                              generate.lines(70, 9, 4),
                              generate.ragged_sizes(5, 40, 1, 3)}) {
      for (const auto& [kind, boundary] :
           {std::pair(Kind::zero_first_entry, Boundary::open), {Kind::dominant, Boundary::periodic}}) {
        const Batch batch = reshape(sizes, kind, boundary);
        const Report report = lu.rebuild(exec, A);
        EXPECT_TRUE(solves(batch));
        EXPECT_TRUE(lu.structure() == A.structure());
        EXPECT_EQ(lu.outcomes().size(), sizes.size());
        EXPECT_EQ(lu.describe(), factor(exec, A, options).describe());
        EXPECT_EQ(lu.refactor(exec, A).num_pivoted(), report.num_pivoted());
      }
    }
  }
}

/// A device pivots those of the last step beside the attempt, and must notice when they are others.
TEST_F(Steps, FewThatPivotMayChangeWithTheSizes) {
  for (const bool equilibrate : {false, true}) {
    reshape({{2, 2}});
    lu = factor(exec, A, {.equilibrate = equilibrate});
    for (const std::vector<int>& pivoting :
         std::vector<std::vector<int>>{{3, 40}, {3, 40}, {3}, {3, 69}, {5}, {}, {5}, {7}, {7}}) {
      auto sizes = generate.ragged_sizes(70, 5, 2, 12);
      sizes[5].clear();
      for (const int s : pivoting) sizes[s] = {3, 2 + s % 11, 4};
      Batch batch = reshape(sizes);
      for (const int s : pivoting) batch[s] = generate.system(Kind::zero_first_entry, sizes[s]);
      assign(A, batch);
      const Report report = lu.rebuild(exec, A);
      EXPECT_TRUE(solves(batch));
      const Report fresh = factor(exec, A, {.equilibrate = equilibrate}).report();
      for (int s = 0; s < 70; ++s) EXPECT_EQ(report[s].pivoted, fresh[s].pivoted) << s;
      for (const int s : pivoting) EXPECT_TRUE(report[s].pivoted) << s;
    }
  }
}

TEST_F(Steps, AnEmptySystemKeepsNoOutcomeOfTheLastStep) {
  for (const int n : {8, 16, 17, 50}) {
    reshape({{n}, {n}});
    trellis::deep_copy(exec, A, 0.0);
    lu = factor(exec, A, {.pivoting = Pivoting::always});
    ASSERT_EQ(lu.report().num_failed(), 2);
    const Batch batch = reshape({{}, {n, n}});
    EXPECT_TRUE(lu.rebuild(exec, A).ok()) << n;
    EXPECT_TRUE(solves(batch)) << n;
  }
}

TEST_F(Steps, ReallocKeepsMemoryThatIsEnoughAndNotShared) {
  A = BlockTridiagonal<double>("jacobian", make_structure(exec, {{4, 5}, {3, 3}}));
  const double* const first = A.diagonal_blocks().data();
  trellis::realloc(exec, A, make_structure(exec, Sizes{2, 1, 3}));
  EXPECT_EQ(A.diagonal_blocks().data(), first);
  EXPECT_EQ(A.label(), "jacobian");
  EXPECT_EQ(A.upper(0, 1).extent(1), 3U);

  const BlockTridiagonal<double> copy = A;
  trellis::realloc(A, make_structure(Kokkos::DefaultHostExecutionSpace(), Sizes{1, 2}));
  EXPECT_NE(A.diagonal_blocks().data(), first);
  EXPECT_EQ(A.lower_blocks().label(), "jacobian::lower");
  EXPECT_EQ(copy.structure().num_unknowns(), 6);
}

TEST_F(Steps, AnInterleavedMatrixTakesOnlyUniformStructures) {
  BlockTridiagonal<double, LayoutInterleaved> lines("lines", make_uniform_structure(3, 2, 2));
  trellis::realloc(exec, lines, make_uniform_structure(70, 3, 2));
  EXPECT_TRUE(throws([&] { trellis::realloc(exec, lines, make_structure(Sizes{1, 2})); },
                     {"trellis::realloc", "lines", "LayoutInterleaved"}));
  const Batch batch = generate.batch(Kind::dominant, uniform_sizes(70, 3, 2));
  assign(lines, batch);
  lu.rebuild(lines).throw_if_failed();
  EXPECT_TRUE(solves(batch));
}

TEST_F(Steps, AFailedAllocationLeavesTheMatrixAndSpoilsTheFactorsUntilARefactor) {
  const Batch small = reshape({{2, 3}});
  lu.rebuild(exec, A).throw_if_failed();
  const std::vector<Sizes> sizes{{60, 100}, {3, 90}};
  const auto structure = make_structure(exec, sizes);
  const Ledger ledger;
  Ledger::refuses = true;
  EXPECT_THROW(trellis::realloc(exec, A, structure), std::bad_alloc);
  lu.refactor(exec, A).throw_if_failed();
  EXPECT_TRUE(solves(small));

  Ledger::refuses = false;
  const Batch large = reshape(sizes);
  Ledger::refuses = true;
  EXPECT_THROW((void)lu.rebuild(exec, A), std::bad_alloc);
  EXPECT_TRUE(throws<std::runtime_error>([&] { (void)solves(large); }, {"Factorization::solve", "rebuild"}));
  EXPECT_TRUE(throws<std::runtime_error>([&] { lu.make_workspace(exec); }, {"make_workspace", "rebuild"}));
  Ledger::refuses = false;
  lu.refactor(exec, A).throw_if_failed();
  EXPECT_TRUE(solves(large));
}

TEST_F(Steps, AllocateNothingLargeOnceWarm) {
  const auto sizes = some_sizes(3000, 6);
  const Kokkos::View<double*> room("x", 100'000);
  for (const Boundary boundary : {Boundary::open, Boundary::periodic}) {
    for (const bool equilibrate : {false, true}) {
      light_step(sizes[0], boundary);
      lu = factor(exec, A, {.equilibrate = equilibrate});
      Workspace<double> work;
      const auto step_and_solve = [&](const RaggedView<int*>& next) {
        light_step(next, boundary);
        lu.realloc_workspace(exec, work);
        const auto x = Kokkos::subview(room, std::pair<std::int64_t, std::int64_t>(0, A.structure().num_unknowns()));
        lu.solve(exec, x, x, work);
      };
      for (const auto& next : sizes) step_and_solve(next);
      const Ledger ledger;
      for (int step = 0; step < 10; ++step) step_and_solve(sizes[step * 3 % 7]);
      EXPECT_EQ(Ledger::large_allocations, 0) << equilibrate;
    }
  }
}

TEST_F(Steps, AWorkspaceGrowsWithTheFactorsAndLeavesItsCopiesTheirMemory) {
  Workspace<double> work;
  EXPECT_TRUE(throws([&] { lu.realloc_workspace(exec, work); }, {"realloc_workspace", "empty"}));
  for (const int rows : {3, 3000, 200}) {
    const Batch batch = reshape(uniform_sizes(2, rows, 3), Kind::dominant, Boundary::periodic);
    lu.rebuild(exec, A).throw_if_failed();
    lu.realloc_workspace(exec, work);
    const Vectors b = generate.vectors(count_unknowns(batch));
    const auto x = to_view<double>("x", b);
    lu.solve(exec, x, x, work);
    EXPECT_TRUE(solved(Scalar{}, batch, b, {to_outcomes(lu.report()), to_vectors(x)})) << rows;
  }
  EXPECT_TRUE(throws([&] { lu.realloc_workspace(exec, work, -1); }, {"realloc_workspace", "-1 columns"}));
  const Workspace<double> copy = work;
  const Ledger ledger;
  lu.realloc_workspace(exec, work);
  EXPECT_GT(Ledger::held, 0);
  EXPECT_EQ(copy.columns(), 1);
}

TEST_F(Steps, TenThousandKeepMemoryFlatAndGiveItAllBack) {
  const auto sizes = some_sizes(60, 50);
  lu = {};
  const Ledger ledger;
  const auto most_held = [&](int steps) {
    std::int64_t most = 0;
    for (int step = 0; step < steps; ++step) {
      light_step(sizes[step % 7]);
      most = std::max(most, Ledger::held);
    }
    return most;
  };
  const std::int64_t early = most_held(70);
  EXPECT_LE(most_held(10'000), early);
  A = {};
  lu = {};
  EXPECT_EQ(Ledger::held, 0);
}

TEST_F(Steps, KernelsSideBySideKeepTheOrderOfTheirInstance) {
  std::vector<Sizes> sizes(300, Sizes{2, 1});
  sizes.insert(sizes.end(), 300, Sizes(200, 3));
  sizes.push_back({30, 40});
  const Batch batch = reshape(sizes);
  const Vectors values = generate.vectors(count_unknowns(batch));
  const auto b = to_view<double>("b", values);
  const Kokkos::View<double*> x("x", b.size()), copy("copy", b.size());
  const Linger linger;
  const Exec own = detail::is_host_space<Exec> ? exec : Kokkos::Experimental::partition_space(exec, std::vector{1})[0];
  lu.rebuild(A).throw_if_failed();
  const auto work = lu.make_workspace();
  Kokkos::fence();

  Kokkos::parallel_for(Kokkos::RangePolicy(own, 0, 1), linger);
  Kokkos::deep_copy(own, x, b);
  lu.solve(own, x, x, work);
  Kokkos::deep_copy(own, copy, x);
  own.fence();
  EXPECT_TRUE(solved(Scalar{}, batch, values, {to_outcomes(lu.report()), to_vectors(copy)}));
}

TEST_F(Steps, BringNoTableToTheHostUntilItAsks) {
  const auto is_fetched = [](const auto& shape) { return shape.impl_table().state()->host->is_ready(); };
  const bool on_host = detail::is_host_space<Exec>;
  const auto& shapes = A.structure().impl_shapes();
  for (const Boundary boundary : {Boundary::periodic, Boundary::open}) {
    for (const FactorOptions options : {FactorOptions{},
                                        {.pivoting = Pivoting::always},
                                        {.equilibrate = true},
                                        {.partitioning = Partitioning::always}}) {
      light_step(some_sizes(300, 60)[0], boundary);
      lu = factor(exec, A, options);
      const Kokkos::View<double*> x("x", A.structure().num_unknowns());
      lu.solve(exec, x, x);
      trellis::solve(exec, A, x, x, options).throw_if_failed();
      (void)backward_error(exec, A, x, x);
      EXPECT_EQ(std::tuple(is_fetched(shapes.rows), is_fetched(shapes.unknowns), is_fetched(shapes.diagonal)),
                std::tuple(on_host, on_host, on_host))
          << lu.describe();
    }
  }
  EXPECT_GT(A.structure().num_block_rows(5), 0);
  EXPECT_EQ(std::pair(is_fetched(shapes.rows), is_fetched(shapes.unknowns)), std::pair(true, on_host));
}

}  // namespace
}  // namespace trellis::test
