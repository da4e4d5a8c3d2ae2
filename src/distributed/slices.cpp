#include "distributed/slices.hpp"

#include <algorithm>

#include "runtime/for_each.hpp"
#include "storage/packed.hpp"

namespace trellis::detail::ranks {
namespace {

/// So many blocks of one shape, evenly spaced.
template <class T>
struct Stack {
  Block<T> first;
  std::int64_t step;
};

struct StackShape {
  std::int64_t blocks;
  std::int64_t rows;
  std::int64_t columns;
};

template <class T>
TRELLIS_INLINE void copy_stack(const Stack<T>& to, const Stack<T>& from, const StackShape& shape) {
  const bool has_runs = shape.rows > 1 && to.first.row_stride == 1 && from.first.row_stride == 1;
  for (std::int64_t c = 0; c < shape.columns; ++c) {
    T* target = &to.first(0, c);
    const T* source = &from.first(0, c);
    for (std::int64_t r = 0; r < shape.rows && !has_runs; ++r) {
      for (std::int64_t j = 0; j < shape.blocks; ++j)
        target[r * to.first.row_stride + j * to.step] = source[r * from.first.row_stride + j * from.step];
    }
    for (std::int64_t j = 0; j < shape.blocks && has_runs; ++j, target += to.step, source += from.step) {
      for (std::int64_t r = 0; r < shape.rows; ++r) target[r] = source[r];
    }
  }
}

/// Some lines of one slice, and where the first has its first block row in the message.
template <class T>
struct Run {
  LineGroup lines;
  T* packed;
  std::int64_t band_step;  ///< The values of one band, or one column, of a block row of the slice.

  /// Copies the stack locate(line) of each line to `place`, or back. Lines whose blocks follow each other go as one.
  template <class Locate>
  TRELLIS_INLINE void move(Stack<T> place, StackShape shape, bool unpacks, const Locate& locate) const {
    const std::int64_t values = shape.rows * shape.columns;
    for (std::int64_t k = 0, together = 1; k < lines.count; k += together) {
      Stack<T> own = locate(lines.order[lines.first + k]);
      const bool is_dense =
          values == 1 || (own.first.row_stride == 1 && (shape.columns == 1 || own.first.column_stride == shape.rows));
      together = 1;
      while (is_dense && k + together < lines.count &&
             locate(lines.order[lines.first + k + together]).first.data == own.first.data + together * values)
        ++together;
      if (is_dense) own.first.row_stride = 1;
      const Stack<T> other{{place.first.data + k * values, 1, shape.rows}, place.step};
      copy_stack(unpacks ? own : other, unpacks ? other : own,
                 is_dense ? StackShape{shape.blocks, together * values, 1} : shape);
    }
  }
};

/// An item is a run of lines.
template <class T, class Work>
struct ForRuns {
  Run<T> slice;
  std::int64_t run;
  std::int64_t values;  ///< Of one line in a band or column.
  Work work;

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    const std::int64_t first = item * run;
    const std::int64_t count = run < slice.lines.count - first ? run : slice.lines.count - first;
    work(Run<T>{{slice.lines.first + first, count, slice.lines.order}, slice.packed + first * values, slice.band_step});
  }
};

template <class T>
struct PackMatrix {
  RangeAccess<T> A;
  bool by_rows;
  bool has_before;
  bool has_after;

  TRELLIS_INLINE void operator()(const Run<T>& run) const {
    const int n = A.local.geometry.common_size();
    const std::int64_t rows = A.local.geometry.rows(0);
    const auto pack = [&](int side, std::int64_t first_row, std::int64_t blocks, std::int64_t step) {
      if (blocks == 0) return;
      const Stack<T> place{{run.packed + (3 * first_row + side + 1) * run.band_step}, 3 * run.band_step};
      run.move(place, {blocks, n, n}, false, [&](std::int64_t s) {
        const Block<T> block = writable(A.beside(s, first_row, side, n, n));
        return Stack<T>{by_rows ? Block<T>{block.data, block.column_stride, block.row_stride} : block, step};
      });
    };
    pack(-1, 0, has_before ? 1 : 0, 0);
    pack(-1, 1, rows - 1, A.local.below.offset.step);
    pack(0, 0, rows, A.local.on.offset.step);
    pack(1, 0, rows - 1, A.local.above.offset.step);
    pack(1, rows - 1, has_after ? 1 : 0, 0);
  }
};

template <class T>
struct MoveVectors {
  Geometry local;
  VectorAccess<const T> v;
  bool unpacks;

  TRELLIS_INLINE void operator()(const Run<T>& run) const {
    const int n = local.common_size();
    for (std::int64_t c = 0; c < v.columns; ++c) {
      run.move({{run.packed + c * run.band_step}, v.columns * run.band_step}, {local.rows(0), n, 1}, unpacks,
               [&](std::int64_t s) { return Stack<T>{writable(v.at(local, s, 0)).from(0, c), v.step(n)}; });
    }
  }
};

}  // namespace

bool has_lines_to_slice(const Ranges& ranges, const FactorOptions& options) {
  return !ranges.rows_by_rank.empty() && ranges.has_systems_for_all() && options.partitioning != Partitioning::always;
}

double bytes_of_a_range(const Ranges& ranges, std::size_t scalar_bytes) {
  const double n = ranges.own.front().first.size;
  return 3 * n * n * static_cast<double>(std::ranges::max(ranges.rows_by_rank)) * static_cast<double>(scalar_bytes);
}

