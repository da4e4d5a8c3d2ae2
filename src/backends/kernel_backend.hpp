#pragma once

// Backend on top of the host's kernels, and on top of the GPU's.

#include <algorithm>

#include "backends/backend.hpp"
#include "backends/cpu/kernels.hpp"
#include "backends/gpu/kernels.hpp"
#include "numerics/scalar.hpp"

namespace trellis::detail {

/// What both kinds of back end do alike. `Context` is what `Kernels` takes as its first argument.
template <class T, class Kernels, class Context, class ItsMemory>
class KernelBackend : public Backend<T> {
 public:
  template <class Exec>
  explicit KernelBackend(const Exec& exec) : context_(exec), memory_(exec) {}

  const Memory& memory() const final { return memory_; }

  void factor(const MatrixAccess<T>& A, const Factors<T>& factors, std::span<T> scratch) const final {
    Kernels::factor(context_, A, factors, scratch);
  }
  void determinants(const Factors<T>& factors, Determinant<T>* by_system) const final {
    Kernels::determinants(context_, factors, by_system);
  }

 protected:
  const Context& context() const { return context_; }

 private:
  Context context_;
  ItsMemory memory_;
};

template <class T, class Threads, class ItsMemory>
class HostBackend final : public KernelBackend<T, cpu::Kernels<T>, Threads, ItsMemory> {
  using Kernels = cpu::Kernels<T>;

 public:
  using KernelBackend<T, Kernels, Threads, ItsMemory>::KernelBackend;

  Queue queue() const override { return {.threads = &this->context()}; }
  KernelLimits limits() const override {
    return {is_complex<T> ? 0 : largest_lane_block, Kernels::pack_width, Kernels::pack_values};
  }

  std::int64_t factor_scratch(const Planner& planner, const Plan& plan) const override {
    // Threads that share one system also share its scratch.
    const auto shares = static_cast<int>(std::clamp<std::int64_t>(plan.count, 1, this->context().count()));
    return Kernels::factor_scratch(shares, planner.largest_block());
  }
  std::int64_t solve_scratch(int largest_block, std::int64_t columns) const override {
    return Kernels::solve_scratch(this->context().count(), largest_block, columns);
  }
  std::int64_t fused_scratch(const Planner& planner, const Plan& plan) const override {
    if (plan.family != Family::lanes) return -1;
    const int n = planner.largest_block();
    const std::int64_t packs = (plan.count - 1) / Kernels::pack_width(n) + 1;
    const auto threads = static_cast<int>(std::min<std::int64_t>(this->context().count(), packs));
    return Kernels::fused_scratch(threads, n, planner.longest());
  }

  void solve(const Factors<T>& factors, const VectorAccess<const T>& b, const VectorAccess<T>& x,
             std::span<T> scratch) const override {
    Kernels::solve(this->context(), factors, b, x, scratch);
  }
  void solve_transposed(const Factors<T>& factors, const VectorAccess<const T>& b, const VectorAccess<T>& x,
                        std::span<T> scratch) const override {
    Kernels::solve_transposed(this->context(), factors, b, x, scratch);
  }
  void solve_fused(const MatrixAccess<T>& A, const Factors<T>& factors, const VectorAccess<const T>& b,
                   const VectorAccess<T>& x, std::span<T> scratch) const override {
    Kernels::solve_fused(this->context(), A, factors, b, x, scratch);
  }
};

/// `ItsQueue` is made from the instance, and converts to a Queue.
template <class T, class Exec, class ItsMemory, class ItsQueue>
class DeviceBackend final : public KernelBackend<T, gpu::Kernels<T, Exec>, Exec, ItsMemory> {
  using Kernels = gpu::Kernels<T, Exec>;

 public:
  explicit DeviceBackend(const Exec& exec) : KernelBackend<T, Kernels, Exec, ItsMemory>(exec), queue_{exec} {}

  Queue queue() const override { return static_cast<Queue>(queue_); }
  KernelLimits limits() const override {
    return {gpu::largest_lane_size<T>, Kernels::pack_width, Kernels::pack_values, Kernels::tier};
  }

  std::int64_t factor_scratch(const Planner& planner, const Plan& plan) const override {
    return Kernels::factor_scratch(plan.family, planner.num_unknowns(), plan.num_large);
  }
  std::int64_t solve_scratch(int /*largest_block*/, std::int64_t /*columns*/) const override { return 0; }
  std::int64_t fused_scratch(const Planner& planner, const Plan& plan) const override {
    if (plan.family != Family::lanes) return -1;
    return Kernels::can_fuse(this->context(), planner.largest_block(), planner.longest(), plan.count) ? 0 : -1;
  }

  void solve(const Factors<T>& factors, const VectorAccess<const T>& b, const VectorAccess<T>& x,
             std::span<T> /*scratch*/) const override {
    Kernels::solve(this->context(), factors, b, x);
  }
  void solve_transposed(const Factors<T>& factors, const VectorAccess<const T>& b, const VectorAccess<T>& x,
                        std::span<T> /*scratch*/) const override {
    Kernels::solve_transposed(this->context(), factors, b, x);
  }
  void solve_fused(const MatrixAccess<T>& A, const Factors<T>& factors, const VectorAccess<const T>& b,
                   const VectorAccess<T>& x, std::span<T> /*scratch*/) const override {
    Kernels::solve_fused(this->context(), A, factors, b, x);
  }

 private:
  ItsQueue queue_;
};

}  // namespace trellis::detail
