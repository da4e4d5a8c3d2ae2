#pragma once

// Reflects a front of tree_fronts.hpp with a whole team of a GPU. A panel of a few columns is reflected in the
// scratch, where every sum is cut into shares that are added in a fixed order. Then a thread applies all of the panel's
// steps to one later column, in two passes over it:
//   s_j = v_j^H y,     t_j = weight_j (s_j - sum over i < j of (v_j^H v_i) t_i),     y -= sum of v_j t_j.
// That needs the panel's exchanges to come first, so in the scratch each also moves the rows of the v before it.

#include <trellis/tridiagonal/detail/in_kernel/crew.hpp>

#include "numerics/householder.hpp"
#include "runtime/kokkos.hpp"

namespace trellis::detail {

/// The shares of a sum down one column. Every thread adds them up, so more would cost what they save.
inline constexpr int column_shares = 16;

/// Calls use(r, load(r)) for r = first, first + step, .. below `end`, with many loads in flight.
template <class Load, class Use>
TRELLIS_INLINE void every_nth(int first, int step, int end, const Load& load, const Use& use) {
  constexpr int together = sizeof(load(0)) <= 8 ? 16 : sizeof(load(0)) <= 16 ? 12 : 6;
  decltype(load(0)) values[std::size_t{together}]{};
  TRELLIS_DEVICE_NO_UNROLL
  for (; first + (together - 1) * step < end; first += together * step) {
    TRELLIS_DEVICE_UNROLL
    for (int j = 0; j < together; ++j) values[j] = load(first + j * step);
    TRELLIS_DEVICE_UNROLL
    for (int j = 0; j < together; ++j) use(first + j * step, values[j]);
  }
  if (first >= end) return;
  TRELLIS_DEVICE_UNROLL
  for (int j = 0; j < together - 1; ++j) values[j] = load(first + j * step < end ? first + j * step : first);
  TRELLIS_DEVICE_UNROLL
  for (int j = 0; j < together - 1; ++j) {
    if (first + j * step < end) use(first + j * step, values[j]);
  }
}

template <class Value>
TRELLIS_INLINE Value sum_of(const Value* shares, int count, int stride = 1) {
  Value sum = shares[0];
  for (int k = 1; k < count; ++k) sum = sum + shares[std::ptrdiff_t{k} * stride];
  return sum;
}

template <class T>
class TeamReflections {
  using P = Precise<T>;

  /// What a share of a column holds.
  struct Survey {
    double tallest;
    double size;  ///< The largest real or imaginary part; infinite if an entry is not finite.
    int row;      ///< Of the tallest entry, and the first among equals.

    TRELLIS_INLINE void join(const Survey& other) {
      if (other.tallest > tallest || (other.tallest == tallest && other.row < row)) row = other.row;
      tallest = other.tallest > tallest ? other.tallest : tallest;
      size = other.size > size ? other.size : size;
    }
  };

  /// With blocks of 64, such a panel still fits a team's fast scratch.
  static constexpr int panel_width = is_complex<T> ? 4 : 8;
  static constexpr auto width_size = std::size_t{panel_width};

  struct alignas(16) Row {
    P of[width_size];
  };

  struct alignas(16) Fixed {
    Survey surveys[column_shares];
    double squares[column_shares];
    Row sums[column_shares];
    Row products[width_size];  ///< Row j has v_j^H v_i, for i < j.
    double weights[width_size];
    int partners[width_size];
  };

 public:
  static std::int64_t scratch_bytes(int rows) {
    return std::int64_t{sizeof(Fixed)} + rows * std::int64_t{sizeof(Row) + sizeof(P)};
  }

  TRELLIS_INLINE TeamReflections(const Block<T>& values, int rows, int columns, std::byte* scratch)
      : values_(values.data),
        rows_(rows),
        columns_(columns),
        fixed_(*reinterpret_cast<Fixed*>(scratch)),
        panel_(reinterpret_cast<Row*>(scratch + sizeof(Fixed))),
        given_(reinterpret_cast<P*>(panel_ + rows)) {}

  /// Exchanges and reflects the first `width` columns. Step has a `partner` and a `weight`.
  template <class Crew, class Step>
  TRELLIS_INLINE void reflect(const Crew& crew, int width, Step* steps) const {
    for (int first = 0; first < width; first += panel_width) {
      const int count = Kokkos::min(width - first, int{panel_width});
      load_panel(crew, first, count);
      for (int j = 0; j < count; ++j) {
        make_reflection(crew, first + j, j, count);
        apply_in_panel(crew, first + j, j, count);
      }
      crew.for_each(count, [&](int j) { steps[first + j] = {fixed_.weights[j], fixed_.partners[j]}; });
      crew.for_each(columns_ - first - count, [&](int c) { apply_panel(first, count, first + count + c); });
      crew.sync();
    }
  }

 private:
  TRELLIS_INLINE T& at(int r, int c) const { return values_[std::int64_t{r} * columns_ + c]; }

  template <class Crew>
  TRELLIS_INLINE void load_panel(const Crew& crew, int first, int count) const {
    crew.for_each((rows_ - first) * panel_width, [&](int item) {
      const int r = first + item / panel_width;
      const int j = item % panel_width;
      panel_[r].of[j] = j < count ? precise(at(r, first + j)) : P{};
      if (j == 0) given_[r] = panel_[r].of[0];
    });
    crew.sync();
  }

