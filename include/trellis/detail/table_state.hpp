// What is known of a table of offsets or extents, wherever it lies. It does not depend on Kokkos.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>

namespace trellis::detail {

using SharedBytes = std::shared_ptr<const std::byte>;

/// The host's copy of a table, made on first use by whichever thread comes first. All tables that were copied from one
/// another share it, so its address tells that they are equal.
class HostCopy {
 public:
  using Fetch = void (*)(std::byte* to, const std::byte* from, std::size_t bytes);

  explicit HostCopy(SharedBytes filled) : owner_(std::move(filled)), ready_(owner_.get()) {}
  /// `source` must be complete, and stay until the copy has been made.
  HostCopy(const std::byte* source, std::size_t bytes, Fetch fetch) : source_(source), bytes_(bytes), fetch_(fetch) {}

  bool is_ready() const { return ready_.load(std::memory_order_acquire) != nullptr; }

  const std::byte* data() {
    const std::byte* const ready = ready_.load(std::memory_order_acquire);
    return ready != nullptr ? ready : shared().get();
  }

  const SharedBytes& shared() {
    const std::scoped_lock lock(mutex_);
    if (!owner_) {
      const std::shared_ptr<std::byte> copy(new std::byte[bytes_], std::default_delete<std::byte[]>());
      fetch_(copy.get(), source_, bytes_);
      owner_ = copy;
      ready_.store(copy.get(), std::memory_order_release);
    }
    return owner_;
  }

 private:
  SharedBytes owner_;
  std::atomic<const std::byte*> ready_ = nullptr;
  std::mutex mutex_;
  const std::byte* source_ = nullptr;
  std::size_t bytes_ = 0;
  Fetch fetch_ = nullptr;
};

struct TableState {
  SharedBytes entries;  ///< In the table's own memory space.
  std::size_t bytes = 0;
  std::shared_ptr<HostCopy> host;
  /// A hash of the sizes of all blocks, in their order; zero if it is not known.
  std::uint64_t fingerprint = 0;

  std::ptrdiff_t position_of(const void* entry) const { return static_cast<const std::byte*>(entry) - entries.get(); }

  /// The same entry in the host's copy; null for null.
  template <class T>
  const T* on_host(const T* entry) const {
    return entry == nullptr ? nullptr : reinterpret_cast<const T*>(host->data() + position_of(entry));
  }
};

}  // namespace trellis::detail
