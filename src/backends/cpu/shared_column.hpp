#pragma once

// Substitution for one right-hand side by all threads at once, for a few systems of large blocks. Each product is split
// by rows, and a triangle is cut into small ones, solved by one thread, and products.

#include <functional>

#include "backends/cpu/panels_substitute.hpp"
#include "runtime/tasks.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

/// Up to this size a product is too short to pay for waking the threads.
inline constexpr int largest_unshared_solve = 256;

template <class T>
class SharedColumn : public OneColumn<T> {
 public:
  static constexpr Index most_prefetched() { return 0; }

  SharedColumn(const T* limit, const Instance& on) : OneColumn<T>(limit), limit_(limit), threads_(&on) {}

  void subtract(T* x, Index n, Lines<const T> block, const T* known, Index m) {
    const Index wanted = std::clamp<Index>(n * m / least_product, 1, threads_->units());
    const Index rows = round_up(divide_up(n, wanted), least_rows);
    if (rows >= n) return OneColumn<T>::subtract(x, n, block, known, m);
    const auto work = [&](int worker) {
      const Index first = worker * rows;
      OneColumn<T>(limit_).subtract(x + first, std::min(rows, n - first), block.from(0, first), known, m);
    };
    threads_->run("trellis::panels::solve::shared", static_cast<int>(divide_up(n, rows)), std::ref(work));
  }

  void solve_lower(T* x, Index n, Lines<const T> L) {
    for (Index first = 0; first < n; first += triangle) {
      const Index end = std::min(first + triangle, n);
      OneColumn<T>::solve_lower(x + first, end - first, L.from(first, first));
      if (end < n) subtract(x + end, n - end, L.from(first, end), x + first, triangle);
    }
  }

  void solve_upper(T* x, Index n, Lines<const T> U) {
    for (Index first = (n - 1) / triangle * triangle; first >= 0; first -= triangle) {
      const Index size = std::min(triangle, n - first);
      OneColumn<T>::solve_upper(x + first, size, U.from(first, first));
      if (first > 0) subtract(x, first, U.from(first, 0), x + first, size);
    }
  }

 private:
  /// A thread's part: whole vectors and cache lines, and a few microseconds of work.
  static constexpr Index least_rows = 32;
  static constexpr Index least_product = Index{1} << 14;
  static constexpr Index triangle = 128;

  const T* limit_;
  const Instance* threads_;
};

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
