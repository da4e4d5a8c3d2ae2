#include "methods/shared/steps.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

#include "methods/periodic/fold.hpp"
#include "runtime/this_thread.hpp"
#include "storage/stored_row.hpp"

namespace trellis::detail {
namespace {

template <class T>
struct Entry {
  int row;
  int column;
  T value;
};

/// P A = L U entry by entry, without zeros.
template <class T>
struct SparseFactors {
  std::vector<std::pair<int, int>> exchanges;
  std::vector<Entry<T>> L;
  std::vector<Entry<T>> U;
  std::vector<T> pivots;

  explicit SparseFactors(const Factors<T>& factors) {
    // A step's exchanges do not apply to earlier multipliers, so those are listed under the rows of A at first.
    std::vector<int> row_at(static_cast<std::size_t>(count_unknowns(factors.geometry)));
    std::iota(row_at.begin(), row_at.end(), 0);
    for (StoredRow<T> row(factors, 0); row.exists(); row.advance()) add_step(row, row_at.data());
    std::vector<int> place_of(row_at.size());
    for (int k = 0; k < std::ssize(row_at); ++k) place_of.begin()[row_at.begin()[k]] = k;
    for (Entry<T>& entry : L) entry.row = place_of.begin()[entry.row];
  }

 private:
  void add_step(const StoredRow<T>& row, int* row_at) {
    const auto first = static_cast<int>(pivots.size());
    const int n = row.n();
    const auto add = [](std::vector<Entry<T>>& list, int r, int c, T value) {
      if (magnitude(value) != 0) list.push_back({r, c, value});
    };
    for (int k = 0; k < n && row.pivots() != nullptr; ++k) {
      if (row.pivots()[k] == k) continue;
      exchanges.emplace_back(first + k, first + row.pivots()[k]);
      std::swap(row_at[first + k], row_at[first + row.pivots()[k]]);
    }
    StoredRow<T> next = row;
    next.advance();
    for (int c = 0; c < n; ++c) {
      pivots.push_back(row.column(c)[c]);
      for (int r = c + 1; r < n; ++r) add(L, row_at[first + r], first + c, row.column(c)[r]);
      for (int r = 0; r < row.after(); ++r) add(L, row_at[first + n + r], first + c, next.column(c - n)[r]);
    }
    for (int c = 0; c < n + row.after() + row.fill(); ++c) {
      for (int r = 0; r < std::min(c, n); ++r) add(U, first + r, first + c, row.column(c)[r]);
    }
  }
};

template <class T>
T as_asked(T value, Transpose transpose) {
  return transpose == Transpose::conjugate ? conjugate(value) : value;
}

/// With A = L D U for unit triangles, a transposed solve sweeps forward with U and backward with L.
template <class T>
BandTables<T> bands_of(const SparseFactors<T>& factors, const std::vector<int>& unknown_of, bool folded,
                       Transpose transpose) {
  const auto rows = static_cast<int>(unknown_of.size());
  int width = 1;
  for (const Entry<T>& entry : factors.L) width = std::max(width, entry.row - entry.column);
  for (const Entry<T>& entry : factors.U) width = std::max(width, entry.column - entry.row);
  if (width > widest_line_band || !factors.exchanges.empty()) return {};

  BandTables<T> bands{{nullptr, nullptr, rows, width, folded}, {}, {}};
  bands.forward.resize(unknown_of.size() * static_cast<std::size_t>(width + 1));
  bands.backward.resize(unknown_of.size() * static_cast<std::size_t>(width));
  for (int k = 0; k < rows; ++k) {
    if (bands.form.unknown_of(k) != unknown_of.begin()[k]) return {};
    bands.forward.begin()[k * (width + 1) + width] = as_asked(reciprocal(factors.pivots.begin()[k]), transpose);
  }
  const auto add = [&](int r, int c, T value) {
    if (transpose != Transpose::none) std::swap(r, c);
    (r > c ? bands.forward.begin()[r * (width + 1) + r - c - 1] : bands.backward.begin()[r * width + c - r - 1]) =
        as_asked(value, transpose);
  };
  for (const Entry<T>& entry : factors.L) add(entry.row, entry.column, entry.value);
  for (const Entry<T>& entry : factors.U) {
    const T scaled = divide(entry.value, factors.pivots.begin()[entry.row]);
    if (!is_finite(scaled)) return {};
    add(entry.row, entry.column, scaled);
  }
  return bands;
}

/// `unknown_of` has the line's unknown for each row of the factors.
template <class T>
class StepLister {
 public:
  StepLister(std::vector<int> unknown_of, Transpose transpose)
      : unknown_of_(std::move(unknown_of)), transpose_(transpose) {}

