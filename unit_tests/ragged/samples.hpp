// Seeded nested vectors, and ragged views of any layout that hold them. The values are small integers, so sums are
// exact in any order.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <random>
#include <stdexcept>
#include <string>
#include <trellis/ragged/deep_copy.hpp>
#include <trellis/ragged/mirror.hpp>
#include <trellis/ragged/subview.hpp>
#include <trellis/ragged/vectors.hpp>
#include <vector>

namespace trellis::ragged_test {

using Exec = Kokkos::DefaultExecutionSpace;
using Memory = Exec::memory_space;
using Left = Kokkos::LayoutLeft;
using Right = Kokkos::LayoutRight;
using Layouts = testing::Types<Left, Right, LayoutInterleaved, LayoutIndirect>;
using OwningLayouts = testing::Types<Left, Right, LayoutInterleaved>;

using List = std::vector<double>;
using Lists = std::vector<List>;
using Matrix = std::vector<List>;
using Matrices = std::vector<Matrix>;

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// The seeds below this give, in turn: no blocks, empty blocks, equal blocks, mixed sizes, thousands of tiny blocks
/// with long runs of empty ones, and mixed sizes around two huge blocks; then more mixed sizes.
inline constexpr unsigned seeds = 8;

template <class MakeBlock>
auto random_blocks(unsigned seed, int most, int huge, const MakeBlock& make_block) {
  std::mt19937 random(seed);
  const int counts[] = {0, 70, 300, 90, 2500, 40};
  const int count = seed < std::size(counts) ? counts[seed] : 1 + static_cast<int>(random() % 100);
  std::vector<decltype(make_block(random, [] { return 0; }))> blocks;
  blocks.reserve(static_cast<std::size_t>(count));
  for (int b = 0; b < count; ++b) {
    blocks.push_back(make_block(random, [&]() -> int {
      if (seed == 1 || (seed == 4 && b / 600 % 2 == 1)) return 0;
      if (seed == 2) return 3;
      if (seed == 4) return static_cast<int>(random() % 4);
      if (seed == 5 && (b == 7 || b == count - 1)) return huge + static_cast<int>(random() % 90);
      return static_cast<int>(std::pow(most, static_cast<double>(random() % 1000) / 1000)) - 1;
    }));
  }
  return blocks;
}

inline List random_list(std::mt19937& random, int size) {
  List list(static_cast<std::size_t>(size));
  for (double& value : list) value = static_cast<double>(random() % 201) - 100;
  return list;
}

inline Lists random_lists(unsigned seed) {
  return random_blocks(seed, 700, 40000,
                       [](auto& random, const auto& extent) { return random_list(random, extent()); });
}

inline Matrices random_matrices(unsigned seed) {
  return random_blocks(seed, 45, 140, [](auto& random, const auto& extent) {
    Matrix matrix(static_cast<std::size_t>(extent()));
    const int columns = extent();
    for (List& row : matrix) row = random_list(random, columns);
    return matrix;
  });
}

/// Calls visit(b, i, j, element) in row-major order.
template <class AnyMatrices, class Visit>
void for_each_entry(AnyMatrices& matrices, const Visit& visit) {
  for (int b = 0; b < std::ssize(matrices); ++b) {
    for (int i = 0; i < std::ssize(matrices[b]); ++i) {
      for (int j = 0; j < std::ssize(matrices[b][i]); ++j) visit(b, i, j, matrices[b][i][j]);
    }
  }
}

template <class Change>
Matrices mapped(Matrices matrices, const Change& change) {
  for_each_entry(matrices, [&](int b, int i, int j, double& value) { value = change(b, i, j, value); });
  return matrices;
}

template <class T>
Kokkos::View<T*> on_device(const std::vector<T>& list) {
  const Kokkos::View<T*> view("list", list.size());
  Kokkos::deep_copy(view, Kokkos::View<const T*, Kokkos::HostSpace>(list.data(), list.size()));
  return view;
}

template <class T>
std::vector<T> on_host(const T* data, std::int64_t count) {
  std::vector<T> list(static_cast<std::size_t>(count));
  Kokkos::fence();
  detail::transfer<Kokkos::HostSpace, Memory>(Exec(), list.data(), data, count);
  Kokkos::fence();
  return list;
}

template <class View>
auto on_host(const View& view) {
  return on_host(view.data(), static_cast<std::int64_t>(view.size()));
}

/// A view that holds `blocks`, with NaN in all padding. With a margin it is a subview, between that many other blocks
/// on each side. Indirect blocks lie in reverse order, with gaps.
template <class Data, class Layout>
class Sample {
 public:
  using View = RaggedView<Data, Layout>;
  using Nested = NestedVectors<View>;

  explicit Sample(Nested blocks, int margin = 0, const std::string& label = "sample") : margin_(margin) {
    if constexpr (View::block_rank == 1) {
      neighbour_ = {7, 8};
    } else {
      neighbour_ = {{7, 8, 9}, {4, 5, 6}};
    }
    blocks.insert(blocks.begin(), margin, neighbour_);
    blocks.insert(blocks.end(), margin, neighbour_);
    const auto packed = from_vectors<RaggedView<Data, Left>>("packed", blocks);
    if constexpr (std::is_same_v<Layout, LayoutIndirect>) {
      pool_ = on_device(List(packed.size() + packed.num_blocks(), not_a_number));
      std::vector<double*> pointers(blocks.size());
      for (std::int64_t b = 0; b < packed.num_blocks(); ++b) {
        pointers[b] = pool_.data() + pool_.size() - packed.shape().offset(b + 1) - b;
      }
      whole_ = View(label, pointers, packed.shape());
    } else {
      whole_ = View(label, packed.shape());
      Kokkos::deep_copy(whole_.values(), not_a_number);
    }
    detail::zip("sample", Exec(), whole_, packed, detail::Assign());
    Kokkos::fence();
    view = subview(whole_, margin, whole_.num_blocks() - margin);
  }

  /// What the view holds now. The blocks around it must be as they were.
  Nested contents() const {
    Nested all = to_vectors(whole_);
    EXPECT_EQ(Nested(all.begin(), all.begin() + margin_), Nested(margin_, neighbour_));
    EXPECT_EQ(Nested(all.end() - margin_, all.end()), Nested(margin_, neighbour_));
    return Nested(all.begin() + margin_, all.end() - margin_);
  }

  View view;

 private:
  int margin_;
  typename Nested::value_type neighbour_;
  Kokkos::View<double*> pool_;
  View whole_;
};

/// Runs check(seed, margin) for every seed, on a whole view and on a subview.
template <class Check>
void for_each_case(const Check& check) {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    for (const int margin : {0, 3}) {
      SCOPED_TRACE("seed " + std::to_string(seed) + ", margin " + std::to_string(margin));
      check(seed, margin);
    }
  }
}

/// The message of the std::invalid_argument that `action` throws.
template <class Action>
std::string error_of(const Action& action) {
  try {
    action();
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "nothing was thrown";
}

}  // namespace trellis::ragged_test
