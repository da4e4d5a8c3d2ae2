#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <string>
#include <utility>

#include <trellis/detail/concepts.hpp>

namespace trellis {

/// The meaning of the first two indices of a View that holds a batch.
enum class IndexOrder : std::uint8_t {
  system_first,     ///< (system, block row, ...)
  block_row_first,  ///< (block row, system, ...)
};

/// What block_vector returns. It shares the View's elements, and keeps them alive.
template <detail::AnyView View>
class BlockVector {
  static_assert(View::rank() >= 2 && View::rank() <= 4,
                "trellis::block_vector: the View must be (block row, row) or (system, block row, row[, column])");

 public:
  using value_type = typename View::value_type;
  using const_value_type = typename View::const_value_type;
  using non_const_value_type = typename View::non_const_value_type;
  using memory_space = typename View::memory_space;

  BlockVector() = default;
  /// Moving copies, so the source stays as it was.
  BlockVector(const BlockVector&) noexcept = default;
  BlockVector& operator=(const BlockVector&) noexcept = default;
  explicit BlockVector(View view, IndexOrder order = IndexOrder::system_first)
      : view_(std::move(view)), order_(order) {}

  KOKKOS_FUNCTION const View& view() const { return view_; }
  KOKKOS_FUNCTION IndexOrder order() const { return order_; }
  std::string label() const { return view_.label(); }

 private:
  View view_;
  IndexOrder order_ = IndexOrder::system_first;
};

/// A View of (system, block row, row) or (system, block row, row, column), in any layout or strides, as an argument
/// `b` or `x`. Nothing is copied. The call that takes it throws unless the structure is uniform, with these extents.
template <detail::AnyView View>
  requires(View::rank() != 2)
BlockVector<View> block_vector(const View& view, IndexOrder order = IndexOrder::system_first) {
  return BlockVector<View>(view, order);
}

/// The same for one system, from a View of (block row, row).
template <detail::AnyView View>
  requires(View::rank() == 2)
BlockVector<View> block_vector(const View& view) {
  return BlockVector<View>(view);
}

namespace detail {

template <class T>
inline constexpr bool is_block_vector = false;
template <class View>
inline constexpr bool is_block_vector<BlockVector<View>> = true;

}  // namespace detail
}  // namespace trellis
