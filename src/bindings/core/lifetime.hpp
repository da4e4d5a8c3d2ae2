#pragma once

// Keeps Kokkos out of a caller's sight: it starts when it is first needed, and stops when it is told to or at exit.

#include <functional>
#include <stdexcept>

namespace trellis::detail::bindings {

/// This build, or this process, cannot serve the call.
class Unavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// While one lives, Kokkos does not stop and the process does not fork. A thread holds one at a time.
class Visit {
 public:
  enum class Needs : bool { nothing, kokkos };

  /// Throws Unavailable if Kokkos is needed and cannot be had.
  explicit Visit(Needs needs);
  ~Visit();

  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;

  bool has_kokkos() const { return has_kokkos_; }

 private:
  bool has_kokkos_ = false;
};

/// Stops Kokkos if a Visit started it. The caller must hold none.
void stop();

/// Whether this thread cannot wake others: it is in the caller's OpenMP region, or is all that a fork has left.
bool is_alone();

/// Kokkos refuses to start, stop or launch on a thread that is alone, so there this runs `work` on a new one.
void launching(const std::function<void()>& work);

}  // namespace trellis::detail::bindings
