#pragma once

// The control flow on several ranks: try the tree, agree on the systems that any rank rejected, and pivot for those.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "distributed/method.hpp"
#include "distributed/pivoting_path.hpp"
#include "distributed/tree.hpp"
#include "methods/order.hpp"
#include "methods/shared/shared.hpp"
#include "runtime/for_each.hpp"

namespace trellis::detail::ranks {

/// Pivoting in natural order is not safe for rings. Many systems of one size spread evenly over the ranks, and there
/// get the tuned kernels.
inline bool collects(const Ranges& ranges) {
  const Node& all = ranges.own;
  return ranges.periodic || (ranges.has_systems_for_all() && std::ranges::all_of(all, [&](const Stretch& one) {
                               return one.global_unknowns == all.front().global_unknowns;
                             }));
}

inline bool shares_lines(const Ranges& ranges, const FactorOptions& options) {
  const Node& all = ranges.own;
  if (all.size() != 1) return false;
  const Geometry line{1, {nullptr, all[0].global_rows}, {nullptr, all[0].global_largest_block}};
  return suits_sharing({line, line}, options);
}

template <class T>
struct ResetPivoted {
  const Outcome* outcomes;
  Determinant<T>* by_system;

  TRELLIS_INLINE void operator()(std::int64_t s) const {
    if (outcomes[s].pivoted) by_system[s] = {};
  }
};

template <class T>
class SpreadFactors final : public SpreadMethod<T> {
 public:
  SpreadFactors(const Instance& on, Ranges& ranges, const Geometries& local, Outcome* outcomes,
                const FactorOptions& options, Keeping keeping)
      : ranges_(ranges),
        systems_(local.here.num_systems),
        outcomes_(outcomes),
        pivoting_(collects(ranges) ? make_collector<T>(ranges, local) : make_pipeline<T>(ranges, local, outcomes)),
        rejected_(ranges.own.size(), 1),
        verdicts_(ranges.own.size() + 1),
        found_(ranges.own.size()) {
    if (options.pivoting == Pivoting::always) return;
    const bool shares = keeping == Keeping::for_later && shares_lines(ranges, options);
    tree_ = std::make_unique<Tree<T>>(on, ranges, local,
                                      TreeOptions{order_for<T>(on, local, options) == Order::segments,
                                                  options.partitioning != Partitioning::never, shares});
    if (shares) lines_ = std::make_unique<SharedLines<T>>(on, ranges, local.here, tree_->line_levels());
  }

  WorkspaceNeeds needs() const override {
    const WorkspaceNeeds first = tree_ ? tree_->needs() : WorkspaceNeeds{};
    const WorkspaceNeeds second = pivoting_->needs();
    return {std::max(first.largest_block, second.largest_block), first.rows + second.rows};
  }

  void reserve(const Instance& on, std::int64_t columns) const override {
    if (tree_) ranges_.communicator.reserve(&on, static_cast<std::size_t>(tree_->message_rows() * columns) * sizeof(T));
    pivoting_->reserve(on, columns);
  }

  std::string describe() const override {
    return (tree_ ? tree_->describe() : "") +
           (pivoted_ > 0 ? section(concatenate(pivoted_, " systems with pivots"), pivoting_->describe()) : "");
  }

  SharedLines<T>* shared_lines() const override { return pivoted_ == 0 ? lines_.get() : nullptr; }

  Report factor(const Instance& on, const char* call, const RangeAccess<T>& A, const std::string& label) override {
    Report report;
    Trouble trouble;
    pivoted_ = 0;
    trouble.attempt([&] {
      report = Report(label, systems_);
      if (!std::exchange(are_outcomes_plain_, true))
        fill(on, "trellis::distributed::outcomes", outcomes_, systems_, Outcome{});
      if (lines_) lines_->keep(on, A.local);
    });
    if (tree_) tree_->factor(on, A, rejected_, trouble);
    // The blocks of so short a ring fall on each other, and may cancel.
    for (std::size_t s = 0; s < rejected_.size() && ranges_.periodic; ++s) {
      if (ranges_.own[s].global_rows <= 2 && ranges_.own[s].global_unknowns > 0) rejected_[s] = 1;
    }
    const bool needs_more = std::ranges::any_of(rejected_, [](int flag) { return flag != 0; });
    return ranges_.communicator.agree(call, trouble, {}, needs_more) ? pivot(on, call, A, label) : report;
  }

  void solve(const Instance& on, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
             std::span<T> scratch) const override {
    // The tree overwrites all of x, so the systems that pivot read b before it and write x after it.
    if (pivoted_ > 0) pivoting_->solve(on, transposed, b, scratch);
    const std::int64_t kept = pivoted_ > 0 ? pivoting_->needs().rows * b.columns : 0;
    if (pivoted_ < systems_) tree_->solve(on, transposed, b, x, scratch.subspan(static_cast<std::size_t>(kept)));
    if (pivoted_ > 0) pivoting_->store(on, scratch, x);
  }

  void determinants(const Instance& on, Determinant<T>* by_system) const override {
    fill(on, "trellis::determinants", by_system, systems_, Determinant<T>{});
    if (pivoted_ < systems_) tree_->multiply_determinants(on, by_system);
    if (pivoted_ == 0) return;
    for_each(on, "trellis::determinants", systems_, ResetPivoted<T>{outcomes_, by_system});
    pivoting_->determinants(on, by_system);
  }

 private:
  Report pivot(const Instance& on, const char* call, const RangeAccess<T>& A, const std::string& label) {
    // Negated, so that one reduction finds the greatest of each.
    std::ranges::transform(rejected_, verdicts_.begin(), std::negate<>());
    verdicts_.back() = -on.units();
    ranges_.communicator.minimize(verdicts_);
    for (std::size_t s = 0; s < found_.size(); ++s) found_[s] = {Status::ok, verdicts_[s] != 0};
    pivoting_->factor(on, call, A, found_, -verdicts_.back());
    Report report;
    are_outcomes_plain_ = false;
    ranges_.communicator.together(call, {}, [&] {
      on.upload(outcomes_, found_);
      on.fence();
      report = Report(label, found_);
    });
    pivoted_ = report.num_pivoted();
    return report;
  }

  Ranges& ranges_;
  std::int64_t systems_;
  Outcome* outcomes_;
  std::unique_ptr<Tree<T>> tree_;  // null with Pivoting::always
  std::unique_ptr<SharedLines<T>> lines_;
  std::unique_ptr<PivotingPath<T>> pivoting_;
  std::vector<int> rejected_;           // by this rank
  std::vector<std::int64_t> verdicts_;  // of all ranks: one for each system, and then the most units
  std::vector<Outcome> found_;
  std::int64_t pivoted_ = 0;
  bool are_outcomes_plain_ = false;
};

}  // namespace trellis::detail::ranks
