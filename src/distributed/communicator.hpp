#pragma once

// All of the library's use of MPI: a private communicator, agreement among its ranks, and messages between two of them.

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <initializer_list>
#include <memory>
#include <span>
#include <trellis/distributed/detail/ranges.hpp>
#include <trellis/distributed/options.hpp>
#include <trellis/tridiagonal/detail/instance.hpp>
#include <vector>

namespace trellis::detail::ranks {

/// What went wrong on this rank since the ranks last agreed. A rank that has failed does no more work, but goes on
/// sending and receiving, so that the others reach the next agreement.
class Trouble {
 public:
  template <class Work>
  void attempt(const Work& work) noexcept {
    if (error_) return;
    try {
      work();
    } catch (...) {
      error_ = std::current_exception();
    }
  }

  const std::exception_ptr& error() const { return error_; }

 private:
  std::exception_ptr error_;
};

[[noreturn]] void throw_disagreement(const char* call, const char* name, std::int64_t least, std::int64_t greatest);

struct Transfer {
  int rank;
  std::span<std::byte> data;
};

/// A duplicate of the caller's communicator. The structures made from one share it, so that ranks which pass different
/// structures to a call still meet.
struct Channel;

class Communicator {
 public:
  /// Collective. It allocates nothing, so it cannot fail on one rank alone.
  Communicator(const char* call, MPI_Comm callers, const distributed::MessageOptions& options);
  Communicator(Communicator&& other) noexcept;
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  Communicator& operator=(Communicator&&) = delete;
  ~Communicator();

  int rank() const { return rank_; }
  int size() const { return size_; }
  bool has_the_ranks_of(const Communicator& other) const;

  distributed::Counts& counts() { return counts_; }
  const distributed::Counts& counts() const { return counts_; }

  /// Collective. The first agreement, with the arguments of the constructor.
  void open(const char* call, MPI_Comm callers, Trouble& trouble, std::initializer_list<Common> values);

  /// Equal on all ranks, and greater after each agreement.
  std::int64_t serial_number() const;

  /// Collective. Throws on every rank if one is in trouble or in another call, or has another structure or other
  /// values. Returns whether `flag` is set on any rank.
  bool agree(const char* call, const Trouble& trouble, std::initializer_list<Common> values = {}, bool flag = false);

  /// Runs `work`, which must not communicate, and then agrees.
  template <class Work>
  void together(const char* call, std::initializer_list<Common> values, const Work& work) {
    Trouble trouble;
    trouble.attempt(work);
    agree(call, trouble, values);
  }

  /// Collective. Replaces each value by the least over the ranks.
  void minimize(std::span<std::int64_t> values);

  // The data of a message lie in the memory of `on`. If that is null they are on the host, and no kernel touches them.

  /// After this, an exchange of up to so many bytes in so many transfers allocates nothing.
  void reserve(const Instance* on, std::size_t bytes, std::size_t transfers = 1);

  /// Waits for the kernels that were launched, and returns when all buffers are free. Empty transfers send nothing.
  void exchange(const Instance* on, std::span<const Transfer> sends, std::span<const Transfer> receives);

  template <class Value>
  void send(const Instance* on, int to, std::span<Value> values) {
    const Transfer transfer{to, std::as_writable_bytes(values)};
    exchange(on, {&transfer, 1}, {});
  }
  template <class Value>
  void receive(const Instance* on, int from, std::span<Value> values) {
    const Transfer transfer{from, std::as_writable_bytes(values)};
    exchange(on, {}, {&transfer, 1});
  }

 private:
  enum class Direction : std::uint8_t { out, in };

  bool stages(const Instance* on) const;
  void start(Direction direction, int rank, std::span<std::byte> data);
  [[noreturn]] void throw_trouble_of(int rank, const char* call, const Trouble& trouble);

  MPI_Comm comm_ = MPI_COMM_NULL;  // which the channel owns, once there is one
  std::shared_ptr<Channel> channel_;
  std::int64_t structure_ = 0;
  int rank_ = 0;
  int size_ = 1;
  distributed::MessageOptions options_;
  distributed::Counts counts_;
  std::vector<std::byte> staging_;
  std::vector<MPI_Request> requests_;
};

}  // namespace trellis::detail::ranks
