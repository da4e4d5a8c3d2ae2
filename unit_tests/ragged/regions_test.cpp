// Every call on ragged views that launches, allocates, copies or fences is a region for Kokkos Tools.
#include "regions.hpp"

#include <sstream>
#include <trellis/ragged.hpp>

#include "samples.hpp"

namespace trellis::ragged_test {

template <class Space>
struct Pair {
  Kokkos::View<double*, Space> plain;
  RaggedView<double*, Space> ragged;
  static constexpr auto members() { return std::tuple(&Pair::plain, &Pair::ragged); }
};

struct One {
  template <class... Arguments>
  KOKKOS_FUNCTION double operator()(const Arguments&...) const {
    return 1;
  }
};

namespace {

using test::expect_regions;
using View = RaggedView<double*>;
using Indirect = RaggedView<double*, LayoutIndirect>;

struct Regions : testing::Test {
  const Exec exec{};
  const Kokkos::HostSpace host{};
  const std::vector<int> sizes{2, 1};
  const Kokkos::View<int*> listed = on_device(sizes);
  const View a{"a", sizes};
  const View b{"b", sizes};
  const View other{"other", std::vector<int>{1, 2}};
  const View::unmanaged_type borrowed = a;
  const std::vector<double*> pointers{a.data(), a.data() + 2};
  const Kokkos::View<double*> each{"each", 2};
  const Kokkos::View<double**> padded{"padded", 2, 2};
  Pair<Memory> pair{each, a};
  View changed{"changed", sizes};
  RaggedView<int*> buckets;
  RaggedView<double*> items;
};

TEST_F(Regions, HoldConstructorsAndCopies) {
  expect_regions({
      {"Shape", [&] { Shape<1>(exec, listed); }},
      {"Shape", [&] { Shape<1, Outer<2>>(exec, {{1, 2}}, sizes); }},
      {"Shape", [&] { Shape<1>(exec, borrowed.shape()); }},
      {"Shape", [&] { (void)Shape<1>(borrowed.shape()); }},
      {"RaggedView", [&] { View("c", a.shape()); }},
      {"RaggedView", [&] { View("c", listed); }},
      {"RaggedView", [&] { Indirect("c", pointers, a.shape()); }},
      {"RaggedView", [&] { Indirect("c", pointers, listed); }},
      {"deep_copy", [&] { deep_copy(exec, a, b); }},
      {"deep_copy", [&] { deep_copy(a, b); }},
      {"deep_copy", [&] { deep_copy(exec, a, 1.0); }},
      {"deep_copy", [&] { deep_copy(a, 1.0); }},
      {"deep_copy", [&] { deep_copy(exec, pair, pair); }},
      {"deep_copy", [&] { deep_copy(pair, pair); }},
      {"create_mirror", [&] { create_mirror(a); }},
      {"create_mirror", [&] { create_mirror(pair); }},
      {"create_mirror_view", [&] { create_mirror_view(View::const_type(a)); }},
      {"create_mirror_view", [&] { create_mirror_view(pair); }},
      {"create_mirror_view_and_copy", [&] { create_mirror_view_and_copy(host, View::const_type(a)); }},
      {"create_mirror_view_and_copy", [&] { create_mirror_view_and_copy(exec, View::const_type(a)); }},
      {"create_mirror_view_and_copy", [&] { create_mirror_view_and_copy(host, pair); }},
      {"resize", [&] { resize(changed, other.shape()); }},
      {"resize", [&] { resize(exec, changed, listed); }},
      {"realloc", [&] { trellis::realloc(changed, other.shape()); }},
      {"realloc", [&] { trellis::realloc(exec, changed, listed); }},
      {"from_vectors", [&] { from_vectors<View>("c", {{1}, {2, 3}}); }},
      {"to_vectors", [&] { to_vectors(a); }},
      {"operator<<", [&] { std::ostringstream() << a; }},
      {"to_padded", [&] { to_padded(exec, a); }},
      {"copy_to_padded", [&] { copy_to_padded(exec, padded, a); }},
      {"copy_from_padded", [&] { copy_from_padded(exec, a, padded); }},
      {"wrap_offsets", [&] { wrap_offsets(exec, each, std::vector<int>{0, 0, 2}); }},
      {"fetch_pointers", [&] { fetch_pointers<Kokkos::HostSpace>(exec, pointers.data(), 2); }},
      {"export_batch", [&] { export_batch(exec, a); }},
  });
}

TEST_F(Regions, HoldAlgorithms) {
  expect_regions({
      {"fill", [&] { fill(exec, a, 1e-200); }},
      {"norm2", [&] { (void)norm2(exec, a); }},
      {"norm1", [&] { (void)norm1(exec, a); }},
      {"norm_inf", [&] { (void)norm_inf(exec, a); }},
      {"dot", [&] { (void)dot(exec, a, b); }},
      {"sum_of_squares", [&] { (void)sum_of_squares(exec, a); }},
      {"sum_of_squares", [&] { (void)sum_of_squares(exec, a, {1}); }},
      {"compare", [&] { (void)compare(exec, a, b); }},
      {"axpy", [&] { axpy(exec, 2.0, a, b); }},
      {"scale", [&] { scale(exec, a, 2.0); }},
      {"scale_blocks", [&] { scale_blocks(exec, a, each); }},
      {"scale_points", [&] { scale_points(exec, a, b); }},
      {"for_each_element", [&] { for_each_element("mine", exec, a, One()); }},
      {"for_each_block", [&] { for_each_block("mine", exec, a, One()); }},
      {"reduce_blocks", [&] { reduce_blocks(exec, a, each); }},
      {"transform_reduce_blocks", [&] { transform_reduce_blocks("mine", exec, a, each, One()); }},
      {"transform_reduce", [&] { (void)transform_reduce("mine", exec, a, One()); }},
      {"inclusive_scan_blocks", [&] { inclusive_scan_blocks(exec, a, b); }},
      {"exclusive_scan_blocks", [&] { exclusive_scan_blocks(exec, a, b); }},
      {"sort_blocks", [&] { sort_blocks(exec, a); }},
      {"fill_buckets", [&] { fill_buckets(exec, buckets, {{3}}, listed); }},
      {"fill_buckets", [&] { fill_buckets(exec, items, {{3}}, listed, each); }},
  });
}

TEST_F(Regions, CloseWhenTheCallThrows) {
  expect_regions(
      {
          {"RaggedView", [&] { View("c", std::vector<int>{-1}); }},
          {"deep_copy", [&] { deep_copy(a, other); }},
          {"resize", [&] { resize(changed, std::vector<int>{-1}); }},
          {"compare", [&] { (void)compare(exec, a, other); }},
          {"fill_buckets", [&] { fill_buckets(exec, items, {{2}}, listed, each); }},
      },
      true);
}

}  // namespace
}  // namespace trellis::ragged_test
