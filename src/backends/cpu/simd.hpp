#pragma once

// Vectors of the processor's width, on the compiler's vector extensions. A complex number takes two adjacent lanes.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstring>
#include <type_traits>
#include <utility>

#include "backends/cpu/processor.hpp"
#include "numerics/scalar.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

template <class T>
using Vector = std::conditional_t<std::is_same_v<RealOf<T>, float>, FloatVector, DoubleVector>;

/// The narrowest vector that holds so many real numbers. Every processor has those of 16 bytes.
template <class R, int Count = 1>
using ShortVector = typename SizedVector<R, std::max(static_cast<int>(std::bit_ceil(Count * sizeof(R))), 16)>::type;

/// The result of comparing two vectors: all bits of a lane are set where it holds.
template <class T>
using Mask = decltype(Vector<T>{} < Vector<T>{});

/// The number of values of T in a vector.
template <class T>
inline constexpr int width = vector_bytes / bytes_of<T>;

template <class V>
using LaneOf = std::remove_cvref_t<decltype(V{}[0])>;
template <class V>
inline constexpr int lanes_of = bytes_of<V> / bytes_of<LaneOf<V>>;

/// A plain array whose size is signed, like every index here.
template <class T, Index Size>
using Array = T[static_cast<std::size_t>(Size)];

/// For n >= 0. Unsigned division by a power of two is a plain shift.
constexpr Index divide_up(Index n, Index step) {
  return static_cast<Index>(static_cast<std::uint64_t>(n + step - 1) / static_cast<std::uint64_t>(step));
}
constexpr Index round_up(Index n, Index step) { return divide_up(n, step) * step; }

/// A constant as a value, to pass to a generic lambda.
template <int I>
using Fixed = std::integral_constant<int, I>;

/// Calls body(Fixed<0>{}) .. body(Fixed<Count - 1>{}).
template <int Count, class Body>
TRELLIS_INLINE void for_each_fixed(const Body& body) {
  [&]<int... I>(std::integer_sequence<int, I...>)
      TRELLIS_INLINE_LAMBDA { (body(Fixed<I>{}), ...); }(std::make_integer_sequence<int, Count>{});
}

template <bool Unrolled, class Body>
TRELLIS_INLINE void for_range(int first, int end, int step, const Body& body) {
  if constexpr (Unrolled) {
    TRELLIS_UNROLL
    for (int i = first; i < end; i += step) body(i);
  } else {
    TRELLIS_NO_UNROLL
    for (int i = first; i < end; i += step) body(i);
  }
}

/// Calls body(Fixed<n>{}), for n from 1 to Most.
template <int Most, class Body>
TRELLIS_INLINE void with_fixed(Index n, const Body& body) {
  if constexpr (Most > 1) {
    if (n < Most) return with_fixed<Most - 1>(n, body);
  }
  body(Fixed<Most>{});
}

/// The vector whose lane l is value(l).
template <class V, class Value>
TRELLIS_INLINE V generate(const Value& value) {
  return [&]<int... L>(std::integer_sequence<int, L...>)
             TRELLIS_INLINE_LAMBDA { return V{value(L)...}; }(std::make_integer_sequence<int, lanes_of<V>>{});
}

template <class R>
TRELLIS_INLINE Vector<R> splat(R value) {
  return value - Vector<R>{};
}

/// `first` for the first value of a vector of T, and counting up from there.
template <class T>
TRELLIS_INLINE Vector<T> positions(Index first = 0) {
  constexpr int parts = is_complex<T> ? 2 : 1;
  const auto steps = generate<Vector<T>>([](int lane) {
    const int position = lane / parts;
    return static_cast<RealOf<T>>(position);
  });
  return steps + static_cast<RealOf<T>>(first);
}

template <class T>
TRELLIS_INLINE Vector<T> load(const T* from) {
  Vector<T> v;
  std::memcpy(&v, from, sizeof v);
  return v;
}

template <class T>
TRELLIS_INLINE void store(T* to, Vector<T> v) {
  std::memcpy(static_cast<void*>(to), &v, sizeof v);
}

