#include "timing.hpp"

#include <algorithm>
#include <chrono>
#include <ctime>
#include <thread>
#include <vector>

namespace {

bool counts_waits = false;
double waited = 0;

double processor_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

template <class Call>
int as_a_wait(const Call& call) {
  if (!counts_waits) return call();
  const double start = processor_seconds();
  const int code = call();
  waited += processor_seconds() - start;
  return code;
}

}  // namespace

// The two calls in which the library waits, and MPI spins. Its profiling interface lets a program stand in between.
extern "C" int MPI_Wait(MPI_Request* request, MPI_Status* status) {
  return as_a_wait([&] { return PMPI_Wait(request, status); });
}

extern "C" int MPI_Allreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  return as_a_wait([&] { return PMPI_Allreduce(from, to, count, type, op, comm); });
}

namespace trellis::bench {

double slowest_median(MPI_Comm comm, Clock clock, int repetitions, const std::function<void()>& reset,
                      const std::function<void()>& call) {
  counts_waits = clock == Clock::work;
  const auto now = [&] { return clock == Clock::work ? processor_seconds() - waited : MPI_Wtime(); };
  std::vector<double> times;
  for (int k = 0; k < repetitions; ++k) {
    reset();
    MPI_Barrier(comm);
    const double start = now();
    call();
    times.push_back(now() - start);
  }
  MPI_Allreduce(MPI_IN_PLACE, times.data(), repetitions, MPI_DOUBLE, MPI_MAX, comm);
  std::ranges::sort(times);
  return 1e3 * times[times.size() / 2];
}

void wait_for_all() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done == 0;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

}  // namespace trellis::bench
