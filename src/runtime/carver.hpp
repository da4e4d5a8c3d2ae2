#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "backends/backend.hpp"

namespace trellis::detail {

/// Divides one allocation into arrays that each start on a cache line. With no memory it only adds up their size.
class Carver {
 public:
  explicit Carver(std::byte* memory) : memory_(memory) {}

  template <class Value>
  std::span<Value> take(std::int64_t count) {
    constexpr std::size_t line = 64;
    const std::size_t start = size_;
    size_ += (static_cast<std::size_t>(count) * sizeof(Value) + line - 1) / line * line;
    if (memory_ == nullptr || count == 0) return {};
    return {reinterpret_cast<Value*>(memory_ + start), static_cast<std::size_t>(count)};
  }

  template <class Value>
  const Value* upload(const Memory& memory, const std::vector<Value>& table) {
    const std::span<Value> place = take<Value>(std::ssize(table));
    if (!place.empty()) memory.upload(std::as_writable_bytes(place), std::as_bytes(std::span(table)));
    return place.data();
  }

  std::size_t size() const { return size_; }

 private:
  std::byte* memory_;
  std::size_t size_ = 0;
};

/// Calls lay_out(carver) to measure, grows `allocation` if it is too small, and calls it again on that memory. Tables
/// that it uploads must stay as they are until the next fence.
template <class LayOut>
void carve(const Memory& memory, const char* label, Allocation& allocation, const LayOut& lay_out) {
  Carver measure(nullptr);
  lay_out(measure);
  if (measure.size() > allocation.size) {
    allocation = {};  // free first, so that both are never held
    allocation = memory.allocate(label, measure.size());
  }
  Carver carver(allocation.data.get());
  lay_out(carver);
}

}  // namespace trellis::detail
