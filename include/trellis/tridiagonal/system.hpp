#pragma once

// One system in memory that a kernel lends. BlockTridiagonal::system gives one of a stored batch.

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>

#include <trellis/tridiagonal/detail/in_kernel/crew.hpp>
#include <trellis/tridiagonal/detail/in_kernel/memory.hpp>
#include <trellis/tridiagonal/matrix.hpp>

namespace trellis {
namespace detail::in_kernel {

/// Where a block row starts. Its diagonal, lower and upper block follow each other.
struct RowStart {
  std::int64_t entry;
  std::int64_t unknown;
};

template <class T>
KOKKOS_INLINE_FUNCTION std::size_t layout_bytes(const Totals& totals) {
  return alignment + array_bytes<RowStart>(totals.block_rows + 1) + array_bytes<T>(totals.entries);
}

}  // namespace detail::in_kernel

/// What make_system returns: a handle to column-major blocks. It owns nothing, and copies are shallow.
template <SolverScalar Scalar>
class LocalSystem {
 public:
  using value_type = Scalar;
  using block_type =
      Kokkos::View<Scalar**, Kokkos::LayoutLeft, Kokkos::AnonymousSpace, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

  /// A system of no block rows.
  LocalSystem() = default;

  /// For the library's own use.
  KOKKOS_FUNCTION LocalSystem(std::int64_t block_rows, const detail::in_kernel::RowStart* starts, Scalar* values)
      : block_rows_(block_rows), starts_(starts), values_(values) {}

  KOKKOS_FUNCTION static constexpr bool impl_shares_elements() { return false; }
  KOKKOS_FUNCTION static constexpr Boundary boundary() { return Boundary::open; }
  KOKKOS_FUNCTION std::int64_t num_block_rows() const { return block_rows_; }
  KOKKOS_FUNCTION std::int64_t num_unknowns() const { return block_rows_ > 0 ? starts_[block_rows_].unknown : 0; }

  KOKKOS_FUNCTION int block_size(std::int64_t i) const {
    if constexpr (detail::checks_bounds) {
      if (detail::outside(i, block_rows_)) {
        detail::abort_out_of_bounds("trellis::LocalSystem", "", "block row", i, block_rows_);
      }
    }
    return static_cast<int>(starts_[i + 1].unknown - starts_[i].unknown);
  }

  /// The range of the system's vectors that belongs to block row i, for Kokkos::subview.
  KOKKOS_FUNCTION Kokkos::pair<std::int64_t, std::int64_t> unknowns(std::int64_t i) const {
    const int n = block_size(i);
    return {starts_[i].unknown, starts_[i].unknown + n};
  }

  /// As in BlockTridiagonal, lower(0) and the last upper have no columns.
  KOKKOS_FUNCTION block_type lower(std::int64_t i) const { return block(i, block_size(i), before(i)); }
  KOKKOS_FUNCTION block_type diagonal(std::int64_t i) const { return block(i, 0, block_size(i)); }
  KOKKOS_FUNCTION block_type upper(std::int64_t i) const {
    return block(i, block_size(i) + before(i), i + 1 < block_rows_ ? block_size(i + 1) : 0);
  }

 private:
  KOKKOS_FUNCTION int before(std::int64_t i) const { return i > 0 ? block_size(i - 1) : 0; }

  KOKKOS_FUNCTION block_type block(std::int64_t i, std::int64_t first_column, int columns) const {
    const int rows = block_size(i);
    return block_type(values_ + starts_[i].entry + first_column * rows, static_cast<std::size_t>(rows),
                      static_cast<std::size_t>(columns));
  }

  std::int64_t block_rows_ = 0;
  const detail::in_kernel::RowStart* starts_ = nullptr;
  Scalar* values_ = nullptr;
};

namespace detail::in_kernel {

template <class T, class Crew, class Sizes, class Memory>
KOKKOS_INLINE_FUNCTION LocalSystem<T> lay_out(const Crew& crew, const Sizes& sizes, const Memory& memory) {
  crew.sync();  // The sizes may have just been written, and the memory may still be in use.
  const SizeList<Sizes> list{sizes};
  const Totals totals = totals_of("trellis::make_system", list);
  Arena arena("trellis::make_system", memory, layout_bytes<T>(totals));
  RowStart* const starts = arena.take<RowStart>(totals.block_rows + 1);
  T* const values = arena.take<T>(totals.entries);
  once(crew, [&] {
    RowStart start{0, 0};
    for (std::int64_t i = 0; i < totals.block_rows; ++i) {
      starts[i] = start;
      const std::int64_t n = list.block_size(i);
      const std::int64_t before = i > 0 ? list.block_size(i - 1) : 0;
      const std::int64_t after = i + 1 < totals.block_rows ? list.block_size(i + 1) : 0;
      start = {start.entry + n * (before + n + after), start.unknown + n};
    }
    starts[totals.block_rows] = start;
  });
  crew.for_each(totals.entries, [&](std::int64_t k) { values[k] = T{}; });
  crew.sync();
  return {totals.block_rows, starts, values};
}

}  // namespace detail::in_kernel

/// The memory that make_system needs for these block sizes, at any alignment: a multiple of 16 that does not shrink
/// when a size or their number grows. Works wherever `sizes` can be read. A negative size is misuse.
template <SolverScalar Scalar, detail::in_kernel::SizeView Sizes>
KOKKOS_INLINE_FUNCTION std::size_t system_bytes(const Sizes& sizes) {
  using namespace detail::in_kernel;
  return layout_bytes<Scalar>(totals_of("trellis::system_bytes", SizeList<Sizes>{sizes}));
}

/// Lays out zeroed blocks in `memory`, a pointer or a rank-1 View with system_bytes<Scalar>(sizes) bytes. The whole
/// team calls it, and it starts and ends with a team barrier. `sizes` is not needed afterwards.
template <SolverScalar Scalar, detail::in_kernel::TeamMember Member, detail::in_kernel::SizeView Sizes,
          detail::in_kernel::LentMemory Memory>
KOKKOS_INLINE_FUNCTION LocalSystem<Scalar> make_system(const Member& member, const Sizes& sizes, const Memory& memory) {
  return detail::in_kernel::lay_out<Scalar>(detail::in_kernel::TeamCrew<Member>{member}, sizes, memory);
}

/// The same by one thread.
template <SolverScalar Scalar, detail::in_kernel::SizeView Sizes, detail::in_kernel::LentMemory Memory>
KOKKOS_INLINE_FUNCTION LocalSystem<Scalar> make_system(const Sizes& sizes, const Memory& memory) {
  return detail::in_kernel::lay_out<Scalar>(detail::in_kernel::ThreadCrew<false>{}, sizes, memory);
}

}  // namespace trellis
