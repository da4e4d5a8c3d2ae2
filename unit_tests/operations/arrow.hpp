#pragma once

// A block-tridiagonal matrix with or without a border, as the tests describe it.

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "support/batch.hpp"

namespace trellis::test {

using Width = std::optional<int>;

/// Rows and columns are numbered through the whole matrix, with the border's last.
class Arrow {
 public:
  /// The border, if there is one, is zero.
  explicit Arrow(System core, Width width = {});

  const System& core() const { return core_; }
  bool has_border() const { return has_border_; }
  int width() const { return width_; }
  int unknowns() const { return core_.unknowns() + width_; }

  bool stores(int r, int c) const;
  /// The entry must be stored.
  Number& operator()(int r, int c);
  const Number& operator()(int r, int c) const;

  /// Calls visit(r, c) for each stored entry.
  void for_each(const std::function<void(int, int)>& visit) const;

 private:
  System core_;
  bool has_border_;
  int width_;
  Vectors right_;
  Vectors bottom_;  ///< With the corner.
};

/// All have a border, or none has.
using Arrows = std::vector<Arrow>;

std::int64_t count_unknowns(const Arrows& A);
bool same_bits(const Arrows& A, const Arrows& B);

}  // namespace trellis::test
