#pragma once

// The kernels of an ArrowBorder.

#include "methods/bordered/border.hpp"
#include "runtime/by_unknown.hpp"

namespace trellis::detail::border_steps {

/// A stretch is of the merged geometry.
template <class T>
struct LoadSpikes {
  Arrow<T> M;
  Block<T> right;
  Block<T> bottom;  ///< Null for a Hermitian matrix.

  TRELLIS_INLINE void operator()(const Geometry& /*merged*/, const Comb& at, std::int64_t column) const {
    const bool inside = column < M.width(at.s);
    const auto load = [&](const Block<T>& to, const Input<T>& from) {
      at.each([&](std::int64_t r) { to(at.origin + r, column) = inside ? from(r, column) : T{}; });
    };
    const Input<T> rows = transpose_of(M.bottom(at.s));
    load(right, M.is_hermitian ? rows.conjugated() : Input<T>(M.right(at.s)));
    if (!M.is_hermitian) load(bottom, rows);
  }
};

/// Over a comb, with p and q from the system's first unknown on.
template <class T>
TRELLIS_INLINE BorderSum<T> sum_products(const Input<T>& p, const T* q, const Comb& at) {
  BorderSum<T> all;
  at.each([&](std::int64_t r) {
    const Precise<T> a = precise(p(r, 0));
    const Precise<T> b = precise(q[r]);
    all.join({a * b, magnitude(a) * magnitude(b), magnitude(b), static_cast<int>(r)});
  });
  return all;
}

template <class T>
struct SubtractFromCorner {
  using Value = BorderSum<T>;

  Arrow<T> M;
  Input<T> P;
  Block<T> Q;
  MatrixAccess<T> S;
  Block<Value> sums;

  TRELLIS_INLINE bool has(std::int64_t s, int r, std::int64_t c) const {
    return M.is_hermitian ? c <= r : c < S.geometry.size(s, 0);
  }

  TRELLIS_INLINE void add(Value& value, const Comb& at, int r, std::int64_t c) const {
    if (!has(at.s, r, c)) return;
    value = sum_products(P.from(at.origin, r), &Q(at.origin, c), at);
    if (r > 0 || M.is_hermitian) return;
    const Block<const T> right = M.right(at.s);
    double most = 0;
    at.each([&](std::int64_t u) {
      most = magnitude(precise(right(u, c))) > most ? magnitude(precise(right(u, c))) : most;
    });
    value.in_right = most;
  }

  TRELLIS_INLINE void finish(Value value, std::int64_t s, int r, std::int64_t c) const {
    if (!has(s, r, c)) return;
    const Precise<T> given = precise(M.corner(s)(r, c));
    writable(S.diagonal(s, 0))(r, c) = convert<T>(given - value.sum);
    value.terms += magnitude(given);
    sums(first_unknown_of(S.geometry, s) + r, c) = value;
  }
};

template <class T>
struct Project {
  using Value = BorderSum<T>;

  Geometry corners;
  Input<T> P;
  BorderVectors<T> v;

  TRELLIS_INLINE void add(Value& value, const Comb& at, int k, std::int64_t column) const {
    value.sum = sum_products(P.from(at.origin, k), &v.core.values(at.origin, column), at).sum;
  }

  TRELLIS_INLINE void finish(const Value& value, std::int64_t s, int k, std::int64_t column) const {
    T& entry = v.border.at(corners, s, 0)(k, column);
    entry = convert<T>(precise(entry) - value.sum);
  }
};

template <class T>
struct Expand {
  Geometry corners;
  Block<T> P;
  BorderVectors<T> v;

  TRELLIS_INLINE void operator()(const Geometry& /*merged*/, const Comb& at, std::int64_t column) const {
    const Block<T> known = v.border.at(corners, at.s, 0);
    T* const own = &v.core.values(at.origin, column);
    for (int k = 0; k < corners.size(at.s, 0); ++k) {
      const T factor = known(k, column);
      at.each([&](std::int64_t r) { own[r] = minus_product(own[r], P(at.origin + r, k), factor); });
    }
  }
};

/// Between the user's vectors and one of their parts, which is dense. `Value` is const to gather.
template <class Value>
struct MovePart {
  Geometry whole;
  VectorAccess<Value> vectors;
  Block<std::remove_const_t<Value>> part;
  bool is_border;

  TRELLIS_INLINE void operator()(const Geometry& /*geometry*/, const Comb& at, std::int64_t column) const {
    const Block<Value> own = vectors.at(whole, at.s, is_border ? whole.rows(at.s) - 1 : at.i);
    at.each([&](std::int64_t r) {
      if constexpr (std::is_const_v<Value>) {
        part(at.origin + r, column) = own(r, column);
      } else {
        own(r, column) = part(at.origin + r, column);
      }
    });
  }
};

/// A stretch is of the corners.
template <class T>
struct PlaceUnits {
  Geometry whole;
  VectorAccess<T> units;

  TRELLIS_INLINE void operator()(const Geometry& /*corners*/, const Stretch& at, std::int64_t /*column*/) const {
    for (int r = at.first; r < at.end; ++r) units.at(whole, at.s, whole.rows(at.s) - 1)(r, r) = from_real<T>(1);
  }
};

/// Writes the last columns of the inverse, or of its transpose, to G. A stretch is of the whole.
template <class T>
struct WriteBorder {
  Arrow<T> G;
  Block<T> columns;
  bool transposed;

  TRELLIS_INLINE void operator()(const Geometry& whole, const Stretch& at, std::int64_t column) const {
    const bool is_corner = at.i == whole.rows(at.s) - 1;
    if (column >= G.width(at.s) || (is_corner && transposed)) return;
    const std::int64_t first = at.origin - first_unknown_of(whole, at.s);
    const Block<T> to = writable(is_corner    ? G.corner(at.s)
                                 : transposed ? transpose_of(G.bottom(at.s)).from(first, 0)
                                              : G.right(at.s).from(first, 0));
    for (int r = at.first; r < at.end; ++r) to(r, column) = columns(at.origin + r, column);
  }
};

}  // namespace trellis::detail::border_steps
