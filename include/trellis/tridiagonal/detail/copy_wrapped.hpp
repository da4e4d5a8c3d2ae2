#pragma once

// Writes a matrix block by block, which touches nothing else in the arrays that it may wrap.

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>

#include <trellis/ragged/detail/aliasing.hpp>
#include <trellis/ragged/detail/memory.hpp>
#include <trellis/tridiagonal/arguments.hpp>
#include <trellis/tridiagonal/detail/compiled.hpp>
#include <trellis/tridiagonal/matrix.hpp>

namespace trellis::detail {

/// Copies `from`, or else `value` if there is one. Ordered on `exec`, or between fences if that cannot reach `to`. What
/// reaches `to` must reach `from`.
template <class Exec, class To, class From>
void set_blocks(const Exec& exec, const To& to, const From& from, const typename To::value_type* value = nullptr) {
  static_assert(!std::same_as<typename To::array_layout, LayoutWrappedConst>,
                "trellis::deep_copy: the destination wraps const arrays");
  run_near<typename To::memory_space>(exec, [&](const auto& near) {
    Compiled<typename To::value_type>::copy(KokkosInstance(near, entries_read(to.structure())),
                                            geometries_of(to.structure()), access_to(to), access_to(from), value);
  });
}

template <class Matrix>
std::array<AddressRange, 3> storage_of(const Matrix& A) {
  if constexpr (WrappedLayout<typename Matrix::array_layout>) {
    const auto range = [](const auto& band) { return AddressRange{band.first.data(), band.first.data() + band.span}; };
    return {range(A.impl_band(-1)), range(A.impl_band(0)), range(A.impl_band(1))};
  } else {
    const auto range = [](const auto& blocks) { return AddressRange{blocks.data(), blocks.data() + blocks.span()}; };
    return {range(A.lower_blocks()), range(A.diagonal_blocks()), range(A.upper_blocks())};
  }
}

/// Whether the address ranges of the two meet, gaps included.
template <class First, class Second>
bool share_storage(const First& first, const Second& second) {
  const std::array<AddressRange, 3> others = storage_of(second);
  return std::ranges::any_of(storage_of(first), [&](const AddressRange& range) {
    return std::ranges::any_of(others, [&](const AddressRange& other) { return range.meets(other); });
  });
}

}  // namespace trellis::detail
