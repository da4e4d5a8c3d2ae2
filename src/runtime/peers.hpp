#pragma once

// The ranks that hold a batch, for work that is written once for one rank and for many.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>

#include <trellis/tridiagonal/detail/instance.hpp>

namespace trellis::detail {

/// This base is one rank alone. Across ranks its calls are collective.
class Peers {
 public:
  Peers() = default;
  Peers(const Peers&) = delete;
  Peers& operator=(const Peers&) = delete;
  virtual ~Peers() = default;

  virtual bool are_spread() const { return false; }

  /// Runs `work`, which must not communicate. What it throws on one rank is thrown on all.
  virtual void together(const std::function<void()>& work) const { work(); }

  virtual bool on_any(bool flag) const { return flag; }

  /// Joins each value with those of the other ranks, to the same bits on all. It does not allocate.
  template <class Value>
  void combine(const Instance& on, Value* values, std::int64_t count) const {
    const Join join = [](std::byte* into, const std::byte* other) {
      Value first;
      Value second;
      std::memcpy(&first, into, sizeof first);
      std::memcpy(&second, other, sizeof second);
      first.join(second);
      std::memcpy(into, &first, sizeof first);
    };
    combine_bytes(on, reinterpret_cast<std::byte*>(values), static_cast<std::size_t>(count), sizeof(Value), join);
  }

  using Join = void (*)(std::byte* into, const std::byte* other);

 private:
  virtual void combine_bytes(const Instance& /*on*/, std::byte* /*values*/, std::size_t /*count*/, std::size_t /*size*/,
                             Join /*join*/) const {}
};

}  // namespace trellis::detail
