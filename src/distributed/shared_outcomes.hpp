#pragma once

// Tells all ranks the outcomes of systems that were each solved on one.

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>
#include <trellis/tridiagonal/report.hpp>
#include <vector>

#include "distributed/communicator.hpp"

namespace trellis::detail::ranks {

/// Consecutive positions in some order of the systems.
struct LineGroup {
  std::int64_t first = 0;
  std::int64_t count = 0;
  Spacing order{1};
};

class SharedOutcomes {
 public:
  explicit SharedOutcomes(std::int64_t systems) : codes_(static_cast<std::size_t>(2 * systems), none) {}

  void clear() {
    if (is_used_) std::ranges::fill(codes_, none);
    is_used_ = false;
  }

  void offer(std::int64_t s, const Outcome& outcome) {
    is_used_ = true;
    codes_.begin()[2 * s] = (std::int64_t{outcome.row} + 1) << 16 | static_cast<int>(outcome.status) << 2 |
                            (outcome.pivoted ? 2 : 0) | (outcome.nearly_singular ? 1 : 0);
    codes_.begin()[2 * s + 1] = outcome.block_row;
  }

  /// Those of a report on these systems, unless all are the default.
  void offer(const Report& report, const LineGroup& systems) {
    if (report.num_failed() + report.num_pivoted() + report.num_nearly_singular() == 0) return;
    for (std::int64_t k = 0; k < systems.count; ++k) offer(systems.order[systems.first + k], report[k]);
  }

  bool is_used() const { return is_used_; }

  /// Collective.
  void share(Communicator& communicator) {
    is_used_ = true;
    communicator.minimize(codes_);
  }

  /// A system that no rank offered has the default outcome.
  void copy_to(std::span<Outcome> outcomes) const {
    for (std::size_t s = 0; s < outcomes.size(); ++s) {
      const std::int64_t code = codes_[2 * s];
      outcomes[s] = code == none ? Outcome{}
                                 : Outcome{static_cast<Status>(code >> 2 & 0xff), (code & 2) != 0,
                                           static_cast<int>((code >> 16) - 1), codes_[2 * s + 1], (code & 1) != 0};
    }
  }

 private:
  static constexpr std::int64_t none = std::numeric_limits<std::int64_t>::max();

  std::vector<std::int64_t> codes_;  // two for each system
  bool is_used_ = false;
};

}  // namespace trellis::detail::ranks
