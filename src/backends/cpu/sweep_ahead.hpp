#pragma once

// Asks for the next block row of A, and for the place of its factors, while this one is eliminated. A core has few
// requests to memory under way at once, and stalls on any more, so they are spread evenly over the arithmetic.

#include "backends/cpu/tiny.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

class Ahead {
 public:
  /// The part that a tile keeps in registers.
  struct Cursor {
    const void* band = nullptr;
    const void* factors = nullptr;
    Index in_band = 0;  ///< What to add to `done` for the offset in that band.
    Index done = 0;     ///< Bytes.
    Index step = 0;

    TRELLIS_INLINE void tick() {
      prefetch<Cache::second>(band, in_band + done);
      prefetch<Cache::second>(factors, done);
      done += step;
    }
  };

  /// A cursor that passes over block row i in so many ticks, if each takes at most a cache line.
  template <class T>
  TRELLIS_INLINE Cursor aim(const MatrixAccess<T>& A, Index s, const SystemSizes& sizes, Index i, const T* factors,
                            Index ticks) {
    Index bytes = 0;
    for (int band = 0; band < bands; ++band) {
      const Index values = Index{sizes[i]} * sizes[i + band - 1];
      starts_[band] = values > 0 ? A.block(s, i, i + band - 1).data : factors;
      ends_[band] = bytes += values * bytes_of<T>;
    }
    band_ = 0;
    return {starts_[0], factors, 0, 0, bytes > 0 ? std::min<Index>(bytes / ticks + 1, cache_line_bytes) : 0};
  }

  /// Between tiles: goes on to the next band once one is done.
  TRELLIS_INLINE void turn(Cursor& cursor) {
    if (band_ + 1 == bands || cursor.done < ends_[band_]) return;
    cursor.done = ends_[band_];
    cursor.in_band = -cursor.done;
    cursor.band = starts_[++band_];
  }

 private:
  static constexpr int bands = 3;

  Array<const void*, bands> starts_ = {};
  Array<Index, bands> ends_ = {};
  int band_ = 0;
};

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
