#pragma once

// The kernels take strides that are whole elements and not negative, and elements that are aligned to their size. C,
// Fortran and NumPy promise none of that, so an array that is otherwise goes through a copy.

#include <trellis/tridiagonal/detail/instance.hpp>

#include "bindings/core/operands.hpp"

namespace trellis::detail::bindings {

/// A caller's array as the kernels take it.
class Staged {
 public:
  enum class Role : std::uint8_t {
    band,          ///< If it is flat, it must have no gaps either.
    written_band,  ///< The same, and it must not repeat an element.
    input,         ///< A vector.
    output,        ///< A vector, which must not repeat an element.
  };

  Staged(const Instance& on, ScalarType scalar, const Operand& array, Role role);

  template <class T>
  T* data() const {
    return reinterpret_cast<T*>(here_.data);
  }

  /// With strides in elements.
  Axes axes() const;
  bool is_flat() const { return here_.is_flat; }

  /// Gives the caller what the kernels wrote.
  void copy_back(const Instance& on) const;

 private:
  std::int64_t value_bytes_;
  Operand callers_;
  Operand here_;
  Allocation copy_;
};

}  // namespace trellis::detail::bindings
