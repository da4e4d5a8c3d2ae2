#pragma once

// The lines of a grid of two dimensions, in which each entry of the blocks has a field of its own.

#include "problem.hpp"

namespace trellis::test {

struct Plane {
  std::int64_t lines;
  std::int64_t rows;
  bool along;  ///< Whether a line's points are adjacent, and not the lines.

  std::int64_t points() const { return lines * rows; }
  std::int64_t line_step() const { return along ? rows : 1; }
  std::int64_t row_step() const { return along ? 1 : lines; }

  template <class T>
  Band<T> band(const T* fields, int n) const {
    return {fields, {}, {nullptr, row_step()}, points(), points() * n, {line_step()}};
  }

  template <class T>
  MatrixAccess<T> matrix(const std::vector<T>& fields, int n, bool periodic = false) const {
    const auto at = [&](int k) { return band(fields.data() + k * points() * n * n, n); };
    return {{lines, {nullptr, rows}, {nullptr, n}, periodic}, at(0).from_second_block(), at(1), at(2)};
  }

  template <class T>
  VectorAccess<T> vector(std::vector<T>& fields, int n) const {
    return {{fields.data(), points(), 0}, 1, row_step() - n * points(), {line_step() - rows * n * points()}};
  }
};

inline std::ostream& operator<<(std::ostream& out, const Plane& plane) {
  return out << plane.lines << " lines of " << plane.rows << (plane.along ? ", along" : ", across");
}

}  // namespace trellis::test
