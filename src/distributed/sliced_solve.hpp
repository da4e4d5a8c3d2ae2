#pragma once

// A one-shot solve of the lines of a grid, in groups that stay in the caches. Each rank gives its slice of a group to
// the one-shot solve of one node, so nothing of the matrix's size is allocated, and b is not copied to work in place.

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "distributed/shared_outcomes.hpp"
#include "distributed/slices.hpp"
#include "runtime/this_thread.hpp"

namespace trellis::detail::ranks {

template <class T>
class SlicedSolve {
 public:
  /// Collective. There is no report if the ranks agree that slices do not serve.
  static std::optional<Report> run(const Instance& on, const char* call, Ranges& ranges, const RangeAccess<T>& A,
                                   const std::string& label, const Substitution<T>& job, const FactorOptions& options) {
    if (!has_lines_to_slice(ranges, options) || job.b.columns == 0) return {};
    const std::int64_t lines = A.local.geometry.num_systems;
    const Spacing order = in_memory_order(A.local.on.displacement, lines);
    std::array<std::int64_t, 5> least{on.is_device() ? 0 : 1, Slices<T>::is_by_rows(A) ? 1 : 0, -on.units(), order.step,
                                      -order.step};
    ranges.communicator.minimize(least);
    const auto [all_on_hosts, by_rows, minus_units, least_step, minus_greatest_step] = least;
    const std::int64_t groups = count_groups(ranges, all_on_hosts != 0, -minus_units, job.b.columns);
    if (groups == 0) return {};

    std::shared_ptr<SlicedSolve> solve;
    Report report;
    ranges.communicator.together(call, {}, [&] {
      const Kind kind{on.is_device(), (lines + groups - 1) / groups, job.b.columns};
      solve = ranges.spare_or_new<SlicedSolve>(kind, on, ranges, A.local.geometry);
      report = Report(label, lines);
    });
    bool any_notable = false;
    solve->shared_.clear();
    for (std::int64_t g = 0; g < groups; ++g) {
      const std::int64_t first = lines * g / groups;
      solve->slices_.choose(
          {first, lines * (g + 1) / groups - first, least_step == -minus_greatest_step ? order : Spacing{1}});
      any_notable = solve->solve_group(on, call, ranges.communicator, A, by_rows != 0, job, options);
    }
    on.fence();
    if (!any_notable) return report;
    solve->shared_.share(ranges.communicator);
    ranges.communicator.together(call, {}, [&] {
      std::vector<Outcome> found(static_cast<std::size_t>(lines));
      solve->shared_.copy_to(found);
      report = Report(label, std::move(found));
    });
    return report;
  }

  struct Kind {
    bool is_device;
    std::int64_t most_lines;
    std::int64_t columns;

    bool operator==(const Kind&) const = default;
  };

  SlicedSolve(const Kind& its_kind, const Instance& on, Ranges& ranges, const Geometry& local)
      : kind(its_kind),
        slices_(on, ranges, local, kind.most_lines),
        scratch_(on, "trellis::distributed::Workspace", slices_.scratch_rows() * kind.columns),
        shared_(local.num_systems) {
    slices_.reserve(on, kind.columns);
  }

  bool is_worth_keeping() const { return slices_.bytes() + scratch_.size_bytes() <= SpareMemory::most_kept; }

  const Kind kind;

 private:
  /// Zero if the tree is faster, a group would be too large, or a device would have to send much of a matrix.
  static std::int64_t count_groups(const Ranges& ranges, bool all_on_hosts, std::int64_t units, std::int64_t columns) {
    constexpr double lines_for_a_thread = 64.0 / sizeof(T);  // They fill the widest vectors.
    constexpr int largest_block = 16;                        // Beyond it, the tree takes open systems sooner.
    constexpr double most_bytes_for_a_thread = 16 << 20;
    const double n = ranges.own.front().first.size;
    const double line = bytes_of_a_range(ranges, sizeof(T)) * (1 + static_cast<double>(columns) / (3 * n));
    const auto lines = static_cast<double>(ranges.own.size());
    const double ranks = ranges.communicator.size();
    const auto threads = static_cast<double>(units);
    if (lines * line <= cached_bytes) return 1;
    if (!all_on_hosts || (n > largest_block && !ranges.periodic) || ranks * line > most_bytes_for_a_thread) return 0;
    const double for_a_thread =
        std::clamp(ranks * lines_for_a_thread, cached_bytes / line, most_bytes_for_a_thread / line);
    return static_cast<std::int64_t>(std::max(lines / (threads * for_a_thread), 1.0));
  }

  /// Tells whether any rank has had an outcome other than the default.
  bool solve_group(const Instance& on, const char* call, Communicator& communicator, const RangeAccess<T>& A,
                   bool by_rows, const Substitution<T>& job, const FactorOptions& options) {
    std::span<T> scratch = scratch_;
    const MatrixAccess<T> matrix = slices_.gather(on, A, by_rows);
    const auto vectors = slices_.gather(on, job.b, scratch);
    Trouble trouble;
    trouble.attempt([&] {
      shared_.offer(solve_once(on, slices_.geometries(), matrix, "", vectors.slice.as_const(), vectors.slice, options),
                    slices_.own_slice());
    });
    const bool any_notable = communicator.agree(call, trouble, {}, shared_.is_used());
    slices_.scatter(on, vectors, job.x);
    return any_notable;
  }

  Slices<T> slices_;
  Buffer<T> scratch_;
  SharedOutcomes shared_;
};

}  // namespace trellis::detail::ranks
