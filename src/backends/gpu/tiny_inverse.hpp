#pragma once

// The selected inverse of portable/invert_lu.hpp for tiny blocks without pivots, from packs, block rows or whole
// chains. A lane holds one row of each block of G, and the factors of a step are in shared memory, padded to W with the
// identity:
//   G_i+1,i = -G_i+1,i+1 L_i+1,i inverse(L_ii),   G_i,i+1 = -inverse(U_ii) U_i,i+1 G_i+1,i+1,
//   G_ii = (inverse(U_ii) - G_i,i+1 L_i+1,i) inverse(L_ii).

#include "backends/gpu/lane_transposed.hpp"
#include "backends/gpu/masked_rows.hpp"
#include "backends/portable/invert_cholesky.hpp"

namespace trellis::detail::gpu {

/// Row r of the factors of one step, for the lanes whose system has such a row. The diagonal is that of U, inverted.
/// Each source is asked for its steps from the last to the first.
template <class T>
class FromLu {
 public:
  using Job = portable::InvertSystems<T>;
  static constexpr bool is_cholesky = false;

  static TRELLIS_DEVICE bool takes(const Job& job, std::int64_t s) { return job.factors.holds(s); }

  TRELLIS_DEVICE FromLu(const Factors<T>& factors, std::int64_t position) : factors_(factors), position_(position) {
    if (factors.format != Format::packs) stored_ = factors.values_after(position);
  }

  template <int W, class Keep>
  TRELLIS_DEVICE void read(int i, int r, int n, int m, const Keep& keep) {
    if (factors_.format == Format::packs) {
      const int systems = systems_per_pack(factors_.geometry.common_size());
      const PackedSystem<T> pack(factors_, position_ / systems, static_cast<int>(position_ % systems));
      TRELLIS_DEVICE_UNROLL
      for (int c = 0; c < W; ++c) {
        const bool inside = r < n && c < n;
        keep(c, inside ? *(c < r ? pack.l_diagonal(i, c) + (r - c - 1) : pack.u_diagonal(i, c) + r) : T{},
             inside && m > 0 ? pack.l_before(i + 1, c)[r] : T{}, inside && m > 0 ? pack.u_after(i, c)[r] : T{});
      }
      return;
    }
    stored_ -= n * (n + 2 * m);
    TRELLIS_DEVICE_UNROLL
    for (int c = 0; c < W; ++c) {
      keep(c, r < n && c < n ? stored_[c * n + r] : T{}, r < m && c < n ? stored_[n * (n + m) + c * m + r] : T{},
           r < n && c < m ? stored_[(n + c) * n + r] : T{});
    }
  }

  TRELLIS_DEVICE bool has_reciprocals() const { return factors_.format == Format::packs; }

 private:
  const Factors<T>& factors_;
  std::int64_t position_;
  const T* stored_ = nullptr;
};

template <class T>
class FromCholesky {
 public:
  using Job = portable::InvertChains<T>;
  static constexpr bool is_cholesky = true;

  static TRELLIS_DEVICE bool takes(const Job& /*job*/, std::int64_t /*s*/) { return true; }

  TRELLIS_DEVICE FromCholesky(const CholeskyFactors<T>& factors, std::int64_t position)
      : stored_(factors.values + factors.chain(position).end_value) {}

  template <int W, class Keep>
  TRELLIS_DEVICE void read(int /*i*/, int r, int n, int m, const Keep& keep) {
    const int height = n + m;
    stored_ -= n * height;
    TRELLIS_DEVICE_UNROLL
    for (int c = 0; c < W; ++c) {
      const T in_diagonal = r < n && c < n ? stored_[c < r ? c * height + r : r * height + c] : T{};
      keep(c, c < r ? in_diagonal : conjugate(in_diagonal), r < m && c < n ? stored_[c * height + n + r] : T{},
           r < n && c < m ? conjugate(stored_[r * height + n + c]) : T{});
    }
  }

  static TRELLIS_DEVICE bool has_reciprocals() { return false; }

 private:
  const T* stored_;
};

template <class T, int W, class Source>
struct TinyInverse {
  using Group = LaneGroup<W>;
  /// An odd number of 16-byte words keeps the rows of a block in different banks.
  static constexpr int stride = (pieces(W, word_values<T>) | 1) * word_values<T>;
  static constexpr int warps = warp_width > 32 || real_size<T, W> > 8 ? 1 : 2;
  static constexpr int resident_teams = real_size<T, W> <= 5 ? 12 : 8;
  using Square = T[W][stride];
  struct Blocks {
    alignas(16) Square diagonal;
    Square below;
    Square beside;
    Square next;
    T apart[word_values<T>];
  };
  struct Shared {
    Blocks of[warps][Group::systems];
  };

  typename Source::Job job;
  Positions positions;

