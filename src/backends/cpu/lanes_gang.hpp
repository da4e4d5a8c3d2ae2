#pragma once

// A gang: neighbouring packs that a thread takes through their block rows together. Where the user's storage runs block
// row after block row, one pack reads only a few cache lines of each page, and a gang reads a page or two in one go. In
// any other storage a gang is one pack.

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <utility>

#include "backends/cpu/simd.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

/// The packs whose blocks of size n fill about two pages, within what the L1 cache holds of their addresses.
constexpr int largest_gang(int n) {
  constexpr int bytes = 8192;
  constexpr int most = 16;
  return std::clamp(bytes / (n * n * vector_bytes), 1, most);
}

/// Whether the same block of the next system is nearer than the next block of this one.
template <class T>
bool lies_by_block_row(const MatrixAccess<T>& A) {
  if (A.geometry.num_systems < 2 || A.on.offset.table != nullptr) return false;
  return std::abs(A.on.block(1, 0, 0, 0).data - A.on.block(0, 0, 0, 0).data) < std::abs(A.on.offset.step);
}

/// At most `largest`, and small enough to leave every thread several gangs.
inline int gang_size(int largest, Index packs, int threads) {
  constexpr Index gangs_per_thread = 4;
  return static_cast<int>(std::clamp<Index>(packs / (gangs_per_thread * threads), 1, largest));
}

struct Gang {
  Index first;
  int count;

  Index end() const { return first + count; }
};

struct Gangs {
  Index packs;
  int size;

  Index count() const { return divide_up(packs, size); }
  Gang operator[](Index k) const { return {k * size, static_cast<int>(std::min<Index>(size, packs - k * size))}; }
};

template <class Value, int Most>
using PerPack = Array<std::optional<Value>, Most>;

/// A gang steps through its packs, and then to the next block row. This finds what it reaches some steps later.
class Lookahead {
 public:
  /// A pack alone looks `steps` ahead. A gang's steps cross into new pages, so it looks twice as far.
  Lookahead(int packs, Index steps)
      : packs_(packs), across_(static_cast<int>(2 * steps % packs)), down_(packs > 1 ? 2 * steps / packs : steps) {}

  /// The pack and the block row.
  TRELLIS_INLINE std::pair<int, Index> after(int g, Index i) const {
    const bool wraps = g + across_ >= packs_;
    return {g + across_ - (wraps ? packs_ : 0), i + down_ + (wraps ? 1 : 0)};
  }

 private:
  int packs_;
  int across_;
  Index down_;
};

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
