// Solves -u'' = 2 with u(0) = u(1) = 0, on points that are spread over the ranks. The solution is x (1 - x).
//
//   mpicc across_ranks.c $(pkg-config --cflags --libs trellis)

#include <math.h>
#include <stdio.h>
#include <trellis_mpi.h>

int main(int argc, char** argv) {
  enum { rows = 50 };
  int rank;
  int ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  const double h = 1.0 / (ranks * rows + 1);
  double lower[rows], diagonal[rows], upper[rows], u[rows];
  for (int i = 0; i < rows; ++i) {
    lower[i] = upper[i] = -1;
    diagonal[i] = 2;
    u[i] = 2 * h * h;
  }

  trellis_structure *local = NULL, *spread = NULL;
  trellis_make_uniform_structure(1, rows, 1, TRELLIS_OPEN, &local);
  int status = trellis_distribute(local, MPI_COMM_WORLD, &spread);
  if (status == TRELLIS_OK) status = trellis_dsolve(spread, lower, diagonal, upper, 1, u, u, NULL, NULL);
  if (status != TRELLIS_OK) puts(trellis_last_error());
  trellis_destroy_structure(spread);
  trellis_destroy_structure(local);

  double error = 0;
  for (int i = 0; i < rows; ++i) {
    const double x = (rank * rows + i + 1) * h;
    error += fabs(u[i] - x * (1 - x)) / rows;
  }
  printf("rank %d: the error is %.1e\n", rank, error);
  MPI_Finalize();
  return status == TRELLIS_OK && error < 1e-12 ? 0 : 1;
}
