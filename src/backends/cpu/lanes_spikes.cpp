// The spikes of the lanes family: solves whose right-hand sides are zero except in the first and last block rows. Only
// those are read, and the solution is transposed into its columns once.

#include "backends/cpu/lanes_columns.hpp"
#include "runtime/tasks.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {
namespace {

template <class T>
class PackSpikes {
  using V = Vector<T>;

 public:
  PackSpikes(const Factors<T>& factors, Index index, const VectorAccess<T>& spikes, T* scratch)
      : pack_(factors, index), n_(factors.geometry.common_size()), stride_(spikes.values.column_stride) {
    const PackLayout layout{n_, pack_.longest()};
    pack_.keep_accepted(factors);
    shortest_ = pack_.longest();
    columns_ = {reinterpret_cast<const V*>(factors.values + factors.schedule.first_value[index]),
                layout,
                pack_.longest(),
                spikes.columns,
                reinterpret_cast<V*>(scratch),
                false};
    for (int lane = 0; lane < pack_.count; ++lane) {
      if (pack_.rows[lane] == 0) continue;
      first_[lane] = spikes.at(factors.geometry, pack_.system[lane], 0).data;
      shortest_ = std::min(shortest_, pack_.rows[lane]);
    }
  }

  void solve(const RowSteps<T>& steps, Index first_late) const {
    columns_.solve(steps, [&](Index i, Index column, V* given) {
      const bool may_be_last = i + 1 >= shortest_;
      if (i == 0 || may_be_last) read_ends(i, column, given);
      return column < first_late || may_be_last;
    });
    for (Index c = 0; c < columns_.columns; ++c) write(columns_.solution(c), c * stride_);
  }

 private:
  void read_ends(Index i, Index column, V* given) const {
    for (int lane = 0; lane < pack_.count; ++lane) {
      if (pack_.rows[lane] == 0 || (i > 0 && i + 1 != pack_.rows[lane])) continue;
      for (Index r = 0; r < n_; ++r) given[r][lane] = first_[lane][column * stride_ + i * n_ + r];
    }
  }

  void write(const V* x, Index offset) const {
    Index done = 0;
    for (; done + width<T> <= shortest_ * n_; done += width<T>) {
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
      for (Index u = done; u < pack_.rows[lane] * n_; ++u) first_[lane][offset + u] = x[u][lane];
    }
  }

  Pack<T> pack_;
  Index n_;
  Index stride_;
  Index shortest_ = 0;  ///< Of the lanes that have any rows.
  PackColumns<T> columns_{};
  Array<T*, width<T>> first_ = {};
};

}  // namespace

template <class T>
Index spikes_share(int n, Index longest, Index columns) {
  return round_up(PackColumns<T>::kept_vectors(n, longest, columns) * width<T>, cache_line_bytes / bytes_of<T>);
}

template <class T>
void solve_lane_spikes(const Instance& on, const Factors<T>& factors, const VectorAccess<T>& V, Index first_late,
                       std::span<T> scratch) {
  const int n = factors.geometry.common_size();
  const Index share = spikes_share<T>(n, factors.longest, V.columns);
  const RowSteps<T> steps = plain_steps<T>(n);
  for_each_task(on, "trellis::lanes::spikes", workers_for(on, std::ssize(scratch), share),
                pack_count<T>(factors.schedule), [&](Index index, int worker) {
                  PackSpikes<T>(factors, index, V, scratch.data() + worker * share).solve(steps, first_late);
                });
}

TRELLIS_INSTANTIATE_REAL_FUNCTION(spikes_share)
TRELLIS_INSTANTIATE_REAL_FUNCTION(solve_lane_spikes)

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
