// Containers that were moved from, and matrices too large for 64 bits.
#include <gtest/gtest.h>

#include <trellis/ragged.hpp>
#include <trellis/tridiagonal.hpp>

#include "support/messages.hpp"
#include "wrapping/moved.hpp"

namespace trellis::test {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;
const std::vector<std::vector<int>> sizes{{2, 1}, {3}};

TEST(MovedFrom, AShapeAndAViewAreUnchanged) {
  Shape<1> shape(Exec(), sizes[0]);
  EXPECT_TRUE(survives_moves(shape, [&] { return shape.impl_table().use_count(); }));
  EXPECT_EQ(shape.extent(1, 0), 1);

  const std::vector<std::vector<double>> values{{1, 2}, {3}};
  auto a = from_vectors<RaggedView<double*, LayoutInterleaved>>("a", values);
  EXPECT_TRUE(survives_moves(a, [&] { return a.values().use_count(); }));
  EXPECT_EQ(a.label(), "a");
  EXPECT_EQ(to_vectors(a), values);
}

TEST(MovedFrom, AStructureAndAMatrixAreUnchanged) {
  Structure<> structure = make_structure(sizes);
  EXPECT_TRUE(survives_moves(structure, [&] { return structure.impl_shapes().rows.impl_table().use_count(); }));
  EXPECT_TRUE(structure == make_structure(sizes));

  BlockTridiagonal<double> A("A", structure);
  EXPECT_TRUE(survives_moves(A, [&] { return A.diagonal_blocks().values().use_count(); }));
  deep_copy(A, 2.0);
  EXPECT_EQ(norm1(Exec(), A.diagonal_blocks()), 2 * (4 + 1 + 9));
}

TEST(MovedFrom, WrappedArraysAreStillKeptAlive) {
  using Blocks = Kokkos::View<double***>;
  auto A = wrap_matrix(Blocks("lower", 2, 1, 1), Blocks("diagonal", 2, 1, 1), Blocks("upper", 2, 1, 1));
  EXPECT_TRUE(survives_moves(A, [&] { return A.impl_band(0).first.use_count(); }));
  EXPECT_EQ(A.label(), "diagonal");

  auto x = block_vector(Blocks("x", 1, 2, 1));
  EXPECT_TRUE(survives_moves(x, [&] { return x.view().use_count(); }));
  EXPECT_EQ(x.label(), "x");
}

TEST(MatrixOverflow, OfTheBytesThrows) {
  const auto structure = make_uniform_structure(std::int64_t{1} << 41, 1, 1 << 10);
  EXPECT_TRUE(throws([&] { BlockTridiagonal<double>("A", structure); }, {"64 bits"}));
  // One system fits, but not padded to a group.
  const auto one = make_uniform_structure(1, 1, 1 << 29);
  EXPECT_TRUE(throws([&] { BlockTridiagonal<double, LayoutInterleaved>("A", one); }, {"64 bits"}));
}

}  // namespace
}  // namespace trellis::test
