#include "distributed/holdings.hpp"

#include <memory>
#include <utility>

#include "distributed/ranges.hpp"
#include "distributed/routes.hpp"

namespace trellis::detail::ranks {
namespace {

Parcel measured(const Geometry& geometry, Parcel parcel) {
  for (std::int64_t i = parcel.first_row; i < parcel.first_row + parcel.rows; ++i) {
    const std::int64_t n = geometry.size(parcel.system, i);
    parcel.unknowns += n;
    parcel.values += n * (n + parcel.width(geometry, i, -1) + parcel.width(geometry, i, 1));
  }
  return parcel;
}

/// Each rank tells each collector the lengths of its ranges, and then the sizes of their block rows.
class Census {
 public:
  Census(Ranges& ranges, const Geometry& local)
      : ranges_(ranges),
        local_(local),
        ranks_(ranges.communicator.size()),
        held_((local.num_systems + ranks_ - 1 - ranges.communicator.rank()) / ranks_) {}

  std::unique_ptr<Holdings> take(const char* call) {
    Communicator& communicator = ranges_.communicator;
    communicator.together(call, {}, [&] { list_lengths(); });
    routes_.exchange(communicator, nullptr, sizeof(std::int64_t), own_lengths_.data(), lengths_.data());
    communicator.together(call, {}, [&] { list_sizes(); });
    routes_.exchange(communicator, nullptr, sizeof(int), own_sizes_.data(), sizes_.data());
    std::unique_ptr<Holdings> holdings;
    communicator.together(call, {}, [&] { holdings = assemble(); });
    return holdings;
  }

 private:
  std::int64_t length(int rank, std::int64_t k) const { return lengths_.begin()[rank * held_ + k]; }

  void list_lengths() {
    for (int rank = 0; rank < ranks_; ++rank) {
      for (std::int64_t s = rank; s < local_.num_systems; s += ranks_) own_lengths_.push_back(local_.rows(s));
      routes_.add(rank, std::ssize(own_lengths_) - routes_.sent(), held_);
    }
    lengths_.resize(static_cast<std::size_t>(routes_.received()));
    routes_.reserve(ranges_.communicator, nullptr, sizeof(std::int64_t));
  }

  void list_sizes() {
    routes_.clear();
    for (int rank = 0; rank < ranks_; ++rank) {
      next_size_.push_back(routes_.received());
      for (std::int64_t s = rank; s < local_.num_systems; s += ranks_) {
        for (std::int64_t i = 0; i < local_.rows(s); ++i) own_sizes_.push_back(local_.size(s, i));
        routes_.add(rank, local_.rows(s), 0);
      }
      for (std::int64_t k = 0; k < held_; ++k) routes_.add(rank, 0, length(rank, k));
    }
    sizes_.resize(static_cast<std::size_t>(routes_.received()));
    routes_.reserve(ranges_.communicator, nullptr, sizeof(int));
  }

  std::unique_ptr<Holdings> assemble() {
    auto holdings = std::make_unique<Holdings>();
    holdings->tables.periodic = ranges_.periodic;
    holdings->incoming.resize(lengths_.size());
    for (std::int64_t k = 0; k < held_; ++k) {
      std::int64_t rows = 0;
      for (int rank = 0; rank < ranks_; ++rank) {
        holdings->incoming.begin()[rank * held_ + k] = {k, rows, length(rank, k)};
        rows += length(rank, k);
        for (std::int64_t i = 0; i < length(rank, k); ++i)
          holdings->tables.sizes.append(sizes_.begin()[next_size_.begin()[rank]++]);
      }
      holdings->tables.rows.append(rows);
    }
    for (Parcel& parcel : holdings->incoming) parcel = measured(holdings->tables.on_host(), parcel);
    for (const Stretch& own : ranges_.own) {
      holdings->outgoing.push_back(
          measured(local_, {std::ssize(holdings->outgoing), 0, own.rows, own.before.size, own.after.size}));
    }
    return holdings;
  }

  Ranges& ranges_;
  const Geometry& local_;
  int ranks_;
  std::int64_t held_;
  Routes routes_;
  std::vector<std::int64_t> own_lengths_;
  std::vector<std::int64_t> lengths_;
  std::vector<int> own_sizes_;
  std::vector<int> sizes_;
  std::vector<std::int64_t> next_size_;  // by rank
};

}  // namespace

const Holdings& holdings_of(Ranges& ranges, const char* call, const Geometry& local) {
  if (!ranges.holdings) ranges.holdings = Census(ranges, local).take(call);
  return *ranges.holdings;
}

}  // namespace trellis::detail::ranks
