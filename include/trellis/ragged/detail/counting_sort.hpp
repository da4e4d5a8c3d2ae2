// The two counting sorts behind fill_buckets. A sort has
//   scratch_bytes();
//   count(scratch), which returns the first particle outside the grid, or `no_particle`;
//   sizes(), for build_map;
//   place(buckets, item, any_order), which otherwise leaves a bucket in the order of its particles' numbers.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <trellis/ragged/detail/particles.hpp>
#include <trellis/ragged/sort.hpp>
#include <trellis/ragged/view.hpp>

namespace trellis::detail {

inline constexpr std::int64_t no_particle = std::numeric_limits<std::int64_t>::max();

struct FirstOutside {
  std::int64_t particle = no_particle;

  KOKKOS_FORCEINLINE_FUNCTION void join(const FirstOutside& other) { particle = Kokkos::min(particle, other.particle); }
};

/// The sums of some lists of counts, which follow one another.
template <class Count>
struct CountedSizes {
  const Count* counts;
  std::int64_t cells;
  std::int64_t lists;

  KOKKOS_FORCEINLINE_FUNCTION IndexArray<std::int64_t, 1> operator()(std::int64_t cell) const {
    std::int64_t sum = 0;
    for (std::int64_t list = 0; list < lists; ++list) sum += counts[list * cells + cell];
    return {{sum}};
  }
};

/// For the host. Each thread takes a run of particles, and has counts of its own.
template <class Exec, class Cells>
class SortByRuns {
 public:
  SortByRuns(const Exec& exec, const Cells& cells, std::int64_t num_cells)
      : exec_(exec),
        cells_(cells),
        num_cells_(num_cells),
        // More runs than that would spend longer on their counts than on their particles.
        runs_(std::clamp<std::int64_t>(cells.count() / std::max(num_cells / 2, fewest_shared_entries), 1,
                                       exec.concurrency())) {}

  std::int64_t scratch_bytes() const {
    return checked_product(fill_buckets_call, num_cells_, runs_ * std::int64_t{sizeof(std::int64_t)});
  }

  std::int64_t count(unsigned char* scratch) {
    counts_ = reinterpret_cast<std::int64_t*>(scratch);
    const auto count_run = [*this](std::int64_t run, FirstOutside& outside) {
      std::int64_t* const own = counts_ + run * num_cells_;
      std::fill_n(own, num_cells_, 0);
      for_particles(
          run, [own](std::int64_t, std::int64_t cell) { ++own[cell]; },
          [&](std::int64_t particle) { outside.join({particle}); });
    };
    return summarize<FirstOutside>("trellis::fill_buckets::count", exec_, runs_, count_run, weight()).particle;
  }

  CountedSizes<std::int64_t> sizes() const { return {counts_, num_cells_, runs_}; }

  template <class Buckets, class Item>
  void place(const Buckets& buckets, const Item& item, bool /*any_order*/) const {
    const auto blocks = buckets.impl_blocks();
    const auto start_cell = [*this, blocks](std::int64_t cell, FirstOutside&) {
      std::int64_t next = is_packed<Buckets> ? blocks.shape.offset(cell) : 0;
      for (std::int64_t run = 0; run < runs_; ++run) next += std::exchange(counts_[run * num_cells_ + cell], next);
    };
    summarize<FirstOutside>("trellis::fill_buckets::start", exec_, num_cells_, start_cell);
    const auto place_run = [*this, blocks, item](std::int64_t run, FirstOutside&) {
      const auto put = [next = counts_ + run * num_cells_, blocks, item](std::int64_t particle, std::int64_t cell) {
        if constexpr (is_packed<Buckets>) {
          blocks.placement.data[next[cell]++] = item(particle);
        } else {
          blocks[cell][{{static_cast<int>(next[cell]++)}}] = item(particle);
        }
      };
      for_particles(run, put, [](std::int64_t) {});
    };
    summarize<FirstOutside>("trellis::fill_buckets::fill", exec_, runs_, place_run, weight());
  }

 private:
  std::int64_t weight() const { return runs_ > 1 ? fewest_shared_entries : 1; }

  template <class Inside, class Outside>
  void for_particles(std::int64_t run, const Inside inside, const Outside& outside) const {
    const Cells cells = cells_;  // which the compiler then knows that no store changes
    const std::int64_t length = (cells.count() + runs_ - 1) / runs_;
    for (std::int64_t particle = run * length, end = std::min(particle + length, cells.count()); particle < end;
         ++particle) {
      const std::int64_t cell = cells(particle);
      cell >= 0 ? inside(particle, cell) : outside(particle);
    }
  }

