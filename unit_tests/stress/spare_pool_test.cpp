// The pool that keeps a device's memory between calls, here with the host's.

#include "runtime/spare_pool.hpp"

#include <gtest/gtest.h>

namespace trellis::detail {
namespace {

TEST(SparePool, HandsOutAgainOnlyWhatIsIdleOnTheSameDevice) {
  const ThisThread on;
  SparePool pool;
  Allocation first = pool.take(on, 0, "", 100);
  const std::byte* const address = first.data.get();
  EXPECT_NE(pool.take(on, 0, "", 100).data.get(), address);
  first = {};
  EXPECT_NE(pool.take(on, 1, "", 100).data.get(), address);
  EXPECT_EQ(pool.take(on, 0, "", 50).data.get(), address);
  EXPECT_GE(pool.take(on, 0, "", 200).size, 200U);
}

TEST(SparePool, KeepsNothingLargeAndNothingOnceReleased) {
  const ThisThread on;
  SparePool pool;
  const std::weak_ptr<std::byte> kept = pool.take(on, 0, "", SpareMemory::most_kept).data;
  const std::weak_ptr<std::byte> large = pool.take(on, 0, "", SpareMemory::most_kept + 1).data;
  EXPECT_FALSE(kept.expired());
  EXPECT_TRUE(large.expired());
  pool.release();
  EXPECT_TRUE(kept.expired());
  const std::weak_ptr<std::byte> late = pool.take(on, 0, "", 100).data;
  EXPECT_TRUE(late.expired());
}

}  // namespace
}  // namespace trellis::detail
