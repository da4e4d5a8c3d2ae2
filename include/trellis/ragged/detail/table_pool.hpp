// Memory for tables. A code whose sizes change each step builds the new table while it still holds the old one, so
// large ones are handed round and not freed.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <trellis/ragged/detail/memory.hpp>
#include <utility>

namespace trellis::detail {

/// The tables in use own the pool, and it keeps at most twice their bytes, so nothing outlives the last of them.
template <class Memory>
class TablePool {
 public:
  /// Bytes that are not initialized.
  template <class Exec>
  static std::shared_ptr<std::byte> take(const Exec& exec, const char* label, std::size_t bytes) {
    if (bytes < least_kept) return shared_bytes(allocate_bytes<Memory>(exec, label, bytes));
    // Any instance may still be reading a table that comes back. Freeing this byte makes Kokkos wait for them, just as
    // freeing the table would.
    Bytes<Memory> token = allocate_bytes<Memory>(exec, label, 1);
    const std::shared_ptr<TablePool> pool = instance();
    const std::uint32_t owner = Kokkos::Tools::Experimental::device_id(exec);
    Blocks taken = pool->take_idle(owner, bytes);
    if (taken.empty()) taken.push_back({allocate_bytes<Memory>(exec, label, bytes + bytes / 8), owner});
    const auto block = taken.begin();
    {
      const std::scoped_lock lock(pool->mutex_);
      pool->bytes_in_use_ += block->memory.size();
      pool->in_use_.splice(pool->in_use_.end(), taken);
    }
    return {reinterpret_cast<std::byte*>(block->memory.data()),
            [pool, block, token = std::move(token)](std::byte*) mutable {
              token = {};
              pool->give_back(block);
            }};
  }

 private:
  /// Every allocator serves less than this from memory that it already holds.
  static constexpr std::size_t least_kept = std::size_t{1} << 16;

  struct Block {
    Bytes<Memory> memory;
    std::uint32_t owner;  ///< The instance that allocated it, and so the device that it is on.
  };
  using Blocks = std::list<Block>;

  static std::shared_ptr<TablePool> instance() {
    static std::mutex mutex;
    static std::weak_ptr<TablePool> current;
    const std::scoped_lock lock(mutex);
    std::shared_ptr<TablePool> pool = current.lock();
    if (!pool) current = pool = std::make_shared<TablePool>();
    return pool;
  }

  Blocks take_idle(std::uint32_t owner, std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(idle_, [&](const Block& block) {
      return block.owner == owner && block.memory.size() >= bytes && block.memory.size() <= 2 * bytes;
    });
    Blocks taken;
    if (found != idle_.end()) {
      idle_bytes_ -= found->memory.size();
      taken.splice(taken.end(), idle_, found);
    }
    return taken;
  }

  void give_back(typename Blocks::iterator block) {
    Blocks freed;
    const std::scoped_lock lock(mutex_);
    bytes_in_use_ -= block->memory.size();
    idle_bytes_ += block->memory.size();
    idle_.splice(idle_.end(), in_use_, block);
    while (idle_bytes_ > 2 * bytes_in_use_) {
      idle_bytes_ -= idle_.front().memory.size();
      freed.splice(freed.end(), idle_, idle_.begin());
    }
  }

  std::mutex mutex_;
  Blocks in_use_;
  Blocks idle_;  // the oldest first
  std::size_t bytes_in_use_ = 0;
  std::size_t idle_bytes_ = 0;
};

}  // namespace trellis::detail
