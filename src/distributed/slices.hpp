#pragma once

// The lines of a grid, regrouped so that each of a few ranks has a slice of them whole, for the solver of one node.
// That moves the matrix, but needs neither spikes nor a second method for pivots. A slice is stored as
//   [block row][lower, diagonal, upper][line][block]   and   [block row][column][line][row],
// so what the ranks send, one after another, is the slice as the kernels read it.

#include <cstdint>

#include "distributed/ranges.hpp"
#include "distributed/routes.hpp"
#include "distributed/shared_outcomes.hpp"
#include "methods/method.hpp"

namespace trellis::detail::ranks {

/// Whether slices may serve: every rank has its part of each line, all alike, and would get a few of them.
bool has_lines_to_slice(const Ranges& ranges, const FactorOptions& options);

/// What the longest range of one line takes in a message.
double bytes_of_a_range(const Ranges& ranges, std::size_t scalar_bytes);

/// So much of a matrix stays in a core's cache while it is packed, sent and solved.
inline constexpr double cached_bytes = 1 << 20;

template <class T>
class Slices {
 public:
  /// For groups of up to so many lines. Allocates, and does not communicate.
  Slices(const Instance& on, Ranges& ranges, const Geometry& local, std::int64_t most_lines);

  std::size_t bytes() const { return allocation_.size; }

  /// Whether its blocks are dense and stored by rows. If all ranks' are, they travel as they lie.
  static bool is_by_rows(const RangeAccess<T>& A);

  /// The rest is for this group. It has a line for each rank.
  void choose(const LineGroup& group);

  Geometries geometries() const;
  LineGroup own_slice() const { return {first_of(rank_), count_of(rank_), group_.order}; }

  /// For each column, the values of scratch that `gather` takes, whatever the group.
  std::int64_t scratch_rows() const { return padded_rows(sent_rows_) + padded_rows(received_rows_); }
  void reserve(const Instance& on, std::int64_t columns) const;

  /// Collective. The result holds until the next call.
  MatrixAccess<T> gather(const Instance& on, const RangeAccess<T>& A, bool by_rows) const;

  /// This rank's slice of some vectors, and the message that it was gathered through.
  struct Vectors {
    VectorAccess<T> slice;
    T* sent;
  };

  /// Collective. It takes its memory from the front of `scratch`.
  Vectors gather(const Instance& on, const VectorAccess<const T>& b, std::span<T>& scratch) const;
  void scatter(const Instance& on, const Vectors& vectors, const VectorAccess<T>& x) const;

 private:
  std::int64_t first_of(int rank) const { return group_.first + group_.count * rank / ranks_; }
  std::int64_t count_of(int rank) const { return first_of(rank + 1) - first_of(rank); }

  /// Runs `work` on this rank's part of each slice. A block row of a line has so many `parts`, of so many `values`.
  template <class Work>
  void for_each_slice(const Instance& on, const char* label, std::int64_t values, std::int64_t parts, T* sent,
                      T* received, const Work& work) const;

  Ranges& ranges_;
  Geometry local_;
  int rank_;
  int ranks_;
  int n_;
  std::int64_t sent_rows_;
  std::int64_t received_rows_;
  LineGroup group_;
  Routes routes_;  // in block rows
  Allocation allocation_;
  T* sent_ = nullptr;
  T* received_ = nullptr;
};

}  // namespace trellis::detail::ranks
