#pragma once

#include "runtime/instruction_set.hpp"

namespace trellis::detail {

/// Calls a loop of plain C++ on the host. A build for every x86-64 has a second copy of it, for processors with AVX2.
template <class Loop>
class WithAvx2 {
 public:
  explicit WithAvx2(const Loop& loop) : loop_(loop) {}

  template <class... Argument>
  void operator()(Argument... arguments) const {
#if defined(__x86_64__) && !defined(__AVX2__) && defined(__OPTIMIZE__) && !defined(TRELLIS_HAS_DEVICE)
    if (has_avx2_) return with_avx2(arguments...);
#endif
    loop_(arguments...);
  }

 private:
#if defined(__x86_64__) && !defined(__AVX2__) && defined(__OPTIMIZE__) && !defined(TRELLIS_HAS_DEVICE)
  /// Only what is inlined here takes these instructions, so they reach no function that other code shares.
  template <class... Argument>
  __attribute__((target("avx2,fma,bmi,bmi2"), flatten)) void with_avx2(Argument... arguments) const {
    loop_(arguments...);
  }

  bool has_avx2_ = instruction_set() >= InstructionSet::avx2;
#endif
  const Loop& loop_;
};

}  // namespace trellis::detail
