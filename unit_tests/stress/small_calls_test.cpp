// What the small calls of a grid code must not do: allocate once warm, or mind being inside the user's OpenMP region.

#include <array>

#include "stress/shortage.hpp"
#include "support/generators.hpp"
#include "support/host_space.hpp"
#include "support/paths.hpp"
#include "support/transfer.hpp"

namespace trellis::test {
namespace {

using Host = Kokkos::DefaultHostExecutionSpace;

struct HostLines {
  HostLines(Kind kind, const std::vector<Sizes>& sizes, Boundary boundary = Boundary::open)
      : batch(Generator(Scalar{}).batch(kind, sizes, boundary)), A("A", make_structure(Host(), sizes, boundary)) {
    assign(A, batch);
  }

  testing::AssertionResult is_solved(const Report& report) const {
    return solved(Scalar{}, batch, values, {to_outcomes(report), to_vectors(x)});
  }

  Batch batch;
  BlockTridiagonal<double, Kokkos::LayoutLeft, Kokkos::HostSpace> A;
  Vectors values = Generator(Scalar{}).vectors(count_unknowns(batch));
  Kokkos::View<double*, Kokkos::HostSpace> b = to_view<double, Kokkos::HostSpace>("b", values);
  Kokkos::View<double*, Kokkos::HostSpace> x = to_view<double, Kokkos::HostSpace>("x", values);
};

/// Of any size, from the heap or from Kokkos.
bool allocates(const std::function<void()>& call) {
  call();
  heap::refuse_after(1'000'000, 0);
  call();
  const bool from_heap = heap::passes_left() != 1'000'000;
  heap::refuse_after(-1, 0);
  return (heap_is_ours && !host_is_kokkos_threads && from_heap) || !events_of(call).allocations.empty();
}

TEST(SmallCalls, AllocateNothingOnceWarm) {
  const Host exec;
  const HostLines one(Kind::dominant, uniform_sizes(1, 30, 1), Boundary::periodic);
  const auto shared = factor(exec, one.A);
  if (shared.describe().find("cpu ") == std::string::npos) GTEST_SKIP() << "The portable back end stores its factors";
  EXPECT_TRUE(allocates([&] { (void)factor(exec, one.A); }));
  EXPECT_FALSE(allocates([&] { shared.solve_each(exec, one.b, one.x); }));

  for (const HostLines& lines :
       {HostLines(Kind::dominant, uniform_sizes(3, 202, 1)), HostLines(Kind::dominant, uniform_sizes(240, 61, 1)),
        HostLines(Kind::dominant, uniform_sizes(40, 20, 1), Boundary::periodic),
        HostLines(Kind::dominant, uniform_sizes(1, 202, 3)),
        HostLines(Kind::zero_first_entry, uniform_sizes(60, 61, 4))}) {
    SCOPED_TRACE(lines.batch.size());
    Report report = trellis::solve(exec, lines.A, lines.b, lines.x);
    EXPECT_FALSE(allocates([&] { report = trellis::solve(exec, lines.A, lines.b, lines.x); }));
    EXPECT_TRUE(lines.is_solved(report));
    EXPECT_FALSE(allocates([&] { trellis::solve(exec, lines.A, lines.x, lines.x).throw_if_failed(); }));
  }
}

TEST(SmallCalls, AllocateNothingOnAGpuOnceWarmEvenInPlace) {
  const Kokkos::DefaultExecutionSpace exec;
  for (const int n : {1, 5}) {
    const Batch batch = Generator(Scalar{}).batch(Kind::dominant, uniform_sizes(240, 61, n));
    const BlockTridiagonal<double> A("A", make_structure(sizes_of(batch)));
    assign(A, batch);
    if (factor(A).describe().find("gpu ") == std::string::npos) GTEST_SKIP() << "It needs the GPU's kernels";
    const auto x = to_view<double>("x", Vectors(count_unknowns(batch), 1, 1));
    const auto call = [&] { trellis::solve(exec, A, x, x).throw_if_failed(); };
    call();
    EXPECT_EQ(events_of(call).allocations, Names());
  }
}

TEST(SmallCalls, AReportOutlivesLaterCalls) {
  std::vector<Report> reports;
  for (int pivoted = 1; pivoted < 5; ++pivoted) {
    const HostLines lines(Kind::dominant, uniform_sizes(9, 4, 2));
    lines.A.diagonal(pivoted, 0)(0, 0) = 0;
    reports.push_back(trellis::solve(Host(), lines.A, lines.b, lines.x));
  }
  for (int k = 0; k < 4; ++k) {
    for (int s = 0; s < 9; ++s) EXPECT_EQ(reports[k][s].pivoted, s == k + 1);
  }
}

#ifdef KOKKOS_ENABLE_OPENMP
TEST(SmallCalls, RunOnTheCallingThreadInsideAnOpenMPRegion) {
  const Host exec;
  const std::array all{HostLines(Kind::zero_first_entry, uniform_sizes(300, 20, 3)),
                       HostLines(Kind::dominant, uniform_sizes(2, 3000, 2), Boundary::periodic),
                       HostLines(Kind::random, {{40, 140}, {20, 9, 3}})};
  std::array<Report, all.size()> reports;
  for (const bool keeps_factors : {false, true}) {
#pragma omp parallel for num_threads(3)
    for (std::size_t k = 0; k < all.size(); ++k) {
      const HostLines& own = all[k];
      if (keeps_factors) {
        const auto lu = factor(own.A);
        lu.solve(exec, own.b, own.x);
        lu.refine(own.A, own.b, own.x);
        reports[k] = lu.report();
      } else {
        reports[k] = trellis::solve(exec, own.A, own.x, own.x);
      }
    }
    for (std::size_t k = 0; k < all.size(); ++k) {
      EXPECT_TRUE(all[k].is_solved(reports[k])) << k;
      Kokkos::deep_copy(all[k].x, 0.0);
    }
  }
}
#endif

}  // namespace
}  // namespace trellis::test
