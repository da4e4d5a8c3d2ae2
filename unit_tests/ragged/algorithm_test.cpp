#include <algorithm>
#include <numeric>
#include <trellis/ragged/compare.hpp>
#include <trellis/ragged/elementwise.hpp>
#include <trellis/ragged/for_each.hpp>
#include <trellis/ragged/norms.hpp>
#include <trellis/ragged/reduce.hpp>
#include <trellis/ragged/scan.hpp>
#include <trellis/ragged/sort.hpp>

#include "samples.hpp"

namespace trellis::ragged_test {
namespace {

using detail::Worker;

template <class Layout>
class Algorithm : public testing::Test {};
TYPED_TEST_SUITE(Algorithm, Layouts);

KOKKOS_INLINE_FUNCTION double code_of(std::int64_t b, int i, int j) {
  return 1e6 * static_cast<double>(b) + 1e3 * i + j;
}

template <class View>
struct AddCode {
  View a;
  KOKKOS_FUNCTION void operator()(std::int64_t b, int i, int j) const { a(b, i, j) += code_of(b, i, j); }
  KOKKOS_FUNCTION void operator()(const TeamMember<>& team, std::int64_t b) const {
    const auto block = a.block(b);
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, block.extent_int(0)), [&](int i) {
      for (int j = 0; j < block.extent_int(1); ++j) block(i, j) += code_of(b, i, j);
    });
  }
};

// Here and below, Worker::team runs the GPU's kernel even in a build that has none.
TYPED_TEST(Algorithm, LoopsVisitEachElementOnce) {
  for_each_case([](unsigned seed, int margin) {
    const Matrices before = random_matrices(seed);
    const Sample<double**, TypeParam> a(before, margin);
    const AddCode<decltype(a.view)> add{a.view};
    for_each_element("elements", Exec(), a.view, add);
    for_each_block("blocks", Exec(), a.view, add);
    detail::traverse<Exec, Worker::team>("teams", Exec(), a.view.impl_const_blocks(),
                                         detail::by_logical_index(a.view, add));
    EXPECT_TRUE(a.contents() == mapped(before, [](int b, int i, int j, double x) { return x + 3 * code_of(b, i, j); }));
  });
}

TYPED_TEST(Algorithm, FillAxpyAndScale) {
  for_each_case([](unsigned seed, int margin) {
    const Matrices x = random_matrices(seed);
    const Sample<double**, TypeParam> alike(x), y(x, margin);
    const Sample<double**, Right> other(x);
    fill(Exec(), y.view, 1.0);
    axpy(Exec(), 2.0, alike.view, y.view);
    axpy(Exec(), 3.0, other.view, y.view);
    axpy(Exec(), 1.0, y.view, y.view);
    scale(Exec(), y.view, -2.0);
    EXPECT_TRUE(y.contents() == mapped(x, [](int, int, int, double value) { return -4 * (1 + 5 * value); }));
  });
}

TYPED_TEST(Algorithm, ScalesBlocksAndPointsByTheirOwnFactors) {
  for_each_case([](unsigned seed, int margin) {
    const Matrices before = random_matrices(seed);
    std::mt19937 random(seed);
    const List by_block = random_list(random, static_cast<int>(before.size()));
    Lists by_point;
    for (const Matrix& block : before) by_point.push_back(random_list(random, static_cast<int>(block.size())));
    const Sample<double**, TypeParam> a(before, margin);
    scale_blocks(Exec(), a.view, on_device(by_block));
    scale_points(Exec(), a.view, Sample<double*, Left>(by_point).view);
    EXPECT_TRUE(a.contents() ==
                mapped(before, [&](int b, int i, int, double x) { return x * by_block[b] * by_point[b][i]; }));
  });
}

template <class View>
struct WeightedByRow {
  View a;
  KOKKOS_FUNCTION double operator()(std::int64_t b, int i, int j) const { return (i + 1) * a(b, i, j); }
};

