#pragma once

// Lets a peer find its best setting, outside the timer.

#include <initializer_list>
#include <limits>

#include "machine.hpp"

namespace trellis::bench {

/// The setting with which `action(setting)` takes the least time. Each runs twice, since a GPU's first run also loads
/// the kernels, and `restore()` comes before every run.
template <class Setting, class Action, class Restore>
Setting fastest_setting(std::initializer_list<Setting> candidates, const Action& action, const Restore& restore) {
  Setting fastest = *candidates.begin();
  double least = std::numeric_limits<double>::infinity();
  for (const Setting setting : candidates) {
    for (int run = 0; run < 2; ++run) {
      restore();
      const double seconds = seconds_of([&] { action(setting); });
      if (seconds >= least) continue;
      fastest = setting;
      least = seconds;
    }
  }
  return fastest;
}

}  // namespace trellis::bench
