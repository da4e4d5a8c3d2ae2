#pragma once

// The arguments of the solver's calls from the tests' own types, and its results in those types.

#include <algorithm>
#include <limits>
#include <string>
#include <vector>

#include "support/device_vectors.hpp"
#include "support/transfer.hpp"

namespace trellis::test {

inline Outcomes checked_outcomes(const Report& report) {
  Outcomes outcomes = to_outcomes(report);
  std::int64_t failed = 0;
  std::int64_t pivoted = 0;
  std::int64_t nearly_singular = 0;
  for (const Outcome& outcome : outcomes) {
    nearly_singular += outcome.nearly_singular ? 1 : 0;
    failed += outcome.status != Status::ok ? 1 : 0;
    pivoted += outcome.pivoted ? 1 : 0;
  }
  require(report.num_failed() == failed && report.num_pivoted() == pivoted && report.ok() == (failed == 0) &&
              report.num_nearly_singular() == nearly_singular,
          "a report's counts disagree with its outcomes");
  return outcomes;
}

template <class View>
std::vector<typename View::value_type> to_list(const View& view) {
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
  return {host.data(), host.data() + host.size()};
}

template <class View>
Errors to_errors(const View& view) {
  Errors errors;
  for (const auto& error : to_list(view)) errors.push_back({error.normwise, error.componentwise});
  return errors;
}

inline Structure<> structure_of(const Batch& batch) {
  const std::vector<Sizes> sizes = sizes_of(batch);
  if (!sizes.empty() && !sizes[0].empty()) {
    const Sizes line(sizes[0].size(), sizes[0][0]);
    if (std::count(sizes.begin(), sizes.end(), line) == std::ssize(sizes)) {
      return make_uniform_structure(Kokkos::DefaultExecutionSpace(), std::ssize(sizes), std::ssize(line), line[0],
                                    boundary_of(batch));
    }
  }
  return make_structure(Kokkos::DefaultExecutionSpace(), sizes, boundary_of(batch));
}

inline Subset<> subset_of(const std::vector<int>& flags) {
  return make_subset(Kokkos::DefaultExecutionSpace(),
                     Kokkos::View<const int*, Kokkos::HostSpace>(flags.data(), flags.size()));
}

inline Grid grid_of(const Structure<>& structure) {
  if (!structure.is_uniform() || structure.num_unknowns() == 0) return {1, 1, structure.num_unknowns()};
  return {structure.num_systems(), structure.num_block_rows(0), structure.block_size(0, 0)};
}

template <class T>
BlockTridiagonal<T, LayoutWrapped> wrap_arrays(const Structure<>& structure, const Batch& batch) {
  std::size_t longest = 0;
  int largest = 0;
  for (const System& system : batch) {
    longest = std::max(longest, system.sizes().size());
    for (const int n : system.sizes()) largest = std::max(largest, n);
  }
  const auto array = [&](const std::string& label) {
    Kokkos::View<T****, Kokkos::LayoutRight> blocks(label, longest, batch.size(), largest, largest);
    Kokkos::deep_copy(blocks, from_number<T>(std::numeric_limits<double>::quiet_NaN()));
    return blocks;
  };
  return wrap_matrix(structure, array("lower"), array("A"), array("upper"), {.order = IndexOrder::block_row_first});
}

}  // namespace trellis::test
