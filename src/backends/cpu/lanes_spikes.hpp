#pragma once

// The spikes of a pack: solves whose right-hand sides are zero except in the first and last block rows. They stay
// vectors, in scratch, through both sweeps, and are transposed into their columns once.

#include <algorithm>

#include "backends/cpu/entries.hpp"
#include "backends/cpu/lanes_pack.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

/// The steps of lanes_sweeps.hpp, for one block size.
template <class T>
struct SpikeSteps {
  using V = Vector<T>;

  void (*forward)(const V* factors, PackLayout layout, Index i, bool first_use, V* b, V* y);
  void (*backward)(const V* factors, PackLayout layout, Index i, bool last, bool first_use, V* y, V* x);
};

template <class T>
class PackSpikes {
  using V = Vector<T>;

 public:
  static Index kept_vectors(Index n, Index rows, Index columns) { return columns * (rows + 1) * n; }

  PackSpikes(const Factors<T>& factors, Index index, const VectorAccess<T>& spikes, T* scratch)
      : pack_(factors, index),
        layout_{factors.geometry.common_size(), pack_.longest()},
        factors_(reinterpret_cast<const V*>(factors.values + factors.schedule.first_value[index])),
        spikes_(spikes),
        kept_(reinterpret_cast<V*>(scratch)) {
    pack_.keep_accepted(factors);
    rows_ = shortest_ = pack_.longest();
    for (int lane = 0; lane < pack_.count; ++lane) {
      if (pack_.rows[lane] == 0) continue;
      first_[lane] = spikes.at(factors.geometry, pack_.system[lane], 0).data;
      shortest_ = std::min(shortest_, pack_.rows[lane]);
    }
  }

  void solve(const SpikeSteps<T>& steps, Index first_late) const {
    const Index n = layout_.n;
    Array<V, largest_lane_block> given;
    for (Index i = 0; i < rows_; ++i) {
      for (Index c = 0; c < spikes_.columns; ++c) {
        V* const y = slot(c, i);
        if (c >= first_late && i + 1 < shortest_) {
          std::fill_n(y, n, V{});
          continue;
        }
        for (Index r = 0; r < n; ++r) {
          given[r] = V{};
          if (i > 0) y[r] = y[r - n];
        }
        if (i == 0 || i + 1 >= shortest_) read_ends(i, c, given);
        steps.forward(factors_, layout_, i, c == 0, given, y);
      }
    }
    // x_i takes the place of y_i+1.
    for (Index i = rows_ - 1; i >= 0; --i) {
      for (Index c = 0; c < spikes_.columns; ++c) {
        V* const x = slot(c, i + 1);
        for (Index r = 0; r < n && i + 1 < rows_; ++r) x[r] = x[r + n];
        steps.backward(factors_, layout_, i, i + 1 == rows_, c == 0, x - n, x);
      }
    }
    for (Index c = 0; c < spikes_.columns; ++c) write(slot(c, 1), c * spikes_.values.column_stride);
  }

 private:
  V* slot(Index column, Index i) const { return kept_ + (column * (rows_ + 1) + i) * layout_.n; }

  void read_ends(Index i, Index column, V* given) const {
    for (int lane = 0; lane < pack_.count; ++lane) {
      if (pack_.rows[lane] == 0 || (i > 0 && i + 1 != pack_.rows[lane])) continue;
      const T* const from = first_[lane] + column * spikes_.values.column_stride + i * layout_.n;
      for (Index r = 0; r < layout_.n; ++r) given[r][lane] = from[r];
    }
  }

  void write(const V* x, Index offset) const {
    Index done = 0;
    for (; done + width<T> <= shortest_ * layout_.n; done += width<T>) {
      Array<V, width<T>> square;
      TRELLIS_UNROLL
      for (int k = 0; k < width<T>; ++k) square[k] = x[done + k];
      transpose<T>(square);
      TRELLIS_UNROLL
      for (int lane = 0; lane < width<T>; ++lane) {
        if (first_[lane] != nullptr) store(first_[lane] + offset + done, square[lane]);
      }
    }
    for (int lane = 0; lane < pack_.count; ++lane) {
      for (Index u = done; u < pack_.rows[lane] * layout_.n; ++u) first_[lane][offset + u] = x[u][lane];
    }
  }

  Pack<T> pack_;
  PackLayout layout_;
  const V* factors_;
  const VectorAccess<T>& spikes_;
  V* kept_;
  Index rows_ = 0;
  Index shortest_ = 0;  ///< Of the lanes that have any.
  Array<T*, width<T>> first_ = {};
};

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
