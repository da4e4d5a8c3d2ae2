#pragma once

// Copies a batch of like systems in tiles of several systems by several block rows, so that whole cache lines move on
// both sides, even if one keeps a system together and the other a block row of all systems.

#include <algorithm>
#include <array>
#include <functional>

#include "runtime/for_each.hpp"
#include "storage/factors.hpp"
#include "storage/packed.hpp"

namespace trellis::detail {

template <class T>
struct MatrixPair {
  MatrixAccess<T> to;
  MatrixAccess<T> from;

  /// Whether either has something else between the blocks of a system, which is usually the other systems.
  bool crosses() const {
    const std::int64_t n = to.geometry.common_size();
    return std::max(to.on.offset.step, from.on.offset.step) > n * n;
  }

  /// The systems as they lie in the one that crosses.
  Spacing order() const {
    return in_memory_order((to.on.offset.step > from.on.offset.step ? to : from).on.displacement,
                           to.geometry.num_systems);
  }

  // Block rows [begin, end) have a block on that side.
  TRELLIS_INLINE int begin(int side) const { return side < 0 && !to.geometry.periodic ? 1 : 0; }
  TRELLIS_INLINE std::int64_t end(int side) const {
    return to.geometry.first_row.step - (side > 0 && !to.geometry.periodic ? 1 : 0);
  }
};

template <class T>
TRELLIS_INLINE const Band<T>& band_beside(const MatrixAccess<T>& A, int side) {
  return side < 0 ? A.below : side == 0 ? A.on : A.above;
}

/// For a device. The entries of a system's band are numbered block after block, by columns. `width` adjacent threads
/// take `each` entries apiece from one system, and the next so many threads take the same from the next system.
template <class T>
class CopyByThreads {
 public:
  /// Beyond this many entries in a system's band their numbers might not fit.
  static constexpr std::int64_t most_entries = 1 << 30;

  explicit CopyByThreads(const MatrixPair<T>& pair) : pair_(pair), order_(pair.order()) {
    // Across systems, a warp of 32 then has 32 bytes of doubles on one side and 64 on the other.
    constexpr int widest_across = 8;
    const Geometry& geometry = pair.to.geometry;
    const std::int64_t entries = geometry.first_row.step * geometry.common_size() * geometry.common_size();
    while (width_ < (pair.crosses() ? widest_across : tile_threads) && std::int64_t{width_} * each < entries)
      width_ *= 2;
    tiles_along_ = (entries + std::int64_t{width_} * each - 1) / (std::int64_t{width_} * each);
  }

  std::int64_t items() const {
    const int systems = tile_threads / width_;
    return (pair_.to.geometry.num_systems + systems - 1) / systems * tiles_along_ * tile_threads;
  }

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    const std::int64_t tile = item / tile_threads;
    const auto thread = static_cast<int>(item % tile_threads);
    const std::int64_t position = tile / tiles_along_ * (tile_threads / width_) + thread / width_;
    if (position >= pair_.to.geometry.num_systems) return;
    const int first = static_cast<int>(tile % tiles_along_) * width_ * each + thread % width_;
    const int n = pair_.to.geometry.common_size();
    Entry entries[each];
    TRELLIS_DEVICE_UNROLL
    for (int k = 0; k < each; ++k) {
      const int e = first + k * width_;
      entries[k] = n == 1 ? Entry{e, 0, 0} : Entry{e / n / n, e % n, e / n % n};
    }
    TRELLIS_DEVICE_UNROLL
    for (int side = -1; side <= 1; ++side) copy_band(order_[position], side, entries);
  }

 private:
  static constexpr int tile_threads = 256;
  static constexpr int each = 8;  // loads in flight, which also share the cost of finding the system

  struct Entry {
    int i;
    int r;
    int c;
  };

  TRELLIS_INLINE void copy_band(std::int64_t s, int side, const Entry* entries) const {
    const int begin = pair_.begin(side);
    const std::int64_t end = pair_.end(side);
    if (begin >= end) return;
    const int n = pair_.to.geometry.common_size();
    const Band<T>& to = band_beside(pair_.to, side);
    const Band<T>& from = band_beside(pair_.from, side);
    const Block<T> target = writable(to.block(s, side < 0 ? begin - 1 : 0, n, n));
    const Block<const T> source = from.block(s, side < 0 ? begin - 1 : 0, n, n);
    T values[each] = {};
    TRELLIS_DEVICE_UNROLL
    for (int k = 0; k < each; ++k) {
      const Entry& at = entries[k];
      if (at.i >= begin && at.i < end) values[k] = (&source(at.r, at.c))[(at.i - begin) * from.offset.step];
    }
    TRELLIS_DEVICE_UNROLL
    for (int k = 0; k < each; ++k) {
      const Entry& at = entries[k];
      if (at.i >= begin && at.i < end) (&target(at.r, at.c))[(at.i - begin) * to.offset.step] = values[k];
    }
  }

  MatrixPair<T> pair_;
  Spacing order_;
  int width_ = 1;
  std::int64_t tiles_along_ = 0;
};

