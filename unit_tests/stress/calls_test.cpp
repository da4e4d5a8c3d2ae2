// Every kind of call under the same questions: how it is labelled, where it runs, what it fences, and what is left when
// memory runs out. Then the solver over a long run, and from two threads.

#include <algorithm>
#include <array>
#include <numeric>
#include <thread>
#include <utility>

#include <trellis/ragged/buckets.hpp>
#include <trellis/ragged/resize.hpp>
#include <trellis/ragged/vectors.hpp>

#include "stress/shortage.hpp"
#include "support/events.hpp"
#include "support/generators.hpp"
#include "support/host_space.hpp"
#include "support/paths.hpp"
#include "support/transfer.hpp"

namespace trellis::test {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;

/// Between them they reach every family of kernels.
enum class Shapes : std::uint8_t { uniform, ragged, large, long_systems, periodic };

std::string name_of(const testing::TestParamInfo<Shapes>& shapes) {
  return std::array{"uniform", "ragged", "large", "long", "periodic"}.at(static_cast<std::size_t>(shapes.param));
}

std::vector<Sizes> sizes_for(Shapes shapes) {
  switch (shapes) {
    case Shapes::uniform:
      return uniform_sizes(70, 4, 3);
    case Shapes::ragged:
    case Shapes::periodic:
      return Generator(Scalar{}).ragged_sizes(70, 4, 2, 6);
    case Shapes::large:
      return {{40, 140}, {20, 9, 3}};
    default:
      return uniform_sizes(2, 1500, 2);
  }
}

/// Every third system needs pivots if `some_pivot`.
Batch batch_for(const std::vector<Sizes>& sizes, bool some_pivot, Boundary boundary = Boundary::open) {
  Generator generate{Scalar{}};
  Batch batch;
  for (const Sizes& one : sizes) {
    batch.push_back(
        generate.system(some_pivot && batch.size() % 3 == 1 ? Kind::zero_first_entry : Kind::dominant, one, boundary));
  }
  return batch;
}

BlockTridiagonal<double> users_matrix(const Batch& batch) {
  const BlockTridiagonal<double> A("user::A", make_structure(Exec(), sizes_of(batch), boundary_of(batch)));
  assign(A, batch);
  return A;
}

bool matrix_holds(const BlockTridiagonal<double>& A, const Batch& batch) {
  bool same = true;
  for_each_pair(trellis::create_mirror_view_and_copy(Kokkos::HostSpace(), A), batch,
                [&](double element, Number a) { same = same && element == a.real(); });
  return same;
}

/// An instance other than the default, where the back end has such.
std::vector<Exec> instances(int count) {
  if (Exec().concurrency() < count) return std::vector<Exec>(count);
  return Kokkos::Experimental::partition_space(Exec(), std::vector<int>(count, 1));
}

/// What a user holds. Everything of theirs has a label that starts with "user::".
struct Holdings {
  explicit Holdings(Shapes shapes)
      : sizes(sizes_for(shapes)), boundary(shapes == Shapes::periodic ? Boundary::periodic : Boundary::open) {
    trellis::deep_copy(rates, 1.0);
    Kokkos::deep_copy(cells, 1);
  }

  /// Undoes what a call that succeeds may do, so that the next one has all its work ahead of it.
  void reset() {
    lu = factor(exec, easy);
    Kokkos::deep_copy(x, b);
    lists = from_vectors<RaggedView<int*>>("user::lists", sizes);
  }

  bool is_intact() const {
    return matrix_holds(A, batch) && to_vectors(b).values == values.values && trellis::to_vectors(lists) == sizes;
  }

  /// A GPU's fused solve finishes the systems that need no pivots before it allocates for the others. It takes
  /// fewer of those at a time if it must, but cannot do without the host's heap.
  bool is_fused_on_gpu() const {
    return lu.describe().find("without pivots:\n  gpu lanes") != std::string::npos &&
           sizes == sizes_for(Shapes::uniform);
  }

  /// Whether x holds b in each system, or else what it has in `other`.
  bool x_is_b_or(const Vectors& other) const {
    const Vectors found = to_vectors(x);
    std::int64_t first = 0;
    return std::ranges::all_of(batch, [&](const System& system) {
      const std::int64_t start = std::exchange(first, first + system.unknowns());
      const auto is = [&](const Vectors& v) {
        return std::equal(found.values.begin() + start, found.values.begin() + first, v.values.begin() + start);
      };
      return is(values) || is(other);
    });
  }

