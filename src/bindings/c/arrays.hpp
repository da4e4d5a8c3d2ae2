#pragma once

// A C pointer has no extents: the structure gives those, and the options its order or strides.

#include "bindings/core/batch.hpp"

namespace trellis::detail::bindings {

class CArrays {
 public:
  CArrays(const Call& call, const Batch& batch, const trellis_options& options)
      : bytes_(call.scalar.bytes()), batch_(batch), options_(options) {}

  using BorderPointers = std::array<const void*, 3>;

  /// With the border that the options have.
  Blocks blocks(const void* lower, const void* diagonal, const void* upper) const;
  Blocks blocks(const void* lower, const void* diagonal, const void* upper, const BorderPointers& border) const;
  Operand b(const void* data, std::int64_t columns) const;
  Operand x(const void* data, std::int64_t columns) const;

  /// Of a band without gaps.
  std::int64_t entries(int side) const;
  std::int64_t border_entries(std::size_t part) const;

 private:
  bool has_ends(int side) const { return side == 0 || options_.end_blocks != 0 || batch_.sizes.has_end_blocks; }
  bool is_in_order() const;

  Operand band(const char* name, int side, const void* data, const std::int64_t* strides) const;
  Operand vector(const char* name, const void* data, std::int64_t columns, std::int64_t leading,
                 const std::int64_t* strides) const;
  Operand strided(const char* name, const void* data, std::int64_t block_rows, Axis rows, Axis columns,
                  std::int64_t block_stride, const std::int64_t* strides) const;

  std::int64_t bytes_;
  const Batch& batch_;
  const trellis_options& options_;
};

}  // namespace trellis::detail::bindings
