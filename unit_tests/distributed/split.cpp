#include "distributed/split.hpp"

#include <mpi.h>

#include <algorithm>

namespace trellis::test {

int my_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

int num_ranks() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

Split even_split(const Batch& batch) {
  Split split;
  for (const System& system : batch) {
    std::vector<int>& firsts = split.emplace_back();
    for (int rank = 0; rank <= num_ranks(); ++rank) {
      firsts.push_back(static_cast<int>(system.sizes().size()) * rank / num_ranks());
    }
  }
  return split;
}

Split random_split(Generator& generate, const Batch& batch) {
  Split split;
  for (const System& system : batch) {
    const auto rows = static_cast<int>(system.sizes().size());
    std::vector<int>& firsts = split.emplace_back(std::vector{0, rows});
    for (int rank = 1; rank < num_ranks(); ++rank) firsts.push_back(generate.integer(0, rows));
    std::ranges::sort(firsts);
  }
  return split;
}

std::vector<Sizes> my_sizes(const Batch& batch, const Split& split) {
  std::vector<Sizes> sizes;
  sizes.reserve(batch.size());
  for (std::size_t s = 0; s < batch.size(); ++s) {
    sizes.emplace_back(batch[s].sizes().begin() + split[s][my_rank()],
                       batch[s].sizes().begin() + split[s][my_rank() + 1]);
  }
  return sizes;
}

std::vector<std::int64_t> my_unknowns(const Batch& batch, const Split& split) {
  const int rank = my_rank();
  std::vector<std::int64_t> unknowns;
  std::int64_t next = 0;
  for (std::size_t s = 0; s < batch.size(); ++s) {
    for (int i = 0; i < std::ssize(batch[s].sizes()); ++i) {
      for (int r = 0; r < batch[s].sizes()[i]; ++r, ++next) {
        if (i >= split[s][rank] && i < split[s][rank + 1]) unknowns.push_back(next);
      }
    }
  }
  return unknowns;
}

Vectors my_part(const Vectors& whole, const std::vector<std::int64_t>& unknowns) {
  Vectors part(std::ssize(unknowns), whole.columns);
  for (std::int64_t c = 0; c < part.columns; ++c) {
    for (std::int64_t r = 0; r < part.rows; ++r) part(r, c) = whole(unknowns[r], c);
  }
  return part;
}

Vectors gathered(const Vectors& part, const std::vector<std::int64_t>& unknowns, std::int64_t rows) {
  Vectors whole(rows, part.columns);
  for (std::int64_t c = 0; c < part.columns; ++c) {
    for (std::int64_t r = 0; r < part.rows; ++r) whole(unknowns[r], c) = part(r, c);
  }
  if (whole.values.empty()) return whole;
  MPI_Allreduce(MPI_IN_PLACE, whole.values.data(), 2 * static_cast<int>(whole.values.size()), MPI_UINT64_T, MPI_BOR,
                MPI_COMM_WORLD);
  return whole;
}

bool same_on_all_ranks(const std::vector<std::int64_t>& values) {
  std::vector<std::int64_t> bounds{0};
  for (const std::int64_t value : values) bounds.insert(bounds.end(), {value, ~value});
  MPI_Allreduce(MPI_IN_PLACE, bounds.data(), static_cast<int>(bounds.size()), MPI_INT64_T, MPI_MIN, MPI_COMM_WORLD);
  for (std::size_t k = 1; k < bounds.size(); k += 2) {
    if (bounds[k] != ~bounds[k + 1]) return false;
  }
  return true;
}

}  // namespace trellis::test
