#include "grids/loops.hpp"

#include <cmath>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

namespace trellis::bench {
namespace {

using Index = std::int64_t;

/// `width` lines that lie side by side, with their rows `stride` apart. Those of `u` are `u_stride` apart.
KOKKOS_INLINE_FUNCTION void thomas(const double* __restrict__ a, const double* __restrict__ d,
                                   const double* __restrict__ c, double* __restrict__ x, double* __restrict__ u,
                                   Index rows, Index stride, Index u_stride, Index width) {
  for (Index s = 0; s < width; ++s) {
    const double inverse = 1 / d[s];
    u[s] = c[s] * inverse;
    x[s] *= inverse;
  }
  for (Index i = 1; i < rows; ++i) {
    for (Index s = 0, k = i * stride; s < width; ++s, ++k) {
      const double inverse = 1 / (d[k] - a[k] * u[(i - 1) * u_stride + s]);
      u[i * u_stride + s] = c[k] * inverse;
      x[k] = (x[k] - a[k] * x[k - stride]) * inverse;
    }
  }
  for (Index i = rows - 2; i >= 0; --i) {
    for (Index s = 0, k = i * stride; s < width; ++s, ++k) x[k] -= u[i * u_stride + s] * x[k + stride];
  }
}

/// The same from factors: for each row a, the inverse of the pivot, and u.
KOKKOS_INLINE_FUNCTION void substitute(const double* __restrict__ factors, double* __restrict__ x, Index rows,
                                       Index stride, Index width) {
  for (Index s = 0; s < width; ++s) x[s] *= factors[1];
  for (Index i = 1; i < rows; ++i) {
    for (Index k = i * stride; k < i * stride + width; ++k)
      x[k] = (x[k] - factors[3 * i] * x[k - stride]) * factors[3 * i + 1];
  }
  for (Index i = rows - 2; i >= 0; --i) {
    for (Index k = i * stride; k < i * stride + width; ++k) x[k] -= factors[3 * i + 2] * x[k + stride];
  }
}

constexpr int largest_block = 5;

/// Gauss-Jordan elimination with row exchanges, which destroys A. Blocks are stored by rows.
template <class Size>
void invert(Size n, double* A, double* inverse) {
  for (int e = 0; e < n * n; ++e) inverse[e] = e % (n + 1) == 0 ? 1 : 0;
  for (int k = 0; k < n; ++k) {
    int p = k;
    for (int r = k + 1; r < n; ++r) p = std::abs(A[r * n + k]) > std::abs(A[p * n + k]) ? r : p;
    const double scale = 1 / A[p * n + k];
    for (double* M : {A, inverse}) {
      for (int c = 0; c < n; ++c) M[k * n + c] = std::exchange(M[p * n + c], M[k * n + c]) * scale;
    }
    for (int r = 0; r < n; ++r) {
      if (r == k) continue;
      const double factor = A[r * n + k];
      for (int c = 0; c < n; ++c) {
        A[r * n + c] -= factor * A[k * n + c];
        inverse[r * n + c] -= factor * inverse[k * n + c];
      }
    }
  }
}

/// out = start + sign A B, where B has so many columns and `start` may be null.
template <class Size, class Columns>
void product(Size n, Columns columns, double* out, const double* start, double sign, const double* A, const double* B) {
  for (int r = 0; r < n; ++r) {
    for (int c = 0; c < columns; ++c) {
      double sum = start != nullptr ? start[r * columns + c] : 0;
      for (int k = 0; k < n; ++k) sum += sign * A[r * n + k] * B[k * columns + c];
      out[r * columns + c] = sum;
    }
  }
}

template <class Size>
void block_thomas(Size n, const GridProblem& p, double* U) {
  const Index rows = p.shape.extents[0];
  const Index lines = p.shape.extents[1];
  const Index block = Index{n} * n;
  const std::integral_constant<int, 1> one;
  double* const x = p.x.data();
  double D[largest_block * largest_block] = {};
  double inverse[largest_block * largest_block] = {};
  double y[largest_block] = {};
  for (Index k = 0; k < rows * lines; ++k) {
    if (k < lines) {
      std::copy_n(p.diagonal.data() + k * block, block, D);
      std::copy_n(x + k * n, Index{n}, y);
    } else {
      product(n, n, D, p.diagonal.data() + k * block, -1, p.lower.data() + k * block, U + (k - lines) * block);
      product(n, one, y, x + k * n, -1, p.lower.data() + k * block, x + (k - lines) * n);
    }
    invert(n, D, inverse);
    product(n, n, U + k * block, nullptr, 1, inverse, p.upper.data() + k * block);
    product(n, one, x + k * n, nullptr, 1, inverse, y);
  }
  for (Index k = (rows - 1) * lines - 1; k >= 0; --k)
    product(n, one, x + k * n, x + k * n, -1, U + k * block, x + (k + lines) * n);
}

/// An item is `width` lines that lie side by side, or fewer at the end of such a run of `stride`.
struct GridLoop {
  const double* lower;
  const double* diagonal;
  const double* upper;
  double* x;
  Kokkos::View<double*> kept;  ///< The factors of one line; or u, for each thread on the host and each point on a GPU.
  bool is_factored;
  Index rows;
  Index stride;
  Index width;
  Index items;
  Index workers;

