#pragma once

// Solves many lines by the recurrences of storage/line_bands.hpp, and moves each value through the card's memory once
// each way. A team keeps some whole lines in shared memory, one after another, with the rows in the order of the bands.
// Its first warp makes both sweeps, with a line in each lane. The others read the lines a stage ahead of the forward
// sweep, and write them a stage behind the backward one.

#include "backends/gpu/strands.hpp"
#include "storage/line_bands.hpp"

namespace trellis::detail::gpu {

/// How lines fit a team's shared memory.
template <class T>
struct LineTile {
  /// The most with which six teams share a multiprocessor of 228 KiB. It takes eight lines of 512 doubles.
  static constexpr int values = (34 << 10) / static_cast<int>(sizeof(T));
  /// The rows that a sweep holds in registers. Lines are padded to whole runs.
  static constexpr int run = 8;

  int rows;
  int pitch;  ///< An odd number of words, so that the lanes of a sweep use different banks.
  int lines;  ///< Zero if none fits.

  explicit LineTile(int unknowns)
      : rows(pieces(unknowns, run) * run), pitch(rows + word_values<T>), lines(smaller(values / pitch, warp_width)) {
    constexpr int in_a_sector = 32 / static_cast<int>(sizeof(T));
    if (lines > in_a_sector) lines -= lines % in_a_sector;
  }
};

/// One of the two recurrences, on a warp. The forward one leaves s_k y_k.
template <class T, int Width, bool Forward>
class BandSweep {
 public:
  /// The rows whose coefficients are fetched at once. A sweep over them takes as long as the next take to arrive.
  static constexpr int batch = 64;
  static constexpr int record = Forward ? Width + 1 : Width;

  /// A lane whose `line` is null only helps to fetch.
  TRELLIS_DEVICE BandSweep(const LineBands<T>& bands, int rows, T* line, int lane, T* coefficients)
      : bands_(bands), rows_(rows), line_(line), lane_(lane), coefficients_(coefficients) {
    fetch(Forward ? 0 : (rows - 1) / batch * batch);
  }

  /// Rows [begin, end) are the next on its way. `begin` starts a batch.
  TRELLIS_DEVICE void take(int begin, int end) {
    const int batches = pieces(end - begin, batch);
    for (int k = 0; k < batches; ++k) {
      const int first = begin + (Forward ? k : batches - 1 - k) * batch;
      sync_warp();
      TRELLIS_DEVICE_UNROLL
      for (int j = 0; j < shares; ++j) coefficients_[j * warp_width + lane_] = coming_[j];
      sync_warp();
      fetch(Forward ? first + batch : larger(first - batch, 0));
      const int rows = line_ != nullptr ? smaller(batch, rows_ - first) : 0;
      for (int done = 0; done < rows; done += run) {
        const int row = Forward ? done : rows - run - done;
        take_run(*reinterpret_cast<Run*>(line_ + first + row), coefficients_ + row * record);
      }
    }
  }

 private:
  static constexpr int run = LineTile<T>::run;
  static constexpr int shares = batch * record / warp_width;
  struct alignas(16) Run {
    T values[run];
  };

  TRELLIS_DEVICE void fetch(int first) {
    TRELLIS_DEVICE_UNROLL
    for (int j = 0; j < shares; ++j) {
      const int index = first * record + j * warp_width + lane_;
      coming_[j] = index < bands_.unknowns * record ? (Forward ? bands_.forward : bands_.backward)[index] : T{};
    }
  }

  TRELLIS_DEVICE void take_run(Run& in_tile, const T* coefficients) {
    Run own = in_tile;
    TRELLIS_DEVICE_UNROLL
    for (int step = 0; step < run; ++step) {
      const int t = Forward ? step : run - 1 - step;
      T sum = own.values[t];
      TRELLIS_DEVICE_UNROLL
      for (int j = Width - 1; j >= 0; --j) {
        sum = minus_product(sum, coefficients[t * record + j], last_[j]);
        last_[j] = j > 0 ? last_[larger(j - 1, 0)] : sum;
      }
      own.values[t] = Forward ? sum * coefficients[t * record + record - 1] : sum;
    }
    in_tile = own;
  }

