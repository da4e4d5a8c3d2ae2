// Three things that a grid code does to a field on a 3-D grid, in place and along each axis, with known answers:
// a periodic compact derivative, an implicit diffusion step, and that step around an obstacle.

#include <Kokkos_Core.hpp>
#include <cmath>
#include <cstdio>
#include <exception>
#include <trellis/tridiagonal.hpp>

namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using Field = Kokkos::View<double***>;
using Points = Kokkos::MDRangePolicy<Kokkos::Rank<3>>;

constexpr int nx = 24, ny = 20, nz = 28;
constexpr double pi = Kokkos::numbers::pi;

Points grid() { return {{0, 0, 0}, {nx, ny, nz}}; }

Field constant(const char* label, double value) {
  const Field field(label, nx, ny, nz);
  Kokkos::deep_copy(field, value);
  return field;
}

/// The product of a sine along each axis, with these wave numbers and phases.
struct Wave {
  double number[3];
  double phase[3];

  KOKKOS_FUNCTION double operator()(int i, int j, int k) const {
    return Kokkos::sin(number[0] * i + phase[0]) * Kokkos::sin(number[1] * j + phase[1]) *
           Kokkos::sin(number[2] * k + phase[2]);
  }
};

/// From `wave` times `size`.
double distance(const Field& u, const Wave& wave, double size) {
  double squares = 0;
  Kokkos::parallel_reduce(
      "distance", grid(),
      KOKKOS_LAMBDA(int i, int j, int k, double& sum) { sum += Kokkos::pow(u(i, j, k) - size * wave(i, j, k), 2); },
      squares);
  return std::sqrt(squares / (nx * ny * nz));
}

/// d_i-1 + 4 d_i + d_i+1 = 3 (f_i+1 - f_i-1), which has one matrix for all lines.
double derivative_error(const Exec& exec, int axis) {
  const Wave f{{2 * pi / nx, 4 * pi / ny, 6 * pi / nz}, {1, 2, 3}};
  const Field d("d", nx, ny, nz);
  const int di = axis == 0 ? 1 : 0, dj = axis == 1 ? 1 : 0, dk = axis == 2 ? 1 : 0;
  Kokkos::parallel_for(
      "differences", grid(),
      KOKKOS_LAMBDA(int i, int j, int k) { d(i, j, k) = 3 * (f(i + di, j + dj, k + dk) - f(i - di, j - dj, k - dk)); });

  const std::int64_t points = d.extent_int(static_cast<unsigned>(axis));
  const trellis::BlockTridiagonal<double> one(
      "one", trellis::make_uniform_structure(exec, 1, points, 1, trellis::Boundary::periodic));
  trellis::deep_copy(exec, one, 1.0);
  trellis::deep_copy(exec, one.diagonal_blocks(), 4.0);
  const auto lu = trellis::factor(exec, one);
  lu.report().throw_if_failed();

  const auto lines = trellis::grid_vector<3>(d, axis);
  lu.solve_each(exec, lines, lines);

  Wave exact = f;
  exact.phase[axis] += pi / 2;
  return distance(d, exact, 3 * std::sin(f.number[axis]) / (2 + std::cos(f.number[axis])));
}

/// A backward Euler step along each axis in turn, with zero beyond the grid. A sine keeps its shape.
double diffusion_error(const Exec& exec, double rate) {
  const Wave mode{{pi / (nx + 1), pi / (ny + 1), pi / (nz + 1)}, {pi / (nx + 1), pi / (ny + 1), pi / (nz + 1)}};
  const Field u("u", nx, ny, nz);
  Kokkos::parallel_for("start", grid(), KOKKOS_LAMBDA(int i, int j, int k) { u(i, j, k) = mode(i, j, k); });
  const Field lower = constant("lower", -rate);
  const Field diagonal = constant("diagonal", 1 + 2 * rate);
  const Field upper = constant("upper", -rate);

  for (int axis = 0; axis < 3; ++axis) {
    const auto A = trellis::wrap_grid<3>(lower, diagonal, upper, axis);
    const auto lines = trellis::grid_vector<3>(u, axis);
    trellis::solve(exec, A, lines, lines).throw_if_failed();
  }

  double decay = 1;
  for (const double number : mode.number) decay /= 1 + 2 * rate * (1 - std::cos(number));
  return distance(u, mode, decay);
}

/// Every twelfth plane is solid and holds zero, where the sine along axis 0 has its nodes.
double obstacle_error(const Exec& exec, double rate) {
  const Wave mode{{pi / 12, 1, 1}, {pi / 12, 1, 1}};
  const Field u("u", nx, ny, nz);
  const Kokkos::View<bool***> is_fluid("is_fluid", nx, ny, nz);
  Kokkos::parallel_for(
      "start", grid(), KOKKOS_LAMBDA(int i, int j, int k) {
        is_fluid(i, j, k) = i % 12 != 11;
        u(i, j, k) = mode(i, j, k);
      });
  const Field lower = constant("lower", -rate);
  const Field diagonal = constant("diagonal", 1 + 2 * rate);
  const Field upper = constant("upper", -rate);

  const auto mask = trellis::make_grid_mask(exec, is_fluid, /*axis*/ 0);
  const auto A = trellis::wrap_grid<3>(lower, diagonal, upper, mask);
  const auto pieces = trellis::grid_vector<3>(u, mask);
  trellis::solve(exec, A, pieces, pieces).throw_if_failed();

  return distance(u, mode, 1 / (1 + 2 * rate * (1 - std::cos(mode.number[0]))));
}

}  // namespace

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Exec exec;
  bool is_right = true;
  const auto show = [&](const char* what, double error) {
    std::printf("%-22s error %.1e\n", what, error);
    is_right = is_right && error < 1e-14;
  };
  for (int axis = 0; axis < 3; ++axis) show("compact derivative", derivative_error(exec, axis));
  show("diffusion", diffusion_error(exec, 5));
  show("around an obstacle", obstacle_error(exec, 5));
  return is_right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