  StepTables<T> list(SparseFactors<T>& factors) {
    if (transpose_ == Transpose::none) {
      exchange(factors.exchanges);
      substitute(factors.L, nullptr, true);
      substitute(factors.U, factors.pivots.data(), false);
    } else {
      substitute(factors.U, factors.pivots.data(), true);
      substitute(factors.L, nullptr, false);
      std::ranges::reverse(factors.exchanges);
      exchange(factors.exchanges);
    }
    return std::move(tables_);
  }

 private:
  int unknown(int row) const { return unknown_of_.begin()[row]; }

  void exchange(const std::vector<std::pair<int, int>>& exchanges) {
    for (const auto& [a, b] : exchanges) tables_.steps.push_back({T{}, unknown(a), 0, unknown(b)});
  }

  /// The unknown that was found last comes last in each sum, so that the rest of it need not wait.
  void substitute(std::vector<Entry<T>>& triangle, const T* pivots, bool forward) {
    if (transpose_ != Transpose::none) {
      for (Entry<T>& entry : triangle) std::swap(entry.row, entry.column);
    }
    std::ranges::sort(triangle, {}, [](const Entry<T>& entry) { return std::pair(entry.row, entry.column); });
    if (!forward) std::ranges::reverse(triangle);
    const auto rows = static_cast<int>(unknown_of_.size());
    auto entry = triangle.begin();
    for (int k = 0; k < rows; ++k) {
      const int row = forward ? k : rows - 1 - k;
      LineStep<T> step{pivots != nullptr ? as_asked(reciprocal(pivots[row]), transpose_) : from_real<T>(1),
                       unknown(row)};
      for (; entry != triangle.end() && entry->row == row; ++entry, ++step.terms)
        tables_.terms.push_back({as_asked(entry->value, transpose_), unknown(entry->column)});
      if (pivots != nullptr || step.terms > 0) tables_.steps.push_back(step);
    }
  }

  std::vector<int> unknown_of_;
  Transpose transpose_;
  StepTables<T> tables_;
};

template <class T>
std::optional<StepTables<T>> steps_of(const Direct<T>& direct, std::vector<int> unknown_of, bool folded,
                                      Transpose transpose) {
  const Stage<T>& stage = direct.last_stage();
  if (direct.outcomes()->status != Status::ok || stage.any_reflected) return {};
  SparseFactors<T> factors(stage.factors);
  if (!std::ranges::all_of(factors.pivots, [](T pivot) { return has_safe_reciprocal(pivot); })) return {};
  BandTables<T> bands = bands_of(factors, unknown_of, folded, transpose);
  StepTables<T> tables = StepLister<T>(std::move(unknown_of), transpose).list(factors);
  tables.bands = std::move(bands);
  return tables;
}

}  // namespace

template <class T>
std::optional<StepTables<T>> list_steps(const MatrixAccess<T>& A, Pivoting pivoting, Transpose transpose) {
  const ThisThread on;
  const Geometry& geometry = A.geometry;
  std::vector<int> unknown_of(static_cast<std::size_t>(count_unknowns(geometry)));
  if (!geometry.periodic) {
    Direct<T> direct(on, {geometry, geometry}, nullptr, pivoting, Use::read_factors);
    direct.factor(on, A, "");
    std::iota(unknown_of.begin(), unknown_of.end(), 0);
    return steps_of(direct, std::move(unknown_of), false, transpose);
  }
  Fold<T> fold({geometry, geometry}, pivoting, Use::read_factors);
  fold.choose(on, {0});
  Outcome outcome;
  fold.factor(on, A, {&outcome, 1});
  for (int u = 0; u < std::ssize(unknown_of); ++u) {
    const Place here = place_of_unknown(fold.map().folded, u);
    const Place there = fold.map().ring(0).unfolded(here.i, here.r);
    unknown_of.begin()[u] = static_cast<int>(geometry.first_unknown[there.i]) + there.r;
  }
  return steps_of(fold.direct(), std::move(unknown_of), true, transpose);
}

TRELLIS_INSTANTIATE_FUNCTION(list_steps)

}  // namespace trellis::detail
