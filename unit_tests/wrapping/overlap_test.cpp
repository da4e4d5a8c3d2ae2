// The test for shared elements, against listing the elements.

#include "api/overlap.hpp"

#include <gtest/gtest.h>

#include <set>

#include "support/generators.hpp"

namespace trellis::test {
namespace {

std::multiset<std::int64_t> offsets_in(const detail::Axes& axes, std::int64_t first) {
  std::multiset<std::int64_t> offsets{first};
  for (const detail::Axis& axis : axes) {
    std::multiset<std::int64_t> more;
    for (const std::int64_t offset : offsets) {
      for (std::int64_t k = 0; k < axis.extent; ++k) more.insert(offset + k * axis.stride);
    }
    offsets = more;
  }
  return offsets;
}

TEST(Overlap, IsExactForSmallArraysOfAnyStrides) {
  Generator random(Scalar{});
  const auto draw = [&] {
    detail::Axes axes;
    for (detail::Axis& axis : axes) axis = {random.integer(1, 3), random.integer(0, 40)};
    return axes;
  };
  int apart = 0;
  constexpr int trials = 2000;
  for (int trial = 0; trial < trials; ++trial) {
    const detail::Axes a = draw();
    const detail::Axes b = trial % 2 == 0 ? a : draw();
    const int distance = random.integer(-60, 60);
    const auto in_a = offsets_in(a, 0);
    const bool shared = std::ranges::any_of(offsets_in(b, distance), [&](std::int64_t k) { return in_a.contains(k); });
    ASSERT_EQ(detail::may_overlap(a, b, distance), shared) << "trial " << trial;
    ASSERT_EQ(detail::may_repeat(a), std::ranges::adjacent_find(in_a) != in_a.end()) << "trial " << trial;
    apart += shared ? 0 : 1;
  }
  EXPECT_GT(apart, trials / 5);
  EXPECT_LT(apart, trials - trials / 5);
}

TEST(Overlap, TellsTheFieldsOfOneLargeArrayApart) {
  // Variables 0 to 4 and 5 to 9 of [block row][system][variable].
  const detail::Axes field{{{1'000'000, 10}, {100'000, 10'000'000}, {5, 1}, {}}};
  EXPECT_FALSE(detail::may_overlap(field, field, 5));
  EXPECT_TRUE(detail::may_overlap(field, field, 4));
  EXPECT_FALSE(detail::may_repeat(field));
}

}  // namespace
}  // namespace trellis::test
