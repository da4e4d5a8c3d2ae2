// Work that is too large for one launch, and sizes that are too large for 64 bits.
#include <trellis/ragged.hpp>

#include "samples.hpp"
#include "support/events.hpp"

namespace trellis::ragged_test {

struct AddNumber {
  RaggedView<int*> view;
  KOKKOS_FUNCTION void operator()(std::int64_t block) const { view(block, 0) += static_cast<int>(block); }
  KOKKOS_FUNCTION void operator()(const TeamMember<>& team, std::int64_t block) const {
    if (team.team_rank() == 0) (*this)(block);
  }
};

struct Seven {
  int value = 7;
};

namespace {

TEST(Launch, ARangeIsDividedAndEachIndexVisitedOnce) {
  const RaggedView<int*> a("a", Shape<1>::uniform(7, 1));
  EXPECT_EQ(test::events_of([&] { detail::range_for("add", Exec(), 7, AddNumber{a}, 3); }).kernels.size(), 3U);
  EXPECT_EQ(on_host(a.values()), (std::vector<int>{0, 1, 2, 3, 4, 5, 6}));
}

TEST(Launch, ManyValuesAreConstructedInParts) {
  using Values = Kokkos::View<Seven*>;
  Values values;
  const auto allocate = [&] { values = detail::allocate_values<Values>(Kokkos::view_alloc(Exec(), "v"), 8, 3); };
  EXPECT_EQ(test::events_of(allocate).kernels.size(), 3U);
  EXPECT_EQ(values.label(), "v");
  EXPECT_EQ(values.size(), 8U);
  for (const Seven& seven : on_host(values)) EXPECT_EQ(seven.value, 7);
}

TEST(Launch, MoreBlocksThanAGridHasTeams) {
  const Exec exec;
  const int last = static_cast<int>(detail::most_league) + 2;
  const RaggedView<int*> a("a", Shape<1>::uniform(last + 1, 2));
  EXPECT_EQ(test::events_of([&] { for_each_block("add", exec, a, AddNumber{a}); }).kernels.size(), 2U);
  detail::sort_each_block<Exec, detail::Worker::team>(exec, a, Ascending());
  const std::vector<int> sorted = on_host(a.values());
  int wrong = 0;
  for (int block = 0; block <= last; ++block) wrong += sorted[2 * std::size_t(block) + 1] != block;
  EXPECT_EQ(wrong, 0);
}

TEST(Overflow, OfTheBytesOfAnArrayThrows) {
  const Exec exec;
  const Kokkos::View<int*> cells("cells", 1);
  RaggedView<int*> buckets;
  for (const int bits : {60, 61, 62}) {
    const std::int64_t count = std::int64_t{1} << bits;
    const RaggedView<double*> empty("empty", Shape<1>::uniform(count, 0));
    for (const std::string& error : {error_of([&] { RaggedView<double*>("a", Shape<1>::uniform(count, 1)); }),
                                     error_of([&] { trellis::realloc(buckets, Shape<1>::uniform(count, 2)); }),
                                     error_of([&] { fill_buckets(exec, buckets, {{count}}, cells); }),
                                     error_of([&] { export_batch(exec, empty); })}) {
      EXPECT_NE(error.find("does not fit in 64 bits"), std::string::npos) << bits << ": " << error;
    }
  }
}

}  // namespace
}  // namespace trellis::ragged_test
