#pragma once

// Solves many lines by the recurrences of storage/line_bands.hpp, and moves each value through the card's memory once
// each way. A team reads some whole lines into shared memory, one after another, with the rows in the order of the
// bands. One of its warps makes both sweeps, with a line in each lane, and the team writes them back.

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

template <class T, int Width>
struct BandLines {
  static constexpr int warps = 128 / warp_width;
  static constexpr int resident_teams = 6;
  static constexpr int run = LineTile<T>::run;
  /// The rows whose coefficients are fetched at once. A sweep over them takes as long as the next take to arrive.
  static constexpr int batch = 64;
  struct alignas(16) Run {
    T values[run];
  };
  struct Shared {
    alignas(16) T coefficients[batch * (Width + 1)];
    alignas(16) T values[LineTile<T>::values];
  };

  LineBands<T> bands;
  LineJob<T> job;
  LineTile<T> tile;

  TRELLIS_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const std::int64_t first = thread.team * tile.lines;
    const int count = job.lines - first < tile.lines ? static_cast<int>(job.lines - first) : tile.lines;
    share_values(thread, job.b, first, count, shared.values,
                 [](const T* b, T* in_tile) { start_copy<Ahead::line>(in_tile, b); });
    wait_for_copies();
    sync_team();
    if (thread.warp == 0) {
      T* const line = thread.lane < count ? shared.values + thread.lane * tile.pitch : nullptr;
      for (int k = bands.unknowns; k < tile.rows && line != nullptr; ++k) line[k] = T{};
      sweep<true>(line, thread.lane, shared.coefficients);
      sweep<false>(line, thread.lane, shared.coefficients);
    }
    sync_team();
    share_values(thread, job.x, first, count, shared.values, [](T* x, const T* in_tile) { *x = *in_tile; });
  }

  /// Calls move(value, its place in the tile) on some thread for each value, with adjacent threads on adjacent values.
  template <class Value, class Move>
  TRELLIS_DEVICE void share_values(const Thread& thread, const LineVectors<Value>& v, std::int64_t first, int count,
                                   T* values, const Move& move) const {
    const bool along = lie_together<T>(v.unknowns.step);
    const int own = thread.warp * warp_width + thread.lane;
    const int crew = along ? warp_width : warps * warp_width / tile.lines;  // of one line
    const int member = along ? thread.lane : own / tile.lines;
    if (member >= crew) return;
    for (int l = along ? thread.warp : own % tile.lines; l < count; l += along ? warps : tile.lines) {
      Value* const line = v.line(job.order[first + l]);
      int u = member;
      TRELLIS_DEVICE_NO_UNROLL
      for (int half = 0; half < 2; ++half) {
        const int end = half == 0 ? bands.turn() : bands.unknowns;
        const int turns = u < end ? pieces(end - u, crew) : 0;
        if (turns == 0) continue;
        move_evenly(line + u * v.unknowns.step, crew * v.unknowns.step, values + l * tile.pitch + bands.row_of(u),
                    crew * bands.row_step(u), turns, move);
        u += turns * crew;
      }
    }
  }

  /// Finding the addresses would otherwise take as many instructions as both sweeps.
  template <class Value, class Move>
  static TRELLIS_DEVICE void move_evenly(Value* value, std::int64_t step, T* in_tile, int tile_step, int count,
                                         const Move& move) {
    constexpr int together = 8;
    TRELLIS_DEVICE_NO_UNROLL
    for (; count >= together; count -= together) {
      TRELLIS_DEVICE_UNROLL
      for (int j = 0; j < together; ++j, value += step, in_tile += tile_step) move(value, in_tile);
    }
    TRELLIS_DEVICE_NO_UNROLL
    for (; count > 0; --count, value += step, in_tile += tile_step) move(value, in_tile);
  }

  /// The forward sweep leaves s_k y_k. A lane with no line only helps to fetch.
  template <bool Forward>
  TRELLIS_DEVICE void sweep(T* line, int lane, T* coefficients) const {
    constexpr int record = Forward ? Width + 1 : Width;
    constexpr int shares = batch * record / warp_width;
    const T* const table = Forward ? bands.forward : bands.backward;
    const int batches = pieces(tile.rows, batch);
    const auto start_of = [&](int k) { return (Forward ? k : batches - 1 - k) * batch; };
    T coming[shares];
    const auto fetch = [&](int k) {
      TRELLIS_DEVICE_UNROLL
      for (int j = 0; j < shares; ++j) {
        const int index = start_of(k) * record + j * warp_width + lane;
        coming[j] = index < bands.unknowns * record ? table[index] : T{};
      }
    };

    T last[Width] = {};
    fetch(0);
    for (int k = 0; k < batches; ++k) {
      sync_warp();
      TRELLIS_DEVICE_UNROLL
      for (int j = 0; j < shares; ++j) coefficients[j * warp_width + lane] = coming[j];
      sync_warp();
      if (k + 1 < batches) fetch(k + 1);
      const int rows = line != nullptr ? smaller(batch, tile.rows - start_of(k)) : 0;
      for (int done = 0; done < rows; done += run) {
        const int row = Forward ? done : rows - run - done;
        take_run<Forward>(line + start_of(k) + row, coefficients + row * record, last);
      }
    }
  }

  /// `last` has the latest values of the recurrence, the very latest first.
  template <bool Forward>
  static TRELLIS_DEVICE void take_run(T* line, const T* coefficients, T (&last)[Width]) {
    constexpr int record = Forward ? Width + 1 : Width;
    Run own = *reinterpret_cast<const Run*>(line);
    TRELLIS_DEVICE_UNROLL
    for (int step = 0; step < run; ++step) {
      const int t = Forward ? step : run - 1 - step;
      T sum = own.values[t];
      TRELLIS_DEVICE_UNROLL
      for (int j = Width - 1; j >= 0; --j) {
        sum = minus_product(sum, coefficients[t * record + j], last[j]);
        last[j] = j > 0 ? last[larger(j - 1, 0)] : sum;
      }
      own.values[t] = Forward ? sum * coefficients[t * record + record - 1] : sum;
    }
    *reinterpret_cast<Run*>(line) = own;
  }
};

}  // namespace trellis::detail::gpu
