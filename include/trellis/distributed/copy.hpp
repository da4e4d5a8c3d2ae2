#pragma once

// Mirrors and deep_copy for this rank's part of a distributed matrix. They behave as those of a BlockTridiagonal, and
// none communicates.

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <trellis/detail/concepts.hpp>
#include <trellis/detail/error.hpp>
#include <trellis/distributed/wrapped.hpp>
#include <trellis/tridiagonal/copy.hpp>
#include <type_traits>

namespace trellis {
namespace detail::ranks {

/// Copies the end blocks on one side from a wrapped matrix to a ragged view, or back. An item is a system.
template <class Matrix, class Ends, bool IntoMatrix>
struct MoveEnds {
  Matrix A;
  Ends ends;
  int side;

  KOKKOS_FUNCTION void operator()(std::int64_t s) const {
    const auto packed = ends.block(s);
    if (packed.size() == 0) return;
    const auto own = side < 0 ? A.lower(s, 0) : A.upper(s, A.structure().num_block_rows(s) - 1);
    for (int c = 0; c < packed.extent_int(1); ++c) {
      for (int r = 0; r < packed.extent_int(0); ++r) {
        if constexpr (IntoMatrix) {
          own(r, c) = packed(r, c);
        } else {
          packed(r, c) = own(r, c);
        }
      }
    }
  }
};

/// The end blocks on one side as a ragged view. Those of a wrapped matrix are staged, and it then fences as it ends.
template <class Exec, class Matrix>
class EndsOf {
  using Space = typename Matrix::memory_space;
  static constexpr bool is_staged = WrappedLayout<typename Matrix::array_layout>;

 public:
  EndsOf(const Exec& exec, const Matrix& A, int side) : exec_(exec), A_(A), side_(side) {
    if constexpr (is_staged) {
      const Parts<Space>& parts = A.structure().impl_parts();
      blocks = {uninitialized_on<Space>(exec, "trellis::deep_copy::staging"), side < 0 ? parts.before : parts.after};
    } else {
      blocks = side < 0 ? A.first_lower_blocks() : A.last_upper_blocks();
    }
  }
  EndsOf(const EndsOf&) = delete;
  EndsOf& operator=(const EndsOf&) = delete;
  ~EndsOf() {
    if constexpr (is_staged) exec_.fence("trellis::deep_copy: free the staging blocks");
  }

  template <bool IntoMatrix>
  void move() const {
    if constexpr (is_staged) {
      run_near<Space>(exec_, [this]<class Near>(const Near& near) {
        Kokkos::parallel_for("trellis::deep_copy::ends",
                             Kokkos::RangePolicy<Near, Kokkos::IndexType<std::int64_t>>(near, 0, blocks.num_blocks()),
                             MoveEnds<Matrix, decltype(blocks), IntoMatrix>{A_, blocks, side_});
      });
    }
  }

  typename std::conditional_t<is_staged, typename Matrix::template mirror_type<Space>, Matrix>::ends_type blocks;

 private:
  const Exec& exec_;
  const Matrix& A_;
  int side_;
};

}  // namespace detail::ranks

/// With a wrapped matrix it allocates, and fences the instance.
template <detail::ExecutionSpace Exec, class Scalar, class ToLayout, class ToSpace, class FromLayout, class FromSpace>
void deep_copy(const Exec& exec, const distributed::BlockTridiagonal<Scalar, ToLayout, ToSpace>& to,
               const distributed::BlockTridiagonal<Scalar, FromLayout, FromSpace>& from) {
  const detail::Region region("trellis::deep_copy");
  const auto& ours = to.structure().impl_parts();
  const auto& theirs = from.structure().impl_parts();
  if (ours.local == theirs.local && !(ours.before == theirs.before && ours.after == theirs.after)) {
    detail::throw_invalid_argument("trellis::deep_copy", "destination \"", to.label(), "\" and source \"", from.label(),
                                   "\" differ in the sizes of the block rows next to this rank's");
  }
  // The source's ends are read first, since the two may wrap the same arrays.
  const detail::ranks::EndsOf before(exec, from, -1);
  const detail::ranks::EndsOf after(exec, from, 1);
  before.template move<false>();
  after.template move<false>();
  trellis::deep_copy(exec, to.local(), from.local());
  for (const int side : {-1, 1}) {
    const detail::ranks::EndsOf ends(exec, to, side);
    trellis::deep_copy(exec, ends.blocks, (side < 0 ? before : after).blocks);
    ends.template move<true>();
  }
}

template <class Scalar, class ToLayout, class ToSpace, class FromLayout, class FromSpace>
void deep_copy(const distributed::BlockTridiagonal<Scalar, ToLayout, ToSpace>& to,
               const distributed::BlockTridiagonal<Scalar, FromLayout, FromSpace>& from) {
  detail::fenced<detail::CopySpace<ToSpace, FromSpace>>("trellis::deep_copy",
                                                        [&](const auto& exec) { trellis::deep_copy(exec, to, from); });
}

template <detail::ExecutionSpace Exec, class Scalar, class Layout, class Space>
void deep_copy(const Exec& exec, const distributed::BlockTridiagonal<Scalar, Layout, Space>& to,
               const std::type_identity_t<Scalar>& value) {
  const detail::Region region("trellis::deep_copy");
  trellis::deep_copy(exec, to.local(), value);
  for (const int side : {-1, 1}) {
    const detail::ranks::EndsOf ends(exec, to, side);
    trellis::deep_copy(exec, ends.blocks, value);
    ends.template move<true>();
  }
}

template <class Scalar, class Layout, class Space>
void deep_copy(const distributed::BlockTridiagonal<Scalar, Layout, Space>& to,
               const std::type_identity_t<Scalar>& value) {
  detail::fenced<Space>("trellis::deep_copy", [&](const auto& exec) { trellis::deep_copy(exec, to, value); });
}

namespace distributed {
using trellis::deep_copy;  // Where create_mirror_view_and_copy looks for it.
}  // namespace distributed

}  // namespace trellis
