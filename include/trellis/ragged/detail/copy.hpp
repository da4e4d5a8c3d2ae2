// Copies between two views of equal shape in any layouts, within reach of one execution space.
//
// Between column-major and row-major blocks the copy is a transpose of each plane spanned by the `written` dimension
// (fastest in the destination) and the `read` dimension (fastest in the source). Large planes go tile by tile, so that
// both sides use whole cache lines.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <trellis/ragged/detail/indices.hpp>
#include <trellis/ragged/detail/spans.hpp>
#include <trellis/ragged/detail/transpose_matrices.hpp>
#include <trellis/ragged/detail/traverse.hpp>
#include <trellis/ragged/detail/zip.hpp>
#include <type_traits>

namespace trellis::detail {

template <class To, class From>
struct TransposeByThread {
  using Form = typename To::Form;
  using Indices = typename Form::Indices;
  using T = typename To::value_type;
  static constexpr int written = dimension_by_speed<typename To::layout, Form::rank>(0);
  static constexpr int read = Form::rank - 1 - written;
  /// A block or a tile of this size stays in the first levels of cache.
  static constexpr int tile_written = 64;
  static constexpr int tile_read = 128;
  /// How far ahead small blocks ask for memory: their bookkeeping keeps the processor from running that far ahead.
  static constexpr int ahead = 128;
  /// Elements in a cache line.
  static constexpr int line = sizeof(T) < 64 ? static_cast<int>(64 / sizeof(T)) : 1;

  Spans<Form::ragged_rank> spans;
  To to;
  From from;

  KOKKOS_FUNCTION void operator()(std::int64_t span) const {
    const Cursor first = spans.cursor(span);
    const Cursor last = spans.cursor(span + 1);
    std::int64_t begin = first.position - spans.start(first.block);
    for (std::int64_t block = first.block; block < last.block; ++block) {
      if (begin == 0) block = copy_small_blocks(block, last.block);
      if (block < last.block) copy_large(block, begin, spans.shape.block_size(block) * Form::fixed_size);
      begin = 0;
    }
    const std::int64_t rest = last.position - spans.start(last.block);
    if (begin < rest) copy_large(last.block, begin, rest);
  }

  /// Copies blocks from `block` on, and returns the first that is larger than a tile, or `limit`. Tiny blocks leave no
  /// time to look up offsets or to reload registers, so the loop steps pointers and is compiled on its own.
  [[gnu::noinline]] KOKKOS_FUNCTION std::int64_t copy_small_blocks(std::int64_t block, std::int64_t limit) const {
    const auto shape = spans.shape;
    T* out = to.placement.block(shape, block).start;
    const T* in = from.placement.block(shape, block).start;
    for (; block < limit; ++block) {
      const Indices extents = Form::extents(shape, block);
      const std::int64_t size =
          Form::rank == 2 ? std::int64_t{extents[0]} * extents[1] : shape.block_size(block) * Form::fixed_size;
      if (size > std::int64_t{tile_written} * tile_read) break;
      if constexpr (!PackedLayout<typename To::layout>) out = to.placement.block(shape, block).start;
      if constexpr (!PackedLayout<typename From::layout>) in = from.placement.block(shape, block).start;
      for (std::int64_t i = 0; i < size; i += line) {
        KOKKOS_IF_ON_HOST((__builtin_prefetch(in + ahead + i); __builtin_prefetch(out + ahead + i, 1);))
      }
      if constexpr (Form::rank == 2) {
        copy_matrix(out, in, size, extents[read]);
      } else if (size > 0) {
        copy_box(to.placement.block(shape, block), from.placement.block(shape, block), Indices{}, extents, false);
      }
      out += size;
      in += size;
    }
    return block;
  }

  /// Written without trip counts, which would have the compiler set up vector loops that cost more than the copying.
  KOKKOS_FORCEINLINE_FUNCTION static void copy_matrix(T* out, const T* in, std::int64_t size, std::int64_t stride) {
    if (size == 0) return;
    for (std::int64_t first = 0; first < stride; ++first) {
      for (std::int64_t next = first; next < size; next += stride) *out++ = in[next];
    }
  }

