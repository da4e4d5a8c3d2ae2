// Arrays that cannot be wrapped, and calls that refuse what was.

#include <gtest/gtest.h>

#include "support/generators.hpp"
#include "support/messages.hpp"
#include "wrapping/arrays.hpp"

namespace trellis::test {
namespace {

TEST(WrappingMisuse, ViewsThatDoNotMatch) {
  const Blocks on("on", 2, 5, 3, 3);
  const auto expect_refused = [&](const Four& e, std::initializer_list<std::string_view> parts) {
    const Blocks odd("odd", e[0], e[1], e[2], e[3]);
    EXPECT_TRUE(throws([&] { wrap_matrix(odd, on, on); }, parts));
    EXPECT_TRUE(throws([&] { wrap_matrix(on, on, odd); }, {"trellis::wrap_matrix", "upper \"odd\"", "\"on\""}));
  };
  expect_refused({7, 5, 3, 3}, {"lower \"odd\" has 7 systems", "has 2"});
  expect_refused({2, 3, 3, 3}, {"3 block rows", "has 5"});
  expect_refused({2, 5, 4, 3}, {"4 rows", "has 3"});
  expect_refused({2, 5, 3, 4}, {"4 columns", "has 3"});
  const Blocks oblong("oblong", 2, 5, 3, 4);
  EXPECT_TRUE(throws([&] { wrap_matrix(oblong, oblong, oblong); }, {"oblong", "4 columns", "3"}));
  EXPECT_TRUE(throws([&] { wrap_matrix(Blocks("short", 2, 4, 3, 3), on, on, {.boundary = Boundary::periodic}); },
                     {"short", "4 block rows", "5", "periodic"}));
  const auto padded = [&](const std::vector<Sizes>& sizes) { wrap_matrix(make_structure(sizes), on, on, on); };
  EXPECT_TRUE(throws([&] { padded({{3, 3, 3, 3, 3}}); }, {"2 systems", "has 1"}));
  EXPECT_TRUE(throws([&] { padded({{3}, {1, 1, 1, 1, 1, 1}}); }, {"5 block rows", "has 6"}));
  EXPECT_TRUE(throws([&] { padded({{4}, {1, 1, 1, 1, 1}}); }, {"3 rows", "has 4"}));
  EXPECT_TRUE(
      throws([&] { wrap_matrix(make_uniform_structure(2, 5, 3), on, on, on, {.boundary = Boundary::periodic}); },
             {"periodic", "structure is open"}));
}

TEST(WrappingMisuse, RaggedViewsThatDoNotMatch) {
  const Batch batch = Generator(Scalar{}).batch(Kind::dominant, {{3, 1, 4}});
  const auto band = [&](int side, Ends ends) { return ragged_band<double, Kokkos::LayoutLeft>(batch, side, ends); };
  const auto on = band(0, Ends::absent);
  const auto above = band(1, Ends::absent);
  EXPECT_TRUE(throws([&] { wrap_matrix(above, on, above); }, {"block 0 of lower \"above\" is 3 x 1", "needs 1 x 3"}));
  EXPECT_TRUE(throws([&] { wrap_matrix(trellis::subview(above, 0, 1), on, above); }, {"has 1 blocks", "3, or 2"}));
  EXPECT_TRUE(
      throws([&] { wrap_matrix(band(-1, Ends::empty), on, band(1, Ends::empty), {.boundary = Boundary::periodic}); },
             {"below", "3 x 0", "3 x 4"}));
  const auto below = band(-1, Ends::absent);
  EXPECT_TRUE(throws([&] { wrap_matrix(below, on, above, {.order = IndexOrder::block_row_first}); },
                     {"\"on\"", "system after system"}));
  EXPECT_TRUE(
      throws([&] { wrap_matrix(make_structure(sizes_of(batch)), below, on, above, {.boundary = Boundary::periodic}); },
             {"periodic", "structure is open"}));
}

TEST(WrappingMisuse, BlockVectorsThatDoNotFit) {
  const BlockTridiagonal<double> A("A", make_uniform_structure(2, 3, 4));
  const Kokkos::View<double*> b("b", 24);
  const auto solve_for = [&](const auto& x) { return [&, x] { (void)trellis::solve(A, b, block_vector(x)); }; };
  EXPECT_TRUE(throws(solve_for(Grid("x", 3, 2, 4)), {"trellis::solve", "x \"x\" has 3 systems", "\"A\" has 2"}));
  EXPECT_TRUE(throws(solve_for(Grid("x", 2, 4, 3)), {"4 block rows", "has 3"}));
  EXPECT_TRUE(throws(solve_for(Grid("x", 2, 3, 5)), {"5 rows in a block", "has 4"}));
  EXPECT_TRUE(throws(solve_for(Blocks("x", 2, 3, 4, 2)), {"1 columns", "has 2"}));
  EXPECT_TRUE(throws([&] { trellis::factor(A).solve(block_vector(Grid("given", 3, 2, 4)), b); },
                     {"Factorization::solve", "b \"given\" has 3 systems", "has 2"}));

  const BlockTridiagonal<double> ragged("ragged", make_structure(std::vector<Sizes>{{4, 4, 4}, {4, 3, 5}}));
  EXPECT_TRUE(throws([&] { trellis::multiply(ragged, b, block_vector(Grid("x", 2, 3, 4))); },
                     {"trellis::multiply", "ragged", "different sizes"}));

  // The memory of b: in its own order, in another, and with rows that meet.
  const Kokkos::View<double***, Kokkos::LayoutLeft> left(b.data(), 2, 3, 4);
  EXPECT_NO_THROW(solve_for(Grid(b.data(), 2, 3, 4))());
  EXPECT_TRUE(throws(solve_for(left), {"overlap", "separate"}));
  const Kokkos::View<double*> other("other", 24);
  const Kokkos::View<double***, Kokkos::LayoutStride> tangled(other.data(), Kokkos::LayoutStride(2, 12, 3, 3, 4, 1));
  EXPECT_TRUE(throws(solve_for(tangled), {"its own elements overlap"}));
}

TEST(WrappingMisuse, BlocksThatShareElementsAreNotWrittenTo) {
  using Array = Kokkos::View<double***, Kokkos::LayoutStride, Kokkos::HostSpace>;
  std::vector<double> values(40, 1.0);
  const auto array = [&](int first, std::size_t stride) {
    return Array(values.data() + first, Kokkos::LayoutStride(4, stride, 1, 1, 1, 1));
  };
  const auto interleaved = wrap_matrix(array(0, 3), array(1, 3), array(2, 3));
  const auto ends_shared = wrap_matrix(array(3, 1), array(10, 1), array(0, 1));
  trellis::deep_copy(ends_shared, interleaved);

  std::vector<char> work(workspace_bytes<double>(interleaved.system(0)));
  for (const auto& A :
       {wrap_matrix(array(0, 1), array(10, 0), array(20, 1)), wrap_matrix(array(0, 1), array(10, 1), array(0, 1))}) {
    EXPECT_TRUE(throws([&] { thread_factor(A.system(0), work.data()); }, {"trellis::thread_factor", "share elements"}));
    EXPECT_TRUE(throws([&] { trellis::deep_copy(A, interleaved); }, {"trellis::deep_copy", "share elements"}));
  }
  EXPECT_EQ(values, std::vector<double>(40, 1.0));
}

TEST(PeriodicMisuse, CallsThatWouldIgnoreTheCornersRefuse) {
  const BlockTridiagonal<double> ring("ring", make_uniform_structure(1, 3, 2, Boundary::periodic));
  const Kokkos::View<double*> n("n", 6);
  EXPECT_TRUE(throws([&] { (void)trellis::steady_state(ring, n); }, {"trellis::steady_state", "ring", "periodic"}));

  const auto host = trellis::create_mirror_view(ring);
  std::vector<char> work(workspace_bytes<double>(host.system(0)));
  EXPECT_TRUE(throws([&] { thread_factor(host.system(0), work.data()); }, {"trellis::thread_factor", "periodic"}));
}

}  // namespace
}  // namespace trellis::test
