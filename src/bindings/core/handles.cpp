#include "bindings/core/handles.hpp"

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <unordered_map>
#include <utility>

namespace trellis::detail::bindings {
namespace {

struct Registry {
  std::mutex mutex;
  std::unordered_map<const void*, std::shared_ptr<Resource>> live;
  std::uintptr_t last = 0;
};

/// It is never destroyed, since it is emptied during exit.
Registry& registry() {
  static auto* const made = new Registry;
  return *made;
}

}  // namespace

void* make_handle(std::shared_ptr<Resource> resource) {
  Registry& all = registry();
  const std::scoped_lock lock(all.mutex);
  all.last += alignof(std::max_align_t);
  void* const handle = reinterpret_cast<void*>(all.last);  // NOLINT(performance-no-int-to-ptr): it is only compared
  all.live.emplace(handle, std::move(resource));
  return handle;
}

std::shared_ptr<Resource> find_handle(const void* handle) {
  Registry& all = registry();
  const std::scoped_lock lock(all.mutex);
  const auto found = all.live.find(handle);
  return found != all.live.end() ? found->second : nullptr;
}

void destroy_handle(const void* handle) {
  const std::shared_ptr<Resource> freed_after_the_lock = find_handle(handle);
  const std::scoped_lock lock(registry().mutex);
  registry().live.erase(handle);
}

void destroy_all_handles() {
  const std::scoped_lock lock(registry().mutex);
  registry().live.clear();
}

}  // namespace trellis::detail::bindings
