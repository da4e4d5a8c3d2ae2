// For the tests that are whole programs in C: a batch whose solution is all ones, and a check that stops the program.

#ifndef TRELLIS_TEST_PROBLEM_H
#define TRELLIS_TEST_PROBLEM_H

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <trellis.h>

#define CHECK(condition) check(condition, #condition, __LINE__)

static inline void check(int holds, const char* text, int line) {
  if (holds) return;
  fprintf(stderr, "line %d: not %s; the last error is \"%s\"\n", line, text, trellis_last_error());
  abort();
}

static inline double* filled(int64_t count, double value) {
  double* const array = malloc((size_t)(count + 1) * sizeof(double));
  CHECK(array != NULL);
  for (int64_t k = 0; k < count; ++k) array[k] = value;
  return array;
}

typedef struct problem {
  trellis_lengths lengths;
  double *lower, *diagonal, *upper, *b;
} problem;

/// `sizes` are those of the structure's `block_rows`.
static inline problem make_problem(const trellis_structure* structure, const trellis_options* options,
                                   int64_t block_rows, const int* sizes) {
  problem p = {TRELLIS_LENGTHS_INIT, NULL, NULL, NULL, NULL};
  CHECK(trellis_get_lengths(structure, options, &p.lengths) == TRELLIS_OK);
  p.lower = filled(p.lengths.lower, -1);
  p.diagonal = filled(p.lengths.diagonal, 0.5);
  p.upper = filled(p.lengths.upper, -2);
  double* block = p.diagonal;
  for (int64_t i = 0; i < block_rows; ++i) {
    for (int64_t r = 0; r < sizes[i]; ++r) block[r * (sizes[i] + 1)] = 30;
    block += (int64_t)sizes[i] * sizes[i];
  }
  p.b = filled(p.lengths.unknowns, 0);
  double* const ones = filled(p.lengths.unknowns, 1);
  CHECK(trellis_dmultiply(structure, p.lower, p.diagonal, p.upper, 1, ones, p.b, options) == TRELLIS_OK);
  free(ones);
  return p;
}

static inline void check_ones(const double* x, int64_t count) {
  for (int64_t k = 0; k < count; ++k) CHECK(fabs(x[k] - 1) < 1e-13);
}

/// Solves it once and from factors, and frees it.
static inline void solve_problem(const trellis_structure* structure, const trellis_options* options, problem p) {
  double* const x = filled(p.lengths.unknowns, 0);
  CHECK(trellis_dsolve(structure, p.lower, p.diagonal, p.upper, 1, p.b, x, options, NULL) == TRELLIS_OK);
  check_ones(x, p.lengths.unknowns);
  trellis_factorization* lu = NULL;
  CHECK(trellis_dfactor(structure, p.lower, p.diagonal, p.upper, options, &lu, NULL) == TRELLIS_OK);
  CHECK(trellis_drefine(lu, p.lower, p.diagonal, p.upper, 1, p.b, x, options, NULL, NULL) == TRELLIS_OK);
  check_ones(x, p.lengths.unknowns);
  CHECK(trellis_dsolve_factored(lu, 1, p.b, p.b, options) == TRELLIS_OK);
  check_ones(p.b, p.lengths.unknowns);
  CHECK(trellis_destroy_factorization(lu) == TRELLIS_OK);
  free(x);
  free(p.lower);
  free(p.diagonal);
  free(p.upper);
  free(p.b);
}

#endif
