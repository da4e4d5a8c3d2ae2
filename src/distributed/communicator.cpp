#include "distributed/communicator.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>
#include <string_view>
#include <trellis/detail/error.hpp>
#include <utility>

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

namespace trellis::detail::ranks {
namespace {

/// Messages between two ranks arrive in order, and each call receives all of its own, so one tag serves all.
constexpr int message_tag = 0;

/// Every agreement reduces an array of one length, so that ranks in different calls still meet.
constexpr std::size_t most_common_values = 6;

/// MPI returns an error only if the caller's communicator was set to.
void check_mpi(int code, const char* function) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  throw std::runtime_error(concatenate("trellis::distributed: ", function, " failed: ", text.data()));
}

bool mpi_is_running() {
  int initialized = 0;
  int finalized = 0;
  MPI_Initialized(&initialized);
  MPI_Finalized(&finalized);
  return initialized != 0 && finalized == 0;
}

void require_mpi(const char* call) {
  if (!mpi_is_running()) throw_invalid_argument(call, "it must come after MPI_Init and before MPI_Finalize");
}

bool mpi_reaches_the_device() {
#if defined(TRELLIS_DEVICE_IS_CUDA) && defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT
  return MPIX_Query_cuda_support() != 0;
#elif defined(TRELLIS_DEVICE_IS_HIP) && defined(MPIX_ROCM_AWARE_SUPPORT) && MPIX_ROCM_AWARE_SUPPORT
  return MPIX_Query_rocm_support() != 0;
#elif defined(TRELLIS_DEVICE_IS_CUDA) && defined(MPIX_GPU_SUPPORT_CUDA)  // MPICH
  return MPIX_Query_cuda_support() != 0;
#elif defined(TRELLIS_DEVICE_IS_HIP) && defined(MPIX_GPU_SUPPORT_HIP)
  return MPIX_Query_hip_support() != 0;
#else
  return false;
#endif
}

std::int64_t fingerprint(std::string_view text) {
  std::uint32_t hash = 0;
  for (const char c : text) hash = 31 * hash + static_cast<unsigned char>(c);
  return hash;
}

/// An exception in a form that can be broadcast without allocating.
struct Complaint {
  bool is_misuse = false;
  std::array<char, 1023> text{};

  void describe(const std::exception_ptr& error) {
    const auto set = [&](std::string_view what) { what.copy(text.data(), text.size() - 1); };
    try {
      std::rethrow_exception(error);
    } catch (const std::exception& exception) {
      is_misuse = dynamic_cast<const std::invalid_argument*>(&exception) != nullptr;
      set(exception.what());
    } catch (...) {
      set("an exception of unknown type");
    }
  }
};

void free_duplicate(MPI_Comm& comm) {
  if (comm != MPI_COMM_NULL && mpi_is_running()) MPI_Comm_free(&comm);
}

}  // namespace

void throw_disagreement(const char* call, const char* name, std::int64_t least, std::int64_t greatest) {
  throw_invalid_argument(call, name, " is ", least, " on one rank and ", greatest, " on another");
}

struct Channel {
  explicit Channel(MPI_Comm duplicate) : comm(duplicate) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel() { free_duplicate(comm); }

  /// Of the attribute by which the caller's communicator leads to its channel.
  static int key() {
    static const int created = [] {
      int value = MPI_KEYVAL_INVALID;
      check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, detach, &value, nullptr), "MPI_Comm_create_keyval");
      return value;
    }();
    return created;
  }

  static int detach(MPI_Comm /*callers*/, int /*key*/, void* channel, void* /*state*/) {
    const std::shared_ptr<Channel> last = std::move(static_cast<Channel*>(channel)->attached);
    return MPI_SUCCESS;
  }

  MPI_Comm comm;
  std::int64_t agreements = 0;
  std::shared_ptr<Channel> attached;  ///< Itself, until the caller frees that communicator.
};

Communicator::Communicator(const char* call, MPI_Comm callers, const distributed::MessageOptions& options)
    : options_(options) {
  require_mpi(call);
  if (callers == MPI_COMM_NULL) throw_invalid_argument(call, "the communicator is MPI_COMM_NULL");
  int joins_two_groups = 0;
  check_mpi(MPI_Comm_test_inter(callers, &joins_two_groups), "MPI_Comm_test_inter");
  if (joins_two_groups != 0) throw_invalid_argument(call, "the communicator is an intercommunicator");
  check_mpi(MPI_Comm_rank(callers, &rank_), "MPI_Comm_rank");
  check_mpi(MPI_Comm_size(callers, &size_), "MPI_Comm_size");
  void* attribute = nullptr;
  int found = 0;
  check_mpi(MPI_Comm_get_attr(callers, Channel::key(), static_cast<void*>(&attribute), &found), "MPI_Comm_get_attr");
  if (found != 0) {
    channel_ = static_cast<Channel*>(attribute)->attached;
    comm_ = channel_->comm;
  } else {
    check_mpi(MPI_Comm_dup(callers, &comm_), "MPI_Comm_dup");
  }
}

