// A one-shot solve for a batch of too few systems to fill the lanes. It is the elimination of lanes_eliminate.hpp on
// one system, in registers, with each column of a block as a vector. It keeps only the systems whose rows meet
// conditions 1 and 2 and whose pivots keep half their digits.

#include "backends/cpu/entries.hpp"
#include "backends/cpu/simd.hpp"
#include "runtime/tasks.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {
namespace {

template <class T>
constexpr int largest_column = std::min(width<T>, 8);

template <class T, int N>
class ColumnSweep {
  using V = ShortVector<T, N>;
  using Columns = Array<V, N>;

  /// What the way back needs of a block row. `diagonal` is U_ii without its pivots.
  struct Kept {
    Columns diagonal;
    Columns upper;
    V inverse_pivots;
    V y;
  };

 public:
  ColumnSweep(const MatrixAccess<T>& A, const Substitution<T>& job, Index s, T* scratch)
      : A_(A), job_(job), s_(s), rows_(A.geometry.rows(s)), kept_(reinterpret_cast<Kept*>(scratch)) {}

  /// Returns whether it wrote x.
  bool run() const {
    if (eliminate().rejected() || !substitute()) return false;
    const Block<T> x = job_.x.at(A_.geometry, s_, 0);
    const Index step = job_.x.step(N);
    for (Index i = 0; i < rows_; ++i) each([&](int r) TRELLIS_INLINE_LAMBDA { (&x(r, 0))[i * step] = kept_[i].y[r]; });
    return true;
  }

 private:
  template <class Body>
  static TRELLIS_INLINE void each(const Body& body) {
    for_each_fixed<N>(body);
  }

  /// Entry K in every lane.
  template <int K>
  static TRELLIS_INLINE V spread(V v, Fixed<K> /*lane*/) {
    return [&]<int... L>(std::integer_sequence<int, L...>) TRELLIS_INLINE_LAMBDA {
      return pick_lanes<(0 * L + K)...>(v, v);
    }(std::make_integer_sequence<int, lanes_of<V>>{});
  }

  static TRELLIS_INLINE V row_numbers() {
    return generate<V>([](int lane) TRELLIS_INLINE_LAMBDA { return static_cast<T>(lane); });
  }

  static TRELLIS_INLINE V column_of(const Block<const T>& block, Index offset, int c) {
    return generate<V>([&](int r) TRELLIS_INLINE_LAMBDA { return r < N ? (&block(r, c))[offset] : T{}; });
  }

  /// Adds to the sums of its rows. Where there is no block, it is zero.
  static TRELLIS_INLINE void load(bool exists, const Block<const T>& block, Index offset, Columns& columns, V& sums) {
    each([&](int c) TRELLIS_INLINE_LAMBDA {
      columns[c] = exists ? column_of(block, offset, c) : V{};
      sums += absolute(columns[c]);
    });
  }

