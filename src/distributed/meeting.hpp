#pragma once

// The last join of open systems, where both halves have left one block row of each, all of one size. The batch kernels
// take those where they lie, as systems of two block rows:
//   [ S_ours    U        ]
//   [ L         S_theirs ]

#include <algorithm>
#include <vector>

#include "distributed/summary.hpp"
#include "methods/partitioned/reduction_growth.hpp"

namespace trellis::detail::ranks {

/// The block size, if the outlines are those of such a join. Otherwise zero.
inline int size_of_meeting(const std::vector<Outline>& ours, const std::vector<Outline>& theirs) {
  const int n = ours.front().size(0);
  const auto are_alike = [n](const std::vector<Outline>& outlines, int side) {
    return std::all_of(outlines.begin(), outlines.end() - 1, [&](const Outline& one) {
      return one.rows == 1 && one.size(0) == n && one.size(side) == n && one.size(-side) == 0;
    });
  };
  return are_alike(ours, 1) && are_alike(theirs, -1) ? n : 0;
}

/// What a Reduction without separators asks of its rows. An item is a row of both halves.
template <class T>
struct JudgeMeeting {
  Summary<T> halves[2];
  int n;
  const T* pivots;
  const Outcome* outcomes;
  int* rejected;

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    const std::int64_t s = item / n;
    const std::int64_t r = item - s * n;
    bool stands = is_plain(outcomes[s]);
    for (int half = 0; half < 2 && stands; ++half) {
      const Block<T> row{halves[half].values + 2 * s * n * n, 1, n};
      const RowReference<RealOf<T>> given = halves[half].references[item];
      RowGrowth<RealOf<T>> growth{};
      for (int c = 0; c < 2 * n; ++c) growth.lu_sum += magnitude(row(r, c));
      stands = given.bounds(growth) && given.is_kept_by(magnitude(pivots[(2 * s + half) * n + r]));
    }
    if (!stands) set_flag(rejected + s);
  }
};

template <class T>
class Meeting {
 public:
  /// Both summaries lie in one allocation.
  Meeting(const Instance& on, std::int64_t systems, int n, const Summary<T>& ours, const Summary<T>& theirs)
      : geometry_{systems, {nullptr, 2}, {nullptr, n}},
        direct_(on, {geometry_, geometry_}, nullptr, Pivoting::when_needed, Use::attempt_only),
        pivots_(on, "trellis::distributed::Factorization::interfaces", 2 * systems * n),
        ours_(ours),
        theirs_(theirs) {}

  const Geometry& geometry() const { return geometry_; }
  const Direct<T>& direct() const { return direct_; }

  void factor(const Instance& on, int* rejected) {
    const int n = geometry_.common_size();
    const std::int64_t block = std::int64_t{n} * n;
    const auto band = [&](const T* first) {
      return Band<T>{first, {}, {nullptr, theirs_.values + block - ours_.values}, 1, n, {2 * block}};
    };
    direct_.factor(on, {geometry_, band(theirs_.values), band(ours_.values), band(ours_.values + block)}, "");
    direct_.pivots(on, pivots_.data());
    for_each(on, "trellis::distributed::judge", geometry_.num_systems * n,
             JudgeMeeting<T>{{ours_, theirs_}, n, pivots_.data(), direct_.outcomes(), rejected});
  }

  /// In place. Both are dense, and lie in one allocation.
  void solve(const Instance& on, bool transposed, const VectorAccess<T>& ours, const T* theirs,
             std::span<T> scratch) const {
    const int n = geometry_.common_size();
    const VectorAccess<T> both{ours.values, ours.columns, theirs - ours.values.data - n, {-n}};
    direct_.solve(on, transposed, both.as_const(), both, scratch);
  }

 private:
  Geometry geometry_;
  Direct<T> direct_;
  Buffer<T> pivots_;
  Summary<T> ours_;
  Summary<T> theirs_;
};

}  // namespace trellis::detail::ranks
