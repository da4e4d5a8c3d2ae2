#pragma once

#include <Kokkos_Core.hpp>
#include <concepts>
#include <cstdint>
#include <string>

#include <trellis/detail/concepts.hpp>
#include <trellis/detail/view_alloc.hpp>
#include <trellis/ragged/view.hpp>
#include <trellis/tridiagonal/detail/access.hpp>
#include <trellis/tridiagonal/structure.hpp>

namespace trellis {

template <class T>
concept SolverScalar = std::same_as<T, float> || std::same_as<T, double> || std::same_as<T, Kokkos::complex<float>> ||
                       std::same_as<T, Kokkos::complex<double>>;

/// The layouts of what wrap_matrix returns: blocks in the user's own arrays, which may or may not be written.
struct LayoutWrapped {};
struct LayoutWrappedConst {};

namespace detail {
template <class T>
concept WrappedLayout = std::same_as<T, LayoutWrapped> || std::same_as<T, LayoutWrappedConst>;
}  // namespace detail

template <class T>
concept MatrixLayout = std::same_as<T, Kokkos::LayoutLeft> || std::same_as<T, Kokkos::LayoutRight> ||
                       std::same_as<T, LayoutInterleaved> || detail::WrappedLayout<T>;

namespace detail {

/// The block row that block row i couples to on `side`, which is -1, 0 or 1; or -1 if there is none.
template <class Space>
KOKKOS_INLINE_FUNCTION std::int64_t neighbour_of(const Structure<Space>& structure, std::int64_t s, std::int64_t i,
                                                 int side) {
  const std::int64_t rows = structure.num_block_rows(s);
  const std::int64_t j = i + side;
  if (j >= 0 && j < rows) return j;
  return structure.boundary() != Boundary::periodic ? -1 : j < 0 ? rows - 1 : 0;
}

/// Interleaved storage rounds the number of systems up, so that every block row starts a group.
KOKKOS_INLINE_FUNCTION constexpr std::int64_t whole_groups(std::int64_t systems) {
  constexpr int group = LayoutInterleaved::group_size;
  return (systems + group - 1) / group * group;
}

template <class Matrix>
KOKKOS_FUNCTION bool shares_elements([[maybe_unused]] const Matrix& A) {
  if constexpr (WrappedLayout<typename Matrix::array_layout>) {
    return A.impl_shares_elements();
  } else {
    return false;
  }
}

template <class Matrix>
void check_writable(const char* call, const Matrix& A) {
  if (!shares_elements(A)) return;
  throw_invalid_argument(call, "the blocks of matrix \"", A.label(), "\" share elements, so they cannot be written to");
}

/// For the features that rings lack.
inline void check_open(const char* call, const std::string& matrix, Boundary boundary) {
  if (boundary == Boundary::periodic)
    throw_invalid_argument(call, "\"", matrix, "\" is periodic, and this call is only for open systems");
}

/// The structure in `Space`, copied on the instance in `properties` if there is one.
template <class Space, class Properties, class Other>
Structure<Space> structure_in([[maybe_unused]] const Properties& properties, const Structure<Other>& structure) {
  if constexpr (NamesInstance<Properties>) {
    return Structure<Space>(instance_of<void>(properties), structure);
  } else {
    return Structure<Space>(structure);
  }
}

}  // namespace detail

/// One system of a batch, for the calls made inside a kernel. It shares the matrix's blocks. Its unknowns are counted
/// from its own first.
template <class Matrix>
class StoredSystem {
 public:
  using value_type = typename Matrix::value_type;
  using block_type = typename Matrix::block_type;

  StoredSystem() = default;
  KOKKOS_FUNCTION StoredSystem(const Matrix& A, std::int64_t s)
      : A_(A), s_(s), block_rows_(A.structure().num_block_rows(s)) {}

  KOKKOS_FUNCTION bool impl_shares_elements() const { return detail::shares_elements(A_); }
  KOKKOS_FUNCTION Boundary boundary() const { return A_.structure().boundary(); }
  KOKKOS_FUNCTION std::int64_t num_block_rows() const { return block_rows_; }
  KOKKOS_FUNCTION std::int64_t num_unknowns() const { return block_rows_ > 0 ? unknowns(block_rows_ - 1).second : 0; }
  KOKKOS_FUNCTION int block_size(std::int64_t i) const { return A_.structure().block_size(s_, i); }
  KOKKOS_FUNCTION Kokkos::pair<std::int64_t, std::int64_t> unknowns(std::int64_t i) const {
    const std::int64_t first = A_.structure().unknowns(s_, i).first - A_.structure().unknowns(s_).first;
    return {first, first + block_size(i)};
  }

