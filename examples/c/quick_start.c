// Solves a ragged batch whose solution is known, and then the lines of a CFD code in their own arrays. Finds the
// variances of a random walk, and the potential on an insulated rod.
//
//   cc quick_start.c $(pkg-config --cflags --libs trellis)

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <trellis.h>

static void require_ok(int status) {
  if (status == TRELLIS_OK) return;
  fprintf(stderr, "%s\n", trellis_last_error());
  exit(EXIT_FAILURE);
}

static double ragged_batch(void) {
  // [4 1 | 1]
  // [0 4 | 2]  and  [2]
  // [1 3 | 8]
  const int64_t block_rows[] = {2, 1};
  const int sizes[] = {2, 1, 1};
  const double lower[] = {1, 3};
  const double diagonal[] = {4, 0, 1, 4, 8, 2};
  const double upper[] = {1, 2};
  const double b[] = {9, 14, 31, 8};
  double x[4];

  trellis_structure* structure;
  require_ok(trellis_make_structure(2, block_rows, sizes, TRELLIS_OPEN, &structure));
  const int status = trellis_dsolve(structure, lower, diagonal, upper, /*columns*/ 1, b, x, NULL, NULL);
  if (status != TRELLIS_OK) puts(trellis_last_error());
  trellis_destroy_structure(structure);
  require_ok(status);

  double error = 0;
  for (int k = 0; k < 4; ++k) error += fabs(x[k] - (k + 1));
  return error;
}

/// Two substances diffuse along each line and turn into each other. Implicit steps damp the slowest mode of their sum
/// by a known factor.
static double cfd_lines(void) {
  enum { rows = 40, lines = 16, n = 2, steps = 5 };
  static double a[rows][lines][n][n], b[rows][lines][n][n], c[rows][lines][n][n], u[rows][lines][n];
  const double wave = acos(-1.0) / (rows + 1);
  for (int i = 0; i < rows; ++i) {
    for (int s = 0; s < lines; ++s) {
      for (int r = 0; r < n; ++r) {
        a[i][s][r][r] = c[i][s][r][r] = -(s + 1);
        b[i][s][r][r] = 1 + 2 * (s + 1) + (r + 1);
        b[i][s][1 - r][r] = -(r + 1);
      }
      u[i][s][0] = sin(wave * (i + 1));
    }
  }

  trellis_options options = TRELLIS_OPTIONS_INIT;
  options.batch_order = TRELLIS_BLOCK_ROW_FIRST;
  options.block_order = TRELLIS_ROW_MAJOR;
  options.end_blocks = 1;

  trellis_structure* structure;
  trellis_factorization* lu;
  require_ok(trellis_make_uniform_structure(lines, rows, n, TRELLIS_OPEN, &structure));
  require_ok(trellis_dfactor(structure, ***a, ***b, ***c, &options, &lu, NULL));
  for (int step = 0; step < steps; ++step) require_ok(trellis_dsolve_factored(lu, 1, **u, **u, &options));
  trellis_destroy_factorization(lu);
  trellis_destroy_structure(structure);

  double error = 0;
  for (int i = 0; i < rows; ++i) {
    for (int s = 0; s < lines; ++s) {
      const double damping = pow(1 + 2 * (s + 1) * (1 - cos(wave)), -steps);
      error += fabs(u[i][s][0] + u[i][s][1] - damping * sin(wave * (i + 1))) / (rows * lines);
    }
  }
  return error;
}

/// The precision matrix of a random walk, whose step i has the variance i + 1.
static double random_walk(void) {
  double lower[] = {-1, -1, -1};
  double diagonal[] = {2, 2, 2, 1};
  const double z[] = {1, 0, 0, 0};
  double sample[4];

  trellis_structure* structure;
  trellis_factorization* lu;
  require_ok(trellis_make_uniform_structure(1, 4, 1, TRELLIS_OPEN, &structure));
  require_ok(trellis_dcholesky(structure, lower, diagonal, NULL, &lu, NULL));
  require_ok(trellis_dsolve_factor(lu, 1, z, sample, NULL));
  require_ok(trellis_dselected_inverse(lu, lower, diagonal, NULL, NULL, NULL, NULL, NULL));
  trellis_destroy_factorization(lu);
  trellis_destroy_structure(structure);

  double error = fabs(sample[0] - sqrt(0.5));
  for (int i = 0; i < 4; ++i) error += fabs(diagonal[i] - (i + 1));
  return error;
}

/// Without the border, which asks for a mean of zero, the matrix is singular.
static double insulated_rod(void) {
  const double beside[] = {-1, -1};
  const double diagonal[] = {1, 2, 1};
  const double ones[] = {1, 1, 1};
  const double zero[] = {0};
  const int widths[] = {1};
  double x[] = {-1, 0, 1, 0};

  trellis_structure* structure;
  trellis_structure* bordered;
  require_ok(trellis_make_uniform_structure(1, 3, 1, TRELLIS_OPEN, &structure));
  require_ok(trellis_make_bordered_structure(structure, widths, &bordered));
  trellis_options options = TRELLIS_OPTIONS_INIT;
  options.right = options.bottom = ones;
  options.corner = zero;
  require_ok(trellis_dsolve(bordered, beside, diagonal, beside, 1, x, x, &options, NULL));
  trellis_destroy_structure(bordered);
  trellis_destroy_structure(structure);
  return fabs(x[0] + 1) + fabs(x[1]) + fabs(x[2] - 1) + fabs(x[3]);
}

int main(void) {
  const double error = ragged_batch() + cfd_lines() + random_walk() + insulated_rod();
  printf("Trellis %s: the error is %.1e\n", trellis_version(), error);
  return error < 1e-13 ? EXIT_SUCCESS : EXIT_FAILURE;
}
