#pragma once

// Arrays in the execution space's memory: laying them out, and reading them back.

#include <new>
#include <span>
#include <vector>

#include <trellis/tridiagonal/detail/instance.hpp>

namespace trellis::detail {

/// No machine holds this much, and sums of a few such sizes do not overflow.
inline constexpr std::size_t most_bytes = std::size_t{1} << 56;

/// Divides one allocation into arrays that each start on a cache line. With no memory it only adds up their size.
class Carver {
 public:
  Carver(const Instance& on, std::byte* memory) : on_(on), memory_(memory) {}

  template <class Value>
  std::span<Value> take(std::int64_t count) {
    constexpr std::size_t line = 64;
    if (count < 0 || static_cast<std::size_t>(count) > most_bytes / sizeof(Value) || size_ > most_bytes)
      throw std::bad_alloc();
    const std::size_t start = size_;
    size_ += (static_cast<std::size_t>(count) * sizeof(Value) + line - 1) / line * line;
    if (memory_ == nullptr || count == 0) return {};
    return {reinterpret_cast<Value*>(memory_ + start), static_cast<std::size_t>(count)};
  }

  /// The table must stay as it is until the next fence.
  template <class Value>
  Value* upload(const std::vector<Value>& table) {
    Value* const place = take<Value>(std::ssize(table)).data();
    if (place != nullptr) on_.upload(place, table);
    return place;
  }

  const Instance& instance() const { return on_; }
  std::size_t size() const { return size_; }

 private:
  const Instance& on_;
  std::byte* memory_;
  std::size_t size_ = 0;
};

/// Calls lay_out(carver) to measure, grows `allocation` if it is too small, and calls it again on that memory.
template <class LayOut>
void carve(const Instance& on, const char* label, Allocation& allocation, const LayOut& lay_out) {
  Carver measure(on, nullptr);
  lay_out(measure);
  if (measure.size() > allocation.size) {
    allocation = {};  // free first, so that both are never held
    allocation = on.allocate(label, measure.size());
  }
  Carver carver(on, allocation.data.get());
  lay_out(carver);
}

/// One array that is not initialized.
template <class Value>
class Buffer : public std::span<Value> {
 public:
  Buffer(const Instance& on, const char* label, std::int64_t count) {
    carve(on, label, allocation_, [&](Carver& carver) { std::span<Value>::operator=(carver.take<Value>(count)); });
  }

 private:
  Allocation allocation_;
};

/// Both fence the instance.
template <class Value>
std::vector<Value> read_back(const Instance& on, const Value* values, std::int64_t count) {
  std::vector<Value> result(static_cast<std::size_t>(count));
  on.download(result, values);
  on.fence();
  return result;
}

inline int read_flag(const Instance& on, const int* flag) {
  int value = 0;
  on.download(std::span(&value, 1), flag);
  on.fence();
  return value;
}

}  // namespace trellis::detail
