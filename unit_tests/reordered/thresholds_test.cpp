// The rules that choose a method from the size of the machine, on machines that need not exist.

#include <gtest/gtest.h>

#include <stdexcept>

#include "methods/order.hpp"

namespace trellis::detail {
namespace {

/// It can only be asked for its size.
struct Machine final : Instance {
  Machine(bool is_device, int units) : Instance(is_device, units) {}

  Allocation allocate(const char*, std::size_t) const override { throw std::logic_error("allocate"); }
  void fence() const override { throw std::logic_error("fence"); }
  void run(const char*, int, const std::function<void(int)>&) const override { throw std::logic_error("run"); }
  void copy(Towards, void*, const void*, std::size_t) const override { throw std::logic_error("copy"); }
};

bool gpu_reflects(std::int64_t systems, std::int64_t rows, int n) {
  return pays_to_reflect(Machine(true, 132), n, systems * rows, rows);
}

bool cuts_scalars(const Machine& machine, std::int64_t systems) {
  Geometry geometry;
  geometry.num_systems = systems;
  return pays_to_cut_scalars_once(machine, geometry);
}

TEST(Thresholds, AGpuReflectsBlocksUpTo64) {
  EXPECT_TRUE(gpu_reflects(1, 5000, 64));
  EXPECT_FALSE(gpu_reflects(1, 5000, 65));
}

TEST(Thresholds, AGpuReflectsOnlyLongSystems) {
  EXPECT_TRUE(gpu_reflects(1, 1024, 2));
  EXPECT_FALSE(gpu_reflects(1, 1023, 2));
  EXPECT_TRUE(gpu_reflects(1, 400, 3));
  EXPECT_FALSE(gpu_reflects(1, 399, 3));
}

TEST(Thresholds, AGpuReflectsOnlyFewSystems) {
  EXPECT_TRUE(gpu_reflects(33, 1000, 4));
  EXPECT_FALSE(gpu_reflects(34, 1000, 4));
}

TEST(Thresholds, TheHostCutsOneShotScalarsWithFourThreadsForEach) {
  EXPECT_TRUE(cuts_scalars({false, 8}, 2));
  EXPECT_FALSE(cuts_scalars({false, 7}, 2));
  EXPECT_TRUE(cuts_scalars({true, 7}, 2));
}

}  // namespace
}  // namespace trellis::detail
