#pragma once

#include <cstdint>

namespace trellis::bench {

/// The scalar types that are benchmarked.
enum class Scalar : std::uint8_t { real64, real32, complex128 };

struct ScalarFacts {
  const char* name;
  int bytes;
  int flops;  ///< Real operations in one of its operations.
  double epsilon;
};

constexpr ScalarFacts facts(Scalar scalar) {
  if (scalar == Scalar::real32) return {"float", 4, 1, 0x1p-23};
  if (scalar == Scalar::complex128) return {"complex-double", 16, 4, 0x1p-52};
  return {"double", 8, 1, 0x1p-52};
}

}  // namespace trellis::bench
