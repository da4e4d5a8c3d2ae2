#include "methods/order.hpp"

#include <algorithm>

#include "methods/partitioned/segments.hpp"
#include "runtime/locate.hpp"

namespace trellis::detail {
namespace {

/// The spikes have the columns of the widest separator in every row. Beyond this multiple of the matrix, which only a
/// batch of very unlike systems reaches, they cost more than they gain.
constexpr double most_spike_values = 4;

/// A level of reduction launches a dozen kernels and fences once. A GPU eliminates about this many block rows of size n
/// in that time.
constexpr std::int64_t fewest_gpu_rows(int n) { return n <= 2 ? 256 : n <= 8 ? 128 : 64; }

/// Below this many multiply-adds in a system, about 100 microseconds, waking other host threads does not pay.
constexpr double least_host_work = 0x1p19;

/// The threads for each system from which segments beat elimination from both ends. They take about four times the
/// arithmetic, but fill SIMD lanes where one system cannot, which gains the more the smaller the blocks are.
int fewest_threads_for_segments(int n, bool in_lanes) {
  if (in_lanes && n <= 2) return 2;
  return in_lanes && n <= 4 ? 4 : 8;
}

/// From this size on, host threads share the work on each block, which serves any number of them.
constexpr int smallest_shared_block = 256;

double diagonal_values(const Geometry& geometry) {
  const std::int64_t rows = count_block_rows(geometry);
  const std::int64_t distinct = geometry.has_common_size() ? std::min<std::int64_t>(rows, 1) : rows;
  double values = 0;
  for (std::int64_t i = 0; i < distinct; ++i) {
    const auto n = static_cast<double>(geometry.first_unknown.length(i));
    values += n * n;
  }
  return geometry.has_common_size() ? values * static_cast<double>(rows) : values;
}

bool has_affordable_spikes(const Geometry& geometry, const Separators& separators, int sides) {
  int widest = 0;
  for (std::int64_t s = 0; s < geometry.num_systems; ++s) {
    const auto system = static_cast<std::size_t>(s);
    for (std::int64_t j = separators.first[system]; j < separators.first[system + 1]; ++j) {
      widest = std::max(widest, geometry.size(s, separators.rows[static_cast<std::size_t>(j)]));
    }
  }
  return static_cast<double>(count_unknowns(geometry)) * widest * sides <=
         most_spike_values * 3 * diagonal_values(geometry);
}

/// Segments pay while natural order would leave about three quarters of the device idle.
Order gpu_order(const Geometry& geometry, std::int64_t longest, const Packing& packing, int multiprocessors) {
  const int n = largest_block_of(geometry);
  if (longest < fewest_gpu_rows(n)) return Order::natural;
  const Tier tier = packing.tier != nullptr ? packing.tier(n) : Tier::small;
  std::int64_t too_few = multiprocessors / (tier == Tier::large ? 32 : tier == Tier::medium ? 3 : 1);
  // Segments of the smallest blocks spend more on their vectors than on their arithmetic.
  if (packing.width > 0) too_few *= packing.width / (n <= 3 ? 2 : 1);
  // Short systems that have most of the block rows keep the device busy as well.
  return count_block_rows(geometry) <= too_few * longest ? Order::segments : Order::natural;
}

Order host_order(const Geometry& geometry, std::int64_t longest, const Packing& packing, int threads) {
  const std::int64_t rows = count_block_rows(geometry);
  if (longest < segment_length || 2 * rows > threads * longest) return Order::natural;
  const int n = largest_block_of(geometry);
  const double work = (diagonal_values(geometry) * n * 7 / 3 + block_row_overhead * static_cast<double>(rows)) *
                      static_cast<double>(longest) / static_cast<double>(rows);
  if (work < least_host_work || n >= smallest_shared_block) return Order::natural;
  const int fewest = fewest_threads_for_segments(n, packing.width > 0);
  if (fewest * rows <= threads * longest && longest >= fewest * segment_length) return Order::segments;
  return geometry.periodic ? Order::natural : Order::both_ends;
}

}  // namespace

Order choose_order(const Instance& on, const Geometry& on_host, const FactorOptions& options, const Packing& packing) {
  const Order unreordered = on_host.periodic ? Order::folded : Order::natural;
  if (options.pivoting == Pivoting::always || count_unknowns(on_host) == 0) return unreordered;

  const std::int64_t longest = longest_of(on_host);
  if (options.partitioning == Partitioning::always && longest > segment_length) return Order::segments;
  if (options.partitioning == Partitioning::automatic) {
    const Order order = (on.is_device() ? gpu_order : host_order)(on_host, longest, packing, on.units());
    const auto affords = [&](std::int64_t length) {
      return on_host.has_common_size() || has_affordable_spikes(on_host, evenly_spaced(on_host, length), 2);
    };
    if (order == Order::both_ends || (order == Order::segments && affords(segment_length))) return order;
    if (on_host.periodic && longest > longest_uncut_ring)
      return affords(long_segment_length) ? Order::long_segments : Order::folded;
  }
  if (!on_host.periodic || on_host.has_common_size()) return Order::natural;
  return has_affordable_spikes(on_host, last_block_rows(on_host), 1) ? Order::natural : Order::folded;
}

int largest_block_of(const Geometry& on_host) {
  const std::int64_t rows = count_block_rows(on_host);
  if (on_host.has_common_size()) return rows > 0 ? on_host.common_size() : 0;
  std::int64_t largest = 0;
  for (std::int64_t i = 0; i < rows; ++i) largest = std::max(largest, on_host.first_unknown.length(i));
  return static_cast<int>(largest);
}

std::int64_t longest_of(const Geometry& on_host) {
  if (on_host.first_row.table == nullptr) return on_host.num_systems > 0 ? on_host.first_row.step : 0;
  std::int64_t longest = 0;
  for (std::int64_t s = 0; s < on_host.num_systems; ++s) longest = std::max(longest, on_host.rows(s));
  return longest;
}

}  // namespace trellis::detail
