#include "backends/cpu/recurrences.hpp"

#include "backends/cpu/dense_steps.hpp"
#include "backends/cpu/entries.hpp"
#include "backends/cpu/tiny.hpp"
#include "runtime/memory.hpp"
#include "runtime/tasks.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {
namespace {

template <class T>
struct ThreadRunner {
  static int sweep_group(std::int64_t /*columns*/) { return chunk_columns; }

  template <class Kernel>
  static void run(const Instance& on, const char* label, const portable::Items& items, const Kernel& kernel) {
    if constexpr (!is_complex<T> && requires(PackOfChains<T> pack) { pack.run(kernel); }) {
      if (fits_packs(kernel)) return run_packs(on, label, kernel);
    }
    const Index share = round_up(items.scratch_values(items.largest_block), cache_line_bytes);
    const Buffer<T> scratch(on, label, share * std::min<Index>(on.units(), items.count()));
    for_each_task(on, label, on.units(), items.count(), [&](Index item, int worker) {
      if constexpr (std::is_same_v<Kernel, portable::FactorChains<T>>) {
        if (factor_if_tiny(kernel.A, kernel.factors, item)) return;
      }
      DenseSteps<T> steps;
      kernel(steps, item, scratch.data() + worker * share);
    });
  }

  template <class Kernel>
  static bool fits_packs(const Kernel& kernel) {
    const CholeskyFactors<T>& factors = kernel.factors;
    if constexpr (std::is_same_v<Kernel, portable::SweepChains<T>>) {
      if (kernel.job.x.columns == 0 || kernel.job.x.columns > most_pack_columns) return false;
    }
    return factors.chains == nullptr && factors.references == nullptr && factors.schedule.count >= width<T> &&
           factors.geometry.has_common_size() && factors.geometry.first_row.table == nullptr &&
           factors.largest_block > 0 && factors.largest_block <= largest_lane_block;
  }

  /// Lanes that have no sound system to work on repeat another's.
  template <class Kernel>
  static void run_packs(const Instance& on, const char* label, const Kernel& kernel) {
    constexpr bool is_factoring = std::is_same_v<Kernel, portable::FactorChains<T>>;
    const CholeskyFactors<T>& factors = kernel.factors;
    const Index count = factors.schedule.count;
    for_each_task(on, label, on.units(), divide_up(count, width<T>), [&](Index item, int /*worker*/) {
      DenseSteps<T> steps;
      PackOfChains<T> pack;
      Array<Index, width<T>> places;
      int lanes = 0;
      for (Index place = item * width<T>; place < std::min(count, (item + 1) * width<T>); ++place) {
        const Index s = factors.schedule.system(place);
        if (factors.active.has(s) && (is_factoring || factors.outcomes[s].status == Status::ok)) {
          places[lanes] = place;
          pack.systems[lanes++] = s;
        } else {
          kernel(steps, place, nullptr);
        }
      }
      if (lanes == 0) return;
      std::fill(pack.systems + lanes, pack.systems + width<T>, pack.systems[0]);
      const unsigned left = pack.run(kernel);
      for (int lane = 0; lane < lanes && is_factoring; ++lane)
        (left >> lane & 1U) != 0 ? kernel(steps, places[lane], nullptr)
                                 : factors.record(places[lane], pack.systems[lane], {});
    });
  }

  static bool factor_if_tiny(const MatrixAccess<T>& A, const CholeskyFactors<T>& factors, Index position) {
    const Chain chain = factors.chain(position);
    if (!factors.active.has(chain.system) || factors.references != nullptr || chain.size(A.geometry, -1) > 0)
      return false;
    for (Index k = 0; k <= chain.rows && factors.largest_block > largest_tiny_block<T>; ++k) {
      if (chain.size(A.geometry, k) > largest_tiny_block<T>) return false;
    }
    if (!factor_tiny_chain(A, factors, chain)) return false;
    factors.record(position, chain.system, {});
    return true;
  }
};

template <class T>
class TileRecurrences final : public portable::BySteps<T, ThreadRunner<T>> {
  void invert_lu(const Instance& on, const Factors<T>& factors, const MatrixAccess<T>& G,
                 bool from_last_row) const override {
    if constexpr (!is_complex<T>) {
      if (factors.format == Format::packs) return invert_packs(on, factors, G);
    }
    portable::BySteps<T, ThreadRunner<T>>::invert_lu(on, factors, G, from_last_row);
  }
};

}  // namespace

template <class T>
const Recurrences<T>& tile_recurrences() {
  static const TileRecurrences<T> all;
  return all;
}

TRELLIS_INSTANTIATE_FUNCTION(tile_recurrences)

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