  const LineBands<T>& bands_;
  int rows_;
  T* line_;
  int lane_;
  T* coefficients_;
  T coming_[shares];
  T last_[Width] = {};  // the latest values of the recurrence, the very latest first
};

template <class T, int Width>
struct BandLines {
  static constexpr int movers = 3;
  static constexpr int warps = 1 + movers;
  static constexpr int resident_teams = 6;
  /// In rows. Shorter stages overlap more, but have less in flight, and each must find its addresses.
  static constexpr int stage = 2 * BandSweep<T, Width, true>::batch;
  struct Shared {
    alignas(16) T coefficients[BandSweep<T, Width, true>::batch * (Width + 1)];
    alignas(16) T values[LineTile<T>::values];
  };

  LineBands<T> bands;
  LineJob<T> job;
  LineTile<T> tile;

  /// Both kinds of warp synchronize once for each stage of each sweep.
  TRELLIS_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const std::int64_t first = thread.team * tile.lines;
    const int count = job.lines - first < tile.lines ? static_cast<int>(job.lines - first) : tile.lines;
    const int last = (tile.rows - 1) / stage * stage;
    const bool sweeps = thread.warp == 0;
    T* const line = sweeps && thread.lane < count ? shared.values + thread.lane * tile.pitch : nullptr;
    for (int k = bands.unknowns; k < tile.rows && line != nullptr; ++k) line[k] = T{};

    BandSweep<T, Width, true> forward(bands, tile.rows, line, thread.lane, shared.coefficients);
    for (int row = -stage; row <= last; row += stage) {
      if (sweeps) {
        if (row >= 0) forward.take(row, smaller(row + stage, tile.rows));
      } else if (row < last) {
        share_stage(thread, job.b, first, count, row + stage, shared.values,
                    [](const T* b, T* in_tile) { start_copy<Ahead::line>(in_tile, b); });
        wait_for_copies();
      }
      if (row < last) sync_team();
    }
    BandSweep<T, Width, false> backward(bands, tile.rows, line, thread.lane, shared.coefficients);
    for (int row = last; row >= 0; row -= stage) {
      if (sweeps) backward.take(row, smaller(row + stage, tile.rows));
      sync_team();
      if (!sweeps)
        share_stage(thread, job.x, first, count, row, shared.values, [](T* x, const T* in_tile) { *x = *in_tile; });
    }
  }

  /// Calls move(value, its place in the tile) on some mover for each value of the stage that starts at `row`, with
  /// adjacent threads on adjacent values.
  template <class Value, class Move>
  TRELLIS_DEVICE void share_stage(const Thread& thread, const LineVectors<Value>& v, std::int64_t first, int count,
                                  int row, T* values, const Move& move) const {
    const int own = (thread.warp - 1) * warp_width + thread.lane;
    const int crew = movers * warp_width / tile.lines;  // of one line
    const bool along = lie_together<T>(v.unknowns.step);
    const int l = along ? own / crew : own % tile.lines;
    const int member = along ? own % crew : own / tile.lines;
    if (l >= count || member >= crew) return;
    Value* const line = v.line(job.order[first + l]);
    const int end = smaller(row + stage, bands.unknowns);
    const int ends = bands.folded ? 2 : 1;
    TRELLIS_DEVICE_NO_UNROLL
    for (int side = 0; side < ends; ++side) {
      const int k = row + member * ends + side;
      if (k >= end) continue;
      move_evenly(line + bands.unknown_of(k) * v.unknowns.step, (side == 0 ? crew : -crew) * v.unknowns.step,
                  values + l * tile.pitch + k, crew * ends, end - k, move);
    }
  }

  /// Takes every `tile_step`-th of so many rows. Finding each address anew would cost as much as both sweeps.
  template <class Value, class Move>
  static TRELLIS_DEVICE void move_evenly(Value* value, std::int64_t step, T* in_tile, int tile_step, int rows,
                                         const Move& move) {
    constexpr int together = 4;
    TRELLIS_DEVICE_NO_UNROLL
    for (; rows > (together - 1) * tile_step; rows -= together * tile_step) {
      TRELLIS_DEVICE_UNROLL
      for (int j = 0; j < together; ++j, value += step, in_tile += tile_step) move(value, in_tile);
    }
    TRELLIS_DEVICE_NO_UNROLL
    for (; rows > 0; rows -= tile_step, value += step, in_tile += tile_step) move(value, in_tile);
  }
};

}  // namespace trellis::detail::gpu
