#pragma once

// Matrix stretching (J. F. Grcar, 1990) makes a bordered system block tridiagonal. Block row I of the result has the
// unknowns x_I of a group of block rows, a copy y_I of the border's, and the sum t_I of the border's rows so far:
//   A x + right_I y_I = f_I,   sigma (y_I - y_I+1) = 0,   tau (t_I - t_I-1) - bottom_I x_I = 0.
// In the last, the border's own equations take the place of the copy's: tau t_I-1 + bottom_I x_I + corner y_I = g.
// Eliminating the other copies and the sums gives back the matrix, so this serves its transpose too. The glue sigma and
// tau is the 1-norm of each column and row of the border, rounded to a power of two.

#include "numerics/determinant.hpp"
#include "numerics/precise.hpp"
#include "runtime/by_unknown.hpp"
#include "storage/arrow_rows.hpp"
#include "storage/packed.hpp"

namespace trellis::detail::stretching {

/// How the block rows of one system are grouped. A group has about twice the border's unknowns, which costs least.
struct Groups {
  const Geometry& whole;
  std::int64_t s;
  std::int64_t rows;
  int width;
  std::int64_t length = 1;

  TRELLIS_INLINE Groups(const Geometry& its_whole, std::int64_t system)
      : whole(its_whole), s(system), rows(whole.rows(s) - 1), width(whole.size(s, rows)) {
    const std::int64_t wanted = 2 * std::int64_t{width} * rows / (whole.unknowns(s) - width + 1);
    if (wanted > 1) length = wanted;
  }

  TRELLIS_INLINE std::int64_t count() const { return rows > 0 ? (rows + length - 1) / length : 1; }
  TRELLIS_INLINE std::int64_t first_row(std::int64_t group) const {
    return group * length < rows ? group * length : rows;
  }
  /// Counted within the system.
  TRELLIS_INLINE std::int64_t first_unknown(std::int64_t group) const {
    return offset_in_system(whole, s, first_row(group));
  }
  TRELLIS_INLINE int unknowns(std::int64_t group) const {
    return static_cast<int>(first_unknown(group + 1) - first_unknown(group));
  }
  TRELLIS_INLINE std::int64_t size(std::int64_t group) const { return unknowns(group) + 2 * std::int64_t{width}; }

  /// Where unknown c of block row j is in its group.
  TRELLIS_INLINE int place(std::int64_t j, int c) const {
    return static_cast<int>(offset_in_system(whole, s, j) - first_unknown(j / length)) + c;
  }

  /// The opposite. The copies and sums count as the border's unknowns.
  TRELLIS_INLINE Place origin(std::int64_t group, int r) const {
    if (r >= unknowns(group)) return {s, rows, (r - unknowns(group)) % width};
    std::int64_t i = first_row(group);
    for (; r >= whole.size(s, i); ++i) r -= whole.size(s, i);
    return {s, i, r};
  }
};

/// Enough for any choice of systems.
struct Bounds {
  std::int64_t unknowns = 0;
  std::int64_t largest_block = 0;

  TRELLIS_INLINE void join(const Bounds& other) {
    unknowns += other.unknowns;
    largest_block = other.largest_block > largest_block ? other.largest_block : largest_block;
  }
};

struct MeasureGroups {
  Geometry whole;

  TRELLIS_INLINE void operator()(std::int64_t s, Bounds& bounds) const {
    const Groups groups(whole, s);
    for (std::int64_t group = 0; group < groups.count() && groups.width > 0; ++group)
      bounds.join({groups.size(group), groups.size(group)});
  }
};

struct CountGroups {
  Geometry whole;
  const bool* accepted;

  TRELLIS_INLINE std::int64_t operator()(std::int64_t s) const { return accepted[s] ? 0 : Groups(whole, s).count(); }
};

struct GroupSize {
  Geometry whole;
  Offsets first_group;

  TRELLIS_INLINE std::int64_t operator()(std::int64_t group) const {
    const std::int64_t s = index_of(first_group, whole.num_systems, group);
    return Groups(whole, s).size(group - first_group[s]);
  }
};

/// The exponents of sigma and tau.
struct Glue {
  Geometry corners;
  int* exponents;

  TRELLIS_INLINE int& of(std::int64_t s, int k, bool is_row) const {
    return exponents[2 * (first_unknown_of(corners, s) + k) + (is_row ? 1 : 0)];
  }
};

/// A reduction in pieces. Its column 0 is for the columns of the border, and 1 for the rows.
template <class T>
struct ChooseGlue {
  struct Value {
    double sum = 0;

    TRELLIS_INLINE void join(const Value& other) { sum += other.sum; }
  };

  Arrow<T> M;
  Glue glue;

  TRELLIS_INLINE void add(Value& value, const Comb& at, int k, std::int64_t column) const {
    const Block<const T> line = column == 0 ? M.right(at.s) : transpose_of(M.bottom(at.s));
    at.each([&](std::int64_t r) { value.sum += magnitude(precise(line(r, k))); });
  }

  TRELLIS_INLINE void finish(Value value, std::int64_t s, int k, std::int64_t column) const {
    const Block<const T> line = column == 0 ? M.corner(s) : transpose_of(M.corner(s));
    for (int r = 0; r < M.width(s); ++r) value.sum += magnitude(precise(line(r, k)));
    constexpr double most = largest<RealOf<T>> / 8;
    glue.of(s, k, column == 1) = value.sum > 0 ? exponent_of(value.sum < most ? value.sum : most) + 1 : 0;
  }
};

/// A stretch is of the stretched matrix S.
template <class T>
struct StretchMatrix {
  Arrow<T> M;
  Glue glue;
  MatrixAccess<T> S;