void Communicator::open(const char* call, MPI_Comm callers, Trouble& trouble, std::initializer_list<Common> values) {
  const bool is_new = !channel_;
  if (is_new) trouble.attempt([&] { channel_ = std::make_shared<Channel>(comm_); });
  // Threads may then use different structures at once, so each keeps a channel to itself.
  int threading = 0;
  check_mpi(MPI_Query_thread(&threading), "MPI_Query_thread");
  const bool is_concurrent = agree(call, trouble, values, threading == MPI_THREAD_MULTIPLE);
  structure_ = serial_number();
  if (!is_new || is_concurrent) return;
  check_mpi(MPI_Comm_set_attr(callers, Channel::key(), channel_.get()), "MPI_Comm_set_attr");
  channel_->attached = channel_;
}

std::int64_t Communicator::serial_number() const { return channel_->agreements; }

Communicator::Communicator(Communicator&& other) noexcept
    : comm_(std::exchange(other.comm_, MPI_COMM_NULL)),
      channel_(std::move(other.channel_)),
      structure_(other.structure_),
      rank_(other.rank_),
      size_(other.size_),
      options_(other.options_),
      counts_(other.counts_),
      staging_(std::move(other.staging_)),
      requests_(std::move(other.requests_)) {}

Communicator::~Communicator() {
  if (!channel_) free_duplicate(comm_);
}

bool Communicator::has_the_ranks_of(const Communicator& other) const {
  require_mpi("trellis::distributed");
  int relation = MPI_UNEQUAL;
  check_mpi(MPI_Comm_compare(comm_, other.comm_, &relation), "MPI_Comm_compare");
  return relation == MPI_IDENT || relation == MPI_CONGRUENT;
}

bool Communicator::agree(const char* call, const Trouble& trouble, std::initializer_list<Common> values, bool flag) {
  require_mpi(call);
  // The least of the complements gives the greatest value in the same reduction.
  enum : std::size_t {
    first_in_trouble,
    no_flag,
    the_call,
    the_structure = the_call + 2,
    the_values = the_structure + 2
  };
  std::array<std::int64_t, the_values + 2 * most_common_values> least{};
  const auto offer = [&](std::size_t place, std::int64_t value) {
    least.at(place) = value;
    least.at(place + 1) = ~value;
  };
  least[first_in_trouble] = trouble.error() ? rank_ : size_;
  least[no_flag] = flag ? 0 : 1;
  offer(the_call, fingerprint(call));
  offer(the_structure, structure_);
  for (std::size_t k = 0; k < values.size(); ++k) {
    const Common& common = values.begin()[k];
    offer(the_values + 2 * k, common.value);
    if (!common.is_flag) continue;
    // The first rank on which it is set, and the first on which it is not.
    least[the_values + 2 * k] = common.value != 0 ? rank_ : size_;
    least[the_values + 2 * k + 1] = common.value != 0 ? size_ : rank_;
  }

  if (channel_) ++channel_->agreements;
  ++counts_.collectives;
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, least.data(), static_cast<int>(least.size()), MPI_INT64_T, MPI_MIN, comm_),
            "MPI_Allreduce");

  if (least[the_call] != ~least[the_call + 1]) {
    throw_invalid_argument(call, "another rank is in a different call; all must make the same calls in one order");
  }
  if (least[the_structure] != ~least[the_structure + 1]) {
    throw_invalid_argument(call, "the ranks use different structures; all must use the result of one make_structure");
  }
  if (least[first_in_trouble] < size_) throw_trouble_of(static_cast<int>(least[first_in_trouble]), call, trouble);
  for (std::size_t k = 0; k < values.size(); ++k) {
    const Common& common = values.begin()[k];
    const std::int64_t first = least[the_values + 2 * k];
    const std::int64_t second = least[the_values + 2 * k + 1];
    if (common.is_flag && first < size_ && second < size_)
      throw_invalid_argument(call, "on rank ", first, ": ", common.name, ", but not on rank ", second);
    if (!common.is_flag && first != ~second) throw_disagreement(call, common.name, first, ~second);
  }
  return least[no_flag] == 0;
}

