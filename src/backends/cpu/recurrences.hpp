#pragma once

#include "backends/cpu/processor.hpp"
#include "backends/recurrences.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

template <class T>
const Recurrences<T>& tile_recurrences();

/// For float and double.
template <class T>
void invert_packs(const Instance& on, const Factors<T>& factors, const MatrixAccess<T>& G);

/// For tiny blocks of the user's own matrix, and no spike. It only screens: tells whether every pivot was plainly safe.
template <class T>
bool factor_tiny_chain(const MatrixAccess<T>& A, const CholeskyFactors<T>& factors, const Chain& chain);

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
