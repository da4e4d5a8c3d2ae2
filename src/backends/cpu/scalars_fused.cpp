// A one-shot solve of scalar systems by Thomas's algorithm, in the form with one division a row:
//   u_k = c_k / p_k;   p_k = d_k - a_k u_k-1;   z_k = (b_k - a_k z_k-1) / p_k;   x_k = z_k - u_k x_k+1.
// A ring does so on all rows but its last, whose column is a second right-hand side, as in partitioned/reduction.hpp.
// It keeps only the systems that pass a screening, which implies the stability test.

#include "backends/cpu/entries.hpp"
#include "backends/cpu/scalars_lines.hpp"
#include "runtime/tasks.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {
namespace {

/// The vectors that a row keeps for each of its own: z, which becomes x; u; and a ring's spike.
constexpr int kept_for(bool ring) { return ring ? 3 : 2; }

template <class T, class Lines, bool Ring>
class ScalarSweep {
  using V = typename Lines::V;
  using Passes = Array<decltype(V{} < V{}), Lines::most_vectors>;

 public:
  ScalarSweep(const ScalarBatch<T>& batch, Lines& lines, T* scratch)
      : batch_(batch), lines_(lines), vectors_(lines.vectors()), kept_(reinterpret_cast<V*>(scratch)) {}

  TRELLIS_INLINE void run() {
    const Index rows = batch_.length(lines_.position(0, 0)) - (Ring ? 1 : 0);  // The longest come first.
    Passes passes;
    const bool stays_finite = eliminate(rows, passes);
    if constexpr (!Ring && requires { lines_.writer(); }) {
      if (stays_finite && record(passes)) return substitute_into_x(rows);
    }
    substitute(rows);
    if constexpr (Ring) close_ring(rows, passes);
    finish(passes);
  }

 private:
  TRELLIS_INLINE V* z(Index row) const { return kept_ + row * kept_for(Ring) * vectors_; }
  TRELLIS_INLINE V* u(Index row) const { return z(row) + vectors_; }
  TRELLIS_INLINE V* spike(Index row) const { return u(row) + vectors_; }

  template <class Body>
  TRELLIS_INLINE void for_vectors(const Body& body) const {
    for_range<!std::is_same_v<decltype(vectors_), int>>(0, vectors_, 1, body);
  }

  /// Returns whether the way back plainly cannot overflow: no |u| is over 1, and no sum of the z comes near.
  TRELLIS_INLINE bool eliminate(Index rows, Passes& passes) {
    constexpr T room = 0x1p-40F;
    V largest_u{};
    V largest_z{};
    Array<V, Lines::most_vectors> inverse;
    const auto first_d = lines_.fetch(diagonal_input, 0, 1);
    const auto first_b = lines_.fetch(b_input, 0, 1);
    for_vectors([&](int g) TRELLIS_INLINE_LAMBDA {
      passes[g] = is_plain_scalar_row<T>(V{}, absolute(first_d(0, g)), absolute(first_d(0, g)));
      inverse[g] = 1 / first_d(0, g);
      z(0)[g] = first_b(0, g) * inverse[g];
      largest_z = greater(absolute(z(0)[g]), largest_z);
    });
    if constexpr (Ring) {
      const auto corner = lines_.fetch(lower_input, 0, 1);
      for_vectors([&](int g) TRELLIS_INLINE_LAMBDA { spike(0)[g] = corner(0, g) * inverse[g]; });
    }
    for (Index first = 1; first < rows; first += Lines::tile) {
      const Index count = std::min(Lines::tile, rows - first);
      const auto lower = lines_.fetch(lower_input, first, count);
      const auto diagonal = lines_.fetch(diagonal_input, first, count);
      const auto upper = lines_.fetch(upper_input, first, count);
      const auto b = lines_.fetch(b_input, first, count);
      for (Index row = 0, k = first; row < count; ++row, ++k) {
        for_vectors([&](int g) TRELLIS_INLINE_LAMBDA {
          const V a = lower(row, g);
          const V d = diagonal(row, g);
          const V y = b(row, g) - a * z(k - 1)[g];
          const V u_before = u(k - 1)[g] = upper(row, g) * inverse[g];
          const V pivot = d - a * u_before;
          passes[g] &= is_plain_scalar_row<T>(absolute(a * inverse[g]), absolute(pivot), absolute(d));
          inverse[g] = 1 / pivot;
          const V own = z(k)[g] = y * inverse[g];
          largest_u = greater(absolute(u_before), largest_u);
          largest_z = greater(absolute(own), largest_z);
          if constexpr (Ring) spike(k)[g] = -(a * spike(k - 1)[g]) * inverse[g];
        });
      }
    }
    if constexpr (Ring) {
      const auto upper = lines_.fetch(upper_input, rows, 1);
      for_vectors([&](int g) TRELLIS_INLINE_LAMBDA { spike(rows - 1)[g] += upper(0, g) * inverse[g]; });
    }
    // A line that ends early meets a row of the identity, which can change the sign of a zero. So must the longest.
    if constexpr (!Ring) for_vectors([&](int g) TRELLIS_INLINE_LAMBDA { z(rows - 1)[g] -= (V{} * inverse[g]) * V{}; });
    // The maxima drop a NaN, but that has reached the last row.
    for_vectors([&](int g) TRELLIS_INLINE_LAMBDA { passes[g] &= absolute(z(rows - 1)[g]) <= largest<T>; });
    return greatest_lane(largest_u)[0] <= 1 && greatest_lane(largest_z)[0] <= room * largest<T>;
  }