void Communicator::throw_trouble_of(int rank, const char* call, const Trouble& trouble) {
  Complaint complaint;
  if (rank == rank_) complaint.describe(trouble.error());
  ++counts_.collectives;
  check_mpi(MPI_Bcast(&complaint, sizeof complaint, MPI_BYTE, rank, comm_), "MPI_Bcast");

  std::string_view text = complaint.text.data();
  if (const std::string prefix = concatenate(call, ": "); text.starts_with(prefix)) text.remove_prefix(prefix.size());
  const std::string message = concatenate(call, ": on rank ", rank, ": ", text);
  if (complaint.is_misuse) throw std::invalid_argument(message);
  throw std::runtime_error(message);
}

void Communicator::minimize(std::span<std::int64_t> values) {
  const std::size_t most = std::max<std::size_t>(static_cast<std::size_t>(options_.largest_message) / 8, 1);
  for (std::size_t first = 0; first < values.size(); first += most) {
    const auto count = static_cast<int>(std::min(most, values.size() - first));
    ++counts_.collectives;
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, &values[first], count, MPI_INT64_T, MPI_MIN, comm_), "MPI_Allreduce");
  }
}

bool Communicator::stages(const Instance* on) const {
  using distributed::Staging;
  if (on == nullptr || options_.staging == Staging::never) return false;
  return options_.staging == Staging::always || (on->is_device() && !mpi_reaches_the_device());
}

void Communicator::reserve(const Instance* on, std::size_t bytes, std::size_t transfers) {
  if (stages(on) && bytes > staging_.size()) staging_.resize(bytes);
  requests_.reserve(bytes / static_cast<std::size_t>(options_.largest_message) + transfers);
}

void Communicator::start(Direction direction, int rank, std::span<std::byte> data) {
  const auto most = static_cast<std::size_t>(options_.largest_message);
  for (std::size_t first = 0; first < data.size(); first += most) {
    const auto count = static_cast<int>(std::min(most, data.size() - first));
    MPI_Request& request = requests_.emplace_back();
    if (direction == Direction::in) {
      check_mpi(MPI_Irecv(&data[first], count, MPI_BYTE, rank, message_tag, comm_, &request), "MPI_Irecv");
    } else {
      check_mpi(MPI_Isend(&data[first], count, MPI_BYTE, rank, message_tag, comm_, &request), "MPI_Isend");
      ++counts_.messages;
      counts_.bytes += count;
    }
  }
}

void Communicator::exchange(const Instance* on, std::span<const Transfer> sends, std::span<const Transfer> receives) {
  const auto bytes_in = [](std::span<const Transfer> transfers) {
    std::size_t bytes = 0;
    for (const Transfer& transfer : transfers) bytes += transfer.data.size();
    return bytes;
  };
  const std::size_t sent = bytes_in(sends);
  const std::size_t received = bytes_in(receives);
  if (sent + received == 0) return;
  const bool staged = stages(on);
  if (staged && sent + received > staging_.size()) staging_.resize(sent + received);

  // Calls visit(transfer, the buffer that MPI sees). The staging buffer holds the sends and then the receives.
  const auto for_each_buffer = [&](std::span<const Transfer> transfers, std::size_t offset, const auto& visit) {
    for (const Transfer& transfer : transfers) {
      if (transfer.data.empty()) continue;
      visit(transfer, staged ? std::span(staging_).subspan(offset, transfer.data.size()) : transfer.data);
      offset += transfer.data.size();
    }
  };
  using Buffer = std::span<std::byte>;
  if (staged) for_each_buffer(sends, 0, [&](const Transfer& t, Buffer b) { on->download(b, t.data.data()); });
  if (on != nullptr) on->fence();

  requests_.clear();
  for_each_buffer(receives, sent, [&](const Transfer& t, Buffer b) { start(Direction::in, t.rank, b); });
  for_each_buffer(sends, 0, [&](const Transfer& t, Buffer b) { start(Direction::out, t.rank, b); });
  for (MPI_Request& request : requests_) check_mpi(MPI_Wait(&request, MPI_STATUS_IGNORE), "MPI_Wait");

  if (staged && received > 0) {
    for_each_buffer(receives, sent, [&](const Transfer& t, Buffer b) { on->upload(t.data.data(), b); });
    on->fence();
  }
}

}  // namespace trellis::detail::ranks
