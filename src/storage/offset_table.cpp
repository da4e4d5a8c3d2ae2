#include "storage/offset_table.hpp"

namespace trellis::detail {

void OffsetTable::append(std::int64_t length, std::int64_t times) {
  if (times == 0) return;
  if (count_ == 0 && table_.empty()) step_ = length;
  if (length != step_) tabulate();
  for (std::int64_t t = 0; t < times && !table_.empty(); ++t) table_.push_back(table_.back() + length);
  count_ += times;
}

void OffsetTable::tabulate() {
  if (!table_.empty()) return;
  for (std::int64_t i = 0; i <= count_; ++i) table_.push_back(i * step_);
  step_ = 0;
}

}  // namespace trellis::detail
