// Matrices with LayoutInterleaved.

#include "support/generators.hpp"
#include "support/oracle.hpp"
#include "support/paths.hpp"
#include "support/transfer.hpp"

namespace trellis::test {
namespace {

using InterleavedMatrix = BlockTridiagonal<double, LayoutInterleaved>;
/// More than one group, and not a whole number of them.
constexpr int interleaved_systems = LayoutInterleaved::group_size + 3;

TEST(Interleaved, TheSameEntryOfNeighbouringSystemsIsAdjacent) {
  const InterleavedMatrix A("A", make_uniform_structure(interleaved_systems, 3, 2));
  const auto host = trellis::create_mirror_view(A);
  EXPECT_EQ(&host.diagonal(1, 2)(1, 0) - &host.diagonal(0, 2)(1, 0), 1);
  EXPECT_EQ(&host.lower(2, 1)(0, 1) - &host.lower(1, 1)(0, 1), 1);
  EXPECT_EQ(host.lower(1, 0).extent(0), 2U);
  EXPECT_EQ(host.lower(1, 0).extent(1), 0U);
  EXPECT_EQ(host.upper(1, 2).extent(1), 0U);
}

TEST(Interleaved, CopiesToAndFromPackedMatricesInEitherSpace) {
  const Batch batch = Generator(Scalar{}).batch(Kind::random, uniform_sizes(interleaved_systems, 3, 2));
  const auto structure = make_uniform_structure(interleaved_systems, 3, 2);
  const BlockTridiagonal<double, Kokkos::LayoutRight, Kokkos::HostSpace> given("given", structure);
  const BlockTridiagonal<double, Kokkos::LayoutLeft, Kokkos::HostSpace> back("back", structure);
  const InterleavedMatrix A("A", structure);
  assign(given, batch);
  trellis::deep_copy(A, given);
  trellis::deep_copy(back, A);
  const auto expect_equal = [](double a, Number expected) { EXPECT_EQ(a, expected); };
  for_each_pair(trellis::create_mirror_view_and_copy(Kokkos::HostSpace(), A), batch, expect_equal);
  for_each_pair(back, batch, expect_equal);
}

TEST(Interleaved, RefusesARaggedStructure) {
  EXPECT_THROW(InterleavedMatrix("A", make_structure(std::vector<int>{2, 3})), std::invalid_argument);
}

TEST(Interleaved, IsSolvedByEveryKernelFamily) {
  Generator generate(Scalar{});
  for (const int n : {1, 4, 5, 16, 20, 45, 130}) {
    for (const Kind kind : {Kind::dominant, Kind::zero_first_entry}) {
      SCOPED_TRACE(testing::Message() << kind << ", size " << n);
      const int systems = n < 100 ? interleaved_systems : 2;
      const Batch batch = generate.batch(kind, uniform_sizes(systems, 3, n));
      const InterleavedMatrix A("A", make_uniform_structure(systems, 3, n));
      trellis::deep_copy(A, std::numeric_limits<double>::quiet_NaN());  // the padding stays so
      const auto host = trellis::create_mirror_view_and_copy(Kokkos::HostSpace(), A);
      for_each_pair(host, batch, [](double& entry, Number a) { entry = a.real(); });
      trellis::deep_copy(A, host);
      const Vectors b = generate.vectors(count_unknowns(batch));

      const auto x = to_view<double>("x", b);
      const Report report = trellis::solve(A, x, x);
      EXPECT_TRUE(solved(Scalar{}, batch, b, {to_outcomes(report), to_vectors(x)}));
      EXPECT_EQ(report.num_pivoted(), kind == Kind::dominant ? 0 : systems);

      const Factorization<double> lu = trellis::factor(A);
      lu.solve(to_view<double>("b", b), x);
      EXPECT_TRUE(solved(Scalar{}, batch, b, {to_outcomes(lu.report()), to_vectors(x)}));
    }
  }
}

}  // namespace
}  // namespace trellis::test
