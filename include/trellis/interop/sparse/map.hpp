#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <trellis/detail/concepts.hpp>
#include <trellis/detail/error.hpp>
#include <trellis/interop/detail/numbering.hpp>
#include <trellis/interop/detail/pattern.hpp>
#include <trellis/interop/sparse/concepts.hpp>
#include <trellis/tridiagonal/arguments.hpp>
#include <trellis/tridiagonal/structure.hpp>

namespace trellis {

/// What to do with a stored entry that lies in no block of the batch, whatever its value.
enum class Outside : std::uint8_t { error, drop };

struct SparseMapOptions {
  Outside outside = Outside::error;
};

/// How the rows and entries of a sparse matrix correspond to those of a batch, from make_sparse_map. It is immutable,
/// holds no values and no reference to the matrix, and copies are shallow.
template <detail::MemorySpace Space = Kokkos::DefaultExecutionSpace::memory_space>
class SparseMap {
 public:
  using memory_space = Space;

  /// The map of a matrix with no rows.
  SparseMap() = default;
  /// Moving copies, so the source stays as it was.
  SparseMap(const SparseMap&) noexcept = default;
  SparseMap& operator=(const SparseMap&) noexcept = default;

  const Structure<Space>& structure() const { return numbering_.structure; }

  /// The scalar rows of the sparse matrix, with those that are in no system.
  std::int64_t num_rows() const { return numbering_.num_rows(); }

  /// For each unknown of the batch, its scalar row in the sparse matrix.
  Kokkos::View<const std::int64_t*, Space> rows() const { return numbering_.rows; }

  /// The stored scalar entries that lie in no block.
  std::int64_t num_dropped() const { return num_dropped_; }

  /// For the library's own use.
  SparseMap(detail::Numbering<Space> numbering, detail::Pattern<Space> pattern, std::int64_t num_dropped)
      : numbering_(std::move(numbering)), pattern_(std::move(pattern)), num_dropped_(num_dropped) {}
  const detail::Numbering<Space>& impl_numbering() const { return numbering_; }
  const detail::Pattern<Space>& impl_pattern() const { return pattern_; }