template <class V>
TRELLIS_INLINE V absolute(V v) {
  using M = decltype(v < V{});
  return reinterpret_cast<V>(reinterpret_cast<M>(v) & ~reinterpret_cast<M>(-V{}));
}

/// The greater in each lane; `b` where either is NaN.
template <class V>
TRELLIS_INLINE V greater(V a, V b) {
  return a > b ? a : b;
}

/// The vector of these lanes, which count through `a` and then `b`.
template <int... Lane, class V>
TRELLIS_INLINE V pick_lanes(V a, V b) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, Lane...);
#else
  return __builtin_shuffle(a, b, decltype(a < b){Lane...});
#endif
}

/// Exchanges lanes that are `Distance` apart.
template <int Distance, class V>
TRELLIS_INLINE V exchange_lanes(V v) {
  return [&]<int... L>(std::integer_sequence<int, L...>) TRELLIS_INLINE_LAMBDA {
    return pick_lanes<(L ^ Distance)...>(v, v);
  }(std::make_integer_sequence<int, lanes_of<V>>{});
}

/// Combines all lanes, and leaves the result in each.
template <int Distance = 1, class V, class Combine>
TRELLIS_INLINE V reduce_lanes(V v, const Combine& combine) {
  if constexpr (Distance < lanes_of<V>) {
    return reduce_lanes<2 * Distance>(combine(v, exchange_lanes<Distance>(v)), combine);
  } else {
    return v;
  }
}

template <class V>
TRELLIS_INLINE V greatest_lane(V v) {
  return reduce_lanes(v, [](V a, V b) { return greater(a, b); });
}

/// `magnitude` of each value, in both lanes of a complex one.
template <class T>
TRELLIS_INLINE Vector<T> magnitudes(Vector<T> v) {
  if constexpr (is_complex<T>) {
    return absolute(v) + exchange_lanes<1>(absolute(v));
  } else {
    return absolute(v);
  }
}

/// Each complex value times i.
template <class V>
TRELLIS_INLINE V quarter_turn(V v) {
  using M = Mask<LaneOf<V>>;
  const V signs = generate<V>([](int lane) { return lane % 2 == 0 ? -LaneOf<V>{} : LaneOf<V>{}; });
  return reinterpret_cast<V>(reinterpret_cast<M>(exchange_lanes<1>(v)) ^ reinterpret_cast<M>(signs));
}

template <class T>
TRELLIS_INLINE Vector<T> scaled(Vector<T> v, T a) {
  if constexpr (is_complex<T>) {
    return v * a.re + quarter_turn(v) * a.im;
  } else {
    return v * a;
  }
}

/// c - v a.
template <class T>
TRELLIS_INLINE Vector<T> minus_scaled(Vector<T> c, Vector<T> v, T a) {
  if constexpr (is_complex<T>) {
    return c - v * a.re - quarter_turn(v) * a.im;
  } else {
    return c - v * a;
  }
}

/// Transposes a square of values of T, by exchanging ever smaller off-diagonal squares.
template <class T, int Half = width<T> / 2>
TRELLIS_INLINE void transpose(Vector<T>* square) {
  if constexpr (Half > 0) {
    constexpr int all = lanes_of<Vector<T>>;
    constexpr int run = Half * all / width<T>;
    const auto exchange = [&]<int... L>(int i, std::integer_sequence<int, L...>) TRELLIS_INLINE_LAMBDA {
      const Vector<T> a = square[i];
      const Vector<T> b = square[i + Half];
      square[i] = pick_lanes<((L & run) != 0 ? all + L - run : L)...>(a, b);
      square[i + Half] = pick_lanes<((L & run) != 0 ? all + L : L + run)...>(a, b);
    };
    TRELLIS_UNROLL
    for (int i = 0; i < width<T>; ++i) {
      if ((i & Half) == 0) exchange(i, std::make_integer_sequence<int, all>{});
    }
    transpose<T, Half / 2>(square);
  }
}

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