  TRELLIS_INLINE Verdict eliminate() const {
    const Block<const T> lowers = A_.below.block(s_, 0, N, N);
    const Block<const T> diagonals = A_.on.block(s_, 0, N, N);
    const Block<const T> uppers = A_.above.block(s_, 0, N, N);
    const Block<const T> b = job_.b.at(A_.geometry, s_, 0);
    const V row = row_numbers();
    Kept last{};
    V u_sum{};
    V multiplier{};
    V largest_lu_sum{};
    V largest_a_diagonal{};
    auto passes = row >= 0;
    for (Index i = 0; i < rows_; ++i) {
      RowGrowth<V> growth{};
      Columns L;
      Kept own{};
      load(i > 0, lowers, (i - 1) * A_.below.offset.step, L, growth.a_sum);
      load(true, diagonals, i * A_.on.offset.step, own.diagonal, growth.a_sum);
      load(i + 1 < rows_, uppers, i * A_.above.offset.step, own.upper, growth.a_sum);
      own.y = column_of(b, i * job_.b.step(N), 0);
      each([&](int c) TRELLIS_INLINE_LAMBDA {
        growth.a_diagonal = row == static_cast<T>(c) ? absolute(own.diagonal[c]) : growth.a_diagonal;
      });

      // Takes column l of L times row k of U from the block row. `terms` gathers the diagonal of |L||U|.
      Columns terms = {};
      const auto subtract = [&](V l, auto k, const Columns& U, Columns& from, int first) TRELLIS_INLINE_LAMBDA {
        each([&](int c) TRELLIS_INLINE_LAMBDA {
          if (c < first) return;
          const V u = spread(U[c], k);
          from[c] -= l * u;
          if (&from == &own.diagonal) terms[c] += absolute(l * u);
        });
      };
      each([&](auto k) TRELLIS_INLINE_LAMBDA {
        const V l = L[k] * spread(last.inverse_pivots, k);
        subtract(l, k, last.diagonal, L, k + 1);
        subtract(l, k, last.upper, own.diagonal, 0);
        own.y -= l * spread(last.y, k);
        growth.lu_sum += absolute(l) * spread(u_sum, k);
        multiplier = greater(absolute(l), multiplier);
      });
      V pivots = row + 1;
      each([&](auto k) TRELLIS_INLINE_LAMBDA {
        const V pivot = spread(own.diagonal[k], k);
        const V inverse = 1 / pivot;
        const V l = L[k] = (row > T{k} ? own.diagonal[k] : V{}) * inverse;
        subtract(l, k, own.diagonal, own.diagonal, k + 1);
        subtract(l, k, own.upper, own.upper, 0);
        own.y -= l * spread(own.y, k);
        own.diagonal[k] = row < T{k} ? own.diagonal[k] : V{};
        own.inverse_pivots = row == T{k} ? inverse : own.inverse_pivots;
        pivots = row == T{k} ? absolute(pivot) : pivots;
        growth.lu_diagonal = row == T{k} ? terms[k] + absolute(pivot) : growth.lu_diagonal;
      });

      u_sum = row < N ? pivots : V{};
      each([&](int c) TRELLIS_INLINE_LAMBDA { u_sum += absolute(own.diagonal[c]) + absolute(own.upper[c]); });
      growth.lu_sum += u_sum;
      each([&](auto k) TRELLIS_INLINE_LAMBDA {
        growth.lu_sum += absolute(L[k]) * spread(u_sum, k);
        multiplier = greater(absolute(L[k]), multiplier);
      });
      passes &= is_finite_row<T>(growth) & is_bounded<T>(growth) & is_safe_size<T>(pivots) &
                keeps_half<T>(pivots, growth.a_diagonal);
      largest_lu_sum = greater(growth.lu_sum, largest_lu_sum);
      largest_a_diagonal = greater(growth.a_diagonal, largest_a_diagonal);
      kept_[i] = last = own;
    }
    Verdict verdict;
    each([&](int r) TRELLIS_INLINE_LAMBDA { verdict.findings |= passes[r] != 0 ? 0 : Verdict::unsound; });
    verdict.add_multiplier(greatest_lane(multiplier)[0]);
    verdict.settle(N, greatest_lane(largest_lu_sum)[0], greatest_lane(largest_a_diagonal)[0]);
    return verdict;
  }

  /// Replaces y by x, and returns whether that is finite.
  TRELLIS_INLINE bool substitute() const {
    Columns known = {};
    for (Index i = rows_ - 1; i >= 0; --i) {
      Kept& own = kept_[i];
      V sum = own.y;
      each([&](int k) TRELLIS_INLINE_LAMBDA { sum -= own.upper[N - 1 - k] * known[N - 1 - k]; });
      each([&]<int K>(Fixed<K>) TRELLIS_INLINE_LAMBDA {
        constexpr int c = N - 1 - K;
        known[c] = spread(sum * own.inverse_pivots, Fixed<c>{});
        sum -= own.diagonal[c] * known[c];
      });
      own.y = sum * own.inverse_pivots;
    }
    return is_finite(known[0][0]);
  }

  const MatrixAccess<T>& A_;
  const Substitution<T>& job_;
  Index s_;
  Index rows_;
  Kept* kept_;
};

template <class T, int N>
bool sweep(const MatrixAccess<T>& A, const Substitution<T>& job, Index s, T* scratch) {
  return ColumnSweep<T, N>(A, job, s, scratch).run();
}

template <class T>
Index share_of(int n, Index longest) {
  return round_up(longest * (2 * n + 2) * largest_column<T>, cache_line_bytes / bytes_of<T>);
}

}  // namespace

template <class T>
std::optional<Index> columns_scratch(const Instance& on, const Plan& plan) {
  constexpr int lanes_for_a_system = 3;  // as long as it takes
  if (plan.count * lanes_for_a_system > std::max(width<T>, lanes_for_a_system) ||
      plan.largest_block > largest_column<T>)
    return {};
  return std::min<Index>(on.units(), plan.count) * share_of<T>(plan.largest_block, plan.longest);
}

template <class T>
void solve_columns_fused(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors,
                         const Substitution<T>& job, std::span<T> scratch) {
  auto kernel = sweep<T, 2>;
  with_fixed<largest_column<T> - 1>(factors.largest_block - 1, [&]<int N>(Fixed<N>) { kernel = sweep<T, N + 1>; });
  const Index share = share_of<T>(factors.largest_block, factors.longest);
  for_each_task(on, "trellis::lanes::solve_columns", workers_for(on, std::ssize(scratch), share),
                factors.schedule.count, [&](Index position, int worker) {
                  const Index s = factors.schedule.system(position);
                  factors.record_attempt(s,
                                         {kernel(A, job, s, scratch.data() + worker * share) ? 0 : Verdict::unsound});
                });
}

TRELLIS_INSTANTIATE_REAL_FUNCTION(columns_scratch)
TRELLIS_INSTANTIATE_REAL_FUNCTION(solve_columns_fused)

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
