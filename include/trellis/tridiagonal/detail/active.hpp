#pragma once

#include <cstdint>

#include <trellis/tridiagonal/detail/access.hpp>

namespace trellis::detail {

/// The systems that a call works on; by default all. Its arrays are where the kernels run.
struct Active {
  const bool* flags = nullptr;
  const bool* more_flags = nullptr;  ///< A system needs both.
  /// For a batch that was made from another: system s goes by the flags of owners[s * owner_stride].
  const std::int64_t* owners = nullptr;
  std::int64_t owner_stride = 0;
  /// If known, so many systems in ascending order, among which are all the active ones.
  const std::int64_t* list = nullptr;
  std::int64_t listed = 0;

  TRELLIS_INLINE bool is_all() const { return flags == nullptr; }

  TRELLIS_INLINE bool has(std::int64_t s) const {
    if (is_all()) return true;
    if (owners != nullptr) s = owners[s * owner_stride];
    return flags[s] && (more_flags == nullptr || more_flags[s]);
  }

  /// Those that also have this flag. It can be narrowed only once.
  Active among(const bool* others) const {
    Active both = *this;
    (is_all() ? both.flags : both.more_flags) = others;
    return both;
  }

  /// The same for parts of the systems.
  Active for_parts(const std::int64_t* their_owners, std::int64_t stride = 1) const {
    return {flags, more_flags, their_owners, stride};
  }
};

}  // namespace trellis::detail
