#pragma once

#include "backends/backend.hpp"

namespace trellis::detail::portable {

template <class T>
const Recurrences<T>& crew_recurrences();

/// Every operation on factors that are stored as block rows, for any batch and execution space. A tuned family of the
/// same formats derives from it, and overrides what it does faster.
template <class T>
class BlockRows : public Kernels<T> {
 public:
  const char* name() const override { return "portable block rows"; }
  const char* purpose() const override {
    return "any sizes on any execution space, with a team or a thread for each system";
  }
  const char* declines(const Instance& /*on*/, const Request& /*request*/) const override { return nullptr; }
  const Recurrences<T>& recurrences() const override { return crew_recurrences<T>(); }

  std::int64_t factor_scratch(const Instance& on, const Plan& plan) const override;
  void factor(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors,
              std::span<T> scratch) const override;
  void solve(const Instance& on, const Factors<T>& factors, const Substitution<T>& job,
             std::span<T> scratch) const override;
  void pivots(const Instance& on, const Factors<T>& factors, T* by_unknown) const override;
};

template <class T>
const Kernels<T>& family() {
  return *backend_of<T, BlockRows<T>>()[0];
}

}  // namespace trellis::detail::portable