/// For scalars on the host. A thread copies one tile of a band after another, a few rows at a time. A processor
/// foresees neither side of that, so it is told what comes next.
template <class T>
class CopyByTiles {
 public:
  explicit CopyByTiles(const MatrixPair<T>& pair)
      : pair_(pair), order_(pair.order()), tiles_along_((pair.end(0) + tile_rows - 1) / tile_rows) {}

  void run(const Instance& on, const char* label) const {
    const std::int64_t tiles = (pair_.to.geometry.num_systems + tile_systems - 1) / tile_systems * tiles_along_ * 3;
    const auto workers = static_cast<int>(std::min<std::int64_t>(on.units(), tiles));
    const auto work = [&](int worker) {
      const std::int64_t end = (worker + 1) * tiles / workers;
      std::int64_t number = worker * tiles / workers;
      for (Tile next = tile(number); number < end;) {
        const Tile now = next;
        next = ++number < end ? tile(number) : Tile{};
        copy(now, next);
      }
    };
    on.run(label, workers, std::ref(work));
  }

 private:
  /// Two tiles of both matrices fit the second cache.
  static constexpr std::int64_t tile_systems = 64;
  static constexpr std::int64_t tile_rows = 256;
  /// Rows that are whole pages apart share a set of the first cache, which may have no more ways than this.
  static constexpr std::int64_t few = 8;

  struct Side {
    std::array<const T*, tile_systems> first{};
    std::int64_t step = 0;
  };

  struct Tile {
    Side to;
    Side from;
    std::size_t systems = 0;
    std::int64_t rows = 0;
  };

  Tile tile(std::int64_t number) const {
    const int side = static_cast<int>(number % 3) - 1;
    const std::int64_t first_row = number / 3 % tiles_along_ * tile_rows + pair_.begin(side);
    const std::int64_t position = number / 3 / tiles_along_ * tile_systems;
    Tile result;
    result.rows = std::min(tile_rows, pair_.end(side) - first_row);
    if (result.rows <= 0) return {};
    result.systems = static_cast<std::size_t>(std::min(tile_systems, pair_.to.geometry.num_systems - position));
    const auto locate = [&](const Band<T>& band, Side& own) {
      own.step = band.offset.step;
      for (std::size_t k = 0; k < result.systems; ++k) {
        const std::int64_t s = order_[position + static_cast<std::int64_t>(k)];
        own.first[k] = band.block(s, side < 0 ? first_row - 1 : first_row, 1, 1).data;
      }
    };
    locate(band_beside(pair_.to, side), result.to);
    locate(band_beside(pair_.from, side), result.from);
    return result;
  }

  /// A side that keeps its systems together is fetched a tile ahead and in order, and any other a few rows ahead.
  static void copy(const Tile& now, const Tile& next) {
    constexpr int second_cache = 2;
    std::size_t system_ahead = 0;
    std::int64_t row_ahead = 0;
    for (std::int64_t i = 0; i < now.rows; i += few) {
      for (std::size_t k = 0; k < now.systems; ++k) {
        const std::int64_t row = std::min(i + few + static_cast<std::int64_t>(k) % few, now.rows - 1);
        const auto coming = [&](const Side& own, const Side& later) {
          const bool is_in_order = own.step == 1 && system_ahead < next.systems;
          return is_in_order ? later.first[system_ahead] + row_ahead * later.step : own.first[k] + row * own.step;
        };
        __builtin_prefetch(coming(now.to, next.to), 0, second_cache);
        __builtin_prefetch(coming(now.from, next.from), 0, second_cache);
        row_ahead = row_ahead + few < next.rows ? row_ahead + few : 0;
        if (row_ahead == 0) ++system_ahead;
        copy_few(const_cast<T*>(now.to.first[k]) + i * now.to.step, now.to.step, now.from.first[k] + i * now.from.step,
                 now.from.step, now.rows - i);
      }
    }
  }

  static void copy_few(T* to, std::int64_t to_step, const T* from, std::int64_t from_step, std::int64_t left) {
    if (left >= few) {
      for (std::int64_t j = 0; j < few; ++j) to[j * to_step] = from[j * from_step];
    } else {
      for (std::int64_t j = 0; j < left; ++j) to[j * to_step] = from[j * from_step];
    }
  }

  MatrixPair<T> pair_;
  Spacing order_;
  std::int64_t tiles_along_;
};

/// Does nothing, and says so, unless the systems are alike and tiles pay.
template <class T>
bool copy_in_tiles(const Instance& on, const char* label, const MatrixPair<T>& pair) {
  const Geometry& geometry = pair.to.geometry;
  if (!geometry.has_common_size() || geometry.first_row.table != nullptr || count_unknowns(geometry) == 0) return false;
  const std::int64_t n = geometry.common_size();
  if (on.is_device() && pair.end(0) * n * n <= CopyByThreads<T>::most_entries) {
    const CopyByThreads<T> threads(pair);
    for_each(on, label, threads.items(), threads);
    return true;
  }
  if (on.is_device() || n > 1 || !pair.crosses()) return false;
  CopyByTiles<T>(pair).run(on, label);
  return true;
}

}  // namespace trellis::detail
