#pragma once

// The batches that are solved, and which of them are set against each other.

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "scalar.hpp"

namespace trellis::bench {

/// A block of this size still has fewer than 2^31 entries, which the peers need.
inline constexpr int largest_block_size = 46340;

/// Both ends are included.
struct Range {
  int least = 0;
  int most = 0;

  bool is_single() const { return least == most; }
};

/// How Trellis finds the matrix and the vectors. All but the first need a uniform batch in double precision.
enum class Order : std::uint8_t {
  standard,     ///< The default layout, and plain Views.
  interleaved,  ///< LayoutInterleaved, and block vectors in the order [block row][system][r].
  hypar,        ///< Those vectors, and wrapped arrays of [block row][system][r][c] with NaN in the end blocks.
};

/// A batch. Its entries are uniform in (-1, 1).
struct Batch {
  int systems = 0;
  Range rows;  ///< Block rows of a system, drawn uniformly.
  Range size;  ///< Of a block row, drawn log-uniformly.
  Scalar scalar = Scalar::real64;
  int columns = 1;
  bool dominant = true;  ///< 3n + 1 is added on the diagonal, n being the largest block size.
  int pivot_period = 0;  ///< Unless this is zero, one system in so many is not dominant.
  unsigned seed = 1;     ///< Of the sizes.
  int heavy_rows = 0;    ///< Unless this is zero, one more system follows, with blocks of `heavy_size`.
  int heavy_size = 0;
  Order order = Order::standard;
  bool periodic = false;
  bool transposed = false;  ///< Trellis factors the transpose of the matrix, and solves with Transpose::plain.
  bool one_thread = false;  ///< Trellis gets an OpenMP instance of one thread.
  bool single_factors = false;
  bool symmetric = false;  ///< It is factored by Cholesky. This and a border need double precision and one column.
  bool bordered = false;   ///< Each system has one more unknown, with a full row and column.

  int largest_size() const;
  bool has_one_size() const { return size.is_single() && heavy_rows == 0; }
  bool is_uniform() const { return has_one_size() && rows.is_single(); }
  std::string description() const;
};

/// Which factorizations have their memory measured.
enum class Metering : std::uint8_t { none, default_path, every_path };

struct Case {
  std::string name;
  Batch batch;
  bool with_peers = false;
  bool with_one_shot = false;
  Metering metering = Metering::none;
  bool in_kernel = false;    ///< Trellis is called from inside a kernel, and not for the whole batch.
  bool is_adaptive = false;  ///< Also with new sizes each step, and in subsets.
  bool with_rebuild = false;
  bool only_one_shot = false;  ///< Beside the peers for scalar systems.
  bool in_sweep = false;
  bool with_inverse = false;  ///< Also its selected inverse.

  /// `batch`, or in quick mode a small one of the same kind.
  Batch batch_to_run() const;
};

std::vector<Case> standard_cases(bool gpu, bool openmp);

/// Uniform batches of about one size in bytes, for every block size up to 130 and some beyond, in ascending order.
std::vector<Case> sweep_cases(bool gpu);

Case custom_case(const Batch& batch);

/// Calls `visit` with the block sizes of each system in turn. They are seeded: every call draws the same.
void for_each_system(const Batch& batch, const std::function<void(const std::vector<int>&)>& visit);

/// Totals over a batch.
struct Work {
  double block_rows = 0;
  double matrix_bytes = 0;
  double vector_bytes = 0;  ///< Of all columns of b.
  double factor_flops = 0;  ///< Of block LU without pivoting.
  double solve_flops = 0;
};

Work count_work(const Batch& batch);

enum class Measure : std::uint8_t { time, time_per_flop, time_per_block_row, bytes_held };

/// One of Trellis's results over the sum of others. Each is named OP/CASE.
struct Comparison {
  std::string topic;
  std::string subject;
  std::vector<std::string> baselines;
  Measure measure = Measure::time;
  bool against_best = false;  ///< The baseline is the least of those that ran, and not their sum.
};

std::vector<Comparison> standard_comparisons();

}  // namespace trellis::bench
