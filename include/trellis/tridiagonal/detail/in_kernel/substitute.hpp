#pragma once

// Substitution with the factors that front.hpp describes, in place in x, a strip at a time. A x = b takes L forward
// and U backward; the transpose takes U' forward and L' backward; the conjugate transpose solves A' conj(x) = conj(b).

#include <Kokkos_Core.hpp>
#include <cstdint>

#include <trellis/tridiagonal/detail/in_kernel/crew.hpp>
#include <trellis/tridiagonal/detail/in_kernel/environment.hpp>
#include <trellis/tridiagonal/detail/in_kernel/front.hpp>
#include <trellis/tridiagonal/detail/in_kernel/triangle.hpp>
#include <trellis/tridiagonal/transpose.hpp>

namespace trellis::detail::in_kernel {

/// y -= M v for one column, where M has `rows` adjacent entries in each of `Depth` columns, and y is contiguous.
template <int Depth, class T>
KOKKOS_FORCEINLINE_FUNCTION void subtract_columns(T* __restrict y, const T* __restrict M, std::int64_t step,
                                                  const Block<T>& v, int rows) {
  T known[std::size_t{Depth}];
  for (int k = 0; k < Depth; ++k) known[k] = v(k, 0);
  for (int r = 0; r < rows; ++r) {
    T sum = y[r];
    for (int k = 0; k < Depth; ++k) sum = minus_product(sum, M[r + k * step], known[k]);
    y[r] = sum;
  }
}

/// The four sweeps over one front. Each ends with a sync.
template <class Crew, class T>
struct Sweeps {
  const Crew& crew;
  Front<T> front;
  Block<T> x;  ///< From the front's first block row on.
  std::int64_t columns;
  std::int64_t gap = 0;  ///< After each block row of x.

  KOKKOS_FORCEINLINE_FUNCTION void forward(bool transposes) const {
    if (front.n > 0) transposes ? forward_with_transposed_u() : forward_with_l();
  }

  KOKKOS_FORCEINLINE_FUNCTION void backward(bool transposes) const {
    if (front.n > 0) transposes ? backward_with_transposed_l() : backward_with_u();
  }

  KOKKOS_FORCEINLINE_FUNCTION void forward_with_l() const {
    if (front.pivots != nullptr) exchange_rows(false);
    for (int first = 0; first < front.n; first += strip_width) {
      const int end = solve_strip<Triangle::unit_lower>(front.left.top, first);
      subtract(x.from(end, 0), front.left.top.from(end, first), x.from(first, 0), front.n - end, end - first);
    }
    subtract(next(), front.left.bottom, x, front.m, front.n);
  }

