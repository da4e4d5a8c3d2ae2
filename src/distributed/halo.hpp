#pragma once

// What crosses the borders of a rank's ranges. Each rank swaps the end rows of vectors, and its end blocks, with the
// ranks that hold the block rows next to its own, in one message for each of them. In a ring that may be itself.

#include <cstdint>

#include "distributed/peers.hpp"
#include "distributed/routes.hpp"

namespace trellis::detail::ranks {

template <class T>
class Halo final : public SpreadPeers<T> {
 public:
  enum class Holds : bool { vectors, blocks_too };

  /// For vectors of up to so many columns. Allocates and fences, and does not communicate.
  Halo(const Instance& on, Ranges& ranges, const char* call, const Geometry& local, std::int64_t columns, Holds holds);

  /// Collective. Takes the blocks that `borders` gives.
  void load(const Instance& on, const RangeAccess<T>& A) const;

  Borders<T> borders() const override { return borders_; }
  Ghosts<T> ghosts(const Instance& on, const VectorAccess<const T>& v) const override;
  Ghosts<int> ghosts(const Instance& on, const VectorAccess<const int>& v) const override;

  /// Collective. Adds the end blocks' part of A x to b.
  void add_product(const Instance& on, const RangeAccess<T>& A, const VectorAccess<const T>& x,
                   const VectorAccess<T>& b) const;

  /// Collective. Multiplies its copy of this rank's end blocks by powers of two, and returns them with `local`.
  RangeAccess<T> scale(const Instance& on, const MatrixAccess<T>& local, const VectorAccess<const int>& row_shifts,
                       const VectorAccess<const int>& column_shifts) const;

 private:
  template <class Value>
  Ghosts<Value> ghosts_of(const Instance& on, const VectorAccess<const Value>& v) const;

  Geometry local_;
  Routes rows_;
  Routes blocks_;
  Allocation allocation_;
  Borders<T> borders_;
  T* sent_ = nullptr;
  T* received_ = nullptr;
};

}  // namespace trellis::detail::ranks
