#pragma once

// Two ways for a pack (see lane_pack.hpp) to read and write a vector, a run of block rows at a time. A lane reads zeros
// past its system's `rows`, and writes nothing there.

#include "backends/gpu/lane_pack.hpp"
#include "backends/gpu/strands.hpp"

namespace trellis::detail::gpu {

/// One lane's entries of a vector, a block row apart.
template <class T>
struct LaneVector {
  T* first;
  std::int64_t step;

  TRELLIS_DEVICE T& operator[](int i) const { return first[i * step]; }

  template <int Run>
  TRELLIS_DEVICE void read(int start, int rows, std::remove_const_t<T> (&values)[Run]) const {
    TRELLIS_DEVICE_UNROLL
    for (int t = 0; t < Run; ++t) values[t] = t < rows - start ? (*this)[start + t] : T{};
  }

  template <int Run>
  TRELLIS_DEVICE void write(int start, int rows, const T (&values)[Run]) const {
    TRELLIS_DEVICE_UNROLL
    for (int t = 0; t < Run; ++t) {
      if (t < rows - start) (*this)[start + t] = values[t];
    }
  }
};

template <class T, int N>
TRELLIS_DEVICE LaneVector<T> lane_vector(const VectorAccess<T>& v, const Geometry& geometry, const LaneSeat<N>& seat,
                                         std::int64_t column) {
  return {seat.rows > 0 ? &v.at(geometry, seat.system, 0)(seat.row, column) : nullptr, v.step(N)};
}

/// The same where those entries lie together. All lanes of the warp take part.
template <class T, int Run>
struct StagedVector {
  using Value = std::remove_const_t<T>;

  Strand<T> strand;
  StrandTile<Value, Run, warp_width>& tile;
  int lane;

  TRELLIS_DEVICE void read(int start, int rows, Value (&values)[Run]) const {
    strand.template share_run<Run>(start, lane,
                                   [&](const T* value, int t, int owner) { start_copy(&tile(t, owner), value); });
    wait_for_copies();
    sync_warp();
    TRELLIS_DEVICE_UNROLL
    for (int t = 0; t < Run; ++t) values[t] = t < rows - start ? tile(t, lane) : Value{};
    sync_warp();
  }

  TRELLIS_DEVICE void write(int start, int /*rows*/, const Value (&values)[Run]) const {
    TRELLIS_DEVICE_UNROLL
    for (int t = 0; t < Run; ++t) tile(t, lane) = values[t];
    sync_warp();
    strand.template share_run<Run>(start, lane, [&](T* value, int t, int owner) { *value = tile(t, owner); });
    sync_warp();
  }
};

}  // namespace trellis::detail::gpu