  template <class Crew>
  TRELLIS_INLINE Survey survey(const Crew& crew, int k) const {
    crew.for_each(column_shares, [&](int share) {
      Survey own{0, 0, k};
      for (int r = k + share; r < rows_; r += column_shares)
        own.join({magnitude(given_[r]), is_finite(given_[r]) ? larger_part(given_[r]) : HUGE_VAL, r});
      fixed_.surveys[share] = own;
    });
    crew.sync();
    Survey all = fixed_.surveys[0];
    for (int share = 1; share < column_shares; ++share) all.join(fixed_.surveys[share]);
    return all;
  }

  /// As `detail::make_reflection`, after the exchange, for column k of the front, which is column j of the panel. That
  /// is left with the whole of v.
  template <class Crew>
  TRELLIS_INLINE void make_reflection(const Crew& crew, int k, int j, int count) const {
    const Survey found = survey(crew, k);
    const bool is_regular = found.size > 0 && is_finite(found.size);
    const int exponent = is_regular ? exponent_of(found.size) : 0;
    const auto scaled = [&](int r) { return shifted(given_[r], -exponent); };
    crew.for_each(column_shares, [&](int share) {
      double square = 0;
      for (int r = k + share; r < rows_; r += column_shares) square += squared_modulus(scaled(r));
      fixed_.squares[share] = square;
      if (share < count) Kokkos::kokkos_swap(panel_[k].of[share], panel_[found.row].of[share]);
      if (share == j) fixed_.partners[j] = found.row;
    });
    crew.sync();
    crew.for_each(rows_ - k + j, [&](int item) {
      const int r = k - j + item;
      T entry = found.size == 0 ? T{} : not_a_number<T>();
      if (r < k) {
        entry = convert<T>(panel_[r].of[j]);
      } else if (is_regular) {
        const P image = -phase_of(scaled(found.row)) * std::sqrt(sum_of(fixed_.squares, column_shares));
        entry = convert<T>(r == k ? shifted(image, exponent)
                                  : scaled(r == found.row ? k : r) * reciprocal(scaled(found.row) - image));
      }
      at(r, k) = entry;
      panel_[r].of[j] = r > k ? precise(entry) : from_real<P>(r == k ? 1 : 0);
    });
    crew.sync();
  }

  /// Applies that reflection to the panel's later columns, and keeps the first of them apart.
  template <class Crew>
  TRELLIS_INLINE void apply_in_panel(const Crew& crew, int k, int j, int count) const {
    crew.for_each(column_shares * panel_width, [&](int item) {
      const int c = item % panel_width;
      P sum{};
      for (int r = k + item / panel_width; r < rows_; r += column_shares)
        sum = sum + conjugate(panel_[r].of[j]) * panel_[r].of[c];
      fixed_.sums[item / panel_width].of[c] = sum;
    });
    crew.sync();
    crew.for_each(column_shares * panel_width, [&](int item) {
      const int c = item % panel_width;
      const P product = total(c);
      const double weight = 2 / larger_part(total(j));
      if (item < j) fixed_.products[j].of[c] = product;
      if (item == j) fixed_.weights[j] = weight;
      for (int r = k + item / panel_width; r < rows_ && c > j && c < count; r += column_shares) {
        const P result = precise(convert<T>(minus_product(panel_[r].of[c], panel_[r].of[j], product * weight)));
        panel_[r].of[c] = result;
        if (c == j + 1) given_[r] = result;
      }
    });
    crew.sync();
  }

  TRELLIS_INLINE P total(int c) const {
    P sum{};
    for (const Row& share : fixed_.sums) sum = sum + share.of[c];
    return sum;
  }

  /// To column c of the front.
  TRELLIS_INLINE void apply_panel(int first, int count, int c) const {
    for (int j = 0; j < count; ++j) Kokkos::kokkos_swap(at(first + j, c), at(fixed_.partners[j], c));
    const auto load = [&](int r) { return precise(at(r, c)); };
    Row steps{};
    every_nth(first, 1, rows_, load, [&](int r, P entry) {
      const Row v = panel_[r];
      TRELLIS_DEVICE_UNROLL
      for (int j = 0; j < panel_width; ++j) steps.of[j] = minus_product(steps.of[j], -conjugate(v.of[j]), entry);
    });
    TRELLIS_DEVICE_UNROLL
    for (int j = 0; j < panel_width; ++j) {
      TRELLIS_DEVICE_UNROLL
      for (int i = 0; i < j; ++i) steps.of[j] = minus_product(steps.of[j], fixed_.products[j].of[i], steps.of[i]);
      steps.of[j] = j < count ? steps.of[j] * fixed_.weights[j] : P{};
    }
    every_nth(first, 1, rows_, load, [&](int r, P entry) {
      const Row v = panel_[r];
      TRELLIS_DEVICE_UNROLL
      for (int j = 0; j < panel_width; ++j) entry = minus_product(entry, v.of[j], steps.of[j]);
      at(r, c) = convert<T>(entry);
    });
  }

  T* values_;  // by rows
  int rows_;
  int columns_;
  Fixed& fixed_;
  Row* panel_;
  P* given_;  // the column that is next, before its exchange
};

}  // namespace trellis::detail
