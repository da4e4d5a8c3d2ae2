#pragma once

#include <functional>

namespace trellis::detail::cpu {

/// The threads of a host execution space instance. The kernels reach Kokkos only through this, so they are compiled
/// once for all host spaces.
class Threads {
 public:
  virtual ~Threads() = default;

  virtual int count() const = 0;

  /// Calls work(0) .. work(workers - 1) as one Kokkos kernel, and returns when all have. The calls may run one after
  /// the other, so none may wait for another. Pass std::ref of a lambda, which does not allocate.
  virtual void run(const char* label, int workers, const std::function<void(int)>& work) const = 0;
};

}  // namespace trellis::detail::cpu
