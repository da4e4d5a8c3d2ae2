#pragma once

#include <span>

#include "runtime/carver.hpp"
#include "runtime/for_each.hpp"

namespace trellis::detail {

/// One bit that any item of a kernel may set with `set_flag`, and that tells the host whether to go on.
class Flag {
 public:
  void take_scratch(Carver& carver) { word_ = carver.take<int>(1); }

  /// Clears it, and returns its address for the next kernel.
  int* lowered(const Queue& queue) const {
    fill(queue, "trellis::solver::clear_flag", word_.data(), 1, 0);
    return word_.data();
  }

  /// Fences the instance.
  bool is_raised(const Memory& memory) const {
    int value = 0;
    memory.download(std::as_writable_bytes(std::span(&value, 1)), std::as_bytes(word_));
    memory.fence();
    return value != 0;
  }

 private:
  std::span<int> word_;
};

}  // namespace trellis::detail
