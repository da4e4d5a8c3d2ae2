#pragma once

// Storage for peers that take one system at a time: each block row's lower, diagonal and upper block in turn, without
// padding, and column-major right-hand sides for the whole batch.

#include "solver/problem.hpp"

namespace trellis::bench {

template <class T, class Order>
struct PackedLayout {
  T* matrix;
  T* rhs;
  const std::int64_t* first_entry;  ///< By block row of the batch.
  std::int64_t unknowns;

  KOKKOS_FUNCTION Strided<T> block(const BlockRow& row, Band band) const {
    T* const data = matrix + first_entry[row.number] + std::int64_t{row.size} * row.first_column(band);
    return std::is_same_v<Order, Kokkos::LayoutLeft> ? Strided<T>{data, 1, row.size}
                                                     : Strided<T>{data, row.columns(band), 1};
  }
  KOKKOS_FUNCTION Strided<T> vector(const BlockRow& row) const { return {rhs + row.first_unknown, 1, unknowns}; }
};

template <class T, class Order = Kokkos::LayoutLeft>
class PackedStorage {
 public:
  explicit PackedStorage(const Problem& problem)
      : host_first_entry_("bench::first_entry", static_cast<std::size_t>(problem.block_rows())),
        rhs_(uninitialized<T>("bench::packed_rhs", problem.unknowns() * problem.batch().columns)),
        unknowns_(problem.unknowns()) {
    const Geometry geometry = problem.host();
    std::int64_t entries = 0;
    for (std::int64_t s = 0; s < geometry.systems; ++s) {
      for (std::int64_t i = 0; i < geometry.rows(s); ++i) {
        const BlockRow row = geometry.row(s, i);
        host_first_entry_(row.number) = entries;
        entries += std::int64_t{row.size} * (row.before + row.size + row.after);
      }
    }
    first_entry_ = Kokkos::create_mirror_view_and_copy(Memory(), host_first_entry_);
    matrix_ = uninitialized<T>("bench::packed_matrix", entries);
  }

  std::int64_t entries() const { return static_cast<std::int64_t>(matrix_.size()); }

  PackedLayout<T, Order> layout() const { return {matrix_.data(), rhs_.data(), first_entry_.data(), unknowns_}; }

  /// The same addresses, for the host to compute.
  PackedLayout<T, Order> host_layout() const {
    return {matrix_.data(), rhs_.data(), host_first_entry_.data(), unknowns_};
  }

 private:
  Kokkos::View<std::int64_t*, Kokkos::HostSpace> host_first_entry_;
  Kokkos::View<std::int64_t*, Memory> first_entry_;
  Kokkos::View<T*> matrix_;
  Kokkos::View<T*> rhs_;
  std::int64_t unknowns_;
};

}  // namespace trellis::bench
