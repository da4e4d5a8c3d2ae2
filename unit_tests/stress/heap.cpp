#include "stress/heap.hpp"

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <new>

namespace trellis::test::heap {
namespace {

/// Each block starts with its size.
constexpr std::size_t header_bytes = alignof(std::max_align_t);

std::atomic<std::int64_t> held{0};
std::atomic<int> passes{-1};
std::atomic<std::size_t> least_refused{0};

void* take(std::size_t bytes) noexcept {
  auto* const block = static_cast<std::byte*>(std::malloc(header_bytes + bytes));
  if (block == nullptr) return nullptr;
  std::memcpy(block, &bytes, sizeof(bytes));
  held += static_cast<std::int64_t>(bytes);
  return block + header_bytes;
}

void* take_or_throw(std::size_t bytes) {
  const bool refused = bytes >= least_refused && passes >= 0 && passes-- == 0;
  void* const memory = refused ? nullptr : take(bytes);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void give_back(void* memory) noexcept {
  if (memory == nullptr) return;
  std::byte* const block = static_cast<std::byte*>(memory) - header_bytes;
  std::size_t bytes = 0;
  std::memcpy(&bytes, block, sizeof(bytes));
  held -= static_cast<std::int64_t>(bytes);
  std::free(block);
}

}  // namespace

std::int64_t bytes_held() { return held; }

void refuse_after(int count, std::size_t least_bytes) {
  least_refused = least_bytes;
  passes = count;
}

int passes_left() { return passes; }

}  // namespace trellis::test::heap

void* operator new(std::size_t bytes) { return trellis::test::heap::take_or_throw(bytes); }
void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept { return trellis::test::heap::take(bytes); }
void operator delete(void* memory) noexcept { trellis::test::heap::give_back(memory); }
void operator delete(void* memory, std::size_t) noexcept { trellis::test::heap::give_back(memory); }
void operator delete(void* memory, const std::nothrow_t&) noexcept { trellis::test::heap::give_back(memory); }
