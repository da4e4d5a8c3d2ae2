#pragma once

#include "distributed/ranges.hpp"
#include "storage/borders.hpp"

namespace trellis::detail::ranks {

/// Collective. Joins values up the tree, and hands the result down.
void combine_over_tree(Ranges& ranges, const Instance& on, std::byte* values, std::size_t count, std::size_t size,
                       Peers::Join join);

/// The ranks of a structure during one call, without their borders.
template <class T>
class SpreadPeers : public Ranks<T> {
 public:
  SpreadPeers(Ranges& ranges, const char* call) : ranges_(ranges), call_(call) {}

  bool are_spread() const override { return true; }
  void together(const std::function<void()>& work) const override { ranges_.communicator.together(call_, {}, work); }
  bool on_any(bool flag) const override { return ranges_.communicator.agree(call_, {}, {}, flag); }

 protected:
  Communicator& communicator() const { return ranges_.communicator; }

 private:
  void combine_bytes(const Instance& on, std::byte* values, std::size_t count, std::size_t size,
                     Peers::Join join) const override {
    combine_over_tree(ranges_, on, values, count, size, join);
  }

  Ranges& ranges_;
  const char* call_;
};

}  // namespace trellis::detail::ranks
