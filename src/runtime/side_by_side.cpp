#include "runtime/side_by_side.hpp"

#ifdef TRELLIS_HAS_DEVICE
#include "runtime/kokkos.hpp"
#endif

#if defined(TRELLIS_HAS_DEVICE) && (defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP))

#include <algorithm>
#include <list>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>

#ifdef KOKKOS_ENABLE_CUDA
#define TRELLIS_VENDOR(name) cuda##name
#else
#define TRELLIS_VENDOR(name) hip##name
#endif

namespace trellis::detail {
namespace {

using Stream = TRELLIS_VENDOR(Stream_t);

void require(TRELLIS_VENDOR(Error_t) status) {
  if (status != TRELLIS_VENDOR(Success))
    throw std::runtime_error(std::string("trellis: a side stream failed: ") + TRELLIS_VENDOR(GetErrorString)(status));
}

Stream stream_of(const DeviceSpace& exec) { return exec.TRELLIS_VENDOR(_stream)(); }
int device_number(const DeviceSpace& exec) { return exec.TRELLIS_VENDOR(_device)(); }

class Side {
 public:
  explicit Side(int device) : device_(device) {
    int least = 0;
    int greatest = 0;
    require(TRELLIS_VENDOR(SetDevice)(device));
    require(TRELLIS_VENDOR(DeviceGetStreamPriorityRange)(&least, &greatest));
    require(TRELLIS_VENDOR(StreamCreateWithPriority)(&stream_, TRELLIS_VENDOR(StreamNonBlocking), greatest));
    require(TRELLIS_VENDOR(EventCreateWithFlags)(&event_, TRELLIS_VENDOR(EventDisableTiming)));
    exec_.emplace(stream_);
  }
  Side(const Side&) = delete;
  Side& operator=(const Side&) = delete;

  ~Side() {
    exec_.reset();
    static_cast<void>(TRELLIS_VENDOR(EventDestroy)(event_));
    static_cast<void>(TRELLIS_VENDOR(StreamDestroy)(stream_));
  }

  int device() const { return device_; }
  const DeviceSpace& exec() const { return *exec_; }  // NOLINT(bugprone-unchecked-optional-access): set until the end

  void follow(const DeviceSpace& main) const { order(stream_of(main), stream_); }
  void precede(const DeviceSpace& main) const { order(stream_, stream_of(main)); }

 private:
  void order(Stream first, Stream second) const {
    require(TRELLIS_VENDOR(SetDevice)(device_));
    require(TRELLIS_VENDOR(EventRecord)(event_, first));
    require(TRELLIS_VENDOR(StreamWaitEvent)(second, event_, 0));
  }

  int device_;
  Stream stream_{};
  TRELLIS_VENDOR(Event_t) event_ {};
  std::optional<DeviceSpace> exec_;
};

/// A call holds its streams only while it launches.
class SidePool {
 public:
  /// It is never destroyed, since the user's own hooks and static objects may solve after its hook has run.
  static SidePool& instance() {
    static SidePool* const pool = [] {
      auto* const made = new SidePool;
      Kokkos::push_finalize_hook([made] { made->close(); });
      return made;
    }();
    return *pool;
  }

  void open(int device) {
    constexpr int streams = 4;  // More kinds of kernel than this seldom matter in one batch.
    const std::scoped_lock lock(mutex_);
    if (is_closed_ || std::ranges::count(opened_, device) > 0) return;
    opened_.push_back(device);
    for (int k = 0; k < streams; ++k) free_.emplace_back(device);
  }

  std::list<Side> take(int device, int most) {
    const std::scoped_lock lock(mutex_);
    std::list<Side> taken;
    for (auto side = free_.begin(); side != free_.end() && std::ssize(taken) < most;) {
      const auto candidate = side++;
      if (candidate->device() == device) taken.splice(taken.end(), free_, candidate);
    }
    return taken;
  }

  void give_back(std::list<Side>& sides) {
    const std::scoped_lock lock(mutex_);
    free_.splice(free_.end(), sides);
  }

 private:
  void close() {
    const std::scoped_lock lock(mutex_);
    free_.clear();
    is_closed_ = true;
  }

  std::mutex mutex_;
  std::list<Side> free_;
  std::list<int> opened_;
  bool is_closed_ = false;
};

}  // namespace

void open_side_streams(const Instance& on) {
  if (on.is_device()) SidePool::instance().open(device_number(device_of(on)));
}

void side_by_side(const Instance& on, int count, const std::function<void(int, const Instance&)>& work) {
  std::list<Side> sides;
  if (on.is_device() && count > 1) sides = SidePool::instance().take(device_number(device_of(on)), count - 1);
  const auto join = [&] {
    for (const Side& side : sides) side.precede(device_of(on));
    if (!sides.empty()) SidePool::instance().give_back(sides);
  };
  try {
    for (const Side& side : sides) side.follow(device_of(on));
    auto side = sides.begin();
    for (int k = 0; k < count; ++k) {
      if (sides.empty() || k + 1 == count) {
        work(k, on);
        continue;
      }
      work(k, KokkosInstance<DeviceSpace>(side->exec()));
      if (++side == sides.end()) side = sides.begin();
    }
  } catch (...) {
    join();
    throw;
  }
  join();
}

}  // namespace trellis::detail

#else

namespace trellis::detail {

void open_side_streams(const Instance& /*on*/) {}

void side_by_side(const Instance& on, int count, const std::function<void(int, const Instance&)>& work) {
  for (int k = 0; k < count; ++k) work(k, on);
}

}  // namespace trellis::detail

#endif
