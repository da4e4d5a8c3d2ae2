#pragma once

// Block LU of a uniform batch from batched routines, one block row of every system at a time:
//   getrf(D_i),   upper_i <- D_i^-1 upper_i,   D_{i+1} -= lower_{i+1} upper_i.
// Storage is (band, block row, system, column, row), so each call reads one contiguous range. Pivoting inside the
// diagonal blocks does not make a general matrix safe, so the matrix is always the dominant one of the case's shape.

#include "peers/fastest.hpp"
#include "peers/pointer_table.hpp"
#include "solver/problem.hpp"

namespace trellis::bench {

/// A column-major block of every system, one after another.
template <class T>
struct Slab {
  T* first;
  T** each;
  int rows;
  int columns;
  int count;

  std::int64_t stride() const { return std::int64_t{rows} * columns; }
};

template <class T>
class SlabArray {
 public:
  SlabArray(const std::string& label, std::int64_t slabs, const Batch& batch, int columns)
      : shape_{nullptr, nullptr, batch.size.most, columns, batch.systems},
        values_(uninitialized<T>(label, slabs * shape_.count * shape_.stride())),
        pointers_(values_.data(), shape_.stride(), slabs * shape_.count) {}

  Slab<T> operator[](std::int64_t k) const {
    Slab<T> slab = shape_;
    slab.first = values_.data() + k * slab.count * slab.stride();
    slab.each = pointers_.from(k * slab.count);
    return slab;
  }

 private:
  Slab<T> shape_;
  Kokkos::View<T*> values_;
  PointerTable<T> pointers_;
};

template <class T>
struct SlabLayout {
  T* matrix;
  T* rhs;
  std::int64_t systems;
  std::int64_t rows;
  std::int64_t n;
  std::int64_t columns;

  KOKKOS_FUNCTION Strided<T> block(const BlockRow& row, Band band) const {
    return {matrix + ((static_cast<int>(band) * rows + row.index) * systems + row.system) * n * n, 1, n};
  }
  KOKKOS_FUNCTION Strided<T> vector(const BlockRow& row) const {
    return {rhs + (row.index * systems + row.system) * n * columns, 1, n};
  }
};

template <class T>
class SlabStorage {
 public:
  explicit SlabStorage(const Problem& problem)
      : rows_(problem.batch().rows.most),
        matrix_("bench::slab_matrix", 3 * rows_, problem.batch(), problem.batch().size.most),
        rhs_("bench::slab_rhs", rows_, problem.batch(), problem.batch().columns) {}

  std::int64_t rows() const { return rows_; }
  Slab<T> blocks(std::int64_t i, Band band) const { return matrix_[static_cast<int>(band) * rows_ + i]; }
  Slab<T> vectors(std::int64_t i) const { return rhs_[i]; }

  SlabLayout<T> layout() const {
    const Slab<T> x = vectors(0);
    return {matrix_[0].first, x.first, x.count, rows_, x.rows, x.columns};
  }

 private:
  std::int64_t rows_;
  SlabArray<T> matrix_;
  SlabArray<T> rhs_;
};

/// A library may offer two ways to take a step. Each step is timed both ways beforehand.
enum class Way : std::uint8_t { usual, other };

/// `Routines` is made from the Batch, pivots unless that is dominant, and has
///   decompose(way, D, pivots),   divide(way, D, pivots, B): B <- D^-1 B,   subtract(way, A, B, C): C -= A B.
template <class T, class Routines>
class SlabLu final : public InPlaceSolver<T, SlabStorage<T>> {
 public:
  explicit SlabLu(const Problem& problem)
      : InPlaceSolver<T, SlabStorage<T>>(problem, problem.dominant_values()),
        call_(problem.batch()),
        pivots_("bench::pivots", problem.batch().rows.most, problem.batch(), 1) {
    this->load_matrix();
    this->load_rhs();
    decompose_ = faster([&](Way way) { call_.decompose(way, blocks(0, Band::diagonal), pivots_[0]); });
    if (rows() == 1) return;
    factor_ = faster_ways(blocks(0, Band::upper), blocks(1, Band::diagonal));
    solve_ = faster_ways(vectors(0), vectors(1));
  }

  void factor() override {
    for (std::int64_t i = 0; i < rows(); ++i) {
      const Slab<T> D = blocks(i, Band::diagonal);
      if (i > 0) call_.subtract(factor_.subtract, blocks(i, Band::lower), blocks(i - 1, Band::upper), D);
      call_.decompose(decompose_, D, pivots_[i]);
      if (i + 1 < rows()) call_.divide(factor_.divide, D, pivots_[i], blocks(i, Band::upper));
    }
  }

  void solve() override {
    for (std::int64_t i = 0; i < rows(); ++i) {
      if (i > 0) call_.subtract(solve_.subtract, blocks(i, Band::lower), vectors(i - 1), vectors(i));
      call_.divide(solve_.divide, blocks(i, Band::diagonal), pivots_[i], vectors(i));
    }
    for (std::int64_t i = rows() - 2; i >= 0; --i)
      call_.subtract(solve_.subtract, blocks(i, Band::upper), vectors(i + 1), vectors(i));
  }

 private:
  struct Ways {
    Way divide = Way::usual;
    Way subtract = Way::usual;
  };

  std::int64_t rows() const { return this->storage().rows(); }
  Slab<T> blocks(std::int64_t i, Band band) const { return this->storage().blocks(i, band); }
  Slab<T> vectors(std::int64_t i) const { return this->storage().vectors(i); }

  // A step takes as long on its own result, so nothing is restored. A few in a row hide the launches, as a sweep does.
  template <class Step>
  static Way faster(const Step& step) {
    const auto repeat = [&](Way way) {
      for (int k = 0; k < 2; ++k) step(way);
    };
    return fastest_setting({Way::usual, Way::other}, repeat, [] {});
  }

  Ways faster_ways(const Slab<T>& B, const Slab<T>& C) const {
    return {faster([&](Way way) { call_.divide(way, blocks(0, Band::diagonal), pivots_[0], B); }),
            faster([&](Way way) { call_.subtract(way, blocks(1, Band::lower), B, C); })};
  }

  Routines call_;
  SlabArray<int> pivots_;
  Way decompose_ = Way::usual;
  Ways factor_;
  Ways solve_;
};

}  // namespace trellis::bench
