#include "methods/order.hpp"

#include "methods/partitioned/cut_tables.hpp"
#include "storage/packed.hpp"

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

double diagonal_values(const Instance& on, const Geometries& batch) {
  return static_cast<double>(PackedBands(on, batch).diagonal_values());
}

/// `length` is that of the segments.
bool has_affordable_spikes(const Instance& on, const Geometries& batch, std::int64_t length) {
  if (batch.here.has_common_size()) return true;
  const double sides = length == whole_ring ? 1 : 2;
  const double most_columns =
      most_spike_values * 3 * diagonal_values(on, batch) / static_cast<double>(batch.unknowns());
  return batch.largest_block() * sides <= most_columns ||
         widest_separator(on, space_evenly(on, batch, length).rows) * sides <= most_columns;
}

/// Segments pay while natural order would leave about three quarters of the device idle.
Order gpu_order(const Instance& on, const Geometries& batch, const Packing& packing) {
  const std::int64_t longest = batch.longest();
  const int n = batch.largest_block();
  if (longest < fewest_gpu_rows(n)) return Order::natural;
  // The last two tiers take a team and many teams for each system.
  const int below_large = packing.tiers.count > 0 ? packing.tiers.count - packing.tiers.tier_of(n) : 2;
  std::int64_t too_few = on.units() / (below_large == 0 ? 32 : below_large == 1 ? 3 : 1);
  // Segments of the smallest blocks spend more on their vectors than on their arithmetic.
  if (packing.width > 0) too_few *= packing.width / (n <= 3 ? 2 : 1);
  // Short systems that have most of the block rows keep the device busy as well.
  return batch.block_rows() <= too_few * longest ? Order::segments : Order::natural;
}

/// Natural order takes as long for as many systems as the device holds as for one, while the trees' work adds up: they
/// are ahead for about units / n systems. One team reflects a front column by column, so the levels of a tree take as
/// long as a few hundred block rows in natural order, and beyond the largest size as thousands.
bool pays_to_reflect_on_gpu(const Instance& on, int n, std::int64_t block_rows, std::int64_t longest) {
  constexpr int largest_reflected_block = 64;
  const std::int64_t fewest_rows = n <= 2 ? 1024 : 400;
  return n <= largest_reflected_block && longest >= fewest_rows && block_rows * n <= on.units() * longest;
}

Order host_order(const Instance& on, const Geometries& batch, const Packing& packing) {
  const std::int64_t longest = batch.longest();
  const int threads = on.units();
  const std::int64_t rows = batch.block_rows();
  if (longest < segment_length || 2 * rows > threads * longest) return Order::natural;
  const int n = batch.largest_block();
  const double work = (diagonal_values(on, batch) * n * 7 / 3 + block_row_overhead * static_cast<double>(rows)) *
                      static_cast<double>(longest) / static_cast<double>(rows);
  if (work < least_host_work || n >= smallest_shared_block) return Order::natural;
  const int fewest = fewest_threads_for_segments(n, packing.width > 0);
  if (fewest * rows <= threads * longest && longest >= fewest * segment_length) return Order::segments;
  return batch.here.periodic ? Order::natural : Order::both_ends;
}

}  // namespace

Order choose_order(const Instance& on, const Geometries& geometries, const FactorOptions& options,
                   const Packing& packing) {
  const bool periodic = geometries.here.periodic;
  if (options.pivoting == Pivoting::always || geometries.unknowns() == 0)
    return periodic ? Order::folded : Order::natural;

  const std::int64_t longest = geometries.longest();
  const auto affords = [&](std::int64_t length) { return has_affordable_spikes(on, geometries, length); };
  if (options.partitioning == Partitioning::always && longest > segment_length) return Order::segments;
  if (options.partitioning == Partitioning::automatic) {
    const Order order = (on.is_device() ? gpu_order : host_order)(on, geometries, packing);
    if (order == Order::both_ends || (order == Order::segments && affords(segment_length))) return order;
    if (periodic && longest > longest_uncut_ring)
      return affords(long_segment_length) ? Order::long_segments : Order::folded;
  }
  return !periodic || affords(whole_ring) ? Order::natural : Order::folded;
}

bool pays_to_cut_scalars_once(const Instance& on, const Geometry& geometry) {
  // On the host they take three times the work of the fused solve.
  constexpr int fewest_threads = 4;
  return on.is_device() || fewest_threads * geometry.num_systems <= on.units();
}

bool pays_to_reflect(const Instance& on, int largest_block, std::int64_t block_rows, std::int64_t longest) {
  if (on.is_device()) return pays_to_reflect_on_gpu(on, largest_block, block_rows, longest);
  // On one thread it takes 4 to 9 times as long as natural order up to this size, and beyond it some 40 times to
  // factor.
  const std::int64_t fewest_threads = largest_block <= 8 ? 16 : 64;
  return fewest_threads * block_rows <= on.units() * longest && longest >= fewest_threads * segment_length;
}

}  // namespace trellis::detail
