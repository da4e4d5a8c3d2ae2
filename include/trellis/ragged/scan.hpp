// Running sums within each block of rank 1, in any layouts. `output` may be `input`. Nothing here allocates or fences.
// Throws std::invalid_argument if the shapes differ, or if the views overlap without being the same.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdint>
#include <trellis/detail/concepts.hpp>
#include <trellis/ragged/detail/block_sizes.hpp>
#include <trellis/ragged/detail/checks.hpp>
#include <trellis/ragged/detail/spans.hpp>
#include <trellis/ragged/view.hpp>

namespace trellis {
namespace detail {

template <class T>
struct ScanStep {
  using value_type = T;
  StridedBlock<const T, BlockForm<1>> input;
  StridedBlock<T, BlockForm<1>> output;
  bool inclusive;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t i, T& sum, bool is_final) const {
    const IndexArray<int, 1> index{{static_cast<int>(i)}};
    const T before = sum;
    sum += input[index];
    if (is_final) output[index] = inclusive ? sum : before;
  }
};

/// The vector lanes of one thread scan a block.
template <class Input, class Output>
struct ScanSmallBlocks {
  using T = typename Output::value_type;
  Input input;
  Output output;
  bool inclusive;
  std::int64_t limit;

  template <class Member>
  KOKKOS_FUNCTION void operator()(const Member& team) const {
    const std::int64_t threads = std::int64_t{team.league_size()} * team.team_size();
    const std::int64_t thread = std::int64_t{team.league_rank()} * team.team_size() + team.team_rank();
    for (std::int64_t block = thread; block < input.shape.num_blocks; block += threads) {
      const std::int64_t size = input.shape.block_size(block);
      if (size > limit) continue;
      Kokkos::parallel_scan(Kokkos::ThreadVectorRange(team, size), ScanStep<T>{input[block], output[block], inclusive});
    }
  }
};

template <class Exec, class Input, class Output>
void scan_blocks(const char* call, const Exec& exec, const Input& input, const Output& output, bool inclusive) {
  static_assert(Input::block_rank == 1 && same_dimensions<Input, Output>,
                "trellis: a scan takes two views with blocks of rank 1 and the same outer rank");
  static_assert(std::is_same_v<typename Output::value_type, typename Input::non_const_value_type>,
                "trellis: a scan's output must have the input's element type, and not be const");
  const Region region(call);
  require_same_shape(call, input, output);
  require_same_or_apart(call, input, output);
  if (input.size() == 0) return;
  auto from = input.impl_const_blocks();
  auto to = output.impl_blocks();

  using Policy = Kokkos::TeamPolicy<Exec, Kokkos::Schedule<Kokkos::Dynamic>>;
  const int lanes = is_host_space<Exec> ? 1 : lanes_for(from.shape, 1, Policy::vector_length_max());
  const int threads = is_host_space<Exec> ? 1 : window_blocks / lanes;
  const std::int64_t teams = (input.num_blocks() + threads - 1) / threads;
  Kokkos::parallel_for(
      call, Policy(exec, static_cast<int>(std::min(teams, most_league)), threads, lanes),
      ScanSmallBlocks<decltype(from), decltype(to)>{from, to, inclusive, large_block_limit(from.shape)});
  for_each_large_block(from.shape, [&](std::int64_t block) {
    Kokkos::parallel_scan(call, IndexPolicy<Exec>(exec, 0, input.extent(block, 0)),
                          ScanStep<typename Output::value_type>{from.on_host()[block], to.on_host()[block], inclusive});
  });
}

}  // namespace detail

/// output(b, i) = input(b, 0) + ... + input(b, i)
template <detail::ExecutionSpace Exec, AnyRaggedView Input, AnyRaggedView Output>
void inclusive_scan_blocks(const Exec& exec, const Input& input, const Output& output) {
  static_assert(detail::reaches_views<Exec, Input, Output>,
                "trellis::inclusive_scan_blocks: the execution space must be able to access both views");
  detail::scan_blocks("trellis::inclusive_scan_blocks", exec, input, output, true);
}

/// output(b, i) = input(b, 0) + ... + input(b, i - 1)
template <detail::ExecutionSpace Exec, AnyRaggedView Input, AnyRaggedView Output>
void exclusive_scan_blocks(const Exec& exec, const Input& input, const Output& output) {
  static_assert(detail::reaches_views<Exec, Input, Output>,
                "trellis::exclusive_scan_blocks: the execution space must be able to access both views");
  detail::scan_blocks("trellis::exclusive_scan_blocks", exec, input, output, false);
}

}  // namespace trellis
