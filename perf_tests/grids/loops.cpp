#include "grids/loops.hpp"

#include <algorithm>
#include <cstdint>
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

/// A size that the compiler knows, in a kernel too.
template <int Value>
struct Fixed {
  KOKKOS_FUNCTION constexpr operator int() const { return Value; }
};

/// Gauss-Jordan elimination with row exchanges, which destroys A. Blocks are stored by rows.
template <class Size>
KOKKOS_FUNCTION void invert(Size n, double* A, double* inverse) {
  for (int e = 0; e < n * n; ++e) inverse[e] = e % (n + 1) == 0 ? 1 : 0;
  for (int k = 0; k < n; ++k) {
    int p = k;
    for (int r = k + 1; r < n; ++r) p = Kokkos::abs(A[r * n + k]) > Kokkos::abs(A[p * n + k]) ? r : p;
    const double scale = 1 / A[p * n + k];
    double* const both[] = {A, inverse};
    for (double* M : both) {
      for (int c = 0; c < n; ++c) {
        Kokkos::kokkos_swap(M[p * n + c], M[k * n + c]);
        M[k * n + c] *= scale;
      }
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
KOKKOS_FUNCTION void product(Size n, Columns columns, double* out, const double* start, double sign, const double* A,
                             const double* B) {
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
  const Fixed<1> one{};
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

/// The same steps as block_thomas, with a thread for each line of a grid of blocks of the largest size.
struct BlockLoop {
  using Size = Fixed<largest_block>;
  static constexpr int entries = largest_block * largest_block;

  GridProblem::Blocks lower, diagonal, upper, U;
  GridProblem::Field x;
  int axis;

  KOKKOS_FUNCTION void operator()(Index line) const {
    const int fast = axis == 0 ? 1 : 0;
    const auto first = static_cast<int>(line % x.extent_int(static_cast<unsigned>(fast)));
    const auto second = static_cast<int>(line / x.extent_int(static_cast<unsigned>(fast)));
    const auto at = [&](const auto& view, int i, auto... entry) -> double& {
      return view(axis == 0 ? i : first, axis == 1 ? i : axis == 0 ? first : second, axis == 2 ? i : second, entry...);
    };
    const auto read = [&](const GridProblem::Blocks& band, int i, double* block) {
      for (int e = 0; e < entries; ++e) block[e] = at(band, i, e / Size(), e % Size());
    };
    const int rows = x.extent_int(static_cast<unsigned>(axis));
    double block[entries] = {}, D[entries] = {}, inverse[entries] = {}, u[entries] = {};
    double y[largest_block] = {}, last[largest_block] = {};
    for (int i = 0; i < rows; ++i) {
      read(diagonal, i, D);
      for (int r = 0; r < Size(); ++r) y[r] = at(x, i, r);
      if (i > 0) {
        read(lower, i, block);
        product(Size(), Size(), D, D, -1, block, u);
        product(Size(), Fixed<1>(), y, y, -1, block, last);
      }
      invert(Size(), D, inverse);
      read(upper, i, block);
      product(Size(), Size(), u, nullptr, 1, inverse, block);
      product(Size(), Fixed<1>(), last, nullptr, 1, inverse, y);
      for (int e = 0; e < entries; ++e) at(U, i, e / Size(), e % Size()) = u[e];
      for (int r = 0; r < Size(); ++r) at(x, i, r) = last[r];
    }
    for (int i = rows - 2; i >= 0; --i) {
      read(U, i, u);
      for (int r = 0; r < Size(); ++r) y[r] = at(x, i, r);
      product(Size(), Fixed<1>(), y, y, -1, u, last);
      for (int r = 0; r < Size(); ++r) at(x, i, r) = last[r] = y[r];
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
    if (n == 3) return block_thomas(Fixed<3>(), p, u.data());
    n == 4 ? block_thomas(Fixed<4>(), p, u.data()) : block_thomas(Fixed<largest_block>(), p, u.data());
  };
}

Loop loop_on_blocks(const GridProblem& p) {
  const BlockLoop loop{p.lower, p.diagonal, p.upper, GridProblem::Blocks("U", p.upper.layout()), p.x, p.shape.axis};
  const auto lines = static_cast<Index>(p.x.size() / p.x.extent(static_cast<unsigned>(p.shape.axis))) / largest_block;
  return [loop, lines] { Kokkos::parallel_for("bench::grid::loop", Indices(0, lines), loop); };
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
