#pragma once

// How a benchmark of trellis-bench is registered, timed and checked.
//
//   void add_fill() {
//     add_benchmark("fill/uniform/flat", [](Run& run) {
//       Data& data = cached<Data>("uniform", [] { return Data(settings().quick ? 1000 : 100'000'000); });
//       run.time([&] { Kokkos::deep_copy(exec, data.flat, 1.0); });
//       run.require(all_equal(data.flat, 1.0), "an element was not filled");
//     });
//   }
//   const Suite fill_suite(add_fill);
//
// Names are OP/SUBJECT/WHO. The closing tables set WHO = trellis against every other WHO of the same OP/SUBJECT.

#include <any>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace trellis::bench {

struct Settings {
  bool quick = false;  ///< Use a small size: only the results matter.
  int repetitions =
      0;  ///< Timed runs after the warm-up. Zero means five, three if the first is slow, or one if very slow.
  std::string peer_libraries;  ///< A folder, or empty for the system's search path.
};

const Settings& settings();

/// What one benchmark measured.
struct Result {
  std::string op;
  std::string subject;
  std::string who;
  std::vector<double> samples;  ///< Seconds, one for each timed run.
  std::map<std::string, double> counters;
  std::string failure;  ///< Empty if the benchmark passed its checks.

  double median() const;
};

/// A benchmark in progress. One that throws, or that times or checks nothing, fails the program.
class Run {
 public:
  using Action = std::function<void()>;

  explicit Run(Result& result) : result_(&result) {}

  /// Warms `action` up and times it between global fences. `restore` runs before each call, outside the timer.
  /// Returns the median, in seconds.
  double time(const Action& action, const Action& restore = {});

  /// The same for an action that is too short to time alone. A run is so many calls, and counts as their mean.
  void time_each(int calls, const Action& action, const Action& restore);

  /// The same for two actions that count as one, with `between` them outside the timer. It warms up several times.
  void time_around(const Action& first, const Action& between, const Action& second);

  /// Makes time() settle for one run if that takes longer than `seconds`.
  void repeat_only_below(double seconds) { repeat_below_ = seconds; }

  /// Times one call of `action`, with no warm-up.
  void time_once(const Action& action);

  /// Reports a figure beside the time.
  void count(const std::string& name, double value) { result_->counters[name] = value; }

  /// Throws std::runtime_error(complaint) unless the result is `right`.
  void require(bool right, const std::string& complaint);

  bool checked() const { return checked_; }

 private:
  Result* result_;
  double repeat_below_ = std::numeric_limits<double>::infinity();
  bool checked_ = false;
};

/// Benchmarks run in the order they were added, if the filter selects them. Allocate inside `body`, not before.
void add_benchmark(const std::string& name, std::function<void(Run&)> body);

/// A constant of this type at namespace scope has `add_benchmarks` called once Kokkos and settings() are ready.
struct Suite {
  explicit Suite(void (*add_benchmarks)()) noexcept;
};

/// The one cached object. Asking for another key frees it first.
std::any& cache_slot(const std::string& key);

/// The data named `key`, made on first use and kept until another is asked for, so add the benchmarks that share it
/// one after another. It is freed before Kokkos is finalized.
template <class Data, class Make>
Data& cached(const std::string& key, const Make& make) {
  std::any& slot = cache_slot(key);
  if (std::any_cast<std::shared_ptr<Data>>(&slot) == nullptr) {
    slot.reset();
    slot = std::shared_ptr<Data>(new Data(make()));
  }
  return *std::any_cast<std::shared_ptr<Data>&>(slot);
}

}  // namespace trellis::bench