  TRELLIS_INLINE void substitute_into_x(Index rows) const {
    const auto write = lines_.writer();
    Array<V, Lines::most_vectors> x;
    for_vectors([&](int g) TRELLIS_INLINE_LAMBDA { write(rows - 1, g, x[g] = z(rows - 1)[g]); });
    for (Index k = rows - 2; k >= 0; --k)
      for_vectors([&](int g) TRELLIS_INLINE_LAMBDA { write(k, g, x[g] = z(k)[g] - u(k)[g] * x[g]); });
  }

  TRELLIS_INLINE void substitute(Index rows) const {
    for (Index k = rows - 2; k >= 0; --k) {
      for_vectors([&](int g) TRELLIS_INLINE_LAMBDA {
        z(k)[g] -= u(k)[g] * z(k + 1)[g];
        if constexpr (Ring) spike(k)[g] -= u(k)[g] * spike(k + 1)[g];
      });
    }
  }

  /// Solves for the last unknown, and takes its spike from the others.
  TRELLIS_INLINE void close_ring(Index last, Passes& passes) {
    const auto lower = lines_.fetch(lower_input, last, 1);
    const auto diagonal = lines_.fetch(diagonal_input, last, 1);
    const auto corner = lines_.fetch(upper_input, last + 1, 1);
    const auto b = lines_.fetch(b_input, last, 1);
    for_vectors([&](int g) TRELLIS_INLINE_LAMBDA {
      const V a = lower(0, g);
      const V d = absolute(diagonal(0, g));
      const V c = corner(0, g);
      const V pivot = diagonal(0, g) - a * spike(last - 1)[g] - c * spike(0)[g];
      const V terms = d + absolute(a * spike(last - 1)[g]) + absolute(c * spike(0)[g]);
      z(last)[g] = (b(0, g) - a * z(last - 1)[g] - c * z(0)[g]) / pivot;
      passes[g] &= is_within_growth<T>(terms, d) & keeps_half<T>(absolute(pivot), d) & is_safe_size<T>(absolute(pivot));
    });
    for (Index k = 0; k < last; ++k) {
      for_vectors([&](int g) TRELLIS_INLINE_LAMBDA {
        const V x = z(k)[g] -= spike(k)[g] * z(last)[g];
        passes[g] &= is_light<T>(1 + absolute(spike(k)[g])) & (absolute(x) <= largest<T>);
      });
    }
  }

  /// Writes the outcomes, and returns whether all passed.
  TRELLIS_INLINE bool record(const Passes& passes) const {
    const Factors<T>& factors = batch_.factors;
    const Spacing systems = factors.schedule.systems;
    bool all = true;
    for_vectors([&](int g) TRELLIS_INLINE_LAMBDA {
      for (int lane = 0; lane < lanes_of<V>; ++lane) {
        factors.outcomes[systems[lines_.position(g, lane)]] = {.pivoted = passes[g][lane] == 0};
        all &= passes[g][lane] != 0;
      }
    });
    return all;
  }

  TRELLIS_INLINE void finish(Passes& passes) const {
    // The way back carries a value that is not finite to the first row.
    for_vectors([&](int g) TRELLIS_INLINE_LAMBDA { passes[g] &= absolute(z(0)[g]) <= largest<T>; });
    const bool all = record(passes);
    const Index common = all ? batch_.length(lines_.position(vectors_ - 1, lanes_of<V> - 1)) : 0;
    if constexpr (requires { lines_.writer(); }) {
      const auto write = lines_.writer();
      for (Index k = 0; k < common; ++k) for_vectors([&](int g) TRELLIS_INLINE_LAMBDA { write(k, g, z(k)[g]); });
    } else {
      lines_.write(common, {reinterpret_cast<const T*>(z(0)), (z(1) - z(0)) * lanes_of<V>});
    }
    if (!all) set_flag(batch_.factors.needs_more);
    if (common < batch_.length(lines_.position(0, 0))) write_one_by_one(common);
  }

