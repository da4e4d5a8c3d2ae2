#pragma once

// Writes a matrix block by block, which touches nothing else in the arrays that it may wrap.

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>

#include <trellis/ragged/detail/aliasing.hpp>
#include <trellis/ragged/detail/launch.hpp>
#include <trellis/ragged/detail/memory.hpp>
#include <trellis/tridiagonal/matrix.hpp>

namespace trellis::detail {

template <class Matrix>
KOKKOS_INLINE_FUNCTION typename Matrix::block_type block_beside(const Matrix& A, std::int64_t s, std::int64_t i,
                                                                int side) {
  return side < 0 ? A.lower(s, i) : side == 0 ? A.diagonal(s, i) : A.upper(s, i);
}

template <class Matrix>
struct EntriesOf {
  Matrix A;

  KOKKOS_FUNCTION typename Matrix::block_type block(std::int64_t s, std::int64_t i, int side) const {
    return block_beside(A, s, i, side);
  }
};

template <class Scalar>
struct OneValue {
  Scalar value;

  KOKKOS_FUNCTION const OneValue& block(std::int64_t /*s*/, std::int64_t /*i*/, int /*side*/) const { return *this; }
  KOKKOS_FUNCTION Scalar operator()(int /*r*/, int /*c*/) const { return value; }
};

/// `lanes` work items share the rows of a block row.
template <class To, class Source>
struct SetBlockRow {
  To to;
  Source source;
  int lanes;

  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    const auto& rows = to.structure().impl_shapes().rows;
    const std::int64_t block_row = item / lanes;
    std::int64_t s = 0;
    for (std::int64_t count = rows.num_blocks(); count > 1; count -= count / 2) {
      s += rows.offset(s + count / 2) <= block_row ? count / 2 : 0;
    }
    const std::int64_t i = block_row - rows.offset(s);
    for (int side = -1; side <= 1; ++side) {
      const auto target = block_beside(to, s, i, side);
      const auto from = source.block(s, i, side);
      for (int c = 0; c < target.extent_int(1); ++c) {
        for (auto r = static_cast<int>(item % lanes); r < target.extent_int(0); r += lanes) target(r, c) = from(r, c);
      }
    }
  }
};

/// Ordered on `exec`, or between fences if that cannot reach `to`. What reaches `to` must reach `source`.
template <class Exec, class To, class Source>
void set_blocks(const Exec& exec, const To& to, const Source& source) {
  static_assert(!std::same_as<typename To::array_layout, LayoutWrappedConst>,
                "trellis::deep_copy: the destination wraps const arrays");
  using Space = typename To::memory_space;
  const std::int64_t block_rows = to.structure().impl_shapes().rows.size();
  if (block_rows == 0) return;
  run_near<Space>(exec, [&]<class Near>(const Near& near) {
    constexpr std::int64_t most_lanes = is_host_space<Near> ? 1 : 256;
    const auto lanes =
        static_cast<int>(std::clamp<std::int64_t>(to.structure().num_unknowns() / block_rows, 1, most_lanes));
    range_for("trellis::deep_copy::matrix", near, block_rows * lanes, SetBlockRow<To, Source>{to, source, lanes});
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
