#pragma once

// A handle is a number that is never given out twice, so one that is stale or of another kind is found out. What it
// stands for is kept here, so that all of it can be freed before Kokkos stops.

#include <memory>
#include <stdexcept>
#include <string>

namespace trellis::detail::bindings {

class Resource {
 public:
  Resource() = default;
  Resource(const Resource&) = delete;
  Resource& operator=(const Resource&) = delete;
  virtual ~Resource() = default;
};

void* make_handle(std::shared_ptr<Resource> resource);

/// Null if there is none. The result keeps it alive, even if another thread destroys the handle.
std::shared_ptr<Resource> find_handle(const void* handle);

void destroy_handle(const void* handle);
void destroy_all_handles();

/// `Kind::noun` names the kind in the message of the std::invalid_argument that this may throw.
template <class Kind>
std::shared_ptr<Kind> behind(const void* handle) {
  if (auto found = std::dynamic_pointer_cast<Kind>(find_handle(handle))) return found;
  throw std::invalid_argument(std::string("the ") + Kind::noun +
                              (handle == nullptr ? " is null" : " has been destroyed, or was never made"));
}

}  // namespace trellis::detail::bindings
