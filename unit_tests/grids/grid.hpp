#pragma once

// Arrays on a 3-D grid in any order of storage, and the points that each system of a batch lies on.

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <vector>

#include "support/generators.hpp"
#include "support/paths.hpp"
#include "support/transfer.hpp"

namespace trellis::test {

using Point = std::array<int, 3>;
using Line = std::vector<Point>;
using Active = std::function<bool(const Point&)>;

/// In the documented order: by the other indices, the last fastest, and then along the axis.
inline std::vector<Line> lines_of(const Point& extents, int axis, const Active& is_active = {}) {
  const int slow = axis == 0 ? 1 : 0;
  const int fast = axis == 2 ? 1 : 2;
  std::vector<Line> lines;
  Point p;
  for (p[slow] = 0; p[slow] < extents[slow]; ++p[slow]) {
    for (p[fast] = 0; p[fast] < extents[fast]; ++p[fast]) {
      bool continues = false;
      for (p[axis] = 0; p[axis] < extents[axis]; ++p[axis]) {
        const bool active = !is_active || is_active(p);
        if (active && !continues) lines.emplace_back();
        if (active) lines.back().push_back(p);
        continues = active;
      }
    }
  }
  return lines;
}

inline std::vector<Sizes> sizes_on(const std::vector<Line>& lines, int n) {
  std::vector<Sizes> sizes;
  sizes.reserve(lines.size());
  for (const Line& line : lines) sizes.emplace_back(line.size(), n);
  return sizes;
}

/// The five indices of an array from the fastest to the slowest, and the room after each run of a grid's index.
struct Storage {
  std::array<int, 5> order;
  int halo;
};

inline constexpr Storage as_in_c{{4, 3, 2, 1, 0}, 0};
inline constexpr Storage as_in_fortran{{0, 1, 2, 3, 4}, 0};
inline constexpr Storage with_halo{{3, 4, 1, 0, 2}, 2};
inline constexpr std::array all_storages{as_in_c, as_in_fortran, with_halo};

/// It starts as NaN, between its elements too.
template <class T>
class GridArray {
 public:
  GridArray(const char* label, const Point& extents, int rows, int columns, const Storage& storage)
      : label_(label), extents_{extents[0], extents[1], extents[2], rows, columns} {
    std::size_t size = 1;
    for (const int index : storage.order) {
      strides_[index] = size;
      size *= extents_[index] + (index < 3 ? storage.halo : 0);
    }
    values_ = Kokkos::View<T*>(label, size);
    on_host_ = Kokkos::create_mirror(values_);
    Kokkos::deep_copy(on_host_, from_number<T>(std::nan("")));
  }

  T& operator()(const Point& p, int r, int c = 0) const {
    return on_host_(p[0] * strides_[0] + p[1] * strides_[1] + p[2] * strides_[2] + r * strides_[3] + c * strides_[4]);
  }

  /// Uploads what operator() wrote.
  template <class Data>
  Kokkos::View<Data, Kokkos::LayoutStride> view() const {
    Kokkos::deep_copy(values_, on_host_);
    Kokkos::LayoutStride layout;
    for (unsigned r = 0; r < Kokkos::View<Data>::rank(); ++r) {
      layout.dimension[r] = extents_[r];
      layout.stride[r] = strides_[r];
    }
    return Kokkos::View<Data, Kokkos::LayoutStride>(values_.data(), layout);
  }

  void set(const std::vector<Line>& lines, const Vectors& vectors) const {
    std::int64_t unknown = 0;
    for_each_unknown(lines, [&](T& value) { value = from_number<T>(vectors(unknown++, 0)); });
  }

  /// Also fails the test if a value off the lines is no longer NaN.
  Vectors get(const std::vector<Line>& lines) const {
    Kokkos::deep_copy(on_host_, values_);
    Vectors vectors(0, 1);
    for_each_unknown(lines, [&](T& value) {
      vectors.values.push_back(to_number(std::exchange(value, from_number<T>(std::nan("")))));
    });
    vectors.rows = std::ssize(vectors.values);
    EXPECT_TRUE(std::all_of(on_host_.data(), on_host_.data() + on_host_.size(), [](T a) { return a != a; })) << label_;
    return vectors;
  }

 private:
  void for_each_unknown(const std::vector<Line>& lines, const std::function<void(T&)>& visit) const {
    for (const Line& line : lines) {
      for (const Point& p : line) {
        for (int r = 0; r < extents_[3]; ++r) visit((*this)(p, r));
      }
    }
  }

  const char* label_;
  std::array<int, 5> extents_;
  std::array<std::size_t, 5> strides_{};
  Kokkos::View<T*> values_;
  typename Kokkos::View<T*>::host_mirror_type on_host_;
};

/// The blocks that couple each point of the lines to the one on `side`.
template <class T>
GridArray<T> band_on(const Point& extents, int n, const Storage& storage, const std::vector<Line>& lines,
                     const Batch& A, int side) {
  const GridArray<T> band("band", extents, n, n, storage);
  for (std::size_t s = 0; s < lines.size(); ++s) {
    for (int row = 0; row < A[s].unknowns(); ++row) {
      const int first = (row / n + side) * n;
      for (int c = 0; c < n && first >= A[s].first_column(row) && first < A[s].end_column(row); ++c)
        band(lines[s][row / n], row % n, c) = from_number<T>(A[s](row, first + c));
    }
  }
  return band;
}

/// Calls use(T{}) with the type that `scalar` names.
template <class Use>
void with_type(Scalar scalar, const Use& use) {
  if (scalar.is_complex) return scalar.is_single ? use(Kokkos::complex<float>{}) : use(Kokkos::complex<double>{});
  scalar.is_single ? use(float{}) : use(double{});
}

}  // namespace trellis::test
