#pragma once

// The arrays of pointers in device memory that batched routines take.

#include <vector>

#include "space.hpp"

namespace trellis::bench {

template <class T>
class PointerTable {
 public:
  /// The addresses first + k step.
  PointerTable(T* first, std::int64_t step, std::int64_t count)
      : entries_(uninitialized<Entry>("bench::pointers", count)) {
    Kokkos::parallel_for("bench::pointers", Indices(0, count), Fill{entries_.data(), first, step});
  }

  explicit PointerTable(const std::vector<T*>& addresses)
      : entries_(uninitialized<Entry>("bench::pointers", std::ssize(addresses))) {
    const auto host = Kokkos::create_mirror_view(entries_);
    for (std::size_t k = 0; k < addresses.size(); ++k) host(k).pointer = addresses[k];
    Kokkos::deep_copy(entries_, host);
  }

  T** from(std::int64_t k) const { return &(entries_.data() + k)->pointer; }

  struct Entry {
    T* pointer;
  };
  struct Fill {
    Entry* entries;
    T* first;
    std::int64_t step;

    KOKKOS_FUNCTION void operator()(std::int64_t k) const { entries[k].pointer = first + k * step; }
  };

 private:
  Kokkos::View<Entry*> entries_;
};

}  // namespace trellis::bench
