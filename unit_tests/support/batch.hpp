#pragma once

// A batch as the tests describe it: on the host, without Kokkos, and in one number type whatever scalar is under test.

#include <array>
#include <complex>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <ostream>
#include <span>
#include <vector>

#include <trellis/tridiagonal/extents.hpp>

namespace trellis::test {

using Number = std::complex<double>;
using Sizes = std::vector<int>;

/// One of the solver's scalar types, as a value. A Number holds any value of any of them exactly.
struct Scalar {
  bool is_single = false;
  bool is_complex = false;

  double epsilon() const {
    return is_single ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
  }
  /// The nearest value of this type.
  Number round(Number a) const;
};

inline constexpr std::array<Scalar, 4> all_scalars{{{true, false}, {false, false}, {true, true}, {false, true}}};

std::ostream& operator<<(std::ostream& out, Scalar scalar);

/// One block-tridiagonal matrix, indexed by scalar row and column. Each row stores the columns of its three blocks.
/// Those of a periodic system's corners run below zero and past the last unknown, and stand for `wrapped(c)`.
class System {
 public:
  /// All entries are zero.
  explicit System(Sizes sizes, Boundary boundary = Boundary::open);
  /// From the rows of the dense matrix.
  System(Sizes sizes, std::initializer_list<std::initializer_list<double>> rows);

  const Sizes& sizes() const { return sizes_; }
  int unknowns() const { return static_cast<int>(rows_.size()); }
  Boundary boundary() const { return boundary_; }
  int wrapped(int c) const { return c < 0 ? c + unknowns() : c >= unknowns() ? c - unknowns() : c; }

  /// Row r stores the columns from first_column(r) up to, and without, end_column(r).
  int first_column(int r) const { return rows_[r].first_column; }
  int end_column(int r) const { return rows_[r].end_column; }
  Number& operator()(int r, int c) { return values_[rows_[r].origin + c]; }
  const Number& operator()(int r, int c) const { return values_[rows_[r].origin + c]; }

  /// The first row that stores more than its diagonal entry, or unknowns() if none does.
  int first_coupled_row() const;

  std::span<Number> values() { return values_; }
  std::span<const Number> values() const { return values_; }

  /// Calls visit(r, c, entry) for each stored entry.
  template <class Visit>
  void for_each(Visit visit) {
    for (int r = 0; r < unknowns(); ++r) {
      for (int c = first_column(r); c < end_column(r); ++c) visit(r, c, (*this)(r, c));
    }
  }

 private:
  struct Row {
    std::int64_t origin;
    int first_column;
    int end_column;
  };

  Sizes sizes_;
  Boundary boundary_;
  std::vector<Row> rows_;
  std::vector<Number> values_;
};

using Batch = std::vector<System>;

std::int64_t count_unknowns(const Batch& batch);
std::vector<Sizes> sizes_of(const Batch& batch);
Boundary boundary_of(const Batch& batch);

/// Right-hand sides or solutions, column after column.
struct Vectors {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::vector<Number> values;

  Vectors() = default;
  Vectors(std::int64_t num_rows, std::int64_t num_columns, Number value = 0)
      : rows(num_rows), columns(num_columns), values(num_rows * num_columns, value) {}

  Number& operator()(std::int64_t r, std::int64_t c) { return values[c * rows + r]; }
  const Number& operator()(std::int64_t r, std::int64_t c) const { return values[c * rows + r]; }

  Vectors column(std::int64_t c) const;
  /// Cut to `num_rows`, or extended with ones.
  Vectors with_rows(std::int64_t num_rows) const;
};

/// One column that holds `values` several times over.
Vectors repeated(const std::vector<double>& values, int times);

/// Unlike ==, this holds for a NaN and itself.
bool same_bits(std::span<const Number> a, std::span<const Number> b);

}  // namespace trellis::test
