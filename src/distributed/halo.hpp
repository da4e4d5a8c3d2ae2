#pragma once

// The part of b = A x that crosses ranks. Each rank swaps the end blocks of x with the ranks that hold the block rows
// next to its own, in one message for each of them, and adds their products with its end couplings.

#include <cstdint>
#include <map>
#include <span>
#include <trellis/distributed/detail/ranges.hpp>
#include <vector>

#include "distributed/ranges.hpp"
#include "numerics/scalar.hpp"
#include "runtime/for_each_crew.hpp"
#include "runtime/memory.hpp"

namespace trellis::detail::ranks {

/// One end of a system's range. The sizes are zero if nothing couples across it.
struct HaloEnd {
  int size = 0;
  int size_beyond = 0;
  std::int64_t sent = 0;  ///< Offsets in the buffers.
  std::int64_t received = 0;
};

template <class T>
struct PackHalo {
  Geometry local;
  const HaloEnd* ends;  ///< Two for each system.
  VectorAccess<const T> x;
  T* sent;

  template <class Crew>
  KOKKOS_FUNCTION void operator()(const Crew& crew, std::int64_t s, std::byte* /*scratch*/) const {
    for (int side = 0; side < 2; ++side) {
      const HaloEnd end = ends[2 * s + side];
      if (end.size == 0) continue;
      const Block<const T> from = x.at(local, s, side == 0 ? 0 : local.rows(s) - 1);
      const Block<T> to{sent + end.sent, 1, end.size};
      in_kernel::for_each_place(crew, end.size, x.columns,
                                [&](std::int64_t r, std::int64_t c) { to(r, c) = from(r, c); });
    }
  }
};

template <class T>
struct AddHalo {
  RangeAccess<T> A;
  const HaloEnd* ends;
  const T* received;
  VectorAccess<T> b;

  template <class Crew>
  KOKKOS_FUNCTION void operator()(const Crew& crew, std::int64_t s, std::byte* /*scratch*/) const {
    const Geometry& local = A.local.geometry;
    for (int side = 0; side < 2; ++side) {
      const HaloEnd end = ends[2 * s + side];
      if (end.size == 0) continue;
      const Block<const T> coupling = (side == 0 ? A.before : A.after).block(s, end.size, end.size_beyond);
      const Block<const T> x{received + end.received, 1, end.size_beyond};
      const Block<T> sum = b.at(local, s, side == 0 ? 0 : local.rows(s) - 1);
      in_kernel::for_each_place(crew, end.size, b.columns, [&](std::int64_t r, std::int64_t c) {
        T total = sum(r, c);
        for (int k = 0; k < end.size_beyond; ++k) total = minus_product(total, coupling(r, k), -x(k, c));
        sum(r, c) = total;
      });
      crew.sync();  // In a range of one block row both ends add to the same rows.
    }
  }
};

template <class T>
class Halo {
 public:
  /// Allocates, and does not communicate.
  void prepare(const Instance& on, Ranges& ranges, std::int64_t columns) {
    struct Lengths {
      std::int64_t sent = 0;
      std::int64_t received = 0;
    };
    const auto for_each_end = [&](const auto& visit) {
      for (std::size_t s = 0; s < ranges.own.size(); ++s) {
        const Stretch& own = ranges.own[s];
        if (own.first.size > 0 && own.before.size > 0) visit(2 * s, own.first.size, own.before);
        if (own.last.size > 0 && own.after.size > 0) visit(2 * s + 1, own.last.size, own.after);
      }
    };
    const auto lengthen = [&](Lengths& lengths, int size, const Edge& beyond) {
      lengths.sent += size * columns;
      lengths.received += beyond.size * columns;
    };
    std::map<int, Lengths> by_rank;
    Lengths total;
    for_each_end([&](std::size_t /*end*/, int size, const Edge& beyond) {
      lengthen(by_rank[beyond.rank], size, beyond);
      lengthen(total, size, beyond);
    });

    std::vector<HaloEnd> ends(2 * ranges.own.size());
    carve(on, "trellis::distributed::multiply::halo", allocation_, [&](Carver& carver) {
      ends_ = carver.take<HaloEnd>(std::ssize(ends));
      sent_ = carver.take<T>(total.sent).data();
      received_ = carver.take<T>(total.received).data();
    });
    Lengths start;
    for (auto& [rank, lengths] : by_rank) {
      const Lengths stop{start.sent + lengths.sent, start.received + lengths.received};
      sends_.push_back({rank, std::as_writable_bytes(std::span(sent_ + start.sent, sent_ + stop.sent))});
      receives_.push_back(
          {rank, std::as_writable_bytes(std::span(received_ + start.received, received_ + stop.received))});
      lengths = start;
      start = stop;
    }
    for_each_end([&](std::size_t end, int size, const Edge& beyond) {
      Lengths& next = by_rank[beyond.rank];
      ends[end] = {size, beyond.size, next.sent, next.received};
      lengthen(next, size, beyond);
    });
    ranges.communicator.reserve(&on, static_cast<std::size_t>(total.sent + total.received) * sizeof(T),
                                2 * by_rank.size());
    on.upload(ends_.data(), ends);
    on.fence();
  }

  /// Collective. Fences the instance.
  void add_to(const Instance& on, Communicator& communicator, const RangeAccess<T>& A, const VectorAccess<const T>& x,
              const VectorAccess<T>& b) const {
    const Geometry& local = A.local.geometry;
    for_each_crew(on, "trellis::distributed::multiply::pack", {local.num_systems},
                  PackHalo<T>{local, ends_.data(), x, sent_});
    communicator.exchange(&on, sends_, receives_);
    for_each_crew(on, "trellis::distributed::multiply::add", {local.num_systems},
                  AddHalo<T>{A, ends_.data(), received_, b});
    on.fence();
  }

 private:
  Allocation allocation_;
  std::span<HaloEnd> ends_;
  T* sent_ = nullptr;
  T* received_ = nullptr;
  std::vector<Transfer> sends_;
  std::vector<Transfer> receives_;
};

}  // namespace trellis::detail::ranks
