#pragma once

// The distributed calls on the default execution space, behind an interface that needs neither Kokkos nor templates.
// Each call takes the whole input on every rank, and returns the whole result.

#include <memory>
#include <string>
#include <trellis/distributed/options.hpp>
#include <trellis/tridiagonal/options.hpp>
#include <trellis/tridiagonal/report.hpp>

#include "distributed/split.hpp"
#include "support/device_batch.hpp"

namespace trellis::test {

/// A call fails the test if the ranks' reports or results by system differ, or the outcomes on the device differ from
/// them.
class Spread {
 public:
  virtual ~Spread() = default;

  /// Needs a batch of the same sizes.
  virtual void assign(const Batch& batch) = 0;

  virtual Solution solve_once(const Vectors& b, const FactorOptions& options = {}) = 0;
  virtual Outcomes factor(const FactorOptions& options = {}) = 0;
  virtual Outcomes refactor() = 0;
  /// In place, with a workspace that is kept from one call to the next.
  virtual Vectors solve(const Vectors& b, Transpose transpose = Transpose::none) = 0;
  virtual Vectors multiply(const Vectors& x) = 0;
  /// For a batch of one system: each column is a line.
  virtual Vectors solve_each(const Vectors& b, Transpose transpose) = 0;

  virtual Refined refine(const Vectors& b, const Vectors& x, Transpose transpose) = 0;
  virtual Errors backward_errors(const Vectors& b, const Vectors& x, Transpose transpose) = 0;
  virtual std::vector<double> reciprocal_conditions() = 0;
  virtual std::vector<LogDeterminant<Number>> log_determinants() = 0;

  virtual std::string describe() const = 0;
  virtual distributed::Counts counts() const = 0;
};

/// Keeps lines that are short and alike from being regrouped into slices.
inline constexpr FactorOptions by_the_tree{.partitioning = Partitioning::always};

bool runs_on_the_host();

/// The batch, and the same with a last system of another size. Many open systems of one size pivot on one rank each,
/// and any others from rank to rank.
std::vector<Batch> for_both_pivoting_paths(const Batch& batch);

std::unique_ptr<Spread> spread(Scalar scalar, const Batch& batch, const Split& split,
                               const distributed::MessageOptions& options = {});

}  // namespace trellis::test
