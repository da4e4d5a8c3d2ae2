// The array kernels of a structured-grid code, on three grid blocks of different sizes with a layer of ghost cells.
#include <trellis/ragged/compare.hpp>
#include <trellis/ragged/deep_copy.hpp>
#include <trellis/ragged/elementwise.hpp>
#include <trellis/ragged/for_each.hpp>
#include <trellis/ragged/norms.hpp>
#include <vector>

#include "check.hpp"

constexpr int variables = 4;

// Both are indexed (block, i, j, variable).
using PointMajor = trellis::RaggedView<double** [variables], Kokkos::LayoutRight>;
using VariableMajor = trellis::RaggedView<double** [variables], Kokkos::LayoutLeft>;

void example() {
  const Kokkos::DefaultExecutionSpace exec;
  const std::vector<int> ni{6, 40, 3};
  const std::vector<int> nj{5, 17, 90};
  const PointMajor u("u", ni, nj);
  const PointMajor rhs("rhs", u.shape());
  const trellis::RaggedView<double**> inverse_volume("inverse_volume", u.shape());
  const Kokkos::View<double*> time_step("time_step", ni.size());

  trellis::for_each_element(
      "geometry", exec, inverse_volume, KOKKOS_LAMBDA(std::int64_t b, int i, int j) {
        inverse_volume(b, i, j) = i + j;
        if (i == 0 && j == 0) time_step(b) = 0.25 * static_cast<double>(b + 1);
      });

  // u = 2 + 0.5 * time_step * inverse_volume * 2
  trellis::fill(exec, u, 2.0);
  trellis::deep_copy(exec, rhs, u);
  trellis::scale_points(exec, rhs, inverse_volume);
  trellis::scale_blocks(exec, rhs, time_step);
  trellis::axpy(exec, 0.5, rhs, u);

  double expected = 0;
  for (std::size_t b = 0; b < ni.size(); ++b) {
    for (int i = 1; i < ni[b] - 1; ++i) {
      for (int j = 1; j < nj[b] - 1; ++j) {
        const double value = 2 + 0.25 * static_cast<double>(b + 1) * (i + j);
        expected += variables * value * value;
      }
    }
  }
  check(trellis::sum_of_squares(exec, u, {1, 1, 0}) == expected, "the sum of squares leaves out the ghost cells");

  const VariableMajor v("v", u.shape());
  trellis::deep_copy(exec, v, u);
  check(trellis::compare(exec, u, v).ok(), "variable-major storage holds the same values");

  Kokkos::deep_copy(exec, Kokkos::subview(v.block(1), 30, 2, 3), 0.0);
  const auto found = trellis::compare(exec, u, v, {.absolute = 1e-12, .relative = 1e-12});
  check(found.mismatches == 1 && found.largest_difference == 18 && found.block == 1 &&
            found.index == trellis::IndexArray<int, 3>{30, 2, 3},
        "a changed value is found at its logical index");
}

int main(int argc, char** argv) { return run_example(argc, argv, example); }
