// Reads the result of Kokkos::view_alloc. No other file uses Kokkos::Impl.
#pragma once

#include <Kokkos_Core.hpp>
#include <concepts>
#include <string>

namespace trellis::detail {

template <class T>
concept Label = std::convertible_to<const T&, std::string>;

template <class T>
concept ViewAllocResult = requires {
  T::has_label;
  T::initialize;
  requires !T::has_pointer;
};

/// What an allocating constructor takes first: a label, or the result of Kokkos::view_alloc.
template <class T>
concept AllocationProperties = Label<T> || ViewAllocResult<T>;

template <class T>
concept NamesInstance = ViewAllocResult<T> && T::has_execution_space;

template <class T>
concept NamesMemorySpace = ViewAllocResult<T> && T::has_memory_space;

template <class T>
concept SkipsInitializing = ViewAllocResult<T> && !T::initialize;

/// The type of Kokkos::WithoutInitializing.
using WithoutInitializing = std::remove_const_t<decltype(Kokkos::WithoutInitializing)>;

/// The label, empty if there is none.
template <AllocationProperties Properties>
std::string label_of([[maybe_unused]] const Properties& properties) {
  if constexpr (Label<Properties>) {
    return properties;
  } else if constexpr (Properties::has_label) {
    return Kokkos::Impl::get_property<Kokkos::Impl::LabelTag>(properties);
  } else {
    return {};
  }
}

/// The same properties under another label, in the form that view_alloc gives.
template <AllocationProperties Properties>
auto with_label([[maybe_unused]] const Properties& properties, const std::string& label) {
  if constexpr (Label<Properties>) {
    return Kokkos::view_alloc(label);
  } else {
    auto result = Kokkos::Impl::with_properties_if_unset(properties, std::string());
    Kokkos::Impl::get_property<Kokkos::Impl::LabelTag>(result) = label;
    return result;
  }
}

/// The execution space instance named, or else the default instance of `Fallback`.
template <class Fallback, AllocationProperties Properties>
auto instance_of([[maybe_unused]] const Properties& properties) {
  if constexpr (NamesInstance<Properties>) {
    return Kokkos::Impl::get_property<Kokkos::Impl::ExecutionSpaceTag>(properties);
  } else {
    return Fallback();
  }
}

}  // namespace trellis::detail
