// Block elimination, a system per thread. Every family stores block rows as `panels` does, and a pack is one system.

#include "host/kernels.hpp"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <utility>

#include "kernels/stability.hpp"

namespace trellis::detail::host {
namespace {

using Index = std::int64_t;

template <class T>
struct Row {
  Index before, n, after, fill;
  T* data;

  Row(const Partition& p, Index s, Index i, bool pivoting, T* values)
      : before(p.size(s, i - 1)),
        n(p.size(s, i)),
        after(p.size(s, i + 1)),
        fill(pivoting ? p.size(s, i + 2) : 0),
        data(values) {}
  Index right() const { return n + after + fill; }
  T* end() const { return data + n * (before + right()); }
  /// Column zero is the first of the diagonal block.
  T& operator()(Index r, Index c) const { return data[r + (before + c) * n]; }
};

template <class T>
void load(const MatrixAccess<T>& A, Index s, Index i, const Row<T>& row) {
  for (Index r = 0; r < row.n; ++r) {
    for (Index c = 0; c < row.before; ++c) row(r, c - row.before) = A.lower(s, i)(r, c);
    for (Index c = 0; c < row.n; ++c) row(r, c) = A.diagonal(s, i)(r, c);
    for (Index c = 0; c < row.after; ++c) row(r, row.n + c) = A.upper(s, i)(r, c);
    for (Index c = row.n + row.after; c < row.right(); ++c) row(r, c) = T{};
  }
}

template <class T>
T& at(const Row<T>& top, const Row<T>& bottom, Index r, Index c) {
  return r < top.n ? top(r, c) : bottom(r - top.n, c - top.n);
}

template <class T>
void eliminate(const Row<T>& top, const Row<T>& bottom, Index k) {
  for (Index r = k + 1; r < top.n + bottom.n; ++r) at(top, bottom, r, k) = divide(at(top, bottom, r, k), top(k, k));
  for (Index c = k + 1; c < top.right(); ++c) {
    for (Index r = k + 1; r < top.n + bottom.n; ++r) {
      at(top, bottom, r, c) = minus_product(at(top, bottom, r, c), at(top, bottom, r, k), top(k, c));
    }
  }
}

template <class T>
bool factor_unpivoted(const MatrixAccess<T>& A, Index s, T* values, T* scratch) {
  using R = RealOf<T>;
  const Partition& p = A.partition;
  Verdict verdict;
  Row<T> above(p, s, -1, false, values), top(p, s, 0, false, values);
  load(A, s, 0, top);
  for (Index i = 0; i < p.rows(s) && !verdict.rejected(); ++i) {
    const Row<T> bottom(p, s, i + 1, false, top.end());
    load(A, s, i + 1, bottom);
    for (Index k = 0; k < top.n; ++k) eliminate(top, bottom, k);
    T* u_sums = scratch + above.n;
    for (Index r = 0; r < top.n; ++r) {
      R u_sum = 0, a_sum = 0;
      for (Index c = r; c < top.right(); ++c) u_sum += magnitude(top(r, c));
      for (Index c = 0; c < top.before; ++c) a_sum += magnitude(A.lower(s, i)(r, c));
      for (Index c = 0; c < top.n; ++c) a_sum += magnitude(A.diagonal(s, i)(r, c));
      for (Index c = 0; c < top.after; ++c) a_sum += magnitude(A.upper(s, i)(r, c));
      u_sums[r] = from_real<T>(u_sum);
      RowGrowth<R> growth{a_sum, magnitude(A.diagonal(s, i)(r, r)), u_sum, magnitude(top(r, r))};
      for (Index c = -top.before; c < r; ++c) {
        verdict.add_multiplier(top(r, c));
        growth.lu_sum += magnitude(top(r, c)) * magnitude(u_sums[c]);
        growth.lu_diagonal += magnitude(top(r, c)) * magnitude(c < 0 ? above(c + above.n, above.n + r) : top(c, r));
      }
      verdict.add_row(growth, top(r, r));
    }
    for (Index r = 0; r < top.n; ++r) scratch[r] = u_sums[r];
    above = std::exchange(top, bottom);
  }
  return !verdict.rejected();
}

template <class T>
Outcome factor_pivoted(const MatrixAccess<T>& A, Index s, T* values, int* pivots) {
  const Partition& p = A.partition;
  T* next = values;
  for (Index i = 0; i < p.rows(s); ++i) {
    const Row<T> row(p, s, i, true, next);
    load(A, s, i, row);
    for (int r = 0; r < row.n; ++r) {
      for (Index c = -row.before; c < row.right(); ++c) {
        if (!is_finite(row(r, c))) return {Status::not_finite, true, r, i};
      }
    }
    next = row.end();
  }
  Row<T> top(p, s, 0, true, values);
  for (Index i = 0; i < p.rows(s); ++i) {
    const Row<T> bottom(p, s, i + 1, true, top.end());
    for (int k = 0; k < top.n; ++k) {
      int best = k;
      for (int r = k; r < top.n + bottom.n; ++r) {
        if (!is_finite(at(top, bottom, r, k))) return {Status::not_finite, true, k, i};
        if (magnitude(at(top, bottom, r, k)) > magnitude(at(top, bottom, best, k))) best = r;
      }
      *pivots++ = best;
      for (Index c = 0; c < top.right(); ++c) std::swap(top(k, c), at(top, bottom, best, c));
      if (magnitude(top(k, k)) == 0) return {Status::singular, true, k, i};
      eliminate(top, bottom, k);
    }
    top = bottom;
  }
  return {.pivoted = true};
}

template <class T>
void substitute(const Partition& p, Index s, const T* values, const int* pivots, const Block<T>& x) {
  Index first = 0;
  for (Index i = 0; i < p.rows(s); ++i) {
    const Row<const T> top(p, s, i, pivots != nullptr, values), bottom(p, s, i + 1, pivots != nullptr, top.end());
    for (Index k = 0; pivots != nullptr && k < top.n; ++k) std::swap(x(first + k, 0), x(first + pivots[first + k], 0));
    for (Index k = 0; k < top.n; ++k) {
      for (Index r = k + 1; r < top.n + bottom.n; ++r) {
        x(first + r, 0) = minus_product(x(first + r, 0), at(top, bottom, r, k), x(first + k, 0));
      }
    }
    first += top.n;
    values = top.end();
  }
  for (Index i = p.rows(s) - 1; i >= 0; --i) {
    values -= block_row_values(p, s, i, pivots != nullptr);
    const Row<const T> row(p, s, i, pivots != nullptr, values);
    first -= row.n;
    for (Index r = row.n - 1; r >= 0; --r) {
      T sum = x(first + r, 0);
      for (Index c = r + 1; c < row.right(); ++c) sum = minus_product(sum, row(r, c), x(first + c, 0));
      x(first + r, 0) = divide(sum, row(r, r));
    }
  }
}

template <class T>
void solve_system(const Factors<T>& factors, Index s, const T* values, const int* pivots,
                  const VectorAccess<const T>& b, const VectorAccess<T>& x) {
  const Partition& p = factors.partition;
  const bool ok = factors.outcomes[s].status == Status::ok;
  for (Index c = 0; c < x.columns; ++c) {
    const Block<T> column = x.at(p, s, 0).from(0, c);
    for (Index r = 0; r < p.unknowns(s); ++r) column(r, 0) = ok ? b.at(p, s, 0)(r, c) : not_a_number<T>();
    if (ok) substitute(p, s, values, pivots, column);
  }
}

template <class T>
void record(const Factors<T>& factors, Index s, bool accepted) {
  factors.outcomes[s] = {.pivoted = !accepted};
  if (!accepted) std::atomic_ref(*factors.any_rejected).store(1, std::memory_order_relaxed);
}

template <class Body>
void for_each_position(const Threads& threads, const char* label, Index count, Index workers, const Body& body) {
  std::atomic<Index> next = 0;
  const auto work = [&](int worker) {
    for (Index position = next++; position < count; position = next++) body(position, worker);
  };
  threads.run(label, static_cast<int>(std::min<Index>(threads.count(), workers)), std::ref(work));
}

}  // namespace

template <class T>
int Kernels<T>::pack_width(int) {
  return 1;
}

template <class T>
Index Kernels<T>::pack_values(int n, Index rows) {
  return 3 * rows * n * n;
}

template <class T>
Index Kernels<T>::factor_scratch(int threads, int largest_block) {
  return threads * (2 * Index{largest_block} + 1);
}

template <class T>
Index Kernels<T>::solve_scratch(int, int, Index) {
  return 0;
}

template <class T>
Index Kernels<T>::fused_scratch(int threads, int n, Index longest) {
  return threads * (factor_scratch(1, n) + pack_values(n, longest));
}

template <class T>
void Kernels<T>::factor(const Threads& threads, const MatrixAccess<T>& A, const Factors<T>& factors,
                        std::span<T> scratch) {
  const Schedule& schedule = factors.schedule;
  const Index share = factor_scratch(1, factors.largest_block);
  for_each_position(
      threads, "trellis::factor", schedule.count, std::ssize(scratch) / share, [&](Index position, int worker) {
        const Index s = schedule.system(position);
        T* values = factors.values + schedule.first_value[position];
        if (factors.family == Family::pivoting) {
          factors.outcomes[s] = factor_pivoted(A, s, values, factors.pivots + schedule.first_pivot[position]);
        } else {
          record(factors, s, factor_unpivoted(A, s, values, scratch.data() + worker * share));
        }
      });
}

template <class T>
void Kernels<T>::solve(const Threads& threads, const Factors<T>& factors, const VectorAccess<const T>& b,
                       const VectorAccess<T>& x, std::span<T>) {
  const Schedule& schedule = factors.schedule;
  for_each_position(threads, "trellis::solve", schedule.count, threads.count(), [&](Index position, int) {
    const Index s = schedule.system(position);
    if (!factors.answers(s)) return;
    const int* pivots = factors.family == Family::pivoting ? factors.pivots + schedule.first_pivot[position] : nullptr;
    solve_system<T>(factors, s, factors.values + schedule.first_value[position], pivots, b, x);
  });
}

template <class T>
void Kernels<T>::solve_fused(const Threads& threads, const MatrixAccess<T>& A, const Factors<T>& factors,
                             const VectorAccess<const T>& b, const VectorAccess<T>& x, std::span<T> scratch) {
  const Schedule& schedule = factors.schedule;
  if (schedule.count == 0) return;
  const int n = factors.largest_block;
  const Index share = fused_scratch(1, n, A.partition.rows(schedule.system(0)));
  for_each_position(threads, "trellis::solve_fused", schedule.count, std::ssize(scratch) / share,
                    [&](Index position, int worker) {
                      const Index s = schedule.system(position);
                      T* mine = scratch.data() + worker * share;
                      T* values = mine + factor_scratch(1, n);
                      record(factors, s, factor_unpivoted(A, s, values, mine));
                      if (factors.answers(s)) solve_system<T>(factors, s, values, nullptr, b, x);
                    });
}

template struct Kernels<float>;
template struct Kernels<double>;
template struct Kernels<Complex<float>>;
template struct Kernels<Complex<double>>;

}  // namespace trellis::detail::host
