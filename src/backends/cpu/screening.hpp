#pragma once

// A short cut to the verdict of the stability test: no multiplier exceeds 1, and every column `is_plain_column`. That
// screening needs no sums by row. A system that fails it is eliminated again under the full test, with the same
// arithmetic, so neither its verdict nor its factors depend on which was tried first.

#include <atomic>

#include "backends/cpu/processor.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

enum class Test : bool { screening, full };

/// Shared by the threads of one call. The systems of a batch tend to be alike, so once screening has failed it is not
/// tried again, which bounds the wasted work to one system or pack per thread.
class TestChoice {
 public:
  /// attempt(test) returns whether it reached a verdict, as it always does with the full test.
  template <class Attempt>
  void run(const Attempt& attempt) {
    while (!attempt(test_.load(std::memory_order_relaxed))) test_.store(Test::full, std::memory_order_relaxed);
  }

 private:
  std::atomic<Test> test_ = Test::screening;
};

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
