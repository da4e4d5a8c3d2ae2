#pragma once

// The public calls on a matrix of any kind and on its factors, behind an interface that needs neither Kokkos nor
// templates. Each call uploads its input and downloads its result, with the checks of a DeviceBatch.

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "operations/arrow.hpp"
#include "support/device_batch.hpp"

namespace trellis::test {

/// Of the tridiagonal part. A border goes with `left`, `wrapped` and `half_left`.
enum class Storage : std::uint8_t {
  left,
  right,
  wrapped,      ///< As BlockLayout::wrapped_arrays.
  interleaved,  ///< It needs a uniform batch.
  half_left,    ///< A HermitianBlockTridiagonal.
  half_right,
};

class DeviceArrows {
 public:
  virtual ~DeviceArrows() = default;

  /// Needs the same sizes and widths.
  virtual void assign(const Arrows& A) = 0;
  /// Of the entries that the storage has. Any others are as last assigned.
  virtual Arrows download() const = 0;

  virtual Outcomes factor(const FactorOptions& options = {}) = 0;
  virtual Outcomes cholesky(const FactorOptions& options = {}) = 0;
  virtual Outcomes refactor() = 0;
  /// `active` has a flag for each system, as in the solve that starts from x.
  virtual Outcomes refactor(const std::vector<int>& active) = 0;
  /// Replaces the matrix by one of any sizes.
  virtual Outcomes rebuild(const Arrows& A) = 0;
  virtual bool is_partitioned() const = 0;
  virtual std::string describe() const = 0;

  virtual Vectors solve(const Vectors& b, const VectorForm& form = {}, Transpose transpose = Transpose::none) const = 0;
  virtual Vectors solve_some(const Vectors& b, const Vectors& x, const std::vector<int>& active) const = 0;
  virtual Vectors solve_factor(const Vectors& z, const VectorForm& form = {}) const = 0;
  virtual Refined refine(const Vectors& b, const Vectors& x, Transpose transpose = Transpose::none) const = 0;
  virtual std::vector<double> reciprocal_conditions() const = 0;
  virtual std::vector<LogDeterminant<Number>> log_determinants() const = 0;

  /// Into a new matrix, which is stored like A, or as `left` if A is stored by half.
  virtual Arrows selected_inverse() const = 0;
  /// Into A, which must not be stored by half.
  virtual Arrows selected_inverse_in_place() = 0;

  virtual Solution solve_once(const Vectors& b, const VectorForm& form = {},
                              const FactorOptions& options = {}) const = 0;
  virtual Vectors multiply(const Vectors& x, const VectorForm& form = {}) const = 0;
  virtual Errors backward_errors(const Vectors& b, const Vectors& x, Transpose transpose = Transpose::none) const = 0;
};

std::unique_ptr<DeviceArrows> upload(Scalar scalar, const Arrows& A, Storage storage = Storage::left);

/// Zero if the kernels run on a device, real or emulated.
int host_threads();

}  // namespace trellis::test
