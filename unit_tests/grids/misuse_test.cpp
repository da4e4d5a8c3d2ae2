// Grids, masks and lines that do not fit each other are refused by name, inside the region of the call.

#include <trellis/tridiagonal.hpp>

#include "ragged/regions.hpp"
#include "support/messages.hpp"

namespace trellis::test {
namespace {

class GridMisuse : public testing::Test {
 protected:
  GridMask<> mask_without(int i) const {
    const Kokkos::View<bool**> active("active", 4, 4);
    Kokkos::deep_copy(active, true);
    Kokkos::deep_copy(Kokkos::subview(active, i, 0), false);
    return make_grid_mask(active, 0);
  }

  const Kokkos::View<double**> a{"a", 4, 4};
  const Kokkos::View<double**> u{"u", 4, 4};
  const Kokkos::View<double**> wide{"wide", 4, 6};
};

TEST_F(GridMisuse, AnAxisThatTheGridLacks) {
  EXPECT_TRUE(throws([&] { grid_vector<2>(u, 2); }, {"trellis::grid_vector", "axis 2", "\"u\"", "0 to 1"}));
  EXPECT_TRUE(throws([&] { wrap_grid<2>(a, a, a, -1); }, {"trellis::wrap_grid", "axis -1"}));
  EXPECT_TRUE(throws([&] { make_grid_mask(Kokkos::View<int*>("m", 3), 1); }, {"trellis::make_grid_mask", "\"m\""}));
}

TEST_F(GridMisuse, ArraysThatDiffer) {
  EXPECT_TRUE(throws([&] { wrap_grid<2>(a, a, wide, 0); }, {"upper \"wide\" is 4 x 6", "diagonal \"a\" is 4 x 4"}));
  const Kokkos::View<double***> oblong("oblong", 4, 2, 3);
  EXPECT_TRUE(throws([&] { wrap_grid<1>(oblong, oblong, oblong, 0); }, {"4 x 2 x 3", "square"}));
  EXPECT_TRUE(throws([&] { wrap_grid<2>(a, a, a, 0, {.order = IndexOrder::block_row_first}); }, {"block_row_first"}));
}

TEST_F(GridMisuse, LinesOfAnotherAxisOrGridEvenIfTheirSizesFit) {
  const auto A = wrap_grid<2>(a, a, a, 0);
  const auto across = grid_vector<2>(u, 1);
  EXPECT_TRUE(throws([&] { (void)solve(A, across, across); }, {"b \"u\"", "axis 1 of a 4 x 4", "\"a\"", "axis 0"}));
  Factorization<double> lu = factor(A);
  EXPECT_TRUE(throws([&] { lu.solve(across, across); }, {"axis 1", "axis 0"}));
  EXPECT_TRUE(throws([&] { (void)lu.refactor(wrap_grid<2>(a, a, a, 1)); }, {"refactor", "axis 1", "axis 0"}));

  const Kokkos::View<double***> box("box", 2, 3, 4);
  const auto turned = grid_vector<3>(Kokkos::View<double***>("turned", 3, 2, 4), 2);
  EXPECT_TRUE(throws([&] { (void)solve(wrap_grid<3>(box, box, box, 2), turned, turned); }, {"3 x 2 x 4", "2 x 3 x 4"}));
  const auto pairs = grid_vector<2>(Kokkos::View<double***>("pairs", 4, 4, 2), 0);
  EXPECT_TRUE(throws([&] { (void)solve(A, pairs, pairs); }, {"2 rows in a block", "has 1"}));
}

TEST_F(GridMisuse, AnotherMask) {
  const GridMask<> mask = mask_without(0);
  const auto A = wrap_grid<2>(a, a, a, mask);
  const auto shifted = grid_vector<2>(u, mask_without(3));
  const auto whole = grid_vector<2>(u, 0);
  EXPECT_TRUE(throws([&] { (void)solve(A, shifted, shifted); }, {"another mask"}));
  EXPECT_TRUE(throws([&] { (void)solve(A, whole, whole); }, {"masked lines"}));
  EXPECT_TRUE(throws([&] { grid_vector<2>(wide, mask); }, {"\"wide\" is 4 x 6", "4 x 4"}));
  EXPECT_TRUE(throws([&] { wrap_grid<2>(a, a, a, GridMask<>()); }, {"no grid"}));
  const auto equal = grid_vector<2>(u, mask_without(0));
  EXPECT_EQ(solve(A, equal, equal).num_systems(), 4);
}

TEST_F(GridMisuse, LinesThatDoNotFitTheOneSystem) {
  const auto lu = factor(BlockTridiagonal<double>("one", make_uniform_structure(1, 4, 1)));
  const auto longer = grid_vector<2>(wide, 1);
  EXPECT_TRUE(throws([&] { lu.solve_each(longer, longer); }, {"solve_each", "6 block rows", "\"one\" has 4"}));
  EXPECT_TRUE(throws([&] { lu.solve_each(grid_vector<2>(wide, 0), grid_vector<2>(u, 0)); }, {"24 rows", "16"}));
  EXPECT_TRUE(throws([&] { lu.solve_each(grid_vector<2>(u, 0), grid_vector<2>(u, 1)); }, {"axis 0", "axis 1"}));
  const Kokkos::View<double*> odd("odd", 9);
  EXPECT_TRUE(throws([&] { lu.solve_each(odd, odd); }, {"9 rows", "no multiple", "4 unknowns"}));
  const auto masked = grid_vector<2>(u, mask_without(1));
  EXPECT_TRUE(throws([&] { lu.solve_each(masked, masked); }, {"mask"}));
  const auto lines = grid_vector<2>(u, 0);
  EXPECT_TRUE(throws([&] { factor(wrap_grid<2>(a, a, a, 0)).solve_each(lines, lines); }, {"4 systems", "one"}));
  EXPECT_TRUE(throws([&] { Factorization<double>().solve_each(lines, lines); }, {"empty"}));
}

TEST_F(GridMisuse, EachCallHasItsRegion) {
  const GridMask<> mask = mask_without(1);
  const Kokkos::View<int*> active("active", 3);
  const auto lu = factor(BlockTridiagonal<double>("one", make_uniform_structure(1, 4, 1)));
  expect_regions({{"make_grid_mask", [&] { make_grid_mask(active, 0); }},
                  {"wrap_grid", [&] { wrap_grid<2>(a, a, a, 1); }},
                  {"wrap_grid", [&] { wrap_grid<2>(a, a, a, mask); }},
                  {"grid_vector", [&] { grid_vector<2>(u, mask); }},
                  {"Factorization::solve_each", [&] { lu.solve_each(grid_vector<2>(u, 0), grid_vector<2>(u, 0)); }}});
}

}  // namespace
}  // namespace trellis::test
