// Checks a table of calls for the Kokkos Tools regions that they open.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/events.hpp"

namespace trellis::test {

struct PublicCall {
  std::string name;  ///< Without "trellis::".
  std::function<void()> run;
};
using Calls = std::vector<PublicCall>;

/// Each call does all its work inside one region of its name, and closes it. If `refused`, each also throws.
inline void expect_regions(const Calls& calls, bool refused = false) {
  for (const PublicCall& call : calls) {
    SCOPED_TRACE("entry " + std::to_string(&call - calls.data()) + ", " + call.name);
    bool threw = false;
    const Events seen = events_of([&] {
      try {
        call.run();
      } catch (const std::invalid_argument&) {
        threw = true;
      }
    });
    EXPECT_EQ(threw, refused);
    EXPECT_EQ(seen.regions, Names{"trellis::" + call.name});
    EXPECT_EQ(seen.outside, Names{});
    EXPECT_EQ(seen.open_regions, 0);
  }
}

}  // namespace trellis::test
