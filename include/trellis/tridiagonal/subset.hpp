#pragma once

#include <Kokkos_Core.hpp>
#include <concepts>
#include <cstdint>

#include <trellis/detail/concepts.hpp>
#include <trellis/detail/fenced.hpp>
#include <trellis/ragged/detail/integer_list.hpp>
#include <trellis/ragged/detail/summarize.hpp>
#include <trellis/ragged/detail/table.hpp>
#include <trellis/ragged/detail/table_pool.hpp>
#include <trellis/tridiagonal/detail/active.hpp>

namespace trellis {
namespace detail {

template <class Flags>
constexpr void explain_flags() {
  static_assert(!AnyView<Flags>, "trellis: pass make_subset(exec, flags), and not the flags themselves");
}

}  // namespace detail

/// Some systems of a batch, from make_subset. It never changes, copies are shallow, and kernels can capture it.
template <detail::MemorySpace Space = Kokkos::DefaultExecutionSpace::memory_space>
class Subset {
 public:
  using memory_space = Space;

  /// Of a batch of no systems.
  Subset() = default;
  /// Moving copies, so the source stays as it was.
  Subset(const Subset&) noexcept = default;
  Subset& operator=(const Subset&) noexcept = default;

  /// How many systems are in it, and in the batch.
  KOKKOS_FUNCTION std::int64_t size() const { return size_; }
  KOKKOS_FUNCTION std::int64_t num_systems() const { return num_systems_; }

  /// For code that can reach `Space`: whether system s is in it, and its k-th system in ascending order.
  KOKKOS_FUNCTION bool contains(std::int64_t s) const { return flags()[s]; }
  KOKKOS_FUNCTION std::int64_t operator[](std::int64_t k) const { return list_[k]; }

  // The rest is for the library's own use.
  template <class Exec>
  Subset(const Exec& exec, const detail::IntegerList& flags, std::int64_t systems) : num_systems_(systems) {
    const auto bytes = static_cast<std::size_t>(systems + 2 + systems / 8) * sizeof(std::int64_t);
    const auto memory = detail::TablePool<Space>::take(exec, "trellis::Subset", bytes);
    owner_ = detail::Table::born_in<Space>(memory, bytes);
    list_ = reinterpret_cast<std::int64_t*>(memory.get());
    if constexpr (detail::is_host_space<Exec>) exec.fence("trellis::make_subset: wait for the flags");
    detail::accumulate<detail::Sums<1>>("trellis::make_subset", exec, systems + 1,
                                        impl_list{flags, systems, list_, this->flags()});
    detail::transfer<Kokkos::HostSpace, Space>(exec, &size_, list_ + systems, 1);
    exec.fence("trellis::make_subset: count the systems");
  }

  detail::Active impl_active() const {
    return size_ == num_systems_ ? detail::Active() : detail::Active{.flags = flags(), .list = list_, .listed = size_};
  }

  struct impl_list {
    detail::IntegerList given;
    std::int64_t systems;
    std::int64_t* list;
    bool* flags;

    KOKKOS_FUNCTION void operator()(std::int64_t s, detail::Sums<1>& count, bool is_final) const {
      const bool is_in = s < systems && given[s] != 0;
      if (is_final && s == systems) list[systems] = count.of[0];
      if (is_final && s < systems) flags[s] = is_in;
      if (is_final && is_in) list[count.of[0]] = s;
      count.of[0] += is_in ? 1 : 0;
    }
  };

 private:
  KOKKOS_FUNCTION bool* flags() const { return reinterpret_cast<bool*>(list_ + num_systems_ + 1); }

  detail::Table owner_;
  std::int64_t* list_ = nullptr;  // room to list every system, the count, and then a flag for each
  std::int64_t num_systems_ = 0;
  std::int64_t size_ = 0;
};

/// The systems whose entry in `flags` is not zero, in the memory of `exec`. `flags` is a View of bool or of integers,
/// in any space, which earlier work on `exec` may be filling; later changes to it have no effect. Allocates, and fences
/// the instance.
template <detail::ExecutionSpace Exec, detail::AnyView Flags>
Subset<typename Exec::memory_space> make_subset(const Exec& exec, const Flags& flags) {
  using Flag = typename Flags::non_const_value_type;
  constexpr bool is_list = std::integral<Flag> && Flags::rank() == 1;
  static_assert(is_list, "trellis::make_subset: the flags must be a View of rank 1, of bool or of integers");
  const detail::Region region("trellis::make_subset");
  detail::IntegerList list;
  if constexpr (is_list) {
    using Word = std::conditional_t<std::same_as<Flag, bool>, unsigned char, Flag>;
    list = detail::integer_list(reinterpret_cast<const Word*>(flags.data()), std::ssize(flags));
    list.strides[0] = static_cast<std::int64_t>(flags.stride(0));
  }
  const auto here = detail::list_in<typename Exec::memory_space, typename Flags::memory_space>(exec, list);
  return {exec, here.list, std::ssize(flags)};
}

/// As above, on the default execution space. Fences.
template <detail::AnyView Flags>
Subset<> make_subset(const Flags& flags) {
  return detail::fenced<Kokkos::DefaultExecutionSpace>("trellis::make_subset",
                                                       [&](const auto& exec) { return make_subset(exec, flags); });
}

}  // namespace trellis