  /// A tile's runs are too short for the processor to foresee. Each row asks for a later row of the destination, and
  /// for its share of the next tile of the source.
  [[gnu::always_inline]] static void prefetch(const T* out, std::int64_t out_stride, const T* tile,
                                              std::int64_t in_stride, int row, int width) {
    constexpr int rows_ahead = 4;
    for (int i = 0; i < width; i += line) __builtin_prefetch(out + rows_ahead * out_stride + i, 1);
    for (int next = row * width; next < (row + 1) * width; next += line) {
      __builtin_prefetch(tile + tile_read + next % tile_read + next / tile_read * in_stride, 0, 2);
    }
  }

  /// The elements with indices in [low, high).
  KOKKOS_FORCEINLINE_FUNCTION static void copy_box(const StridedBlock<T, Form>& target,
                                                   const StridedBlock<const T, Form>& source, const Indices& low,
                                                   const Indices& high, bool tile_follows) {
    Indices planes{};
    std::int64_t count = 1;
    for (int r = 0; r < Form::rank; ++r) {
      planes[r] = r == written || r == read ? 1 : high[r] - low[r];
      count *= planes[r];
    }
    for (std::int64_t plane = 0; plane < count; ++plane) {
      Indices corner = indices_at<typename To::layout>(planes, plane);
      for (int r = 0; r < Form::rank; ++r) corner[r] += low[r];
      for (; corner[read] < high[read]; ++corner[read]) {
        T* const out = &target[corner];
        const T* const in = &source[corner];
        const std::int64_t stride = source.strides[written];
        const int width = high[written] - low[written];
        if (tile_follows) {
          [[maybe_unused]] const int row = corner[read] - low[read];
          KOKKOS_IF_ON_HOST((prefetch(out, target.strides[read], in - row, stride, row, width);))
        }
        for (int i = 0; i < width; ++i) out[i] = in[i * stride];
      }
    }
  }

  /// The share [begin, end) of a block is taken as a slab of its longest dimension.
  KOKKOS_FUNCTION void copy_large(std::int64_t block, std::int64_t begin, std::int64_t end) const {
    const auto target = to.placement.block(spans.shape, block);
    const auto source = from.placement.block(spans.shape, block);
    const Indices extents = Form::extents(spans.shape, block);
    Indices low{};
    Indices high = extents;
    int longest = read;
    std::int64_t size = 1;
    for (int r = 0; r < Form::rank; ++r) {
      size *= extents[r];
      if (extents[r] > extents[longest]) longest = r;
    }
    low[longest] = static_cast<int>(begin / (size / extents[longest]));
    high[longest] = static_cast<int>(end / (size / extents[longest]));

    Indices first = low;
    Indices last = high;
    for (; first[written] < high[written]; first[written] = last[written]) {
      last[written] = first[written] + Kokkos::min(high[written] - first[written], int{tile_written});
      for (first[read] = low[read]; first[read] < high[read]; first[read] = last[read]) {
        last[read] = first[read] + Kokkos::min(high[read] - first[read], int{tile_read});
        copy_box(target, source, first, last, high[read] - last[read] >= tile_read);
      }
    }
  }
};

template <class To, class From>
struct TransposeByTeam {
  using Form = typename To::Form;
  using Indices = typename Form::Indices;
  using T = typename To::value_type;
  static constexpr int written = dimension_by_speed<typename To::layout, Form::rank>(0);
  static constexpr int read = Form::rank - 1 - written;
  /// A wide plane is taken in panels of this width, so that a team's threads cover a square.
  static constexpr int panel_width = 16;
  /// Loads that a thread has in flight.
  static constexpr int depth = sizeof(T) <= 16 ? 4 : 1;

  Spans<Form::ragged_rank> spans;
  To to;
  From from;

