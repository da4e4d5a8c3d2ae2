#pragma once

// A call from C, Fortran or Python, and its arrays, with nothing left of the language.

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>

#include <trellis/detail/error.hpp>
#include <trellis/tridiagonal/detail/checks.hpp>
#include <trellis/tridiagonal/options.hpp>

namespace trellis::detail::bindings {

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  throw std::invalid_argument(concatenate(parts...));
}

struct ScalarType {
  bool is_complex = false;
  int real_bytes = 8;

  std::int64_t bytes() const { return std::int64_t{real_bytes} * (is_complex ? 2 : 1); }
  const char* name() const {
    return real_bytes == 4 ? (is_complex ? "complex float" : "float") : (is_complex ? "complex double" : "double");
  }
  bool operator==(const ScalarType&) const = default;
};

template <class T>
inline constexpr ScalarType scalar_type_of{false, sizeof(T)};
template <class R>
inline constexpr ScalarType scalar_type_of<std::complex<R>>{true, sizeof(R)};

struct Call {
  const char* name = "";
  int first_index = 0;  ///< As the caller's language counts, for messages.
  ScalarType scalar{};
  FactorOptions factor{};
  SolveOptions solve{};
  bool on_device = false;
  void* stream = nullptr;
  bool is_agreed = false;  ///< Whether the other ranks know that this one has accepted its arguments.
};

/// One of the caller's arrays.
struct Operand {
  const char* name = "";
  std::byte* data = nullptr;
  Axes axes{};                ///< The strides are in bytes.
  bool is_flat = false;       ///< Its row runs through the whole batch: over all unknowns, or all entries of a band.
  bool is_by_system = false;  ///< A vector whose row runs over all unknowns of a system, and that has no block rows.

  /// `indices` are (system, block row, row, column), or with a grid its own and then (row, column).
  static Operand strided(const char* name, const void* data, std::span<const Axis> indices, const GridLines& grid = {});
  static Operand flat(const char* name, const void* data, Axis rows, Axis columns = {});
  static Operand by_system(const char* name, const void* data, Axis systems, Axis rows, Axis columns);

  bool is_empty() const;
};

/// The arrays of a border, in the order in which they are kept.
inline constexpr std::array<const char*, 3> border_names{"right", "bottom", "corner"};
inline constexpr std::size_t right_part = 0;
inline constexpr std::size_t bottom_part = 1;
inline constexpr std::size_t corner_part = 2;

/// Each is flat, or has one block row.
using Border = std::array<std::optional<Operand>, 3>;

struct Blocks {
  Operand lower;
  Operand diagonal;
  std::optional<Operand> upper;
  bool row_major = false;  ///< Of the blocks in those that are flat.
  Border border{};
};

/// What a call reads, and what it writes.
struct VectorPair {
  Operand input;
  Operand output;
};

/// For a call that cannot work in place. The C++ interface would not see that through a copy.
inline void check_two(const VectorPair& vectors) {
  if (!vectors.input.is_empty() && vectors.input.data == vectors.output.data) refuse("x must not be b");
}

/// Throws if two arrays of a matrix that is to be written may share an element. Each must have passed its own check.
void check_apart(const Blocks& A);

}  // namespace trellis::detail::bindings
