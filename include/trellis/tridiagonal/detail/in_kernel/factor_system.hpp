#pragma once

// Factors a user's system in place, and judges the factors. Each block row is measured just before it is first
// overwritten, which also finds entries that are not finite and brings it into cache, and each strip once it is final.
// The sum of a column waits among the pivots, `strip_width` places after its own.

#include <Kokkos_Core.hpp>
#include <cstdint>

#include <trellis/tridiagonal/detail/in_kernel/cancellation.hpp>
#include <trellis/tridiagonal/detail/in_kernel/environment.hpp>
#include <trellis/tridiagonal/detail/in_kernel/factor.hpp>
#include <trellis/tridiagonal/detail/in_kernel/growth.hpp>
#include <trellis/tridiagonal/detail/pivoted_growth.hpp>
#include <trellis/tridiagonal/outcome.hpp>

namespace trellis::detail::in_kernel {

/// Every member of the crew has its own, and they stay alike.
template <class Crew, class System, class T>
class Elimination {
 public:
  KOKKOS_FORCEINLINE_FUNCTION Elimination(const Crew& crew, const System& system, const Workspace<T>& work,
                                          const Totals& totals)
      : crew_(crew),
        system_(system),
        work_(work),
        tolerance_(cancellation_tolerance<R>(totals.unknowns)),
        can_grow_(can_grow<T>(totals.three_blocks)),
        fill_(work.fill),
        pivots_(work.pivots) {}

  /// Measuring runs one block row ahead. It goes on after a pivot has failed, since its finding takes precedence.
  KOKKOS_FORCEINLINE_FUNCTION Outcome run() {
    Outcome outcome{Status::ok, true};
    int* sums = work_.pivots + strip_width;
    for (std::int64_t i = -1; i < system_.num_block_rows(); ++i) {
      if (i + 1 < system_.num_block_rows()) {
        if (const int row = measure(i + 1, sums); row >= 0) return {Status::not_finite, true, row, i + 1};
        sums += system_.block_size(i + 1) + 1;
      }
      if (i < 0 || outcome.status != Status::ok) continue;
      const StripResult result = eliminate(i);
      if (result.status != Status::ok) outcome = {result.status, true, result.failed_row, i};
    }
    // Growth can also be why a pivot overflowed, or cancelled to zero.
    return has_grown<R>(tallest_, norm_) ? Outcome{Status::unstable, true} : outcome;
  }

 private:
  using R = RealOf<T>;
  using Size = Rounded<R>;

  /// The members that judge a column. A strip then keeps a warp busy.
  static constexpr int shares = Crew::on_gpu && !Crew::alone ? 4 : 1;

  /// What a front left of U in later block columns.
  struct Finished {
    int n = 0;
    Block<T> upper;
    T* fill = nullptr;  ///< Null if it has none.
  };

  /// Returns the first row that is not finite, or -1. Syncs.
  KOKKOS_FORCEINLINE_FUNCTION int measure(std::int64_t i, int* sums) {
    const GivenRow<T> row{i > 0 ? system_.block_size(i - 1) : 0, system_.block_size(i),
                          size_or_zero(system_, i + 1),          block_of(system_.lower(i)),
                          block_of(system_.diagonal(i)),         block_of(system_.upper(i))};
    if (can_grow_) row.add_to_columns(crew_, sums, i == 0);
    const int most = row.largest_row_sum(crew_);
    norm_ = Kokkos::max(norm_, most);
    const int found = most < Size::infinite ? -1 : row.first_not_finite();
    crew_.sync();
    return found;
  }

  KOKKOS_FORCEINLINE_FUNCTION StripResult eliminate(std::int64_t i) {
    const Front<T> front = front_of(system_, i, fill_, pivots_);
    const StripResult result = factor_front(crew_, front, work_, [&](const Strip<T>& strip, bool is_factored) {
      const int most = crew_.template greatest<int>(strip.width * shares, [&](int item) {
        const int c = item / shares;
        return judge_column(i, front, strip.first + c, is_factored, item % shares, strip.first);
      });
      tallest_ = Kokkos::max(tallest_, most);
    });
    once(crew_, [&] { front.pivots[front.n] = result.crossed ? 1 : 0; });
    earlier_ = previous_;
    previous_ = {front.n, front.middle.top, result.crossed ? fill_ : nullptr};
    fill_ += front.fill_entries();
    pivots_ += front.n + 1;
    return result;
  }

