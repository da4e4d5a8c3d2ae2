#pragma once

// Block LU from routines like LAPACK's, a system per thread:
//   getrf(D_i),   upper_i <- D_i^-1 upper_i,   D_{i+1} -= lower_{i+1} upper_i.
// A zero pivot shows in the residual, so `info` is not read.

#include "peers/lapack.hpp"
#include "peers/packed.hpp"

namespace trellis::bench {

/// `Routines` has getrf, getrs, gemm and gemv.
template <class T, class Routines>
class BlockLu final : public InPlaceSolver<T, PackedStorage<T>> {
 public:
  explicit BlockLu(const Problem& problem)
      : InPlaceSolver<T, PackedStorage<T>>(problem, problem.values()),
        geometry_(problem.host()),
        layout_(this->storage().layout()),
        pivots_(uninitialized<int>("bench::pivots", problem.unknowns())) {}

  void factor() override {
    for_each_system("bench::lapack::factor", [&](std::int64_t s) {
      for (std::int64_t i = 0; i < geometry_.rows(s); ++i) {
        const BlockRow row = geometry_.row(s, i);
        T* const D = block(row, Band::diagonal);
        if (i > 0) {
          call_.gemm("N", "N", &row.size, &row.size, &row.before, &minus_one_, block(row, Band::lower), &row.size,
                     block(geometry_.row(s, i - 1), Band::upper), &row.before, &one_, D, &row.size, 1, 1);
        }
        int info = 0;
        call_.getrf(&row.size, &row.size, D, &row.size, &pivots_(row.first_unknown), &info);
        if (row.after > 0) divide(row, block(row, Band::upper), row.after);
      }
    });
  }

  void solve() override {
    for_each_system("bench::lapack::solve", [&](std::int64_t s) {
      for (std::int64_t i = 0; i < geometry_.rows(s); ++i) {
        const BlockRow row = geometry_.row(s, i);
        if (i > 0) subtract(row, Band::lower);
        divide(row, layout_.vector(row).data, 1);
      }
      for (std::int64_t i = geometry_.rows(s) - 2; i >= 0; --i) subtract(geometry_.row(s, i), Band::upper);
    });
  }

 private:
  /// A lone system is left to the BLAS's own threads.
  void for_each_system(const std::string& label, const auto& body) const {
    geometry_.systems == 1 ? body(0) : for_each_with_serial_blas(label, geometry_.systems, body);
  }

  T* block(const BlockRow& row, Band band) const { return layout_.block(row, band).data; }

  void divide(const BlockRow& row, T* B, int columns) const {
    int info = 0;
    call_.getrs("N", &row.size, &columns, block(row, Band::diagonal), &row.size, &pivots_(row.first_unknown), B,
                &row.size, &info, 1);
  }

  // x_i -= the block times the neighbouring part of x.
  void subtract(const BlockRow& row, Band band) const {
    const int columns = row.columns(band);
    const int step = 1;
    T* const x = layout_.vector(row).data;
    call_.gemv("N", &row.size, &columns, &minus_one_, block(row, band), &row.size,
               x - row.before + row.first_column(band), &step, &one_, x, &step, 1);
  }

  Routines call_;
  T one_{1};
  T minus_one_{-1};
  Geometry geometry_;
  PackedLayout<T, Kokkos::LayoutLeft> layout_;
  Kokkos::View<int*> pivots_;
};

}  // namespace trellis::bench
