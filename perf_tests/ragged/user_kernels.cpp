// What the container costs or gains in the user's own code: indexing beside hand-written offsets, interleaved beside
// packed storage for a thread per block, and construction beside a View of Views.

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <string>
#include <trellis/ragged/view.hpp>
#include <vector>

#include "harness.hpp"
#include "shapes.hpp"
#include "space.hpp"

namespace trellis::bench::ragged {
namespace {

// Every kernel computes y = 2 x with a thread for each block.

void double_by_index(const RaggedView<double*>& x, const RaggedView<double*>& y) {
  Kokkos::parallel_for(
      "bench::index", Indices(0, x.num_blocks()), KOKKOS_LAMBDA(std::int64_t b) {
        const int size = x.extent(b, 0);
        for (int i = 0; i < size; ++i) y(b, i) = 2 * x(b, i);
      });
}

template <class Layout>
void double_by_index(const RaggedView<double**, Layout>& x, const RaggedView<double**, Layout>& y) {
  Kokkos::parallel_for(
      "bench::index", Indices(0, x.num_blocks()), KOKKOS_LAMBDA(std::int64_t b) {
        const int rows = x.extent(b, 0);
        const int columns = x.extent(b, 1);
        for (int j = 0; j < columns; ++j) {
          for (int i = 0; i < rows; ++i) y(b, i, j) = 2 * x(b, i, j);
        }
      });
}

void double_by_offsets(const double* x, double* y, std::int64_t blocks, const std::int64_t* offsets) {
  Kokkos::parallel_for(
      "bench::offsets", Indices(0, blocks), KOKKOS_LAMBDA(std::int64_t b) {
        const auto size = static_cast<int>(offsets[b + 1] - offsets[b]);
        for (int i = 0; i < size; ++i) y[offsets[b] + i] = 2 * x[offsets[b] + i];
      });
}

void double_by_offsets(const double* x, double* y, std::int64_t blocks, const std::int64_t* offsets,
                       const int* extents) {
  Kokkos::parallel_for(
      "bench::offsets", Indices(0, blocks), KOKKOS_LAMBDA(std::int64_t b) {
        const int rows = extents[2 * b];
        const int columns = extents[2 * b + 1];
        for (int j = 0; j < columns; ++j) {
          const std::int64_t column = offsets[b] + std::int64_t{j} * rows;
          for (int i = 0; i < rows; ++i) y[column + i] = 2 * x[column + i];
        }
      });
}

template <class View>
void add_index(const std::string& op) {
  for (const bool ours : {true, false}) {
    add_benchmark(op + (ours ? "/mixed/trellis" : "/mixed/offsets"), [=](Run& run) {
      const auto& data = operands<View>("mixed");
      const auto& map = data.x.shape().impl_map();
      run.time([&] {
        if (ours) return double_by_index(data.x, data.y);
        if constexpr (View::block_rank == 1) {
          double_by_offsets(data.x.data(), data.y.data(), map.num_blocks, map.offsets);
        } else {
          double_by_offsets(data.x.data(), data.y.data(), map.num_blocks, map.offsets, map.extents);
        }
      });
      run.require(is_affine_in_input(data.y.values(), 2), "an element is wrong");
    });
  }
}

template <class Layout>
void add_thread_per_block(int n, const std::string& who) {
  add_benchmark(detail::concatenate("thread_per_block/", n, "x", n, "/", who), [=](Run& run) {
    constexpr int lanes = LayoutInterleaved::group_size;
    const std::int64_t groups = wanted_elements() / (std::int64_t{n} * n * lanes);
    const Operands<RaggedView<double**, Layout>> data(Shape<2>::uniform(groups * lanes, n, n));
    run.time([&] { double_by_index(data.x, data.y); });
    run.require(is_affine_in_input(data.y.values(), 2), "an element is wrong");
  });
}

std::vector<int> sizes_to_build() {
  std::vector<int> sizes(settings().quick ? 100 : 100'000);
  for (std::size_t b = 0; b < sizes.size(); ++b) sizes[b] = 1 + static_cast<int>(b % 15);
  return sizes;
}

/// Both leave zeroed blocks that a kernel can index. Freeing them is not timed.
void add_build() {
  add_benchmark("build/blocks/trellis", [](Run& run) {
    const std::vector<int> sizes = sizes_to_build();
    RaggedView<double*> built;
    run.time([&] { built = {"built", sizes}; }, [&] { built = {}; });
    run.require(built.extent(built.num_blocks() - 1, 0) == sizes.back() && is_affine_in_input(built.values(), 0),
                "the blocks are wrong");
  });
  add_benchmark("build/blocks/view_of_views", [](Run& run) {
    using Inner = Kokkos::View<double*, Memory>;
    const std::vector<int> sizes = sizes_to_build();
    std::vector<Inner> owners;
    Kokkos::View<unsigned char*, Memory> outer;
    const auto build = [&] {
      owners.reserve(sizes.size());
      for (const int size : sizes) owners.emplace_back("inner", size);
      outer = uninitialized<unsigned char>("outer", static_cast<std::int64_t>(owners.size() * sizeof(Inner)));
      Kokkos::deep_copy(outer, Kokkos::View<unsigned char*, Kokkos::HostSpace>(
                                   reinterpret_cast<unsigned char*>(owners.data()), outer.size()));
    };
    // On a GPU it takes seconds, nearly all in the driver's allocator.
    if (on_gpu) {
      run.time_once(build);
    } else {
      run.time(build, [&] { owners.clear(); });
    }
    run.require(owners.back().extent_int(0) == sizes.back() && is_affine_in_input(owners.back(), 0),
                "the blocks are wrong");
  });
}

void add_user_kernels() {
  add_index<RaggedView<double*>>("index");
  add_index<RaggedView<double**, Kokkos::LayoutLeft>>("index2");
  for (const int n : {3, 8}) {
    add_thread_per_block<LayoutInterleaved>(n, "trellis");
    add_thread_per_block<Kokkos::LayoutLeft>(n, "packed");
  }
  add_build();
}

const Suite user_kernels(add_user_kernels);

}  // namespace
}  // namespace trellis::bench::ragged
