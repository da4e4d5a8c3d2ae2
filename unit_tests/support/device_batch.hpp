#pragma once

// The solver's public calls on the default execution space, behind an interface that needs neither Kokkos nor
// templates. Each call uploads its input and downloads its result.

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <trellis/tridiagonal/measures.hpp>
#include <trellis/tridiagonal/options.hpp>
#include <trellis/tridiagonal/outcome.hpp>

#include "support/batch.hpp"

namespace trellis::test {

enum class BlockLayout : std::uint8_t {
  left,
  right,
  wrapped_arrays,  ///< Three Views of [block row][system][r][c], with NaN wherever there is no entry.
  wrapped_ragged,  ///< Three ragged views.
};

enum class VectorLayout : std::uint8_t {
  left,
  right,
  strided,
  blocks,  ///< A block_vector of [block row][column][system][row], with gaps. It needs a uniform batch.
};

/// How vectors are handed to the solver.
struct VectorForm {
  VectorLayout input = VectorLayout::left;
  VectorLayout output = VectorLayout::left;
  bool in_place = false;        ///< The output is the input.
  bool rank_one = true;         ///< A single column is a View of rank 1.
  bool with_workspace = false;  ///< Solves of one factorization with as many columns share a workspace.
};

using Outcomes = std::vector<Outcome>;

struct Solution {
  Outcomes outcomes;
  Vectors x;
};

using Errors = std::vector<BackwardError<double>>;

struct Refined {
  Errors errors;
  Vectors x;
};

/// A BlockTridiagonal and its Factorization. A call throws std::logic_error if the library changed its input vectors,
/// wrote between the elements of a strided View, or gave a report whose counts disagree with its outcomes.
class DeviceBatch {
 public:
  virtual ~DeviceBatch() = default;

  /// Needs a batch of the same sizes.
  virtual void assign(const Batch& batch) = 0;
  virtual bool holds(const Batch& batch) const = 0;

  virtual Solution solve_once(const Vectors& b, const VectorForm& form, const FactorOptions& options = {}) const = 0;
  virtual Outcomes factor(const FactorOptions& options = {}) = 0;
  virtual Outcomes refactor() = 0;
  /// `active` has a flag for each system, as in the solve that starts from x.
  virtual Outcomes refactor(const std::vector<int>& active) = 0;
  virtual Vectors solve(const Vectors& b, const Vectors& x, const std::vector<int>& active, Transpose transpose) = 0;
  virtual bool is_partitioned() const = 0;
  virtual std::string describe() const = 0;
  virtual Vectors solve(const Vectors& b, const VectorForm& form, Transpose transpose = Transpose::none) = 0;
  virtual Vectors multiply(const Vectors& x, const VectorForm& form) const = 0;

  virtual Refined refine(const Vectors& b, const Vectors& x, const VectorForm& form = {},
                         Transpose transpose = Transpose::none) const = 0;
  virtual Errors backward_errors(const Vectors& b, const Vectors& x, const VectorForm& form = {},
                                 Transpose transpose = Transpose::none) const = 0;
  virtual std::vector<double> reciprocal_conditions() const = 0;
  virtual std::vector<LogDeterminant<Number>> log_determinants() const = 0;
  virtual Outcomes rebuild() = 0;
};

std::unique_ptr<DeviceBatch> upload(Scalar scalar, const Batch& batch, BlockLayout layout = BlockLayout::left);

/// While one of these lives, memory that the library allocates for itself starts out as NaN.
class PoisonedAllocations {
 public:
  PoisonedAllocations();
  PoisonedAllocations(const PoisonedAllocations&) = delete;
  PoisonedAllocations& operator=(const PoisonedAllocations&) = delete;
  ~PoisonedAllocations();

  /// The size of all that it has filled.
  std::uint64_t bytes() const;

 private:
  std::uint64_t bytes_before_;
};

}  // namespace trellis::test
