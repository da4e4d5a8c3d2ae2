#pragma once

// The control flow across ranks: try the tree, agree on the systems that any rank rejected, and pivot for those. A
// communicator of one rank gets the one-node solver.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "distributed/pipeline.hpp"
#include "distributed/tree.hpp"
#include "methods/order.hpp"
#include "runtime/for_each.hpp"

namespace trellis::detail::ranks {

template <class T>
class SpreadFactors final : public Solvable<T> {
 public:
  /// Allocates all that the first attempt needs. It does not communicate.
  SpreadFactors(const Instance& on, Ranges& ranges, const Geometries& local, Outcome* outcomes,
                const FactorOptions& options)
      : ranges_(ranges), local_(local.here), outcomes_(outcomes), pipeline_(ranges, local) {
    if (ranges.communicator.size() == 1) {
      alone_ = make_method<T>(on, local, outcomes, options);
      return;
    }
    rejected_.assign(ranges.own.size(), 1);
    verdicts_.resize(ranges.own.size() + 1);
    if (options.pivoting == Pivoting::always) return;
    const Order order = order_for<T>(on, local, options);
    const bool is_long = options.partitioning != Partitioning::never && longest_of(local.on_host) > long_segment_length;
    tree_ = std::make_unique<Tree<T>>(on, ranges, local, is_long || order == Order::segments);
  }

  WorkspaceNeeds needs() const override {
    if (alone_) return alone_->needs();
    WorkspaceNeeds all = tree_ ? tree_->needs() : WorkspaceNeeds{};
    all.rows += pipeline_.scratch_rows();
    return all;
  }

  void reserve(const Instance& on, std::int64_t columns) const override {
    const std::int64_t rows = std::max(tree_ ? tree_->message_rows() : 0, pipeline_.message_rows());
    ranges_.communicator.reserve(&on, static_cast<std::size_t>(rows * columns) * sizeof(T));
  }

  std::string describe() const override {
    if (alone_) return alone_->describe();
    return (tree_ ? section("across ranks, each reduced to its ends", tree_->describe()) : "") +
           concatenate(pipeline_.count(), " systems with pivots, from rank to rank, by the portable steps\n");
  }

  Report factor(const Instance& on, const char* call, const RangeAccess<T>& A, const std::string& label) {
    Communicator& communicator = ranges_.communicator;
    Report report;
    if (alone_) {
      communicator.together(call, {}, [&] { report = alone_->factor(on, A.local, label); });
      return report;
    }
    Trouble trouble;
    trouble.attempt([&] {
      pipeline_.clear();
      report = Report(label, local_.num_systems);
      fill(on, "trellis::distributed::outcomes", outcomes_, local_.num_systems, Outcome{});
    });
    if (tree_) tree_->factor(on, A, rejected_, trouble);
    const bool needs_more = std::ranges::any_of(rejected_, [](int flag) { return flag != 0; });
    return communicator.agree(call, trouble, {}, needs_more) ? pivot(on, call, A, label) : report;
  }

  void solve(const Instance& on, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
             std::span<T> scratch) const override {
    if (alone_) return alone_->solve(on, transposed, b, x, scratch);
    if (pipeline_.count() == 0) {
      if (tree_) tree_->solve(on, transposed, b, x, scratch);
      return;
    }
    // The tree overwrites all of x, so the systems that pivot read b before it and write x after it.
    const ChainVectors<T> pivoted = pipeline_.solve(on, outcomes_, transposed, b, scratch);
    if (pipeline_.count() < local_.num_systems) tree_->solve(on, transposed, b, x, scratch);
    pipeline_.store(on, pivoted, x);
  }

 private:
  Report pivot(const Instance& on, const char* call, const RangeAccess<T>& A, const std::string& label) {
    Communicator& communicator = ranges_.communicator;
    // Negated, so that one reduction finds the greatest of each.
    std::ranges::transform(rejected_, verdicts_.begin(), std::negate<>());
    verdicts_.back() = -Pipeline<T>::smallest_wave(on);
    communicator.minimize(verdicts_);
    std::vector<Outcome> outcomes;
    communicator.together(call, {}, [&] {
      for (std::size_t s = 0; s < rejected_.size(); ++s) outcomes.push_back({Status::ok, verdicts_[s] != 0});
      pipeline_.prepare(on, outcomes, -verdicts_.back());
    });
    pipeline_.factor(on, A, outcomes);
    Report report;
    communicator.together(call, {}, [&] {
      on.upload(outcomes_, outcomes);
      on.fence();
      report = Report(label, std::move(outcomes));
    });
    return report;
  }

  Ranges& ranges_;
  Geometry local_;
  Outcome* outcomes_;
  std::unique_ptr<Method<T>> alone_;
  std::unique_ptr<Tree<T>> tree_;  // null with Pivoting::always
  Pipeline<T> pipeline_;
  std::vector<int> rejected_;           // by this rank
  std::vector<std::int64_t> verdicts_;  // of all ranks: one for each system, and then the size of a wave
};

}  // namespace trellis::detail::ranks