TYPED_TEST(Algorithm, ReducesEachBlock) {
  for_each_case([](unsigned seed, int margin) {
    const Matrices values = random_matrices(seed);
    List sums(values.size()), weighted(values.size());
    for_each_entry(values, [&](int b, int i, int, double x) {
      sums[b] += x;
      weighted[b] += (i + 1) * x;
    });
    const Sample<double**, TypeParam> a(values, margin);
    const auto results_of = [&](const auto& reduce) {
      const auto results = on_device(List(values.size(), not_a_number));
      reduce(results);
      return on_host(results);
    };
    auto blocks = a.view.impl_const_blocks();
    const WeightedByRow<decltype(a.view)> weigh{a.view};
    EXPECT_EQ(results_of([&](const auto& out) { reduce_blocks(Exec(), a.view, out); }), sums);
    EXPECT_EQ(results_of([&](const auto& out) {
                detail::reduce_each_block<Kokkos::Sum<double>, Exec, Worker::team>(
                    "teams", Exec(), blocks, detail::ElementsOf<decltype(blocks)>{blocks}, detail::per_block(out));
              }),
              sums);
    EXPECT_EQ(results_of([&](const auto& out) { transform_reduce_blocks("weigh", Exec(), a.view, out, weigh); }),
              weighted);
    EXPECT_EQ(transform_reduce("weigh", Exec(), a.view, weigh), std::accumulate(weighted.begin(), weighted.end(), 0.0));
  });
}

TEST(Reduce, TakesKokkosReducersAndAGridOfResults) {
  using Grid = std::vector<Lists>;
  const auto a = from_vectors<RaggedView<double*, Outer<2>>>("a", Grid{{{-1, -3}, {}}, {{4}, {5, 9, 2}}});
  const Kokkos::View<double**, Left> largest("largest", 2, 2);
  reduce_blocks<Kokkos::Max<double>>(Exec(), a, largest);
  EXPECT_EQ(on_host(largest), (List{-1, 4, Kokkos::reduction_identity<double>::max(), 9}));
  EXPECT_EQ(error_of([&] { reduce_blocks<Kokkos::Max<double>>(Exec(), a, Kokkos::View<double**, Left>("out", 4, 1)); }),
            "trellis::reduce_blocks: \"out\" has (4, 1) entries for (2, 2) blocks");
}

// All values are negative, so a part that started from zero rather than the identity would win.
TEST(Reduce, JoinsThePartsOfADividedBlockWithTheReducer) {
  using Max = Kokkos::Max<double>;
  Lists lists{{-5}, List(300000, -9), {}, List(200001, -8), List(250000, -7), {-6, -4}};
  lists[1].front() = -1;
  lists[3][100000] = -2;
  lists[4].back() = -3;
  const List expected{-5, -1, Kokkos::reduction_identity<double>::max(), -2, -3, -4};
  const auto a = from_vectors<RaggedView<double*>>("a", lists);
  auto blocks = a.impl_const_blocks();
  ASSERT_TRUE(detail::make_spans<Worker::team>(Exec(), blocks.shape, 1).divides_blocks());
  const auto largest = on_device(List(6)), by_teams = on_device(List(6));
  reduce_blocks<Max>(Exec(), a, largest);
  detail::reduce_each_block<Max, Exec, Worker::team>(
      "teams", Exec(), blocks, detail::ElementsOf<decltype(blocks)>{blocks}, detail::per_block(by_teams));
  EXPECT_EQ(on_host(largest), expected);
  EXPECT_EQ(on_host(by_teams), expected);
}

static_assert(detail::narrows<double, int>() && detail::narrows<float, std::int64_t>() &&
              detail::narrows<double, float>());
static_assert(detail::narrows<int, unsigned>() && detail::narrows<unsigned, int>() && detail::narrows<int, float>());
static_assert(detail::narrows<Kokkos::complex<double>, Kokkos::complex<float>>());
static_assert(!detail::narrows<int, double>() && !detail::narrows<bool, unsigned>() &&
              !detail::narrows<float, Kokkos::complex<double>>());

