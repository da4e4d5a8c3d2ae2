#include "grids/problem.hpp"

#include "grids/euler.hpp"

namespace trellis::bench {
namespace {

using Points = Kokkos::MDRangePolicy<Exec, Kokkos::Rank<3>>;

Points points_of(const GridShape& shape) { return {{0, 0, 0}, {shape.extents[0], shape.extents[1], shape.extents[2]}}; }

template <class View, class... More>
View on_grid(const char* label, const GridShape& shape, More... more) {
  return View(label, shape.extents[0], shape.extents[1], shape.extents[2], more...);
}

/// In (-1, 1).
KOKKOS_FUNCTION double noise(int i, int j, int k, int entry) {
  return Kokkos::sin(12.9898 * i + 78.233 * j + 37.719 * k + 4.581 * entry * entry);
}

void fill_band(const GridProblem::Blocks& band, const GridShape& shape, int side) {
  const int n = shape.n;
  const bool is_compact = shape.entries == Entries::compact;
  Kokkos::parallel_for(
      "bench::grid::fill", points_of(shape), KOKKOS_LAMBDA(int i, int j, int k) {
        for (int r = 0; r < n; ++r) {
          for (int c = 0; c < n; ++c) {
            const double dominant =
                noise(i, j, k, ((side + 1) * n + r) * n + c) + (side == 0 && r == c ? 3 * n + 1 : 0);
            band(i, j, k, r, c) = !is_compact ? dominant : side == 0 ? 1 : 1.0 / 3;
          }
        }
      });
}

void fill_euler(const GridProblem::Blocks& band, const GridShape& shape, int side) {
  const auto on_host = Kokkos::create_mirror_view(band);
  const auto [rows, lines, planes] = shape.extents;
  for (int point = 0; point < rows * lines * planes; ++point) {
    const int i = point % rows;
    const int j = point / rows % lines;
    for (int e = 0; e < shape.n * shape.n; ++e) {
      on_host(i, j, point / rows / lines, e / shape.n, e % shape.n) =
          euler_entry(shape.n, side, e / shape.n, e % shape.n, i, rows, (j + 0.5) / lines);
    }
  }
  Kokkos::deep_copy(band, on_host);
}

void fill_field(const GridProblem::Field& field, const GridShape& shape) {
  Kokkos::parallel_for(
      "bench::grid::fill", points_of(shape), KOKKOS_LAMBDA(int i, int j, int k) {
        for (int r = 0; r < field.extent_int(3); ++r) field(i, j, k, r) = noise(k, i, j, r);
      });
}

struct WorstRow {
  GridProblem::Blocks lower, diagonal, upper;
  GridProblem::Field b, x;
  int axis;
  bool periodic;

  struct Size {};

  KOKKOS_FUNCTION void operator()(Size /*tag*/, int i, int j, int k, double& most) const {
    for (int r = 0; r < x.extent_int(3); ++r) most = Kokkos::max(most, Kokkos::abs(x(i, j, k, r)));
  }

  KOKKOS_FUNCTION void operator()(int i, int j, int k, double& worst) const {
    constexpr double infinity = Kokkos::Experimental::infinity_v<double>;
    const int length = x.extent_int(static_cast<unsigned>(axis));
    for (int r = 0; r < x.extent_int(3); ++r) {
      double residual = b(i, j, k, r);
      double sum = 0;
      for (int side = -1; side <= 1; ++side) {
        int at[] = {i, j, k};
        at[axis] += side;
        if (!periodic && (at[axis] < 0 || at[axis] == length)) continue;
        at[axis] = (at[axis] + length) % length;
        for (int c = 0; c < x.extent_int(3); ++c) {
          const double a = (side < 0 ? lower : side == 0 ? diagonal : upper)(i, j, k, r, c);
          residual -= a * x(at[0], at[1], at[2], c);
          sum += Kokkos::abs(a);
        }
      }
      const double error = Kokkos::abs(residual) / sum;
      worst = Kokkos::isfinite(error) ? Kokkos::max(worst, error) : infinity;
    }
  }
};

}  // namespace

GridProblem::GridProblem(const GridShape& its_shape)
    : shape(its_shape),
      lower(on_grid<Blocks>("lower", shape, shape.n, shape.n)),
      diagonal(on_grid<Blocks>("diagonal", shape, shape.n, shape.n)),
      upper(on_grid<Blocks>("upper", shape, shape.n, shape.n)),
      b(on_grid<Field>("b", shape, shape.n)),
      x(on_grid<Field>("x", shape, shape.n)) {
  const auto fill = shape.entries == Entries::euler ? fill_euler : fill_band;
  fill(lower, shape, -1);
  fill(diagonal, shape, 0);
  fill(upper, shape, 1);
  fill_field(b, shape);
}

double GridProblem::error() const {
  const WorstRow rows{lower, diagonal, upper, b, x, shape.axis, shape.periodic};
  const Points all = points_of(shape);
  double size = 0;
  double worst = 0;
  Kokkos::parallel_reduce("bench::grid::size", Kokkos::MDRangePolicy<Exec, Kokkos::Rank<3>, WorstRow::Size>(all), rows,
                          Kokkos::Max<double>(size));
  Kokkos::parallel_reduce("bench::grid::error", all, rows, Kokkos::Max<double>(worst));
  return worst / size;
}

}  // namespace trellis::bench
