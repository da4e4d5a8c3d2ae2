#pragma once

// A way to factor and solve a batch that spans the ranks of a communicator.

#include <memory>
#include <string>

#include "distributed/lines.hpp"
#include "distributed/ranges.hpp"
#include "methods/method.hpp"

namespace trellis::detail::ranks {

/// The constructor allocates all that the first attempt needs, and does not communicate. `solve` is collective.
template <class T>
class SpreadMethod : public Solvable<T> {
 public:
  /// Collective. Writes the outcomes, and fences the instance.
  virtual Report factor(const Instance& on, const char* call, const RangeAccess<T>& A, const std::string& label) = 0;

  /// For the factors of one system on several ranks, if they can be listed as steps.
  virtual SharedLines<T>* shared_lines() const { return nullptr; }
};

/// Whether the factors may be asked to `solve_each`.
enum class Keeping : bool { once, for_later };

/// Its arguments must outlive the result.
template <class T>
std::unique_ptr<SpreadMethod<T>> make_spread_method(const Instance& on, Ranges& ranges, const Geometries& local,
                                                    Outcome* outcomes, const FactorOptions& options, Keeping keeping);

}  // namespace trellis::detail::ranks
