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

#include "api/kernel_scalar.hpp"
#include "distributed/pipeline.hpp"
#include "distributed/tree.hpp"
#include "methods/order.hpp"

namespace trellis::detail::ranks {

template <class Scalar>
RangeAccess<KernelScalar<Scalar>> range_for_kernels(const RangeAccess<Scalar>& A) {
  return std::bit_cast<RangeAccess<KernelScalar<Scalar>>>(A);
}

template <class Scalar>
class SpreadFactors final : public FactorStore {
 public:
  using T = KernelScalar<Scalar>;

  /// Allocates all that the first attempt needs. It does not communicate.
  SpreadFactors(const Backend<T>& backend, Residence residence, Ranges& ranges, const Geometries& local,
                Outcome* outcomes, const FactorOptions& options)
      : ranges_(ranges),
        residence_(residence),
        local_(local.here),
        block_rows_(count_block_rows(local.on_host)),
        outcomes_(outcomes),
        pipeline_(ranges, local) {
    if (ranges.communicator.size() == 1) {
      alone_ = make_method(backend, local, outcomes, options);
      return;
    }
    rejected_.assign(ranges.own.size(), 1);
    verdicts_.resize(ranges.own.size() + 1);
    if (options.pivoting == Pivoting::always) return;
    const Order order = choose_order(local.on_host, options, backend.limits(), count_units(backend.queue()));
    const bool is_long = options.partitioning != Partitioning::never && longest_of(local.on_host) > long_segment_length;
    tree_ = std::make_unique<Tree<T>>(backend, residence, ranges, local, is_long || order == Order::segments);
  }

  WorkspaceNeeds needs() const override {
    if (alone_) return alone_->needs();
    WorkspaceNeeds all = tree_ ? tree_->needs() : WorkspaceNeeds{};
    all.rows += pipeline_.scratch_rows();
    return all;
  }

  void reserve_messages(std::int64_t columns) const {
    const std::int64_t rows = std::max(tree_ ? tree_->message_rows() : 0, pipeline_.message_rows());
    ranges_.communicator.reserve(residence_, static_cast<std::size_t>(rows * columns) * sizeof(T));
  }

  const Geometry& local() const { return local_; }
  std::int64_t num_block_rows() const { return block_rows_; }

  Report factor(const Backend<T>& backend, const char* call, const RangeAccess<Scalar>& A, const std::string& label) {
    Communicator& communicator = ranges_.communicator;
    Report report;
    if (alone_) {
      communicator.together(call, {}, [&] { report = alone_->factor(backend, for_kernels(A.local), label); });
      return report;
    }
    Trouble trouble;
    trouble.attempt([&] {
      pipeline_.clear();
      report = Report(label, local_.num_systems);
      fill(backend.queue(), "trellis::distributed::outcomes", outcomes_, local_.num_systems, Outcome{});
    });
    if (tree_) tree_->factor(backend, range_for_kernels(A), rejected_, trouble);
    const bool any_rejected = std::ranges::any_of(rejected_, [](int flag) { return flag != 0; });
    return communicator.agree(call, trouble, {}, any_rejected) ? pivot(backend, call, A, label) : report;
  }

  /// With A or its plain transpose. x may be b.
  void solve(const Backend<T>& backend, bool transposed, const VectorAccess<const Scalar>& b,
             const VectorAccess<Scalar>& x, std::span<Scalar> workspace) const {
    std::span<T> scratch(reinterpret_cast<T*>(workspace.data()), workspace.size());
    if (alone_) return alone_->solve(backend, transposed, for_kernels(b), for_kernels(x), scratch);
    if (pipeline_.count() == 0) {
      if (tree_) tree_->solve(backend, transposed, for_kernels(b), for_kernels(x), scratch);
      return;
    }
    // The tree overwrites all of x, so the systems that pivot read b before it and write x after it.
    const ChainVectors<Scalar> pivoted = pipeline_.solve(instance(backend), outcomes_, transposed, b, workspace);
    if (pipeline_.count() < local_.num_systems) {
      scratch = scratch.subspan(static_cast<std::size_t>(pipeline_.scratch_rows() * b.columns));
      tree_->solve(backend, transposed, for_kernels(b), for_kernels(x), scratch);
    }
    pipeline_.store(instance(backend), pivoted, x);
  }

 private:
  Instance instance(const Backend<T>& backend) const { return {backend.memory(), backend.queue(), residence_}; }

  Report pivot(const Backend<T>& backend, const char* call, const RangeAccess<Scalar>& A, const std::string& label) {
    Communicator& communicator = ranges_.communicator;
    // Negated, so that one reduction finds the greatest of each.
    std::ranges::transform(rejected_, verdicts_.begin(), std::negate<>());
    verdicts_.back() = -Pipeline<Scalar>::smallest_wave(backend.queue());
    communicator.minimize(verdicts_);
    std::vector<Outcome> outcomes;
    communicator.together(call, {}, [&] {
      for (std::size_t s = 0; s < rejected_.size(); ++s) outcomes.push_back({Status::ok, verdicts_[s] != 0});
      pipeline_.prepare(instance(backend), outcomes, -verdicts_.back());
    });
    pipeline_.factor(instance(backend), A, outcomes);
    Report report;
    communicator.together(call, {}, [&] {
      backend.memory().upload(std::as_writable_bytes(std::span(outcomes_, outcomes.size())),
                              std::as_bytes(std::span(outcomes)));
      backend.memory().fence();
      report = Report(label, std::move(outcomes));
    });
    return report;
  }

  Ranges& ranges_;
  Residence residence_;
  Geometry local_;
  std::int64_t block_rows_;
  Outcome* outcomes_;
  std::unique_ptr<Method<T>> alone_;
  std::unique_ptr<Tree<T>> tree_;  // null with Pivoting::always
  Pipeline<Scalar> pipeline_;
  std::vector<int> rejected_;           // by this rank
  std::vector<std::int64_t> verdicts_;  // of all ranks: one for each system, and then the size of a wave
};

}  // namespace trellis::detail::ranks
