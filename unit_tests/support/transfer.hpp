#pragma once

// Copies between the tests' description of a batch and the library's types, in any memory space.

#include <Kokkos_Core.hpp>
#include <trellis/tridiagonal.hpp>
#include <type_traits>

#include "support/batch.hpp"

namespace trellis::test {

template <class T>
T from_number(Number a) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(a.real());
  } else {
    using Real = typename T::value_type;
    return T(static_cast<Real>(a.real()), static_cast<Real>(a.imag()));
  }
}

template <class T>
Number to_number(T a) {
  if constexpr (std::is_floating_point_v<T>) {
    return a;
  } else {
    return {a.real(), a.imag()};
  }
}

/// Calls visit(element, number) for each entry of a host matrix and the same entry of the batch.
template <class HostMatrix, class Visit>
void for_each_pair(const HostMatrix& A, const Batch& batch, Visit visit) {
  for (std::int64_t s = 0; s < std::ssize(batch); ++s) {
    const Sizes& sizes = batch[s].sizes();
    int first = 0;
    for (std::int64_t i = 0; i < std::ssize(sizes); ++i) {
      const auto visit_block = [&](const auto& block, int first_column) {
        for (int r = 0; r < block.extent_int(0); ++r) {
          for (int c = 0; c < block.extent_int(1); ++c) visit(block(r, c), batch[s](first + r, first_column + c));
        }
      };
      visit_block(A.lower(s, i), first - A.lower(s, i).extent_int(1));
      visit_block(A.diagonal(s, i), first);
      visit_block(A.upper(s, i), first + sizes[i]);
      first += sizes[i];
    }
  }
}

template <class T, class Layout, class MemorySpace>
void assign(const BlockTridiagonal<T, Layout, MemorySpace>& A, const Batch& batch) {
  const auto host = trellis::create_mirror_view(A);
  for_each_pair(host, batch, [](T& element, Number a) { element = from_number<T>(a); });
  trellis::deep_copy(A, host);
}

/// The first column.
template <class T, class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space>
Kokkos::View<T*, MemorySpace> to_view(const std::string& label, const Vectors& vectors) {
  const Kokkos::View<T*, MemorySpace> view(label, vectors.rows);
  const auto host = Kokkos::create_mirror_view(view);
  for (std::int64_t r = 0; r < vectors.rows; ++r) host(r) = from_number<T>(vectors(r, 0));
  Kokkos::deep_copy(view, host);
  return view;
}

template <class View>
Vectors to_vectors(const View& view) {
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
  Vectors vectors(host.extent(0), 1);
  for (std::int64_t r = 0; r < vectors.rows; ++r) vectors(r, 0) = to_number(host(r));
  return vectors;
}

inline std::vector<Outcome> to_outcomes(const Report& report) {
  std::vector<Outcome> outcomes(report.num_systems());
  for (std::int64_t s = 0; s < report.num_systems(); ++s) outcomes[s] = report[s];
  return outcomes;
}

}  // namespace trellis::test
