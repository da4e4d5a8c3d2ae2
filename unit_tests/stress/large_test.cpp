// Matrices with more than 2^31 entries. A case runs only if the environment variable TRELLIS_TEST_GIGABYTES allows the
// memory that it needs, in the default memory space.

#include <gtest/gtest.h>

#include <cstdlib>

#include <trellis/tridiagonal.hpp>

namespace trellis::test {
namespace {

constexpr int large_block = 16;
constexpr std::int64_t past_32_bits = std::int64_t{1} << 31;

struct LargeCase {
  const char* name;
  int gigabytes;
  std::int64_t least_entries;
  int block_rows;
  bool ragged;
  bool keeps_factors;
};

std::ostream& operator<<(std::ostream& out, const LargeCase& large) { return out << large.name; }

/// Depends on every bit of the position, so that an offset which wraps finds another value.
KOKKOS_INLINE_FUNCTION float small_integer(std::int64_t position) {
  return static_cast<float>(static_cast<int>(static_cast<std::uint64_t>(position) * 0x9E3779B97F4A7C15U >> 62U) - 2);
}

KOKKOS_INLINE_FUNCTION float known_solution(std::int64_t unknown) { return small_integer(unknown) + 3; }

Structure<> large_structure(const LargeCase& large) {
  const std::int64_t per_system = std::int64_t{3 * large.block_rows - 2} * large_block * large_block;
  const std::int64_t systems = large.least_entries / per_system + 2;
  if (!large.ragged) return make_uniform_structure(systems, large.block_rows, large_block);
  std::vector<std::vector<int>> sizes(systems, std::vector<int>(large.block_rows, large_block));
  for (std::int64_t s = 0; s < systems; s += 3) ++sizes[s][s % large.block_rows];
  return make_structure(sizes);
}

/// Dominant integer blocks, and b to go with the known solution. The last system has its first two rows exchanged.
void fill_large(const BlockTridiagonal<float>& A, const Kokkos::View<float*>& b) {
  Kokkos::parallel_for(
      "fill", Kokkos::RangePolicy<Kokkos::IndexType<std::int64_t>>(0, A.structure().num_systems()),
      KOKKOS_LAMBDA(std::int64_t s) {
        const Structure<>& structure = A.structure();
        for (std::int64_t i = 0; i < structure.num_block_rows(s); ++i) {
          const std::int64_t first_row = structure.unknowns(s, i).first;
          const bool exchanged = i == 0 && s == structure.num_systems() - 1;
          for (int side = -1; side <= 1; ++side) {
            const auto block = side < 0 ? A.lower(s, i) : side > 0 ? A.upper(s, i) : A.diagonal(s, i);
            for (int c = 0; c < block.extent_int(1); ++c) {
              const std::int64_t column = structure.unknowns(s, i + side).first + c;
              for (int r = 0; r < block.extent_int(0); ++r) {
                const std::int64_t row = first_row + (exchanged && r < 2 ? 1 - r : r);
                const bool zero_pivot = exchanged && side == 0 && r == 0 && c == 0;
                block(r, c) = row == column ? 256.F : zero_pivot ? 0.F : small_integer(row * 61 + column);
                b(first_row + r) += block(r, c) * known_solution(column);
              }
            }
          }
        }
      });
}

std::int64_t count_wrong(const Kokkos::View<float*>& x) {
  std::int64_t wrong = 0;
  Kokkos::parallel_reduce(
      "check", Kokkos::RangePolicy<Kokkos::IndexType<std::int64_t>>(0, x.extent(0)),
      KOKKOS_LAMBDA(std::int64_t k, std::int64_t& count) {
        count += Kokkos::abs(x(k) - known_solution(k)) < 1e-4F ? 0 : 1;
      },
      wrong);
  return wrong;
}

using Large = testing::TestWithParam<LargeCase>;
// A matrix is three arrays, so only with one block row, or three times the entries, does an index pass 2^31.
INSTANTIATE_TEST_SUITE_P(, Large,
                         testing::Values(LargeCase{"small_rehearsal", 0, 100'000, 4, true, true},
                                         LargeCase{"one_shot", 10, past_32_bits, 32, false, false},
                                         LargeCase{"one_shot_one_array", 11, past_32_bits, 1, false, false},
                                         LargeCase{"factored", 20, past_32_bits, 32, false, true},
                                         LargeCase{"factored_every_array", 60, 31 * past_32_bits / 10, 32, false, true},
                                         LargeCase{"ragged_every_array", 64, 31 * past_32_bits / 10, 32, true, true}),
                         testing::PrintToStringParamName());

TEST_P(Large, MatrixIsSolved) {
  const LargeCase large = GetParam();
  const char* const allowed = std::getenv("TRELLIS_TEST_GIGABYTES");
  if (large.gigabytes > (allowed != nullptr ? std::atoi(allowed) : 0)) {
    GTEST_SKIP() << "To run this, set TRELLIS_TEST_GIGABYTES to " << large.gigabytes << " or more";
  }
  const Structure<> structure = large_structure(large);
  ASSERT_GT(structure.num_entries(), large.least_entries);
  const BlockTridiagonal<float> A(Kokkos::view_alloc("A", Kokkos::WithoutInitializing), structure);
  const Kokkos::View<float*> b("b", structure.num_unknowns()), x("x", structure.num_unknowns());
  fill_large(A, b);

  Report report;
  if (large.keeps_factors) {
    const Factorization<float> lu = factor(A);
    lu.solve(b, x);
    report = lu.report();
  } else {
    report = trellis::solve(A, b, x);
  }
  EXPECT_TRUE(report.ok());
  EXPECT_EQ(report.num_pivoted(), 1);
  EXPECT_TRUE(report[structure.num_systems() - 1].pivoted);
  EXPECT_EQ(count_wrong(x), 0);
}

}  // namespace
}  // namespace trellis::test
