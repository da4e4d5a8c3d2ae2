#include "device_memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <map>
#include <new>

namespace trellis::test {
namespace {

std::map<std::byte*, std::size_t> live_allocations;
int open_accesses = 0;

void protect_all(int protection) {
  for (const auto& [data, bytes] : live_allocations) mprotect(data, bytes, protection);
}

}  // namespace

std::shared_ptr<std::byte> allocate_on_device(std::size_t bytes) {
  bytes = std::max<std::size_t>(bytes, 1);
  void* const pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  auto* const data = static_cast<std::byte*>(pages);
  std::fill_n(data, bytes, std::byte{0xff});
  mprotect(data, bytes, PROT_NONE);
  live_allocations[data] = bytes;
  return {data, [bytes](std::byte* freed) {
            live_allocations.erase(freed);
            munmap(freed, bytes);
          }};
}

DeviceAccess::DeviceAccess() {
  if (open_accesses++ == 0) protect_all(PROT_READ | PROT_WRITE);
}

DeviceAccess::~DeviceAccess() {
  if (--open_accesses == 0) protect_all(PROT_NONE);
}

}  // namespace trellis::test
