#pragma once

#include <Kokkos_Core.hpp>
#include <trellis/ragged/vectors.hpp>
#include <trellis/tridiagonal.hpp>
#include <vector>

#include "support/batch.hpp"

namespace trellis::test {

using Exec = Kokkos::DefaultExecutionSpace;

/// Of systems of one length, where the kernels run.
template <class T = int, class Layout = Exec::array_layout>
Kokkos::View<T**, Layout> size_table(const std::vector<Sizes>& sizes) {
  const Kokkos::View<T**, Layout> table("sizes", sizes.size(), sizes[0].size());
  const auto host = Kokkos::create_mirror_view(table);
  for (std::size_t s = 0; s < sizes.size(); ++s) {
    for (std::size_t i = 0; i < sizes[s].size(); ++i) host(s, i) = static_cast<T>(sizes[s][i]);
  }
  Kokkos::deep_copy(table, host);
  return table;
}

template <class Layout = Kokkos::LayoutLeft>
RaggedView<int*, Layout> size_lists(const std::vector<Sizes>& sizes) {
  return from_vectors<RaggedView<int*, Layout>>("sizes", sizes);
}

}  // namespace trellis::test