template <class T>
Slices<T>::Slices(const Instance& on, Ranges& ranges, const Geometry& local, std::int64_t most_lines)
    : ranges_(ranges),
      local_(local),
      rank_(ranges.communicator.rank()),
      ranks_(ranges.communicator.size()),
      n_(local.common_size()),
      sent_rows_(most_lines * local.unknowns(0)),
      received_rows_((most_lines + ranks_ - 1) / ranks_ * ranges.own.front().global_unknowns) {
  carve(on, "trellis::distributed::slices", allocation_, [&](Carver& carver) {
    sent_ = carver.take<T>(3 * sent_rows_ * n_).data();
    received_ = carver.take<T>(3 * received_rows_ * n_).data();
  });
  choose({0, most_lines});
  reserve(on, 3 * n_);
}

template <class T>
bool Slices<T>::is_by_rows(const RangeAccess<T>& A) {
  const int n = A.local.geometry.common_size();
  const Block<const T> block = A.local.on.strided(nullptr, n, n);
  return block.column_stride == 1 && block.row_stride == n;
}

template <class T>
void Slices<T>::choose(const LineGroup& group) {
  group_ = group;
  routes_.clear();
  for (int rank = 0; rank < ranks_; ++rank) {
    routes_.add(rank == rank_ ? Routes::nobody : rank, count_of(rank) * local_.rows(0),
                count_of(rank_) * ranges_.rows_by_rank.begin()[rank]);
  }
}

template <class T>
Geometries Slices<T>::geometries() const {
  const Geometry slice{count_of(rank_), {nullptr, ranges_.own.front().global_rows}, {nullptr, n_}, ranges_.periodic};
  return {slice, slice};
}

template <class T>
void Slices<T>::reserve(const Instance& on, std::int64_t columns) const {
  routes_.reserve(ranges_.communicator, nullptr, 0);
  ranges_.communicator.reserve(&on, static_cast<std::size_t>((sent_rows_ + received_rows_) * columns) * sizeof(T),
                               2 * static_cast<std::size_t>(ranks_));
}

template <class T>
template <class Work>
void Slices<T>::for_each_slice(const Instance& on, const char* label, std::int64_t values, std::int64_t parts, T* sent,
                               T* received, const Work& work) const {
  const std::int64_t run = on.is_device() ? 1 : 64;  // Long enough to copy whole cache lines of scalars.
  for (int rank = 0; rank < ranks_; ++rank) {
    const std::int64_t count = count_of(rank);
    T* const packed = rank == rank_ ? received + ranges_.own.front().first_row * count * parts * values
                                    : sent + (first_of(rank) - group_.first) * local_.rows(0) * parts * values;
    for_each(on, label, (count + run - 1) / run,
             ForRuns<T, Work>{{{first_of(rank), count, group_.order}, packed, count * values}, run, values, work});
  }
}

template <class T>
MatrixAccess<T> Slices<T>::gather(const Instance& on, const RangeAccess<T>& A, bool by_rows) const {
  const std::int64_t block = std::int64_t{n_} * n_;
  const Stretch& own = ranges_.own.front();
  for_each_slice(on, "trellis::distributed::slices::matrix", block, 3, sent_, received_,
                 PackMatrix<T>{A, by_rows, own.before.exists(), own.after.exists()});
  routes_.exchange(ranges_.communicator, &on, static_cast<std::size_t>(3 * block) * sizeof(T), sent_, received_);
  const std::int64_t band_step = count_of(rank_) * block;
  const auto band = [&](int index) {
    return Band<T>{
        received_ + index * band_step, {}, {nullptr, 3 * band_step}, by_rows ? n_ : 1, by_rows ? 1 : n_, {block}};
  };
  return {geometries().here, band(0).from_second_block(), band(1), band(2)};
}

template <class T>
auto Slices<T>::gather(const Instance& on, const VectorAccess<const T>& b, std::span<T>& scratch) const -> Vectors {
  T* const sent = take_vectors(scratch, sent_rows_, b.columns).values.data;
  T* const received = take_vectors(scratch, received_rows_, b.columns).values.data;
  for_each_slice(on, "trellis::distributed::slices::b", n_, b.columns, sent, received,
                 MoveVectors<T>{local_, b, false});
  routes_.exchange(ranges_.communicator, &on, static_cast<std::size_t>(n_ * b.columns) * sizeof(T), sent, received);
  const std::int64_t column = count_of(rank_) * n_;
  return {{{received, 1, column}, b.columns, b.columns * column - n_, {n_ - ranges_.own.front().global_unknowns}},
          sent};
}

template <class T>
void Slices<T>::scatter(const Instance& on, const Vectors& vectors, const VectorAccess<T>& x) const {
  T* const received = vectors.slice.values.data;
  routes_.exchange(ranges_.communicator, &on, static_cast<std::size_t>(n_ * x.columns) * sizeof(T), vectors.sent,
                   received, Routes::Way::back);
  for_each_slice(on, "trellis::distributed::slices::x", n_, x.columns, vectors.sent, received,
                 MoveVectors<T>{local_, x.as_const(), true});
}

TRELLIS_INSTANTIATE(class Slices)

}  // namespace trellis::detail::ranks
