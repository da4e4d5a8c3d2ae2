// Reductions over each block, or over a whole ragged view. `Reducer` is a Kokkos reducer type such as
// Kokkos::Max<double>, or one written to that pattern; the default is a sum. The same input, build and thread count
// give the same bits. Values are accumulated in the result's type, which must hold each of them exactly.
#pragma once

#include <Kokkos_Core.hpp>
#include <concepts>
#include <string>
#include <trellis/detail/concepts.hpp>
#include <trellis/ragged/detail/aliasing.hpp>
#include <trellis/ragged/detail/checks.hpp>
#include <trellis/ragged/detail/reduce_all.hpp>
#include <trellis/ragged/detail/reduce_blocks.hpp>
#include <trellis/ragged/detail/scalar.hpp>
#include <trellis/ragged/view.hpp>
#include <type_traits>

namespace trellis {
namespace detail {

template <class Reducer>
concept ReducerOrDefault = std::is_void_v<Reducer> || Kokkos::is_reducer<Reducer>::value;

template <class Reducer, class Value>
using ReducerOrSum = std::conditional_t<std::is_void_v<Reducer>, Kokkos::Sum<std::remove_cvref_t<Value>>, Reducer>;

template <class Reducer, class Exec, class View, class Source, class Results>
void reduce_into(const char* call, const std::string& label, const Exec& exec, const View& view, const Source& source,
                 const Results& results) {
  using Chosen = ReducerOrSum<Reducer, typename Results::value_type>;
  static_assert(std::is_same_v<typename Results::value_type, typename Chosen::value_type>,
                "trellis::reduce_blocks: the results must be writable, and of the reducer's value type");
  const Region region(call);
  const auto list = per_block(results);
  require_entry_per_block(call, quoted_label(results), list.grid, view.shape().outer_extents());
  require_apart(call, view, results);
  reduce_each_block<Chosen>(label, exec, view.impl_const_blocks(), source, list);
}

template <class View, class Function>
using ResultOf = std::remove_cvref_t<
    std::invoke_result_t<ByLogicalIndex<View::outer_rank, Function>, std::int64_t, typename View::impl_form::Indices>>;

}  // namespace detail

/// Reduces each block's elements into its entry of `results`, a View that is flat or shaped like the grid of blocks.
/// An empty block gets the reducer's identity. Only a block large enough to be divided among threads or teams makes the
/// call allocate and fence `exec`. Throws std::invalid_argument if `results` has other extents, or overlaps the view.
template <detail::ReducerOrDefault Reducer = void, detail::ExecutionSpace Exec, AnyRaggedView View,
          detail::AnyView Results>
void reduce_blocks(const Exec& exec, const View& view, const Results& results) {
  static_assert(detail::reaches_views<Exec, View, Results>,
                "trellis::reduce_blocks: the execution space must be able to access the view and the results");
  static_assert(!detail::narrows<typename View::non_const_value_type, typename Results::non_const_value_type>(),
                "trellis::reduce_blocks: the results' type must hold every value of the element type");
  auto blocks = view.impl_const_blocks();
  detail::reduce_into<Reducer>("trellis::reduce_blocks", "trellis::reduce_blocks", exec, view,
                               detail::ElementsOf<decltype(blocks)>{blocks}, results);
}

/// The same for the values function(indices...), with the indices that for_each_element passes.
template <detail::ReducerOrDefault Reducer = void, detail::ExecutionSpace Exec, AnyRaggedView View,
          detail::AnyView Results, std::copy_constructible Function>
void transform_reduce_blocks(const std::string& label, const Exec& exec, const View& view, const Results& results,
                             const Function& function) {
  static_assert(
      detail::reaches_views<Exec, View, Results>,
      "trellis::transform_reduce_blocks: the execution space must be able to access the view and the results");
  static_assert(!detail::narrows<detail::ResultOf<View, Function>, typename Results::non_const_value_type>(),
                "trellis::transform_reduce_blocks: the results' type must hold every value of the function's type");
  detail::reduce_into<Reducer>("trellis::transform_reduce_blocks", label, exec, view,
                               detail::by_logical_index(view, function), results);
}

/// Reduces function(indices...) over all elements to one value, and fences `exec` to return it.
template <detail::ReducerOrDefault Reducer = void, detail::ExecutionSpace Exec, AnyRaggedView View,
          std::copy_constructible Function>
[[nodiscard]] auto transform_reduce(const std::string& label, const Exec& exec, const View& view,
                                    const Function& function) {
  static_assert(detail::reaches_views<Exec, View>,
                "trellis::transform_reduce: the execution space must be able to access the view");
  using Chosen = detail::ReducerOrSum<Reducer, detail::ResultOf<View, Function>>;
  static_assert(!detail::narrows<detail::ResultOf<View, Function>, typename Chosen::value_type>(),
                "trellis::transform_reduce: the reducer's type must hold every value of the function's type");
  const detail::Region region("trellis::transform_reduce");
  return detail::reduce_all<Chosen>(label, exec, view.impl_const_blocks(), detail::by_logical_index(view, function));
}

}  // namespace trellis
