#pragma once

// Systems whose blocks are all tiny, of any sizes. Each step runs code for its own block size, and ends with a loop
// over the next size, from which the processor can predict the code that comes next.

#include <algorithm>

#include "backends/backend.hpp"
#include "backends/cpu/simd.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

/// A column is at most four vectors.
template <class T>
inline constexpr int largest_tiny_block = std::min(8, 4 * width<T>);

/// The block sizes of one system; zero before its first block row and after its last.
class SystemSizes {
 public:
  SystemSizes(const Geometry& geometry, Index s)
      : first_unknown_(geometry.first_unknown), first_row_(geometry.first_row[s]), rows_(geometry.rows(s)) {}

  Index rows() const { return rows_; }
  TRELLIS_INLINE int operator[](Index i) const {
    return i >= 0 && i < rows_ ? static_cast<int>(first_unknown_.length(first_row_ + i)) : 0;
  }

 private:
  Offsets first_unknown_;
  Index first_row_;
  Index rows_;
};

template <class T>
bool is_tiny(const Factors<T>& factors, Index s) {
  if (factors.largest_block <= largest_tiny_block<T>) return true;
  const SystemSizes sizes(factors.geometry, s);
  Index i = 0;
  while (i < sizes.rows() && sizes[i] <= largest_tiny_block<T>) ++i;
  return i == sizes.rows();
}

/// Without pivots. It only screens.
template <class T>
Verdict factor_tiny(const MatrixAccess<T>& A, Index s, T* values, const T* end);

/// For one column, and factors in either format of block rows.
template <class T>
void solve_tiny(const Factors<T>& factors, Index position, const Substitution<T>& job);

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
