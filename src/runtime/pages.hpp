#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace trellis::detail::cpu {

/// Asks for huge pages behind fresh memory. Factors are streamed through once per solve, so with small pages the
/// processor's prefetcher stops, and the address must be translated anew, every 4 KiB. A refusal changes only the
/// speed.
inline void prefer_huge_pages([[maybe_unused]] std::span<std::byte> memory) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t page = std::size_t{2} << 20;
  const std::size_t before = (page - reinterpret_cast<std::uintptr_t>(memory.data()) % page) % page;
  if (memory.size() >= before + page)
    madvise(memory.data() + before, (memory.size() - before) / page * page, MADV_HUGEPAGE);
#endif
}

}  // namespace trellis::detail::cpu
