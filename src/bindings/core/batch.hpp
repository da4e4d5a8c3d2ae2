#pragma once

// What the handles stand for. Each call checks its arrays against the sizes, and runs where they are.

#include <trellis.h>

#include <complex>
#include <memory>
#include <optional>
#include <shared_mutex>
#include <string>
#include <vector>

#include <trellis/tridiagonal/measures.hpp>
#include <trellis/tridiagonal/report.hpp>

#include "bindings/core/handles.hpp"
#include "bindings/core/operands.hpp"

namespace trellis::detail::bindings {

struct BorderSizes {
  std::int64_t widest = 0;
  std::int64_t longest = 0;               ///< The most unknowns that a system has without its border.
  std::array<std::int64_t, 3> entries{};  ///< Of each array, without gaps.
  bool has_equal_systems = true;          ///< Whether all have as many unknowns, with their borders.
};

/// Of this rank's part.
struct BatchSizes {
  std::int64_t systems = 0;
  std::int64_t unknowns = 0;  ///< With those of a border, which nothing else here counts.
  std::int64_t longest = 0;
  std::int64_t largest_block = 0;
  std::int64_t widest_end = 0;  ///< The most columns of a block that couples to another rank.
  bool is_uniform = false;
  bool is_periodic = false;
  bool has_end_blocks = false;  ///< Whatever the options: in rings, on grids and across ranks.
  GridLines grid{};
  std::optional<BorderSizes> border{};

  /// Whether vectors are taken with an index for the block row.
  bool has_block_vectors() const { return is_uniform && !border; }
};

/// Results by system are held in double precision, which loses nothing.
using Errors = std::vector<BackwardError<double>>;
using Determinants = std::vector<LogDeterminant<std::complex<double>>>;

enum class Factoring : std::uint8_t { lu, cholesky };

class Factors;

class Batch : public Resource, public std::enable_shared_from_this<Batch> {
 public:
  static constexpr const char* noun = "structure";

  BatchSizes sizes;

  /// The entries of a band without gaps. An end block that couples to nothing is square.
  virtual std::int64_t entries(int side, bool with_end_blocks) const = 0;

  /// With its tables on the host.
  virtual Geometry geometry() const = 0;

  virtual Report solve(Call& call, const Blocks& A, const VectorPair& b_and_x) const = 0;
  virtual std::shared_ptr<Factors> factor(Call& call, const Blocks& A, Factoring kind) const = 0;
  virtual void multiply(Call& call, const Blocks& A, const VectorPair& x_and_b) const = 0;
  virtual Errors backward_error(Call& call, const Blocks& A, const VectorPair& b_and_x) const = 0;

  /// `dt` is on the host, with one entry or one for each system. A transpose stands for Rates::row_to_column.
  virtual Report implicit_step(Call& call, const Blocks& R, std::span<const double> dt,
                               const VectorPair& before_and_after) const = 0;

  /// Collective, once in each call, before any work. If a rank brings an exception, it throws on all.
  virtual void agree(Call& call, const std::exception_ptr& trouble) const = 0;
};

class Factors : public Resource {
 public:
  static constexpr const char* noun = "factorization";

  std::shared_ptr<const Batch> batch;
  ScalarType scalar;
  bool on_device = false;
  Factoring kind = Factoring::lu;
  mutable std::shared_mutex mutex;  ///< A refactor needs it alone.

  virtual Report report() const = 0;
  virtual std::string describe() const = 0;
  virtual Report refactor(Call& call, const Blocks& A) = 0;
  virtual void solve(Call& call, const VectorPair& b_and_x) const = 0;
  virtual void solve_factor(Call& call, const VectorPair& z_and_x) const = 0;
  virtual void selected_inverse(Call& call, const Blocks& G) const = 0;
  virtual void solve_each(Call& call, const Batch& lines, const VectorPair& b_and_x) const = 0;
  virtual Errors refine(Call& call, const Blocks& A, const VectorPair& b_and_x) const = 0;
  virtual std::vector<double> reciprocal_condition(Call& call, const Blocks& A) const = 0;
  virtual Determinants log_determinant(Call& call) const = 0;
};

// These need a Visit that has Kokkos.
std::shared_ptr<Batch> make_uniform_batch(std::int64_t systems, std::int64_t block_rows, std::int64_t block_size,
                                          Boundary boundary);
std::shared_ptr<Batch> make_ragged_batch(const Call& call, std::span<const std::int64_t> block_rows, const int* sizes,
                                         Boundary boundary);
std::shared_ptr<Batch> make_grid_batch(int dimensions, const std::int64_t* extents, int axis, int block_size,
                                       Boundary boundary);

/// `widths` has one entry, or one for each system.
std::shared_ptr<Batch> make_bordered_batch(const Call& call, const Batch& batch, std::span<const int> widths);

/// `batch` itself, unless it lacks a border and `corner` has a shape that tells the width of one.
std::shared_ptr<const Batch> with_border_of(const Call& call, std::shared_ptr<const Batch> batch,
                                            const std::optional<Operand>& corner);

/// Throws unless a band, on side -1, 0 or 1, fits. Returns whether it has a block for each block row.
bool check_band(const Batch& batch, int side, const Operand& band);

/// Throws unless that array of a border fits.
void check_border(const BatchSizes& sizes, std::size_t part, const Operand& array);

/// Throws unless each system of `lines` has as many unknowns as the one system of `one`.
void check_lines_of(const Call& call, const Batch& one, const Batch& lines);

/// Throws unless a vector fits. Returns it strided if the batch has block vectors, and otherwise as it is.
Operand checked_vector(const BatchSizes& sizes, const Operand& vector);

}  // namespace trellis::detail::bindings
