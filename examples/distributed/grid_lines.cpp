// The lines of a decomposed 3-D grid. Two species diffuse into one another in the unit cube,
//
//   du/dt = D (d2u/dx2 + d2u/dy2 + d2u/dz2),   u = 0 on the boundary,   D a 2 x 2 matrix,
//
// by implicit steps along one direction at a time. Each rank holds a box of the grid. The ranks whose boxes lie in a
// row share their lines, and solve them over a communicator of their own. Run it on any number of ranks.

#include <mpi.h>

#include <Kokkos_Core.hpp>
#include <array>
#include <cstdio>
#include <exception>
#include <numbers>
#include <trellis/distributed.hpp>

namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using Vector = Kokkos::View<double*>;
using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<int>>;

constexpr int species = 2;
constexpr int points = 23;  // Interior points of a line.
constexpr int steps = 5;
constexpr double spacing = 1.0 / (points + 1);
constexpr double weight = 1e-3 / (spacing * spacing);  // The time step over the spacing squared.
constexpr double pi = std::numbers::pi;

// D has the eigenvalues 5/4 for (1, 1) and 3/4 for (1, -1).
KOKKOS_FUNCTION double diffusivity(int r, int c) { return r == c ? 1 : 0.25; }

// This rank's part of the grid. The field holds its points in the order x, y, z, with the species innermost.
struct Box {
  int first[3];
  int size[3];

  KOKKOS_FUNCTION int num_unknowns() const { return size[0] * size[1] * size[2] * species; }
  KOKKOS_FUNCTION int num_lines(int axis) const { return size[(axis + 1) % 3] * size[(axis + 2) % 3]; }
  KOKKOS_FUNCTION int stride(int axis) const {
    return species * (axis == 0 ? 1 : axis == 1 ? size[0] : size[0] * size[1]);
  }
  KOKKOS_FUNCTION int coordinate(int k, int axis) const { return k / stride(axis) % size[axis]; }

  // The place of unknown k when the points are listed line after line.
  KOKKOS_FUNCTION int along(int axis, int k) const {
    const int line = coordinate(k, (axis + 1) % 3) + size[(axis + 1) % 3] * coordinate(k, (axis + 2) % 3);
    return (line * size[axis] + coordinate(k, axis)) * species + k % species;
  }
};

// A sine mode along each eigenvector of D. The scheme shrinks each by a known factor in every step.
KOKKOS_FUNCTION double exact(const Box& box, int k, double step) {
  double sum = 0;
  for (int mode = 0; mode < 2; ++mode) {
    double value = mode == 0 || k % species == 0 ? 1 : -1;
    for (int axis = 0; axis < 3; ++axis) {
      const double angle = pi * spacing * (1 + mode + axis);
      const double shrink = 1 + (mode == 0 ? 1.25 : 0.75) * weight * (2 - 2 * Kokkos::cos(angle));
      value *= Kokkos::sin(angle * (box.first[axis] + box.coordinate(k, axis) + 1)) / Kokkos::pow(shrink, step);
    }
    sum += value;
  }
  return sum;
}

struct Lines {
  trellis::distributed::Factorization<double> lu;
  trellis::distributed::Workspace<double> work;
};

Lines factor_lines(const Exec& exec, MPI_Comm grid, const Box& box, int axis) {
  int varies[3] = {};
  varies[axis] = 1;
  MPI_Comm row = MPI_COMM_NULL;
  MPI_Cart_sub(grid, varies, &row);
  const int systems = box.num_lines(axis);
  const int rows = box.size[axis];
  const auto structure = trellis::distributed::make_uniform_structure(exec, row, systems, rows, species);
  const trellis::distributed::BlockTridiagonal<double> A("A", structure);
  MPI_Comm_free(&row);  // The structure has a duplicate.

  Kokkos::parallel_for(
      "assemble", Range(exec, 0, systems * rows), KOKKOS_LAMBDA(int k) {
        const int s = k / rows;
        const int i = k % rows;
        // At the ends of the box these reach into the neighbouring rank. At the walls they have no columns.
        const auto lower = A.lower(s, i);
        const auto upper = A.upper(s, i);
        for (int r = 0; r < species; ++r) {
          for (int c = 0; c < species; ++c) A.diagonal(s, i)(r, c) = (r == c ? 1 : 0) + 2 * weight * diffusivity(r, c);
          for (int c = 0; c < lower.extent_int(1); ++c) lower(r, c) = -weight * diffusivity(r, c);
          for (int c = 0; c < upper.extent_int(1); ++c) upper(r, c) = -weight * diffusivity(r, c);
        }
      });

  Lines lines;
  lines.lu = trellis::distributed::factor(exec, A);
  lines.lu.report().throw_if_failed();
  lines.work = lines.lu.make_workspace(exec);
  return lines;
}

void implicit_step(const Exec& exec, const Box& box, int axis, const Lines& lines, const Vector& u, const Vector& b) {
  const Range unknowns(exec, 0, box.num_unknowns());
  Kokkos::parallel_for("gather lines", unknowns, KOKKOS_LAMBDA(int k) { b(box.along(axis, k)) = u(k); });
  lines.lu.solve(exec, b, b, lines.work);
  Kokkos::parallel_for("scatter lines", unknowns, KOKKOS_LAMBDA(int k) { u(k) = b(box.along(axis, k)); });
}

// Returns the sum of the errors on this rank.
double diffuse(MPI_Comm grid, const Box& box) {
  const Exec exec;
  const Range unknowns(exec, 0, box.num_unknowns());
  const Vector u("u", static_cast<std::size_t>(box.num_unknowns()));
  const Vector b("b", u.size());
  Kokkos::parallel_for("start", unknowns, KOKKOS_LAMBDA(int k) { u(k) = exact(box, k, 0); });

  const std::array lines{factor_lines(exec, grid, box, 0), factor_lines(exec, grid, box, 1),
                         factor_lines(exec, grid, box, 2)};
  for (int step = 0; step < steps; ++step) {
    for (int axis = 0; axis < 3; ++axis) implicit_step(exec, box, axis, lines.at(static_cast<std::size_t>(axis)), u, b);
  }

  double error = 0;
  Kokkos::parallel_reduce(
      "compare", unknowns, KOKKOS_LAMBDA(int k, double& sum) { sum += Kokkos::abs(u(k) - exact(box, k, steps)); },
      error);
  return error;
}

bool run() {
  int ranks = 0;
  int rank = 0;
  int boxes[3] = {};
  int place[3] = {};
  const int periodic[3] = {};
  MPI_Comm grid = MPI_COMM_NULL;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Dims_create(ranks, 3, boxes);
  MPI_Cart_create(MPI_COMM_WORLD, 3, boxes, periodic, 0, &grid);
  MPI_Comm_rank(grid, &rank);
  MPI_Cart_coords(grid, rank, 3, place);
  Box box{};
  for (int axis = 0; axis < 3; ++axis) {
    box.first[axis] = points * place[axis] / boxes[axis];
    box.size[axis] = points * (place[axis] + 1) / boxes[axis] - box.first[axis];
  }

  double error = diffuse(grid, box) / (points * points * points * species);
  MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_SUM, grid);
  MPI_Comm_free(&grid);
  if (rank == 0) {
    std::printf("%d^3 points in %d x %d x %d boxes, mean error %.1e\n", points, boxes[0], boxes[1], boxes[2], error);
  }
  return error < 1e-13;
}

}  // namespace

int main(int argc, char** argv) try {
  int threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  bool right = false;
  {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    right = run();
  }
  MPI_Finalize();
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return MPI_Abort(MPI_COMM_WORLD, 1);
}
