#pragma once

// Substitution with the transposes of the factors of either format of block rows, by a crew for each system and `Group`
// columns:
//   z_i = U_ii^-T (b_i - U_i-1,i^T z_i-1 - U_i-2,i^T z_i-2),
//   [ x_i ; x_i+1 ] = P_i^T [ L_ii^-T (z_i - L_i+1,i^T x_i+1) ; x_i+1 ].
// It works in place in x, on strips of a warp's width of rows of a stored block row. The first warp substitutes with
// the strip's diagonal tile. Then a thread for each column to its right (in U) or left (in L) passes the result on.

#include "backends/gpu/crew.hpp"
#include "backends/gpu/divisor.hpp"
#include "storage/stored_row.hpp"

namespace trellis::detail::gpu {

/// An entry of each of a group of columns.
template <class T, int Group>
struct Entries {
  T of[Group];

  TRELLIS_DEVICE void subtract(T factor, const Entries& other) {
    TRELLIS_DEVICE_UNROLL
    for (int g = 0; g < Group; ++g) of[g] = minus_product(of[g], factor, other.of[g]);
  }

  template <class Function>
  TRELLIS_DEVICE Entries map(const Function& function) const {
    Entries result;
    TRELLIS_DEVICE_UNROLL
    for (int g = 0; g < Group; ++g) result.of[g] = function(of[g]);
    return result;
  }
};

/// A group of columns of x, indexed like the columns of a stored block row. The last column of x fills up its group.
template <class T, int Group>
class NearbyUnknowns {
 public:
  TRELLIS_DEVICE NearbyUnknowns(const VectorAccess<T>& x, const Geometry& geometry, const StoredRow<T>& row,
                                std::int64_t column)
      : n_(row.n()),
        after_(row.after()),
        stride_(x.values.row_stride),
        column_stride_(x.values.column_stride),
        last_(static_cast<int>(x.columns - column < Group ? x.columns - column : Group) - 1),
        before_(row.before()),
        previous_(row.before() > 0 ? &x.at(geometry, row.system(), row.index() - 1)(0, column) : nullptr),
        own_(&x.at(geometry, row.system(), row.index())(0, column)),
        next_(row.after() > 0 ? &x.at(geometry, row.system(), row.index() + 1)(0, column) : nullptr),
        beyond_(row.fill() > 0 ? &x.at(geometry, row.system(), row.index() + 2)(0, column) : nullptr) {}

  TRELLIS_DEVICE Entries<T, Group> own(int r) const { return read(own_ + r * stride_); }
  TRELLIS_DEVICE Entries<T, Group> operator[](int c) const { return read(place(c)); }

  TRELLIS_DEVICE void set(int c, const Entries<T, Group>& entries) const {
    TRELLIS_DEVICE_UNROLL
    for (int g = 0; g < Group; ++g) place(c)[smaller(g, last_) * column_stride_] = entries.of[g];
  }

 private:
  TRELLIS_DEVICE Entries<T, Group> read(const T* first) const {
    Entries<T, Group> entries;
    TRELLIS_DEVICE_UNROLL
    for (int g = 0; g < Group; ++g) entries.of[g] = first[smaller(g, last_) * column_stride_];
    return entries;
  }

  TRELLIS_DEVICE T* place(int c) const {
    if (c < 0) return previous_ + (c + before_) * stride_;
    if (c < n_) return own_ + c * stride_;
    return c - n_ < after_ ? next_ + (c - n_) * stride_ : beyond_ + (c - n_ - after_) * stride_;
  }

  int n_;
  int after_;
  std::int64_t stride_;
  std::int64_t column_stride_;
  int last_;
  int before_;
  T* previous_;
  T* own_;
  T* next_;
  T* beyond_;
};

template <class T, int Group>
struct TransposedSolve {
  using Values = Entries<T, Group>;
  using Unknowns = NearbyUnknowns<T, Group>;
  static constexpr int warps = 4;
  static constexpr int resident_teams = 4;
  /// The entries of its column that a thread asks for before it uses the first.
  static constexpr int batch = 8;
  struct Shared {};

  Factors<T> factors;
  VectorAccess<const T> b;
  VectorAccess<T> x;
  Assignment assignment;

  TRELLIS_INLINE std::int64_t groups() const { return (b.columns + Group - 1) / Group; }

  TRELLIS_DEVICE void operator()(const Thread& thread, Shared& /*shared*/) const {
    // The groups of a system run side by side, so all but one find its factors in cache.
    const std::int64_t position = assignment.position(thread.team / groups(), thread.warp, warps);
    const std::int64_t column = thread.team % groups() * Group;
    if (position >= assignment.end) return;
    StoredRow<T> row(factors, position);
    if (!factors.answers(row.system())) return;
    const Crew crew = assignment.crew(position, thread, warps);
    const bool failed = factors.outcomes[row.system()].status != Status::ok;
    for (std::int64_t c = column; c < column + Group && c < b.columns; ++c) start(crew, row.system(), c, failed);
    if (failed) return;

    for (; row.exists(); row.advance()) {
      if (row.n() > 0) forward(crew, row, {x, factors.geometry, row, column});
    }
    for (row.retreat(); row.index() >= 0; row.retreat()) {
      if (row.n() > 0) backward(crew, row, {x, factors.geometry, row, column});
    }
  }

