#pragma once

// A block that is only read, as it is or transposed, conjugated or both.

#include <cstdint>

#include <trellis/tridiagonal/detail/arithmetic.hpp>

namespace trellis::detail {

template <class T>
TRELLIS_INLINE Block<T> transpose_of(const Block<T>& block) {
  return {block.data, block.column_stride, block.row_stride};
}

template <class T>
TRELLIS_INLINE RealOf<T> real_part(T a) {
  if constexpr (is_complex<T>) {
    return a.real();
  } else {
    return a;
  }
}

/// With no data it stands for zeros, where a step allows that.
template <class T>
struct Input {
  const T* data = nullptr;
  std::int64_t row_stride = 1;
  std::int64_t column_stride = 0;
  bool is_conjugated = false;

  Input() = default;
  template <class Value>
  TRELLIS_INLINE Input(const Block<Value>& block, bool conjugated = false)
      : data(block.data), row_stride(block.row_stride), column_stride(block.column_stride), is_conjugated(conjugated) {}

  TRELLIS_INLINE Block<const T> stored() const { return {data, row_stride, column_stride}; }

  TRELLIS_INLINE T operator()(std::int64_t r, std::int64_t c) const {
    const T value = stored()(r, c);
    if constexpr (requires { value.imag(); }) {
      return {value.real(), is_conjugated ? -value.imag() : value.imag()};
    } else {
      return value;
    }
  }

  TRELLIS_INLINE Input from(std::int64_t r, std::int64_t c) const {
    return {data != nullptr ? stored().from(r, c) : stored(), is_conjugated};
  }
  TRELLIS_INLINE Input transposed() const { return {transpose_of(stored()), is_conjugated}; }
  TRELLIS_INLINE Input conjugated() const { return {stored(), !is_conjugated}; }
  TRELLIS_INLINE Input adjoint() const { return transposed().conjugated(); }

  /// A square of size n with its rows and columns in the opposite order, which makes a lower triangle an upper one.
  TRELLIS_INLINE Input reversed(int n) const {
    return {Block<const T>{from(n - 1, n - 1).data, -row_stride, -column_stride}, is_conjugated};
  }
};

template <class T>
TRELLIS_INLINE Input<T> adjoint_of(const Block<T>& block) {
  return Input<T>(block).adjoint();
}

/// The first n columns in the opposite order.
template <class T>
TRELLIS_INLINE Block<T> reversed_columns(const Block<T>& block, int n) {
  return {block.from(0, n - 1).data, block.row_stride, -block.column_stride};
}

}  // namespace trellis::detail
