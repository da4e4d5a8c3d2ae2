#pragma once

// Arrays as the package's Python code hands them over: a band has the axes (system, block row, row, column) or is
// flat, and a vector has the same four or (unknown, column).

#include <nanobind/ndarray.h>

#include <algorithm>

#include "bindings/core/operands.hpp"

namespace trellis::detail::bindings {

using Input = nanobind::ndarray<nanobind::ro>;
using Output = nanobind::ndarray<>;

template <class Array>
ScalarType scalar_of(const Array& array) {
  using Code = nanobind::dlpack::dtype_code;
  const auto code = static_cast<Code>(array.dtype().code);
  const ScalarType scalar{code == Code::Complex, array.dtype().bits / (code == Code::Complex ? 16 : 8)};
  if ((code != Code::Float && code != Code::Complex) || (scalar.real_bytes != 4 && scalar.real_bytes != 8))
    throw nanobind::type_error("the arrays must hold real or complex numbers of single or double precision");
  return scalar;
}

template <class Array>
bool is_on_device(const Array& array) {
  using namespace nanobind::device;
  return array.device_type() != cpu::value && array.device_type() != cuda_host::value &&
         array.device_type() != rocm_host::value;
}

/// A call that has the scalar and the memory of `array`.
inline Call call_on(const char* name, const Input& array) {
  Call call{name, 0, scalar_of(array)};
  call.on_device = is_on_device(array);
  return call;
}

template <class Array>
Operand operand_of(const Call& call, const char* name, const Array& array) {
  if (scalar_of(array) != call.scalar || is_on_device(array) != call.on_device)
    refuse(name, " differs from the other arrays in its type or its device");
  if (array.ndim() != 1 && array.ndim() != 2 && array.ndim() != 4) refuse(name, " has ", array.ndim(), " axes");
  std::array<Axis, 4> indices{};
  for (std::size_t k = 0; k < array.ndim(); ++k)
    indices[k] = {static_cast<std::int64_t>(array.shape(k)), array.stride(k) * call.scalar.bytes()};
  return array.ndim() == 4 ? Operand::strided(name, array.data(), indices)
                           : Operand::flat(name, array.data(), indices[0], indices[1]);
}

inline Blocks blocks_of(const Call& call, const Input& lower, const Input& diagonal, const Input& upper) {
  return {operand_of(call, "lower", lower), operand_of(call, "diagonal", diagonal), operand_of(call, "upper", upper),
          true};
}

inline VectorPair vectors_of(const Call& call, const Input& input, const Output& output) {
  return {operand_of(call, "b", input), operand_of(call, "x", output)};
}

}  // namespace trellis::detail::bindings
