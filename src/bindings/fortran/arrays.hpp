#pragma once

// Fortran's arrays bring their own extents and strides. The first index runs fastest, so the indices of a grid, and
// with them its axis, are reversed.

#include <ISO_Fortran_binding.h>

#include "bindings/core/batch.hpp"

namespace trellis::detail::bindings {

/// Which indices the arrays of a call have, as the rank of a matrix implies.
class FortranArrays {
 public:
  FortranArrays(int matrix_rank, const GridLines& grid, const trellis_options& options);

  /// For the lines that share the factors of one system.
  static FortranArrays lines(bool has_blocks, const GridLines& grid, const trellis_options& options);

  Operand band(const char* name, const CFI_cdesc_t& array) const;
  /// Each is null if it is absent, and otherwise flat or (rows, columns[, lines]).
  Border border(const CFI_cdesc_t* right, const CFI_cdesc_t* bottom, const CFI_cdesc_t* corner) const;
  /// Without `sizes`, it is never taken for flat.
  Operand vector(const char* name, const CFI_cdesc_t& array, const BatchSizes* sizes) const;

 private:
  FortranArrays(bool has_blocks, int outer_rank, const GridLines& grid, const trellis_options& options);

  Operand flat(const char* name, const CFI_cdesc_t& array) const;
  Operand strided(const char* name, const CFI_cdesc_t& array, int first_outer, Axis rows, Axis columns) const;

  bool has_blocks_;
  int outer_rank_;  ///< The indices that name a block.
  GridLines grid_;
  bool row_major_;
  bool lines_first_;
};

/// An array of rank 0 or 1 with an element for each system.
class BySystem {
 public:
  /// Throws unless it has as many. A null one is absent.
  BySystem(const char* name, const CFI_cdesc_t* array, std::int64_t systems);

  /// Room for its elements without gaps, or null if it is absent.
  void* data() { return array_ != nullptr ? values_.data() : nullptr; }

  /// Gives them to the caller.
  void deliver() const;

 private:
  const CFI_cdesc_t* array_;
  std::vector<std::byte> values_;
};

}  // namespace trellis::detail::bindings
