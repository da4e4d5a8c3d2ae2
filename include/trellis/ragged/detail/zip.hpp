// Element-by-element work on two views of equal shape, as one flat loop wherever their storage allows.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <string>
#include <trellis/ragged/detail/checks.hpp>
#include <trellis/ragged/detail/traverse.hpp>

namespace trellis::detail {

/// operation(a's element, b's element), by position in two arrays.
template <class A, class B, class Operation>
struct ZipFlat {
  A* a;
  B* b;
  Operation operation;
  KOKKOS_FORCEINLINE_FUNCTION decltype(auto) operator()(std::int64_t i) const { return operation(a[i], b[i]); }
};

/// The same by block and indices.
template <class A, class B, class Operation>
struct ZipBlocks {
  A a;
  B b;
  Operation operation;
  KOKKOS_FORCEINLINE_FUNCTION decltype(auto) operator()(std::int64_t block,
                                                        const typename A::Form::Indices& index) const {
    // The shapes are equal, so one table serves both.
    return operation(a[block][index], b.placement.block(a.shape, block)[index]);
  }
};

template <class A, class B, class Operation>
ZipFlat<A, const B, Operation> zip_flat(A* a, const B* b, const Operation& operation) {
  return {a, b, operation};
}

template <class A, class B, class Operation>
ZipBlocks<A, B, Operation> zip_blocks(const A& a, const B& b, const Operation& operation) {
  return {a, b, operation};
}

/// Gives a GPU thread several elements, a tile's width apart: with one each, starting the threads limits the rate.
template <class Body>
struct Coarsened {
  static constexpr std::int64_t width = 256;
  static constexpr std::int64_t depth = 4;
  std::int64_t count;
  Body body;

  std::int64_t threads() const { return (count + width * depth - 1) / (width * depth) * width; }
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t thread) const {
    const std::int64_t first = thread / width * (width * depth) + thread % width;
    for (std::int64_t k = 0; k < depth; ++k) {
      if (first + k * width < count) body(first + k * width);
    }
  }
};

template <class Exec, class Body>
void flat_for(const std::string& label, const Exec& exec, std::int64_t count, const Body& body) {
  if constexpr (is_host_space<Exec>) {
    range_for(label, exec, count, body);
  } else {
    const Coarsened<Body> coarsened{count, body};
    range_for(label, exec, coarsened.threads(), coarsened);
  }
}

/// Calls operation(element of `to`, element of `from`) at all indices. For one operand, pass it twice.
template <class Exec, class To, class From, class Operation>
void zip(const char* call, const Exec& exec, const To& to, const From& from, const Operation& operation) {
  const Region region(call);
  if constexpr (same_order<To, From>) {
    if (is_dense(to) && is_dense(from)) {
      return flat_for(call, exec, to.size(), zip_flat(to.data(), from.data(), operation));
    }
  }
  if constexpr (!same_order<To, From> || !is_packed<To>) {
    traverse(call, exec, to.impl_blocks(), zip_blocks(to.impl_blocks(), from.impl_const_blocks(), operation));
  }
}

template <class T>
struct SetTo {
  T value;
  KOKKOS_FORCEINLINE_FUNCTION void operator()(T& element, const T&) const { element = value; }
};

template <class Exec, class View>
void fill_view(const Exec& exec, const View& view, const typename View::value_type& value) {
  zip("trellis::fill", exec, view, view, SetTo<typename View::value_type>{value});
}

}  // namespace trellis::detail
