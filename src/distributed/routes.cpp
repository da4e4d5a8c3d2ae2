#include "distributed/routes.hpp"

namespace trellis::detail::ranks {

void Routes::clear() {
  legs_.clear();
  sent_ = received_ = 0;
}

void Routes::add(int rank, std::int64_t sent, std::int64_t received) {
  if (sent + received == 0) return;
  if (legs_.empty() || legs_.back().rank != rank) legs_.push_back({rank});
  legs_.back().sent += static_cast<std::size_t>(sent);
  legs_.back().received += static_cast<std::size_t>(received);
  sent_ += sent;
  received_ += received;
}

void Routes::reserve(Communicator& communicator, const Instance* on, std::size_t unit) const {
  sends_.reserve(legs_.size());
  receives_.reserve(legs_.size());
  communicator.reserve(on, static_cast<std::size_t>(sent_ + received_) * unit, 2 * legs_.size());
}

void Routes::exchange(Communicator& communicator, const Instance* on, std::size_t unit, void* sent, void* received,
                      Way way) const {
  const auto append = [&](std::vector<Transfer>& transfers, int rank, void*& next, std::size_t units) {
    if (rank != nobody) transfers.push_back({rank, {static_cast<std::byte*>(next), units * unit}});
    next = static_cast<std::byte*>(next) + units * unit;
  };
  sends_.clear();
  receives_.clear();
  for (const Leg& leg : legs_) {
    append(way == Way::there ? sends_ : receives_, leg.rank, sent, leg.sent);
    append(way == Way::there ? receives_ : sends_, leg.rank, received, leg.received);
  }
  communicator.exchange(on, sends_, receives_);
}

}  // namespace trellis::detail::ranks