TEST(Reduce, AccumulatesInTheTypeOfTheResults) {
  const auto a = from_vectors<RaggedView<float*>>("a", {{0x1p24F, 1, 1, 1}});
  const auto sums = on_device(List(1));
  reduce_blocks(Exec(), a, sums);
  EXPECT_EQ(on_host(sums), List{0x1p24 + 3});
}

TYPED_TEST(Algorithm, DotAndNorms) {
  for_each_case([](unsigned seed, int margin) {
    const Matrices x = random_matrices(seed);
    double product = 0, sum = 0, squares = 0, largest = 0, interior = 0;
    for_each_entry(x, [&](int b, int i, int j, double value) {
      product += value * (i - j);
      sum += std::abs(value);
      squares += value * value;
      largest = std::max(largest, std::abs(value));
      if (i >= 1 && i < std::ssize(x[b]) - 1 && j >= 2 && j < std::ssize(x[b][i]) - 2) interior += value * value;
    });
    const Sample<double**, TypeParam> a(x, margin);
    const Sample<double**, Left> y(mapped(x, [](int, int i, int j, double) { return i - j; }));
    EXPECT_EQ(dot(Exec(), a.view, y.view), product);
    EXPECT_EQ(norm1(Exec(), a.view), sum);
    EXPECT_EQ(norm2(Exec(), a.view), std::sqrt(squares));
    EXPECT_EQ(norm_inf(Exec(), a.view), largest);
    EXPECT_EQ(sum_of_squares(Exec(), a.view), squares);
    EXPECT_EQ(sum_of_squares(Exec(), a.view, {1, 2}), interior);
    const WeightedByRow<decltype(a.view)> weigh{a.view};
    EXPECT_EQ((detail::reduce_all<Kokkos::Sum<double>, Exec, Worker::team>("teams", Exec(), a.view.impl_const_blocks(),
                                                                           detail::by_logical_index(a.view, weigh))),
              transform_reduce("weigh", Exec(), a.view, weigh));
  });
}

TEST(Norms, SurviveExtremeValuesAndShowNaN) {
  const auto row = [](const List& values) { return Sample<double**, Left>(Matrices{Matrix{values}}).view; };
  EXPECT_DOUBLE_EQ(norm2(Exec(), row({3e200, 4e200})), 5e200);
  EXPECT_DOUBLE_EQ(norm2(Exec(), row({3e-200, 4e-200})), 5e-200);
  EXPECT_TRUE(std::isnan(norm2(Exec(), row({1, not_a_number, 2}))));
  EXPECT_TRUE(std::isnan(norm_inf(Exec(), row({1, not_a_number, 2}))));
  EXPECT_THROW((void)sum_of_squares(Exec(), row({1}), {0, -1}), std::invalid_argument);
}

/// In float, adding a one to 2^24 changes nothing.
template <class T>
void check_summed_in_double(T unit) {
  const auto ones_after = [&](float first) {
    std::vector<T> list(8194, unit);
    list.front() *= first;
    list.back() = 0;
    return from_vectors<RaggedView<T*>>("a", {list});
  };
  const float sum = 0x1p24F + 8192;
  EXPECT_EQ(norm1(Exec(), ones_after(0x1p24F)), sum);
  const auto a = ones_after(0x1p12F);
  EXPECT_EQ(dot(Exec(), a, a), T(sum));
  EXPECT_EQ(norm2(Exec(), a), std::sqrt(sum));
  EXPECT_EQ(sum_of_squares(Exec(), a), sum);
  EXPECT_EQ(sum_of_squares(Exec(), a, {0}), sum);
  EXPECT_EQ(norm2(Exec(), ones_after(0x1p100F)), 0x1p100F);
}

TEST(Norms, SumSinglePrecisionInDouble) {
  check_summed_in_double(1.0F);
  check_summed_in_double(Kokkos::complex<float>(0, 1));
}

