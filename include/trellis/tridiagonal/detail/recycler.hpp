#pragma once

// Carries a factorization's memory over from one structure to the next.

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include <trellis/tridiagonal/detail/instance.hpp>

namespace trellis::detail {

/// For one thread at a time.
class Recycler {
 public:
  /// What is in use now is kept once its users let go, for later requests under the same label.
  void keep_all();

  /// Kept memory, or else allocate(bytes). After `keep_all` that is asked for more than is needed, to allow for growth.
  Allocation take(const char* label, std::size_t bytes, const std::function<Allocation(std::size_t)>& allocate);

 private:
  struct Entry {
    const char* label;
    std::size_t size;
    std::weak_ptr<std::byte> memory;
    std::shared_ptr<std::byte> kept;
  };

  std::vector<Entry> entries_;
  bool keeps_ = false;
};

}  // namespace trellis::detail
