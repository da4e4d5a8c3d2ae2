// Reduces the values that a function gives for every element of a ragged view to one.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <string>
#include <trellis/ragged/detail/checks.hpp>
#include <trellis/ragged/detail/traverse.hpp>
#include <trellis/ragged/detail/zip.hpp>

namespace trellis::detail {

/// The operations of a Kokkos reducer, which needs a result to be constructed from, as plain functions.
template <class Reducer>
struct ReducerSteps {
  using value_type = typename Reducer::value_type;

  KOKKOS_FORCEINLINE_FUNCTION static void init(value_type& total) { Reducer(total).init(total); }
  KOKKOS_FORCEINLINE_FUNCTION static void join(value_type& total, const value_type& value) {
    Reducer(total).join(total, value);
  }
  KOKKOS_FORCEINLINE_FUNCTION static value_type identity() {
    value_type total;
    init(total);
    return total;
  }
};

/// The operations again, as the members that Kokkos looks for in a functor.
template <class Reducer>
struct ReducingFunctor {
  using value_type = typename Reducer::value_type;
  KOKKOS_FUNCTION void init(value_type& total) const { ReducerSteps<Reducer>::init(total); }
  KOKKOS_FUNCTION void join(value_type& total, const value_type& value) const {
    ReducerSteps<Reducer>::join(total, value);
  }
};

template <class Reducer, class Source>
struct ReduceFlat : ReducingFunctor<Reducer> {
  Source source;
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t i, typename Reducer::value_type& total) const {
    ReducerSteps<Reducer>::join(total, source(i));
  }
};

/// Reduces source(block, indices) over the positions [begin, end) of a block.
template <class Reducer, class Form, class Layout, class Source>
KOKKOS_FORCEINLINE_FUNCTION typename Reducer::value_type reduce_piece(const ShapeMap<Form::ragged_rank>& shape,
                                                                      const Source& source, std::int64_t block,
                                                                      std::int64_t begin, std::int64_t end) {
  auto total = ReducerSteps<Reducer>::identity();
  for_each_index<Layout>(Form::extents(shape, block), begin, end, [&](const typename Form::Indices& index) {
    ReducerSteps<Reducer>::join(total, source(block, index));
  });
  return total;
}

template <class Reducer, class Form, class Layout, class Source>
struct ReduceAllByThread : ReducingFunctor<Reducer> {
  Spans<Form::ragged_rank> spans;
  Source source;

  KOKKOS_FUNCTION void operator()(std::int64_t span, typename Reducer::value_type& total) const {
    for_each_piece(spans, span, [&](std::int64_t block, std::int64_t begin, std::int64_t end, bool) {
      ReducerSteps<Reducer>::join(total, reduce_piece<Reducer, Form, Layout>(spans.shape, source, block, begin, end));
    });
  }
};

template <class Exec, class Reducer, class Form, class Layout, class Source>
struct ReduceAllByTeam : ReducingFunctor<Reducer> {
  Spans<Form::ragged_rank> spans;
  Source source;

  KOKKOS_FUNCTION void operator()(const typename Kokkos::TeamPolicy<Exec>::member_type& team,
                                  typename Reducer::value_type& total) const {
    for_each_window(team, spans, [&](const Window& window) {
      for (int element = team.team_rank(); element < window.size(); element += threads_of(team)) {
        const int k = window.find(element);
        const std::int64_t block = window.first.block + k;
        const auto index = indices_at<Layout>(Form::extents(spans.shape, block), window.within(k, element));
        ReducerSteps<Reducer>::join(total, source(block, index));
      }
    });
  }
};

/// Reduces source(block, indices) over `blocks`, and waits for the result.
template <class Reducer, class Exec, Worker W = best_worker<Exec>, class T, class Form, class Layout, class Source>
typename Reducer::value_type reduce_all(const std::string& label, const Exec& exec,
                                        const Blocks<T, Form, Layout>& blocks, const Source& source) {
  auto total = ReducerSteps<Reducer>::identity();
  if (blocks.size() == 0) return total;
  if constexpr (W == Worker::team && requires { exec.sycl_queue(); }) {
    // Intel's OpenCL compiler for processors gets a reduction over teams wrong if they pass a barrier.
    if (exec.sycl_queue().get_device().is_cpu())
      return reduce_all<Reducer, Exec, Worker::thread>(label, exec, blocks, source);
  }
  const auto spans = make_spans<W>(exec, blocks.shape, Form::fixed_size);
  if constexpr (W == Worker::thread) {
    Kokkos::parallel_reduce(label, IndexPolicy<Exec>(exec, 0, spans.count),
                            ReduceAllByThread<Reducer, Form, Layout, Source>{{}, spans, source}, total);
  } else {
    Kokkos::parallel_reduce(label, window_policy(exec, spans.count),
                            ReduceAllByTeam<Exec, Reducer, Form, Layout, Source>{{}, spans, source}, total);
  }
  return total;
}

/// Reduces operation(element of a, element of b) over two views of equal shape. For one operand, pass it twice.
template <class Reducer, class Exec, class A, class B, class Operation>
typename Reducer::value_type zip_reduce(const char* call, const Exec& exec, const A& a, const B& b,
                                        const Operation& operation) {
  const Region region(call);
  auto total = ReducerSteps<Reducer>::identity();
  if constexpr (same_order<A, B>) {
    if (is_dense(a) && is_dense(b)) {
      auto source = zip_flat(static_cast<typename A::const_value_type*>(a.data()), b.data(), operation);
      Kokkos::parallel_reduce(call, IndexPolicy<Exec>(exec, 0, a.size()),
                              ReduceFlat<Reducer, decltype(source)>{{}, source}, total);
      return total;
    }
  }
  if constexpr (!same_order<A, B> || !is_packed<A>) {
    total = reduce_all<Reducer>(call, exec, a.impl_const_blocks(),
                                zip_blocks(a.impl_const_blocks(), b.impl_const_blocks(), operation));
  }
  return total;
}

}  // namespace trellis::detail
