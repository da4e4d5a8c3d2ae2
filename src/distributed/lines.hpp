#pragma once

// Many lines from the factors of one system that spans the ranks. Each level of the tree becomes two lists of steps,
// and the kernels of one node take all lines through them. Above a rank's own range the lines lie side by side, unknown
// after unknown, so a message is a run of rows.

#include <array>
#include <span>
#include <vector>

#include "distributed/ranges.hpp"
#include "operations/solve.hpp"
#include "storage/packed.hpp"

namespace trellis::detail::ranks {

/// A Reduction of one system.
template <class T>
struct LineLevel {
  MatrixAccess<T> matrix;
  Geometry on_host;
  int partner = -1;  ///< The rank that has its last `their_rows` unknowns.
  std::int64_t their_rows = 0;
  std::span<const std::int64_t> separators{};  ///< Their block rows, on the host.
};

template <class T>
class SharedLines {
 public:
  /// Allocates room for a copy of this rank's range. It must live until the next fence.
  SharedLines(const Instance& on, Ranges& ranges, const Geometry& local, std::vector<LineLevel<T>> levels);

  /// For each matrix that the tree factors.
  void keep(const Instance& on, const MatrixAccess<T>& A);

  /// Lists the steps unless it has them, and tells whether there are any. Does not communicate.
  bool prepare(const Instance& on, Transpose transpose);

  /// Collective, once all ranks have steps. Allocates, and fences the instance.
  void solve(const Instance& on, const Peers& peers, Transpose transpose, const LineJob<T>& job) const;

 private:
  struct Listed {
    LineSteps<T> forward;
    LineSteps<T> backward;
    const int* separators;
    int count;
  };
  struct Lists {
    bool is_current = false;
    std::vector<Listed> by_level;  ///< Empty if a level has no steps.
    Allocation allocation;
  };
  class Solve;

  Ranges& ranges_;
  std::vector<LineLevel<T>> levels_;
  PackedBands bands_;
  Allocation allocation_;
  std::array<Lists, 3> lists_;  // by Transpose
};

/// Collective. Factorization::solve_each on several ranks. Without `shared`, or its steps, the lines go as the columns
/// of ordinary solves. A rank that has no unknowns may give any number of lines.
template <class T>
void solve_spread_lines(const Factored<T>& lu, Ranges& ranges, const char* call, SharedLines<T>* shared,
                        Transpose transpose, std::int64_t lines, const VectorAccess<const T>& b,
                        const VectorAccess<T>& x);

}  // namespace trellis::detail::ranks
