#pragma once

// Substitution with the factors that front.hpp describes, in place in x, a strip at a time. A x = b takes L forward
// and U backward; the transpose takes U' forward and L' backward; the conjugate transpose solves A' conj(x) = conj(b).
// The rows of x that a front touches are adjacent, so in each step x has the front's indices.

#include <Kokkos_Core.hpp>
#include <cstdint>

#include <trellis/tridiagonal/detail/in_kernel/crew.hpp>
#include <trellis/tridiagonal/detail/in_kernel/front.hpp>
#include <trellis/tridiagonal/detail/in_kernel/triangle.hpp>
#include <trellis/tridiagonal/transpose.hpp>

namespace trellis::detail::in_kernel {

/// `from` less the product of the first `count` entries of a row and of a column.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T minus_dot(T from, const Block<T>& row, const Block<T>& column, int count) {
  for (int k = 0; k < count; ++k) from = minus_product(from, row(0, k), column(k, 0));
  return from;
}

/// The four sweeps over one front. Each ends with a sync, if it wrote anything.
template <class Crew, class T>
struct Sweeps {
  const Crew& crew;
  Front<T> front;
  Block<T> x;
  std::int64_t columns;

  KOKKOS_FORCEINLINE_FUNCTION void forward_with_l() const {
    for (int first = 0; first < front.n; first += strip_width) {
      const int width = width_at(first);
      for_each_column([&](std::int64_t c) {
        for (int k = first; k < first + width; ++k) exchange(x(k, c), x(front.pivots[k], c));
        solve_triangle<Triangle::unit_lower>(front.left.top.from(first, first), width, x.from(first, c));
      });
      replace(first + width, front.n + front.m, [&](int r, std::int64_t c) {
        return minus_dot(x(r, c), front.left_row(r, first), x.from(first, c), width);
      });
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void backward_with_u() const {
    const int p = fill_columns();
    replace(0, front.n, [&](int r, std::int64_t c) {
      const T rest = minus_dot(x(r, c), front.middle.top.from(r, 0), x.from(front.n, c), front.m);
      return minus_dot(rest, front.right.top.from(r, 0), x.from(front.n + front.m, c), p);
    });
    for (int first = last_strip(); first >= 0; first -= strip_width) {
      const int width = width_at(first);
      for_each_column([&](std::int64_t c) {
        solve_triangle<Triangle::upper>(front.left.top.from(first, first), width, x.from(first, c));
      });
      replace(0, first, [&](int r, std::int64_t c) {
        return minus_dot(x(r, c), front.left.top.from(r, first), x.from(first, c), width);
      });
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void forward_with_transposed_u() const {
    const int end = front.n + front.m + fill_columns();
    for (int first = 0; first < front.n; first += strip_width) {
      const int width = width_at(first);
      for_each_column([&](std::int64_t c) {
        solve_triangle<Triangle::lower>(transposed(front.left.top.from(first, first)), width, x.from(first, c));
      });
      replace(first + width, end, [&](int r, std::int64_t c) {
        return minus_dot(x(r, c), transposed(front.top_from(r).from(first, 0)), x.from(first, c), width);
      });
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void backward_with_transposed_l() const {
    for (int first = last_strip(); first >= 0; first -= strip_width) {
      const int width = width_at(first);
      const int next = first + width;
      replace(first, next, [&](int r, std::int64_t c) {
        const T rest = minus_dot(x(r, c), transposed(front.left.top.from(next, r)), x.from(next, c), front.n - next);
        return minus_dot(rest, transposed(front.left.bottom.from(0, r)), x.from(front.n, c), front.m);
      });
      for_each_column([&](std::int64_t c) {
        solve_triangle<Triangle::unit_upper>(transposed(front.left.top.from(first, first)), width, x.from(first, c));
        for (int k = next - 1; k >= first; --k) exchange(x(k, c), x(front.pivots[k], c));
      });
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION int width_at(int first) const { return Kokkos::min(front.n - first, int{strip_width}); }
  KOKKOS_FORCEINLINE_FUNCTION int fill_columns() const { return front.has_fill() != 0 ? front.p : 0; }
  KOKKOS_FORCEINLINE_FUNCTION int last_strip() const {
    return (front.n + strip_width - 1) / strip_width * strip_width - strip_width;
  }

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_column(const Body& body) const {
    crew.for_each(columns, body);
    crew.sync();
  }

  /// Sets x(r, c) to value(r, c) in the rows [first, end). `value` must read no other row among those.
  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION void replace(int first, int end, const Value& value) const {
    if (first == end) return;
    for_each_place(crew, end - first, columns, [&](std::int64_t offset, std::int64_t c) {
      const int r = first + static_cast<int>(offset);
      x(r, c) = value(r, c);
    });
    crew.sync();
  }
};

template <class T>
struct Vectors {
  Block<const T> b;
  Block<T> x;
  std::int64_t rows;
  std::int64_t columns;
};

template <class Crew, class System, class T>
KOKKOS_FORCEINLINE_FUNCTION void sweep(const Crew& crew, const System& system, const Workspace<T>& work,
                                       const Vectors<T>& vectors, bool transposes) {
  T* fill = work.fill;
  std::int64_t unknown = 0;
  const auto sweeps_at = [&](std::int64_t i) -> Sweeps<Crew, T> {
    return {crew, front_of(system, i, fill, work.pivots + unknown + i), vectors.x.from(unknown, 0), vectors.columns};
  };
  for (std::int64_t i = 0; i < system.num_block_rows(); ++i) {
    const Sweeps<Crew, T> sweeps = sweeps_at(i);
    transposes ? sweeps.forward_with_transposed_u() : sweeps.forward_with_l();
    fill += sweeps.front.fill_entries();
    unknown += sweeps.front.n;
  }
  for (std::int64_t i = system.num_block_rows() - 1; i >= 0; --i) {
    fill -= std::int64_t{system.block_size(i)} * size_or_zero(system, i + 2);
    unknown -= system.block_size(i);
    const Sweeps<Crew, T> sweeps = sweeps_at(i);
    transposes ? sweeps.backward_with_transposed_l() : sweeps.backward_with_u();
  }
}

/// Syncs first and last. It writes nothing but x.
template <class Crew, class System, class T>
KOKKOS_INLINE_FUNCTION void substitute(const Crew& crew, const System& system, const Workspace<T>& work,
                                       const Vectors<T>& vectors, Transpose transpose) {
  crew.sync();
  const bool failed = work.notes->status != Status::ok;
  const bool conjugates = !is_real<T> && transpose == Transpose::conjugate;
  for_each_place(crew, vectors.rows, vectors.columns, [&](std::int64_t r, std::int64_t c) {
    const T value = vectors.b(r, c);
    vectors.x(r, c) = failed ? not_a_number<T>() : conjugates ? conjugate(value) : value;
  });
  crew.sync();
  if (failed || vectors.rows == 0 || vectors.columns == 0) return;
  sweep(crew, system, work, vectors, transpose != Transpose::none);
  if (conjugates) {
    for_each_place(crew, vectors.rows, vectors.columns,
                   [&](std::int64_t r, std::int64_t c) { vectors.x(r, c) = conjugate(vectors.x(r, c)); });
  }
  crew.sync();
}

}  // namespace trellis::detail::in_kernel