  TRELLIS_INLINE void operator()(const Geometry& stretched, const Stretch& at, std::int64_t /*column*/) const {
    const Groups groups(M.whole, at.s);
    const int n = groups.unknowns(at.i);
    for (int r = at.first; r < at.end; ++r) {
      const auto entry = [&](std::int64_t group, int c) -> T& { return writable(S.block(at.s, at.i, group))(r, c); };
      for (std::int64_t group = at.i - 1; group <= at.i + 1; ++group) {
        for (int c = 0; c < stretched.size(at.s, group); ++c) entry(group, c) = T{};
      }
      const Place own = groups.origin(at.i, r);
      if (r >= n) {
        write_glue(groups, at.i, own.r, r >= n + groups.width, entry);
        continue;
      }
      for_each_in_row(M, false, at.s, own.i, own.r, [&](std::int64_t j, int c, T value) {
        (j == groups.rows ? entry(at.i, n + c) : entry(j / groups.length, groups.place(j, c))) = value;
      });
    }
  }

  template <class Entry>
  TRELLIS_INLINE void write_glue(const Groups& groups, std::int64_t group, int k, bool is_sum,
                                 const Entry& entry) const {
    const std::int64_t s = groups.s;
    const int n = groups.unknowns(group);
    const bool is_last = group + 1 == groups.count();
    const auto power = [&](bool is_row) {
      return from_real<T>(static_cast<RealOf<T>>(shifted(1.0, glue.of(s, k, is_row))));
    };
    if (is_sum) entry(group, n + groups.width + k) = power(true);
    if (!is_sum && !is_last) {
      entry(group, n + k) = power(false);
      entry(group + 1, groups.unknowns(group + 1) + k) = -power(false);
    }
    if (is_sum == is_last) return;
    const Block<const T> row = M.bottom(s).from(k, groups.first_unknown(group));
    for (int c = 0; c < n; ++c) entry(group, c) = is_last ? row(0, c) : -row(0, c);
    if (group > 0)
      entry(group - 1, groups.unknowns(group - 1) + groups.width + k) = is_last ? power(true) : -power(true);
    for (int c = 0; c < groups.width && is_last; ++c) entry(group, n + c) = M.corner(s)(k, c);
  }
};

/// Between the user's vectors and the stretched ones. `Value` is const to gather.
template <class Value>
struct StretchVectors {
  using T = std::remove_const_t<Value>;

  Geometry whole;
  VectorAccess<Value> vectors;
  Block<T> stretched;

  TRELLIS_INLINE void operator()(const Geometry& /*geometry*/, const Stretch& at, std::int64_t column) const {
    const Groups groups(whole, at.s);
    const int own = groups.unknowns(at.i) + (at.i + 1 == groups.count() ? groups.width : 0);
    for (int r = at.first; r < at.end; ++r) {
      const Place place = groups.origin(at.i, r);
      if constexpr (std::is_const_v<Value>) {
        stretched(at.origin + r, column) = r < own ? vectors.at(whole, at.s, place.i)(place.r, column) : T{};
      } else if (r < own) {
        vectors.at(whole, at.s, place.i)(place.r, column) = stretched(at.origin + r, column);
      }
    }
  }
};

/// From the selected inverse of the stretched matrix to the blocks of G.
template <class T>
struct ShrinkInverse {
  Geometry whole;
  MatrixAccess<T> stretched;
  MatrixAccess<T> G;

  TRELLIS_INLINE void operator()(const Geometry& /*geometry*/, const Stretch& at, std::int64_t /*column*/) const {
    const Groups groups(whole, at.s);
    for (int r = at.first; r < at.end && r < groups.unknowns(at.i); ++r) {
      const Place own = groups.origin(at.i, r);
      for (std::int64_t j = own.i - 1; j <= own.i + 1; ++j) {
        for (int c = 0; c < G.geometry.size(at.s, j); ++c)
          writable(G.block(at.s, own.i, j))(own.r, c) =
              stretched.block(at.s, at.i, j / groups.length)(r, groups.place(j, c));
      }
    }
  }
};

// For these two an item is a system.

struct ShrinkOutcomes {
  Geometry whole;
  Geometry stretched;
  const Outcome* found;
  Outcome* outcomes;

  TRELLIS_INLINE void operator()(std::int64_t s) const {
    if (stretched.rows(s) == 0) return;
    Outcome outcome = found[s];
    if (outcome.block_row >= 0) {
      const Place place = Groups(whole, s).origin(outcome.block_row, outcome.row);
      outcome.block_row = place.i;
      outcome.row = place.r;
    }
    outcomes[s] = outcome;
  }
};

template <class T>
struct ShrinkDeterminants {
  Geometry stretched;
  Glue glue;
  const Determinant<T>* found;
  Determinant<T>* by_system;

  TRELLIS_INLINE void operator()(std::int64_t s) const {
    const std::int64_t groups = stretched.rows(s);
    if (groups == 0) return;
    std::int64_t exponent = 0;
    for (int k = 0; k < glue.corners.size(s, 0); ++k)
      exponent += (groups - 1) * glue.of(s, k, false) + groups * glue.of(s, k, true);
    by_system[s] = {found[s].log_magnitude - static_cast<double>(exponent) * log_of_two, found[s].phase};
  }
};

}  // namespace trellis::detail::stretching