 private:
  detail::Numbering<Space> numbering_;
  detail::Pattern<Space> pattern_;
  std::int64_t num_dropped_ = 0;
};

namespace detail {

inline constexpr const char* map_call = "trellis::make_sparse_map";

/// Throws unless the scalar rows and columns can be counted in 64 bits.
template <KernelsMatrix Sparse>
std::int64_t scalar_rows(const Sparse& M) {
  checked_product(map_call, M.numCols(), block_dim_of(M));
  return checked_product(map_call, M.numRows(), block_dim_of(M));
}

[[noreturn]] inline void throw_outside(const std::string& matrix, const Numbering<Kokkos::HostSpace>& numbering,
                                       std::int64_t block_dim, std::int64_t row, std::int64_t column) {
  const auto place_of = [&](std::int64_t index) {
    const std::int64_t unknown = numbering.unknown_of(index);
    if (unknown == no_unknown) return std::string("no system");
    return concatenate("block row ", numbering.places(unknown).block_row, " of system ",
                       numbering.places(unknown).system);
  };
  throw_invalid_argument(
      map_call, "entry (", row, ", ", column, ") of ", matrix,
      block_dim > 1 ? concatenate(", in its block (", row / block_dim, ", ", column / block_dim, "),") : std::string(),
      " lies outside the block-tridiagonal pattern: its row is in ", place_of(row), " and its column in ",
      place_of(column), "; pass {.outside = trellis::Outside::drop} to leave such entries out");
}

/// Counts the scalar entries outside the blocks, or throws at the first.
inline std::int64_t count_outside(const std::string& matrix, const Numbering<Kokkos::HostSpace>& numbering,
                                  const Pattern<Kokkos::HostSpace>& pattern, Outside outside) {
  const std::int64_t dim = pattern.block_dim;
  std::int64_t count = 0;
  for (std::int64_t row = 0; row < numbering.num_rows(); ++row) {
    const std::int64_t unknown = numbering.unknowns(row);
    const CoupledUnknowns span =
        unknown != no_unknown ? CoupledUnknowns(numbering.structure, numbering.places(unknown)) : CoupledUnknowns();
    for (std::int64_t e = pattern.offsets(row / dim); e < pattern.offsets(row / dim + 1); ++e) {
      for (std::int64_t column = pattern.columns(e) * dim; column < (pattern.columns(e) + 1) * dim; ++column) {
        if (span.holds(numbering.unknown_of(column))) continue;
        if (outside == Outside::error) throw_outside(matrix, numbering, dim, row, column);
        ++count;
      }
    }
  }
  return count;
}

/// Needs `rows` as make_numbering does.
template <class Exec, class Sparse, class StructureSpace>
SparseMap<typename Exec::memory_space> build_map(const Exec& exec, const Sparse& M,
                                                 const Structure<StructureSpace>& structure,
                                                 const std::vector<std::int64_t>& rows,
                                                 const SparseMapOptions& options) {
  static_assert(reaches_all<Exec, Sparse>, "trellis::make_sparse_map: the execution space must reach the matrix");
  using Space = typename Exec::memory_space;
  const Region region(map_call);
  const Pattern<Space> pattern = pattern_of(exec, M);
  const Pattern<Kokkos::HostSpace> on_host = fetched<Kokkos::HostSpace>(exec, pattern);
  check_graph(map_call, name_of(M), on_host);
  const Numbering<Kokkos::HostSpace> numbering =
      make_numbering(Structure<Kokkos::HostSpace>(structure), rows, scalar_rows(M));
  const std::int64_t dropped = count_outside(name_of(M), numbering, on_host, options.outside);
  return {fetched<Space>(exec, numbering), pattern, dropped};
}

}  // namespace detail

// Each make_sparse_map reads the graph of M and none of its values, allocates in the memory of `exec`, and fences the
// instance. It throws std::invalid_argument for a row that is listed twice or does not exist, for a graph that is not
// valid, and for an entry outside the blocks unless the options drop those.

/// From block sizes: the scalar rows of M are the unknowns of `structure`, in order, so there must be equally many.
template <detail::ExecutionSpace Exec, KernelsMatrix Sparse, class Space>
[[nodiscard]] SparseMap<typename Exec::memory_space> make_sparse_map(const Exec& exec, const Sparse& M,
                                                                     const Structure<Space>& structure,
                                                                     const SparseMapOptions& options = {}) {
  const std::int64_t rows = detail::scalar_rows(M);
  if (rows != structure.num_unknowns()) {
    detail::throw_invalid_argument(detail::map_call, detail::name_of(M), " has ", rows,
                                   " scalar rows, but the block sizes add up to ", structure.num_unknowns());
  }
  return detail::build_map(exec, M, structure, detail::rows_in_order(rows), options);
}

/// From block sizes and an order: unknown k of `structure` is scalar row `rows[k]` of M. Rows may be left out.
template <detail::ExecutionSpace Exec, KernelsMatrix Sparse, class Space, detail::Integer Integer>
[[nodiscard]] SparseMap<typename Exec::memory_space> make_sparse_map(const Exec& exec, const Sparse& M,
                                                                     const Structure<Space>& structure,
                                                                     const std::vector<Integer>& rows,
                                                                     const SparseMapOptions& options = {}) {
  if (std::ssize(rows) != structure.num_unknowns()) {
    detail::throw_invalid_argument(detail::map_call, rows.size(), " rows of ", detail::name_of(M),
                                   " are listed, but the block sizes add up to ", structure.num_unknowns());
  }
  const std::vector<std::int64_t> listed(rows.begin(), rows.end());
  detail::check_listed_rows(detail::map_call, detail::name_of(M), "row", listed, detail::scalar_rows(M),
                            [](std::int64_t k) { return detail::concatenate("unknown ", k); });
  return detail::build_map(exec, M, structure, listed, options);
}

/// From lines: block row i of system s is row `lines[s][i]` of a CrsMatrix, or that block row of a BsrMatrix. Rows may
/// be left out.
template <detail::ExecutionSpace Exec, KernelsMatrix Sparse, detail::Integer Integer>
[[nodiscard]] SparseMap<typename Exec::memory_space> make_sparse_map(const Exec& exec, const Sparse& M,
                                                                     const std::vector<std::vector<Integer>>& lines,
                                                                     const SparseMapOptions& options = {}) {
  const detail::Region region(detail::map_call);
  const std::int64_t dim = detail::block_dim_of(M);
  std::vector<std::int64_t> listed;
  std::vector<std::vector<std::int64_t>> sizes;
  sizes.reserve(lines.size());
  for (const std::vector<Integer>& line : lines) {
    listed.insert(listed.end(), line.begin(), line.end());
    sizes.emplace_back(line.size(), dim);
  }
  detail::check_listed_rows(detail::map_call, detail::name_of(M), detail::row_kind(dim), listed, M.numRows(),
                            [&](std::int64_t k) {
                              std::size_t line = 0;
                              while (k >= std::ssize(lines[line])) k -= std::ssize(lines[line++]);
                              return detail::concatenate("item ", k, " of line ", line);
                            });
  const auto structure = make_structure(exec, sizes);
  std::vector<std::int64_t> rows;
  rows.reserve(listed.size() * static_cast<std::size_t>(dim));
  for (const std::int64_t row : listed) {
    for (std::int64_t r = 0; r < dim; ++r) rows.push_back(row * dim + r);
  }
  return detail::build_map(exec, M, structure, rows, options);
}

/// As above, from a structure or from lines, between global fences.
template <KernelsMatrix Sparse, class Blocks>
  requires requires(const Sparse& M, const Blocks& blocks) {
    make_sparse_map(typename Sparse::execution_space(), M, blocks);
  }
[[nodiscard]] auto make_sparse_map(const Sparse& M, const Blocks& blocks, const SparseMapOptions& options = {}) {
  return detail::fenced<typename Sparse::memory_space>(
      detail::map_call, [&](const auto& exec) { return make_sparse_map(exec, M, blocks, options); });
}

template <KernelsMatrix Sparse, class Space, detail::Integer Integer>
[[nodiscard]] auto make_sparse_map(const Sparse& M, const Structure<Space>& structure, const std::vector<Integer>& rows,
                                   const SparseMapOptions& options = {}) {
  return detail::fenced<typename Sparse::memory_space>(
      detail::map_call, [&](const auto& exec) { return make_sparse_map(exec, M, structure, rows, options); });
}

}  // namespace trellis
