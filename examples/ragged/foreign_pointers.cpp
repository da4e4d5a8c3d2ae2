// Memory that another library allocated: separate arrays, and a values-and-offsets pair. Nothing is copied to wrap
// them.
#include <memory>
#include <trellis/ragged/elementwise.hpp>
#include <trellis/ragged/for_each.hpp>
#include <trellis/ragged/foreign.hpp>
#include <trellis/ragged/norms.hpp>
#include <trellis/ragged/print.hpp>
#include <trellis/ragged/sort.hpp>
#include <vector>

#include "check.hpp"

struct Free {
  void operator()(double* array) const { Kokkos::kokkos_free(array); }
};

// Stands in for a batched BLAS routine: it sees raw device arrays only.
double sum_of_first_rows(double* const* matrices, const int* columns, const int* leading_dimensions, int count) {
  double total = 0;
  Kokkos::parallel_reduce(
      "first_rows", Kokkos::RangePolicy(0, count),
      KOKKOS_LAMBDA(int b, double& sum) {
        for (std::int64_t j = 0; j < columns[b]; ++j) sum += matrices[b][j * leading_dimensions[b]];
      },
      total);
  return total;
}

void example() {
  const Kokkos::DefaultExecutionSpace exec;
  const std::vector<int> sizes{3, 1, 2};
  std::vector<std::unique_ptr<double, Free>> arrays;
  std::vector<double*> pointers;
  for (const int size : sizes) {
    arrays.emplace_back(static_cast<double*>(Kokkos::kokkos_malloc(static_cast<std::size_t>(size) * sizeof(double))));
    pointers.push_back(arrays.back().get());
  }

  const trellis::RaggedView<double*, trellis::LayoutIndirect> p("p", pointers, sizes);
  trellis::for_each_element(
      "set", exec, p, KOKKOS_LAMBDA(std::int64_t i, int j) { p(i, j) = 10.0 * static_cast<double>(i + 1) - j; });
  trellis::sort_blocks(exec, p);
  std::cout << p;
  check(trellis::to_vectors(p) == std::vector<std::vector<double>>{{8, 9, 10}, {20}, {29, 30}},
        "one kernel wrote all the arrays, and each was sorted");

  const Kokkos::View<double*> values("values", 6);
  const auto rows = trellis::wrap_offsets(exec, values, std::vector<int>{0, 3, 4, 6});
  trellis::axpy(exec, 2.0, p, rows);
  check(rows.data() == values.data() && trellis::norm1(exec, rows) == 212, "the pair took part in an axpy");

  const auto batch = trellis::export_batch(exec, p);
  check(sum_of_first_rows(batch.pointers(), batch.columns.data(), batch.leading_dimensions.data(),
                          static_cast<int>(batch.count)) == 8 + 20 + 29,
        "the exported arrays describe the blocks");
}

int main(int argc, char** argv) { return run_example(argc, argv, example); }
