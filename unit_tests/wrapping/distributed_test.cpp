// One rank's part of a distributed matrix as a container, which needs no communicator.
#include <trellis/distributed/copy.hpp>

#include "ragged/regions.hpp"
#include "wrapping/moved.hpp"

namespace trellis::test {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using Part = distributed::BlockTridiagonal<double>;

distributed::Structure<> two_systems() {
  detail::ranks::Parts<Exec::memory_space> parts;
  parts.local = make_structure(std::vector<std::vector<int>>{{2, 1}, {3}});
  parts.before = Shape<2>(Exec(), std::vector<int>{2, 3}, 1);
  parts.after = Shape<2>(Exec(), std::vector<int>{1, 3}, 2);
  return distributed::Structure<>(parts);
}

TEST(DistributedPart, EachCallIsARegion) {
  const auto structure = two_systems();
  const Part A("A", structure);
  expect_regions({
      {"distributed::BlockTridiagonal", [&] { Part("B", structure); }},
      {"deep_copy", [&] { trellis::deep_copy(Exec(), A, A); }},
      {"deep_copy", [&] { trellis::deep_copy(A, A); }},
      {"deep_copy", [&] { trellis::deep_copy(Exec(), A, 1.0); }},
      {"deep_copy", [&] { trellis::deep_copy(A, 1.0); }},
      {"create_mirror", [&] { trellis::create_mirror(A); }},
      {"create_mirror_view", [&] { trellis::create_mirror_view(A); }},
      {"create_mirror_view_and_copy", [&] { trellis::create_mirror_view_and_copy(Kokkos::HostSpace(), A); }},
  });
  expect_regions({{"deep_copy", [&] { trellis::deep_copy(A, Part()); }}}, true);
}

TEST(DistributedPart, IsUnchangedByAMove) {
  auto parts = two_systems().impl_parts();
  parts.ranges = decltype(parts.ranges)(Kokkos::view_alloc(std::string("ranges"), Kokkos::SequentialHostInit));
  Part A("A", distributed::Structure<>(parts));
  EXPECT_TRUE(survives_moves(A, [&] { return A.structure().impl_parts().ranges.use_count(); }));
  trellis::deep_copy(A, 2.0);
  const auto host = trellis::create_mirror_view_and_copy(Kokkos::HostSpace(), A);
  EXPECT_EQ(host.lower(1, 0)(2, 0), 2);
}

}  // namespace
}  // namespace trellis::test
