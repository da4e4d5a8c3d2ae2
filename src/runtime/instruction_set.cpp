#include "runtime/instruction_set.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <string>

#include <trellis/detail/error.hpp>

namespace trellis::detail {
namespace {

InstructionSet widest_supported() {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi") &&
      __builtin_cpu_supports("bmi2")) {
    const bool wider = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                       __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
    return wider ? InstructionSet::avx512 : InstructionSet::avx2;
  }
#endif
  return InstructionSet::baseline;
}

InstructionSet widest_allowed() {
  const char* const setting = std::getenv("TRELLIS_MAX_ISA");
  std::string word = setting != nullptr ? setting : "";
  std::erase(word, '-');
  std::ranges::transform(word, word.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  if (word.empty() || word == "avx512") return InstructionSet::avx512;
  if (word == "avx2") return InstructionSet::avx2;
  if (word == "sse2") return InstructionSet::baseline;
  throw_invalid_argument("trellis", "TRELLIS_MAX_ISA is \"", setting, R"("; it must be "sse2", "avx2" or "avx512")");
}

}  // namespace

InstructionSet instruction_set() {
  static const InstructionSet chosen = std::min(widest_supported(), widest_allowed());
  return chosen;
}

}  // namespace trellis::detail
