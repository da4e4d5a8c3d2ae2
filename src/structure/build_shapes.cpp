// Builds the six shapes of a structure where the sizes are, in one allocation:
//   1. a scan over the systems numbers their block rows and couplings;
//   2. a reduction over the block rows checks the sizes, and writes the extents of the blocks;
//   3. a scan turns those into offsets;
//   4. a reduction over the systems finds out whether they are alike.

#include <algorithm>
#include <vector>

#include <trellis/tridiagonal/detail/batch_shapes.hpp>

#include "runtime/kokkos.hpp"
#include "runtime/locate.hpp"

namespace trellis::detail {
namespace {

constexpr const char* label = "trellis::make_structure";

/// In an open system a lower block and the upper one before it are equally large, so they share their offsets.
struct Tables {
  std::int64_t systems = 0;
  bool periodic = false;
  Offsets first_row;
  Offsets first_coupling;
  std::int64_t* rows = nullptr;  ///< Null if all systems have one length, as is the next.
  std::int64_t* couplings = nullptr;
  std::int64_t* unknowns = nullptr;
  std::int64_t* diagonal = nullptr;
  int* diagonal_extents = nullptr;
  int* lower_extents = nullptr;
  std::int64_t* lower = nullptr;
  std::int64_t* upper = nullptr;
  int* upper_extents = nullptr;

  TRELLIS_INLINE std::int64_t couplings_of(std::int64_t block_rows) const {
    return periodic || block_rows == 0 ? block_rows : block_rows - 1;
  }

  /// Returns the words used. With no memory it only counts them.
  std::int64_t lay_out(const ShapeMap<1>& lengths, std::int64_t* memory) {
    std::int64_t used = 0;
    const auto take = [&](std::int64_t words) {
      used += words;
      return memory != nullptr && words > 0 ? memory + used - words : nullptr;
    };
    rows = take(lengths.is_uniform() ? 0 : systems + 1);
    couplings = take(lengths.is_uniform() ? 0 : systems + 1);
    first_row = {rows, lengths.uniform_size};
    first_coupling = {couplings, couplings_of(lengths.uniform_size)};
    unknowns = take(lengths.size + 1);
    diagonal = take(lengths.size + 1);
    diagonal_extents = reinterpret_cast<int*>(take(lengths.size));
    lower_extents = reinterpret_cast<int*>(take(lengths.size));
    lower = take(lengths.size + 1);
    upper = periodic ? take(lengths.size + 1) : lower;
    upper_extents = reinterpret_cast<int*>(take(lengths.size));
    return used;
  }
};

struct NumberRows {
  Tables tables;
  ShapeMap<1> lengths;

  TRELLIS_INLINE void operator()(std::int64_t s, Sums<1>& sum, bool is_final) const {
    if (is_final) tables.rows[s] = lengths.offset(s);
    if (is_final) tables.couplings[s] = sum.of[0];
    if (s < tables.systems) sum.of[0] += tables.couplings_of(lengths.block_size(s));
  }
};

struct RowSummary {
  ExtentSummary<1> sizes;
  ExtentSummary<2> upper;
  CheckedSum diagonal;
  std::int64_t couplings = 0;

  TRELLIS_INLINE void join(const RowSummary& other) {
    sizes.join(other.sizes);
    upper.join(other.upper);
    diagonal.add(other.diagonal.value);
    couplings += other.couplings;
  }

  bool fits() const {
    CheckedSum entries = diagonal;
    entries.add(upper.size.value);
    entries.add(upper.size.value);
    return sizes.size.fits() && entries.fits();
  }
};

/// An item is a run of block rows.
struct WriteExtents {
  Tables tables;
  BlockSizes sizes;
  std::int64_t run;

