#pragma once

#include <cstdint>

namespace trellis {

/// Which system to solve with the factors of A.
enum class Transpose : std::uint8_t {
  none,       ///< A x = b.
  plain,      ///< The transpose of A in place of A.
  conjugate,  ///< The conjugate transpose. For real scalars it is the same as `plain`.
};

}  // namespace trellis
