#pragma once

// Counts the memory that is held, and makes one chosen allocation fail.

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <functional>
#include <new>
#include <string_view>

#include "stress/heap.hpp"
#include "support/events.hpp"

namespace trellis::test {

enum class Allocator : std::uint8_t { kokkos, heap };

#ifdef KOKKOS_ENABLE_SYCL
inline constexpr bool heap_is_ours = false;  // The SYCL runtime takes from it too, and keeps what it likes.
#else
inline constexpr bool heap_is_ours = true;
#endif

/// One at a time may live. Kokkos's own scratch pools are neither counted nor refused.
class Shortage {
 public:
  Shortage() {
    Kokkos::Tools::Experimental::set_allocate_data_callback(on_allocation);
    Kokkos::Tools::Experimental::set_deallocate_data_callback(on_release);
  }
  Shortage(const Shortage&) = delete;
  Shortage& operator=(const Shortage&) = delete;
  ~Shortage() {
    Kokkos::Tools::Experimental::set_allocate_data_callback(nullptr);
    Kokkos::Tools::Experimental::set_deallocate_data_callback(nullptr);
  }

  /// Only differences between two of these mean anything.
  std::int64_t bytes_held() const { return kokkos_bytes_ + (heap_is_ours ? heap::bytes_held() : 0); }

  struct Result {
    bool refused = false;  ///< Otherwise the work made too few allocations.
    bool threw = false;
  };

  /// Runs `work`, and refuses the allocation that follows `count` others.
  Result refuse_after(Allocator allocator, int count, const std::function<void()>& work) const {
    // Kokkos builds short strings in destructors, where a failure would end the program.
    constexpr std::size_t least_bytes = 256;
    passes_left_ = allocator == Allocator::kokkos ? count : -1;
    heap::refuse_after(allocator == Allocator::heap ? count : -1, least_bytes);
    Result result;
    try {
      work();
    } catch (const std::bad_alloc&) {
      result.threw = true;
    }
    result.refused = passes_left_ < 0 && heap::passes_left() < 0;
    passes_left_ = -1;
    heap::refuse_after(-1, 0);
    return result;
  }

 private:
  /// Kokkos reports an allocation once it is made, so to refuse it this gives it back.
  static void on_allocation(Kokkos::Tools::SpaceHandle space, const char* label, const void* memory,
                            std::uint64_t bytes) {
    if (bytes == 0 || is_kokkos_own(label)) return;
    kokkos_bytes_ += static_cast<std::int64_t>(bytes);
    if (passes_left_ < 0 || passes_left_-- > 0) return;
    if (std::string_view(space.name) == Kokkos::HostSpace::name()) {
      Kokkos::HostSpace().deallocate(label, const_cast<void*>(memory), bytes);
    } else {
      Kokkos::DefaultExecutionSpace::memory_space().deallocate(label, const_cast<void*>(memory), bytes);
    }
    throw std::bad_alloc();
  }

  static void on_release(Kokkos::Tools::SpaceHandle, const char* label, const void*, std::uint64_t bytes) {
    if (!is_kokkos_own(label)) kokkos_bytes_ -= static_cast<std::int64_t>(bytes);
  }

  static inline std::int64_t kokkos_bytes_ = 0;
  static inline int passes_left_ = -1;
};

}  // namespace trellis::test
