#pragma once

// Backend for a Kokkos execution space: the host's kernels on its threads, or the GPU's on its stream.

#include <Kokkos_Core.hpp>
#include <type_traits>

#include "device/kernels.hpp"
#include "host/kernels.hpp"
#include "kernels/scalar.hpp"
#include "solver/backend.hpp"

namespace trellis::detail {

template <class Exec>
inline constexpr bool runs_on_host = Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;

template <class Exec>
class KokkosMemory final : public Memory {
 public:
  explicit KokkosMemory(const Exec& exec) : exec_(exec) {}

  Allocation allocate(const char* label, std::size_t bytes) const override {
    using Bytes = Kokkos::View<std::byte*, Space>;
    const auto owner =
        std::make_shared<Bytes>(Kokkos::view_alloc(exec_, Kokkos::WithoutInitializing, std::string(label)), bytes);
    return {{owner, owner->data()}, bytes};
  }
  void upload(std::span<std::byte> to, std::span<const std::byte> from) const override {
    copy<Space, Kokkos::HostSpace>(to, from);
  }
  void download(std::span<std::byte> to, std::span<const std::byte> from) const override {
    copy<Kokkos::HostSpace, Space>(to, from);
  }
  void fence() const override { exec_.fence("trellis::solver: wait for the outcomes"); }

 private:
  using Space = typename Exec::memory_space;
  using Unmanaged = Kokkos::MemoryTraits<Kokkos::Unmanaged>;

  template <class ToSpace, class FromSpace>
  void copy(std::span<std::byte> to, std::span<const std::byte> from) const {
    if constexpr (runs_on_host<Exec>) {
      std::copy(from.begin(), from.end(), to.begin());  // the kernels before it have returned
    } else {
      Kokkos::deep_copy(exec_, Kokkos::View<std::byte*, ToSpace, Unmanaged>(to.data(), to.size()),
                        Kokkos::View<const std::byte*, FromSpace, Unmanaged>(from.data(), from.size()));
    }
  }

  const Exec& exec_;
};

template <class Exec>
class KokkosThreads final : public host::Threads {
 public:
  explicit KokkosThreads(const Exec& exec) : exec_(exec) {}

  int count() const override { return exec_.concurrency(); }
  void run(const char* label, int workers, const std::function<void(int)>& work) const override {
    Kokkos::parallel_for(label, Kokkos::RangePolicy<Exec, Kokkos::IndexType<int>>(exec_, 0, workers).set_chunk_size(1),
                         [&work](int worker) { work(worker); });
#ifdef KOKKOS_ENABLE_HPX
    exec_.fence("trellis::solver: HPX returns before its kernels end");
#endif
  }

 private:
  const Exec& exec_;
};

/// What both kinds of back end do alike. `Context` is what `Kernels` takes as its first argument.
template <class T, class Exec, class Kernels, class Context>
class KernelBackend : public Backend<T> {
 public:
  explicit KernelBackend(const Exec& exec) : context_(exec), memory_(exec) {}

  const Memory& memory() const final { return memory_; }

  void factor(const MatrixAccess<T>& A, const Factors<T>& factors, std::span<T> scratch) const final {
    Kernels::factor(context_, A, factors, scratch);
  }
  void solve_fused(const MatrixAccess<T>& A, const Factors<T>& factors, const VectorAccess<const T>& b,
                   const VectorAccess<T>& x, std::span<T> scratch) const final {
    Kernels::solve_fused(context_, A, factors, b, x, scratch);
  }

 protected:
  const Context& context() const { return context_; }

  static KernelLimits lane_limits() {
    if constexpr (is_complex<T>) {
      return {};
    } else {
      return {Kernels::pack_width, Kernels::pack_values};
    }
  }

 private:
  Context context_;
  KokkosMemory<Exec> memory_;
};

template <class T, class Exec>
class HostBackend final : public KernelBackend<T, Exec, host::Kernels<T>, KokkosThreads<Exec>> {
  using Kernels = host::Kernels<T>;

 public:
  using KernelBackend<T, Exec, Kernels, KokkosThreads<Exec>>::KernelBackend;

  KernelLimits limits() const override { return this->lane_limits(); }

  std::int64_t factor_scratch(const Planner& planner, const Plan& /*plan*/) const override {
    return Kernels::factor_scratch(this->context().count(), planner.largest_block());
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
};

template <class T, class Exec>
class DeviceBackend final : public KernelBackend<T, Exec, device::Kernels<T, Exec>, Exec> {
  using Kernels = device::Kernels<T, Exec>;

 public:
  using KernelBackend<T, Exec, Kernels, Exec>::KernelBackend;

  KernelLimits limits() const override {
    KernelLimits limits = this->lane_limits();
    limits.tier = Kernels::tier;
    return limits;
  }

  std::int64_t factor_scratch(const Planner& planner, const Plan& plan) const override {
    return Kernels::factor_scratch(plan.family, planner.num_unknowns(), plan.num_large);
  }
  std::int64_t solve_scratch(int /*largest_block*/, std::int64_t /*columns*/) const override { return 0; }
  std::int64_t fused_scratch(const Planner& planner, const Plan& plan) const override {
    if (plan.family != Family::lanes) return -1;
    return Kernels::fused_scratch(this->context(), planner.largest_block(), planner.longest(), plan.count);
  }

  void solve(const Factors<T>& factors, const VectorAccess<const T>& b, const VectorAccess<T>& x,
             std::span<T> /*scratch*/) const override {
    Kernels::solve(this->context(), factors, b, x);
  }
};

template <class T, class Exec>
using KokkosBackend = std::conditional_t<runs_on_host<Exec>, HostBackend<T, Exec>, DeviceBackend<T, Exec>>;

}  // namespace trellis::detail
