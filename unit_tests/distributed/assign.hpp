#pragma once

#include <numeric>
#include <trellis/distributed.hpp>

#include "support/transfer.hpp"

namespace trellis::test {

/// Fills this rank's block rows from the whole batch.
template <class T, class Layout, class MemorySpace>
void assign_my_part(const distributed::BlockTridiagonal<T, Layout, MemorySpace>& A, const Batch& batch) {
  const auto host = trellis::create_mirror_view(A);
  for (std::int64_t s = 0; s < std::ssize(batch); ++s) {
    const Sizes& sizes = batch[s].sizes();
    int first = std::accumulate(sizes.begin(), sizes.begin() + host.structure().first_global_block_row(s), 0);
    for (std::int64_t i = 0; i < host.structure().num_block_rows(s); ++i) {
      int column = first - host.lower(s, i).extent_int(1);
      for (const auto& block : {host.lower(s, i), host.diagonal(s, i), host.upper(s, i)}) {
        for (int c = 0; c < block.extent_int(1); ++c, ++column) {
          for (int r = 0; r < block.extent_int(0); ++r) block(r, c) = from_number<T>(batch[s](first + r, column));
        }
      }
      first += host.structure().block_size(s, i);
    }
  }
  trellis::deep_copy(A, host);
}

}  // namespace trellis::test
