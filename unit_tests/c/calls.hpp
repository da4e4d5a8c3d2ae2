#pragma once

// The calls of <trellis.h> by scalar type.

#include <gtest/gtest.h>
#include <trellis.h>

namespace trellis::test {

template <class T>
struct CCalls;
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TRELLIS_C_CALLS(L, T, R)                                                    \
  template <>                                                                       \
  struct CCalls<T> {                                                                \
    using Real = R;                                                                 \
    static constexpr auto solve = trellis_##L##solve;                               \
    static constexpr auto factor = trellis_##L##factor;                             \
    static constexpr auto refactor = trellis_##L##refactor;                         \
    static constexpr auto solve_factored = trellis_##L##solve_factored;             \
    static constexpr auto solve_each = trellis_##L##solve_each;                     \
    static constexpr auto refine = trellis_##L##refine;                             \
    static constexpr auto backward_error = trellis_##L##backward_error;             \
    static constexpr auto reciprocal_condition = trellis_##L##reciprocal_condition; \
    static constexpr auto log_determinant = trellis_##L##log_determinant;           \
    static constexpr auto multiply = trellis_##L##multiply;                         \
    static constexpr auto cholesky = trellis_##L##cholesky;                         \
    static constexpr auto solve_factor = trellis_##L##solve_factor;                 \
    static constexpr auto selected_inverse = trellis_##L##selected_inverse;         \
  };
// NOLINTEND(bugprone-macro-parentheses)
TRELLIS_C_CALLS(s, float, float)
TRELLIS_C_CALLS(d, double, double)
TRELLIS_C_CALLS(c, trellis_complex_float, float)
TRELLIS_C_CALLS(z, trellis_complex_double, double)

using CScalars = testing::Types<float, double, trellis_complex_float, trellis_complex_double>;

}  // namespace trellis::test
