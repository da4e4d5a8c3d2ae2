// With TRELLIS_MISUSE defined, each line marked "error:" must fail to compile with that text. Without it, all compile.
#include <trellis/ragged.hpp>

namespace trellis::misuse {

using Near = Kokkos::DefaultExecutionSpace::memory_space;

#ifdef TRELLIS_MISUSE
/// Memory that no execution space reaches, so that the checks are tested in a build without a GPU too.
struct Far {
  using memory_space = Far;
  using execution_space = Kokkos::DefaultExecutionSpace;
  using device_type = Kokkos::Device<execution_space, Far>;
  using size_type = std::size_t;
  static constexpr const char* name() { return "Far"; }
};
static_assert(!std::is_constructible_v<RaggedView<int*, Far>, RaggedView<int*, Near>>);
using Narrow = short;
using Address = double*;
#else
using Far = Near;
using Narrow = double;
using Address = int;
#endif

template <class Memory>
struct Mixed {
  RaggedView<int*, Far> rows;
  static constexpr auto members() { return std::tuple(&Mixed::rows); }
};

template <class Memory>
struct Incomplete {
  int listed;
#ifdef TRELLIS_MISUSE
  Kokkos::View<int*, Memory> forgotten;
#endif
  static constexpr auto members() { return std::tuple(&Incomplete::listed); }
};

template <class Memory>
struct Repeated {
  int first;
  int second;
#ifdef TRELLIS_MISUSE
  static constexpr auto members() { return std::tuple(&Repeated::first, &Repeated::first); }
#else
  static constexpr auto members() { return std::tuple(&Repeated::first, &Repeated::second); }
#endif
};

template <class Memory>
struct Table {
  Kokkos::Array<Address, 2> entries;
  static constexpr auto members() { return std::tuple(&Table::entries); }
};

struct Anything {
  template <class... Arguments>
  KOKKOS_FUNCTION int operator()(const Arguments&...) const {
    return 0;
  }
};

void misuse(RaggedView<int*, Far>& far, RaggedView<int*>& near, const Kokkos::View<int*, Far>& far_list,
            const Kokkos::View<int*>& list, const Kokkos::View<int**>& padded, Mixed<Near>& mixed,
            Incomplete<Near>& incomplete) {
  const Kokkos::DefaultExecutionSpace exec;
  for_each_element("", exec, far, Anything());                 // error: trellis::for_each_element: the execution space
  for_each_block("", exec, far, Anything());                   // error: trellis::for_each_block: the execution space
  trellis::fill(exec, far, 1);                                 // error: trellis::fill: the execution space
  axpy(exec, 1, far, near);                                    // error: trellis::axpy: the execution space
  scale(exec, far, 1);                                         // error: trellis::scale: the execution space
  scale_blocks(exec, near, far_list);                          // error: trellis::scale_blocks: the execution space
  scale_points(exec, near, far);                               // error: trellis::scale_points: the execution space
  reduce_blocks(exec, near, far_list);                         // error: trellis::reduce_blocks: the execution space
  transform_reduce_blocks("", exec, far, list, Anything());    // error: trellis::transform_reduce_blocks: the execution
  (void)trellis::transform_reduce("", exec, far, Anything());  // error: trellis::transform_reduce: the execution
  (void)dot(exec, near, far);                                  // error: trellis::dot: the execution space
  (void)norm1(exec, far);                                      // error: trellis::norm1: the execution space
  (void)norm2(exec, far);                                      // error: trellis::norm2: the execution space
  (void)norm_inf(exec, far);                                   // error: trellis::norm_inf: the execution space
  (void)sum_of_squares(exec, far);                             // error: trellis::sum_of_squares: the execution space
  (void)compare(exec, near, far);                              // error: trellis::compare: the execution space
  inclusive_scan_blocks(exec, far, near);                      // error: trellis::inclusive_scan_blocks: the execution
  exclusive_scan_blocks(exec, near, far);                      // error: trellis::exclusive_scan_blocks: the execution
  sort_blocks(exec, far);                                      // error: trellis::sort_blocks: the execution space
  fill_buckets(exec, near, {1}, far_list);                     // error: trellis::fill_buckets: the execution space
  copy_to_padded(exec, padded, far);                           // error: trellis::copy_to_padded: the execution space
  copy_from_padded(exec, far, padded);                         // error: trellis::copy_from_padded: the execution space
  to_padded(exec, far);                                        // error: trellis::to_padded: the execution space
  export_batch(exec, far);                                     // error: trellis::export_batch: the execution space
  trellis::resize(exec, far, far.shape());                     // error: trellis::resize: the execution space
  trellis::realloc(exec, far, far.shape());                    // error: trellis::realloc: the execution space
  near = RaggedView<int*>(far_list, near.shape());   // error: wrapped values must be in the ragged view's memory
  trellis::deep_copy(exec, mixed, mixed);            // error: a struct's views must be in the struct's memory
  trellis::deep_copy(exec, incomplete, incomplete);  // error: must list every member of the struct
}

void lose_data(const RaggedView<int*>& a, const RaggedView<int**>& matrices, const Kokkos::View<Narrow*>& out,
               Repeated<Near>& repeated, Table<Near>& table) {
  const Kokkos::DefaultExecutionSpace exec;
  using Sum = Kokkos::Sum<Narrow>;
  reduce_blocks(exec, a, out);                                    // error: trellis::reduce_blocks: the results' type
  transform_reduce_blocks("", exec, a, out, Anything());          // error: transform_reduce_blocks: the results' type
  (void)trellis::transform_reduce<Sum>("", exec, a, Anything());  // error: transform_reduce: the reducer's type
  trellis::deep_copy(exec, repeated, repeated);                   // error: must not list a member twice
  trellis::deep_copy(exec, table, table);                         // error: nor an array of pointers
#ifdef TRELLIS_MISUSE
  (void)sum_of_squares(exec, matrices, {1});  // error: a ghost width for each dimension
#else
  (void)sum_of_squares(exec, matrices, {1, 1});
#endif
}

}  // namespace trellis::misuse
