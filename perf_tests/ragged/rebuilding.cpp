// What a code does every step, beside what its author would write instead: a view from counts, sorting particles into
// buckets, and sorting each block.

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdint>
#include <numeric>
#include <string>
#include <trellis/ragged/buckets.hpp>
#include <trellis/ragged/foreign.hpp>
#include <trellis/ragged/sort.hpp>
#include <vector>

#include "harness.hpp"
#include "space.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include <cub/device/device_segmented_sort.cuh>
#endif

namespace trellis::bench::rebuilding {

using Ints = Kokkos::View<int*>;
using Offsets = Kokkos::View<std::int64_t*>;
using Doubles = Kokkos::View<double*>;

namespace {

struct Size {
  std::string name;
  std::int64_t blocks;
  int mean;  ///< Elements in a block.
};

/// Uniform in [0, end).
template <class T>
Kokkos::View<T*> drawn(std::int64_t count, std::int64_t end) {
  const auto list = uninitialized<T>("bench::drawn", count);
  Kokkos::parallel_for(
      "bench::draw", Indices(0, count), KOKKOS_LAMBDA(std::int64_t k) {
        auto z = static_cast<std::uint64_t>(k + 1) * 0x9e3779b97f4a7c15U;
        z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
        list(k) = static_cast<T>((z ^ (z >> 27)) % static_cast<std::uint64_t>(end));
      });
  return list;
}

std::int64_t scan_counts(const Ints& counts, const Offsets& offsets) {
  const auto blocks = static_cast<std::int64_t>(counts.size());
  std::int64_t total = 0;
  Kokkos::parallel_scan(
      "bench::scan", Indices(0, blocks + 1),
      KOKKOS_LAMBDA(std::int64_t b, std::int64_t& sum, bool is_final) {
        if (is_final) offsets(b) = sum;
        sum += b < blocks ? counts(b) : 0;
      },
      total);
  return total;
}

bool has_offsets(const Shape<1>& shape, const Offsets& offsets) {
  std::int64_t wrong = 0;
  Kokkos::parallel_reduce(
      "bench::check", Indices(0, shape.num_blocks() + 1),
      KOKKOS_LAMBDA(std::int64_t b, std::int64_t& count) { count += shape.offset(b) == offsets(b) ? 0 : 1; }, wrong);
  return wrong == 0;
}

/// Both allocate offsets and zeroed values, and free the last ones.
void build(Run& run, const Size& size, bool ours) {
  const Ints counts = drawn<int>(size.blocks, 2 * size.mean + 1);
  RaggedView<double*> view;
  Offsets offsets;
  Doubles values;
  const auto by_trellis = [&] { view = RaggedView<double*>(Kokkos::view_alloc(Exec(), "bench::view"), counts); };
  const auto by_hand = [&] {
    offsets = uninitialized<std::int64_t>("bench::offsets", size.blocks + 1);
    values =
        Doubles(Kokkos::view_alloc(Exec(), "bench::values"), static_cast<std::size_t>(scan_counts(counts, offsets)));
  };
  ours ? run.time(by_trellis) : run.time(by_hand);
  ours ? by_hand() : by_trellis();
  run.require(has_offsets(view.shape(), offsets) && view.size() == std::ssize(values), "an offset is wrong");
}

/// Count, scan and fill, in arrays that it keeps. On a GPU the order within a bucket is whatever the atomics give.
struct PlainSort {
  Ints counts;
  Offsets offsets;
  Ints particles;

  void with_atomics(const Ints& cells) const {
    const PlainSort to = *this;
    Kokkos::deep_copy(Exec(), counts, 0);
    Kokkos::parallel_for(
        "bench::count", Indices(0, std::ssize(cells)),
        KOKKOS_LAMBDA(std::int64_t p) { Kokkos::atomic_inc(&to.counts(cells(p))); });
    scan_counts(counts, offsets);
    Kokkos::parallel_for(
        "bench::fill", Indices(0, std::ssize(cells)), KOKKOS_LAMBDA(std::int64_t p) {
          to.particles(to.offsets(cells(p) + 1) - Kokkos::atomic_fetch_sub(&to.counts(cells(p)), 1)) =
              static_cast<int>(p);
        });
  }

