#pragma once

// cuDSS 0.7 on one general matrix in compressed rows.

#include <cuda_runtime_api.h>

#include <cstdint>
#include <memory>

#include "scalar.hpp"

namespace trellis::bench {

/// Arrays in device memory.
struct SparseSystem {
  Scalar scalar;
  std::int64_t order;
  std::int64_t entries;
  int* first_entry;  ///< By row, with the total at the end.
  int* columns;
  void* values;
  void* b;
  void* x;
};

class CudssSession {
 public:
  /// Orders and analyses the pattern.
  CudssSession(const SparseSystem& system, bool pivoting, cudaStream_t stream);

  void factor() const;
  void solve() const;

 private:
  using Object = std::shared_ptr<void>;

  void set(int parameter, int value) const;
  void execute(int phases) const;

  Object handle_;
  Object config_;
  Object data_;
  Object A_;
  Object b_;
  Object x_;
};

}  // namespace trellis::bench
