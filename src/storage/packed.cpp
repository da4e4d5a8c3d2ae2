#include "storage/packed.hpp"

#include "runtime/locate.hpp"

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

PackedBands::PackedBands(const Geometry& on_host) {
  if (on_host.has_common_size()) {
    const std::int64_t n = on_host.common_size();
    for (OffsetTable* band : {&lower_, &diagonal_, &upper_}) band->append(n * n, count_block_rows(on_host));
    return;
  }
  for (std::int64_t s = 0; s < on_host.num_systems; ++s) {
    for (std::int64_t i = 0; i < on_host.rows(s); ++i) {
      const std::int64_t n = on_host.size(s, i);
      lower_.append(n * on_host.size(s, on_host.neighbour(s, i, -1)));
      diagonal_.append(n * n);
      upper_.append(n * on_host.size(s, on_host.neighbour(s, i, 1)));
    }
  }
}

}  // namespace trellis::detail
