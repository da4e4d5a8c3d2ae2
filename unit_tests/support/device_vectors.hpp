#pragma once

// The tests' vectors in device memory, as each kind of argument that the solver takes.

#include <algorithm>
#include <limits>
#include <stdexcept>
#include <utility>

#include "support/device_batch.hpp"
#include "support/transfer.hpp"

namespace trellis::test {

inline void require(bool condition, const char* otherwise) {
  if (!condition) throw std::logic_error(otherwise);
}

/// Vectors in device memory. Strided ones have NaN between their elements.
template <class T>
class DeviceVectors {
 public:
  DeviceVectors(const Vectors& vectors, VectorLayout layout) : rows_(vectors.rows), columns_(vectors.columns) {
    row_stride_ = layout == VectorLayout::left ? 1 : layout == VectorLayout::right ? columns_ : 2 * columns_ + 1;
    column_stride_ = layout == VectorLayout::left ? rows_ : layout == VectorLayout::right ? 1 : 2;
    uploaded_ = Vectors(rows_ * std::max(row_stride_, columns_), 1, std::numeric_limits<double>::quiet_NaN());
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

 private:
  std::int64_t index(std::int64_t r, std::int64_t c) const { return r * row_stride_ + c * column_stride_; }

  std::int64_t rows_;
  std::int64_t columns_;
  std::int64_t row_stride_;
  std::int64_t column_stride_;
  Vectors uploaded_;
  Kokkos::View<T*> storage_;
};

/// Uploads b and x, calls operation(b, x) on them in the most general types, and downloads x.
template <class T, class Operation>
Vectors apply_to_both(const Vectors& b, const Vectors& x, const VectorForm& form, Operation operation) {
  const DeviceVectors<T> in(b, form.input);
  const DeviceVectors<T> out(x, form.output);
  operation(in.strided(), out.strided());
  require(in.unchanged(), "the input vectors were changed");
  return out.download();
}

/// Uploads the input, calls operation(in, out) on Views of the given form, and downloads the output.
template <class T, class Operation>
Vectors apply(const Vectors& input, const VectorForm& form, Operation operation) {
  constexpr double leftover = 12345;  // Not NaN, which is how a failed system must be marked.
  const DeviceVectors<T> in(input, form.input);
  const DeviceVectors<T> out =
      form.in_place ? in : DeviceVectors<T>({input.rows, input.columns, leftover}, form.output);
  const bool one_layout = form.in_place || form.input == form.output;

  if (input.columns == 1 && form.rank_one) {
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
    operation(in.strided(), out.strided());
  }
  require(form.in_place || in.unchanged(), "the input vectors were changed");
  return out.download();
}

}  // namespace trellis::test
