#include "distributed/peers.hpp"

#include <algorithm>
#include <span>

namespace trellis::detail::ranks {

void combine_over_tree(Ranges& ranges, const Instance& on, std::byte* values, std::size_t count, std::size_t size,
                       Peers::Join join) {
  Communicator& communicator = ranges.communicator;
  const std::size_t most = ranges.combined.size() / 2 / size;
  for (std::size_t first = 0; first < count; first += most) {
    const std::size_t bytes = std::min(most, count - first) * size;
    const std::span<std::byte> ours = std::span(ranges.combined).first(bytes);
    const std::span<std::byte> theirs = std::span(ranges.combined).last(bytes);
    on.download(ours, values + first * size);
    on.fence();
    for (const Join& round : ranges.joins) {
      communicator.receive(nullptr, round.partner, theirs);
      for (std::size_t at = 0; at < bytes; at += size) join(&ours[at], &theirs[at]);
    }
    if (ranges.parent >= 0) {
      communicator.send(nullptr, ranges.parent, ours);
      communicator.receive(nullptr, ranges.parent, ours);
    }
    for (std::size_t k = ranges.joins.size(); k-- > 0;) communicator.send(nullptr, ranges.joins[k].partner, ours);
    on.upload(values + first * size, ours);
    on.fence();
  }
}

}  // namespace trellis::detail::ranks