TEST(Norms, ConjugateComplexElements) {
  using Complex = Kokkos::complex<double>;
  const auto x = from_vectors<RaggedView<Complex*>>("x", {{Complex(3, 4)}, {Complex(0, 12)}});
  EXPECT_EQ(dot(Exec(), x, x), Complex(169, 0));
  EXPECT_EQ(norm2(Exec(), x), 13);
}

TYPED_TEST(Algorithm, CompareFindsTheFirstLargestDifference) {
  for_each_case([](unsigned seed, int margin) {
    const Matrices x = random_matrices(seed);
    const auto error = [](int b, int i, int j) { return static_cast<double>((b + 3 * i + 7 * j) % 11); };
    Comparison<double, 1, 2> expected;
    for_each_entry(x, [&](int b, int i, int j, double) {
      expected.mismatches += error(b, i, j) > 8 ? 1 : 0;
      if (expected.block < 0 || error(b, i, j) > expected.largest_difference) {
        expected = {expected.mismatches, error(b, i, j), b, {{b}}, {{i, j}}};
      }
    });
    const Sample<double**, TypeParam> a(x, margin);
    const Sample<double**, Left> y(
        mapped(x, [&](int b, int i, int j, double value) { return value - error(b, i, j); }));
    const auto found = compare(Exec(), a.view, y.view, {.absolute = 8});
    EXPECT_EQ(found.mismatches, expected.mismatches);
    EXPECT_EQ(found.largest_difference, expected.largest_difference);
    EXPECT_EQ(found.block, expected.block);
    EXPECT_TRUE(found.outer_index == expected.outer_index && found.index == expected.index);
  });
}

TEST(Compare, HandlesRelativeToleranceInfinityAndNaN) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const auto row = [](const List& values) { return Sample<double**, Left>(Matrices{Matrix{values}}).view; };
  EXPECT_TRUE(compare(Exec(), row({100, infinity}), row({101, infinity}), {.relative = 0.01}).ok());
  EXPECT_FALSE(compare(Exec(), row({100}), row({102}), {.relative = 0.01}).ok());
  const auto found = compare(Exec(), row({infinity, not_a_number, 1}), row({1, not_a_number, 1}), {.relative = 1});
  EXPECT_EQ(found.mismatches, 2);
  EXPECT_TRUE(std::isnan(found.largest_difference));
  EXPECT_EQ(found.index[1], 1);
  EXPECT_THROW((void)compare(Exec(), row({1}), row({1}), {.absolute = -1}), std::invalid_argument);
}

TYPED_TEST(Algorithm, ScansEachBlock) {
  for_each_case([](unsigned seed, int margin) {
    Lists inclusive = random_lists(seed), exclusive = inclusive;
    const Sample<double*, TypeParam> a(inclusive, margin);
    const Sample<double*, Left> other(inclusive);
    for (List& list : inclusive) std::inclusive_scan(list.begin(), list.end(), list.begin());
    for (List& list : exclusive) {
      double sum = 0;
      for (double& value : list) value = std::exchange(sum, sum + value);
    }
    inclusive_scan_blocks(Exec(), a.view, other.view);
    exclusive_scan_blocks(Exec(), a.view, a.view);
    EXPECT_TRUE(other.contents() == inclusive);
    EXPECT_TRUE(a.contents() == exclusive);
  });
}

TYPED_TEST(Algorithm, SortsEachBlock) {
  for_each_case([](unsigned seed, int margin) {
    Lists expected = random_lists(seed);
    const Sample<double*, TypeParam> a(expected, margin);
    for (List& list : expected) std::sort(list.begin(), list.end());
    sort_blocks(Exec(), a.view);
    EXPECT_TRUE(a.contents() == expected);
  });
}

struct Descending {
  KOKKOS_FUNCTION bool operator()(double a, double b) const { return a > b; }
};

TEST(Sort, TakesAComparisonAndPutsNaNLast) {
  const Sample<double*, Left> a({{2, not_a_number, 3, 1}, {4, 6, 5}});
  sort_blocks(Exec(), subview(a.view, 0, 1));
  sort_blocks(Exec(), subview(a.view, 1, 2), Descending());
  Lists sorted = a.contents();
  EXPECT_TRUE(std::isnan(std::exchange(sorted[0][3], 0)));
  EXPECT_EQ(sorted, (Lists{{1, 2, 3, 0}, {6, 5, 4}}));
}

