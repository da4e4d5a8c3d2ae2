#pragma once

// The factors of a small batch of lines, each slice of which one rank holds.

#include <memory>
#include <vector>

#include "distributed/method.hpp"
#include "distributed/shared_outcomes.hpp"
#include "distributed/slices.hpp"
#include "runtime/for_each.hpp"

namespace trellis::detail::ranks {

template <class T>
class SlicedFactors final : public SpreadMethod<T> {
 public:
  SlicedFactors(const Instance& on, Ranges& ranges, const Geometries& local, Outcome* outcomes,
                const FactorOptions& options)
      : ranges_(ranges),
        systems_(local.here.num_systems),
        outcomes_(outcomes),
        slices_(on, ranges, local.on_host(), systems_),
        inner_(make_method<T>(on, slices_.geometries(), nullptr, options)),
        shared_(systems_) {}

  WorkspaceNeeds needs() const override {
    return {inner_->needs().largest_block, inner_->needs().rows + slices_.scratch_rows()};
  }
  void reserve(const Instance& on, std::int64_t columns) const override { slices_.reserve(on, columns); }
  std::string describe() const override {
    return section("a slice of the lines, whole, since the batch is small and the ranks are few", inner_->describe());
  }

  Report factor(const Instance& on, const char* call, const RangeAccess<T>& A, const std::string& label) override {
    Communicator& communicator = ranges_.communicator;
    const MatrixAccess<T> slice = slices_.gather(on, A, !communicator.agree(call, {}, {}, !Slices<T>::is_by_rows(A)));
    Report report;
    Trouble trouble;
    shared_.clear();
    trouble.attempt([&] {
      fill(on, "trellis::distributed::outcomes", outcomes_, systems_, Outcome{});
      shared_.offer(inner_->factor(on, slice, label), slices_.own_slice());
      report = Report(label, systems_);
    });
    if (!communicator.agree(call, trouble, {}, shared_.is_used())) return report;
    shared_.share(communicator);
    communicator.together(call, {}, [&] {
      std::vector<Outcome> found(static_cast<std::size_t>(systems_));
      shared_.copy_to(found);
      on.upload(outcomes_, found);
      on.fence();
      report = Report(label, std::move(found));
    });
    return report;
  }

  void solve(const Instance& on, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
             std::span<T> scratch) const override {
    const auto vectors = slices_.gather(on, b, scratch);
    inner_->solve(on, transposed, vectors.slice.as_const(), vectors.slice, scratch);
    slices_.scatter(on, vectors, x);
  }

  void determinants(const Instance& on, Determinant<T>* by_system) const override {
    inner_->determinants(
        on, fill(on, "trellis::determinants", by_system, systems_, Determinant<T>{}) + slices_.own_slice().first);
  }

 private:
  Ranges& ranges_;
  std::int64_t systems_;
  Outcome* outcomes_;
  Slices<T> slices_;
  std::unique_ptr<Method<T>> inner_;
  SharedOutcomes shared_;
};

}  // namespace trellis::detail::ranks
