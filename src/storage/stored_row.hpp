#pragma once

#include <cstdint>

#include "storage/factors.hpp"

namespace trellis::detail {

/// Steps through the block rows of one system's factors, in either format of block rows.
template <class T>
class StoredRow {
 public:
  /// At the first block row. `factors` must outlive it.
  TRELLIS_INLINE StoredRow(const Factors<T>& factors, std::int64_t position)
      : geometry_(&factors.geometry),
        s_(factors.schedule.system(position)),
        has_fill_(factors.format == Format::pivoted_rows),
        data_(factors.values_at(position)),
        pivots_(has_fill_ ? factors.pivots_at(position) : nullptr),
        n_(size(0)),
        after_(size(1)),
        fill_(has_fill_ ? size(2) : 0) {}

  /// One step after the last block row.
  static TRELLIS_INLINE StoredRow after_last(const Factors<T>& factors, std::int64_t position) {
    StoredRow row(factors, position);
    row.i_ = factors.geometry.rows(row.s_);
    row.data_ = factors.values_after(position);
    if (row.has_fill_) row.pivots_ += factors.geometry.unknowns(row.s_);
    row.before_ = row.size(row.i_ - 1);
    row.n_ = row.after_ = row.fill_ = 0;
    return row;
  }

  TRELLIS_INLINE std::int64_t system() const { return s_; }
  TRELLIS_INLINE std::int64_t index() const { return i_; }
  /// False one step before the first block row and one after the last, from where it can step back.
  TRELLIS_INLINE bool exists() const { return i_ >= 0 && i_ < geometry_->rows(s_); }

  /// The columns of L_i,i-1, L_ii \ U_ii, U_i,i+1 and U_i,i+2. All have n() rows.
  TRELLIS_INLINE int before() const { return before_; }
  TRELLIS_INLINE int n() const { return n_; }
  TRELLIS_INLINE int after() const { return after_; }
  TRELLIS_INLINE int fill() const { return fill_; }

  /// Columns are counted from the diagonal block, so those of L_i,i-1 are negative.
  TRELLIS_INLINE T* column(std::int64_t c) const { return data_ + (before_ + c) * n_; }
  /// This step's exchanges; null without pivoting.
  TRELLIS_INLINE int* pivots() const { return pivots_; }

  /// Calls visit(entries, count, rows_back) for the parts of column k of U, which lie so many block rows above this
  /// one.
  template <class Visit>
  TRELLIS_INLINE void for_column_of_u(int k, const Visit& visit) const {
    visit(column(k), k + 1, 0);
    // Counted back from its end, a block row holds its fill and then its upper block.
    const T* end = data_;
    visit(end - (std::int64_t{n_} - k + (has_fill_ ? after_ : 0)) * before_, before_, 1);
    if (!has_fill_ || i_ < 2) return;
    const int earlier = size(i_ - 2);
    end -= before_ * (std::int64_t{earlier} + before_ + n_ + after_);
    visit(end - std::int64_t{n_ - k} * earlier, earlier, 2);
  }

  TRELLIS_INLINE void advance() {
    data_ += values();
    if (has_fill_) pivots_ += n_;
    ++i_;
    before_ = n_;
    n_ = after_;
    after_ = size(i_ + 1);
    fill_ = has_fill_ ? size(i_ + 2) : 0;
  }

  TRELLIS_INLINE void retreat() {
    --i_;
    fill_ = has_fill_ ? after_ : 0;
    after_ = n_;
    n_ = before_;
    before_ = size(i_ - 1);
    data_ -= values();
    if (has_fill_) pivots_ -= n_;
  }

 private:
  TRELLIS_INLINE int size(std::int64_t i) const { return geometry_->size(s_, i); }
  TRELLIS_INLINE std::int64_t values() const { return n_ * (std::int64_t{before_} + n_ + after_ + fill_); }

  const Geometry* geometry_;
  std::int64_t s_;
  bool has_fill_;
  T* data_;
  int* pivots_;
  std::int64_t i_ = 0;
  int before_ = 0;
  int n_;
  int after_;
  int fill_;
};

}  // namespace trellis::detail
