#pragma once

// The ranks form a binary tree. In round k a rank whose number is an odd multiple of 2^k hands what it has gathered to
// the rank 2^k below, so every node stands for consecutive ranks, and rank 0 ends with all.

#include <any>
#include <cstdint>
#include <memory>
#include <trellis/distributed/detail/ranges.hpp>
#include <utility>
#include <vector>

#include "distributed/communicator.hpp"
#include "distributed/holdings.hpp"

namespace trellis::detail::ranks {

/// A block row, as other ranks need to know it.
struct Edge {
  int size = 0;
  int rank = -1;  ///< -1 if there is no such block row.

  bool exists() const { return rank >= 0; }
  bool operator==(const Edge&) const = default;
};

/// The block rows that the ranks of one node hold of one system.
struct Stretch {
  std::int64_t rows = 0;
  std::int64_t unknowns = 0;
  std::int64_t largest_block = 0;
  Edge first;
  Edge last;
  std::int64_t first_row = 0;
  std::int64_t first_unknown = 0;
  std::int64_t global_rows = 0;
  std::int64_t global_unknowns = 0;
  std::int64_t global_largest_block = 0;
  Edge before;
  Edge after;

  bool operator==(const Stretch&) const = default;
};

/// By system.
using Node = std::vector<Stretch>;

inline bool is_uniform(const Geometry& geometry) {
  return geometry.has_common_size() && geometry.first_row.table == nullptr;
}

/// A round in which this rank receives.
struct Join {
  int partner = 0;
  Node theirs;
  Node both;
};

class Ranges {
 public:
  explicit Ranges(Communicator&& its_communicator) : communicator(std::move(its_communicator)) {}

  Communicator communicator;
  bool periodic = false;
  Node own;
  std::vector<Join> joins;
  int parent = -1;  ///< The rank that this one hands its last node to; -1 on rank 0.
  /// The length of each rank's ranges, if the ranks are few, all ranges are uniform and not empty, and all blocks have
  /// one size. Otherwise it is empty.
  std::vector<std::int64_t> rows_by_rank;

  std::vector<std::byte> combined;     ///< Room for two messages of `combine_over_tree`.
  std::unique_ptr<Holdings> holdings;  ///< Null until a system is first collected.
  std::any spare;                      ///< What a one-shot solve keeps for the next.

  /// Whether each rank could take a few whole systems.
  bool has_systems_for_all() const {
    constexpr std::int64_t few = 4;
    return std::ssize(own) >= few * communicator.size();
  }

  /// The spare if it is of this kind, or else Kept(kind, arguments...), which becomes the spare if it is worth keeping.
  template <class Kept, class... Argument>
  std::shared_ptr<Kept> spare_or_new(const typename Kept::Kind& kind, Argument&&... arguments) {
    const auto* const kept = std::any_cast<std::shared_ptr<Kept>>(&spare);
    if (kept != nullptr && (*kept)->kind == kind) return *kept;
    spare.reset();
    auto made = std::make_shared<Kept>(kind, std::forward<Argument>(arguments)...);
    if (made->is_worth_keeping()) spare = made;
    return made;
  }

  /// Whether it is the join of all ranks.
  bool is_last(const Join& join) const { return parent < 0 && &join == &joins.back(); }

  /// What this rank stands for after so many of its joins.
  const Node& node(std::size_t num_joins) const { return num_joins == 0 ? own : joins[num_joins - 1].both; }
  Node& node(std::size_t num_joins) { return num_joins == 0 ? own : joins[num_joins - 1].both; }
};

}  // namespace trellis::detail::ranks
