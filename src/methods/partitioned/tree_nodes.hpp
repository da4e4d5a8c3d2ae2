#pragma once

// The shape of a ReflectionTree. Block rows 2k - 2 and 2k - 1 of a system form its pair k, for k = 1 .. M; pairs 0 and
// M + 1 are empty. The equations of block rows 2k - 1 and 2k have unknowns of the pairs k and k + 1 alone, and are
// called the link between them. Node k, with h the lowest bit of k, takes the links from pair k - h to k and from k to
// k + h. It eliminates pair k from them, which leaves one link from k - h to k + h, for its parent.

#include <cstdint>

#include <trellis/tridiagonal/detail/access.hpp>

namespace trellis::detail {

TRELLIS_INLINE std::int64_t count_pairs(std::int64_t block_rows) { return (block_rows + 1) / 2; }

/// The sizes of the two block rows of a pair.
struct Pair {
  std::int64_t k;
  int first;
  int second;

  TRELLIS_INLINE Pair(const Geometry& geometry, std::int64_t s, std::int64_t number)
      : k(number), first(geometry.size(s, 2 * k - 2)), second(geometry.size(s, 2 * k - 1)) {}

  TRELLIS_INLINE int width() const { return first + second; }
};

/// Its front has the columns of its own pair, then of the one before, then of the one after. Its rows stand for the
/// block rows of its own pair, the second of the one before, and the first of the one after.
struct TreeNode {
  std::int64_t s;
  Pair own;
  Pair before;
  Pair after;

  TRELLIS_INLINE TreeNode(const Geometry& geometry, std::int64_t system, std::int64_t k)
      : s(system),
        own(geometry, s, k),
        before(geometry, s, k - reach(k)),
        after(geometry, s,
              k + reach(k) <= count_pairs(geometry.rows(s)) ? k + reach(k) : count_pairs(geometry.rows(s)) + 1) {}

  TRELLIS_INLINE static std::int64_t reach(std::int64_t k) { return k & -k; }

  /// The node that leaves the link between two pairs that are not neighbours.
  TRELLIS_INLINE static std::int64_t between(std::int64_t from, std::int64_t to) {
    std::int64_t distance = 1;
    while (from + 2 * distance < to) distance *= 2;
    return from + distance;
  }

  TRELLIS_INLINE int width() const { return own.width(); }
  TRELLIS_INLINE int rows() const { return width() + before.second + after.first; }
  TRELLIS_INLINE int columns() const { return width() + before.width() + after.width(); }
};

/// The entries of one vector in two block rows. A block row that is empty or does not exist is never touched.
template <class T>
struct TwoBlockRows {
  T* first = nullptr;
  T* second = nullptr;
  int split = 0;
  std::int64_t stride = 0;

  TRELLIS_INLINE T& operator[](int r) const { return r < split ? first[r * stride] : second[(r - split) * stride]; }
};

template <class T>
struct SystemVector {
  const Geometry& geometry;
  const VectorAccess<T>& x;
  std::int64_t s;
  std::int64_t column;

  TRELLIS_INLINE TwoBlockRows<T> at(std::int64_t i, std::int64_t j) const {
    return {start_of(i), start_of(j), geometry.size(s, i), x.values.row_stride};
  }
  TRELLIS_INLINE TwoBlockRows<T> at(const Pair& pair) const { return at(2 * pair.k - 2, 2 * pair.k - 1); }

 private:
  TRELLIS_INLINE T* start_of(std::int64_t i) const {
    return geometry.size(s, i) > 0 ? &x.at(geometry, s, i)(0, column) : nullptr;
  }
};

/// The entries of one vector that the rows of a front stand for.
template <class T>
struct FrontVector {
  TwoBlockRows<T> own;
  TwoBlockRows<T> link;
  int width;

  TRELLIS_INLINE FrontVector(const SystemVector<T>& x, const TreeNode& node)
      : own(x.at(node.own)), link(x.at(2 * node.before.k - 1, 2 * node.after.k - 2)), width(node.width()) {}

  TRELLIS_INLINE T& operator[](int r) const { return r < width ? own[r] : link[r - width]; }
};

}  // namespace trellis::detail
