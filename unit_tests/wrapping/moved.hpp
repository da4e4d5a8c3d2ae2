#pragma once

#include <type_traits>
#include <utility>

namespace trellis::test {

/// Moves `object` away by construction and by assignment. Returns whether `owners`, which counts those of an allocation
/// of the object's, is as it was once the targets are gone.
template <class T, class Owners>
bool survives_moves(T& object, const Owners& owners) {
  static_assert(std::is_nothrow_move_constructible_v<T> && std::is_nothrow_move_assignable_v<T>);
  const int before = owners();
  // NOLINTBEGIN(bugprone-use-after-move,performance-move-const-arg)
  {
    [[maybe_unused]] const T constructed(std::move(object));
  }
  {
    T assigned;
    assigned = std::move(object);
  }
  // NOLINTEND(bugprone-use-after-move,performance-move-const-arg)
  return before > 0 && owners() == before;
}

}  // namespace trellis::test
