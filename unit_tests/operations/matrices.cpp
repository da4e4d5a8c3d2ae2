#include "operations/matrices.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace trellis::test {
namespace {

/// Couples each unknown strongly to the one in the same place of the block row before.
void link_block_rows(Arrow& A, Number link) {
  int first = 0;
  int before = 0;
  for (const int n : A.core().sizes()) {
    for (int k = 0; k < std::min(n, before); ++k) {
      A(first + k, first - before + k) = link;
      A(first - before + k, first + k) = std::conj(link);
    }
    first += n;
    before = n;
  }
}

void make_dominant(Scalar scalar, Arrow& A, double margin) {
  std::vector<double> rows(A.unknowns());
  std::vector<double> columns(A.unknowns());
  A.for_each([&](int r, int c) {
    const double size = r == c ? 0 : std::sqrt(std::norm(A(r, c)));
    rows[r] += size;
    columns[c] += size;
  });
  for (int r = 0; r < A.unknowns(); ++r) A(r, r) = scalar.round(std::max(rows[r], columns[r]) + margin);
}

/// Moves the diagonal entries of two rows into each other's columns. One row is skipped, so that pairs straddle blocks.
void shuffle(Arrow& A) {
  for (int r = 0; r + 1 < A.unknowns(); r += r == 0 ? 3 : 2) {
    if (!A.stores(r, r + 1)) continue;
    A(r, r + 1) = std::exchange(A(r, r), 0);
    A(r + 1, r) = std::exchange(A(r + 1, r + 1), 0);
  }
}

}  // namespace

Arrow Matrices::make(Form form, const Sizes& sizes, Width width, bool is_chain) {
  Arrow A(System(sizes), width);
  const int n = A.core().unknowns();
  const double in_core = (is_chain ? 0.03 : 1) / (1 + (sizes.empty() ? 0 : std::ranges::max(sizes)));
  const double in_border = 1 / std::sqrt(1.0 + A.unknowns());
  A.for_each([&](int r, int c) {
    const Number a{generate.uniform(-1, 1), generate.uniform(-1, 1)};
    A(r, c) = scalar_.round(a * (r < n && c < n ? in_core : in_border));
  });
  if (is_chain) link_block_rows(A, scalar_.round(scalar_.is_complex ? Number(-0.6, 0.8) : -1));
  if (form == Form::definite) {
    A.for_each([&](int r, int c) {
      if (c > r) A(r, c) = scalar_.round(std::conj(A(c, r)));
    });
  }
  make_dominant(scalar_, A, is_chain ? 0.02 : 0.25);
  if (form == Form::shuffled) shuffle(A);
  return A;
}

Arrows Matrices::batch(Form form, const std::vector<Sizes>& sizes, const std::vector<int>& widths) {
  Arrows A;
  A.reserve(sizes.size());
  for (const Sizes& one : sizes)
    A.push_back(dense(form, one, widths.empty() ? Width() : widths[A.size() % widths.size()]));
  return A;
}

std::array<std::vector<Sizes>, 2> Matrices::shapes(int n) {
  if (n > 64) return {uniform_sizes(1, 2, n), {{3, n, 20, 9}, {2, 1}}};
  std::vector<Sizes> ragged = generate.ragged_sizes(n <= 9 ? 9 : 2, 4, 1, n);
  ragged.push_back({n, (n + 1) / 2, n, 1});
  return {uniform_sizes(n <= 3 ? 35 : n <= 16 ? 19 : n <= 17 ? 5 : 2, n <= 9 ? 4 : 3, n), ragged};
}

Sizes Matrices::long_ragged(int rows, int smallest, int largest) {
  Sizes sizes(rows);
  for (int& n : sizes) n = generate.integer(smallest, largest);
  sizes[0] = largest;
  return sizes;
}

std::vector<std::vector<Sizes>> degenerate_shapes() {
  return {{},
          {{}},
          {{}, {}},
          uniform_sizes(2, 3, 0),
          uniform_sizes(3, 1, 1),
          uniform_sizes(19, 1, 4),
          uniform_sizes(2, 1, 45),
          {{}, {0}, {2}, {0, 3, 2}, {3, 0, 2}, {2, 3, 0}, {2, 0, 0, 1, 4}, {}, {1}},
          {{45, 0, 20}, {}, {0, 33, 2, 0}}};
}

Arrow neumann(int rows, int n, Width width) {
  Arrow A(System(Sizes(rows, n)), width);
  const auto join = [&](int p, int q) {
    A(p, q) = A(q, p) = -1;
    A(p, p) += 1;
    A(q, q) += 1;
  };
  for (int p = 0; p < rows * n; ++p) {
    if (p % n > 0) join(p, p - 1);
    if (p >= n) join(p, p - n);
  }
  return A;
}

Arrows with_nan_where_cholesky_does_not_read(Arrows A) {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  for (Arrow& system : A) {
    system.for_each([&](int r, int c) {
      if (c >= r) system(r, c) = {c == r ? system(r, c).real() : nan, nan};
    });
  }
  return A;
}

}  // namespace trellis::test
