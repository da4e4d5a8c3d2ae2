#pragma once

#include <Kokkos_Core.hpp>
#include <concepts>
#include <cstdint>
#include <string>
#include <utility>

#include <trellis/tridiagonal/copy.hpp>
#include <trellis/tridiagonal/detail/border_shapes.hpp>
#include <trellis/tridiagonal/hermitian.hpp>

namespace trellis {

/// A batch of matrices [ A right ; bottom corner ], in which A is block tridiagonal and each system has a border of its
/// own width. In a vector, the border's unknowns come last in each system. Copies are shallow, and kernels capture it
/// by value. `Matrix` is a BlockTridiagonal, or a HermitianBlockTridiagonal, which leaves out `right`.
template <SolverScalar Scalar, detail::MatrixOf<Scalar> Matrix = BlockTridiagonal<Scalar>>
class Bordered {
 public:
  using value_type = Scalar;
  using memory_space = typename Matrix::memory_space;
  using matrix_type = Matrix;
  using right_blocks_type = RaggedView<Scalar**, Kokkos::LayoutRight, memory_space>;
  using blocks_type = RaggedView<Scalar**, Kokkos::LayoutLeft, memory_space>;
  template <class Memory>
  using mirror_type = Bordered<Scalar, typename Matrix::template mirror_type<Memory>>;
  using host_mirror_type = Bordered<Scalar, typename Matrix::host_mirror_type>;

  Bordered() = default;

  /// Shares the blocks of A, and allocates the border, zeroed unless `properties` says WithoutInitializing. `widths` is
  /// one integer for all systems, or a std::vector or a View with one for each. Fences the instance in `properties`, or
  /// the default one. Throws std::invalid_argument if A is periodic, a width is negative, or their number is wrong.
  template <detail::AllocationProperties Properties, class Widths>
    requires(detail::Integer<Widths> || detail::ExtentSources<1, Widths>)
  Bordered(const Properties& properties, const Matrix& A, const Widths& widths) : A_(A) {
    const detail::Region region(call);
    detail::check_open(call, A.label(), A.structure().boundary());
    const auto exec = detail::instance_of<typename memory_space::execution_space>(properties);
    using Here = typename decltype(exec)::memory_space;
    const std::int64_t systems = A.structure().num_systems();
    Shape<2, Here> corner;
    if constexpr (detail::Integer<Widths>) {
      if (std::cmp_less(widths, 0)) detail::throw_invalid_argument(call, "the width is ", widths, "; the least is 0");
      corner = Shape<2, Here>::uniform(systems, widths, widths);
    } else {
      if (std::cmp_not_equal(widths.size(), systems)) {
        detail::throw_invalid_argument(call, "there are ", widths.size(), " widths, but \"", A.label(), "\" has ",
                                       systems, " systems");
      }
      corner = Shape<2, Here>::impl_build(call, exec, {{systems}}, widths, widths);
    }
    allocate(properties, detail::build_border(exec, Structure<Here>(exec, A.structure()), corner));
  }

  /// Allocates a matrix and a border of the same sizes as `other`, and copies no values.
  template <detail::AllocationProperties Properties, class OtherMatrix>
  Bordered(const Properties& properties, const Bordered<Scalar, OtherMatrix>& other)
      : A_(properties, other.structure()) {
    const detail::Region region(call);
    allocate(properties, other.impl_shapes());
  }

  /// The columns of the border in block row i of system s.
  KOKKOS_FUNCTION typename right_blocks_type::block_type right(std::int64_t s, std::int64_t i) const
    requires(!detail::StoredByHalf<Matrix>)
  {
    return typename right_blocks_type::block_type(right_.block(s).data() + entries_before(s, i), size(s, i),
                                                  static_cast<std::size_t>(width(s)));
  }

  /// The rows of the border in block column i of system s.
  KOKKOS_FUNCTION typename blocks_type::block_type bottom(std::int64_t s, std::int64_t i) const {
    return typename blocks_type::block_type(bottom_.block(s).data() + entries_before(s, i),
                                            static_cast<std::size_t>(width(s)), size(s, i));
  }

  KOKKOS_FUNCTION typename blocks_type::block_type corner(std::int64_t s) const { return corner_.block(s); }

  KOKKOS_FUNCTION int width(std::int64_t s) const { return corner_.extent(s, 0); }

  /// The length of a vector, borders included.
  KOKKOS_FUNCTION std::int64_t num_unknowns() const { return shapes_.whole.num_unknowns(); }

  /// The range of a vector that belongs to system s, with its border.
  KOKKOS_FUNCTION Kokkos::pair<std::int64_t, std::int64_t> unknowns(std::int64_t s) const {
    return shapes_.whole.unknowns(s);
  }

