// Someone's integers, of any type and strides, so that the kernels that read them are compiled once.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <trellis/detail/concepts.hpp>
#include <trellis/ragged/detail/memory.hpp>
#include <trellis/ragged/detail/shape_map.hpp>
#include <type_traits>
#include <vector>

namespace trellis::detail {

/// Entries are numbered row-major. An unsigned one past 63 bits reads as negative.
struct IntegerList {
  static constexpr int most_rank = 3;

  const void* data = nullptr;  ///< If null, every entry is `constant`.
  std::int64_t constant = 0;
  int bytes = 0;
  bool is_signed = true;
  int rank = 1;
  IndexArray<std::int64_t, most_rank> grid{};
  IndexArray<std::int64_t, most_rank> strides{};

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t operator[](std::int64_t number) const {
    if (data == nullptr) return constant;
    std::int64_t position = 0;
    for (int k = most_rank - 1; k > 0; --k) {
      if (k >= rank) continue;
      position += number % grid[k] * strides[k];
      number /= grid[k];
    }
    position += number * strides[0];
    if (bytes == 4) return is_signed ? at<std::int32_t>(position) : at<std::uint32_t>(position);
    if (bytes == 8) return at<std::int64_t>(position);
    if (bytes == 2) return is_signed ? at<std::int16_t>(position) : at<std::uint16_t>(position);
    return is_signed ? at<std::int8_t>(position) : at<std::uint8_t>(position);
  }

  /// The bytes from the first entry to the end of the last.
  std::int64_t span_bytes() const {
    std::int64_t span = 1;
    for (int k = 0; k < rank; ++k) span += (grid[k] - 1) * strides[k];
    return data == nullptr ? 0 : span * bytes;
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t at(std::int64_t position) const {
    return static_cast<const T*>(data)[position];
  }
};

template <Integer T>
IntegerList integer_list(const T* data, std::int64_t count) {
  static_assert(sizeof(T) <= sizeof(std::int64_t), "trellis: a list of integers has at most 64 bits an entry");
  return {count > 0 ? data : nullptr, 0, int{sizeof(T)}, std::is_signed_v<T>, 1, {{count}}, {{1}}};
}

template <Integer T>
IntegerList integer_list(T value) {
  return {nullptr, static_cast<std::int64_t>(value), 0, std::is_signed_v<T>};
}

template <Integer T>
IntegerList integer_list(const std::vector<T>& entries) {
  return integer_list(entries.data(), std::ssize(entries));
}

template <IntegerView View>
IntegerList integer_list(const View& view) {
  IntegerList list = integer_list<typename View::non_const_value_type>(view.data(), std::ssize(view));
  const auto source = per_block(view);
  bool is_row_major = true;
  for (int k = 1; k < source.grid.size(); ++k)
    is_row_major &= source.strides[k - 1] == source.grid[k] * source.strides[k];
  if (is_row_major) {
    list.strides[0] = source.strides[source.grid.size() - 1];
    return list;
  }
  list.rank = source.grid.size();
  for (int k = 0; k < list.rank; ++k) {
    list.grid[k] = source.grid[k];
    list.strides[k] = source.strides[k];
  }
  return list;
}

/// A list where some kernels can read it.
struct CopiedList {
  IntegerList list;
  SharedBytes copy;
};

/// `list`, which is in `From`, for the kernels of the memory space `To`. A copy is ordered on `exec`.
template <class To, class From, class Exec>
CopiedList list_in([[maybe_unused]] const Exec& exec, IntegerList list) {
  if constexpr (!reaches<To, From>) {
    if (const std::int64_t bytes = list.span_bytes(); bytes > 0) {
      const auto copy =
          shared_bytes(allocate_bytes<To>(exec, "trellis::integer_list", static_cast<std::size_t>(bytes)));
      transfer<To, From>(exec, copy.get(), static_cast<const std::byte*>(list.data), bytes);
      list.data = copy.get();
      return {list, copy};
    }
  }
  return {list, nullptr};
}

/// Where the entries of a View or a std::vector are.
template <class Source>
struct MemoryOfList : std::type_identity<Kokkos::HostSpace> {};
template <AnyView View>
struct MemoryOfList<View> : std::type_identity<typename View::memory_space> {};

template <class To, class Exec, class Source>
CopiedList list_in(const Exec& exec, const Source& source) {
  return list_in<To, typename MemoryOfList<Source>::type>(exec, integer_list(source));
}

}  // namespace trellis::detail
