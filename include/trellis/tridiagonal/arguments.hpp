#pragma once

// What the solver's calls accept, and how their arguments are checked and handed to the compiled library.

#include <Kokkos_Core.hpp>
#include <concepts>
#include <cstdint>
#include <string>
#include <type_traits>

#include <trellis/tridiagonal/access.hpp>
#include <trellis/tridiagonal/checks.hpp>
#include <trellis/tridiagonal/structure.hpp>

namespace trellis {

/// A Kokkos::View of Scalar with a row per unknown: rank 1, or rank 2 for several columns, in any layout.
template <class V, class Scalar>
concept InputVector = Kokkos::is_view_v<V> && (V::rank() == 1 || V::rank() == 2) &&
                      std::same_as<typename V::non_const_value_type, Scalar>;

template <class V, class Scalar>
concept OutputVector = InputVector<V, Scalar> && !std::is_const_v<typename V::value_type>;

namespace detail {

template <class Exec, class... Data>
inline constexpr bool reaches_all = (reaches<Exec, typename Data::memory_space> && ...);

template <class Value, class V>
VectorAccess<Value> vector_access(const V& v) {
  const auto row_stride = static_cast<std::int64_t>(v.stride(0));
  if constexpr (V::rank() == 1) {
    return {{v.data(), row_stride, 0}, 1};
  } else {
    return {{v.data(), row_stride, static_cast<std::int64_t>(v.stride(1))}, static_cast<std::int64_t>(v.extent(1))};
  }
}

template <class V>
VectorInfo vector_info(const char* name, const V& v) {
  const auto access = vector_access<typename V::const_value_type>(v);
  return {name,
          v.label(),
          reinterpret_cast<std::uintptr_t>(v.data()),
          sizeof(typename V::value_type),
          static_cast<std::int64_t>(v.extent(0)),
          access.columns,
          access.values.row_stride,
          access.values.column_stride};
}

template <class FirstSpace, class SecondSpace>
void check_same_structure(const char* call, const std::string& first_name, const Structure<FirstSpace>& first,
                          const std::string& second_name, const Structure<SecondSpace>& second) {
  if (first == second) return;
  using OnHost = Structure<Kokkos::HostSpace>;
  throw_other_structure(call, first_name, partition_of(OnHost(first)), second_name, partition_of(OnHost(second)));
}

/// Runs `work` on the default instance for `Space`, between the fences that overloads without an instance promise.
template <class Space, class Work>
auto between_fences(const char* call, const Work& work) {
  const typename Space::execution_space exec;
  Kokkos::fence(std::string(call) + ": before");
  if constexpr (std::is_void_v<decltype(work(exec))>) {
    work(exec);
    Kokkos::fence(std::string(call) + ": after");
  } else {
    auto result = work(exec);
    Kokkos::fence(std::string(call) + ": after");
    return result;
  }
}

}  // namespace detail
}  // namespace trellis
