#pragma once

// Arrays as the package's Python code hands them over: a band has the axes (system, block row, row, column) or is
// flat, and a vector has the same four or (unknown, column). An array of a border is like a band of one block row.

#include <nanobind/ndarray.h>

#include <algorithm>
#include <vector>

#include "bindings/core/operands.hpp"

namespace trellis::detail::bindings {

using Input = nanobind::ndarray<nanobind::ro>;
using Output = nanobind::ndarray<>;
using Matrix = std::vector<Input>;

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
template <class Array>
Call call_on(const char* name, const Array& array) {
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

/// For a call on the arrays of a matrix.
template <class Array>
Call call_on(const char* name, const std::vector<Array>& matrix) {
  return call_on(name, matrix.at(1));
}

/// From (lower, diagonal, upper[, right, bottom, corner]), or the same without upper and right.
template <class Array>
Blocks blocks_of(const Call& call, const std::vector<Array>& matrix) {
  const bool is_whole = matrix.size() % 3 == 0;
  Blocks A{operand_of(call, "lower", matrix.at(0)), operand_of(call, "diagonal", matrix.at(1)), std::nullopt, true};
  std::size_t next = 2;
  if (is_whole) A.upper = operand_of(call, "upper", matrix.at(next++));
  if (next == matrix.size()) return A;
  for (std::size_t part = is_whole ? right_part : bottom_part; part <= corner_part; ++part)
    A.border[part] = operand_of(call, border_names[part], matrix.at(next++));
  return A;
}

inline VectorPair vectors_of(const Call& call, const Input& input, const Output& output) {
  return {operand_of(call, "b", input), operand_of(call, "x", output)};
}

}  // namespace trellis::detail::bindings
