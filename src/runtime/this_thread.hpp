#pragma once

// The calling thread of the host, as an instance and as an owner of memory. Neither involves Kokkos.

#include <array>
#include <span>

#include <trellis/tridiagonal/detail/instance.hpp>

namespace trellis::detail {

/// For kernels that are called inside a task, and for the host's part in a device's work.
class ThisThread final : public Instance {
 public:
  /// It allocates from `lent`, which is aligned to 64 bytes, while that lasts, and then from the heap.
  explicit ThisThread(std::span<std::byte> lent = {}) : Instance(false, 1), lent_(lent) {}

  Allocation allocate(const char* label, std::size_t bytes) const override;
  void fence() const override {}
  void run(const char* label, int workers, const std::function<void(int)>& work) const override;
  void copy(Towards towards, void* to, const void* from, std::size_t bytes) const override;

 private:
  mutable std::span<std::byte> lent_;
};

/// Host memory that a thread keeps from one call to the next, so that small calls allocate nothing once warm.
class SpareMemory {
 public:
  /// Beyond this a call takes milliseconds, and hardly gains.
  static constexpr std::size_t most_kept = std::size_t{32} << 20;

  /// It is not handed out again while a copy of the result lives. What is too large to keep comes from `on`.
  Allocation take(const Instance& on, const char* label, std::size_t bytes);

 private:
  std::array<Allocation, 2> kept_;  // A loop may hold one call's result until the next returns.
};

/// The calling thread's, for the kernels' scratch.
SpareMemory& spare_scratch();

}  // namespace trellis::detail
