// The C interface of Trellis (C99). docs/c.md is its manual.
//
// The letter after `trellis_` names the scalar, as in LAPACK: s float, d double, c and z their complex types. Indices
// start at 0. Every call that can fail returns a trellis_status, and is complete when it returns.

#ifndef TRELLIS_H
#define TRELLIS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#include <complex>
typedef std::complex<float> trellis_complex_float;
typedef std::complex<double> trellis_complex_double;
extern "C" {
#else
typedef float _Complex trellis_complex_float;
typedef double _Complex trellis_complex_double;
#endif

/// A positive status is that of the first system that failed; the call has solved the others. A negative one means
/// that the call as a whole failed.
enum trellis_status {
  TRELLIS_OK = 0,
  TRELLIS_SINGULAR = 1,    ///< A pivot was exactly zero, even with row exchanges.
  TRELLIS_NOT_FINITE = 2,  ///< The matrix holds a NaN or an infinity, or its factors or the solution overflowed.
  TRELLIS_UNSTABLE = 3,    ///< Partial pivoting grew, in a system that spans MPI ranks.
  TRELLIS_NEGATIVE = 4,    ///< A rate, a population or a time step is below zero.
  TRELLIS_NOT_POSITIVE_DEFINITE = 5,  ///< A pivot of a Cholesky factorization was zero or negative.
  TRELLIS_INVALID_ARGUMENT = -1,      ///< Refused before any work. Nothing was written.
  TRELLIS_OUT_OF_MEMORY = -2,
  TRELLIS_UNAVAILABLE = -3,  ///< This build has no GPU, Kokkos has been finalized, or a GPU's process has forked.
  TRELLIS_ERROR = -4         ///< Anything else, such as an error of MPI or of the GPU.
};

/// Whether the first and last block rows of each system are coupled to each other.
enum trellis_boundary { TRELLIS_OPEN = 0, TRELLIS_PERIODIC = 1 };

enum trellis_pivoting { TRELLIS_PIVOT_WHEN_NEEDED = 0, TRELLIS_PIVOT_ALWAYS = 1 };

/// Whether long systems are cut into segments that are eliminated in parallel.
enum trellis_partitioning {
  TRELLIS_PARTITION_AUTOMATIC = 0,
  TRELLIS_PARTITION_ALWAYS = 1,
  TRELLIS_PARTITION_NEVER = 2
};

/// That of the factors. TRELLIS_SINGLE_PRECISION is for the calls that keep factors, on one rank.
enum trellis_precision { TRELLIS_FULL_PRECISION = 0, TRELLIS_SINGLE_PRECISION = 1 };

enum trellis_transpose { TRELLIS_NO_TRANSPOSE = 0, TRELLIS_TRANSPOSE = 1, TRELLIS_CONJUGATE_TRANSPOSE = 2 };

/// Where the arrays of a call are. Its kernels run there.
enum trellis_memory { TRELLIS_HOST = 0, TRELLIS_DEVICE = 1 };

/// How each block is stored.
enum trellis_block_order { TRELLIS_COLUMN_MAJOR = 0, TRELLIS_ROW_MAJOR = 1 };

/// Whether arrays go [system][block row] or [block row][system]. The second needs a uniform structure.
enum trellis_batch_order { TRELLIS_SYSTEM_FIRST = 0, TRELLIS_BLOCK_ROW_FIRST = 1 };

/// The sizes of a batch of systems. It never changes, and any number of threads may use it at once.
typedef struct trellis_structure trellis_structure;

/// The LU or Cholesky factors of a batch. It needs neither the matrix nor the structure once it is made.
typedef struct trellis_factorization trellis_factorization;

/// Start from TRELLIS_OPTIONS_INIT. A member that is zero has its default, and a null pointer stands for all defaults.
typedef struct trellis_options {
  size_t size;       ///< sizeof(trellis_options)
  int pivoting;      ///< A trellis_pivoting. This and the next three are read by the calls that make factors.
  int equilibrate;   ///< If not zero, rows and columns are first scaled by powers of two.
  int partitioning;  ///< A trellis_partitioning.
  int precision;     ///< A trellis_precision.
  int transpose;     ///< A trellis_transpose.
  int memory;        ///< A trellis_memory.
  int block_order;   ///< A trellis_block_order.
  int batch_order;   ///< A trellis_batch_order.
  int end_blocks;    ///< If not zero, lower and upper have a block for each block row. Those at open ends are not used.
  void* stream;      ///< On a GPU the call waits for this cudaStream_t, or its like. Null is the default stream.
  int64_t ldb;       ///< From one column of b to the next, if not the number of unknowns.
  int64_t ldx;       ///< The same for x.
  /// In place of the orders above: the strides, in elements, of (system, block row, row, column). On a grid, those of
  /// each of its indices and then of (row, column). A stride may be negative or, in what is only read, zero.
  const int64_t* lower_strides;
  const int64_t* diagonal_strides;
  const int64_t* upper_strides;
  const int64_t* b_strides;  ///< The same, if the structure is uniform. The column counts the right-hand sides.
  const int64_t* x_strides;
  /// The border of the matrix, if the structure has one. Each array has a block for each system, one after another and
  /// in `block_order`: of unknowns x width, width x unknowns, and width x width.
  const void* right;
  const void* bottom;
  const void* corner;
} trellis_options;

#define TRELLIS_OPTIONS_INIT \
  {sizeof(trellis_options), 0, 0, 0, 0, 0, 0, 0, 0, 0, NULL, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL}

/// What happened to each system. Start from TRELLIS_OUTCOMES_INIT, and point the arrays that you want to host memory
/// with an entry for each system. The call fills them and the counts.
typedef struct trellis_outcomes {
  size_t size;  ///< sizeof(trellis_outcomes)
  int64_t num_failed;
  int64_t num_pivoted;
  int64_t num_nearly_singular;
  int* status;           ///< A trellis_status that is not negative.
  int64_t* block_row;    ///< Where the system failed, or -1.
  int* row;              ///< Within that block row, or -1.
  int* pivoted;          ///< 1 if it needed row exchanges.
  int* nearly_singular;  ///< 1 if it was solved, but a pivot cancelled, so that x may have no correct digit.
} trellis_outcomes;

#define TRELLIS_OUTCOMES_INIT {sizeof(trellis_outcomes), 0, 0, 0, NULL, NULL, NULL, NULL, NULL}

/// How long the arrays of a structure are, in elements, if they have no gaps. Start from TRELLIS_LENGTHS_INIT.
typedef struct trellis_lengths {
  size_t size;  ///< sizeof(trellis_lengths)
  int64_t systems;
  int64_t unknowns;  ///< With those of a border.
  int64_t lower;
  int64_t diagonal;
  int64_t upper;
  int64_t right;
  int64_t bottom;
  int64_t corner;
} trellis_lengths;

#define TRELLIS_LENGTHS_INIT {sizeof(trellis_lengths), 0, 0, 0, 0, 0, 0, 0, 0}

/// Starts Kokkos unless the program has. It is optional: the first call that needs Kokkos does the same.
int trellis_initialize(void);

/// If Trellis started Kokkos, waits for the calls of other threads, frees every handle, and stops Kokkos for good.
/// Otherwise it does nothing. It is optional.
int trellis_finalize(void);

/// The most threads of the host that each later call uses. 0 restores the default, which is OpenMP's.
int trellis_set_num_threads(int threads);

/// How many a call from this thread would use now.
int trellis_get_num_threads(int* threads);

/// 1 if this build takes TRELLIS_DEVICE, and otherwise 0.
int trellis_has_device(void);

/// The release, such as "0.1.0".
const char* trellis_version(void);

/// The message of this thread's last call that did not return TRELLIS_OK. It is never null, and stays until the next.
const char* trellis_last_error(void);

/// System s has block_rows[s] block rows. `sizes` has the size of each, system after system. Both are on the host.
int trellis_make_structure(int64_t systems, const int64_t* block_rows, const int* sizes, int boundary,
                           trellis_structure** structure);

/// All systems have one length, and all blocks one size.
int trellis_make_uniform_structure(int64_t systems, int64_t block_rows, int block_size, int boundary,
                                   trellis_structure** structure);

/// Each line along `axis` of a grid of 1 to 3 dimensions is a system. Arrays have a block for each point, the last
/// index running fastest, and lines are numbered the same way.
int trellis_make_grid_structure(int dimensions, const int64_t* extents, int axis, int block_size, int boundary,
                                trellis_structure** structure);

/// The systems of `structure`, each with widths[s] more unknowns, which come last in it. `widths` is on the host. Calls
/// take the border's entries through their options. It is refused for rings, on grids and across ranks.
int trellis_make_bordered_structure(const trellis_structure* structure, const int* widths,
                                    trellis_structure** bordered);

/// Of the options it heeds end_blocks.
int trellis_get_lengths(const trellis_structure* structure, const trellis_options* options, trellis_lengths* lengths);

/// Both take a null pointer too.
int trellis_destroy_structure(trellis_structure* structure);
int trellis_destroy_factorization(trellis_factorization* lu);

/// Solves A x = b once. x may be b, and nothing else is changed. A system that fails gets NaN. `outcomes` may be null.
/// With a transpose it factors and then solves, so that an x which overflows is not reported.
int trellis_ssolve(const trellis_structure* structure, const float* lower, const float* diagonal, const float* upper,
                   int64_t columns, const float* b, float* x, const trellis_options* options,
                   trellis_outcomes* outcomes);
int trellis_dsolve(const trellis_structure* structure, const double* lower, const double* diagonal, const double* upper,
                   int64_t columns, const double* b, double* x, const trellis_options* options,
                   trellis_outcomes* outcomes);
int trellis_csolve(const trellis_structure* structure, const trellis_complex_float* lower,
                   const trellis_complex_float* diagonal, const trellis_complex_float* upper, int64_t columns,
                   const trellis_complex_float* b, trellis_complex_float* x, const trellis_options* options,
                   trellis_outcomes* outcomes);
int trellis_zsolve(const trellis_structure* structure, const trellis_complex_double* lower,
                   const trellis_complex_double* diagonal, const trellis_complex_double* upper, int64_t columns,
                   const trellis_complex_double* b, trellis_complex_double* x, const trellis_options* options,
                   trellis_outcomes* outcomes);

/// Factors A. With a positive status there is a factorization too, which you must destroy; with a negative one *lu is
/// null.
int trellis_sfactor(const trellis_structure* structure, const float* lower, const float* diagonal, const float* upper,
                    const trellis_options* options, trellis_factorization** lu, trellis_outcomes* outcomes);
int trellis_dfactor(const trellis_structure* structure, const double* lower, const double* diagonal,
                    const double* upper, const trellis_options* options, trellis_factorization** lu,
                    trellis_outcomes* outcomes);
int trellis_cfactor(const trellis_structure* structure, const trellis_complex_float* lower,
                    const trellis_complex_float* diagonal, const trellis_complex_float* upper,
                    const trellis_options* options, trellis_factorization** lu, trellis_outcomes* outcomes);
int trellis_zfactor(const trellis_structure* structure, const trellis_complex_double* lower,
                    const trellis_complex_double* diagonal, const trellis_complex_double* upper,
                    const trellis_options* options, trellis_factorization** lu, trellis_outcomes* outcomes);

/// Factors a symmetric or Hermitian positive definite A as L L^H, and returns as trellis_dfactor does. This call, and
/// each that takes *lu and a matrix, reads only what is on and below the diagonal: `upper` and `right` may be null.
int trellis_scholesky(const trellis_structure* structure, const float* lower, const float* diagonal,
                      const trellis_options* options, trellis_factorization** lu, trellis_outcomes* outcomes);
int trellis_dcholesky(const trellis_structure* structure, const double* lower, const double* diagonal,
                      const trellis_options* options, trellis_factorization** lu, trellis_outcomes* outcomes);
int trellis_ccholesky(const trellis_structure* structure, const trellis_complex_float* lower,
                      const trellis_complex_float* diagonal, const trellis_options* options, trellis_factorization** lu,
                      trellis_outcomes* outcomes);
int trellis_zcholesky(const trellis_structure* structure, const trellis_complex_double* lower,
                      const trellis_complex_double* diagonal, const trellis_options* options,
                      trellis_factorization** lu, trellis_outcomes* outcomes);

/// Factors new values of the same structure, in the same memory and with the first options.
int trellis_srefactor(trellis_factorization* lu, const float* lower, const float* diagonal, const float* upper,
                      const trellis_options* options, trellis_outcomes* outcomes);
int trellis_drefactor(trellis_factorization* lu, const double* lower, const double* diagonal, const double* upper,
                      const trellis_options* options, trellis_outcomes* outcomes);
int trellis_crefactor(trellis_factorization* lu, const trellis_complex_float* lower,
                      const trellis_complex_float* diagonal, const trellis_complex_float* upper,
                      const trellis_options* options, trellis_outcomes* outcomes);
int trellis_zrefactor(trellis_factorization* lu, const trellis_complex_double* lower,
                      const trellis_complex_double* diagonal, const trellis_complex_double* upper,
                      const trellis_options* options, trellis_outcomes* outcomes);

/// Solves A x = b from the factors. x may be b. If a system failed to factor, it gets NaN and the status says so again.
int trellis_ssolve_factored(const trellis_factorization* lu, int64_t columns, const float* b, float* x,
                            const trellis_options* options);
int trellis_dsolve_factored(const trellis_factorization* lu, int64_t columns, const double* b, double* x,
                            const trellis_options* options);
int trellis_csolve_factored(const trellis_factorization* lu, int64_t columns, const trellis_complex_float* b,
                            trellis_complex_float* x, const trellis_options* options);
int trellis_zsolve_factored(const trellis_factorization* lu, int64_t columns, const trellis_complex_double* b,
                            trellis_complex_double* x, const trellis_options* options);

/// x = inverse(L^H) z for Cholesky factors, which for a standard normal z is a sample with covariance inverse(A). x may
/// be z, which the options describe as b. It takes no transpose.
int trellis_ssolve_factor(const trellis_factorization* lu, int64_t columns, const float* z, float* x,
                          const trellis_options* options);
int trellis_dsolve_factor(const trellis_factorization* lu, int64_t columns, const double* z, double* x,
                          const trellis_options* options);
int trellis_csolve_factor(const trellis_factorization* lu, int64_t columns, const trellis_complex_float* z,
                          trellis_complex_float* x, const trellis_options* options);
int trellis_zsolve_factor(const trellis_factorization* lu, int64_t columns, const trellis_complex_double* z,
                          trellis_complex_double* x, const trellis_options* options);

/// Writes the entries of inverse(A) that lie in A's pattern, to arrays that are laid out as A's and do not overlap each
/// other. They may be A's own. The last three are null if there is no border; those in the options are not used. After
/// Cholesky `upper` and `right` may be null. A system that failed to factor gets NaN, and the status says so again.
int trellis_sselected_inverse(const trellis_factorization* lu, float* lower, float* diagonal, float* upper,
                              float* right, float* bottom, float* corner, const trellis_options* options);
int trellis_dselected_inverse(const trellis_factorization* lu, double* lower, double* diagonal, double* upper,
                              double* right, double* bottom, double* corner, const trellis_options* options);
int trellis_cselected_inverse(const trellis_factorization* lu, trellis_complex_float* lower,
                              trellis_complex_float* diagonal, trellis_complex_float* upper,
                              trellis_complex_float* right, trellis_complex_float* bottom,
                              trellis_complex_float* corner, const trellis_options* options);
int trellis_zselected_inverse(const trellis_factorization* lu, trellis_complex_double* lower,
                              trellis_complex_double* diagonal, trellis_complex_double* upper,
                              trellis_complex_double* right, trellis_complex_double* bottom,
                              trellis_complex_double* corner, const trellis_options* options);

/// Solves every system of `lines` with the factors of one system. `lines` only describes b and x, on this rank.
int trellis_ssolve_each(const trellis_factorization* lu, const trellis_structure* lines, int64_t columns,
                        const float* b, float* x, const trellis_options* options);
int trellis_dsolve_each(const trellis_factorization* lu, const trellis_structure* lines, int64_t columns,
                        const double* b, double* x, const trellis_options* options);
int trellis_csolve_each(const trellis_factorization* lu, const trellis_structure* lines, int64_t columns,
                        const trellis_complex_float* b, trellis_complex_float* x, const trellis_options* options);
int trellis_zsolve_each(const trellis_factorization* lu, const trellis_structure* lines, int64_t columns,
                        const trellis_complex_double* b, trellis_complex_double* x, const trellis_options* options);

/// Improves x, which is not b, by iterative refinement against A. Each of the last two is null, or gets each system's
/// backward error, on the host. Only these tell how far it got: the status does not.
int trellis_srefine(const trellis_factorization* lu, const float* lower, const float* diagonal, const float* upper,
                    int64_t columns, const float* b, float* x, const trellis_options* options, float* normwise,
                    float* componentwise);
int trellis_drefine(const trellis_factorization* lu, const double* lower, const double* diagonal, const double* upper,
                    int64_t columns, const double* b, double* x, const trellis_options* options, double* normwise,
                    double* componentwise);
int trellis_crefine(const trellis_factorization* lu, const trellis_complex_float* lower,
                    const trellis_complex_float* diagonal, const trellis_complex_float* upper, int64_t columns,
                    const trellis_complex_float* b, trellis_complex_float* x, const trellis_options* options,
                    float* normwise, float* componentwise);
int trellis_zrefine(const trellis_factorization* lu, const trellis_complex_double* lower,
                    const trellis_complex_double* diagonal, const trellis_complex_double* upper, int64_t columns,
                    const trellis_complex_double* b, trellis_complex_double* x, const trellis_options* options,
                    double* normwise, double* componentwise);

/// The same errors for any x, which stays as it is.
int trellis_sbackward_error(const trellis_structure* structure, const float* lower, const float* diagonal,
                            const float* upper, int64_t columns, const float* b, const float* x,
                            const trellis_options* options, float* normwise, float* componentwise);
int trellis_dbackward_error(const trellis_structure* structure, const double* lower, const double* diagonal,
                            const double* upper, int64_t columns, const double* b, const double* x,
                            const trellis_options* options, double* normwise, double* componentwise);
int trellis_cbackward_error(const trellis_structure* structure, const trellis_complex_float* lower,
                            const trellis_complex_float* diagonal, const trellis_complex_float* upper, int64_t columns,
                            const trellis_complex_float* b, const trellis_complex_float* x,
                            const trellis_options* options, float* normwise, float* componentwise);
int trellis_zbackward_error(const trellis_structure* structure, const trellis_complex_double* lower,
                            const trellis_complex_double* diagonal, const trellis_complex_double* upper,
                            int64_t columns, const trellis_complex_double* b, const trellis_complex_double* x,
                            const trellis_options* options, double* normwise, double* componentwise);

/// Estimates 1 / (|A| |A^-1|) in the 1-norm for each system, on the host. A is the matrix that was factored. A system
/// that failed gets 0, and that is no error.
int trellis_sreciprocal_condition(const trellis_factorization* lu, const float* lower, const float* diagonal,
                                  const float* upper, const trellis_options* options, float* rcond);
int trellis_dreciprocal_condition(const trellis_factorization* lu, const double* lower, const double* diagonal,
                                  const double* upper, const trellis_options* options, double* rcond);
int trellis_creciprocal_condition(const trellis_factorization* lu, const trellis_complex_float* lower,
                                  const trellis_complex_float* diagonal, const trellis_complex_float* upper,
                                  const trellis_options* options, float* rcond);
int trellis_zreciprocal_condition(const trellis_factorization* lu, const trellis_complex_double* lower,
                                  const trellis_complex_double* diagonal, const trellis_complex_double* upper,
                                  const trellis_options* options, double* rcond);

/// The determinant of each system is sign * exp(log_abs), on the host. A singular system gets 0 and minus infinity, and
/// that is no error.
int trellis_slog_determinant(const trellis_factorization* lu, float* sign, float* log_abs);
int trellis_dlog_determinant(const trellis_factorization* lu, double* sign, double* log_abs);
int trellis_clog_determinant(const trellis_factorization* lu, trellis_complex_float* sign, float* log_abs);
int trellis_zlog_determinant(const trellis_factorization* lu, trellis_complex_double* sign, double* log_abs);

/// b = A x, where b is not x. It takes no transpose.
int trellis_smultiply(const trellis_structure* structure, const float* lower, const float* diagonal, const float* upper,
                      int64_t columns, const float* x, float* b, const trellis_options* options);
int trellis_dmultiply(const trellis_structure* structure, const double* lower, const double* diagonal,
                      const double* upper, int64_t columns, const double* x, double* b, const trellis_options* options);
int trellis_cmultiply(const trellis_structure* structure, const trellis_complex_float* lower,
                      const trellis_complex_float* diagonal, const trellis_complex_float* upper, int64_t columns,
                      const trellis_complex_float* x, trellis_complex_float* b, const trellis_options* options);
int trellis_zmultiply(const trellis_structure* structure, const trellis_complex_double* lower,
                      const trellis_complex_double* diagonal, const trellis_complex_double* upper, int64_t columns,
                      const trellis_complex_double* x, trellis_complex_double* b, const trellis_options* options);

/// Solves (I - dt R) after = before for the rates R, whose main diagonal is not read, so that no population is negative
/// and their total is kept. `dt` is on the host, with 1 entry or one for each system. `after` may be `before`; the
/// options describe them as x and b. With a transpose, entry (r, c) is the rate from state r to c, not from c to r.
int trellis_simplicit_step(const trellis_structure* structure, const float* lower, const float* diagonal,
                           const float* upper, int64_t dt_count, const double* dt, const float* before, float* after,
                           const trellis_options* options, trellis_outcomes* outcomes);
int trellis_dimplicit_step(const trellis_structure* structure, const double* lower, const double* diagonal,
                           const double* upper, int64_t dt_count, const double* dt, const double* before, double* after,
                           const trellis_options* options, trellis_outcomes* outcomes);

/// Points *text to a few lines, for people, on the method and kernels of `lu`. They stay until this thread asks again.
int trellis_describe(const trellis_factorization* lu, const char** text);

#ifdef __cplusplus
}
#endif

#endif
