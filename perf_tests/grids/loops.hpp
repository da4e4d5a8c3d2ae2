#pragma once

// What a user would write in place of a call, with no check. Each solves `x` in place, and leaves the matrix alone.

#include <functional>

#include "grids/problem.hpp"

namespace trellis::bench {

using Loop = std::function<void()>;

/// On the calling thread, for open lines along axis 0 of a grid on the host: Thomas's algorithm, vectorised across the
/// lines for scalars, and otherwise with the inverse of each diagonal block. The compiler may be told the block size.
Loop loop_on_one_thread(const GridProblem& problem, bool knows_size);

/// On all threads or the GPU, for open scalar lines along any axis. Those of Entries::compact are factored once.
Loop loop_on_grid(const GridProblem& problem);

/// For a GPU, and open lines of blocks of 5 along any axis: a thread for each line, which knows the block size.
Loop loop_on_blocks(const GridProblem& p);

}  // namespace trellis::bench
