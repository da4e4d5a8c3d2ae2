#pragma once

// What becomes of the systems that the fast path rejects: see pipeline.cpp and collector.cpp.

#include <memory>
#include <span>
#include <string>

#include "distributed/ranges.hpp"
#include "methods/method.hpp"

namespace trellis::detail::ranks {

/// Its constructor neither allocates on the instance nor communicates.
template <class T>
class PivotingPath {
 public:
  PivotingPath() = default;
  PivotingPath(const PivotingPath&) = delete;
  PivotingPath& operator=(const PivotingPath&) = delete;
  virtual ~PivotingPath() = default;

  /// Whichever systems pivot. The same holds for the room that it makes for the messages of a solve.
  virtual WorkspaceNeeds needs() const = 0;
  virtual void reserve(const Instance& on, std::int64_t columns) const = 0;

  virtual std::string describe() const = 0;

  /// Collective. Factors the systems that are marked as pivoted, and completes their outcomes, equally on all ranks.
  /// `units` is the most that any rank's instance has.
  virtual void factor(const Instance& on, const char* call, const RangeAccess<T>& A, std::span<Outcome> outcomes,
                      std::int64_t units) = 0;

  /// Collective. Leaves the solution in the first `needs().rows` values of scratch for each column.
  virtual void solve(const Instance& on, bool transposed, const VectorAccess<const T>& b,
                     std::span<T> scratch) const = 0;
  /// Copies it to x.
  virtual void store(const Instance& on, std::span<T> scratch, const VectorAccess<T>& x) const = 0;

  /// Writes the entries of the systems that it has pivots of. May allocate and fence.
  virtual void determinants(const Instance& on, Determinant<T>* by_system) const = 0;
};

/// `outcomes` is where its owner keeps them for kernels.
template <class T>
std::unique_ptr<PivotingPath<T>> make_pipeline(Ranges& ranges, const Geometries& local, const Outcome* outcomes);

template <class T>
std::unique_ptr<PivotingPath<T>> make_collector(Ranges& ranges, const Geometries& local);

}  // namespace trellis::detail::ranks
