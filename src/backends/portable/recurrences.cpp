// The dense steps for any execution space, with a member of a crew for each entry or row.

#include "backends/portable/by_steps.hpp"
#include "backends/portable/kernels.hpp"
#include "runtime/for_each_crew.hpp"
#include "runtime/memory.hpp"

namespace trellis::detail::portable {
namespace {

template <class Crew, class T>
struct CrewSteps {
  static constexpr bool fetches_to_write = false;

  const Crew& crew;

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_place(int rows, int columns, const Body& body) const {
    in_kernel::for_each_place(crew, rows, columns,
                              [&](std::int64_t r, std::int64_t c) { body(static_cast<int>(r), static_cast<int>(c)); });
    crew.sync();
  }

  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION unsigned greatest(int count, const Value& value) const {
    return crew.template greatest<unsigned>(count, value);
  }

  KOKKOS_FUNCTION void expect(const T* /*first*/, std::int64_t /*count*/) const {}
  KOKKOS_FUNCTION void expect_to_write(const T* /*first*/, std::int64_t /*count*/) const {}

  KOKKOS_FUNCTION void copy(const Block<T>& to, const Input<T>& from, int rows, int columns) const {
    subtract(to, from, {}, {}, {rows, columns, 0});
  }

  __attribute__((noinline)) KOKKOS_FUNCTION void subtract(const Block<T>& out, const Input<T>& from,
                                                          const Input<T>& left, const Input<T>& right,
                                                          const Extents& extents) const {
    for_each_place(extents.rows, extents.columns, [&](int r, int c) {
      if (extents.is_lower && r < c) return;
      T sum{};
      for (int k = 0; k < extents.depth; ++k) sum = minus_product(sum, left(r, k), right(k, c));
      out(r, c) = from.data != nullptr ? from(r, c) + sum : sum;
    });
  }

  __attribute__((noinline)) KOKKOS_FUNCTION void divide(const Block<T>& X, const Input<T>& triangle, Divisor kind,
                                                        int rows, int n) const {
    if (n == 0) return;
    const Block<T> Y = is_lower(kind) ? reversed_columns(X, n) : X;
    const Input<T> U = is_lower(kind) ? triangle.reversed(n) : triangle;
    for_each_place(rows, 1, [&](int r, int /*c*/) {
      for (int c = 0; c < n; ++c) {
        T sum = Y(r, c);
        for (int k = 0; k < c; ++k) sum = minus_product(sum, Y(r, k), U(k, c));
        Y(r, c) = kind == Divisor::unit_lower ? sum : detail::divide(sum, U(c, c));
      }
    });
  }

  KOKKOS_FUNCTION void factor(const CholeskyPanel<T>& panel) const {
    const Block<T> L = panel.diagonal();
    for (int c = 0; c < panel.n; ++c) {
      subtract(L.from(c, c), L.from(c, c), L.from(c, 0), adjoint_of(L.from(c, 0)), {panel.rows() - c, 1, c});
      const RealOf<T> root = root_of_pivot(real_part(L(c, c)));
      crew.sync();
      for_each_place(panel.rows() - c, 1,
                     [&](int r, int /*c*/) { L(c + r, c) = r == 0 ? from_real<T>(root) : L(c + r, c) * (1 / root); });
    }
  }
};

template <class T, class Kernel>
struct WithCrew {
  Kernel kernel;

  template <class Crew>
  KOKKOS_FUNCTION void operator()(const Crew& crew, std::int64_t item, std::byte* scratch) const {
    CrewSteps<Crew, T> steps{crew};
    kernel(steps, item, reinterpret_cast<T*>(scratch));
  }
};

template <class T>
struct CrewRunner {
  static int sweep_group(std::int64_t /*columns*/) { return 16; }

  template <class Kernel>
  static void run(const Instance& on, const char* label, const Items& items, const Kernel& kernel) {
    constexpr std::int64_t line = 64;
    const std::int64_t bytes = items.scratch_values(items.largest_block) * std::int64_t{sizeof(T)};
    const Crews crews{items.count(), items.largest_block, (bytes + line - 1) / line * line};
    const Buffer<std::byte> memory(on, label, crews.memory(on));
    for_each_crew(on, label, crews, WithCrew<T, Kernel>{kernel}, memory);
    if (!memory.empty()) on.fence();
  }
};

}  // namespace

template <class T>
const Recurrences<T>& crew_recurrences() {
  static const BySteps<T, CrewRunner<T>> all;
  return all;
}

TRELLIS_INSTANTIATE_FUNCTION(crew_recurrences)

}  // namespace trellis::detail::portable