  void serially(const Ints& cells) const {
    int* const next = counts.data();
    const int* const cell = cells.data();
    const int count = cells.extent_int(0);
    std::fill_n(next, counts.size(), 0);
    for (int p = 0; p < count; ++p) ++next[cell[p]];
    std::exclusive_scan(next, next + counts.size(), next, 0);
    *std::copy_n(next, counts.size(), offsets.data()) = count;
    int* const sorted = particles.data();
    for (int p = 0; p < count; ++p) sorted[next[cell[p]]++] = p;
  }
};

/// Each bucket holds particles of its cell, and their numbers add up.
bool are_binned(const RaggedView<int*>& buckets, const Ints& cells) {
  std::int64_t sum = 0;
  Kokkos::parallel_reduce(
      "bench::check", Indices(0, buckets.num_blocks()),
      KOKKOS_LAMBDA(std::int64_t b, std::int64_t& part) {
        for (int k = 0; k < buckets.extent(b, 0); ++k) part += cells(buckets(b, k)) == b ? buckets(b, k) + 1 : 0;
      },
      sum);
  return sum == std::ssize(cells) * (std::ssize(cells) + 1) / 2;
}

void rebin(Run& run, const Size& size, bool ours, const BucketOptions& options = {}) {
  const Ints cells = drawn<int>(size.blocks * size.mean, size.blocks);
  RaggedView<int*> buckets;
  if (ours) {
    run.time([&] { fill_buckets(Exec(), buckets, {size.blocks}, cells, options); });
  } else {
    const PlainSort sort{uninitialized<int>("bench::counts", size.blocks),
                         uninitialized<std::int64_t>("bench::offsets", size.blocks + 1),
                         uninitialized<int>("bench::particles", std::ssize(cells))};
    run.time([&] { on_gpu ? sort.with_atomics(cells) : sort.serially(cells); });
    buckets = wrap_offsets(Exec(), sort.particles, sort.offsets);
  }
  run.require(are_binned(buckets, cells), "a particle is in the wrong bucket");
}

/// The blocks of `sorted` ascend, and have the sums of those of `given`, whose values are integers.
bool is_sorted_from(const RaggedView<double*>& sorted, const Doubles& given) {
  std::int64_t wrong = 0;
  Kokkos::parallel_reduce(
      "bench::check", Indices(0, sorted.num_blocks()),
      KOKKOS_LAMBDA(std::int64_t b, std::int64_t& count) {
        double difference = 0;
        for (int k = 0; k < sorted.extent(b, 0); ++k) {
          difference += sorted(b, k) - given(sorted.shape().offset(b) + k);
          count += k > 0 && sorted(b, k) < sorted(b, k - 1) ? 1 : 0;
        }
        count += difference == 0 ? 0 : 1;
      },
      wrong);
  return wrong == 0;
}

#ifdef KOKKOS_ENABLE_CUDA
/// CUB sorts out of place, and gets 32-bit offsets and its workspace outside the timer.
void sort_with_cub(Run& run, const RaggedView<double*>& lists, const Doubles& given) {
  const Shape<1> shape = lists.shape();
  const auto offsets = uninitialized<int>("bench::offsets", shape.num_blocks() + 1);
  Kokkos::parallel_for(
      "bench::offsets", Indices(0, std::ssize(offsets)),
      KOKKOS_LAMBDA(std::int64_t b) { offsets(b) = static_cast<int>(shape.offset(b)); });
  Kokkos::View<char*> workspace;
  std::size_t bytes = 0;
  const auto sort = [&] {
    return cub::DeviceSegmentedSort::SortKeys(workspace.data(), bytes, given.data(), lists.data(),
                                              static_cast<int>(lists.size()), static_cast<int>(shape.num_blocks()),
                                              offsets.data(), offsets.data() + 1, Exec().cuda_stream());
  };
  run.require(sort() == cudaSuccess, "CUB could not size its workspace");
  workspace = uninitialized<char>("bench::workspace", static_cast<std::int64_t>(bytes) + 1);
  run.time([&] { run.require(sort() == cudaSuccess, "CUB failed"); });
}
#endif

void sort(Run& run, const Size& size, [[maybe_unused]] bool ours) {
  const RaggedView<double*> lists("bench::lists", drawn<int>(size.blocks, 2 * size.mean + 1));
  const Doubles given = drawn<double>(lists.size(), 1 << 30);
  if (ours) run.time([&] { sort_blocks(Exec(), lists); }, [&] { Kokkos::deep_copy(lists.values(), given); });
#ifdef KOKKOS_ENABLE_CUDA
  if (!ours) sort_with_cub(run, lists, given);
#endif
  run.require(is_sorted_from(lists, given), "a block is not sorted");
}

void add_rebuilding() {
  std::vector<Size> sizes{{"64k", 1 << 16, 16}, {"1m", 1 << 20, 8}};
  if (on_gpu) sizes.insert(sizes.end(), {{"8m", 1 << 23, 2}, {"64k-long", 1 << 16, 200}});
  for (Size& size : sizes) {
    if (settings().quick) size.blocks = 500;
    for (const bool ours : {true, false}) {
      const auto name = [&](const char* op, const char* peer) {
        return detail::concatenate(op, "/", size.name, "/", ours ? "trellis" : peer);
      };
      add_benchmark(name("build", "kokkos"), [=](Run& run) { build(run, size, ours); });
      add_benchmark(name("rebin", "plain"), [=](Run& run) { rebin(run, size, ours); });
      if (on_gpu)
        add_benchmark(name("rebin-any-order", "plain"), [=](Run& run) { rebin(run, size, ours, {.any_order = true}); });
#ifndef KOKKOS_ENABLE_CUDA
      if (!ours) continue;
#endif
      add_benchmark(name("sort", "cub"), [=](Run& run) { sort(run, size, ours); });
    }
  }
}

const Suite suite(add_rebuilding);

}  // namespace
}  // namespace trellis::bench::rebuilding