  KOKKOS_FUNCTION block_type lower(std::int64_t i) const { return A_.lower(s_, i); }
  KOKKOS_FUNCTION block_type diagonal(std::int64_t i) const { return A_.diagonal(s_, i); }
  KOKKOS_FUNCTION block_type upper(std::int64_t i) const { return A_.upper(s_, i); }

 private:
  Matrix A_;
  std::int64_t s_ = 0;
  std::int64_t block_rows_ = 0;
};

/// A batch of block-tridiagonal matrices, stored in three ragged views. Copies are shallow, and kernels capture it by
/// value. LayoutInterleaved makes the same entry of neighbouring systems adjacent, and needs a uniform structure.
template <SolverScalar Scalar, MatrixLayout Layout = Kokkos::LayoutLeft,
          detail::MemorySpace Space = Kokkos::DefaultExecutionSpace::memory_space>
class BlockTridiagonal {
 public:
  using value_type = Scalar;
  using array_layout = Layout;
  using memory_space = Space;
  using blocks_type = RaggedView<Scalar**, Layout, Space>;
  using block_type = typename blocks_type::block_type;
  template <class Memory>
  using mirror_type = BlockTridiagonal<Scalar, Layout, Memory>;
  using host_mirror_type = mirror_type<typename blocks_type::host_mirror_type::memory_space>;

  BlockTridiagonal() = default;

  /// Allocates the blocks, zeroed unless `properties` says WithoutInitializing. `properties` is a label or the result
  /// of Kokkos::view_alloc; with an execution space in it, the zeroing runs there and does not fence. Throws
  /// std::invalid_argument if the layout is interleaved and the structure is not uniform.
  template <detail::AllocationProperties Properties, detail::MemorySpace Other>
  BlockTridiagonal(const Properties& properties, const Structure<Other>& structure) {
    const detail::Region region("trellis::BlockTridiagonal");
    const std::string name = detail::label_of(properties);
    impl_lay_out("trellis::BlockTridiagonal", name, detail::structure_in<Space>(properties, structure),
                 [&](const blocks_type&, const char* suffix, const auto& shape) {
                   return blocks_type(detail::with_label(properties, name + suffix), shape);
                 });
  }

  /// The block that couples block row i of system s to block row i - 1. For i = 0 it has no columns, or is the corner
  /// block of a periodic system.
  KOKKOS_FUNCTION block_type lower(std::int64_t s, std::int64_t i) const {
    if (periodic()) return lower_.block(block_row_index(s, i));
    return has_lower(s, i) ? lower_.block(coupling_index(s, i - 1)) : end_block(s, i);
  }

  KOKKOS_FUNCTION block_type diagonal(std::int64_t s, std::int64_t i) const {
    return diagonal_.block(block_row_index(s, i));
  }

  /// The block that couples block row i of system s to block row i + 1. For the last block row it has no columns, or is
  /// the corner block of a periodic system.
  KOKKOS_FUNCTION block_type upper(std::int64_t s, std::int64_t i) const {
    if (periodic()) return upper_.block(block_row_index(s, i));
    return has_lower(s, i + 1) ? upper_.block(coupling_index(s, i)) : end_block(s, i);
  }

  /// System s alone, for team_solve and its kin, which overwrite its blocks.
  KOKKOS_FUNCTION StoredSystem<BlockTridiagonal> system(std::int64_t s) const { return {*this, s}; }

  KOKKOS_FUNCTION const Structure<Space>& structure() const { return structure_; }
  std::string label() const { return diagonal_.label(); }

  /// The storage: system after system, or if interleaved block row after block row, with the systems padded to whole
  /// groups. The end blocks that have no columns are not in it.
  KOKKOS_FUNCTION const blocks_type& lower_blocks() const { return lower_; }
  KOKKOS_FUNCTION const blocks_type& diagonal_blocks() const { return diagonal_; }
  KOKKOS_FUNCTION const blocks_type& upper_blocks() const { return upper_; }

