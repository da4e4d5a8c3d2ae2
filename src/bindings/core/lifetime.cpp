#include "bindings/core/lifetime.hpp"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <future>
#include <iostream>
#include <mutex>
#include <thread>

#include "bindings/core/handles.hpp"
#include "bindings/core/spaces.hpp"

namespace trellis::detail::bindings {
namespace {

enum class Phase : std::uint8_t { unstarted, running, stopped, lost_in_fork };

// None of these has a destructor to run, so they serve the caller's own exit handlers too.
std::mutex door;
std::atomic<int> visitors = 0;
std::atomic<Phase> phase = Phase::unstarted;
bool owns_kokkos = false;
thread_local bool has_forked = false;

/// The door must be shut. Returns whether all visitors left in time.
bool wait_for_visitors(std::chrono::seconds patience) {
  const auto end = std::chrono::steady_clock::now() + patience;
  while (visitors > 0 && std::chrono::steady_clock::now() < end)
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  return visitors == 0;
}

void stop_within(std::chrono::seconds patience) {
  const std::scoped_lock shut(door);
  if (phase == Phase::running && owns_kokkos && wait_for_visitors(patience)) launching([] { Kokkos::finalize(); });
}

constexpr std::chrono::seconds no_limit = std::chrono::years(1);

/// A visitor may be waiting for a rank that never comes.
void stop_at_exit() {
  stop_within(std::chrono::seconds(10));
  // Kokkos cannot be finalized there, and its static objects would complain of that as the process ends.
  if (phase == Phase::lost_in_fork) std::cerr.setstate(std::ios::badbit);
}

void start() {
  if (!Kokkos::is_initialized()) {
    launching([settings = initialization_settings()] { Kokkos::initialize(settings); });
    owns_kokkos = true;
    std::atexit(stop_at_exit);
  }
  Kokkos::push_finalize_hook([] {
    phase = Phase::stopped;
    destroy_all_handles();
    release_spaces();
  });
  phase = Phase::running;
}

void before_fork() {
  door.lock();
  wait_for_visitors(no_limit);
}

void after_fork_in_child() {
  has_forked = true;
  if (phase == Phase::running && !survives_fork) phase = Phase::lost_in_fork;
  door.unlock();
}

// From the start, since the caller's own OpenMP threads are lost in a fork too.
[[maybe_unused]] const int watches_forks = pthread_atfork(before_fork, [] { door.unlock(); }, after_fork_in_child);

}  // namespace

Visit::Visit(Needs needs) {
  const std::scoped_lock lock(door);
  if (needs == Needs::kokkos) {
    if (phase == Phase::lost_in_fork) {
      throw Unavailable(
          "this process was forked after Trellis had started, which a build for a GPU or for Kokkos's Threads does not "
          "survive; fork before the first call, or start a new program, as Python's \"spawn\" does");
    }
    if (Kokkos::is_finalized()) throw Unavailable("Kokkos has been finalized, and cannot start again in this process");
    if (phase == Phase::unstarted) start();
  }
  has_kokkos_ = phase == Phase::running;
  ++visitors;
}

Visit::~Visit() { --visitors; }

void stop() { stop_within(no_limit); }

bool is_alone() {
#ifdef KOKKOS_ENABLE_OPENMP
  return has_forked || omp_get_level() > 0;
#else
  return false;
#endif
}

void launching(const std::function<void()>& work) { is_alone() ? std::async(std::launch::async, work).get() : work(); }

}  // namespace trellis::detail::bindings
