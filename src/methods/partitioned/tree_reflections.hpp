#pragma once

// Reflects a front of tree_fronts.hpp with a whole team of a GPU. Every sum is cut into shares, which go through
// scratch and are added in a fixed order.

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

  struct alignas(16) Fixed {
    Survey surveys[column_shares];
    double squares[column_shares];
  };

  /// Narrow fronts also cut their rows into shares, until they have this many sums. It is the size of the largest team.
  static constexpr int most_sums = 512;

  static TRELLIS_INLINE int sums_for(int columns) {
    return Kokkos::max(columns, Kokkos::min(int{most_sums}, column_shares * columns));
  }

 public:
  static std::int64_t scratch_bytes(int rows, int columns) {
    return static_cast<std::int64_t>(sizeof(Fixed)) +
           (2 * std::int64_t{rows} + sums_for(columns)) * std::int64_t{sizeof(P)};
  }

  TRELLIS_INLINE TeamReflections(const Block<T>& values, int rows, int columns, std::byte* scratch)
      : values_(values.data),
        rows_(rows),
        columns_(columns),
        fixed_(*reinterpret_cast<Fixed*>(scratch)),
        given_(reinterpret_cast<P*>(scratch + sizeof(Fixed))),
        v_(given_ + rows),
        sums_(v_ + rows) {}

  /// Exchanges and reflects the first `width` columns. Step has a `partner` and a `weight`.
  template <class Crew, class Step>
  TRELLIS_INLINE void reflect(const Crew& crew, int width, Step* steps) const {
    if (width == 0) return;
    crew.for_each(rows_, [&](int r) { given_[r] = precise(at(r, 0)); });
    crew.sync();
    for (int k = 0; k < width; ++k) {
      const Survey found = survey(crew, k);
      make_reflection(crew, k, found);
      const double weight = apply(crew, k);
      in_kernel::once(crew, [&] { steps[k] = {weight, found.row}; });
    }
  }

 private:
  TRELLIS_INLINE T& at(int r, int c) const { return values_[std::int64_t{r} * columns_ + c]; }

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

  /// As `detail::make_reflection`, after the exchange. Leaves v in the scratch too.
  template <class Crew>
  TRELLIS_INLINE void make_reflection(const Crew& crew, int k, const Survey& found) const {
    const bool is_regular = found.size > 0 && is_finite(found.size);
    const int exponent = is_regular ? exponent_of(found.size) : 0;
    const auto scaled = [&](int r) { return shifted(given_[r], -exponent); };
    crew.for_each(column_shares, [&](int share) {
      double square = 0;
      for (int r = k + share; r < rows_; r += column_shares) square += squared_modulus(scaled(r));
      fixed_.squares[share] = square;
    });
    crew.for_each(columns_ - k - 1, [&](int c) {
      const T top = at(k, k + 1 + c);
      const T partner = at(found.row, k + 1 + c);
      at(found.row, k + 1 + c) = top;
      at(k, k + 1 + c) = partner;
    });
    crew.sync();
    crew.for_each(rows_ - k, [&](int below) {
      const int r = k + below;
      T entry = found.size == 0 ? T{} : not_a_number<T>();
      if (is_regular) {
        const P image = -phase_of(scaled(found.row)) * std::sqrt(sum_of(fixed_.squares, column_shares));
        entry = convert<T>(r == k ? shifted(image, exponent)
                                  : scaled(r == found.row ? k : r) * reciprocal(scaled(found.row) - image));
      }
      at(r, k) = entry;
      v_[r] = r == k ? from_real<P>(1) : precise(entry);
    });
    crew.sync();
  }

  /// Applies reflection k to the columns after it, and keeps the first of them in the scratch. Returns its weight.
  template <class Crew>
  TRELLIS_INLINE double apply(const Crew& crew, int k) const {
    struct Term {
      P v;
      P entry;
    };
    const int width = columns_ - k;
    const int shares = Kokkos::clamp(Kokkos::min(crew.size(), int{most_sums}) / width, 1, int{column_shares});
    crew.for_each(shares * width, [&](int item) {
      const int c = k + item % width;
      P sum{};
      every_nth(
          k + item / width, shares, rows_, [&](int r) { return Term{v_[r], precise(at(r, c))}; },
          [&](int /*r*/, const Term& term) { sum = sum + conjugate(term.v) * (c == k ? term.v : term.entry); });
      sums_[item] = sum;
    });
    crew.sync();
    const double weight = 2 / larger_part(sum_of(sums_, shares, width));
    crew.for_each(shares * width, [&](int item) {
      const int c = k + item % width;
      if (c == k) return;
      const P step = sum_of(sums_ + (c - k), shares, width) * weight;
      every_nth(
          k + item / width, shares, rows_, [&](int r) { return Term{v_[r], precise(at(r, c))}; },
          [&](int r, const Term& term) {
            const T result = convert<T>(minus_product(term.entry, term.v, step));
            at(r, c) = result;
            if (c == k + 1) given_[r] = precise(result);
          });
    });
    crew.sync();
    return weight;
  }

  T* values_;  // by rows
  int rows_;
  int columns_;
  Fixed& fixed_;
  P* given_;  // the column that is next, before its exchange
  P* v_;
  P* sums_;
};

}  // namespace trellis::detail
