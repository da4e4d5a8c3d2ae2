#pragma once

// An execution space instance as the compiled solver sees it, so that the solver is compiled once for all spaces.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

namespace trellis::detail {

/// Bytes in the execution space's memory, aligned to 64 and not initialized.
struct Allocation {
  std::shared_ptr<std::byte> data;
  std::size_t size = 0;
};

class Instance {
 public:
  enum class Towards : bool { host, device };

  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;

  /// If not, kernels run on the host's threads, in its memory, and have ended when their launch returns.
  bool is_device() const { return is_device_; }

  /// The host's threads, or a device's multiprocessors.
  int units() const { return units_; }

  virtual Allocation allocate(const char* label, std::size_t bytes) const = 0;
  virtual void fence() const = 0;

  /// On the host, calls work(0) .. work(workers - 1) as one kernel. The calls may run one after the other, so none may
  /// wait for another. Pass std::ref of a lambda, which does not allocate.
  virtual void run(const char* label, int workers, const std::function<void(int)>& work) const = 0;

  /// Copies are ordered on the instance. The host's side must stay as it is until `fence`.
  virtual void copy(Towards towards, void* to, const void* from, std::size_t bytes) const = 0;

  template <class Value, class Values>
  void upload(Value* to, const Values& from) const {
    copy(Towards::device, to, from.data(), from.size() * sizeof(Value));
  }

  template <class Values, class Value>
  void download(Values&& to, const Value* from) const {
    copy(Towards::host, to.data(), from, to.size() * sizeof(Value));
  }

 protected:
  Instance(bool is_device, int units) : is_device_(is_device), units_(units) {}
  ~Instance() = default;

 private:
  bool is_device_;
  int units_;
};

}  // namespace trellis::detail
