// A one-shot solve of rings of small blocks, a pack at a time, in scratch. As in partitioned/reduction.hpp, with the
// last block row m as the separator:
//   [ V y ] = A_II^-1 [ C b_I ];   S = A_mm - B V;   x_m = S^-1 (b_m - B y);   x_I = y - V x_m.
// A_II meets the stability test. The rest is screened: light spikes, and factors of S that meet conditions 1 and 2
// against the rows of A, which is all that a plain solve needs.

#include "backends/cpu/lanes_columns.hpp"
#include "runtime/tasks.hpp"
#include "runtime/this_thread.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {
namespace {

template <class T>
class PackOfRings {
  using V = Vector<T>;

 public:
  PackOfRings(const MatrixAccess<T>& A, const Factors<T>& factors, const Substitution<T>& job, Index index, T* scratch)
      : A_(A),
        factors_(factors),
        job_(job),
        pack_(factors, index),
        n_(A.geometry.common_size()),
        m_(factors.longest - 1),
        scratch_(scratch) {
    const PackLayout layout{n_, m_};
    V* const values = reinterpret_cast<V*>(scratch);
    columns_ = {values, layout, m_, n_ + 1, values + layout.size(), true};
    std::fill(pack_.system + pack_.count, pack_.system + width<T>, pack_.system[0]);
  }

  void solve(const RowSteps<T>& steps) {
    if (factor_interiors()) {
      solve_interiors(steps);
      form_complement();
      solve_complement();
      subtract_spikes();
    }
    for (int lane = 0; lane < pack_.count; ++lane) {
      factors_.record_attempt(pack_.system[lane], {passes_[lane] != 0 ? 0 : Verdict::unsound});
      if (passes_[lane] != 0) write(lane);
    }
  }

 private:
  /// The same block of each lane, as the first one's strides and an address for each.
  struct Entries {
    Block<const T> shape;
    Array<const T*, width<T>> first;

    TRELLIS_INLINE V operator()(Index r, Index c, Index offset = 0) const {
      offset += r * shape.row_stride + c * shape.column_stride;
      return generate<V>([&](int lane) TRELLIS_INLINE_LAMBDA { return first[lane][offset]; });
    }
  };

  template <class Locate>
  Entries entries(const Locate& locate) const {
    Entries all{locate(pack_.system[0]), {}};
    for (int lane = 0; lane < width<T>; ++lane) all.first[lane] = locate(pack_.system[lane]).data;
    return all;
  }

  __attribute__((noinline)) Entries block(Index i, int side) const {
    return entries([&](Index s) { return A_.beside(s, i, side); });
  }
  __attribute__((noinline)) Entries b(Index i) const {
    return entries([&](Index s) { return job_.b.at(A_.geometry, s, i); });
  }

  /// Tells whether any lane stands.
  bool factor_interiors() {
    MatrixAccess<T> interiors = A_;
    interiors.geometry = {A_.geometry.num_systems, {nullptr, m_}, A_.geometry.first_unknown};
    Factors<T> own = factors_;
    own.geometry = interiors.geometry;
    own.schedule = {pack_.count, {1, pack_.system}, {}, {}};
    own.values = scratch_;
    factor_lanes(ThisThread(), interiors, own);
    bool any = false;
    for (int lane = 0; lane < pack_.count; ++lane) {
      const Outcome& outcome = factors_.outcomes[pack_.system[lane]];
      passes_[lane] = outcome.pivoted || outcome.nearly_singular ? 0 : -1;
      any |= passes_[lane] != 0;
    }
    return any;
  }

  void solve_interiors(const RowSteps<T>& steps) const {
    const Entries corner = block(0, -1);
    const Entries last = block(m_ - 1, 1);
    const Entries given = b(0);
    const Index step = job_.b.step(static_cast<int>(n_));
    columns_.solve(steps, [&](Index i, Index c, V* values) {
      for (Index r = 0; r < n_ && c == n_; ++r) values[r] = given(r, 0, i * step);
      for (Index r = 0; r < n_ && c < n_ && (i == 0 || i == m_ - 1); ++r) values[r] = (i == 0 ? corner : last)(r, c);
      return true;
    });
  }

  V& S(Index r, Index c) { return complement_[r + c * n_]; }