  template <class Member>
  KOKKOS_FUNCTION void operator()(const Member& team) const {
    for_each_window(team, spans, [&](const Window& window) {
      const int size = window.size();
      for (int first = team.team_rank(); first < size; first += depth * threads_of(team)) {
        copy_batch<depth>(window, first, threads_of(team), size);
      }
    });
  }

  /// Loads on the way into the recursion and stores on the way out.
  template <int Left>
  KOKKOS_FORCEINLINE_FUNCTION void copy_batch(const Window& window, int element, [[maybe_unused]] int step,
                                              [[maybe_unused]] int size) const {
    const int k = window.find(element);
    const std::int64_t block = window.first.block + k;
    const Indices index = tiled_indices(Form::extents(spans.shape, block), window.within(k, element));
    T* const target = &to.placement.block(spans.shape, block)[index];
    const T value = from.placement.block(spans.shape, block)[index];
    if constexpr (Left > 1) {
      if (element + step < size) copy_batch<Left - 1>(window, element + step, step, size);
    }
    *target = value;
  }

  /// Positions run across a panel, down it, through the panels, and then through the planes.
  KOKKOS_FORCEINLINE_FUNCTION static Indices tiled_indices(const Indices& extents, std::int64_t position) {
    Indices index{};
    if constexpr (Form::rank > 2) {
      const std::int64_t plane_size = std::int64_t{extents[written]} * extents[read];
      Indices planes = extents;
      planes[written] = 1;
      planes[read] = 1;
      index = indices_at<typename To::layout>(planes, position / plane_size);
      position %= plane_size;
    }
    int width = extents[written];
    if (width > 2 * panel_width) {
      std::int64_t panel = position / panel_width;
      position = std::int64_t{take_remainder(panel, extents[read])} * panel_width + position % panel_width;
      index[written] = static_cast<int>(panel) * panel_width;
      width = Kokkos::min(width - index[written], int{panel_width});
    }
    index[written] += take_remainder(position, width);
    index[read] = static_cast<int>(position);
    return index;
  }
};

struct Assign {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(T& to, const T& from) const {
    to = from;
  }
};

template <class Layout, class OtherLayout>
inline constexpr bool is_transpose_of =
    std::is_same_v<Layout, Kokkos::LayoutRight> &&
    (std::is_same_v<OtherLayout, Kokkos::LayoutLeft> || std::is_same_v<OtherLayout, LayoutIndirect>);

template <class Exec, Worker W = best_worker<Exec>, class To, class From>
void copy_blocks(const Exec& exec, const To& to, const From& from) {
  using Form = typename To::Form;
  const char* const label = "trellis::deep_copy";
  if constexpr (Form::rank > 1 && (is_transpose_of<typename To::layout, typename From::layout> ||
                                   is_transpose_of<typename From::layout, typename To::layout>)) {
    const auto spans = make_spans<W>(exec, to.shape, Form::fixed_size);
    if constexpr (W == Worker::thread) {
      Kokkos::parallel_for(label, IndexPolicy<Exec>(exec, 0, spans.count),
                           TransposeByThread<To, From>{spans, to, from});
    } else if constexpr (Form::ragged_rank == 2 && Form::rank == 2 && sizeof(typename To::value_type) <= 16 &&
                         PackedLayout<typename To::layout> && PackedLayout<typename From::layout>) {
      using Kernel = TransposeMatricesByTeam<typename To::value_type>;
      using Scratch = typename Kernel::Scratch;
      // Leaves registers for four teams on a multiprocessor, and still launches on one that has room for fewer.
      using Bounds = Kokkos::LaunchBounds<most_team_threads, 1>;
      Kokkos::parallel_for(
          label, window_policy<Exec, Bounds>(exec, spans.count, sizeof(Scratch) + alignof(Scratch)),
          Kernel{spans, to.placement.data, from.placement.data, dimension_by_speed<typename From::layout, 2>(0)});
    } else {
      Kokkos::parallel_for(label, window_policy(exec, spans.count), TransposeByTeam<To, From>{spans, to, from});
    }
  } else {
    traverse<Exec, W>(label, exec, to, zip_blocks(to, from, Assign()));
  }
}

}  // namespace trellis::detail
