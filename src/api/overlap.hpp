#pragma once

// Whether strided arrays share elements. That is whether a distance is a sum of bounded multiples of their strides,
// which a search from the largest stride down decides in a few steps for any nested layout.

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>

#include <trellis/detail/error.hpp>
#include <trellis/tridiagonal/detail/checks.hpp>

namespace trellis::detail {

/// The sums of k_t stride_t, each k_t in a range of its own.
class StrideSums {
 public:
  void add(std::int64_t stride, std::int64_t least, std::int64_t most) {
    start_ += least * stride;
    if (stride == 0 || least == most) return;
    // Ranges of one stride merge, and the terms stay sorted with the unused ones last.
    Term& term = *std::ranges::find_if(terms_, [&](const Term& t) { return t.stride == stride || t.stride == 0; });
    term = {stride, term.most + most - least};
    std::ranges::sort(terms_, std::greater<>(), &Term::stride);
  }

  /// Never false if `value` is one of the sums. For strides so tangled that the search is given up, it is true.
  bool may_hold(std::int64_t value) const {
    std::int64_t steps = std::int64_t{1} << 16;
    return search(0, value - start_, steps);
  }

 private:
  struct Term {
    std::int64_t stride = 0;
    std::int64_t most = 0;
  };

  // NOLINTNEXTLINE(misc-no-recursion): one level for each term
  bool search(std::size_t first, std::int64_t value, std::int64_t& steps) const {
    const Term& term = terms_[first];
    if (term.stride == 0) return value == 0;
    std::int64_t rest = 0;
    std::int64_t spacing = term.stride;
    for (std::size_t t = first + 1; t < terms_.size(); ++t) {
      rest += terms_[t].stride * terms_[t].most;
      spacing = std::gcd(spacing, terms_[t].stride);
    }
    if (value < 0 || value % spacing != 0) return false;
    for (std::int64_t k = std::min(term.most, value / term.stride); k >= 0 && value - k * term.stride <= rest; --k) {
      if (--steps < 0 || search(first + 1, value - k * term.stride, steps)) return true;
    }
    return false;
  }

  std::array<Term, 2 * std::tuple_size_v<Axes> + 1> terms_{};
  std::int64_t start_ = 0;
};

/// Kokkos's strides are unsigned, so a negative one is a huge one that happens to wrap around.
inline void check_strides(const char* call, const char* role, const std::string& label, const Axes& axes) {
  for (const Axis& axis : axes) {
    if (axis.extent > 1 && axis.stride < 0)
      throw_invalid_argument(call, role, *role != 0 ? " \"" : "\"", label, "\" has a stride of ", axis.stride,
                             "; the least is 0");
  }
}

/// `second` starts `distance` elements after `first`. Neither may be empty.
inline bool may_overlap(const Axes& first, const Axes& second, std::int64_t distance) {
  if (distance > reach_of(first) || -distance > reach_of(second)) return false;
  StrideSums sums;
  for (const Axis& axis : first) sums.add(axis.stride, 0, axis.extent - 1);
  for (const Axis& axis : second) sums.add(axis.stride, 1 - axis.extent, 0);
  return sums.may_hold(distance);
}

/// Whether each stride steps over all that the smaller ones reach, as in any View that Kokkos lays out, and its
/// subviews.
inline bool is_nested(const Axes& axes) {
  return std::ranges::all_of(axes, [&](const Axis& axis) {
    if (axis.extent < 2) return true;
    std::int64_t reach = 0;
    for (const Axis& other : axes)
      reach += &other != &axis && other.stride <= axis.stride ? (other.extent - 1) * other.stride : 0;
    return axis.stride > reach;
  });
}

/// Whether two different indices of one array may name the same element.
inline bool may_repeat(const Axes& axes) {
  if (is_nested(axes)) return false;
  for (std::size_t differing = 0; differing < axes.size(); ++differing) {
    if (axes[differing].extent < 2) continue;
    StrideSums sums;
    sums.add(axes[differing].stride, 1, axes[differing].extent - 1);
    for (std::size_t k = differing + 1; k < axes.size(); ++k) {
      sums.add(axes[k].stride, 1 - axes[k].extent, axes[k].extent - 1);
    }
    if (sums.may_hold(0)) return true;
  }
  return false;
}

}  // namespace trellis::detail
