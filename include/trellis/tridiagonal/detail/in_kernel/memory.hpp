#pragma once

// The memory that a user's kernel lends, and the checks on what else it passes.

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <trellis/detail/concepts.hpp>
#include <trellis/detail/error.hpp>

namespace trellis::detail::in_kernel {

template <class T>
concept SizeView = IntegerView<T> && (T::rank() == 1);

/// A pointer, or a contiguous View of rank 1, to elements of any type that may be written.
template <class T>
concept LentMemory = (std::is_pointer_v<std::decay_t<T>> && !std::is_const_v<std::remove_pointer_t<std::decay_t<T>>>) ||
                     (AnyView<T> && T::rank() == 1 && !std::is_const_v<typename T::value_type>);

/// Throws std::invalid_argument on the host. A GPU cannot throw, and aborts the kernel.
KOKKOS_INLINE_FUNCTION void require(bool holds, [[maybe_unused]] const char* call, const char* complaint,
                                    [[maybe_unused]] std::int64_t given, [[maybe_unused]] std::int64_t wanted) {
  if (holds) return;
  KOKKOS_IF_ON_HOST((throw_invalid_argument(call, complaint, ": ", given, " against ", wanted);))
  KOKKOS_IF_ON_DEVICE((Kokkos::abort(complaint);))
}

/// With these bounds neither a sum of three sizes nor a count of bytes can overflow. No memory holds so much.
inline constexpr std::int64_t most_rows = std::int64_t{1} << 27;
inline constexpr std::int64_t most_entries = std::int64_t{1} << 57;

/// A View of block sizes, with the queries of a system.
template <class View>
struct SizeList {
  const View& sizes;

  KOKKOS_FUNCTION std::int64_t num_block_rows() const { return static_cast<std::int64_t>(sizes.extent(0)); }
  KOKKOS_FUNCTION std::int64_t block_size(std::int64_t i) const { return static_cast<std::int64_t>(sizes(i)); }
};

struct Totals {
  std::int64_t block_rows = 0;
  std::int64_t unknowns = 0;
  std::int64_t entries = 0;
  std::int64_t fill = 0;          ///< Entries two blocks to the right of the diagonal.
  std::int64_t two_blocks = 0;    ///< The most unknowns in two neighbouring block rows.
  std::int64_t three_blocks = 0;  ///< Likewise in three.
};

template <class Sizes>
KOKKOS_INLINE_FUNCTION Totals totals_of(const char* call, const Sizes& sizes) {
  Totals totals;
  totals.block_rows = sizes.num_block_rows();
  std::int64_t previous = 0;
  std::int64_t earlier = 0;
  for (std::int64_t i = 0; i < totals.block_rows; ++i) {
    const std::int64_t n = sizes.block_size(i);
    require(n >= 0, call, "a block size is negative", n, 0);
    require(n <= most_rows, call, "a block size is too large", n, most_rows);
    totals.unknowns += n;
    totals.entries += n * (n + 2 * previous);
    require(totals.entries <= most_entries, call, "the system has too many entries", totals.entries, most_entries);
    totals.fill += n * earlier;
    totals.two_blocks = Kokkos::max(totals.two_blocks, n + previous);
    totals.three_blocks = Kokkos::max(totals.three_blocks, n + previous + earlier);
    earlier = previous;
    previous = n;
  }
  return totals;
}

/// That of the widest scalar. Byte counts include room to reach it from any address.
inline constexpr std::size_t alignment = 16;

template <class T>
KOKKOS_INLINE_FUNCTION constexpr std::size_t array_bytes(std::int64_t count) {
  return (static_cast<std::size_t>(count) * sizeof(T) + alignment - 1) / alignment * alignment;
}

/// Hands out aligned arrays, one after another, from lent memory.
class Arena {
 public:
  /// The size of a View is checked against `bytes`. That of a pointer is the caller's promise.
  template <LentMemory Memory>
  KOKKOS_FUNCTION Arena(const char* call, const Memory& memory, std::size_t bytes) {
    std::size_t lent = bytes;
    if constexpr (AnyView<Memory>) {
      const auto stride = static_cast<std::int64_t>(memory.stride(0));
      require(stride == 1 || memory.size() <= 1, call, "the memory's stride is not one", stride, 1);
      lent = memory.size() * sizeof(typename Memory::value_type);
      next_ = reinterpret_cast<char*>(memory.data());
    } else {
      next_ = reinterpret_cast<char*>(memory);
    }
    if (next_ == nullptr) lent = 0;  // What Kokkos returns when its scratch memory is used up.
    require(lent >= bytes, call, "the memory has too few bytes", static_cast<std::int64_t>(lent),
            static_cast<std::int64_t>(bytes));
    next_ += (alignment - reinterpret_cast<std::uintptr_t>(next_) % alignment) % alignment;
  }

  template <class T>
  KOKKOS_FUNCTION T* take(std::int64_t count) {
    T* const array = reinterpret_cast<T*>(next_);
    next_ += array_bytes<T>(count);
    return array;
  }

 private:
  char* next_ = nullptr;
};

}  // namespace trellis::detail::in_kernel