  bool solves() {
    const Report report = lu.refactor(exec, A);
    lu.solve(exec, b, x);
    return solved(Scalar{}, batch, values, {to_outcomes(report), to_vectors(x)});
  }

  const Exec exec = instances(1)[0];
  const std::vector<Sizes> sizes;
  const Boundary boundary;
  const Batch batch = batch_for(sizes, true, boundary);
  const Vectors values = Generator(Scalar{}).vectors(count_unknowns(batch));
  const BlockTridiagonal<double> A = users_matrix(batch);
  const BlockTridiagonal<double> easy = users_matrix(batch_for(sizes, false, boundary));
  const BlockTridiagonal<double, LayoutWrapped> wrapped =
      wrap_matrix(A.structure(), A.lower_blocks(), A.diagonal_blocks(), A.upper_blocks());
  const BlockTridiagonal<double> rates{"user::rates", make_structure(sizes)};
  const Kokkos::View<double*> b = to_view<double>("user::b", values);
  const Kokkos::View<double*> x = to_view<double>("user::x", values);
  const Kokkos::View<int*> cells{"user::cells", 100};
  RaggedView<int*> lists;
  Factorization<double> lu;
};

struct NamedCall {
  const char* name;
  void (*run)(Holdings&);
  bool reads_x = false;
};

const std::array calls{
    NamedCall{"make_structure", [](Holdings& h) { make_structure(h.exec, h.lists); }},
    NamedCall{"a new matrix",
              [](Holdings& h) {
                const BlockTridiagonal<double> B(Kokkos::view_alloc(h.exec, "user::B"), h.A.structure());
                trellis::deep_copy(h.exec, B, h.A);
                trellis::multiply(h.exec, B, h.b, h.x);
                h.exec.fence("user::fence");
              }},
    NamedCall{"a mirror", [](Holdings& h) { trellis::create_mirror_view_and_copy(h.exec, h.wrapped); }},
    NamedCall{"solve", [](Holdings& h) { trellis::solve(h.exec, h.A, h.b, h.x).throw_if_failed(); }},
    NamedCall{"solve in place", [](Holdings& h) { trellis::solve(h.exec, h.A, h.x, h.x).throw_if_failed(); }, true},
    NamedCall{"factor and solve", [](Holdings& h) { factor(h.exec, h.A).solve(h.exec, h.x, h.x); }, true},
    NamedCall{"factor with pivots", [](Holdings& h) { h.lu = factor(h.exec, h.A, {.pivoting = Pivoting::always}); }},
    NamedCall{"solve in segments",
              [](Holdings& h) {
                trellis::solve(h.exec, h.A, h.b, h.x, {.partitioning = Partitioning::always}).throw_if_failed();
              }},
    NamedCall{"equilibrate", [](Holdings& h) { h.lu = factor(h.exec, h.A, {.equilibrate = true}); }},
    NamedCall{"refine", [](Holdings& h) { h.lu.refine(h.exec, h.easy, h.b, h.x); }, true},
    NamedCall{"reciprocal_condition", [](Holdings& h) { (void)h.lu.reciprocal_condition(h.exec, h.easy); }},
    NamedCall{"log_determinant", [](Holdings& h) { (void)h.lu.log_determinant(h.exec); }},
    NamedCall{"backward_error", [](Holdings& h) { (void)backward_error(h.exec, h.A, h.b, h.x); }},
    NamedCall{"refactor", [](Holdings& h) { h.lu.refactor(h.exec, h.A).throw_if_failed(); }},
    NamedCall{"steady_state", [](Holdings& h) { steady_state(h.exec, h.rates, h.x).throw_if_failed(); }},
    NamedCall{"resize", [](Holdings& h) { trellis::resize(h.exec, h.lists, std::vector{5000, 0, 2}); }},
    NamedCall{"realloc", [](Holdings& h) { trellis::realloc(h.exec, h.lists, std::vector{5000, 0, 2}); }},
    NamedCall{"fill_buckets", [](Holdings& h) { fill_buckets(h.exec, h.lists, {3}, h.cells, h.cells); }},
};

/// Kokkos names a kernel that has no label after the type of its functor.
bool is_a_label(const std::string& name) {
  return (name.starts_with("trellis::") && !name.starts_with("trellis::detail")) || name.starts_with("user::");
}

using Stress = testing::TestWithParam<Shapes>;
INSTANTIATE_TEST_SUITE_P(, Stress,
                         testing::Values(Shapes::uniform, Shapes::ragged, Shapes::large, Shapes::long_systems,
                                         Shapes::periodic),
                         name_of);

TEST_P(Stress, CallsLabelTheirWorkAndKeepToTheirInstance) {
  Holdings holdings(GetParam());
  for (const NamedCall& call : calls) {
    SCOPED_TRACE(call.name);
    holdings.reset();
    const Events events = events_of([&] { call.run(holdings); });
    EXPECT_GT(events.kernels.size() + events.allocations.size(), 0U);
    for (const std::string& label : events.allocations) EXPECT_PRED1(is_a_label, label);
    for (std::size_t k = 0; k < events.kernels.size(); ++k) {
      if (is_kokkos_own(events.kernels[k])) continue;
      EXPECT_PRED1(is_a_label, events.kernels[k]);
      // Only a GPU's instances have numbers of their own.
      if (events.kernel_instances[k] == Kokkos::Tools::Experimental::device_id(holdings.exec)) continue;
      // Kernels that factor or solve may run side by side, on streams of the library's own.
      const std::string& label = events.kernels[k];
      EXPECT_TRUE(label.starts_with("trellis::factor::") || label.starts_with("trellis::solve::")) << label;
      EXPECT_NE(events.kernel_instances[k], Kokkos::Tools::Experimental::device_id(Exec())) << label;
    }
    EXPECT_EQ(events.global_fences, Names());
  }
}

/// Refuses each allocation of the call in turn, and returns how many there were.
int refuse_each(Allocator allocator, const NamedCall& call, Holdings& holdings, const Shortage& shortage) {
  holdings.reset();
  const bool may_finish_some = std::string_view(call.name).starts_with("solve") && holdings.is_fused_on_gpu();
  if (may_finish_some) call.run(holdings);
  const Vectors finished = to_vectors(holdings.x);
  for (int count = 0;; ++count) {
    holdings.reset();
    if (may_finish_some) {
      // Finishing in parts is another path, with its own first use. A leak shows again the second time.
      shortage.refuse_after(allocator, count, [&] { call.run(holdings); });
      EXPECT_TRUE(holdings.solves()) << count;
      holdings.reset();
    }
    const std::int64_t held = shortage.bytes_held();
    const auto [refused, threw] = shortage.refuse_after(allocator, count, [&] { call.run(holdings); });
    if (!refused) return count;
    EXPECT_TRUE(holdings.is_intact()) << count;
    if (may_finish_some && !threw) {
      EXPECT_EQ(to_vectors(holdings.x).values, finished.values) << count;
    } else if (may_finish_some && allocator != Allocator::kokkos) {
      EXPECT_TRUE(!call.reads_x || holdings.x_is_b_or(finished)) << count;
    } else {
      EXPECT_TRUE(threw) << count;
      EXPECT_TRUE(!call.reads_x || to_vectors(holdings.x).values == holdings.values.values) << count;
    }
    EXPECT_TRUE(holdings.solves()) << count;
    holdings.reset();
    EXPECT_EQ(shortage.bytes_held(), held) << count;
    if (testing::Test::HasFailure()) return count;
  }
}

TEST_P(Stress, AFailedAllocationThrowsLeaksNothingAndLosesNothing) {
  const Shortage shortage;
  Holdings holdings(GetParam());
  // What the checks themselves keep from their first use is no leak.
  holdings.reset();
  ASSERT_TRUE(holdings.is_intact() && holdings.solves());
  int heap_refusals = 0;
  for (const NamedCall& call : calls) {
    SCOPED_TRACE(call.name);
    // The first run lets Kokkos grow its pools.
    holdings.reset();
    call.run(holdings);
    // A one-shot solve of small blocks of one size may allocate nothing once warm.
    const bool may_be_fused = (GetParam() == Shapes::uniform || GetParam() == Shapes::long_systems) &&
                              std::string_view(call.name).starts_with("solve");
    EXPECT_TRUE(refuse_each(Allocator::kokkos, call, holdings, shortage) > 0 || may_be_fused);
    if (heap_is_ours) heap_refusals += refuse_each(Allocator::heap, call, holdings, shortage);
    if (HasFailure()) return;
  }
  EXPECT_EQ(heap_refusals > 0, heap_is_ours);
}

TEST_P(Stress, TwoThreadsSolveFromOneFactorization) {
  if (host_is_kokkos_threads) GTEST_SKIP() << "Only one thread may launch";
  const Holdings holdings(GetParam());
  const Factorization<double> lu = factor(Exec(), holdings.A);
  const std::vector<Exec> own = instances(2);
  Generator generate(Scalar{}, 2);
  const std::array values{generate.vectors(holdings.values.rows), generate.vectors(holdings.values.rows)};
  constexpr int repeats = 20;
  const auto solutions = [&] { return Kokkos::View<double**, Kokkos::LayoutLeft>("x", holdings.values.rows, repeats); };
  const std::array b{to_view<double>("b", values[0]), to_view<double>("b", values[1])};
  const std::array x{solutions(), solutions()};
  const auto keep_solving = [&](int k) {
    const auto work = lu.make_workspace(own[k], 1);
    for (int r = 0; r < repeats; ++r) lu.solve(own[k], b[k], Kokkos::subview(x[k], Kokkos::ALL, r), work);
    own[k].fence();
  };
  std::thread other(keep_solving, 1);
  keep_solving(0);
  other.join();
  for (int k = 0; k < 2; ++k) {
    const auto solution = [&](int r) { return to_vectors(Kokkos::subview(x[k], Kokkos::ALL, r)); };
    EXPECT_TRUE(solved(Scalar{}, holdings.batch, values[k], {to_outcomes(lu.report()), solution(0)}));
    for (int r = 1; r < repeats; ++r) EXPECT_TRUE(solution(r).values == solution(0).values) << r;
  }
}

TEST(Threads, TwoSolveOnceSideBySideAndGetTheirOwnOutcomes) {
  if (host_is_kokkos_threads) GTEST_SKIP() << "Only one thread may launch";
  const std::vector<Exec> own = instances(2);
  const std::vector<Sizes> sizes = sizes_for(Shapes::uniform);
  const std::array batches{batch_for(sizes, false), batch_for(sizes, true)};
  const std::array A{users_matrix(batches[0]), users_matrix(batches[1])};
  const Vectors values = Generator(Scalar{}).vectors(count_unknowns(batches[0]));
  const auto b = to_view<double>("b", values);
  const std::array x{to_view<double>("x", values), to_view<double>("x", values)};
  std::array<std::vector<Report>, 2> reports;
  const auto keep_solving = [&](int k) {
    for (int r = 0; r < 50; ++r) reports[k].push_back(trellis::solve(own[k], A[k], b, x[k]));
  };
  std::thread other(keep_solving, 1);
  keep_solving(0);
  other.join();
  for (int k = 0; k < 2; ++k) {
    EXPECT_TRUE(solved(Scalar{}, batches[k], values, {to_outcomes(reports[k].back()), to_vectors(x[k])}));
    for (const Report& report : reports[k]) EXPECT_EQ(report.num_pivoted(), k * std::ssize(sizes) / 3);
  }
}

TEST(Endurance, TenThousandCyclesDoNotGrowMemory) {
  const Exec exec;
  for (const std::vector<Sizes>& sizes : {uniform_sizes(5, 3, 2), std::vector<Sizes>{{3, 1}, {2, 4}, {1}}}) {
    const Shortage shortage;
    const Batch batch = batch_for(sizes, true);
    const std::array matrices{users_matrix(batch_for(sizes, false)), users_matrix(batch)};
    const Vectors values = Generator(Scalar{}).vectors(count_unknowns(batch));
    const auto b = to_view<double>("b", values), x = to_view<double>("x", values);
    Factorization<double> lu = factor(exec, matrices[0]);
    const auto cycle = [&](int count) {
      for (int k = 0; k < count; ++k) {
        lu.refactor(exec, matrices[k % 2]).throw_if_failed();
        lu.solve(exec, b, x);
      }
    };
    cycle(4);
    const std::int64_t held = shortage.bytes_held();
    cycle(10'000);
    EXPECT_EQ(shortage.bytes_held(), held);
    EXPECT_GT(lu.report().num_pivoted(), 0);
    EXPECT_TRUE(solved(Scalar{}, batch, values, {to_outcomes(lu.report()), to_vectors(x)}));
  }
}

}  // namespace
}  // namespace trellis::test
