#include "runtime/this_thread.hpp"

#include <algorithm>
#include <atomic>
#include <new>

namespace trellis::detail {
namespace {

constexpr std::size_t alignment = 64;

Allocation from_heap(std::size_t bytes) {
  auto* const memory = static_cast<std::byte*>(::operator new(bytes, std::align_val_t{alignment}));
  return {{memory, [](std::byte* own) { ::operator delete(own, std::align_val_t{alignment}); }}, bytes};
}

}  // namespace

Allocation ThisThread::allocate(const char* /*label*/, std::size_t bytes) const {
  const std::size_t padded = (bytes + alignment - 1) / alignment * alignment;
  if (padded > lent_.size()) return from_heap(bytes);
  std::byte* const memory = lent_.data();
  lent_ = lent_.subspan(padded);
  return {{std::shared_ptr<std::byte>(), memory}, bytes};
}

void ThisThread::run(const char* /*label*/, int workers, const std::function<void(int)>& work) const {
  for (int worker = 0; worker < workers; ++worker) work(worker);
}

void ThisThread::copy(Towards /*towards*/, void* to, const void* from, std::size_t bytes) const {
  std::copy_n(static_cast<const std::byte*>(from), bytes, static_cast<std::byte*>(to));
}

Allocation SpareMemory::take(const Instance& on, const char* label, std::size_t bytes) {
  const auto idle = std::ranges::find_if(kept_, [](const Allocation& kept) { return kept.data.use_count() <= 1; });
  if (idle == kept_.end() || bytes > most_kept) return on.allocate(label, bytes);
  std::atomic_thread_fence(std::memory_order_acquire);  // Another thread may have held the last copy.
  if (idle->size < bytes) *idle = from_heap(bytes);
  return *idle;
}

SpareMemory& spare_scratch() {
  thread_local SpareMemory spare;
  return spare;
}

}  // namespace trellis::detail
