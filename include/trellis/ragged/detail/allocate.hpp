// Allocates a View of values, however long.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <new>
#include <trellis/detail/view_alloc.hpp>
#include <trellis/ragged/detail/launch.hpp>
#include <type_traits>

namespace trellis::detail {

template <class T>
struct ConstructValues {
  T* values;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const { new (values + i) T(); }
};

/// View(properties, count). Kokkos constructs values such as complex numbers in one launch, so more than `most` of
/// those are constructed here.
template <class View, ViewAllocResult Properties>
View allocate_values(const Properties& properties, std::int64_t count,
                     [[maybe_unused]] std::int64_t most = most_grid_threads) {
  using T = typename View::value_type;
  const auto length = static_cast<std::size_t>(count);
  if constexpr (!SkipsInitializing<Properties> && !std::is_trivially_default_constructible_v<T> &&
                std::is_trivially_destructible_v<T>) {
    if (count > most) {
      const auto exec = instance_of<typename View::execution_space>(properties);
      const View values(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, label_of(properties)), length);
      range_for("trellis::construct_values", exec, count, ConstructValues<T>{values.data()}, most);
      if constexpr (!NamesInstance<Properties>) exec.fence("trellis::construct_values");
      return values;
    }
  }
  return View(properties, length);
}

}  // namespace trellis::detail