  KOKKOS_FORCEINLINE_FUNCTION void backward_with_u() const {
    subtract(x, front.middle.top, next(), front.n, front.m);
    subtract(x, front.right.top, beyond(), front.n, front.p);
    for (int first = last_strip(); first >= 0; first -= strip_width) {
      const int end = solve_strip<Triangle::upper>(front.left.top, first);
      subtract(x, front.left.top.from(0, first), x.from(first, 0), first, end - first);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void forward_with_transposed_u() const {
    const Block<T> U = transposed(front.left.top);
    for (int first = 0; first < front.n; first += strip_width) {
      const int end = solve_strip<Triangle::lower>(U, first);
      subtract(x.from(end, 0), U.from(end, first), x.from(first, 0), front.n - end, end - first);
    }
    subtract(next(), transposed(front.middle.top), x, front.m, front.n);
    subtract(beyond(), transposed(front.right.top), x, front.p, front.n);
  }

  KOKKOS_FORCEINLINE_FUNCTION void backward_with_transposed_l() const {
    const Block<T> L = transposed(front.left.top);
    subtract(x, transposed(front.left.bottom), next(), front.n, front.m);
    for (int first = last_strip(); first >= 0; first -= strip_width) {
      const int end = solve_strip<Triangle::unit_upper>(L, first);
      subtract(x, L.from(0, first), x.from(first, 0), first, end - first);
    }
    if (front.pivots != nullptr) exchange_rows(true);
  }

  /// The second and the third block row of x.
  KOKKOS_FORCEINLINE_FUNCTION Block<T> next() const { return after(x, front.n, front.m); }
  KOKKOS_FORCEINLINE_FUNCTION Block<T> beyond() const { return after(x.from(front.n, 0), front.m, front.p, 2); }

  KOKKOS_FORCEINLINE_FUNCTION Block<T> after(const Block<T>& from, int rows, int size, int gaps = 1) const {
    return {size > 0 ? from.from(rows, 0).data + gaps * gap : nullptr, x.row_stride, x.column_stride};
  }

  KOKKOS_FORCEINLINE_FUNCTION int last_strip() const { return (front.n - 1) / strip_width * strip_width; }

  /// The loop counts up either way. nvcc 13.0 ends one that counts down from n - 1 while 0 <= k < n after one pass.
  KOKKOS_FORCEINLINE_FUNCTION void exchange_rows(bool undoes) const {
    crew.for_each(columns, [&](std::int64_t c) {
      for (int step = 0; step < front.n; ++step) {
        const int k = undoes ? front.n - 1 - step : step;
        const int row = front.pivots[k];
        if (row != k) exchange(x(k, c), row < front.n ? x(row, c) : next()(row - front.n, c));
      }
    });
    crew.sync();
  }

  /// Solves with the triangle of `block` in the strip that starts at `first`, and returns where that ends.
  template <Triangle Kind>
  KOKKOS_FORCEINLINE_FUNCTION int solve_strip(const Block<T>& block, int first) const {
    const int width = Kokkos::min(front.n - first, int{strip_width});
    crew.for_each(columns,
                  [&](std::int64_t c) { solve_triangle<Kind>(block.from(first, first), width, x.from(first, c)); });
    crew.sync();
    return first + width;
  }

  /// y -= M v, where M has `rows` rows and `depth` columns.
  KOKKOS_FORCEINLINE_FUNCTION void subtract(const Block<T>& y, const Block<T>& M, const Block<T>& v, int rows,
                                            int depth) const {
    if (rows == 0 || depth == 0) return;
    if (!Crew::on_gpu && crew.size() == 1 && M.row_stride == 1 && y.row_stride == 1) {
      crew.for_each(columns, [&](std::int64_t c) { subtract_by_columns(&y(0, c), M, v.from(0, c), rows, depth); });
    } else {
      for_each_place(crew, rows, columns, [&](std::int64_t r, std::int64_t c) {
        T sum = y(r, c);
        if constexpr (Crew::on_gpu) {
          // A segment's loads are all in flight at once.
          for (int first = 0; first < depth; first += strip_width) {
            const Segment<T> row(transposed(M.from(r, first)), depth - first);
            const Segment<T> known(v.from(first, c), depth - first);
            TRELLIS_DEVICE_UNROLL
            for (int k = 0; k < strip_width; ++k) sum = minus_product(sum, row.values[k], known.values[k]);
          }
        } else {
          for (int k = 0; k < depth; ++k) sum = minus_product(sum, M(r, k), v(k, c));
        }
        y(r, c) = sum;
      });
    }
    crew.sync();
  }

  /// The same sums for one column of v, in loops that the host's compiler vectorizes.
  KOKKOS_FUNCTION static void subtract_by_columns(T* y, const Block<T>& M, const Block<T>& v, int rows, int depth) {
    constexpr int together = 4;
    int k = 0;
    for (; k + together <= depth; k += together)
      subtract_columns<together>(y, &M(0, k), M.column_stride, v.from(k, 0), rows);
    for (; k < depth; ++k) subtract_columns<1>(y, &M(0, k), 0, v.from(k, 0), rows);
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
    Front<T> front = front_of(system, i, fill, work.pivots + unknown + i);
    if (front.pivots[front.n] == 0) front.p = 0;
    return {crew, front, vectors.x.from(unknown, 0), vectors.columns};
  };
  for (std::int64_t i = 0; i < system.num_block_rows(); ++i) {
    sweeps_at(i).forward(transposes);
    fill += std::int64_t{system.block_size(i)} * size_or_zero(system, i + 2);
    unknown += system.block_size(i);
  }
  for (std::int64_t i = system.num_block_rows() - 1; i >= 0; --i) {
    fill -= std::int64_t{system.block_size(i)} * size_or_zero(system, i + 2);
    unknown -= system.block_size(i);
    sweeps_at(i).backward(transposes);
  }
}

/// Syncs first and last. It writes nothing but x.
template <class Crew, class System, class T>
KOKKOS_INLINE_FUNCTION void substitute(const Crew& crew, const System& system, const Workspace<T>& work,
                                       const Vectors<T>& vectors, Transpose transpose) {
  crew.sync();
  const bool failed = work.notes->status != Status::ok;
  const bool conjugates = is_complex<T> && transpose == Transpose::conjugate;
  for_each_place(crew, vectors.rows, vectors.columns, [&](std::int64_t r, std::int64_t c) {
    const T value = vectors.b(r, c);
    vectors.x(r, c) = conjugates ? conjugate(value) : value;
    if (failed) make_nan(vectors.x(r, c));
  });
  crew.sync();
  if (failed || vectors.rows == 0 || vectors.columns == 0) return;
  in_default_environment([&] { sweep(crew, system, work, vectors, transpose != Transpose::none); });
  if (conjugates) {
    for_each_place(crew, vectors.rows, vectors.columns,
                   [&](std::int64_t r, std::int64_t c) { vectors.x(r, c) = conjugate(vectors.x(r, c)); });
  }
  crew.sync();
}

template <class Crew, class T>
KOKKOS_FORCEINLINE_FUNCTION std::int64_t count_columns_not_finite(const Crew& crew, const Block<T>& v,
                                                                  std::int64_t rows, std::int64_t columns) {
  std::int64_t count = 0;
  for (std::int64_t c = 0; c < columns; ++c)
    count += crew.template greatest<int>(rows, [&](std::int64_t r) { return is_surely_finite(v(r, c)) ? 0 : 1; });
  return count;
}

/// `substitute`, which also fails the system if a finite column of b gives one of x that is not. The others always do.
template <class Crew, class System, class T>
KOKKOS_INLINE_FUNCTION Outcome substitute_and_check(const Crew& crew, const System& system, const Workspace<T>& work,
                                                    const Vectors<T>& vectors, Transpose transpose, Outcome outcome) {
  in_default_environment([&] {
    const std::int64_t excused = count_columns_not_finite(crew, vectors.b, vectors.rows, vectors.columns);
    substitute(crew, system, work, vectors, transpose);
    if (outcome.status != Status::ok) return;
    if (count_columns_not_finite(crew, vectors.x, vectors.rows, vectors.columns) > excused) {
      outcome = {Status::not_finite, true};
      crew.sync();
      for_each_place(crew, vectors.rows, vectors.columns,
                     [&](std::int64_t r, std::int64_t c) { make_nan(vectors.x(r, c)); });
    }
    crew.sync();
  });
  return outcome;
}

}  // namespace trellis::detail::in_kernel