  TRELLIS_INLINE void operator()(std::int64_t item, RowSummary& total) const {
    RowSummary summary = total;
    const std::int64_t end = (item + 1) * run < sizes.rows.size ? (item + 1) * run : sizes.rows.size;
    std::int64_t row = item * run;
    for (std::int64_t s = index_of(tables.first_row, tables.systems, row); row < end; ++s) {
      const std::int64_t first = tables.first_row[s];
      const std::int64_t last = tables.first_row[s + 1] - 1;
      const std::int64_t to_coupling = tables.first_coupling[s] - first;
      for (std::int64_t n = sizes[row]; row <= last && row < end; ++row) {
        summary.sizes.add(row, {{n}});
        summary.diagonal.add(std::uint64_t{static_cast<unsigned>(n) % (1U << 31)} * static_cast<unsigned>(n));
        write(tables.diagonal_extents, row, n, n);
        if (row == last && !tables.periodic) continue;
        const std::int64_t next = row < last ? row + 1 : first;
        const std::int64_t m = sizes[next];
        summary.upper.add(row, {{n, m}});
        ++summary.couplings;
        write(tables.upper_extents, row + to_coupling, n, m);
        write(tables.lower_extents, tables.periodic ? next : row + to_coupling, m, n);
        n = m;
      }
    }
    total = summary;
  }

  static TRELLIS_INLINE void write(int* extents, std::int64_t block, std::int64_t rows, std::int64_t columns) {
    extents[2 * block] = static_cast<int>(rows);
    extents[2 * block + 1] = static_cast<int>(columns);
  }
};

/// Item k is block row k, and coupling k if there is one.
struct WriteBatchOffsets {
  Tables tables;
  std::int64_t block_rows;
  std::int64_t couplings;

  TRELLIS_INLINE void operator()(std::int64_t k, Sums<3>& sums, bool is_final) const {
    if (is_final) {
      tables.unknowns[k] = sums.of[0];
      tables.diagonal[k] = sums.of[1];
      tables.upper[k] = sums.of[2];
    }
    const std::int64_t n = k < block_rows ? tables.diagonal_extents[2 * k] : 0;
    sums.join(
        {{n, n * n, k < couplings ? std::int64_t{tables.upper_extents[2 * k]} * tables.upper_extents[2 * k + 1] : 0}});
  }
};

/// A ring's lower blocks are as large as its upper ones, from the last on.
struct WriteLowerOffsets {
  Tables tables;
  std::int64_t block_rows;

  TRELLIS_INLINE void operator()(std::int64_t k, Sums<1>& sum, bool is_final) const {
    if (is_final) tables.lower[k] = sum.of[0];
    if (k < block_rows) sum.of[0] += std::int64_t{tables.lower_extents[2 * k]} * tables.lower_extents[2 * k + 1];
  }
};

struct SystemSummary {
  ExtentSummary<1> rows;
  ExtentSummary<1> couplings;
  std::uint64_t fingerprint = 0;

  TRELLIS_INLINE void join(const SystemSummary& other) {
    rows.join(other.rows);
    couplings.join(other.couplings);
    fingerprint += other.fingerprint;
  }
};

struct SummarizeSystems {
  Tables tables;

  TRELLIS_INLINE void operator()(std::int64_t s, SystemSummary& summary) const {
    summary.rows.add(s, {{tables.first_row.length(s)}});
    summary.couplings.add(s, {{tables.first_coupling.length(s)}});
    const std::int64_t unknowns = tables.unknowns[tables.first_row[s + 1]] - tables.unknowns[tables.first_row[s]];
    summary.fingerprint += fingerprint_of(s, static_cast<std::uint64_t>(unknowns));
  }
};

struct CopySizes {
  BlockSizes sizes;
  std::int64_t* to;

