// The checks that Kokkos's option Kokkos_ENABLE_DEBUG_BOUNDS_CHECK turns on.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <string>

namespace trellis::detail {

#ifdef KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK
inline constexpr bool checks_bounds = true;
#else
inline constexpr bool checks_bounds = false;
#endif

/// A string that device code can hold and build. Text past the capacity is dropped.
template <int Capacity>
class FixedString {
 public:
  KOKKOS_FUNCTION const char* c_str() const { return text_; }

  KOKKOS_FUNCTION FixedString& operator<<(const char* text) {
    int length = 0;
    while (text_[length] != '\0') ++length;
    while (*text != '\0' && length + 1 < Capacity) text_[length++] = *text++;
    return *this;
  }

  KOKKOS_FUNCTION FixedString& operator<<(std::int64_t number) {
    constexpr int most_characters = 20;
    char digits[most_characters + 1] = {};
    int first = most_characters;
    for (std::int64_t rest = number; rest != 0 || first == most_characters; rest /= 10) {
      digits[--first] = static_cast<char>('0' + (rest < 0 ? -(rest % 10) : rest % 10));
    }
    if (number < 0) digits[--first] = '-';
    return *this << &digits[first];
  }

 private:
  char text_[std::size_t{Capacity}] = {};
};

/// The start of a label, for messages from where the allocation's record is out of reach.
using ShortLabel = FixedString<24>;

using BoundsMessage = FixedString<256>;

KOKKOS_INLINE_FUNCTION bool outside(std::int64_t index, std::int64_t extent) { return index < 0 || index >= extent; }

/// Aborts with `owner "label": what index is out of bounds...`. A negative block or dimension is left out.
KOKKOS_INLINE_FUNCTION void abort_out_of_bounds(const char* owner, const char* label, const char* what,
                                                std::int64_t index, std::int64_t extent, std::int64_t dimension = -1,
                                                std::int64_t block = -1) {
  BoundsMessage message;
  message << owner;
  if (*label != '\0') message << " \"" << label << "\"";
  message << ": " << what << " " << index << " is out of bounds for extent " << extent;
  if (dimension >= 0) message << " in dimension " << dimension;
  if (block >= 0) message << " of block " << block;
  message << "\n";
  Kokkos::abort(message.c_str());
}

/// In every build, since extent(cell, stage) is an easy slip. For a constant `r` it costs nothing.
KOKKOS_FORCEINLINE_FUNCTION void require_dimension(int r, int rank) {
  if (outside(r, rank)) {
    Kokkos::abort(
        "trellis: extent(block, r) was given a dimension r that blocks do not have; "
        "for outer indices call extent_at(outer..., r)\n");
  }
}

}  // namespace trellis::detail
