#include "methods/partitioned/scalar_levels.hpp"

#include <vector>

#include "methods/partitioned/scalar_segments.hpp"

namespace trellis::detail {

template <class T>
bool solve_scalar_levels(const Backend<T>& backend, const MatrixAccess<T>& A, const VectorAccess<const T>& b,
                         const VectorAccess<T>& x) {
  using Reference = RowReference<RealOf<T>>;
  const Memory& memory = backend.memory();
  const Queue queue = backend.queue();
  const std::int64_t systems = A.geometry.num_systems;

  std::vector<ScalarLevel<T>> levels;
  int* rejected = nullptr;
  Allocation allocation;
  carve(memory, "trellis::solve::levels", allocation, [&](Carver& carver) {
    rejected = carver.take<int>(1).data();
    levels = {{A, b, x, nullptr, nullptr, rejected}};
    while (true) {
      levels.back().ends = carver.take<SegmentEnd<T>>(2 * systems * levels.back().segments()).data();
      const Geometry reduced{systems, {nullptr, levels.back().separators()}, {nullptr, 1}};
      const std::int64_t rows = systems * reduced.first_row.step;
      if (rows == 0) break;
      const VectorAccess<T> vector{{carver.take<T>(rows).data(), 1, 0}, 1};
      levels.push_back({PackedBands(reduced).carve<T>(memory, carver, reduced), vector.as_const(), vector,
                        carver.take<Reference>(rows).data(), nullptr, rejected});
    }
  });

  fill(queue, "trellis::reduce::clear", rejected, 1, 0);
  for (std::size_t l = 0; l < levels.size(); ++l) {
    const ScalarLevel<T>& level = levels[l];
    for_each(queue, "trellis::reduce::scalar_segments", systems * level.segments(),
             SolveSegments<T>{level, false, nullptr});
    if (l + 1 == levels.size()) break;
    for_each(queue, "trellis::reduce::scalar_separators", systems * level.separators(),
             JoinSegments<T>{level, levels[l + 1]});
  }
  const T* known = nullptr;
  for (auto level = levels.rbegin(); level != levels.rend(); known = level++->x.values.data) {
    for_each(queue, "trellis::solve::scalar_segments", systems * level->segments(),
             SolveSegments<T>{*level, true, known});
  }

  int flag = 0;
  memory.download(std::as_writable_bytes(std::span(&flag, 1)), std::as_bytes(std::span(rejected, 1)));
  memory.fence();
  return flag == 0;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define TRELLIS_INSTANTIATE(T)                                                                               \
  template bool solve_scalar_levels(const Backend<T>&, const MatrixAccess<T>&, const VectorAccess<const T>&, \
                                    const VectorAccess<T>&);
// NOLINTEND(bugprone-macro-parentheses)
TRELLIS_INSTANTIATE(float)
TRELLIS_INSTANTIATE(double)
TRELLIS_INSTANTIATE(Complex<float>)
TRELLIS_INSTANTIATE(Complex<double>)
#undef TRELLIS_INSTANTIATE

}  // namespace trellis::detail
