// Views that are built anew every step: shapes from counts, buckets, and sorting.
#include <numeric>
#include <trellis/ragged/buckets.hpp>
#include <trellis/ragged/subview.hpp>

#include "samples.hpp"
#include "support/events.hpp"

namespace trellis::ragged_test {
namespace {

using Ints = std::vector<int>;
using Nested = std::vector<Ints>;
using detail::Worker;

Ints random_ints(std::size_t count, int least, int most, unsigned seed = 1) {
  std::mt19937 random(seed);
  Ints ints(count);
  for (int& value : ints) value = least + static_cast<int>(random() % static_cast<unsigned>(most - least + 1));
  return ints;
}

/// Those that hold a table or values, and not only a few words.
int count_allocations(const std::function<void()>& work) {
  static int count = 0;
  count = 0;
  Kokkos::Tools::Experimental::set_allocate_data_callback(
      [](Kokkos::Tools::SpaceHandle, const char* label, const void*, std::uint64_t bytes) {
        count += bytes > 1000 && !test::is_kokkos_own(label) ? 1 : 0;
      });
  work();
  Kokkos::Tools::Experimental::set_allocate_data_callback(nullptr);
  return count;
}

TEST(LargeShape, HasTheOffsetsOfItsCounts) {
  const Ints rows = random_ints(40'000, 0, 5), columns = random_ints(40'000, 1, 3, 2);
  std::vector<std::int64_t> expected{0};
  for (std::size_t b = 0; b < rows.size(); ++b)
    expected.push_back(expected.back() + std::int64_t{rows[b]} * columns[b]);
  for (const Shape<2>& shape :
       {Shape<2>(Exec(), on_device(rows), on_device(columns)), Shape<2>(Exec(), rows, columns)}) {
    EXPECT_EQ(on_host(shape.offsets_data(), expected.size()), expected);
    EXPECT_EQ(std::pair(shape.size(), shape.offset(777)), std::pair(expected.back(), expected[777]));
    EXPECT_EQ(shape.extent(39'999, 1), columns.back());
  }
  EXPECT_TRUE(Shape<1>(Exec(), on_device(Ints(40'000, 3))).is_uniform());
}

TEST(LargeShape, NamesItsFirstBadCount) {
  Ints counts = random_ints(40'000, 0, 5);
  counts[39'000] = -1;
  counts[25'000] = -2;
  EXPECT_EQ(error_of([&] { Shape<1>(Exec(), on_device(counts)); }),
            "trellis::Shape: extent 0 of block 25000 is negative: -2");
}

TEST(LargeShape, GivesAnInterleavedViewItsGroups) {
  const Ints counts = random_ints(200'000, 0, 3);
  const RaggedView<char*, LayoutInterleaved> born_there("a", on_device(counts)), born_here("b", counts);
  EXPECT_EQ(born_there.span(), born_here.span());
  EXPECT_EQ(born_there.block(199'999).data() - born_there.data(), born_here.block(199'999).data() - born_here.data());
}

TEST(LargeShape, IsResizedWithNoTableOnTheHost) {
  Ints counts = random_ints(40'000, 0, 5);
  RaggedView<int*> a("a", on_device(counts));
  const Shape<1> before = a.shape();
  std::ranges::reverse(counts);  // which leaves the total as it was
  trellis::resize(Exec(), a, on_device(counts));
  for (const Shape<1>& shape : {before, a.shape()})
    EXPECT_EQ(shape.impl_table().state()->host->is_ready(), detail::is_host_space<Exec>);
  EXPECT_TRUE(a.shape() != before && a.shape() == Shape<1>(Exec(), counts));
}

TEST(Extents, AreFoundByOuterIndices) {
  const RaggedView<double*, Outer<2>> lists("lists", Shape<1, Outer<2>>(Exec(), {2, 3}, Ints{1, 2, 3, 4, 5, 6}));
  EXPECT_EQ(std::pair(lists.extent_at(1, 2), lists.extent_at(1, 0, 0)), std::pair(6, 4));
  const RaggedView<double* [7], Outer<2>> points("points", lists.shape());
  EXPECT_EQ(std::pair(points.extent_at(0, 1, 0), points.extent_at(0, 1, 1)), std::pair(2, 7));
}

TEST(ExtentsDeathTest, PastTheRankAbortInEveryBuild) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const RaggedView<double*, Outer<2>> lists("lists", Shape<1, Outer<2>>::uniform({2, 3}, 4));
  EXPECT_DEATH((void)lists.extent(1, 2), "dimension");
}

TEST(Realloc, OfAGrowingViewSeldomAllocates) {
  RaggedView<double*> a;
  std::vector<Kokkos::View<int*>> counts;
  counts.reserve(40);
  for (int step = 0; step < 40; ++step) counts.push_back(on_device(random_ints(10'000, 100 + step, 110 + step, step)));
  for (int step = 0; step < 2; ++step) trellis::realloc(Exec(), a, counts[step]);
  EXPECT_EQ(count_allocations([&] {
              for (const auto& next : counts) trellis::realloc(Exec(), a, next);
            }),
            1);
  EXPECT_GT(a.capacity(), a.size());
}

template <Worker W, class Buckets>
void expect_sorted_into(Buckets& buckets, int num_cells, const Ints& cells, const Ints& new_cells) {
  Nested expected(num_cells);
  int particle = 0;
  for (const Ints* list : {&cells, &new_cells}) {
    for (const int cell : *list) {
      if (cell >= 0 && cell < num_cells) expected[cell].push_back(particle);
      ++particle;
    }
  }
  const auto fill = [&](const auto& item, bool any_order) {
    detail::fill_buckets_by<W>(Exec(), buckets, {{num_cells}}, on_device(cells), on_device(new_cells), item, {},
                               {.drop_outside = true, .any_order = any_order});
    Nested filled = to_vectors(buckets);
    for (Ints& bucket : filled) {
      if (any_order) std::ranges::sort(bucket);
    }
    return filled;
  };
  Ints numbers(particle);
  std::iota(numbers.begin(), numbers.end(), 0);
  const auto items = on_device(numbers);
  EXPECT_TRUE(fill(detail::ParticleNumbers<int>(), false) == expected) << num_cells << " cells";
  EXPECT_TRUE(fill(detail::ParticleItems<int>{detail::item_list(items, items)}, false) == expected)
      << num_cells << " cells";
  EXPECT_TRUE(fill(detail::ParticleNumbers<int>(), true) == expected) << num_cells << " cells";
}

TEST(Rebinning, DropsAndAddsParticlesByEitherSort) {
  RaggedView<int*> packed;
  RaggedView<int*, LayoutInterleaved> interleaved;
  // Sparse cells, and those on both sides of the size from which a device sorts them.
  for (const auto& [num_cells, count] :
       {std::pair(0, 5), {3, 0}, {30'000, 50'000}, {300, 40'000}, {150, 40'000}, {3, 9000}}) {
    const Ints cells = random_ints(count, -1, num_cells), new_cells = random_ints(count / 9, -1, num_cells, 2);
    expect_sorted_into<detail::best_worker<Exec>>(packed, num_cells, cells, new_cells);
    expect_sorted_into<detail::best_worker<Exec>>(interleaved, num_cells, cells, new_cells);
    expect_sorted_into<Worker::team>(packed, num_cells, cells, new_cells);
  }
}

TEST(Rebinning, TakesNewItemsAfterTheOldOnes) {
  RaggedView<double*> buckets;
  fill_buckets(Exec(), buckets, {2}, on_device(Ints{1, -1, 0}), on_device(List{10, 11, 12}), {.drop_outside = true});
  fill_buckets(Exec(), buckets, {2}, on_device(Ints{1, 0}), buckets.values(), on_device(Ints{0, 1}),
               on_device(List{20, 21}));
  EXPECT_EQ(to_vectors(buckets), (Lists{{10, 20}, {12, 21}}));
  const auto add = [&](const Ints& cells, const List& items) {
    return error_of([&] {
      fill_buckets(Exec(), buckets, {2}, on_device(Ints(4)), buckets.values(), on_device(cells), on_device(items));
    });
  };
  EXPECT_EQ(add({0, 5}, {1, 2}), "trellis::fill_buckets: new particle 1 is in cell (5), outside the (2) buckets");
  EXPECT_EQ(add({0}, {1, 2}), "trellis::fill_buckets: \"list\" has 1 particles but \"list\" has 2");
  EXPECT_EQ(to_vectors(buckets), (Lists{{10, 20}, {12, 21}}));
}

TEST(Rebinning, AGrowingPopulationInItsOwnBucketsAllocatesNothingOnceWarm) {
  constexpr int num_cells = 10'000, start = 50'000, born = 300;
  const auto cells = on_device(random_ints(2 * std::size_t{start}, 0, num_cells - 1));
  const auto new_items = on_device(Ints(born, 1));
  const auto part = [&](std::int64_t first, std::int64_t count) {
    return Kokkos::subview(cells, std::pair(first, first + count));
  };
  RaggedView<int*> buckets;
  fill_buckets(Exec(), buckets, {num_cells}, part(0, start));
  int step = 0;
  const auto run = [&](int steps) {
    for (const int end = step + steps; step < end; ++step)
      fill_buckets(Exec(), buckets, {num_cells}, part(step, buckets.size()), buckets.values(), part(step, born),
                   new_items);
  };
  run(3);
  EXPECT_EQ(count_allocations([&] { run(25); }), 0);
  const Ints items = on_host(buckets.values());
  EXPECT_EQ(std::accumulate(items.begin(), items.end(), std::int64_t{0}),
            std::int64_t{start} * (start - 1) / 2 + std::int64_t{step} * born);
}

TEST(SortByTeams, TakesEachSizeAroundItsLimits) {
  for (const int largest : {16, 17, 33, 256, 257, 3072, 3073}) {
    Nested lists;
    for (const int size : random_ints(largest > 300 ? 20 : 900, 0, largest))
      lists.push_back(random_ints(size, 0, 99, size));
    lists.push_back(random_ints(largest, 0, 9999));
    const auto a = from_vectors<RaggedView<int*>>("a", lists);
    detail::sort_each_block<Exec, Worker::team>(Exec(), subview(a, 1, a.num_blocks()), Ascending());
    for (std::size_t b = 1; b < lists.size(); ++b) std::ranges::sort(lists[b]);
    EXPECT_TRUE(to_vectors(a) == lists) << largest;
  }
}

}  // namespace
}  // namespace trellis::ragged_test