  TRELLIS_DEVICE void start(const Crew& crew, std::int64_t s, std::int64_t column, bool failed) const {
    for (std::int64_t i = 0; i < factors.geometry.rows(s); ++i) {
      const Block<const T> from = b.at(factors.geometry, s, i);
      const Block<T> to = x.at(factors.geometry, s, i);
      for (int r = crew.thread(); r < factors.geometry.size(s, i); r += crew.threads()) {
        to(r, column) = failed ? not_a_number<T>() : from(r, column);
      }
    }
    crew.sync();
  }

  static TRELLIS_DEVICE void forward(const Crew& crew, const StoredRow<T>& row, const Unknowns& v) {
    for (int first = 0; first < row.n(); first += warp_width) {
      const int rows = smaller(warp_width, row.n() - first);
      if (crew.warp == 0) solve_upper_tile(crew.lane, row, first, rows, v);
      crew.sync();
      pass_on(crew, row, first, rows, first + rows, row.n() + row.after() + row.fill(), v);
    }
  }

  /// The exchanges of a step come between its diagonal block and L_i,i-1.
  static TRELLIS_DEVICE void backward(const Crew& crew, const StoredRow<T>& row, const Unknowns& v) {
    for (int first = (row.n() - 1) / warp_width * warp_width; first >= 0; first -= warp_width) {
      const int rows = smaller(warp_width, row.n() - first);
      if (crew.warp == 0) solve_lower_tile(crew.lane, row, first, rows, v);
      crew.sync();
      if (first > 0) pass_on(crew, row, first, rows, 0, first, v);
    }
    if (row.pivots() != nullptr) {
      if (crew.warp == 0) undo_exchanges(crew.lane, row, v);
      crew.sync();
    }
    pass_on(crew, row, 0, row.n(), -row.before(), 0, v);
  }

  /// Subtracts the part of rows [first, first + rows) from the unknowns of columns [from, to).
  static TRELLIS_DEVICE void pass_on(const Crew& crew, const StoredRow<T>& row, int first, int rows, int from, int to,
                                     const Unknowns& v) {
    for (int c = from + crew.thread(); c < to; c += crew.threads()) {
      const T* column = row.column(c) + first;
      Values value = v[c];
      TRELLIS_DEVICE_NO_UNROLL
      for (int r = 0; r < rows; r += batch) {
        TRELLIS_DEVICE_UNROLL
        for (int j = 0; j < batch; ++j) {
          if (r + j < rows) value.subtract(column[r + j], v.own(first + r + j));
        }
      }
      v.set(c, value);
    }
    crew.sync();
  }

  static TRELLIS_DEVICE void solve_upper_tile(int lane, const StoredRow<T>& row, int first, int rows,
                                              const Unknowns& v) {
    const bool live = lane < rows;
    const int above = live ? lane : 0;
    const T* column = row.column(first + above) + first;
    const Divisor<T, true> over_pivot(column[above]);
    Values value = live ? v.own(first + lane) : Values{};
    TRELLIS_DEVICE_NO_UNROLL
    for (int r = 0; r < rows - 1; r += batch) {
      T entries[batch];
      TRELLIS_DEVICE_UNROLL
      for (int j = 0; j < batch; ++j) entries[j] = r + j < above ? column[r + j] : T{};
      TRELLIS_DEVICE_UNROLL
      for (int j = 0; j < batch; ++j) {
        const Values known = value.map([&](T own) { return shuffle(over_pivot(own), r + j); });
        if (r + j < above) value.subtract(entries[j], known);
      }
    }
    if (live) v.set(first + lane, value.map(over_pivot));
  }

  static TRELLIS_DEVICE void solve_lower_tile(int lane, const StoredRow<T>& row, int first, int rows,
                                              const Unknowns& v) {
    const bool live = lane < rows;
    const T* column = row.column(first + (live ? lane : 0)) + first;
    Values value = live ? v.own(first + lane) : Values{};
    TRELLIS_DEVICE_NO_UNROLL
    for (int r = rows - 1; r > 0; r -= batch) {
      T entries[batch];
      TRELLIS_DEVICE_UNROLL
      for (int j = 0; j < batch; ++j) entries[j] = r - j > lane ? column[r - j] : T{};
      TRELLIS_DEVICE_UNROLL
      for (int j = 0; j < batch; ++j) {
        const Values known = value.map([&](T own) { return shuffle(own, larger(r - j, 0)); });
        if (r - j > lane) value.subtract(entries[j], known);
      }
    }
    if (live) v.set(first + lane, value);
  }

  /// Composes half a warp's width of exchanges at a time, with a lane for the row at either end of each. Two lanes may
  /// have the same row to fill; they then write the same value.
  static TRELLIS_DEVICE void undo_exchanges(int lane, const StoredRow<T>& row, const Unknowns& v) {
    constexpr int half = warp_width / 2;
    for (int first = (row.n() - 1) / half * half; first >= 0; first -= half) {
      const int count = smaller(half, row.n() - first);
      const int k = lane % half;
      const int partner = k < count ? row.pivots()[first + k] : 0;
      const int to = lane < half ? first + k : partner;
      int from = to;
      for (int step = 0; step < count; ++step) {
        const int other = shuffle(partner, step);
        from = from == first + step ? other : from == other ? first + step : from;
      }
      const bool moves = k < count && from != to;
      const Values value = moves ? v[from] : Values{};
      sync_warp();
      if (moves) v.set(to, value);
      sync_warp();
    }
  }
};

}  // namespace trellis::detail::gpu
