// Walks the listed members of two structs that differ in their memory space.
#pragma once

#include <Kokkos_Core.hpp>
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

/// Whether an aggregate has more members than it lists. Each entry of an array takes an initializer of its own.
template <class Struct, class... Members, class... Owners>
constexpr bool omits_members(const std::tuple<Members Owners::*...>&) {
  constexpr std::size_t listed =
      (std::size_t{0} + ... + (sizeof(Members) / sizeof(std::remove_all_extents_t<Members>)));
  if constexpr (std::is_aggregate_v<Struct>) {
    return takes_initializers<Struct>(std::make_index_sequence<listed + 1>());
  } else {
    return false;
  }
}

template <class Memory, class Member>
constexpr void check_member() {
  if constexpr (AnyView<Member> || AnyRaggedView<Member>) {
    static_assert(std::is_same_v<typename Member::memory_space, Memory>,
                  "trellis::deep_copy, create_mirror: a struct's views must be in the struct's memory space");
  } else if constexpr (ListsMembers<Member>) {
    static_assert(std::is_same_v<MemoryOf<Member>, Memory>,
                  "trellis::deep_copy, create_mirror: a nested struct must be in the outer struct's memory space");
  } else {
    static_assert(std::is_trivially_copyable_v<Member> && !std::is_pointer_v<std::remove_all_extents_t<Member>>,
                  "trellis::deep_copy, create_mirror: a member must be a View, a ragged view, a struct that lists its "
                  "members, or a trivially copyable value that is not a pointer");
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
  visit_members(to, from, visit, std::make_index_sequence<std::tuple_size_v<decltype(To::members())>>());
}

}  // namespace trellis::detail