TEST(Operands, ThatDoNotMatchAreRefusedBeforeAnyWork) {
  const Matrices before{{{1, 2}}, {{3, 4}}, {{5, 6}}};
  const Sample<double**, Left> y(before, 0, "y"), x({{{1, 2}}, {{3}}, {{5, 6}}}, 0, "x");
  EXPECT_EQ(error_of([&] { axpy(Exec(), 1.0, x.view, y.view); }),
            "trellis::axpy: block 1 has extents (1, 1) in \"x\" but (1, 2) in \"y\"");
  EXPECT_EQ(error_of([&] { axpy(Exec(), 1.0, subview(y.view, 0, 2), subview(y.view, 1, 3)); }),
            "trellis::axpy: \"y\" and \"y\" overlap without being the same view");
  EXPECT_EQ(error_of([&] { scale_blocks(Exec(), y.view, on_device(List{1, 2})); }),
            "trellis::scale_blocks: \"list\" has (2) entries for (3) blocks");
  EXPECT_EQ(error_of([&] { scale_points(Exec(), y.view, Sample<double*, Left>(Lists{{2}, {2}, {}}).view); }),
            "trellis::scale_points: block 2 has extents (1, 2) in \"y\" but (0) in \"sample\"");
  EXPECT_THROW((void)dot(Exec(), x.view, y.view), std::invalid_argument);
  EXPECT_THROW((void)compare(Exec(), x.view, y.view), std::invalid_argument);
  EXPECT_THROW(
      inclusive_scan_blocks(Exec(), Sample<double*, Left>(Lists(1)).view, Sample<double*, Left>(Lists(2)).view),
      std::invalid_argument);
  EXPECT_EQ(y.contents(), before);
}

TYPED_TEST(Algorithm, RefusesOperandsThatOverlap) {
  const Sample<double**, TypeParam> a({{{1}}, {{2}}, {{3}}}, 0, "a");
  EXPECT_EQ(error_of([&] { axpy(Exec(), 1.0, subview(a.view, 0, 2), subview(a.view, 1, 3)); }),
            "trellis::axpy: \"a\" and \"a\" overlap without being the same view");
  const auto last = subview(a.view, 2, 3);
  const Kokkos::View<double*> inside(last.block(0).data(), 1);
  EXPECT_EQ(error_of([&] { scale_blocks(Exec(), last, inside); }),
            "trellis::scale_blocks: the View \"\" overlaps the storage of \"a\"");
  EXPECT_EQ(error_of([&] { reduce_blocks(Exec(), last, inside); }),
            "trellis::reduce_blocks: the View \"\" overlaps the storage of \"a\"");
  axpy(Exec(), 10.0, subview(a.view, 1, 2), last);
  EXPECT_EQ(a.contents(), (Matrices{{{1}}, {{2}}, {{23}}}));
}

TEST(Operands, MayBeAdjacentInOneAllocation) {
  const auto a = from_vectors<RaggedView<double*>>("a", {{0}, {2, 3}, {10}});
  scale_blocks(Exec(), subview(a, 1, 2), a.block(2));
  reduce_blocks(Exec(), subview(a, 1, 2), a.block(0));
  EXPECT_EQ(to_vectors(a), (Lists{{50}, {20, 30}, {10}}));
}

TEST(Operands, MayBeNeighboursInAnInterleavedGroup) {
  const Sample<double**, LayoutInterleaved> a({{{1, 2}}, {{3, 4}}});
  axpy(Exec(), 10.0, subview(a.view, 0, 1), subview(a.view, 1, 2));
  EXPECT_EQ(a.contents(), (Matrices{{{1, 2}}, {{13, 24}}}));
}

}  // namespace
}  // namespace trellis::ragged_test
