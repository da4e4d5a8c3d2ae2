// A periodic compact derivative and an implicit diffusion step on a 3-D grid, in place and along each axis, with known
// answers. Each rank holds a box of the grid, and the ranks whose boxes lie in a row share their lines. Run it on any
// number of ranks.

#include <mpi.h>

#include <Kokkos_Core.hpp>
#include <cmath>
#include <cstdio>
#include <exception>
#include <trellis/distributed.hpp>

namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using Field = Kokkos::View<double***>;
using Points = Kokkos::MDRangePolicy<Kokkos::Rank<3>>;

constexpr int points[3] = {24, 20, 28};
constexpr double pi = Kokkos::numbers::pi;

/// This rank's part of the grid, and for each axis the ranks in its row.
struct Box {
  int first[3] = {};
  int size[3] = {};
  MPI_Comm row[3] = {};

  Box() {
    int ranks = 0;
    int boxes[3] = {};
    int place[3] = {};
    int periodic[3] = {};
    MPI_Comm grid = MPI_COMM_NULL;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Dims_create(ranks, 3, boxes);
    MPI_Cart_create(MPI_COMM_WORLD, 3, boxes, periodic, 0, &grid);
    MPI_Cart_get(grid, 3, boxes, periodic, place);
    for (int axis = 0; axis < 3; ++axis) {
      first[axis] = points[axis] * place[axis] / boxes[axis];
      size[axis] = points[axis] * (place[axis] + 1) / boxes[axis] - first[axis];
      int along[3] = {};
      along[axis] = 1;
      MPI_Cart_sub(grid, along, &row[axis]);
    }
    MPI_Comm_free(&grid);
  }
  Box(const Box&) = delete;
  Box& operator=(const Box&) = delete;
  ~Box() {
    for (MPI_Comm& comm : row) MPI_Comm_free(&comm);
  }

  Points range() const { return {{0, 0, 0}, {size[0], size[1], size[2]}}; }

  Field field(const char* label, double value = 0) const {
    const Field result(label, size[0], size[1], size[2]);
    Kokkos::deep_copy(result, value);
    return result;
  }
};

/// The product of a sine along each axis, by the indices of a box.
struct Wave {
  double number[3];
  double phase[3];

  Wave in(const Box& box) const {
    Wave moved = *this;
    for (int axis = 0; axis < 3; ++axis) moved.phase[axis] += number[axis] * box.first[axis];
    return moved;
  }

  KOKKOS_FUNCTION double operator()(int i, int j, int k) const {
    return Kokkos::sin(number[0] * i + phase[0]) * Kokkos::sin(number[1] * j + phase[1]) *
           Kokkos::sin(number[2] * k + phase[2]);
  }
};

/// From `wave` times `size`, over the whole grid.
double distance(const Box& box, const Field& u, const Wave& wave, double size) {
  double squares = 0;
  Kokkos::parallel_reduce(
      "distance", box.range(),
      KOKKOS_LAMBDA(int i, int j, int k, double& sum) { sum += Kokkos::pow(u(i, j, k) - size * wave(i, j, k), 2); },
      squares);
  MPI_Allreduce(MPI_IN_PLACE, &squares, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return std::sqrt(squares / (points[0] * points[1] * points[2]));
}

/// d_i-1 + 4 d_i + d_i+1 = 3 (f_i+1 - f_i-1), which has one matrix for all lines.
double derivative_error(const Exec& exec, const Box& box, int axis) {
  const Wave f = Wave{{2 * pi / points[0], 4 * pi / points[1], 6 * pi / points[2]}, {1, 2, 3}}.in(box);
  const Field d = box.field("d");
  const int di = axis == 0 ? 1 : 0, dj = axis == 1 ? 1 : 0, dk = axis == 2 ? 1 : 0;
  Kokkos::parallel_for(
      "differences", box.range(),
      KOKKOS_LAMBDA(int i, int j, int k) { d(i, j, k) = 3 * (f(i + di, j + dj, k + dk) - f(i - di, j - dj, k - dk)); });

  const auto ring = trellis::distributed::make_uniform_structure(exec, box.row[axis], 1, box.size[axis], 1,
                                                                 trellis::Boundary::periodic);
  const trellis::distributed::BlockTridiagonal<double> one("one", ring);
  trellis::deep_copy(exec, one, 1.0);
  trellis::deep_copy(exec, one.local().diagonal_blocks(), 4.0);
  const auto lu = trellis::distributed::factor(exec, one);
  lu.report().throw_if_failed();

  const auto lines = trellis::grid_vector<3>(d, axis);
  lu.solve_each(exec, lines, lines);

  Wave exact = f;
  exact.phase[axis] += pi / 2;
  return distance(box, d, exact, 3 * std::sin(f.number[axis]) / (2 + std::cos(f.number[axis])));
}

/// A backward Euler step along each axis in turn, with zero beyond the grid. A sine keeps its shape.
double diffusion_error(const Exec& exec, const Box& box, double rate) {
  Wave lowest{};
  for (int axis = 0; axis < 3; ++axis) lowest.number[axis] = lowest.phase[axis] = pi / (points[axis] + 1);
  const Wave mode = lowest.in(box);
  const Field u = box.field("u");
  Kokkos::parallel_for("start", box.range(), KOKKOS_LAMBDA(int i, int j, int k) { u(i, j, k) = mode(i, j, k); });
  const Field lower = box.field("lower", -rate);
  const Field diagonal = box.field("diagonal", 1 + 2 * rate);
  const Field upper = box.field("upper", -rate);

  for (int axis = 0; axis < 3; ++axis) {
    const auto A = trellis::distributed::wrap_grid<3>(exec, box.row[axis], lower, diagonal, upper, axis);
    const auto lines = trellis::grid_vector<3>(u, axis);
    trellis::distributed::solve(exec, A, lines, lines).throw_if_failed();
  }

  double decay = 1;
  for (const double number : mode.number) decay /= 1 + 2 * rate * (1 - std::cos(number));
  return distance(box, u, mode, decay);
}

bool run() {
  const Exec exec;
  const Box box;
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  bool is_right = true;
  const auto show = [&](const char* what, double error) {
    if (rank == 0) std::printf("%-22s error %.1e\n", what, error);
    is_right = is_right && error < 1e-14;
  };
  for (int axis = 0; axis < 3; ++axis) show("compact derivative", derivative_error(exec, box, axis));
  show("diffusion", diffusion_error(exec, box, 5));
  return is_right;
}

}  // namespace

int main(int argc, char** argv) try {
  int threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  bool is_right = false;
  {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    is_right = run();
  }
  MPI_Finalize();
  return is_right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return MPI_Abort(MPI_COMM_WORLD, 1);
}
