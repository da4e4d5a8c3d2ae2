// Making, wrapping and copying a matrix are regions for Kokkos Tools.
#include "ragged/regions.hpp"

#include <trellis/ragged/vectors.hpp>
#include <trellis/tridiagonal.hpp>

namespace trellis::test {
namespace {

TEST(MatrixRegions, HoldEveryCallAndCloseWhenItThrows) {
  const Kokkos::DefaultExecutionSpace exec;
  const std::vector<std::vector<int>> sizes{{2, 1}};
  const auto listed = from_vectors<RaggedView<int*>>("sizes", sizes);
  const Structure<> structure = make_structure(sizes);
  const BlockTridiagonal<double> A("A", structure);
  const Kokkos::View<double***> padded("padded", 2, 2, 2);
  const auto wrapped = wrap_matrix(A.lower_blocks(), A.diagonal_blocks(), A.upper_blocks());
  expect_regions({
      {"make_structure", [&] { make_structure(exec, sizes); }},
      {"make_structure", [&] { make_structure(exec, sizes[0]); }},
      {"make_structure", [&] { make_structure(exec, listed); }},
      {"make_structure", [&] { make_structure(sizes); }},
      {"BlockTridiagonal", [&] { BlockTridiagonal<double>("B", structure); }},
      {"wrap_matrix", [&] { wrap_matrix(padded, padded, padded); }},
      {"wrap_matrix", [&] { wrap_matrix(structure, padded, padded, padded); }},
      {"wrap_matrix", [&] { wrap_matrix(A.lower_blocks(), A.diagonal_blocks(), A.upper_blocks()); }},
      {"wrap_matrix", [&] { wrap_matrix(structure, A.lower_blocks(), A.diagonal_blocks(), A.upper_blocks()); }},
      {"deep_copy", [&] { deep_copy(exec, A, wrapped); }},
      {"deep_copy", [&] { deep_copy(A, wrapped); }},
      {"deep_copy", [&] { deep_copy(exec, A, 1.0); }},
      {"deep_copy", [&] { deep_copy(wrapped, 1.0); }},
      {"create_mirror", [&] { create_mirror(A); }},
      {"create_mirror_view", [&] { create_mirror_view(wrapped); }},
      {"create_mirror_view_and_copy", [&] { create_mirror_view_and_copy(Kokkos::HostSpace(), wrapped); }},
  });
  expect_regions(
      {
          {"make_structure", [&] { make_structure(std::vector<int>{-1}); }},
          {"BlockTridiagonal", [&] { BlockTridiagonal<double, LayoutInterleaved>("B", structure); }},
          {"wrap_matrix", [&] { wrap_matrix(make_uniform_structure(1, 9, 2), padded, padded, padded); }},
          {"deep_copy", [&] { deep_copy(A, BlockTridiagonal<double>()); }},
      },
      true);
}

}  // namespace
}  // namespace trellis::test
