#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>

#include <trellis/tridiagonal/detail/access.hpp>

namespace trellis {

/// What was found out about one system. A right-hand side that is not finite is no failure.
enum class Status : std::uint8_t {
  ok,
  singular,               ///< A pivot was exactly zero, even with row exchanges.
  not_finite,             ///< The matrix holds a NaN or an infinity, or its factors or a one-shot solve overflowed.
  negative_rate,          ///< From steady_state: a rate is below zero.
  not_unique,             ///< From steady_state: the chain has more than one closed class of states.
  unstable,               ///< Partial pivoting grew, inside a kernel or across ranks, where there is no other method.
  not_positive_definite,  ///< From cholesky: a pivot was zero or negative.
};

/// The result for one system. It can be read on the host and in kernels.
struct Outcome {
  Status status = Status::ok;
  bool pivoted = false;         ///< The system took the pivoting path. So did each that LU failed to factor.
  int row = -1;                 ///< Where it failed, within the block row; -1 if it did not, or is `unstable`.
  std::int64_t block_row = -1;  ///< Where it failed, within the system; likewise.
  /// It is `ok`, but a pivot cancelled to rounding level, so x may have no correct digit.
  bool nearly_singular = false;

  /// For `auto [status, pivoted, row, block_row] = outcome`, which names four members however many there are.
  template <std::size_t I>
  TRELLIS_INLINE constexpr auto& get() {
    return member<I>(*this);
  }
  template <std::size_t I>
  TRELLIS_INLINE constexpr const auto& get() const {
    return member<I>(*this);
  }

 private:
  template <std::size_t I, class Self>
  TRELLIS_INLINE static constexpr auto& member(Self& self) {
    if constexpr (I == 0) {
      return self.status;
    } else if constexpr (I == 1) {
      return self.pivoted;
    } else if constexpr (I == 2) {
      return self.row;
    } else {
      return self.block_row;
    }
  }
};

}  // namespace trellis

template <>
struct std::tuple_size<trellis::Outcome> : std::integral_constant<std::size_t, 4> {};
template <std::size_t I>
struct std::tuple_element<I, trellis::Outcome>
    : std::tuple_element<I, std::tuple<trellis::Status, bool, int, std::int64_t>> {};
