#pragma once

// A user's arrays in any order of their four indices. All that is not part of the batch holds NaN.

#include <algorithm>
#include <array>
#include <limits>
#include <string>
#include <trellis/ragged/subview.hpp>

#include "support/transfer.hpp"

namespace trellis::test {

using Blocks = Kokkos::View<double****, Kokkos::LayoutRight>;
using Grid = Kokkos::View<double***, Kokkos::LayoutRight>;
using Four = std::array<std::size_t, 4>;

struct Arrangement {
  Four slowest_first;
  std::size_t padding = 0;  ///< Unused elements after each run of each index.
};

inline constexpr Arrangement hypar_order{{1, 0, 2, 3}};
inline constexpr std::array<Arrangement, 5> arrangements{
    {hypar_order, {{3, 2, 1, 0}}, {{0, 1, 3, 2}}, {{2, 0, 3, 1}, 1}, {{1, 0, 3, 2}, 3}}};

template <class T>
class UserArray {
 public:
  using Strided = Kokkos::View<T****, Kokkos::LayoutStride>;

  UserArray(const std::string& label, const Four& extents, const Arrangement& arrangement) {
    Four strides{};
    std::size_t size = 1;
    for (int k = 3; k >= 0; --k) {
      strides[arrangement.slowest_first[k]] = size;
      size = size * std::max<std::size_t>(extents[arrangement.slowest_first[k]], 1) + arrangement.padding;
    }
    layout_ = Kokkos::LayoutStride(extents[0], strides[0], extents[1], strides[1], extents[2], strides[2], extents[3],
                                   strides[3]);
    all_ = Kokkos::View<T*>(label, size);
    Kokkos::deep_copy(all_, T(std::numeric_limits<float>::quiet_NaN()));
  }

  Strided view() const { return Strided(all_.data(), layout_); }

  /// Calls work(element), where element(i, j, k, l) is a T&.
  template <class Work>
  void on_host(const Work& work) const {
    const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), all_);
    work([&](std::size_t i, std::size_t j, std::size_t k, std::size_t l) -> T& {
      return host(i * layout_.stride[0] + j * layout_.stride[1] + k * layout_.stride[2] + l * layout_.stride[3]);
    });
    Kokkos::deep_copy(all_, host);
  }

  std::int64_t count_numbers() const {
    return std::ranges::count_if(to_vectors(all_).values, [](Number a) { return !std::isnan(a.real()); });
  }

  /// As a block vector: calls visit(element, number) for each element and the same one of `vectors`.
  template <class Visit>
  void for_each_pair(Vectors& vectors, const Visit& visit) const {
    const std::size_t rows = layout_.dimension[1];
    const std::size_t n = layout_.dimension[2];
    on_host([&](const auto& element) {
      for (std::int64_t c = 0; c < vectors.columns; ++c) {
        for (std::int64_t k = 0; k < vectors.rows; ++k)
          visit(element(k / n / rows, k / n % rows, k % n, c), vectors(k, c));
      }
    });
  }
  void assign(Vectors vectors) const {
    for_each_pair(vectors, [](T& element, Number a) { element = from_number<T>(a); });
  }
  Vectors vectors() const {
    Vectors result(layout_.dimension[0] * layout_.dimension[1] * layout_.dimension[2], layout_.dimension[3]);
    for_each_pair(result, [](T element, Number& a) { a = to_number(element); });
    return result;
  }

 private:
  Kokkos::LayoutStride layout_;
  Kokkos::View<T*> all_;
};

/// The extents of the block on `side` of block row i. The columns are -1 if the system has no such block.
inline std::pair<int, int> block_extents(const System& A, int i, int side) {
  const auto rows = static_cast<int>(A.sizes().size());
  const bool exists = A.boundary() == Boundary::periodic || (i + side >= 0 && i + side < rows);
  return {A.sizes()[i], exists ? A.sizes()[(i + side + rows) % rows] : -1};
}

/// Calls visit(s, i, r, c, number) for each entry of one band of the batch.
template <class Visit>
void for_each_in_band(const Batch& batch, int side, const Visit& visit) {
  for (int s = 0; s < std::ssize(batch); ++s) {
    int first = 0;
    for (int i = 0; i < std::ssize(batch[s].sizes()); first += batch[s].sizes()[i++]) {
      const auto [rows, columns] = block_extents(batch[s], i, side);
      const int first_column = side < 0 ? first - columns : side == 0 ? first : first + rows;
      for (int r = 0; r < rows; ++r) {
        for (int c = 0; c < columns; ++c) visit(s, i, r, c, batch[s](first + r, first_column + c));
      }
    }
  }
}

/// One band, padded to the longest system and the largest block.
template <class T>
UserArray<T> band_array(const Batch& batch, int side, const Arrangement& arrangement, bool with_ends = true) {
  std::size_t rows = 0;
  std::size_t n = 0;
  for (const System& A : batch) {
    rows = std::max(rows, A.sizes().size());
    for (const std::size_t size : A.sizes()) n = std::max(n, size);
  }
  const UserArray<T> array("band", {batch.size(), with_ends ? rows : rows - 1, n, n}, arrangement);
  array.on_host([&](const auto& element) {
    for_each_in_band(batch, side, [&](int s, int i, int r, int c, Number a) {
      element(s, side < 0 && !with_ends ? i - 1 : i, r, c) = from_number<T>(a);
    });
  });
  return array;
}

enum class Ends : std::uint8_t { absent, empty, square };

/// One band as a subview of a larger ragged view.
template <class T, class Layout>
RaggedView<T**, Layout> ragged_band(const Batch& batch, int side, Ends ends) {
  std::vector<int> rows{3};
  std::vector<int> columns{7};
  std::vector<int> block_before;  // by system: the number that block row 0 has, or would have
  for (const System& A : batch) {
    block_before.push_back(static_cast<int>(rows.size()) - (side < 0 && ends == Ends::absent ? 1 : 0));
    for (int i = 0; i < std::ssize(A.sizes()); ++i) {
      const auto [height, width] = block_extents(A, i, side);
      if (width < 0 && ends == Ends::absent) continue;
      rows.push_back(height);
      columns.push_back(width >= 0 ? width : ends == Ends::empty ? 0 : height);
    }
  }
  const RaggedView<T**, Layout> all(side < 0 ? "below" : side == 0 ? "on" : "above", rows, columns);
  const auto host = trellis::create_mirror_view(all);
  trellis::deep_copy(host, T(std::numeric_limits<float>::quiet_NaN()));
  for_each_in_band(batch, side,
                   [&](int s, int i, int r, int c, Number a) { host(block_before[s] + i, r, c) = from_number<T>(a); });
  trellis::deep_copy(all, host);
  return trellis::subview(all, 1, all.num_blocks());
}

template <class Matrix>
bool holds_batch(const Matrix& A, const Batch& batch) {
  bool same = true;
  for_each_pair(trellis::create_mirror_view_and_copy(Kokkos::HostSpace(), A), batch,
                [&](const auto& element, Number a) { same = same && to_number(element) == a; });
  return same;
}

}  // namespace trellis::test
