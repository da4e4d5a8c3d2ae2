// What calls allocate, launch, transfer and fence, as Kokkos Tools sees it.
#include <trellis/ragged/elementwise.hpp>
#include <trellis/ragged/reduce.hpp>

#include "samples.hpp"

namespace trellis::ragged_test {
namespace {

struct Events {
  std::vector<std::string> kernels;
  std::vector<std::string> allocations;
  std::vector<std::uint32_t> fenced;
  std::uint64_t host_bytes = 0;
  int transfers = 0;
};

Events& events() {
  static Events recorded;
  return recorded;
}

template <class Action>
Events record(const Action& action) {
  namespace tools = Kokkos::Tools::Experimental;
  events() = {};
  const auto before = tools::get_callbacks();
  tools::set_begin_parallel_for_callback(
      [](const char* name, std::uint32_t, std::uint64_t*) { events().kernels.emplace_back(name); });
  tools::set_allocate_data_callback(
      [](Kokkos::Tools::SpaceHandle space, const char* name, const void*, std::uint64_t bytes) {
        // Kokkos grows its own scratch memory when it sees fit.
        if (std::string(name).starts_with("Kokkos::")) return;
        events().allocations.emplace_back(name);
        if (std::string(space.name) == Kokkos::HostSpace::name()) events().host_bytes += bytes;
      });
  tools::set_begin_deep_copy_callback([](Kokkos::Tools::SpaceHandle, const char*, const void*,
                                         Kokkos::Tools::SpaceHandle, const char*, const void*,
                                         std::uint64_t) { ++events().transfers; });
  tools::set_begin_fence_callback([](const char* name, std::uint32_t device, std::uint64_t*) {
    // Kokkos fences everything when it frees memory, and before it calls a tool.
    const std::string reason = name;
    if (reason.find("dealloc") == std::string::npos && !reason.starts_with("Kokkos::Tools::")) {
      events().fenced.push_back(device);
    }
  });
  action();
  tools::set_callbacks(before);
  return events();
}

bool fences_everything(const Events& seen) {
  const auto global = record([] { Kokkos::fence(); }).fenced;
  return std::find_first_of(seen.fenced.begin(), seen.fenced.end(), global.begin(), global.end()) != seen.fenced.end();
}

using Names = std::vector<std::string>;

std::vector<int> varied_extents() {
  std::vector<int> extents(1000);
  for (std::size_t b = 0; b < extents.size(); ++b) extents[b] = static_cast<int>(b % 7);
  return extents;
}

TEST(Tools, AUniformViewIsOneAllocation) {
  EXPECT_EQ(record([] { RaggedView<double**>("a", std::vector<int>(1000, 3), 4); }).allocations, Names{"a"});
}

TEST(Tools, ATableTakesEightBytesAndFourForEachExtent) {
  const auto extents = varied_extents();
  const Events seen = record([&] { Shape<2>(Exec(), extents, extents); });
  EXPECT_EQ(seen.allocations.front(), "trellis::Shape::table");
  EXPECT_NEAR(static_cast<double>(seen.host_bytes), 1000 * (8 + 4 * 2), 256);
}

TEST(Tools, ACopyInOneLayoutIsOneTransfer) {
  const RaggedView<double**> a("a", varied_extents(), 3);
  const auto host = create_mirror(a);
  const Events seen = record([&] { deep_copy(Exec(), a, host); });
  EXPECT_EQ(seen.transfers, 1);
  EXPECT_EQ(seen.allocations, Names{});
}

TEST(Tools, MirroringHostDataOnAnInstanceFencesNothingElse) {
  const Exec exec;
  const auto host = from_vectors<RaggedView<double*, Kokkos::HostSpace>>("host", {{1, 2}, {3}});
  RaggedView<double*> mirror;
  EXPECT_FALSE(fences_everything(record([&] { mirror = create_mirror_view_and_copy(exec, host); })));
  EXPECT_EQ(to_vectors(mirror), (Lists{{1, 2}, {3}}));
}

TEST(Tools, CallsOnAnInstanceLabelTheirKernelsAndFenceNothingElse) {
  const Exec exec;
  const auto extents = on_device(varied_extents());
  const Kokkos::View<double*> sums("sums", extents.size());
  RaggedView<double**> a;
  RaggedView<double**, Right> b;
  const Events seen = record([&] {
    a = {Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, "a"), extents, extents};
    b = {Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, "b"), a.shape()};
    deep_copy(exec, a, 1.0);
    deep_copy(exec, b, a);
    axpy(exec, 1.0, a, b);
    reduce_blocks(exec, b, sums);
  });
  EXPECT_EQ(seen.kernels, (Names{"trellis::fill", "trellis::deep_copy", "trellis::axpy", "trellis::reduce_blocks"}));
  EXPECT_FALSE(fences_everything(seen));
  EXPECT_TRUE(fences_everything(record([&] { deep_copy(b, a); })));
}

}  // namespace
}  // namespace trellis::ragged_test