  TRELLIS_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const Group seat(thread.lane);
    const std::int64_t wanted = positions.first + (thread.team * warps + thread.warp) * Group::systems + seat.group;
    const std::int64_t position = wanted < positions.end ? wanted : positions.first;
    const std::int64_t s = job.factors.schedule.system(position);
    const Geometry& geometry = job.factors.geometry;
    const int r = seat.row;
    const int rows = r < W && wanted < positions.end && Source::takes(job, s) ? static_cast<int>(geometry.rows(s)) : 0;
    const bool failed = job.factors.outcomes[s].status != Status::ok;
    Blocks& blocks = shared.of[thread.warp][seat.group];
    Source source(job.factors, position);
    const auto size = [&](int i) { return i < rows ? geometry.size(s, i) : 0; };
    const auto write = [&](const Block<const T>& to, int height, int columns, const auto& value) {
      TRELLIS_DEVICE_UNROLL
      for (int c = 0; c < W; ++c) {
        if (r < height && c < columns) writable(to)(r, c) = failed ? not_a_number<T>() : value(c);
      }
    };

    T g[W] = {};
    publish(r, g, blocks.next);
    int m = 0;
    for (int i = static_cast<int>(warp_max(static_cast<unsigned>(rows), seat.lane)) - 1; i >= 0; --i) {
      const int n = size(i);
      source.template read<W>(i, r, n, m, [&](int c, T diagonal, T below, T beside) {
        if (r >= W) return;
        blocks.diagonal[r][c] = diagonal;
        blocks.below[r][c] = below;
        blocks.beside[r][c] = beside;
      });
      if (r < W && (r >= n || !source.has_reciprocals()))
        blocks.diagonal[r][r] = r < n ? fast_reciprocal(blocks.diagonal[r][r]) : from_real<T>(1);
      sync_warp();

      const bool has_next = n > 0 && m > 0;
      T row[W] = {};
      subtract(row, g, blocks.below);
      divide_by_lower(row, blocks.diagonal);
      const auto of_row = [&](int c) { return row[c]; };
      if (has_next) write(job.G.below.block(s, i, m, n), m, n, of_row);
      if (has_next && Source::is_cholesky)
        write(transpose_of(job.G.above.block(s, i, n, m)), m, n, [&](int c) { return conjugate(row[c]); });

      // Or else the compiler would keep all that it has read of the factors in registers, for the second use.
      sync_warp();
      invert_upper(r, g, blocks.diagonal);
      T product[W] = {};
      subtract(product, g, blocks.beside);
      TRELLIS_DEVICE_UNROLL
      for (int c = 0; c < W; ++c) {
        product[c] = -product[c];
        row[c] = T{};
      }
      subtract(row, product, blocks.next);
      if (has_next && !Source::is_cholesky) write(job.G.above.block(s, i, n, m), n, m, of_row);
      subtract(g, row, blocks.below);
      divide_by_lower(g, blocks.diagonal);
      TRELLIS_DEVICE_UNROLL
      for (int c = 0; c < W; ++c) g[c] = r < n && c < n ? g[c] : T{};
      sync_warp();
      publish(r, g, blocks.next);
      if (n > 0) {
        write(job.G.on.block(s, i, n, n), n, n, [&](int c) {
          if (!Source::is_cholesky || c < r) return g[c];
          return c == r ? from_real<T>(real_part(g[c])) : conjugate(blocks.next[c][r]);
        });
      }
      m = n;
    }
  }

  static TRELLIS_DEVICE void publish(int r, const T (&row)[W], Square& to) {
    TRELLIS_DEVICE_UNROLL
    for (int c = 0; c < W; ++c) {
      if (r < W) to[r][c] = row[c];
    }
    sync_warp();
  }

  static TRELLIS_DEVICE void subtract(T (&out)[W], const T (&left)[W], const Square& right) {
    TRELLIS_DEVICE_UNROLL
    for (int k = 0; k < W; ++k) {
      TRELLIS_DEVICE_UNROLL
      for (int c = 0; c < W; ++c) out[c] = minus_product(out[c], left[k], right[k][c]);
    }
  }

  static TRELLIS_DEVICE void divide_by_lower(T (&row)[W], const Square& L) {
    TRELLIS_DEVICE_UNROLL
    for (int k = W - 1; k >= 0; --k) {
      if constexpr (Source::is_cholesky) row[k] = row[k] * L[k][k];
      TRELLIS_DEVICE_UNROLL
      for (int c = 0; c < k; ++c) row[c] = minus_product(row[c], row[k], L[k][c]);
    }
  }

  static TRELLIS_DEVICE void invert_upper(int r, T (&row)[W], const Square& U) {
    TRELLIS_DEVICE_UNROLL
    for (int c = 0; c < W; ++c) row[c] = from_real<T>(c == r ? 1 : 0);
    TRELLIS_DEVICE_UNROLL
    for (int k = 0; k < W; ++k) {
      row[k] = row[k] * U[k][k];
      TRELLIS_DEVICE_UNROLL
      for (int c = k + 1; c < W; ++c) row[c] = minus_product(row[c], row[k], U[k][c]);
    }
  }
};

}  // namespace trellis::detail::gpu
