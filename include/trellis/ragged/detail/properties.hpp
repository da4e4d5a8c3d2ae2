// Takes apart the template arguments of Shape and RaggedView.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <trellis/detail/concepts.hpp>
#include <trellis/ragged/index_array.hpp>
#include <trellis/ragged/layout.hpp>
#include <type_traits>
#include <utility>

namespace trellis::detail {

using UnmanagedTraits = Kokkos::MemoryTraits<Kokkos::Unmanaged>;

template <class T>
concept PackedLayout = std::same_as<T, Kokkos::LayoutLeft> || std::same_as<T, Kokkos::LayoutRight>;

template <class T>
concept RaggedLayout = PackedLayout<T> || std::same_as<T, LayoutInterleaved> || std::same_as<T, LayoutIndirect>;

template <class T>
inline constexpr bool is_outer = false;
template <int Rank>
inline constexpr bool is_outer<Outer<Rank>> = true;

template <class... Arguments>
struct FindProperties {
  using layout = Kokkos::LayoutLeft;
  using memory_space = Kokkos::DefaultExecutionSpace::memory_space;
  using outer = Outer<1>;
};
template <class First, class... Rest>
struct FindProperties<First, Rest...> : FindProperties<Rest...> {};
template <RaggedLayout First, class... Rest>
struct FindProperties<First, Rest...> : FindProperties<Rest...> {
  using layout = First;
};
template <Space First, class... Rest>
struct FindProperties<First, Rest...> : FindProperties<Rest...> {
  using memory_space = typename First::memory_space;
};
template <int Rank, class... Rest>
struct FindProperties<Outer<Rank>, Rest...> : FindProperties<Rest...> {
  using outer = Outer<Rank>;
};

template <class... Arguments>
struct ShapeProperties : FindProperties<Arguments...> {
  static_assert(((Space<Arguments> || is_outer<Arguments>) && ...) && (0 + ... + int{Space<Arguments>}) <= 1 &&
                    (0 + ... + int{is_outer<Arguments>}) <= 1,
                "trellis::Shape: the arguments after the rank are a memory space and Outer<k>, at most one of each");
};

template <class... Arguments>
struct ViewProperties : FindProperties<Arguments...> {
  static constexpr int layouts = (0 + ... + int{RaggedLayout<Arguments>});
  static constexpr int spaces = (0 + ... + int{Space<Arguments>});
  static constexpr int outers = (0 + ... + int{is_outer<Arguments>});
  static constexpr int traits = (0 + ... + int{std::same_as<Arguments, UnmanagedTraits>});
  static_assert(layouts <= 1 && spaces <= 1 && outers <= 1 && traits <= 1 &&
                    layouts + spaces + outers + traits == sizeof...(Arguments),
                "trellis::RaggedView: the arguments after the data type are a layout (LayoutLeft, LayoutRight, "
                "LayoutInterleaved or LayoutIndirect), a memory space, Outer<k> and MemoryTraits<Unmanaged>, at most "
                "one of each");
  static constexpr bool managed = traits == 0;
};

/// The dimensions of a block: `RaggedRank` that differ from block to block, then the fixed ones.
template <int RaggedRank, int... Fixed>
struct BlockForm {
  static constexpr int ragged_rank = RaggedRank;
  static constexpr int rank = RaggedRank + static_cast<int>(sizeof...(Fixed));
  static constexpr std::int64_t fixed_size = (std::int64_t{1} * ... * Fixed);
  using Indices = IndexArray<int, rank>;
  using Strides = IndexArray<std::int64_t, rank>;

  /// The extents of a block of `shape`, the fixed ones included.
  template <class Map>
  KOKKOS_FORCEINLINE_FUNCTION static Indices extents(const Map& shape, std::int64_t block) {
    return extents(shape, block, std::make_integer_sequence<int, RaggedRank>());
  }

 private:
  template <class Map, int... R>
  KOKKOS_FORCEINLINE_FUNCTION static Indices extents(const Map& shape, std::int64_t block,
                                                     std::integer_sequence<int, R...>) {
    return {{shape.extent(block, R)..., Fixed...}};
  }
};

/// Splits a data type such as `const float** [3]` into its element type and its BlockForm.
template <class T, int RaggedRank = 0, int... Fixed>
struct ParseDataType {
  using value_type = T;
  using const_data_type = const T;
  using non_const_data_type = std::remove_const_t<T>;
  using form = BlockForm<RaggedRank, Fixed...>;
};
template <class T, int RaggedRank, int... Fixed>
struct ParseDataType<T*, RaggedRank, Fixed...> : ParseDataType<T, RaggedRank + 1, Fixed...> {
  using const_data_type = typename ParseDataType<T>::const_data_type*;
  using non_const_data_type = typename ParseDataType<T>::non_const_data_type*;
};
template <class T, std::size_t N, int... Fixed>
struct ParseDataType<T[N], 0, Fixed...> : ParseDataType<T, 0, Fixed..., static_cast<int>(N)> {
  using const_data_type = typename ParseDataType<T>::const_data_type[N];
  using non_const_data_type = typename ParseDataType<T>::non_const_data_type[N];
};

}  // namespace trellis::detail
