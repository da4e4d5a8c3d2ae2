// Particles on a periodic grid, kept in a bucket for each cell and sorted into new buckets after every step.
#include <trellis/ragged/buckets.hpp>
#include <trellis/ragged/for_each.hpp>
#include <trellis/ragged/mirror.hpp>
#include <trellis/ragged/subview.hpp>
#include <vector>

#include "check.hpp"

constexpr int nx = 12;
constexpr int ny = 9;
constexpr int count = 300;
constexpr int steps = 5;

struct Particle {
  int id;
  int x;
  int y;
};

using Buckets = trellis::RaggedView<Particle*, trellis::Outer<2>>;

KOKKOS_INLINE_FUNCTION Particle initial(int id) { return {id, id * id % nx, id % ny}; }
KOKKOS_INLINE_FUNCTION Particle moved(const Particle& p) { return {p.id, (p.x + p.id % 3) % nx, (p.y + 1) % ny}; }

// The particles that a cell must hold at the end, in order, worked out serially.
std::vector<int> expected_ids(int ix, int iy) {
  std::vector<int> ids;
  for (int id = 0; id < count; ++id) {
    Particle particle = initial(id);
    for (int step = 0; step < steps; ++step) particle = moved(particle);
    if (particle.x == ix && particle.y == iy) ids.push_back(id);
  }
  return ids;
}

template <class HostList>
std::vector<int> ids_in(const HostList& bucket) {
  std::vector<int> ids(bucket.size());
  for (std::size_t k = 0; k < ids.size(); ++k) ids[k] = bucket(k).id;
  return ids;
}

void example() {
  const Kokkos::DefaultExecutionSpace exec;
  const Kokkos::View<Particle*> particles("particles", count);
  const Kokkos::View<int* [2]> cells("cells", count);
  Kokkos::parallel_for(
      "start", Kokkos::RangePolicy(exec, 0, count), KOKKOS_LAMBDA(int id) {
        particles(id) = initial(id);
        cells(id, 0) = particles(id).x;
        cells(id, 1) = particles(id).y;
      });

  Buckets buckets;
  trellis::fill_buckets(exec, buckets, {nx, ny}, cells, particles);
  const Particle* const allocation = buckets.data();

  for (int step = 0; step < steps; ++step) {
    trellis::for_each_element(
        "move", exec, buckets, KOKKOS_LAMBDA(std::int64_t ix, std::int64_t iy, int k) {
          Particle& particle = buckets(ix, iy, k);
          particle = moved(particle);
          particles(particle.id) = particle;
          cells(particle.id, 0) = particle.x;
          cells(particle.id, 1) = particle.y;
        });
    trellis::fill_buckets(exec, buckets, {nx, ny}, cells, particles);
  }
  check(buckets.data() == allocation, "every step reused the allocation");

  const auto one = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), buckets.block(0, 5));
  check(one.size() > 0 && ids_in(one) == expected_ids(0, 5), "one bucket came back, in order");

  const auto range = trellis::subview(buckets, buckets.block_number(2, 0), buckets.block_number(4, 0));
  const auto host = trellis::create_mirror_view_and_copy(Kokkos::HostSpace(), range);
  bool right = true;
  for (int b = 0; b < host.num_blocks(); ++b)
    right = right && ids_in(host.block(b)) == expected_ids(2 + b / ny, b % ny);
  check(right && host.size() > 0, "two rows of buckets came back, some of them empty");
}

int main(int argc, char** argv) { return run_example(argc, argv, example); }
