#pragma once

// A communicator of one rank gets the solver of one node.

#include <memory>

#include "distributed/method.hpp"
#include "methods/order.hpp"
#include "methods/shared/entries.hpp"
#include "storage/copy.hpp"

namespace trellis::detail::ranks {

inline Geometries with_boundary(Geometries geometries, bool periodic) {
  geometries.here.periodic = periodic;
  return geometries;
}

template <class T>
MatrixAccess<T> with_boundary(MatrixAccess<T> A, bool periodic) {
  A.geometry.periodic = periodic;
  return A;
}

/// An item is a row of both corners of a ring.
template <class T>
struct CopyCorners {
  MatrixAccess<T> rings;
  RangeAccess<T> A;
  int largest_block;

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    const Geometry& geometry = rings.geometry;
    const std::int64_t s = item / largest_block;
    const std::int64_t r = item % largest_block;
    for (int side = -1; side <= 1; side += 2) {
      const std::int64_t i = side < 0 ? 0 : geometry.rows(s) - 1;
      const int n = geometry.size(s, i);
      const int width = geometry.size(s, geometry.neighbour(s, i, side));
      for (int c = 0; c < width && r < n; ++c)
        writable(rings.beside(s, i, side))(r, c) = A.end(s, side, n, width)(r, c);
    }
  }
};

template <class T>
class Alone final : public SpreadMethod<T> {
 public:
  Alone(const Instance& on, Ranges& ranges, const Geometries& local, Outcome* outcomes, const FactorOptions& options,
        Keeping keeping)
      : ranges_(ranges),
        local_(local),
        inner_((keeping == Keeping::once
                    ? make_method<T>
                    : make_sharing_method<T>)(on, with_boundary(local, ranges.periodic), outcomes, options)) {}

  WorkspaceNeeds needs() const override { return inner_->needs(); }
  std::string describe() const override { return inner_->describe(); }

  Report factor(const Instance& on, const char* call, const RangeAccess<T>& A, const std::string& label) override {
    Report report;
    ranges_.communicator.together(call, {}, [&] { report = inner_->factor(on, whole(on, A), label); });
    return report;
  }

  void solve(const Instance& on, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
             std::span<T> scratch) const override {
    inner_->solve(on, transposed, b, x, scratch);
  }
  void determinants(const Instance& on, Determinant<T>* by_system) const override {
    inner_->determinants(on, by_system);
  }
  bool solve_lines(const Instance& on, Transpose transpose, const LineJob<T>& job) const override {
    return inner_->solve_lines(on, transpose, job);
  }

 private:
  /// Rings whose corners lie apart are copied.
  MatrixAccess<T> whole(const Instance& on, const RangeAccess<T>& A) {
    if (!ranges_.periodic || A.has_ends_in_bands) return with_boundary(A.local, ranges_.periodic);
    if (!allocation_.data) {
      const Geometries rings = with_boundary(local_, true);
      const PackedBands bands(on, rings);
      carve(on, "trellis::distributed::Factorization::rings", allocation_,
            [&](Carver& carver) { rings_ = bands.carve<T>(carver, rings.here); });
    }
    constexpr const char* label = "trellis::distributed::close_rings";
    const int n = local_.largest_block();
    copy_blocks<T>(on, label, local_, {with_boundary(rings_, false), A.local, false, T{}});
    for_each(on, label, local_.here.num_systems * n, CopyCorners<T>{rings_, A, n});
    return rings_;
  }

  Ranges& ranges_;
  Geometries local_;
  std::unique_ptr<Method<T>> inner_;
  Allocation allocation_;
  MatrixAccess<T> rings_;
};

}  // namespace trellis::detail::ranks