  /// The range that belongs to block row i. The border counts as the block row after the last, here and in outcomes.
  KOKKOS_FUNCTION Kokkos::pair<std::int64_t, std::int64_t> unknowns(std::int64_t s, std::int64_t i) const {
    return shapes_.whole.unknowns(s, i);
  }

  /// A, and its structure.
  KOKKOS_FUNCTION const Matrix& matrix() const { return A_; }
  KOKKOS_FUNCTION const Structure<memory_space>& structure() const { return A_.structure(); }
  std::string label() const { return corner_.label(); }

  /// The storage of the border: a block for each system, with a row or a column for each of its unknowns in A.
  KOKKOS_FUNCTION const right_blocks_type& right_blocks() const { return right_; }
  KOKKOS_FUNCTION const blocks_type& bottom_blocks() const { return bottom_; }
  KOKKOS_FUNCTION const blocks_type& corner_blocks() const { return corner_; }

  // Names that begin with impl_ are for the library's own use.
  static constexpr bool impl_is_hermitian = detail::StoredByHalf<Matrix>;
  const detail::BorderShapes<memory_space>& impl_shapes() const { return shapes_; }
  const Structure<memory_space>& impl_whole() const { return shapes_.whole; }

  detail::Arrow<Scalar> impl_arrow() const {
    using Band = detail::Band<Scalar>;
    const auto band = [](const auto& blocks, std::int64_t row_stride, std::int64_t column_stride) {
      return Band{blocks.data(), {nullptr, 1}, detail::offsets_of(blocks.shape()), row_stride, column_stride};
    };
    return {detail::arrow_of(A_).A,
            impl_is_hermitian,
            true,
            detail::geometry_of(shapes_.whole),
            band(right_, Band::packed, 1),
            band(bottom_, 1, Band::packed),
            band(corner_, 1, Band::packed)};
  }

 private:
  static constexpr const char* call = "trellis::Bordered";

  template <class Properties, class Other>
  void allocate(const Properties& properties, const detail::BorderShapes<Other>& shapes) {
    const std::string name = detail::label_of(properties);
    const auto exec = detail::instance_of<typename memory_space::execution_space>(properties);
    shapes_ = {{exec, shapes.whole}, {exec, shapes.right}, {exec, shapes.bottom}, {exec, shapes.corner}};
    if (!impl_is_hermitian) right_ = right_blocks_type(detail::with_label(properties, name + "::right"), shapes_.right);
    bottom_ = blocks_type(detail::with_label(properties, name + "::bottom"), shapes_.bottom);
    corner_ = blocks_type(properties, shapes_.corner);
    exec.fence("trellis::Bordered: copy the tables");
  }

  KOKKOS_FUNCTION std::size_t size(std::int64_t s, std::int64_t i) const {
    return static_cast<std::size_t>(structure().block_size(s, i));
  }
  KOKKOS_FUNCTION std::int64_t entries_before(std::int64_t s, std::int64_t i) const {
    return (structure().unknowns(s, i).first - structure().unknowns(s).first) * width(s);
  }

  Matrix A_;
  detail::BorderShapes<memory_space> shapes_;
  right_blocks_type right_;
  blocks_type bottom_;
  blocks_type corner_;
};

template <detail::AllocationProperties Properties, detail::AnyMatrix Matrix, class Widths>
Bordered(const Properties&, const Matrix&, const Widths&) -> Bordered<typename Matrix::value_type, Matrix>;

/// Copies the matrix and the border, ordered on `exec`. Throws std::invalid_argument, before any entry is written, if
/// the structures or the widths differ.
template <detail::ExecutionSpace Exec, class Scalar, class To, class From>
void deep_copy(const Exec& exec, const Bordered<Scalar, To>& to, const Bordered<Scalar, From>& from) {
  const detail::Region region("trellis::deep_copy");
  detail::check_same_structure("trellis::deep_copy", "destination \"" + to.label() + '"', to.impl_whole(),
                               "source \"" + from.label() + '"', from.impl_whole());
  trellis::deep_copy(exec, to.matrix(), from.matrix());
  if constexpr (!detail::StoredByHalf<To>) trellis::deep_copy(exec, to.right_blocks(), from.right_blocks());
  trellis::deep_copy(exec, to.bottom_blocks(), from.bottom_blocks());
  trellis::deep_copy(exec, to.corner_blocks(), from.corner_blocks());
}

/// As above, between global fences.
template <class Scalar, class To, class From>
void deep_copy(const Bordered<Scalar, To>& to, const Bordered<Scalar, From>& from) {
  detail::fenced<detail::CopySpace<typename To::memory_space, typename From::memory_space>>(
      "trellis::deep_copy", [&](const auto& exec) { trellis::deep_copy(exec, to, from); });
}

}  // namespace trellis
