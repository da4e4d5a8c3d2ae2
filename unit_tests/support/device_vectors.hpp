#pragma once

// The tests' vectors in device memory, as each kind of argument that the solver takes.

#include <algorithm>
#include <array>
#include <limits>
#include <stdexcept>
#include <utility>

#include "support/device_batch.hpp"
#include "support/transfer.hpp"

namespace trellis::test {

inline void require(bool condition, const char* otherwise) {
  if (!condition) throw std::logic_error(otherwise);
}

/// The systems, block rows and block size of a uniform batch. Any other counts as one block row.
using Grid = std::array<std::int64_t, 3>;

/// Vectors in device memory. Those that are not packed have NaN between their elements.
template <class T>
class DeviceVectors {
 public:
  DeviceVectors(const Vectors& vectors, VectorLayout layout, const Grid& grid)
      : rows_(vectors.rows), columns_(vectors.columns), grid_(grid) {
    row_stride_ = layout == VectorLayout::left ? 1 : layout == VectorLayout::right ? columns_ : 2 * columns_ + 1;
    column_stride_ = layout == VectorLayout::left ? rows_ : layout == VectorLayout::right ? 1 : 2;
    block_row_stride_ = grid[2] * row_stride_;
    system_stride_ = grid[1] * block_row_stride_;
    std::int64_t span = rows_ * std::max(row_stride_, columns_);
    if (layout == VectorLayout::blocks) {
      row_stride_ = 1;
      system_stride_ = grid[2] + 1;
      column_stride_ = grid[0] * system_stride_;
      block_row_stride_ = columns_ * column_stride_ + 1;
      span = grid[1] * block_row_stride_;
    }
    uploaded_ = Vectors(span, 1, std::numeric_limits<double>::quiet_NaN());
    for (std::int64_t c = 0; c < columns_; ++c) {
      for (std::int64_t r = 0; r < rows_; ++r) uploaded_(index(r, c), 0) = to_number(from_number<T>(vectors(r, c)));
    }
    storage_ = to_view<T>("vectors", uploaded_);
  }

  bool unchanged() const { return same_bits(to_vectors(storage_).values, uploaded_.values); }

  Vectors download() const {
    Vectors stored = to_vectors(storage_);
    Vectors result(rows_, columns_);
    for (std::int64_t c = 0; c < columns_; ++c) {
      for (std::int64_t r = 0; r < rows_; ++r) {
        result(r, c) = std::exchange(stored(index(r, c), 0), uploaded_(index(r, c), 0));
      }
    }
    require(same_bits(stored.values, uploaded_.values), "the gaps of a strided View were written to");
    return result;
  }

  Kokkos::View<T*> column() const { return storage_; }
  Kokkos::View<T*, Kokkos::LayoutStride> strided_column() const {
    return Kokkos::View<T*, Kokkos::LayoutStride>(storage_.data(), Kokkos::LayoutStride(rows_, row_stride_));
  }
  template <class Layout>
  Kokkos::View<T**, Layout> packed() const {
    return Kokkos::View<T**, Layout>(storage_.data(), rows_, columns_);
  }
  Kokkos::View<T**, Kokkos::LayoutStride> strided() const {
    const Kokkos::LayoutStride layout(rows_, row_stride_, columns_, column_stride_);
    return Kokkos::View<T**, Kokkos::LayoutStride>(storage_.data(), layout);
  }
  BlockVector<Kokkos::View<T****, Kokkos::LayoutStride>> blocks() const {
    const Kokkos::LayoutStride layout(grid_[0], system_stride_, grid_[1], block_row_stride_, grid_[2], row_stride_,
                                      columns_, column_stride_);
    return block_vector(Kokkos::View<T****, Kokkos::LayoutStride>(storage_.data(), layout));
  }

 private:
  std::int64_t index(std::int64_t r, std::int64_t c) const {
    const std::int64_t block_row = r / grid_[2];
    return block_row / grid_[1] * system_stride_ + block_row % grid_[1] * block_row_stride_ +
           r % grid_[2] * row_stride_ + c * column_stride_;
  }

  std::int64_t rows_;
  std::int64_t columns_;
  Grid grid_;
  std::int64_t system_stride_;
  std::int64_t block_row_stride_;
  std::int64_t row_stride_;
  std::int64_t column_stride_;
  Vectors uploaded_;
  Kokkos::View<T*> storage_;
};

inline bool has_blocks(const VectorForm& form) {
  return form.input == VectorLayout::blocks || form.output == VectorLayout::blocks;
}

/// Calls operation(in, out) with one of the two types that can describe any vectors.
template <class T, class Operation>
void call_with_general_types(const DeviceVectors<T>& in, const DeviceVectors<T>& out, const VectorForm& form,
                             Operation operation) {
  if (has_blocks(form)) {
    operation(in.blocks(), out.blocks());
  } else {
    operation(in.strided(), out.strided());
  }
}

/// The same with the type that a user would have.
template <class T, class Operation>
void call_with_own_types(const DeviceVectors<T>& in, const DeviceVectors<T>& out, const VectorForm& form,
                         bool one_column, Operation operation) {
  const bool one_layout = form.in_place || form.input == form.output;
  if (one_column && form.rank_one && !has_blocks(form)) {
    if (one_layout && form.input != VectorLayout::strided) {
      operation(in.column(), out.column());
    } else {
      operation(in.strided_column(), out.strided_column());
    }
  } else if (one_layout && form.input == VectorLayout::left) {
    operation(in.template packed<Kokkos::LayoutLeft>(), out.template packed<Kokkos::LayoutLeft>());
  } else if (one_layout && form.input == VectorLayout::right) {
    operation(in.template packed<Kokkos::LayoutRight>(), out.template packed<Kokkos::LayoutRight>());
  } else {
    call_with_general_types(in, out, form, operation);
  }
}

/// Uploads the input and the output's `start`, if any, calls operation(in, out) on vectors of the given form, and
/// downloads the output. Leaving out the users' `OwnTypes` saves compile time.
template <class T, bool OwnTypes, class Operation>
Vectors apply(const Vectors& input, const Vectors* start, const VectorForm& form, const Grid& grid,
              Operation operation) {
  constexpr double leftover = 12345;  // Not NaN, which is how a failed system must be marked.
  const DeviceVectors<T> in(input, form.input, grid);
  const DeviceVectors<T> out =
      form.in_place ? in
                    : DeviceVectors<T>(start != nullptr ? *start : Vectors(input.rows, input.columns, leftover),
                                       form.output, grid);
  if constexpr (OwnTypes) {
    call_with_own_types(in, out, form, input.columns == 1, operation);
  } else {
    call_with_general_types(in, out, form, operation);
  }
  require(form.in_place || in.unchanged(), "the input vectors were changed");
  return out.download();
}

}  // namespace trellis::test
