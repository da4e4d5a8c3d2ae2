#include "backends/cpu/families.hpp"
#include "runtime/instruction_set.hpp"

namespace trellis::detail::cpu {

template <class T>
Backend<T> widest_families() {
  [[maybe_unused]] const InstructionSet set = instruction_set();
#ifdef TRELLIS_HAS_AVX512
  if (set >= InstructionSet::avx512) return avx512::families<T>();
#endif
#ifdef TRELLIS_HAS_AVX2
  if (set >= InstructionSet::avx2) return avx2::families<T>();
#endif
  return baseline::families<T>();
}

TRELLIS_INSTANTIATE_FUNCTION(widest_families)

}  // namespace trellis::detail::cpu
