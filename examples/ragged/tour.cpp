// A first look at ragged views: making them, looping over them, and sharing a shape.
#include <trellis/ragged.hpp>
#include <vector>

#include "check.hpp"

void blocks_and_loops() {
  const Kokkos::DefaultExecutionSpace exec;
  const std::vector<int> n{3, 5, 0, 2};
  const trellis::RaggedView<double**> a("a", n, n);

  trellis::for_each_element("identity", exec, a, KOKKOS_LAMBDA(std::int64_t b, int i, int j) { a(b, i, j) = i == j; });

  const auto host = trellis::create_mirror_view_and_copy(Kokkos::HostSpace(), a);
  const auto second = host.block(1);
  check(second.extent(0) == 5 && second(4, 4) == 1 && second(4, 3) == 0, "the second block is an identity");

  trellis::for_each_block(
      "double the diagonal", exec, a, KOKKOS_LAMBDA(const trellis::TeamMember<>& team, std::int64_t b) {
        const auto block = a.block(b);
        Kokkos::parallel_for(Kokkos::TeamVectorRange(team, block.extent_int(0)), [&](int i) { block(i, i) *= 2; });
      });
  check(trellis::norm1(exec, a) == 20, "a team doubled each diagonal");
}

void shapes() {
  const Kokkos::DefaultExecutionSpace exec;
  const std::vector<int> rows{3, 1}, columns{2, 4}, flat_counts{1, 0, 2, 0, 3, 1};
  const trellis::Shape<2> shape(exec, rows, columns);
  const trellis::RaggedView<double**> x("x", shape), y("y", shape);
  const auto equal = trellis::Shape<2>::uniform(1000, 4, 4);
  const trellis::Shape<1, trellis::Outer<2>> grid(exec, {2, 3}, flat_counts);
  check(x.size() == 10 && x.shape().offsets_data() == y.shape().offsets_data(), "two views share one table");
  check(equal.size() == 16000 && equal.offsets_data() == nullptr, "equal blocks need no table");
  check(grid.num_blocks() == 6 && grid.size() == 7, "a grid takes its extents from a flat list");
}

void example() {
  blocks_and_loops();
  shapes();
}

int main(int argc, char** argv) { return run_example(argc, argv, example); }
