#pragma once

#include <cstdint>
#include <ostream>
#include <trellis/detail/error.hpp>
#include <trellis/ragged/shape.hpp>
#include <trellis/ragged/vectors.hpp>
#include <trellis/ragged/view.hpp>
#include <type_traits>

namespace trellis {
namespace detail {

template <int Level, class Block, class Indices>
void print_level(std::ostream& stream, const Block& block, const Indices& extents, Indices index) {
  stream << '[';
  for (index[Level] = 0; index[Level] < extents[Level]; ++index[Level]) {
    if (index[Level] > 0) stream << ", ";
    if constexpr (Level + 1 < Indices::size()) {
      print_level<Level + 1>(stream, block, extents, index);
    } else if constexpr (std::is_integral_v<std::remove_cvref_t<decltype(block[index])>>) {
      stream << +block[index];
    } else {
      stream << block[index];
    }
  }
  stream << ']';
}

}  // namespace detail

/// Writes the label, then a line for each block with its outer indices and its elements, row by row whatever the
/// layout. Works from any memory space, and fences everything.
template <class DataType, class... Properties>
std::ostream& operator<<(std::ostream& stream, const RaggedView<DataType, Properties...>& view) {
  const detail::Region region("trellis::operator<<");
  const auto host = detail::readable_on_host(view);
  const auto blocks = host.impl_const_blocks().on_host();
  stream << view.label() << ": " << detail::listed(view.shape().outer_extents()) << " blocks\n";
  for (std::int64_t block = 0; block < view.num_blocks(); ++block) {
    stream << "  " << detail::listed(detail::unflatten(block, view.shape().outer_extents())) << ' ';
    detail::print_level<0>(stream, blocks[block], blocks.extents(block), {});
    stream << '\n';
  }
  return stream;
}

/// Writes the extents of each block, as in "[(3, 3), (0, 2)]".
template <int RaggedRank, int OuterRank, class Memory, bool Managed>
std::ostream& operator<<(std::ostream& stream, const BasicShape<RaggedRank, OuterRank, Memory, Managed>& shape) {
  stream << '[';
  for (std::int64_t block = 0; block < shape.num_blocks(); ++block) {
    stream << (block == 0 ? "" : ", ") << detail::listed(detail::BlockForm<RaggedRank>::extents(shape, block));
  }
  return stream << ']';
}

}  // namespace trellis
