#pragma once

#include "backends/cpu/simd.hpp"
#include "backends/portable/by_steps.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

template <class T>
const Recurrences<T>& tile_recurrences();

/// For float and double.
template <class T>
void invert_packs(const Instance& on, const Factors<T>& factors, const MatrixAccess<T>& G);

/// Whether a pivot has not cancelled, and its reciprocal and the multipliers made with that stay in range.
template <class R, class Value>
TRELLIS_INLINE auto is_plain_root(Value pivot, Value a_diagonal) {
  constexpr R least = static_cast<R>(sizeof(R) == sizeof(float) ? 0x1p-60 : 0x1p-500);
  return both(both(pivot >= least, pivot <= 1 / least), keeps_half<R>(pivot, a_diagonal));
}

/// With more columns, the vectors of a sweep are better spent across them.
inline constexpr int most_pack_columns = 4;

/// Whole systems of a uniform batch of floats or doubles, which may repeat. Each call returns a bit for each lane that
/// it leaves to the general steps.
template <class T>
struct PackOfChains {
  Array<Index, width<T>> systems;

  unsigned run(const portable::FactorChains<T>& job) const;
  unsigned run(const portable::SweepChains<T>& job) const;
  unsigned run(const portable::InvertChains<T>& job) const;
};

/// For tiny blocks of the user's own matrix, and no spike. It only screens: tells whether every pivot was plainly safe.
template <class T>
bool factor_tiny_chain(const MatrixAccess<T>& A, const CholeskyFactors<T>& factors, const Chain& chain);

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