  /// For the library's own use: replaces each band by make(band, the end of its label, its new shape).
  template <class Make>
  void impl_lay_out(const char* call, const std::string& name, const Structure<Space>& structure, const Make& make) {
    if (interleaved && !structure.is_uniform()) {
      detail::throw_invalid_argument(
          call, "matrix \"", name,
          "\" has LayoutInterleaved, which needs systems of one length and blocks of one size; use LayoutLeft");
    }
    BlockTridiagonal next;
    next.structure_ = structure;
    next.lower_ = make(lower_, "::lower", next.stored(structure.impl_shapes().lower));
    next.diagonal_ = make(diagonal_, "", next.stored(structure.impl_shapes().diagonal));
    next.upper_ = make(upper_, "::upper", next.stored(structure.impl_shapes().upper));
    *this = next;
  }

 private:
  static constexpr bool interleaved = std::same_as<Layout, LayoutInterleaved>;

  KOKKOS_FUNCTION std::int64_t padded_systems() const { return detail::whole_groups(structure_.num_systems()); }

  Shape<2, Space> stored(const Shape<2, Space>& packed) const {
    if (!interleaved || packed.num_blocks() == 0) return packed;
    return Shape<2, Space>::uniform(packed.num_blocks() / structure_.num_systems() * padded_systems(),
                                    packed.extent(0, 0), packed.extent(0, 1));
  }

  KOKKOS_FUNCTION bool periodic() const { return structure_.boundary() == Boundary::periodic; }
  KOKKOS_FUNCTION std::int64_t block_row_index(std::int64_t s, std::int64_t i) const {
    const std::int64_t packed = structure_.block_row_index(s, i);
    return interleaved ? i * padded_systems() + s : packed;
  }
  KOKKOS_FUNCTION bool has_lower(std::int64_t s, std::int64_t i) const {
    return i > 0 && i < structure_.num_block_rows(s);
  }
  KOKKOS_FUNCTION std::int64_t coupling_index(std::int64_t s, std::int64_t i) const {
    return interleaved ? i * padded_systems() + s : structure_.impl_shapes().couplings.offset(s) + i;
  }
  KOKKOS_FUNCTION block_type end_block(std::int64_t s, std::int64_t i) const {
    const auto rows = static_cast<std::size_t>(structure_.block_size(s, i));
    if constexpr (interleaved) {
      return block_type(diagonal_.data(), Kokkos::LayoutStride(rows, 1, 0, rows));
    } else {
      return block_type(diagonal_.data(), rows, 0);
    }
  }

  Structure<Space> structure_;
  blocks_type lower_;
  blocks_type diagonal_;
  blocks_type upper_;
};

namespace detail {

template <class Scalar, class Layout, class Space>
MatrixAccess<Scalar> access_to_owned(const BlockTridiagonal<Scalar, Layout, Space>& A) {
  const auto band = [&](const auto& blocks, const Shape<1, Space>& blocks_by_system) {
    Band<Scalar> result{blocks.data(), offsets_of(blocks_by_system), offsets_of(blocks.shape())};
    if constexpr (std::same_as<Layout, Kokkos::LayoutRight>) {
      result.row_stride = Band<Scalar>::packed;
      result.column_stride = 1;
    } else if constexpr (std::same_as<Layout, LayoutInterleaved>) {
      constexpr int group = LayoutInterleaved::group_size;
      const std::int64_t n = offsets_of(A.structure().impl_shapes().unknowns).step;
      result.first_block = {};
      result.offset = {nullptr, whole_groups(A.structure().num_systems()) * n * n};
      result.row_stride = group;
      result.column_stride = group * n;
      result.displacement = Spacing::in_runs(group, 1, group * n * n);
    }
    return result;
  };
  const BatchShapes<Space>& shapes = A.structure().impl_shapes();
  const Band<Scalar> below = band(A.lower_blocks(), shapes.couplings);
  return {geometry_of(A.structure()), shapes.boundary == Boundary::periodic ? below.from_second_block() : below,
          band(A.diagonal_blocks(), shapes.rows), band(A.upper_blocks(), shapes.couplings)};
}

template <class Scalar, class Layout, class Space>
MatrixAccess<Scalar> access_to(const BlockTridiagonal<Scalar, Layout, Space>& A) {
  if constexpr (WrappedLayout<Layout>) {
    return {geometry_of(A.structure()), A.impl_band(-1).here, A.impl_band(0).here, A.impl_band(1).here};
  } else {
    return access_to_owned(A);
  }
}

}  // namespace detail
}  // namespace trellis
