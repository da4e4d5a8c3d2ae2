// How the C interface starts and stops. Each case is a whole run of this program, and is named by its argument.

#define _POSIX_C_SOURCE 200809L

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef _OPENMP
#include <omp.h>
#endif

#include "problem.h"

// Large enough that each step would wake threads.
enum { systems = 20000, rows = 3 };

/// The structure is left alive.
static trellis_structure* solve_a_batch(int variant) {
  int64_t* const block_rows = malloc(sizeof(int64_t) * systems);
  int* const sizes = malloc(sizeof(int) * systems * rows);
  CHECK(block_rows != NULL && sizes != NULL);
  for (int s = 0; s < systems; ++s) block_rows[s] = s % 2 == 0 ? rows - 1 : rows + 1;
  for (int i = 0; i < systems * rows; ++i) sizes[i] = 1 + i % 5 % 3;
  trellis_structure* structure = NULL;
  CHECK(trellis_make_structure(systems, block_rows, sizes, variant % 2, &structure) == TRELLIS_OK);
  trellis_options options = TRELLIS_OPTIONS_INIT;
  options.end_blocks = 1;
  options.equilibrate = variant / 2;
  solve_problem(structure, &options, make_problem(structure, &options, (int64_t)systems * rows, sizes));
  free(block_rows);
  free(sizes);
  return structure;
}

static void finalize_with_live_handles(void) {
  CHECK(trellis_initialize() == TRELLIS_OK && trellis_initialize() == TRELLIS_OK);
  trellis_structure* const structure = solve_a_batch(0);
  CHECK(trellis_finalize() == TRELLIS_OK && trellis_finalize() == TRELLIS_OK);
  CHECK(trellis_destroy_structure(structure) == TRELLIS_OK);
  CHECK(trellis_initialize() == TRELLIS_UNAVAILABLE && strstr(trellis_last_error(), "finalized") != NULL);
}

static void fork_and_go_on(void) {
  solve_a_batch(0);
  const pid_t child = fork();
  if (child == 0) {
    if (trellis_initialize() == TRELLIS_UNAVAILABLE) _exit(strstr(trellis_last_error(), "forked") == NULL);
    for (int variant = 0; variant < 4; ++variant) solve_a_batch(variant);
    exit(0);
  }
  int status = 1;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
  solve_a_batch(1);
}

#ifdef _OPENMP
static void start_inside_a_region(int levels) {
  omp_set_max_active_levels(levels);
  const int own_threads = omp_get_max_threads();
  CHECK(trellis_set_num_threads(3) == TRELLIS_OK);
#pragma omp parallel num_threads(4)
  {
    int threads = 0;
    solve_a_batch(omp_get_thread_num());
    CHECK(trellis_get_num_threads(&threads) == TRELLIS_OK && threads == 1);
  }
  int threads = 0;
  CHECK(trellis_get_num_threads(&threads) == TRELLIS_OK && threads == 3);
  solve_a_batch(0);
  CHECK(omp_get_max_threads() == own_threads);
#pragma omp parallel num_threads(2)
#pragma omp master
  exit(0);
}
#endif

int main(int count, char** words) {
  CHECK(count == 2);
  if (strcmp(words[1], "NeedsNeitherInitializeNorFinalize") == 0) {
    solve_a_batch(0);
  } else if (strcmp(words[1], "FinalizeFreesLiveHandles") == 0) {
    finalize_with_live_handles();
  } else if (strcmp(words[1], "SurvivesAForkOrSaysWhyNot") == 0) {
    fork_and_go_on();
#ifdef _OPENMP
  } else if (strcmp(words[1], "StartsAndExitsInsideARegion") == 0) {
    start_inside_a_region(1);
  } else if (strcmp(words[1], "StartsAndExitsInsideANestedRegion") == 0) {
    start_inside_a_region(2);
#endif
  } else {
    return 2;
  }
  return 0;
}
