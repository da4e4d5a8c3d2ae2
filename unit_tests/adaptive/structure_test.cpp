// Structures from each kind of sizes.

#include <limits>
#include <thread>
#include <trellis/ragged/subview.hpp>

#include "adaptive/sizes.hpp"
#include "support/events.hpp"
#include "support/generators.hpp"
#include "support/messages.hpp"

namespace trellis::test {
namespace {

/// Every size and offset, against plain sums.
testing::AssertionResult has_sizes(const Structure<>& structure, const std::vector<Sizes>& sizes) {
  const BlockTridiagonal<float> A(Kokkos::view_alloc(Kokkos::WithoutInitializing, "A"), structure);
  const bool periodic = structure.boundary() == Boundary::periodic;
  std::int64_t unknown = 0, lower = 0, diagonal = 0, upper = 0;
  bool right = structure.num_systems() == std::ssize(sizes);
  for (std::int64_t s = 0; right && s < std::ssize(sizes); ++s) {
    const auto rows = std::ssize(sizes[s]);
    right = structure.num_block_rows(s) == rows;
    for (std::int64_t i = 0; right && i < rows; ++i) {
      const int n = sizes[s][i];
      const auto is_next = [&](const auto& block, const auto& band, std::int64_t j, std::int64_t& offset) {
        if (!periodic && (j < 0 || j == rows)) return block.extent(1) == 0;
        const int m = sizes[s][(j + rows) % rows];
        return block.extent_int(0) == n && block.extent_int(1) == m &&
               block.data() == band.data() + std::exchange(offset, offset + std::int64_t{n} * m);
      };
      right = structure.unknowns(s, i) == Kokkos::pair(unknown, unknown + n) &&
              is_next(A.lower(s, i), A.lower_blocks(), i - 1, lower) &&
              is_next(A.diagonal(s, i), A.diagonal_blocks(), i, diagonal) &&
              is_next(A.upper(s, i), A.upper_blocks(), i + 1, upper);
      if (!right) return testing::AssertionFailure() << "at block row " << i << " of system " << s;
      unknown += n;
    }
  }
  right = right && structure.num_unknowns() == unknown && structure.num_entries() == lower + diagonal + upper;
  return right ? testing::AssertionSuccess() : testing::AssertionFailure() << "a length or a total is wrong";
}

std::vector<Sizes> equally_long(int systems, int rows) {
  Generator generate(Scalar{});
  std::vector<Sizes> sizes = uniform_sizes(systems, rows, 0);
  for (Sizes& system : sizes) {
    for (int& n : system) n = generate.integer(0, 4);
  }
  return sizes;
}

TEST(MakeStructure, FromListsOfAnyLengths) {
  Generator generate(Scalar{});
  std::vector<std::vector<Sizes>> batches{
      {}, {{}, {}}, {{2, 3}, {2, 3}}, {{}, {4}, {}, {}, {1}}, generate.lines(40, 5, 3)};
  batches.push_back(generate.ragged_sizes(9000, 7, 0, 3));
  batches.back()[17].clear();
  batches.back()[4000].assign(3000, 2);
  for (const auto& sizes : batches) {
    for (const Boundary boundary : {Boundary::open, Boundary::periodic}) {
      EXPECT_TRUE(has_sizes(make_structure(Exec(), sizes, boundary), sizes));
      EXPECT_TRUE(has_sizes(make_structure(Exec(), size_lists(sizes), boundary), sizes));
    }
    EXPECT_TRUE(has_sizes(make_structure(size_lists<LayoutInterleaved>(sizes)), sizes));
    EXPECT_TRUE(has_sizes(make_structure(create_mirror_view_and_copy(Kokkos::HostSpace(), size_lists(sizes))), sizes));
  }
}

TEST(MakeStructure, FromARangeOfListsFindsThatTheyAreAlike) {
  const auto structure = make_structure(Exec(), subview(size_lists({{1}, {3, 3}, {3, 3}, {2}}), 1, 3));
  EXPECT_TRUE(structure.is_uniform());
  EXPECT_TRUE(structure == make_uniform_structure(2, 2, 3));
}

TEST(MakeStructure, FromAViewOfAnyLayoutAndType) {
  for (const auto& sizes : {equally_long(3, 4), equally_long(2500, 9)}) {
    EXPECT_TRUE(has_sizes(make_structure(Exec(), size_table<int, Kokkos::LayoutLeft>(sizes)), sizes));
    EXPECT_TRUE(
        has_sizes(make_structure(size_table<std::uint8_t, Kokkos::LayoutRight>(sizes), Boundary::periodic), sizes));
    const auto table = size_table<std::int64_t>(sizes);
    EXPECT_TRUE(has_sizes(make_structure(Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), table)), sizes));
    EXPECT_TRUE(has_sizes(make_structure(Kokkos::subview(table, 1, Kokkos::ALL)), {sizes[1]}));
    EXPECT_TRUE(has_sizes(make_structure(Kokkos::subview(table, std::pair(1, 3), Kokkos::ALL)), {sizes[1], sizes[2]}));
  }
  EXPECT_TRUE(has_sizes(make_structure(Kokkos::View<int**>("none", 2, 0)), {{}, {}}));
}

TEST(MakeStructure, FromTheShapeOfAState) {
  for (const auto& sizes : {equally_long(3, 4), equally_long(2500, 9), uniform_sizes(3, 2, 5)}) {
    const RaggedView<double*, Outer<2>> state("state", size_table(sizes));
    EXPECT_TRUE(has_sizes(make_structure(Exec(), state.shape()), sizes));
    EXPECT_TRUE(
        has_sizes(make_structure(subview(state, std::ssize(sizes[0]), 2 * std::ssize(sizes[0])).shape()), {sizes[1]}));
  }
}

TEST(MakeStructure, NamesTheFirstBadSize) {
  std::vector<Sizes> sizes = equally_long(2500, 9);
  sizes[2000][1] = -1;
  sizes[1234][7] = -5;
  EXPECT_TRUE(throws([&] { make_structure(Exec(), size_table(sizes)); },
                     {"make_structure", "block row 7 of system 1234", "-5"}));
  sizes[3].pop_back();
  EXPECT_TRUE(throws([&] { make_structure(Exec(), size_lists(sizes)); }, {"block row 7 of system 1234", "-5"}));

  const Kokkos::View<std::int64_t**> huge("huge", 2, 3);
  Kokkos::deep_copy(Kokkos::subview(huge, 1, 2), std::int64_t{1} << 32);
  EXPECT_TRUE(throws([&] { make_structure(Exec(), huge); }, {"block row 2 of system 1", "4294967296"}));
  Kokkos::deep_copy(huge, std::numeric_limits<int>::max());
  EXPECT_TRUE(throws([&] { make_structure(Exec(), huge); }, {"block row 1 of system 0", "64 bits"}));
}

TEST(MakeStructure, IsQueriedFromSeveralThreadsAtOnce) {
  const std::vector<Sizes> sizes = equally_long(2500, 9);
  const Structure<> structure = make_structure(Exec(), size_table(sizes));
  std::array<int, 4> wrong{};
  std::vector<std::thread> threads;
  threads.reserve(wrong.size());
  for (int& count : wrong) {
    threads.emplace_back([&] {
      for (std::int64_t s = 0; s < std::ssize(sizes); ++s)
        count += structure.block_size(s, s % 9) != sizes[s][s % 9] ? 1 : 0;
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(wrong, decltype(wrong){});
}

}  // namespace
}  // namespace trellis::test