  Exec exec_;
  Cells cells_;
  std::int64_t num_cells_;
  std::int64_t runs_;
  std::int64_t* counts_ = nullptr;
};

/// For a device. Atomics hand out the places in a bucket, in any order. Each place gets a key, which holds the cell and
/// then the particle, and the particle goes where the number of smaller keys in its bucket says. Particle
/// numbers are their own keys, so they can also be written as they arrive and sorted in place.
template <class Exec, class Cells>
class SortByKeys {
 public:
  SortByKeys(const Exec& exec, const Cells& cells, std::int64_t num_cells) : exec_(exec) {
    at_.cells = cells;
    at_.num_cells = num_cells;
    at_.particle_bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(cells.count())));
  }

  std::int64_t scratch_bytes() const {
    checked_product(fill_buckets_call, at_.num_cells, std::int64_t{8} << std::max(at_.particle_bits - 4, 0));
    return at_.cells.count() * std::int64_t{sizeof(std::uint64_t) + sizeof(unsigned)} +
           at_.num_cells * std::int64_t{sizeof(unsigned)};
  }

  std::int64_t count(unsigned char* scratch) {
    at_.keys = reinterpret_cast<std::uint64_t*>(scratch);
    at_.arrivals = reinterpret_cast<unsigned*>(at_.keys + at_.cells.count());
    at_.counts = at_.arrivals + at_.cells.count();
    range_for("trellis::fill_buckets::clear", exec_, at_.num_cells, Clear{at_.counts});
    return summarize<FirstOutside>("trellis::fill_buckets::count", exec_, at_.cells.count(), Count{at_}).particle;
  }

  CountedSizes<unsigned> sizes() const { return {at_.counts, at_.num_cells, 1}; }

  template <class Buckets, class Item>
  void place(const Buckets& buckets, const Item& item, bool any_order) const {
    constexpr bool are_numbers = std::is_same_v<Item, ParticleNumbers<typename Buckets::value_type>>;
    const auto blocks = buckets.impl_blocks();
    const bool has_long_buckets = blocks.shape.largest > most_counted;
    if (any_order || (are_numbers && (has_long_buckets || buckets.size() > most_cached_keys))) {
      range_for("trellis::fill_buckets::fill", exec_, at_.cells.count(),
                PlaceOnArrival<std::remove_const_t<decltype(blocks)>, Item>{at_, blocks, item});
      if constexpr (are_numbers) {
        if (!any_order) sort_each_block<Exec, Worker::team>(exec_, buckets, Ascending());
      }
      return;
    }
    range_for("trellis::fill_buckets::keys", exec_, at_.cells.count(), WriteKey{at_, blocks.shape});
    if (has_long_buckets) {
      using Memory = typename Buckets::memory_space;
      const Kokkos::View<std::uint64_t*, Memory> keys(at_.keys, static_cast<std::size_t>(buckets.size()));
      const auto shape =
          Shape<1, Memory>::impl_from_parts(blocks.shape, {{at_.num_cells}}, buckets.shape().impl_table());
      sort_each_block<Exec, Worker::team>(exec_, RaggedView<std::uint64_t*, Memory>(keys, shape), Ascending());
    }
    range_for("trellis::fill_buckets::fill", exec_, buckets.size(),
              PlaceByKey<std::remove_const_t<decltype(blocks)>, Item>{at_.keys, at_.particle_bits, has_long_buckets,
                                                                      blocks, item});
  }

  // The rest is public for nvcc, which launches no private type.
  struct Arrays {
    Cells cells;
    std::int64_t num_cells = 0;
    int particle_bits = 0;
    std::uint64_t* keys = nullptr;
    unsigned* arrivals = nullptr;  ///< By particle: how many came to its cell before it.
    unsigned* counts = nullptr;
  };

  struct Clear {
    unsigned* counts;
    KOKKOS_FUNCTION void operator()(std::int64_t cell) const { counts[cell] = 0; }
  };

  struct Count {
    Arrays at;
    KOKKOS_FUNCTION void operator()(std::int64_t particle, FirstOutside& outside) const {
      const std::int64_t cell = at.cells(particle);
      if (cell < 0) return outside.join({particle});
      const unsigned arrival = at.arrivals[particle] = Kokkos::atomic_fetch_add(at.counts + cell, 1U);
      if (arrival >> 31 != 0) Kokkos::atomic_dec(at.counts + cell);  // It is too large, and must not wrap round.
    }
  };

  template <class Target, class Item>
  struct PlaceOnArrival {
    Arrays at;
    Target buckets;
    Item item;

    KOKKOS_FUNCTION void operator()(std::int64_t particle) const {
      const std::int64_t cell = at.cells(particle);
      if (cell >= 0) buckets[cell][{{static_cast<int>(at.arrivals[particle])}}] = item(particle);
    }
  };

  struct WriteKey {
    Arrays at;
    ShapeMap<1> shape;
    KOKKOS_FUNCTION void operator()(std::int64_t particle) const {
      const std::int64_t cell = at.cells(particle);
      if (cell < 0) return;
      at.keys[shape.offset(cell) + at.arrivals[particle]] =
          static_cast<std::uint64_t>(cell) << at.particle_bits | static_cast<std::uint64_t>(particle);
    }
  };

  template <class Target, class Item>
  struct PlaceByKey {
    const std::uint64_t* keys;
    int particle_bits;
    bool are_sorted;
    Target buckets;
    Item item;

    KOKKOS_FUNCTION void operator()(std::int64_t position) const {
      const std::uint64_t key = keys[position];
      const auto cell = static_cast<std::int64_t>(key >> particle_bits);
      const auto value = item(static_cast<std::int64_t>(key & ((std::uint64_t{1} << particle_bits) - 1)));
      const std::int64_t first = buckets.shape.offset(cell);
      int place = are_sorted ? static_cast<int>(position - first) : 0;
      for (int k = 0, size = are_sorted ? 0 : buckets.shape.extent(cell, 0); k < size; ++k)
        place += keys[first + k] < key ? 1 : 0;
      buckets[cell][{{place}}] = value;
    }
  };

 private:
  /// Beyond this size a bucket is sorted sooner than each key is compared with all the others.
  static constexpr std::int64_t most_counted = 192;
  /// More keys than this, scattered, do not stay in a large card's cache.
  static constexpr std::int64_t most_cached_keys = 5 << 20;

  Exec exec_;
  Arrays at_;
};

}  // namespace trellis::detail
