#pragma once

// The sweeps of SolveFronts, with a team of a GPU for each item. The front's part of the vector stays in scratch.

#include "methods/partitioned/tree_fronts.hpp"

namespace trellis::detail {

template <class T>
struct SolveFrontsByTeams {
  using P = Precise<T>;

  SolveFronts<T> job;

  /// A front has up to 4 n rows and 6 n columns.
  static std::int64_t scratch_bytes(int n) {
    return column_shares * std::int64_t{sizeof(P)} + 6 * std::int64_t{n} * std::int64_t{sizeof(T)};
  }

  template <class Crew>
  KOKKOS_FUNCTION void operator()(const Crew& crew, std::int64_t item, std::byte* scratch) const {
    const std::int64_t place = item / job.x.columns;
    if (!job.level.has(job.forest, place)) return;
    const std::int64_t tree = job.level.tree(place);
    const TreeFront<T> front = job.forest.front(tree, job.level.node(place));
    const SystemVector<T> vector{job.forest.geometry, job.x, front.s, item % job.x.columns};
    P* const shares = reinterpret_cast<P*>(scratch);
    T* const y = reinterpret_cast<T*>(shares + column_shares);
    if (job.sweep == TreeSweep::substitute) {
      subtract_neighbours(crew, front, vector, y);
      substitute(crew, front, false, y, vector.at(front.own));
    } else if (job.sweep == TreeSweep::substitute_transposed) {
      subtract_lower_nodes(crew, tree, front, vector, y);
      substitute(crew, front, true, y, vector.at(front.own));
    } else {
      reflect(crew, front, job.sweep == TreeSweep::reflect_transposed, FrontVector<T>(vector, front), y, shares);
    }
  }

 private:
  template <class Crew>
  static TRELLIS_INLINE void reflect(const Crew& crew, const TreeFront<T>& front, bool transposed,
                                     const FrontVector<T>& x, T* y, P* shares) {
    const int rows = front.rows();
    const auto exchange = [&](int k) {
      in_kernel::once(crew, [&] { front.exchange(k, y); });
      crew.sync();
    };
    crew.for_each(rows, [&](int r) { y[r] = x[r]; });
    crew.sync();
    for (int turn = 0; turn < front.width(); ++turn) {
      const int k = transposed ? front.width() - 1 - turn : turn;
      const auto stored = [&](int r) { return front.values(r, k); };
      const auto v = [&](int r, T entry) {
        return r == k ? from_real<P>(1) : precise(transposed ? conjugate(entry) : entry);
      };
      if (!transposed) exchange(k);
      crew.for_each(column_shares, [&](int share) {
        P sum{};
        every_nth(k + share, column_shares, rows, stored,
                  [&](int r, T entry) { sum = sum + conjugate(v(r, entry)) * precise(y[r]); });
        shares[share] = sum;
      });
      crew.sync();
      const P step = sum_of(shares, column_shares) * front.steps[k].weight;
      crew.for_each(rows - k, [&](int below) {
        const int r = k + below;
        y[r] = convert<T>(minus_product(precise(y[r]), v(r, stored(r)), step));
      });
      crew.sync();
      if (transposed) exchange(k);
    }
    crew.for_each(rows, [&](int r) { x[r] = y[r]; });
  }

  template <class Crew>
  static TRELLIS_INLINE void subtract_neighbours(const Crew& crew, const TreeFront<T>& front,
                                                 const SystemVector<T>& vector, T* y) {
    const TwoBlockRows<T> own = vector.at(front.own);
    const TwoBlockRows<T> before = vector.at(front.before);
    const TwoBlockRows<T> after = vector.at(front.after);
    const int w = front.width();
    const int first_after = w + front.before.width();
    crew.for_each(front.columns(), [&](int c) {
      y[c] = c < w ? own[c] : c < first_after ? before[c - w] : after[c - first_after];
    });
    crew.sync();
    crew.for_each(w, [&](int r) {
      T value = y[r];
      every_nth(
          w, 1, front.columns(), [&](int c) { return front.values(r, c); },
          [&](int c, T entry) { value = minus_product(value, entry, y[c]); });
      y[r] = value;
    });
    crew.sync();
  }

  template <class Crew>
  TRELLIS_INLINE void subtract_lower_nodes(const Crew& crew, std::int64_t tree, const TreeFront<T>& front,
                                           const SystemVector<T>& vector, T* y) const {
    crew.for_each(front.width(), [&](int c) {
      T value = vector.at(front.own)[c];
      job.for_lower_nodes(tree, front, vector, [&](const Block<T>& S, const TwoBlockRows<T>& known, int rows) {
        every_nth(
            0, 1, rows, [&](int r) { return S(r, c); },
            [&](int r, T entry) { value = minus_product(value, entry, known[r]); });
      });
      y[c] = value;
    });
    crew.sync();
  }

  /// x = R^-1 y, or R^-T y.
  template <class Crew>
  static TRELLIS_INLINE void substitute(const Crew& crew, const TreeFront<T>& front, bool transposed, T* y,
                                        const TwoBlockRows<T>& x) {
    const int w = front.width();
    for (int turn = 0; turn < w; ++turn) {
      const int k = transposed ? turn : w - 1 - turn;
      crew.for_each(w - turn, [&](int distance) {
        const int r = transposed ? k + distance : k - distance;
        const T entry = transposed ? front.values(k, r) : front.values(r, k);
        const T known = divide(y[k], front.values(k, k));
        if (distance == 0) {
          x[k] = known;
        } else {
          y[r] = minus_product(y[r], entry, known);
        }
      });
      crew.sync();
    }
  }
};

}  // namespace trellis::detail