  KOKKOS_FUNCTION Index parts() const { return (stride + width - 1) / width; }

  KOKKOS_FUNCTION void operator()(Index worker) const {
    for (Index item = worker * items / workers; item < (worker + 1) * items / workers; ++item) {
      const Index across = item % parts() * width;
      const Index first = item / parts() * rows * stride + across;
      const Index count = Kokkos::min(width, stride - across);
      double* const u = kept.data() + (on_gpu ? first : worker * rows * width);
      if (is_factored) {
        stride == 1 ? substitute(kept.data(), x + first, rows, 1, 1)
                    : substitute(kept.data(), x + first, rows, stride, count);
      } else if (stride == 1) {
        thomas(lower + first, diagonal + first, upper + first, x + first, u, rows, 1, 1, 1);
      } else {
        thomas(lower + first, diagonal + first, upper + first, x + first, u, rows, stride, on_gpu ? stride : width,
               count);
      }
    }
  }
};

Kokkos::View<double*> compact_factors(Index rows) {
  const Kokkos::View<double*> factors = uninitialized<double>("factors", 3 * rows);
  const auto on_host = Kokkos::create_mirror_view(factors);
  for (Index i = 0; i < rows; ++i) {
    on_host(3 * i) = 1.0 / 3;
    on_host(3 * i + 1) = 1 / (1 - (i > 0 ? on_host(3 * i - 1) / 3 : 0));
    on_host(3 * i + 2) = on_host(3 * i + 1) / 3;
  }
  Kokkos::deep_copy(factors, on_host);
  return factors;
}

}  // namespace

Loop loop_on_one_thread(const GridProblem& problem, bool knows_size) {
  return [&p = problem, knows_size, u = std::vector<double>(problem.upper.size())]() mutable {
    const int n = p.shape.n;
    const Index lines = p.shape.extents[1];
    if (n == 1)
      return thomas(p.lower.data(), p.diagonal.data(), p.upper.data(), p.x.data(), u.data(), p.shape.extents[0], lines,
                    lines, lines);
    if (!knows_size) return block_thomas(n, p, u.data());
    if (n == 3) return block_thomas(std::integral_constant<int, 3>(), p, u.data());
    n == 4 ? block_thomas(std::integral_constant<int, 4>(), p, u.data())
           : block_thomas(std::integral_constant<int, largest_block>(), p, u.data());
  };
}

Loop loop_on_grid(const GridProblem& problem) {
  constexpr Index host_width = 512;  // Lines of a few hundred rows then stay in the cache for the way back.
  const auto axis = static_cast<unsigned>(problem.shape.axis);
  const Index rows = problem.x.extent_int(axis);
  const auto stride = static_cast<Index>(problem.x.stride(axis));
  const auto points = static_cast<Index>(problem.x.size());
  GridLoop loop{problem.lower.data(),
                problem.diagonal.data(),
                problem.upper.data(),
                problem.x.data(),
                {},
                problem.shape.entries == Entries::compact,
                rows,
                stride,
                on_gpu ? 1 : std::min(stride, host_width),
                0,
                0};
  loop.items = points / (rows * stride) * loop.parts();
  loop.workers = on_gpu ? loop.items : Exec().concurrency();
  loop.kept = loop.is_factored ? compact_factors(rows)
                               : uninitialized<double>("u", on_gpu ? points : loop.workers * rows * loop.width);
  return [loop] { Kokkos::parallel_for("bench::grid::loop", Indices(0, loop.workers), loop); };
}

}  // namespace trellis::bench
