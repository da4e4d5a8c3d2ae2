#pragma once

// The execution spaces that the library is compiled for: all that this Kokkos has.

#include <Kokkos_Core.hpp>
#include <concepts>
#include <limits>

#include <trellis/tridiagonal/detail/default_environment.hpp>
#include <trellis/tridiagonal/detail/instance.hpp>
#include <trellis/tridiagonal/detail/recycler.hpp>

namespace trellis::detail {

#ifdef KOKKOS_ENABLE_SERIAL
using SerialSpace = Kokkos::Serial;
#else
using SerialSpace = Kokkos::DefaultHostExecutionSpace;
#endif

template <class Exec>
inline constexpr bool is_compiled_for =
    std::same_as<Exec, Kokkos::DefaultExecutionSpace> || std::same_as<Exec, Kokkos::DefaultHostExecutionSpace> ||
    std::same_as<Exec, SerialSpace>;

/// It refers to `exec`, which must outlive it. The calling thread has the default floating-point environment while it
/// lives, as do the threads of its kernels.
template <class Exec>
class KokkosInstance final : public Instance {
  static_assert(is_compiled_for<Exec>,
                "trellis: the solver runs on the default execution space, the default host one and Kokkos::Serial");

 public:
  /// A call that reads few `entries` of a matrix, counted once for each column of b, wakes no other thread. With a
  /// recycler, it allocates through that.
  explicit KokkosInstance(const Exec& exec, double entries = std::numeric_limits<double>::max(),
                          Recycler* recycler = nullptr);

  const Exec& exec() const { return exec_; }

  Allocation allocate(const char* label, std::size_t bytes) const override;
  void fence() const override;
  void run(const char* label, int workers, const std::function<void(int)>& work) const override;
  void copy(Towards towards, void* to, const void* from, std::size_t bytes) const override;

 private:
  const Exec& exec_;
  bool is_small_ = false;
  Recycler* recycler_ = nullptr;
  DefaultEnvironment environment_;
};

}  // namespace trellis::detail
