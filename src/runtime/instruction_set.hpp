#pragma once

#include <cstdint>

namespace trellis::detail {

/// The baseline is what the compiler's flags allow everywhere. The others are x86-64's, and include FMA and BMI2.
enum class InstructionSet : std::uint8_t { baseline, avx2, avx512 };

/// The widest that this processor has and TRELLIS_MAX_ISA allows. It is the same throughout a process. Throws
/// std::invalid_argument for an unknown TRELLIS_MAX_ISA.
InstructionSet instruction_set();

}  // namespace trellis::detail