  /// From row `first` on, for the lines that passed.
  __attribute__((noinline)) void write_one_by_one(Index first) const {
    for (int lane = 0; lane < vectors_ * lanes_of<V>; ++lane) {
      const Index position = lines_.position(lane / lanes_of<V>, lane % lanes_of<V>);
      if (batch_.factors.outcomes[batch_.factors.schedule.system(position)].pivoted) continue;
      T* const x = batch_.solution(position);
      for (Index k = first; k < batch_.length(position); ++k)
        x[k * batch_.job.x.step(1)] = reinterpret_cast<const T*>(z(k))[lane];
    }
  }

  const ScalarBatch<T>& batch_;
  Lines& lines_;
  decltype(lines_.vectors()) vectors_;
  V* kept_;
};

template <class T, class Lines>
void sweep(const ScalarBatch<T>& batch, Index first, Index count, T* scratch) {
  Lines lines(batch, first, count);
  if (batch.A.geometry.periodic) return ScalarSweep<T, Lines, true>(batch, lines, scratch).run();
  ScalarSweep<T, Lines, false>(batch, lines, scratch).run();
}

/// The same for one open line, which then keeps no idle lanes: a long one would wait for their memory.
template <class T>
void sweep_one_line(const ScalarBatch<T>& batch, Index /*first*/, Index /*count*/, T* scratch) {
  const Index rows = batch.length(0);
  const auto input = [&](LineInput which) {
    return [start = batch.start(which, 0), step = batch.step(which), shift = batch.shift(which)](Index k) {
      return start[(k - shift) * step];
    };
  };
  const auto lower = input(lower_input);
  const auto diagonal = input(diagonal_input);
  const auto upper = input(upper_input);
  const auto b = input(b_input);
  T* const z = scratch;
  T* const u = scratch + rows;
  bool passes = is_plain_scalar_row<T>(T{}, std::abs(diagonal(0)), std::abs(diagonal(0)));
  T inverse = 1 / diagonal(0);
  T last = z[0] = b(0) * inverse;
  for (Index k = 1; k < rows && passes; ++k) {
    const T a = lower(k);
    const T d = diagonal(k);
    const T pivot = d - a * (u[k - 1] = upper(k) * inverse);
    passes = is_plain_scalar_row<T>(std::abs(a * inverse), std::abs(pivot), std::abs(d));
    inverse = 1 / pivot;
    last = z[k] = (b(k) - a * last) * inverse;
  }
  for (Index k = rows - 2; k >= 0 && passes; --k) last = z[k] -= u[k] * last;
  // The way back carries a value that is not finite to the first row.
  passes = passes && is_finite(last);
  batch.factors.outcomes[batch.factors.schedule.system(0)] = {.pivoted = !passes};
  if (!passes) return set_flag(batch.factors.needs_more);
  T* const x = batch.solution(0);
  for (Index k = 0, step = batch.job.x.step(1); k < rows; ++k) x[k * step] = z[k];
}

/// The most lanes that a thread has scratch for.
template <class T>
Index most_lanes(Index systems, Index kept_rows) {
  return std::min(round_up(systems, width<T>), run_lanes<T>(systems, kept_rows));
}

template <class T>
Index share_of(Index systems, Index longest, bool periodic) {
  const Index kept_rows = longest * kept_for(periodic);
  const Index lanes =
      systems == 1 && !periodic ? 1 : std::max<Index>(most_lanes<T>(systems, kept_rows), FewLines<T>::most_lines);
  return round_up(kept_rows * lanes, cache_line_bytes / bytes_of<T>);
}

}  // namespace

template <class T>
Index scalars_scratch(const Instance& on, const Plan& plan) {
  return std::min<Index>(on.units(), divide_up(plan.count, width<T>)) *
         share_of<T>(plan.count, plan.longest, plan.periodic);
}

template <class T>
void solve_scalars_fused(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors,
                         const Substitution<T>& job, std::span<T> scratch) {
  const ScalarBatch<T> batch{A, factors, job};
  const Index share = share_of<T>(batch.count(), factors.longest, A.geometry.periodic);
  const int workers = workers_for(on, std::ssize(scratch), share);
  auto kernel = sweep<T, InStrips<T>>;
  Parts<T> parts{batch.count()};
  if (batch.count() <= FewLines<T>::most_lines && batch.length(batch.count() - 1) == factors.longest) {
    kernel = batch.count() == 1 && !A.geometry.periodic ? sweep_one_line<T> : sweep<T, FewLines<T>>;
  } else if (batch.lies_side_by_side()) {
    kernel = sweep<T, SideBySide<T>>;
    parts = {batch.count(), batch.even_run, factors.longest * kept_for(A.geometry.periodic), workers};
  }
  parts.share_out(on, "trellis::lanes::solve_scalars", workers, [&](Index first, Index count, int worker) {
    kernel(batch, first, count, scratch.data() + worker * share);
  });
}

TRELLIS_INSTANTIATE_REAL_FUNCTION(scalars_scratch)
TRELLIS_INSTANTIATE_REAL_FUNCTION(solve_scalars_fused)

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
