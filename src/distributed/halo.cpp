#include "distributed/halo.hpp"

#include <map>
#include <vector>

#include "methods/equilibrated/scaling.hpp"
#include "runtime/for_each_crew.hpp"
#include "runtime/memory.hpp"

namespace trellis::detail::ranks {
namespace {

/// An end of a range that couples to something.
struct ActiveEnd {
  std::int64_t s;
  std::int64_t i;
  int side;
  Border border;
};

/// Calls work(end, r, c) for the places of each such end: `columns` of them in a row, or as many as lie beyond.
template <class Work>
struct ForEnds {
  static constexpr std::int64_t beyond = -1;

  Geometry local;
  const Border* ends;
  std::int64_t columns;
  Work work;

  template <class Crew>
  KOKKOS_FUNCTION void operator()(const Crew& crew, std::int64_t s, std::byte* /*scratch*/) const {
    for (int side = -1; side <= 1; side += 2) {
      const ActiveEnd end{s, side < 0 ? 0 : local.rows(s) - 1, side, ends[border_index(s, side)]};
      in_kernel::for_each_place(crew, end.border.size, columns == beyond ? end.border.beyond : columns,
                                [&](std::int64_t r, std::int64_t c) { work(local, end, r, c); });
      crew.sync();  // In a range of one block row both ends have the same rows.
    }
  }
};

template <class Work>
void for_ends(const Instance& on, const char* label, const Geometry& local, const Border* ends, const Work& work,
              std::int64_t columns = ForEnds<Work>::beyond) {
  for_each_crew(on, label, {local.num_systems}, ForEnds<Work>{local, ends, columns, work});
}

template <class T>
TRELLIS_INLINE T& own_entry(const Borders<T>& borders, const ActiveEnd& end, std::int64_t r, std::int64_t c) {
  return const_cast<T*>(borders.own)[borders.own_offsets[border_index(end.s, end.side)] + r + c * end.border.size];
}

template <class Value>
struct PackRows {
  VectorAccess<const Value> v;
  Value* sent;

  TRELLIS_INLINE void operator()(const Geometry& local, const ActiveEnd& end, std::int64_t r, std::int64_t c) const {
    sent[end.border.sent * v.columns + r + c * end.border.size] = v.at(local, end.s, end.i)(r, c);
  }
};

template <class T>
struct PackBlocks {
  RangeAccess<T> A;
  Borders<T> borders;

  TRELLIS_INLINE void operator()(const Geometry& /*local*/, const ActiveEnd& end, std::int64_t r,
                                 std::int64_t c) const {
    own_entry(borders, end, r, c) = A.end(end.s, end.side, end.border.size, end.border.beyond)(r, c);
  }
};

template <class T>
struct AddProducts {
  RangeAccess<T> A;
  const T* received;
  VectorAccess<T> b;

  TRELLIS_INLINE void operator()(const Geometry& local, const ActiveEnd& end, std::int64_t r, std::int64_t c) const {
    const int depth = end.border.beyond;
    const Block<const T> block = A.end(end.s, end.side, end.border.size, depth);
    const T* const x = received + end.border.received * b.columns + c * depth;
    T& result = b.at(local, end.s, end.i)(r, c);
    T sum = result;
    for (int k = 0; k < depth; ++k) sum = minus_product(sum, block(r, k), -x[k]);
    result = sum;
  }
};

template <class T>
struct ScaleBlocks {
  Borders<T> borders;
  VectorAccess<const int> row_shifts;
  const int* column_shifts;  ///< As they were received.

  TRELLIS_INLINE void operator()(const Geometry& local, const ActiveEnd& end, std::int64_t r, std::int64_t c) const {
    T& entry = own_entry(borders, end, r, c);
    entry =
        times_power_of_two(entry, row_shifts.at(local, end.s, end.i)(r, 0) + column_shifts[end.border.received + c]);
  }
};

struct HaloTables {
  std::vector<Border> ends;
  std::vector<std::int64_t> own_offsets;
  std::vector<Whole> wholes;

  HaloTables(const Ranges& ranges, Routes& rows, Routes& blocks)
      : ends(2 * ranges.own.size()), own_offsets(ends.size()) {
    std::map<int, std::vector<std::size_t>> by_rank;
    for (const Stretch& own : ranges.own) {
      const std::size_t first = 2 * wholes.size();
      wholes.push_back({own.first_unknown, own.global_unknowns, ranges.periodic ? own.global_rows : 0});
      for (const std::size_t k : {first, first + 1}) {
        const Edge& near = k == first ? own.first : own.last;
        const Edge& far = k == first ? own.before : own.after;
        if (near.size == 0 || far.size == 0) continue;
        ends[k] = {near.size, far.size};
        by_rank[far.rank].push_back(k);
      }
    }
    for (const auto& [rank, list] : by_rank) lay_out(rank, list, rows, blocks);
  }