  /// Every `shares`-th of the first `rows` rows of a block.
  struct Share {
    Block<T> block;
    int rows;

    KOKKOS_FORCEINLINE_FUNCTION Share(const Block<T>& whole, int all, int share)
        : block{all > share ? whole.from(share, 0).data : nullptr, whole.row_stride * shares, whole.column_stride},
          rows((all - share + shares - 1) / shares) {}
  };

  /// The `height` of one share of column k of U, or zero if that cannot matter. If its strip failed, the front has only
  /// the rows before `first`.
  KOKKOS_FORCEINLINE_FUNCTION int judge_column(std::int64_t i, const Front<T>& front, int k, bool is_factored,
                                               int share, int first) const {
    const Share own(front.left.top, is_factored ? k + 1 : first, share);
    const Share upper(previous_.upper, previous_.n, share);
    const Share fill({earlier_.fill, 1, earlier_.n}, earlier_.fill != nullptr ? earlier_.n : 0, share);
    // A sum is quicker to find than the largest entry, and bounds that. The largest share's bounds the pivot's terms.
    const R u_sum = column_sum(own.block, own.rows, k) + column_sum(upper.block, upper.rows, k) +
                    column_sum(fill.block, fill.rows, k);
    if (is_factored && has_cancelled(magnitude(front.left.top(k, k)), shares * u_sum, Size::value(norm_), tolerance_,
                                     [&] { return terms(i, k); })) {
      Kokkos::atomic_store(&work_.notes->saw_cancellation, 1);
    }
    if (!can_grow_) return 0;
    const int a_sum = front.pivots[k + strip_width];
    if (is_within_growth<R>(u_sum, Size::value(Kokkos::min(a_sum, norm_)))) return 0;
    const R above = tallest_in(upper.block, upper.rows, k, tallest_in(fill.block, fill.rows, k, R{0}));
    return height(tallest_in(own.block, own.rows, k, above), Size::value(a_sum));
  }

  KOKKOS_FORCEINLINE_FUNCTION R terms(std::int64_t i, int k) const {
    const auto before = [&](std::int64_t j, const Finished& finished, int* pivots_after) {
      Front<T> front;
      if (j >= 0) front = front_of(system_, j, finished.fill, pivots_after - 1 - finished.n);
      if (finished.fill == nullptr) front.p = 0;
      return front;
    };
    const Front<T> previous = before(i - 1, previous_, pivots_);
    return terms_of_pivot(front_of(system_, i, fill_, pivots_), previous, before(i - 2, earlier_, previous.pivots), k);
  }

  const Crew& crew_;
  const System& system_;
  const Workspace<T>& work_;
  R tolerance_;
  bool can_grow_;
  T* fill_;
  int* pivots_;
  Finished previous_;
  Finished earlier_;
  int norm_ = 0;
  int tallest_ = 0;
};

/// Syncs first and last. Every member gets the same outcome.
template <class Crew, class System, class T>
KOKKOS_INLINE_FUNCTION Outcome factor(const Crew& crew, const System& system, const Workspace<T>& work,
                                      const Totals& totals) {
  Outcome outcome;
  in_default_environment([&] {
    crew.sync();
    once(crew, [&] { work.notes->saw_cancellation = 0; });
    outcome = Elimination<Crew, System, T>(crew, system, work, totals).run();
    once(crew, [&] { work.notes->status = outcome.status; });
    crew.sync();
    outcome.nearly_singular = outcome.status == Status::ok && work.notes->saw_cancellation != 0;
    crew.sync();
  });
  return outcome;
}

}  // namespace trellis::detail::in_kernel
