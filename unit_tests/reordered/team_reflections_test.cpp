// The steps with which a GPU's team reflects a front, taken by one thread of the host.

#include <gtest/gtest.h>

#include <limits>
#include <vector>

#include "methods/partitioned/tree_fronts.hpp"
#include "numerics/drawn.hpp"

namespace trellis::detail {
namespace {

template <class T>
class TeamReflectionsOf : public testing::Test {};
using Scalars = testing::Types<float, double, Complex<double>>;
TYPED_TEST_SUITE(TeamReflectionsOf, Scalars);

/// Row r is in units of its own.
template <class T>
std::vector<T> drawn_front(int rows, int columns, int spread) {
  std::vector<T> values;
  for (std::int64_t e = 0; e < std::int64_t{rows} * columns; ++e) {
    const auto part = [&](int k) { return std::ldexp(drawn<RealOf<T>>(2 * e + k), e / columns * 5 % 7 * spread); };
    if constexpr (is_complex<T>) {
      values.push_back({part(0), part(1)});
    } else {
      values.push_back(part(0));
    }
  }
  return values;
}

TYPED_TEST(TeamReflectionsOf, GiveWhatTheirStepsDoOneByOne) {
  using T = TypeParam;
  for (const int width : {1, 3, 4, 5, 8, 9, 16, 17, 50}) {
    for (const int spread : {0, 8}) {
      const int rows = 2 * width;
      const int columns = 3 * width;
      std::vector<T> found = drawn_front<T>(rows, columns, spread);
      std::vector<T> expected = found;
      std::vector<RowStep> steps(width);
      std::vector<std::byte> scratch(TeamReflections<T>::scratch_bytes(rows));
      TeamReflections<T>({found.data(), columns, 1}, rows, columns, scratch.data())
          .reflect(in_kernel::ThreadCrew<false>{}, width, steps.data());

      const Block<T> front{found.data(), columns, 1};
      const Block<T> replayed{expected.data(), columns, 1};
      for (int c = 0; c < columns; ++c) {
        const StridedColumn<T> y{&replayed(0, c), columns};
        for (int k = 0; k < width; ++k) {
          std::swap(y[k], y[steps[k].partner]);
          apply_reflection<T>(StridedColumn<T>{&front(0, k), columns}, steps[k].weight, k, rows, false, y);
        }
      }
      for (int r = 0; r < rows; ++r) {
        double size = 0;
        for (int c = 0; c < columns; ++c) size += magnitude(replayed(r, c));
        for (int c = 0; c < columns; ++c) {
          const T entry = c < width && c < r ? T{} : front(r, c);
          ASSERT_LE(magnitude(entry - replayed(r, c)), 64 * std::numeric_limits<RealOf<T>>::epsilon() * size)
              << "width " << width << ", spread " << spread << ", at " << r << ", " << c;
        }
      }
    }
  }
}

}  // namespace
}  // namespace trellis::detail
