#pragma once

// One execution space instance, as the solver's control flow sees it: memory, copies and the kernels of one scalar.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "numerics/determinant.hpp"
#include "runtime/threads.hpp"
#include "storage/factors.hpp"
#include "storage/plan.hpp"

namespace trellis::detail {

/// Bytes in the execution space's memory, aligned to 64 and not initialized.
struct Allocation {
  std::shared_ptr<std::byte> data;
  std::size_t size = 0;
};

class Memory {
 public:
  virtual ~Memory() = default;

  virtual Allocation allocate(const char* label, std::size_t bytes) const = 0;
  /// Both copies are ordered on the instance. The host's side must stay as it is until `fence`.
  virtual void upload(std::span<std::byte> to, std::span<const std::byte> from) const = 0;
  virtual void download(std::span<std::byte> to, std::span<const std::byte> from) const = 0;
  virtual void fence() const = 0;
};

struct GpuInstance;

/// Where `for_each` runs. One of the two is set.
struct Queue {
  const cpu::Threads* threads = nullptr;
  const GpuInstance* gpu = nullptr;
};

/// See cpu::Kernels for what each call does.
template <class T>
class Backend {
 public:
  virtual ~Backend() = default;

  virtual const Memory& memory() const = 0;
  virtual Queue queue() const = 0;
  virtual KernelLimits limits() const = 0;

  virtual std::int64_t factor_scratch(const Planner& planner, const Plan& plan) const = 0;
  virtual std::int64_t solve_scratch(int largest_block, std::int64_t columns) const = 0;
  /// Negative if there is no fused kernel for the plan.
  virtual std::int64_t fused_scratch(const Planner& planner, const Plan& plan) const = 0;

  virtual void factor(const MatrixAccess<T>& A, const Factors<T>& factors, std::span<T> scratch) const = 0;
  virtual void solve(const Factors<T>& factors, const VectorAccess<const T>& b, const VectorAccess<T>& x,
                     std::span<T> scratch) const = 0;
  virtual void solve_transposed(const Factors<T>& factors, const VectorAccess<const T>& b, const VectorAccess<T>& x,
                                std::span<T> scratch) const = 0;
  virtual void determinants(const Factors<T>& factors, Determinant<T>* by_system) const = 0;
  virtual void solve_fused(const MatrixAccess<T>& A, const Factors<T>& factors, const VectorAccess<const T>& b,
                           const VectorAccess<T>& x, std::span<T> scratch) const = 0;
};

}  // namespace trellis::detail