  TRELLIS_INLINE void operator()(std::int64_t row) const { to[row] = sizes[row]; }
};

/// Throws for the first size or total that is out of range.
template <class Exec>
[[noreturn]] void refuse(const Exec& exec, const BlockSizes& sizes, const Tables& tables) {
  using Space = typename Exec::memory_space;
  std::vector<std::int64_t> first_row(static_cast<std::size_t>(tables.rows != nullptr ? tables.systems + 1 : 0));
  std::vector<std::int64_t> flat(static_cast<std::size_t>(sizes.rows.size));
  range_for(label, exec, sizes.rows.size, CopySizes{sizes, tables.unknowns});
  transfer<Kokkos::HostSpace, Space>(exec, flat.data(), tables.unknowns, std::ssize(flat));
  transfer<Kokkos::HostSpace, Space>(exec, first_row.data(), tables.rows, std::ssize(first_row));
  exec.fence("trellis::make_structure: read the sizes");
  const Offsets rows{first_row.empty() ? nullptr : first_row.data(), tables.first_row.step};
  for (std::int64_t s = 0, entries = 0; s < tables.systems; ++s)
    entries = checked_system(
        s, std::span(flat).subspan(static_cast<std::size_t>(rows[s]), static_cast<std::size_t>(rows.length(s))),
        tables.periodic, entries);
  throw_invalid_argument(label, "the sizes changed while they were read");
}

}  // namespace

template <class Exec>
BatchShapes<typename Exec::memory_space> build_shapes(const Exec& exec, const BlockSizes& sizes, Boundary boundary) {
  using Space = typename Exec::memory_space;
  const std::int64_t systems = sizes.rows.num_blocks;
  const std::int64_t block_rows = sizes.rows.size;
  if (block_rows == 0) {
    const auto none = Shape<1, Space>::uniform(systems, 0);
    return {none, none, {}, {}, {}, {}, boundary};
  }
  if constexpr (is_host_space<Exec>) exec.fence("trellis::make_structure: wait for the sizes");
  checked_product(label, block_rows, 128);
  Tables tables{systems, boundary == Boundary::periodic, {}, {}};
  const auto words = static_cast<std::size_t>(tables.lay_out(sizes.rows, nullptr));
  const auto memory = TablePool<Space>::take(exec, table_label, words * sizeof(std::int64_t));
  tables.lay_out(sizes.rows, reinterpret_cast<std::int64_t*>(memory.get()));

  if (tables.rows != nullptr) accumulate<Sums<1>>(label, exec, systems + 1, NumberRows{tables, sizes.rows});
  const std::int64_t run =
      is_host_space<Exec> ? 1024 : 1;  // Enough to pay for finding the system, or a warp's neighbours.
  const auto by_row =
      summarize<RowSummary>(label, exec, (block_rows + run - 1) / run, WriteExtents{tables, sizes, run}, run);
  if (!by_row.fits()) refuse(exec, sizes, tables);
  accumulate<Sums<3>>(label, exec, block_rows + 1, WriteBatchOffsets{tables, block_rows, by_row.couplings});
  if (tables.periodic) accumulate<Sums<1>>(label, exec, block_rows + 1, WriteLowerOffsets{tables, block_rows});
  const auto by_system = summarize<SystemSummary>(label, exec, systems, SummarizeSystems{tables});

  const auto shape = [&]<int Rank>(std::int64_t count, const ExtentSummary<Rank>& summary, const std::int64_t* offsets,
                                   const int* extents) {
    return Shape<Rank, Space>::impl_from(finish_map<Space>(count, summary, {memory, offsets, extents}), {{count}});
  };
  const ExtentSummary<1>& n = by_row.sizes;
  const ExtentSummary<2> diagonal{
      by_row.diagonal, n.largest * n.largest, 0, {{n.most[0], n.most[0]}}, {{n.room[0], n.room[0]}}};
  ExtentSummary<2> lower = by_row.upper;
  std::swap(lower.most[0], lower.most[1]);
  std::swap(lower.room[0], lower.room[1]);
  return {shape(systems, by_system.rows, tables.rows, nullptr),
          shape(systems, by_system.couplings, tables.couplings, nullptr),
          shape(block_rows, n, tables.unknowns, nullptr),
          shape(by_row.couplings, lower, tables.lower, tables.lower_extents),
          shape(block_rows, diagonal, tables.diagonal, tables.diagonal_extents),
          shape(by_row.couplings, by_row.upper, tables.upper, tables.upper_extents),
          boundary,
          {},
          by_system.fingerprint};
}

#define TRELLIS_BUILD_SHAPES(Exec) template decltype(build_shapes<Exec>) build_shapes<Exec>;
TRELLIS_FOR_EACH_SPACE(TRELLIS_BUILD_SHAPES)

}  // namespace trellis::detail
