// Compiled and linked with -ffast-math, so results are judged by their bits.
#include <gtest/gtest.h>

#include <bit>
#include <cstdint>
#include <limits>
#include <trellis/ragged.hpp>
#include <vector>

namespace trellis::ragged_test {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;

constexpr std::uint64_t infinity_bits = 0x7ff0'0000'0000'0000;

double from_bits(std::uint64_t bits) {
  const volatile std::uint64_t hidden = bits;
  return std::bit_cast<double>(std::uint64_t{hidden});
}

/// Without the sign.
std::uint64_t bits_of(const double& x) {
  const volatile double hidden = x;
  const volatile auto bits = std::bit_cast<std::uint64_t>(double{hidden});
  return bits << 1 >> 1;
}

/// A GPU's complex magnitude may be off by two units in the last place, and a norm squares it.
bool near(const double& x, const double& expected) { return bits_of(x) + 4 - bits_of(expected) <= 8; }

const double not_a_number = from_bits(infinity_bits | std::uint64_t{1} << 51);
const double infinity = from_bits(infinity_bits);

template <class T>
class FastMath : public testing::Test {
 protected:
  using Real = typename detail::MagnitudeType<T>::type;
  static constexpr int length = 67;

  /// Two blocks of `rest`, with `value` at one place of the second. A complex value is imaginary.
  static RaggedView<T*> holding(const double& value, int place = 0, const double& rest = 0) {
    const auto element = [](const double& x) {
      if constexpr (std::same_as<T, Real>)
        return static_cast<T>(x);
      else
        return T(0, static_cast<Real>(x));
    };
    std::vector<T> block(length, element(rest));
    block[place] = element(value);
    return from_vectors<RaggedView<T*>>("a", {{element(rest)}, block});
  }

  const Exec exec{};
};
using Scalars = testing::Types<float, double, Kokkos::complex<float>, Kokkos::complex<double>>;
TYPED_TEST_SUITE(FastMath, Scalars);

TYPED_TEST(FastMath, NanMatchesNothing) {
  const auto a = this->holding(not_a_number, 5);
  for (const auto& other : {this->holding(0), this->holding(9, 5), a}) {
    for (const auto& found : {compare(this->exec, a, other), compare(this->exec, other, a, {1e30, 1})}) {
      EXPECT_EQ(found.mismatches, 1);
      EXPECT_GT(bits_of(found.largest_difference), infinity_bits);
      EXPECT_EQ(found.index[0], 5);
    }
  }
  EXPECT_THROW((void)compare(this->exec, a, a, {not_a_number, 0}), std::invalid_argument);
  EXPECT_THROW((void)compare(this->exec, a, a, {0, not_a_number}), std::invalid_argument);
}

TYPED_TEST(FastMath, InfinityMatchesOnlyItself) {
  const auto a = this->holding(infinity);
  EXPECT_TRUE(compare(this->exec, a, a).ok());
  EXPECT_EQ(compare(this->exec, a, this->holding(1), {0, 1}).mismatches, 1);
  EXPECT_EQ(bits_of(norm2(this->exec, a)), infinity_bits);
  EXPECT_EQ(bits_of(norm_inf(this->exec, a)), infinity_bits);
}

TYPED_TEST(FastMath, TheSmallestNumbersDiffer) {
  const double least = std::numeric_limits<typename TestFixture::Real>::min();
  EXPECT_EQ(compare(this->exec, this->holding(least), this->holding(1.5 * least)).mismatches, 1);
}

TYPED_TEST(FastMath, NormsKeepANanAtAnyPlace) {
  for (int place = 0; place < this->length; ++place) {
    for (const double rest : {0.0, 3.0}) {
      const auto a = this->holding(not_a_number, place, rest);
      EXPECT_GT(bits_of(norm_inf(this->exec, a)), infinity_bits);
      EXPECT_GT(bits_of(norm1(this->exec, a)), infinity_bits);
      EXPECT_GT(bits_of(norm2(this->exec, a)), infinity_bits);
      EXPECT_GT(bits_of(sum_of_squares(this->exec, a)), infinity_bits);
      EXPECT_GT(bits_of(sum_of_squares(this->exec, a, {0})), infinity_bits);
    }
  }
}

TYPED_TEST(FastMath, NormsKeepTheirRange) {
  using Limits = std::numeric_limits<typename TestFixture::Real>;
  for (int exponent = Limits::min_exponent; exponent < Limits::max_exponent - 5; ++exponent) {
    SCOPED_TRACE(exponent);
    const auto times = [&](double x) { return from_bits(bits_of(x) + (static_cast<std::uint64_t>(exponent) << 52)); };
    // 16.5^2 + 67 * 0.5^2 = 17^2.
    const auto a = this->holding(times(16.5), 3, times(0.5));
    ASSERT_TRUE(near(norm2(this->exec, a), times(17)));
    ASSERT_TRUE(near(norm_inf(this->exec, a), times(16.5)));
  }
  for (const double extreme : {double{Limits::min()}, double{Limits::max()}}) {
    EXPECT_TRUE(near(norm2(this->exec, this->holding(extreme)), extreme));
  }
}

TEST(FastMathSort, PutsNanLast) {
  const auto a = from_vectors<RaggedView<double*>>("a", {{not_a_number, 3, infinity, not_a_number, 1, 2}});
  sort_blocks(Exec(), a);
  const std::vector<double> sorted = to_vectors(a)[0];
  for (int i = 0; i < 3; ++i) EXPECT_EQ(bits_of(sorted[i]), bits_of(i + 1));
  EXPECT_EQ(bits_of(sorted[3]), infinity_bits);
}

}  // namespace
}  // namespace trellis::ragged_test
