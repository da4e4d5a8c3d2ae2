// The container's algorithms beside the same work on a flat View, and beside CUB's segmented reduction.

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <string>
#include <trellis/ragged/deep_copy.hpp>
#include <trellis/ragged/elementwise.hpp>
#include <trellis/ragged/for_each.hpp>
#include <trellis/ragged/reduce.hpp>

#include "harness.hpp"
#include "shapes.hpp"
#include "space.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include <cub/device/device_segmented_reduce.cuh>
#endif

namespace trellis::bench::ragged {

using Flat = Kokkos::View<double*, Memory>;
using Lists = RaggedView<double*>;
using ColumnMajor = RaggedView<double**, Kokkos::LayoutLeft>;
using RowMajor = RaggedView<double**, Kokkos::LayoutRight>;

namespace {

void flat_axpy(const Flat& x, const Flat& y) {
  Kokkos::parallel_for("bench::axpy", Indices(0, x.size()), KOKKOS_LAMBDA(std::int64_t n) { y(n) += 2 * x(n); });
}

void flat_double(const Flat& x, const Flat& y) {
  Kokkos::parallel_for("bench::for_each", Indices(0, x.size()), KOKKOS_LAMBDA(std::int64_t n) { y(n) = 2 * x(n); });
}

void ragged_double(const Lists& x, const Lists& y) {
  for_each_element("bench::for_each", Exec(), y, KOKKOS_LAMBDA(std::int64_t b, int i) { y(b, i) = 2 * x(b, i); });
}

double flat_sum(const Flat& x) {
  double sum = 0;
  Kokkos::parallel_reduce(
      "bench::reduce", Indices(0, x.size()), KOKKOS_LAMBDA(std::int64_t n, double& part) { part += x(n); }, sum);
  return sum;
}

bool are_block_sums(const Flat& sums, const Shape<1>& shape) {
  std::int64_t wrong = 0;
  Kokkos::parallel_reduce(
      "bench::check", Indices(0, shape.num_blocks()),
      KOKKOS_LAMBDA(std::int64_t b, std::int64_t& count) {
        count += sums(b) == input_before(shape.offset(b + 1)) - input_before(shape.offset(b)) ? 0 : 1;
      },
      wrong);
  return wrong == 0;
}

bool is_transposed_input(const Flat& y, const Shape<2>& shape) {
  constexpr int sharers = 32;  // A block's rows are dealt out, or one thread would check half of `skewed`.
  std::int64_t wrong = 0;
  Kokkos::parallel_reduce(
      "bench::check", Indices(0, shape.num_blocks() * sharers),
      KOKKOS_LAMBDA(std::int64_t n, std::int64_t& count) {
        const std::int64_t first = shape.offset(n / sharers);
        const std::int64_t rows = shape.extent(n / sharers, 0);
        const std::int64_t columns = shape.extent(n / sharers, 1);
        for (std::int64_t i = n % sharers; i < rows; i += sharers) {
          for (std::int64_t j = 0; j < columns; ++j) {
            count += y(first + i * columns + j) == input_at(first + i + j * rows) ? 0 : 1;
          }
        }
      },
      wrong);
  return wrong == 0;
}

using RaggedWork = void (*)(const Lists& x, const Lists& y);
using FlatWork = void (*)(const Flat& x, const Flat& y);

/// Both kinds of work must turn y = -1 into y = slope * x + constant.
void add_pair(const std::string& op, const std::string& shape, double slope, double constant, RaggedWork on_ragged,
              FlatWork on_flat) {
  for (const bool ours : {true, false}) {
    add_benchmark(detail::concatenate(op, "/", shape, ours ? "/trellis" : "/flat"), [=](Run& run) {
      const auto& data = operands<Lists>(shape);
      const Flat x = data.x.values();
      const Flat y = data.y.values();
      run.time([&] { ours ? on_ragged(data.x, data.y) : on_flat(x, y); }, [&] { Kokkos::deep_copy(y, -1.0); });
      run.require(is_affine_in_input(y, slope, constant), "an element is wrong");
    });
  }
}

#ifdef KOKKOS_ENABLE_CUDA
/// CUB gets 32-bit offsets, its fastest, and its workspace outside the timer.
void reduce_with_cub(Run& run, const Lists& x) {
  const Shape<1> shape = x.shape();
  const auto offsets = uninitialized<int>("offsets", shape.num_blocks() + 1);
  Kokkos::parallel_for(
      "bench::offsets", Indices(0, offsets.size()),
      KOKKOS_LAMBDA(std::int64_t b) { offsets(b) = static_cast<int>(shape.offset(b)); });
  const Flat sums("sums", shape.num_blocks());
  Kokkos::View<char*> workspace;
  std::size_t bytes = 0;
  const auto reduce = [&] {
    return cub::DeviceSegmentedReduce::Sum(workspace.data(), bytes, x.data(), sums.data(), shape.num_blocks(),
                                           offsets.data(), offsets.data() + 1, Exec().cuda_stream());
  };
  run.require(reduce() == cudaSuccess, "CUB could not size its workspace");
  workspace = uninitialized<char>("workspace", static_cast<std::int64_t>(bytes) + 1);
  run.time([&] { run.require(reduce() == cudaSuccess, "CUB failed"); });
  run.require(are_block_sums(sums, shape), "a block's sum is wrong");
}
#endif

void add_reduce(const std::string& shape) {
  add_benchmark("reduce/" + shape + "/trellis", [=](Run& run) {
    const Lists& x = operands<Lists>(shape).x;
    const Flat sums("sums", x.num_blocks());
    run.time([&] { reduce_blocks(Exec(), x, sums); });
    run.require(are_block_sums(sums, x.shape()), "a block's sum is wrong");
  });
  add_benchmark("reduce/" + shape + "/flat", [=](Run& run) {
    const Lists& x = operands<Lists>(shape).x;
    double sum = 0;
    run.time([&] { sum = flat_sum(x.values()); });
    run.require(sum == input_before(x.size()), "the sum is wrong");
  });
#ifdef KOKKOS_ENABLE_CUDA
  add_benchmark("reduce/" + shape + "/cub", [=](Run& run) { reduce_with_cub(run, operands<Lists>(shape).x); });
#endif
}

void add_relayout(const std::string& shape) {
  add_benchmark("relayout/" + shape + "/trellis", [=](Run& run) {
    const auto& data = operands<ColumnMajor, RowMajor>(shape);
    run.time([&] { trellis::deep_copy(Exec(), data.y, data.x); });
    run.require(is_transposed_input(data.y.values(), data.y.shape()), "an element is wrong");
  });
  add_benchmark("relayout/" + shape + "/flat", [=](Run& run) {
    const auto& data = operands<ColumnMajor, RowMajor>(shape);
    run.time([&] { Kokkos::deep_copy(Exec(), data.y.values(), data.x.values()); });
    run.require(is_affine_in_input(data.y.values(), 1), "an element is wrong");
  });
}

void add_algorithms() {
  for (const char* const shape : {"uniform", "mixed", "skewed"}) {
    add_pair(
        "copy", shape, 1, 0, [](const Lists& x, const Lists& y) { trellis::deep_copy(Exec(), y, x); },
        [](const Flat& x, const Flat& y) { Kokkos::deep_copy(Exec(), y, x); });
    add_pair(
        "fill", shape, 0, 3, [](const Lists&, const Lists& y) { trellis::fill(Exec(), y, 3.0); },
        [](const Flat&, const Flat& y) { Kokkos::deep_copy(Exec(), y, 3.0); });
    add_pair("axpy", shape, 2, -1, [](const Lists& x, const Lists& y) { axpy(Exec(), 2.0, x, y); }, flat_axpy);
    add_pair("for_each", shape, 2, 0, ragged_double, flat_double);
    add_reduce(shape);
    add_relayout(shape);
  }
}

const Suite algorithms(add_algorithms);

}  // namespace
}  // namespace trellis::bench::ragged
