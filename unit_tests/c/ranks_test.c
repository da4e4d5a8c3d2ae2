// The same calls on a structure that spans ranks.

#include <string.h>
#include <trellis_mpi.h>

#include "problem.h"

static int rank;
static int ranks;

/// Ranks differ in their lengths and, if `is_ragged`, in their sizes. The second holds nothing of the last system.
static void solve_across_ranks(int is_ragged, int boundary) {
  const int64_t block_rows[] = {2 + rank, rank == 1 ? 0 : 2};
  int sizes[64];
  for (int i = 0; i < 64; ++i) sizes[i] = is_ragged ? 1 + (i + 2 * rank) % 4 : 3;
  trellis_structure* local = NULL;
  trellis_structure* spread = NULL;
  CHECK(trellis_make_structure(2, block_rows, sizes, boundary, &local) == TRELLIS_OK);
  CHECK(trellis_distribute(local, MPI_COMM_WORLD, &spread) == TRELLIS_OK);
  CHECK(trellis_destroy_structure(local) == TRELLIS_OK);
  const problem p = make_problem(spread, NULL, block_rows[0] + block_rows[1], sizes);

  // The first row of b tells that the product saw the rank before, with the size of its last block row.
  const int before = (rank + ranks - 1) % ranks;
  const int beyond = rank == 0 && boundary == TRELLIS_OPEN ? 0 : is_ragged ? 1 + (1 + 3 * before) % 4 : 3;
  CHECK(p.b[0] == 30 + 0.5 * (sizes[0] - 1) - beyond - 2 * sizes[1]);
  solve_problem(spread, NULL, p);
  CHECK(trellis_destroy_structure(spread) == TRELLIS_OK);
}

static void fail_on_all_ranks(void) {
  trellis_structure* local = NULL;
  trellis_structure* spread = NULL;
  CHECK(trellis_make_uniform_structure(1, 1, 1, TRELLIS_OPEN, &local) == TRELLIS_OK);
  CHECK(trellis_distribute(rank == 0 ? NULL : local, MPI_COMM_WORLD, &spread) == TRELLIS_INVALID_ARGUMENT);
  CHECK(trellis_distribute(local, MPI_COMM_NULL, &spread) == TRELLIS_INVALID_ARGUMENT);
  CHECK(trellis_distribute(local, MPI_COMM_WORLD, &spread) == TRELLIS_OK);
  const double zero = 0;
  const double diagonal = rank == ranks - 1 ? 0 : 1;
  double x = 1;
  CHECK(trellis_dsolve(spread, &zero, rank == 0 ? NULL : &diagonal, &zero, 1, &x, &x, NULL, NULL) ==
        TRELLIS_INVALID_ARGUMENT);
  CHECK(strcmp(trellis_last_error(), "trellis_dsolve: on rank 0: diagonal is null") == 0);
  CHECK(trellis_dimplicit_step(spread, &zero, &zero, &zero, 1, &zero, &x, &x, NULL, NULL) == TRELLIS_INVALID_ARGUMENT);
  CHECK(strstr(trellis_last_error(), "cannot span ranks") != NULL);
  trellis_options single = TRELLIS_OPTIONS_INIT;
  single.precision = TRELLIS_SINGLE_PRECISION;
  trellis_factorization* lu = NULL;
  CHECK(trellis_dfactor(spread, &zero, &diagonal, &zero, &single, &lu, NULL) == TRELLIS_INVALID_ARGUMENT);
  CHECK(strstr(trellis_last_error(), "Precision::single does not work across ranks") != NULL);
  int64_t block_row = 0;
  trellis_outcomes outcomes = TRELLIS_OUTCOMES_INIT;
  outcomes.block_row = &block_row;
  CHECK(trellis_dsolve(spread, &zero, &diagonal, &zero, 1, &x, &x, NULL, &outcomes) == TRELLIS_SINGULAR);
  CHECK(block_row == ranks - 1 && isnan(x));
}

static void refuse_what_needs_one_rank(void) {
  const int width = 1;
  double zero = 0;
  double one = 1;
  trellis_structure* local = NULL;
  trellis_structure* spread = NULL;
  trellis_structure* bordered = NULL;
  trellis_factorization* lu = NULL;
  CHECK(trellis_make_uniform_structure(1, 1, 1, TRELLIS_OPEN, &local) == TRELLIS_OK);
  CHECK(trellis_make_bordered_structure(local, &width, &bordered) == TRELLIS_OK);
  CHECK(trellis_distribute(bordered, MPI_COMM_WORLD, &spread) == TRELLIS_INVALID_ARGUMENT);
  CHECK(strstr(trellis_last_error(), "a border cannot span ranks") != NULL);
  CHECK(trellis_distribute(local, MPI_COMM_WORLD, &spread) == TRELLIS_OK);
  CHECK(trellis_make_bordered_structure(spread, &width, &bordered) == TRELLIS_INVALID_ARGUMENT);
  CHECK(strstr(trellis_last_error(), "a border cannot span ranks") != NULL);
  CHECK(trellis_dcholesky(spread, &zero, &one, NULL, &lu, NULL) == TRELLIS_INVALID_ARGUMENT);
  CHECK(strstr(trellis_last_error(), "a Cholesky factorization cannot span ranks") != NULL);
  CHECK(trellis_dfactor(spread, &zero, &one, &zero, NULL, &lu, NULL) == TRELLIS_OK);
  CHECK(trellis_dselected_inverse(lu, &zero, &one, &zero, NULL, NULL, NULL, NULL) == TRELLIS_INVALID_ARGUMENT);
  CHECK(strstr(trellis_last_error(), "a selected inverse cannot span ranks") != NULL);
}

int main(int count, char** words) {
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (int variant = 0; variant < 4; ++variant) solve_across_ranks(variant % 2, variant / 2);
  fail_on_all_ranks();
  refuse_what_needs_one_rank();
  // Its handles outlive MPI.
  MPI_Finalize();
  return 0;
}