 private:
  void lay_out(int rank, const std::vector<std::size_t>& list, Routes& rows, Routes& blocks) {
    for (std::size_t k = 0; k < list.size(); ++k) {
      // If both ends of a range face that rank, what it sends first is for the last.
      const auto is_paired = [&](std::size_t other) { return other < list.size() && list[other] / 2 == list[k] / 2; };
      Border& from = ends[list[k]];
      Border& to = ends[list[is_paired(k + 1) ? k + 1 : is_paired(k - 1) ? k - 1 : k]];
      from.sent = rows.sent();
      own_offsets[list[k]] = blocks.sent();
      to.received = rows.received();
      to.mirror = blocks.received();
      rows.add(rank, from.size, to.beyond);
      blocks.add(rank, std::int64_t{from.size} * from.beyond, std::int64_t{to.size} * to.beyond);
    }
  }
};

}  // namespace

template <class T>
Halo<T>::Halo(const Instance& on, Ranges& ranges, const char* call, const Geometry& local, std::int64_t columns,
              Holds holds)
    : SpreadPeers<T>(ranges, call), local_(local) {
  const HaloTables tables(ranges, rows_, blocks_);
  if (holds == Holds::vectors) blocks_.clear();
  carve(on, "trellis::distributed::halo", allocation_, [&](Carver& carver) {
    borders_.ends = carver.upload(tables.ends);
    borders_.wholes.table = carver.upload(tables.wholes);
    borders_.own_offsets = carver.upload(tables.own_offsets);
    borders_.own = carver.take<T>(blocks_.sent()).data();
    borders_.mirrors = carver.take<T>(blocks_.received()).data();
    sent_ = carver.take<T>(rows_.sent() * columns).data();
    received_ = carver.take<T>(rows_.received() * columns).data();
  });
  on.fence();
  rows_.reserve(ranges.communicator, &on, static_cast<std::size_t>(columns) * sizeof(T));
  blocks_.reserve(ranges.communicator, &on, sizeof(T));
}

template <class T>
void Halo<T>::load(const Instance& on, const RangeAccess<T>& A) const {
  for_ends(on, "trellis::distributed::halo::blocks", local_, borders_.ends, PackBlocks<T>{A, borders_});
  blocks_.exchange(this->communicator(), &on, sizeof(T), const_cast<T*>(borders_.own),
                   const_cast<T*>(borders_.mirrors));
}

template <class T>
template <class Value>
Ghosts<Value> Halo<T>::ghosts_of(const Instance& on, const VectorAccess<const Value>& v) const {
  for_ends(on, "trellis::distributed::halo::rows", local_, borders_.ends,
           PackRows<Value>{v, reinterpret_cast<Value*>(sent_)}, v.columns);
  rows_.exchange(this->communicator(), &on, static_cast<std::size_t>(v.columns) * sizeof(Value), sent_, received_);
  return {borders_.ends, reinterpret_cast<const Value*>(received_)};
}

template <class T>
Ghosts<T> Halo<T>::ghosts(const Instance& on, const VectorAccess<const T>& v) const {
  return ghosts_of(on, v);
}

template <class T>
Ghosts<int> Halo<T>::ghosts(const Instance& on, const VectorAccess<const int>& v) const {
  return ghosts_of(on, v);
}

template <class T>
void Halo<T>::add_product(const Instance& on, const RangeAccess<T>& A, const VectorAccess<const T>& x,
                          const VectorAccess<T>& b) const {
  for_ends(on, "trellis::distributed::multiply::add", local_, borders_.ends,
           AddProducts<T>{A, ghosts_of(on, x).values, b}, b.columns);
}

template <class T>
RangeAccess<T> Halo<T>::scale(const Instance& on, const MatrixAccess<T>& local,
                              const VectorAccess<const int>& row_shifts,
                              const VectorAccess<const int>& column_shifts) const {
  for_ends(on, "trellis::equilibrate::ends", local_, borders_.ends,
           ScaleBlocks<T>{borders_, row_shifts, ghosts_of(on, column_shifts).values});
  const auto band = [&](int side) {
    return Band<T>{
        borders_.own, {nullptr, 2}, {local_.num_systems > 0 ? borders_.own_offsets + border_index(0, side) : nullptr}};
  };
  return {local, band(-1), band(1)};
}

TRELLIS_INSTANTIATE(class Halo)

}  // namespace trellis::detail::ranks
