#pragma once

// The dense steps of portable/steps.hpp for one thread of the host.

#include "backends/cpu/dense_tiles.hpp"
#include "backends/portable/steps.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

using portable::Divisor;
using portable::Extents;

/// What the steps on scalars and those on packs share.
template <class Value>
class ThreadSteps {
 public:
  static constexpr bool fetches_to_write = true;

  template <class Body>
  TRELLIS_INLINE void for_each_place(int rows, int columns, const Body& body) const {
    for (int c = 0; c < columns; ++c) {
      for (int r = 0; r < rows; ++r) body(r, c);
    }
  }

  template <class Weigh>
  TRELLIS_INLINE unsigned greatest(int count, const Weigh& value) const {
    unsigned most = 0;
    for (int k = 0; k < count; ++k) most = std::max(most, value(k));
    return most;
  }

  void expect(const Value* first, Index count) { expected_.add(first, count * bytes_of<Value>); }
  void expect_to_write(const Value* first, Index count) { expect(first, count); }

 protected:
  Expected expected_;
};

/// Vectors run down the columns. Rows that have gaps, or are too few for a vector, go through the stack.
template <class T>
class DenseSteps : public ThreadSteps<T> {
 public:
  void copy(const Block<T>& to, const Input<T>& from, int rows, int columns) const;
  void subtract(const Block<T>& out, const Input<T>& from, const Input<T>& left, const Input<T>& right,
                const Extents& extents);
  void divide(const Block<T>& X, const Input<T>& triangle, Divisor kind, int rows, int n);
  void factor(const CholeskyPanel<T>& panel);

 private:
  /// So many columns of a tile's rows stay in the first cache.
  static constexpr int staged_columns = 96;

  struct Staged;

  void subtract_staged(const Block<T>& out, const Input<T>& from, const Input<T>& left, const Input<T>& right,
                       const Extents& extents);
  void divide_by_upper(const Block<T>& X, const Input<T>& U, Divisor kind, int rows, int n);
};

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