  /// Its last column is the right-hand side.
  void form_complement() {
    const Entries diagonal = block(m_, 0);
    const Entries given = b(m_);
    for (Index r = 0; r < n_; ++r) {
      growth_[r] = {V{}, V{}, V{}, V{}};
      for (Index c = 0; c < n_; ++c) growth_[r].a_sum += absolute(S(r, c) = diagonal(r, c));
      S(r, n_) = given(r, 0);
      growth_[r].a_diagonal = absolute(S(r, r));
    }
    for (const int side : {-1, 1}) {
      const Entries B = block(m_, side);
      const Index first = side < 0 ? (m_ - 1) * n_ : 0;
      for (Index r = 0; r < n_; ++r) {
        for (Index k = 0; k < n_; ++k) {
          const V entry = B(r, k);
          for (Index c = 0; c <= n_; ++c) S(r, c) -= entry * columns_.solution(c)[first + k];
          growth_[r].a_sum += absolute(entry);
          growth_[r].lu_diagonal += absolute(entry * columns_.solution(r)[first + k]);
        }
      }
    }
  }

  void solve_complement() {
    for (Index k = 0; k < n_; ++k) {
      const V pivot = absolute(S(k, k));
      V u_sum{};
      for (Index c = k; c < n_; ++c) u_sum += absolute(S(k, c));
      RowGrowth<V>& row = growth_[k];
      row.lu_sum += u_sum;
      row.lu_diagonal += pivot;
      passes_ &=
          is_finite_row<T>(row) & is_bounded<T>(row) & is_safe_size<T>(pivot) & keeps_half<T>(pivot, row.a_diagonal);
      for (Index r = k + 1; r < n_; ++r) {
        const V multiplier = S(r, k) / S(k, k);
        passes_ &= absolute(multiplier) <= multiplier_limit<T>;
        growth_[r].lu_sum += absolute(multiplier) * u_sum;
        growth_[r].lu_diagonal += absolute(multiplier * S(k, r));
        for (Index c = k + 1; c <= n_; ++c) S(r, c) -= multiplier * S(k, c);
      }
    }
    for (Index k = n_ - 1; k >= 0; --k) {
      S(k, n_) /= S(k, k);
      passes_ &= absolute(S(k, n_)) <= largest<T>;
      for (Index r = 0; r < k; ++r) S(r, n_) -= S(r, k) * S(k, n_);
    }
  }

  void subtract_spikes() {
    V* const x = columns_.solution(n_);
    const Index stride = columns_.solution(1) - columns_.solution(0);
    Mask<T> passes = passes_;
    for (Index u = 0; u < m_ * n_; ++u) {
      const V* const spike = columns_.solution(0) + u;
      V sum = x[u];
      V weight = splat(T{1});
      for (Index c = 0; c < n_; ++c) {
        sum -= spike[c * stride] * S(c, n_);
        weight += absolute(spike[c * stride]);
      }
      x[u] = sum;
      passes &= is_light<T>(weight) & (absolute(sum) <= largest<T>);
    }
    passes_ = passes;
  }

  void write(int lane) {
    const Block<T> first = job_.x.at(A_.geometry, pack_.system[lane], 0);
    const Index step = job_.x.step(static_cast<int>(n_));
    for (Index i = 0; i <= m_; ++i) {
      const V* const x = i < m_ ? columns_.solution(n_) + i * n_ : &S(0, n_);
      for (Index r = 0; r < n_; ++r) first.data[i * step + r * first.row_stride] = x[r][lane];
    }
  }

  const MatrixAccess<T>& A_;
  const Factors<T>& factors_;
  const Substitution<T>& job_;
  Pack<T> pack_;  ///< Its empty lanes repeat the first system.
  Index n_;
  Index m_;
  T* scratch_;
  PackColumns<T> columns_{};
  Mask<T> passes_{};
  Array<RowGrowth<V>, largest_lane_block> growth_;
  Array<V, Index{largest_lane_block} * (largest_lane_block + 1)> complement_;
};

}  // namespace

template <class T>
Index rings_share(int n, Index rows) {
  const Index vectors = PackLayout{n, rows - 1}.size() + PackColumns<T>::kept_vectors(n, rows - 1, n + 1);
  return round_up(vectors * width<T>, cache_line_bytes / bytes_of<T>);
}

template <class T>
void solve_rings_fused(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors,
                       const Substitution<T>& job, std::span<T> scratch) {
  const int n = A.geometry.common_size();
  const Index share = rings_share<T>(n, factors.longest);
  const RowSteps<T> steps = plain_steps<T>(n);
  for_each_task(on, "trellis::lanes::solve_rings", workers_for(on, std::ssize(scratch), share),
                pack_count<T>(factors.schedule), [&](Index index, int worker) {
                  PackOfRings<T>(A, factors, job, index, scratch.data() + worker * share).solve(steps);
                });
}

TRELLIS_INSTANTIATE_REAL_FUNCTION(rings_share)
TRELLIS_INSTANTIATE_REAL_FUNCTION(solve_rings_fused)

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
