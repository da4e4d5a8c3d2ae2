// Walks the listed members of two structs that differ in their memory space.
#pragma once

#include <Kokkos_Core.hpp>
#include <array>
#include <cstddef>
#include <trellis/detail/concepts.hpp>
#include <trellis/ragged/view.hpp>
#include <tuple>
#include <type_traits>
#include <utility>

namespace trellis::detail {

template <class... Arguments>
struct FirstMemorySpace {};
template <class First, class... Rest>
struct FirstMemorySpace<First, Rest...>
    : std::conditional_t<MemorySpace<First>, std::type_identity<First>, FirstMemorySpace<Rest...>> {};

template <class Struct>
struct StructTraits {};
template <template <class...> class Template, class... Arguments>
  requires((0 + ... + int{MemorySpace<Arguments>}) == 1)
struct StructTraits<Template<Arguments...>> {
  using memory_space = typename FirstMemorySpace<Arguments...>::type;
  template <class Memory>
  using in = Template<std::conditional_t<MemorySpace<Arguments>, Memory, Arguments>...>;
};

template <class Struct>
using MemoryOf = typename StructTraits<Struct>::memory_space;

template <class Struct, class Memory>
using StructIn = typename StructTraits<Struct>::template in<Memory>;

template <class T>
concept ListsMembers = requires {
  typename MemoryOf<T>;
  std::tuple_size<decltype(T::members())>::value;
};

struct AnyInitializer {
  template <class T>
  operator T() const;
};

template <class Struct, std::size_t... I>
constexpr bool takes_initializers(std::index_sequence<I...>) {
  return requires { Struct{(static_cast<void>(I), AnyInitializer())...}; };
}

/// Each entry of an array takes an initializer of its own.
template <class Member>
inline constexpr std::size_t initializers_of = 1;
template <class Entry, std::size_t N>
inline constexpr std::size_t initializers_of<Entry[N]> = N * initializers_of<Entry>;

/// Whether an aggregate has more members than it lists.
template <class Struct, class... Members, class... Owners>
constexpr bool omits_members(const std::tuple<Members Owners::*...>&) {
  constexpr std::size_t listed = (std::size_t{0} + ... + initializers_of<Members>);
  if constexpr (std::is_aggregate_v<Struct>) {
    return takes_initializers<Struct>(std::make_index_sequence<listed + 1>());
  } else {
    return false;
  }
}

template <class A, class B>
constexpr bool same_member([[maybe_unused]] A a, [[maybe_unused]] B b) {
  if constexpr (std::is_same_v<A, B>) {
    return a == b;
  } else {
    return false;
  }
}

template <class Member, class List, std::size_t... I>
constexpr int times_listed(Member member, const List& list, std::index_sequence<I...>) {
  return (0 + ... + int{same_member(member, std::get<I>(list))});
}

template <class List, std::size_t... I>
constexpr bool repeats_members([[maybe_unused]] const List& list, [[maybe_unused]] std::index_sequence<I...> indices) {
  return (0 + ... + times_listed(std::get<I>(list), list, indices)) != int{sizeof...(I)};
}

/// Whether copying the bytes of a T would carry an address into another space, as far as its type shows.
template <class T>
inline constexpr bool holds_address = std::is_pointer_v<T> || AnyView<T> || AnyRaggedView<T> || ListsMembers<T>;
template <class T, std::size_t N>
inline constexpr bool holds_address<T[N]> = holds_address<std::remove_cv_t<T>>;
template <class T, std::size_t N>
inline constexpr bool holds_address<std::array<T, N>> = holds_address<std::remove_cv_t<T>>;
template <class T, std::size_t N>
inline constexpr bool holds_address<Kokkos::Array<T, N>> = holds_address<std::remove_cv_t<T>>;

template <class Memory, class Member>
constexpr void check_member() {
  if constexpr (AnyView<Member> || AnyRaggedView<Member>) {
    static_assert(std::is_same_v<typename Member::memory_space, Memory>,
                  "trellis::deep_copy, create_mirror: a struct's views must be in the struct's memory space");
  } else if constexpr (ListsMembers<Member>) {
    static_assert(std::is_same_v<MemoryOf<Member>, Memory>,
                  "trellis::deep_copy, create_mirror: a nested struct must be in the outer struct's memory space");
  } else {
    static_assert(std::is_trivially_copyable_v<Member> && !holds_address<Member>,
                  "trellis::deep_copy, create_mirror: a member must be a View, a ragged view, a struct that lists its "
                  "members, or a trivially copyable value that is not a pointer, nor an array of pointers or views");
  }
}

template <class To, class From, class Visit>
void for_each_member(To& to, const From& from, const Visit& visit);

template <class ToMemory, class FromMemory, class To, class From, class Visit>
void visit_member(To& to, const From& from, const Visit& visit) {
  check_member<ToMemory, To>();
  check_member<FromMemory, From>();
  if constexpr (ListsMembers<To>) {
    for_each_member(to, from, visit);
  } else {
    visit(to, from);
  }
}

template <class To, class From, class Visit, std::size_t... I>
void visit_members(To& to, const From& from, const Visit& visit, std::index_sequence<I...>) {
  (visit_member<MemoryOf<To>, MemoryOf<From>>(to.*std::get<I>(To::members()), from.*std::get<I>(From::members()),
                                              visit),
   ...);
}

/// Calls visit(member of to, member of from) for every member that is not itself such a struct.
template <class To, class From, class Visit>
void for_each_member(To& to, const From& from, const Visit& visit) {
  static_assert(!omits_members<To>(To::members()),
                "trellis::deep_copy, create_mirror: members() must list every member of the struct");
  using Indices = std::make_index_sequence<std::tuple_size_v<decltype(To::members())>>;
  static_assert(!repeats_members(To::members(), Indices()),
                "trellis::deep_copy, create_mirror: members() must not list a member twice");
  visit_members(to, from, visit, Indices());
}

}  // namespace trellis::detail
