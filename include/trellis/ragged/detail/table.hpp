// Owns a table in some memory space, in a way that kernels can capture.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <trellis/detail/table_state.hpp>
#include <trellis/ragged/detail/memory.hpp>
#include <utility>

namespace trellis::detail {

inline constexpr const char* table_label = "trellis::Shape::table";

class Table {
 public:
  Table() = default;

  /// For bytes in `Memory` that are complete. The host gets its copy when it first asks.
  template <class Memory>
  static Table born_in(const SharedBytes& entries, std::size_t bytes, std::uint64_t fingerprint = 0) {
    if constexpr (is_host_space<Memory>) {
      return {table_label, {entries, bytes, std::make_shared<HostCopy>(entries), fingerprint}};
    } else {
      return {table_label,
              {entries, bytes, std::make_shared<HostCopy>(entries.get(), bytes, fetch<Memory>), fingerprint}};
    }
  }

  /// The same entries in `Memory`, by way of the host's copy, which they share. A device gets them on `exec`.
  template <class Memory, class Exec>
  Table copied_to([[maybe_unused]] const Exec& exec, const std::string& label = table_label) const {
    TableState copy = *state();
    copy.entries = copy.host->shared();
    if constexpr (!is_host_space<Memory>) {
      const auto there = shared_bytes(allocate_bytes<Memory>(exec, label, copy.bytes));
      if constexpr (host_reaches<Memory>) {
        std::copy_n(copy.entries.get(), copy.bytes, there.get());  // Kernels on the host may read it at once.
      } else {
        transfer<Memory, Kokkos::HostSpace>(exec, there.get(), copy.entries.get(),
                                            static_cast<std::int64_t>(copy.bytes));
      }
      copy.entries = there;
    }
    return {label, std::move(copy)};
  }

  /// Shares `filled`, takes its label, and copies it to `Memory` on `exec`.
  template <class Memory, class Exec>
  static Table from_host(const Exec& exec, const Bytes<Kokkos::HostSpace>& filled) {
    const SharedBytes entries = shared_bytes(filled);
    const Table on_host(filled.label(), {entries, filled.size(), std::make_shared<HostCopy>(entries)});
    return is_host_space<Memory> ? on_host : on_host.copied_to<Memory>(exec, filled.label());
  }

  /// Null if there is no table.
  const TableState* state() const { return state_.data(); }
  std::string label() const { return state_.label(); }
  int use_count() const { return state_.use_count(); }

  template <class T>
  const T* entries() const {
    return reinterpret_cast<const T*>(state()->entries.get());
  }

 private:
  Table(const std::string& label, TableState state) : state_(make_host_shared<TableState>(label)) {
    state_() = std::move(state);
  }

  template <class Memory>
  static void fetch(std::byte* to, const std::byte* from, std::size_t bytes) {
    // A global fence would never end if the query comes from a kernel on the host.
    if constexpr (is_host_space<typename Memory::execution_space> && host_reaches<Memory>) {
      std::copy_n(from, bytes, to);
    } else {
      const typename Memory::execution_space exec;
      transfer<Kokkos::HostSpace, Memory>(exec, to, from, static_cast<std::int64_t>(bytes));
      exec.fence("trellis::Shape: copy the table to the host");
    }
  }

  HostShared<TableState> state_;
};

}  // namespace trellis::detail
