#include "methods/partitioned/scalar_levels.hpp"

#include <vector>

#include "methods/partitioned/scalar_segments.hpp"

namespace trellis::detail {

template <class T>
ScalarFlags solve_scalar_levels(const Instance& on, const MatrixAccess<T>& A, const VectorAccess<const T>& b,
                                const VectorAccess<T>& x) {
  using Reference = RowReference<RealOf<T>>;
  const std::int64_t systems = A.geometry.num_systems;

  std::vector<ScalarLevel<T>> levels;
  ScalarFlags* flags = nullptr;
  Allocation allocation;
  carve(on, "trellis::solve::levels", allocation, [&](Carver& carver) {
    flags = carver.take<ScalarFlags>(1).data();
    levels = {{A, b, x, nullptr, nullptr, flags}};
    while (true) {
      levels.back().ends = carver.take<SegmentEnd<T>>(2 * systems * levels.back().segments()).data();
      const Geometry reduced{systems, {nullptr, levels.back().separators()}, {nullptr, 1}};
      const std::int64_t rows = systems * reduced.first_row.step;
      if (rows == 0) break;
      const VectorAccess<T> vector{{carver.take<T>(rows).data(), 1, 0}, 1};
      levels.push_back({PackedBands(reduced).carve<T>(carver, reduced), vector.as_const(), vector,
                        carver.take<Reference>(rows).data(), nullptr, flags});
    }
  });

  fill(on, "trellis::reduce::clear", flags, 1, ScalarFlags{});
  for (std::size_t l = 0; l < levels.size(); ++l) {
    const ScalarLevel<T>& level = levels[l];
    for_each(on, "trellis::reduce::scalar_segments", systems * level.segments(),
             SolveSegments<T>{level, false, nullptr});
    if (l + 1 == levels.size()) break;
    for_each(on, "trellis::reduce::scalar_separators", systems * level.separators(),
             JoinSegments<T>{level, levels[l + 1]});
  }
  const T* known = nullptr;
  for (auto level = levels.rbegin(); level != levels.rend(); known = level++->x.values.data) {
    for_each(on, "trellis::solve::scalar_segments", systems * level->segments(), SolveSegments<T>{*level, true, known});
  }

  return read_back(on, flags, 1)[0];
}

TRELLIS_INSTANTIATE_FUNCTION(solve_scalar_levels)

}  // namespace trellis::detail
