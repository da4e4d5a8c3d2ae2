// Kernels that write the elements of a ragged view.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <trellis/ragged/detail/checks.hpp>
#include <trellis/ragged/detail/traverse.hpp>

namespace trellis::detail {

template <class To, class From>
struct CopyElement {
  To to;
  From from;
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t block, const typename To::Form::Indices& index) const {
    to[block][index] = from[block][index];
  }
};

/// Copies between Blocks of equal shape, in any two layouts, that `exec` reaches.
template <class Exec, Worker W = best_worker<Exec>, class To, class From>
void copy_blocks(const Exec& exec, const To& to, const From& from) {
  traverse<Exec, W>("trellis::deep_copy", exec, to, CopyElement<To, From>{to, from});
}

template <class To>
struct FillElement {
  To to;
  typename To::value_type value;
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t block, const typename To::Form::Indices& index) const {
    to[block][index] = value;
  }
};

template <class Exec, class View>
void fill_view(const Exec& exec, const View& view, const typename View::value_type& value) {
  if constexpr (!is_indirect<View>) {
    if (is_dense(view)) {
      using Flat = Kokkos::View<typename View::value_type*, typename View::memory_space, UnmanagedTraits>;
      if (view.size() > 0) Kokkos::deep_copy(exec, Flat(view.data(), static_cast<std::size_t>(view.size())), value);
      return;
    }
  }
  if constexpr (!is_packed<View>) {
    const auto blocks = view.impl_blocks();
    traverse("trellis::fill", exec, blocks, FillElement<std::remove_const_t<decltype(blocks)>>{blocks, value});
  }
}

}  // namespace trellis::detail
