#pragma once

// Runs independent kernels at the same time, on a device that has streams.

#include <functional>

#include <trellis/tridiagonal/detail/instance.hpp>

namespace trellis::detail {

/// Makes the streams for the instance's device, once in a program. That may allocate and fence.
void open_side_streams(const Instance& on);

/// Calls work(k, instance) for k = 0 .. count - 1, which launch kernels and neither allocate nor fence. All of those
/// follow the earlier work on `on`, and precede its later work. The last job gets `on` itself, and so do all where no
/// side stream is open and free. Side streams have priority, so put the jobs that have few teams first.
void side_by_side(const Instance& on, int count, const std::function<void(int, const Instance&)>& work);

}  // namespace trellis::detail
