// A sparse matrix as a struct of arrays: built on the host, copied to the device in one call, and captured by value.
#include <trellis/ragged/struct.hpp>
#include <trellis/ragged/subview.hpp>
#include <trellis/ragged/vectors.hpp>

#include "check.hpp"

using Device = Kokkos::DefaultExecutionSpace::memory_space;

struct Entry {
  int column;
  double value;
};

template <class Memory>
struct Problem {
  trellis::RaggedView<Entry*, Memory> rows;
  Kokkos::View<double*, Memory> x;
  Kokkos::View<double*, Memory> y;
  double shift = 0;

  // Leaving a member out, or giving one another memory space, does not compile.
  static constexpr auto members() { return std::tuple(&Problem::rows, &Problem::x, &Problem::y, &Problem::shift); }
};

// A kernel cannot be handed the host's struct by mistake.
static_assert(std::is_same_v<Device, Kokkos::HostSpace> ||
              !std::is_convertible_v<Problem<Kokkos::HostSpace>, Problem<Device>>);

// y = (A + shift I) x
void multiply(const Problem<Device>& problem) {
  Kokkos::parallel_for(
      "multiply", Kokkos::RangePolicy(0, problem.rows.num_blocks()), KOKKOS_LAMBDA(std::int64_t row) {
        double sum = problem.shift * problem.x(row);
        for (int k = 0; k < problem.rows.extent(row, 0); ++k) {
          const Entry entry = problem.rows(row, k);
          sum += entry.value * problem.x(entry.column);
        }
        problem.y(row) = sum;
      });
}

// A struct of unmanaged views can be an element of a device View. Their owner must outlive it.
struct Part {
  trellis::RaggedView<Entry*, Device>::unmanaged_type rows;
  Kokkos::View<double*, Device, Kokkos::MemoryTraits<Kokkos::Unmanaged>> y;
};

// Adds the sum of each row to y, part by part.
void add_row_sums(const Problem<Device>& problem) {
  const Kokkos::View<Part*, Device> parts("parts", 2);
  const auto host_parts = Kokkos::create_mirror_view(parts);
  host_parts(0) = {trellis::subview(problem.rows, 0, 1), Kokkos::subview(problem.y, std::pair(0, 1))};
  host_parts(1) = {trellis::subview(problem.rows, 1, 3), Kokkos::subview(problem.y, std::pair(1, 3))};
  Kokkos::deep_copy(parts, host_parts);
  Kokkos::parallel_for(
      "add_row_sums", 2, KOKKOS_LAMBDA(int p) {
        const Part& part = parts(p);
        for (int row = 0; row < part.rows.num_blocks(); ++row) {
          for (int k = 0; k < part.rows.extent(row, 0); ++k) part.y(row) += part.rows(row, k).value;
        }
      });
}

void example() {
  Problem<Kokkos::HostSpace> host;
  host.rows = trellis::from_vectors<decltype(host.rows)>("rows", {{{0, 2.0}, {2, 1.0}}, {}, {{1, 4.0}}});
  host.x = decltype(host.x)("x", 3);
  host.y = decltype(host.y)("y", 3);
  host.shift = 10;
  for (int i = 0; i < 3; ++i) host.x(i) = i + 1;

  Problem<Device> device = trellis::create_mirror(Device(), host);
  trellis::deep_copy(device, host);
  multiply(device);
  trellis::deep_copy(host, device);
  check(host.y(0) == 15 && host.y(1) == 20 && host.y(2) == 38, "the product came back with the struct");

  add_row_sums(device);
  trellis::deep_copy(host, device);
  check(host.y(0) == 18 && host.y(1) == 20 && host.y(2) == 42, "a View of structs reached the rows");
}

int main(int argc, char** argv) { return run_example(argc, argv, example); }
