#pragma once

// A batch in plain arrays, laid out by the tests' own arithmetic, on the host or the device.

#include <gtest/gtest.h>
#include <trellis.h>

#include <Kokkos_Core.hpp>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "support/generators.hpp"
#include "support/oracle.hpp"

namespace trellis::test {

using StructureHandle = std::unique_ptr<trellis_structure, int (*)(trellis_structure*)>;

inline StructureHandle structure_of(const std::vector<Sizes>& sizes, Boundary boundary = Boundary::open) {
  std::vector<std::int64_t> rows;
  std::vector<int> flat;
  for (const Sizes& system : sizes) {
    rows.push_back(std::ssize(system));
    flat.insert(flat.end(), system.begin(), system.end());
  }
  trellis_structure* made = nullptr;
  EXPECT_EQ(trellis_make_structure(std::ssize(rows), rows.data(), flat.data(), static_cast<int>(boundary), &made), 0);
  return {made, trellis_destroy_structure};
}

inline std::vector<int> memories() {
  return trellis_has_device() != 0 ? std::vector<int>{TRELLIS_HOST, TRELLIS_DEVICE} : std::vector<int>{TRELLIS_HOST};
}

inline bool last_error_has(const std::string& text) {
  return std::string(trellis_last_error()).find(text) != text.npos;
}

/// Elements at any positions, negative ones too, with NaN between them. It starts `misalignment` bytes off.
template <class T>
class PlainArray {
 public:
  void add(std::int64_t position, Number value) {
    positions_.push_back(position);
    if constexpr (std::is_floating_point_v<T>) {
      values_.push_back(static_cast<T>(value.real()));
    } else {
      values_.push_back(T(value));
    }
  }

  T* place(int memory, std::size_t misalignment = 0) {
    constexpr std::int64_t margin = 1 << 15;
    std::vector<char> bytes(2 * margin * sizeof(T), -1);
    origin_ = margin * sizeof(T) + misalignment;
    for (std::size_t k = 0; k < values_.size(); ++k)
      std::memcpy(&bytes.at(origin_ + positions_[k] * sizeof(T)), &values_[k], sizeof(T));
    host_ = Kokkos::View<char*, Kokkos::HostSpace>("host", bytes.size());
    std::memcpy(host_.data(), bytes.data(), bytes.size());
    if (memory == TRELLIS_HOST) return reinterpret_cast<T*>(host_.data() + origin_);
    device_ = Kokkos::create_mirror_view_and_copy(Kokkos::DefaultExecutionSpace::memory_space(), host_);
    return reinterpret_cast<T*>(device_.data() + origin_);
  }

  /// In the order in which they were added.
  std::vector<Number> read() const {
    if (device_.size() > 0) Kokkos::deep_copy(host_, device_);
    std::vector<Number> values;
    for (const std::int64_t position : positions_) {
      T value;
      std::memcpy(static_cast<void*>(&value), host_.data() + origin_ + position * sizeof(T), sizeof(T));
      values.emplace_back(value);
    }
    return values;
  }

 private:
  std::vector<std::int64_t> positions_;
  std::vector<T> values_;
  std::size_t origin_ = 0;
  Kokkos::View<char*, Kokkos::HostSpace> host_;
  Kokkos::View<char*> device_;
};

/// The place of an element among the blocks, or the vectors, of a batch.
struct Element {
  std::int64_t system;
  std::int64_t block;  ///< Among those that the array holds of the system.
  std::int64_t row;
  std::int64_t column;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t before;  ///< The elements of earlier blocks, or the unknowns of earlier block rows.
};

template <class T, class Position>
PlainArray<T> band_of(const Batch& A, int side, bool with_ends, const Position& position) {
  PlainArray<T> array;
  std::int64_t before = 0;
  for (int s = 0; s < std::ssize(A); ++s) {
    const Sizes& sizes = A[s].sizes();
    const int count = static_cast<int>(sizes.size());
    for (int i = 0, block = 0, first = 0; i < count; first += sizes[i++]) {
      const bool is_used = A[s].boundary() == Boundary::periodic || (i + side >= 0 && i + side < count);
      if (!is_used && !with_ends) continue;
      const int columns = is_used ? sizes[(i + side + count) % count] : sizes[i];
      const int left = side < 0 ? first - columns : first + side * sizes[i];
      for (int r = 0; is_used && r < sizes[i]; ++r) {
        for (int c = 0; c < columns; ++c)
          array.add(position(Element{s, block, r, c, sizes[i], columns, before}), A[s](first + r, left + c));
      }
      before += std::int64_t{sizes[i]} * columns;
      ++block;
    }
  }
  return array;
}

template <class T, class Position>
PlainArray<T> vector_of(const Batch& A, const Vectors& v, const Position& position) {
  PlainArray<T> array;
  for (std::int64_t c = 0; c < v.columns; ++c) {
    std::int64_t before = 0;
    for (int s = 0; s < std::ssize(A); ++s) {
      for (int i = 0; i < std::ssize(A[s].sizes()); before += A[s].sizes()[i++]) {
        for (int r = 0; r < A[s].sizes()[i]; ++r)
          array.add(position(Element{s, i, r, c, v.rows, v.columns, before}), v(before + r, c));
      }
    }
  }
  return array;
}

inline std::int64_t column_major(const Element& e) { return e.before + e.row + e.column * e.rows; }
inline std::int64_t row_major(const Element& e) { return e.before + e.row * e.columns + e.column; }

inline auto strided(const std::int64_t* strides) {
  return [=](const Element& e) {
    return e.system * strides[0] + e.block * strides[1] + e.row * strides[2] + e.column * strides[3];
  };
}

}  // namespace trellis::test
