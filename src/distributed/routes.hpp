#pragma once

// An exchange with several ranks at once, each of which has its part of two buffers.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "distributed/communicator.hpp"

namespace trellis::detail::ranks {

/// Lengths are in units whose size each exchange names.
class Routes {
 public:
  enum class Way : bool { there, back };

  /// In place of a rank, for parts of the buffers that do not travel.
  static constexpr int nobody = -1;

  void clear();

  /// Appends so many units to both buffers. All those for one rank must be added in a row.
  void add(int rank, std::int64_t sent, std::int64_t received);

  std::int64_t sent() const { return sent_; }
  std::int64_t received() const { return received_; }

  /// After this, an exchange of units up to this size allocates nothing.
  void reserve(Communicator& communicator, const Instance* on, std::size_t unit) const;

  /// For `on`, see Communicator. On the way back, what was received is sent.
  void exchange(Communicator& communicator, const Instance* on, std::size_t unit, void* sent, void* received,
                Way way = Way::there) const;

 private:
  struct Leg {
    int rank;
    std::size_t sent = 0;
    std::size_t received = 0;
  };

  std::vector<Leg> legs_;
  std::int64_t sent_ = 0;
  std::int64_t received_ = 0;
  mutable std::vector<Transfer> sends_;
  mutable std::vector<Transfer> receives_;
};

}  // namespace trellis::detail::ranks
