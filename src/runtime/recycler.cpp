#include <algorithm>
#include <string_view>

#include <trellis/tridiagonal/detail/recycler.hpp>

namespace trellis::detail {

void Recycler::keep_all() {
  keeps_ = true;
  for (Entry& entry : entries_) entry.kept = entry.memory.lock();
}

Allocation Recycler::take(const char* label, std::size_t bytes,
                          const std::function<Allocation(std::size_t)>& allocate) {
  Entry* best = nullptr;
  Entry* outgrown = nullptr;
  for (Entry& entry : entries_) {
    if (entry.kept.use_count() != 1 || std::string_view(entry.label) != label) continue;
    if (entry.size >= bytes && (best == nullptr || entry.size < best->size)) best = &entry;
    if (entry.size < bytes && (outgrown == nullptr || entry.size > outgrown->size)) outgrown = &entry;
  }
  if (best != nullptr) return {best->kept, best->size};

  // Only what is replaced is freed, so the number of entries stays that of the most that were in use at once.
  if (outgrown != nullptr) outgrown->kept.reset();
  std::erase_if(entries_, [](const Entry& entry) { return entry.memory.expired(); });
  Allocation made = allocate(keeps_ ? bytes + bytes / 4 : bytes);
  entries_.push_back({label, made.size, made.data, keeps_ ? made.data : nullptr});
  return made;
}

}  // namespace trellis::detail
