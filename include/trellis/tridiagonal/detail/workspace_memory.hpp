#pragma once

// What a Workspace holds, on one rank or many.

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>

#include <trellis/detail/error.hpp>
#include <trellis/ragged/detail/memory.hpp>

namespace trellis::detail {

template <class Scalar, class Space>
class WorkspaceMemory {
 public:
  WorkspaceMemory() = default;

  /// Moving copies, so that the original stays whole.
  WorkspaceMemory(const WorkspaceMemory&) noexcept = default;
  WorkspaceMemory& operator=(const WorkspaceMemory&) noexcept = default;

  /// The most right-hand sides it serves.
  std::int64_t columns() const { return columns_; }

 protected:
  std::span<Scalar> values() const { return {values_.data(), values_.size()}; }

  void serve(std::int64_t count) { columns_ = count; }

  template <class Exec>
  void allocate(const Exec& exec, const char* label, std::int64_t size) {
    values_ = Kokkos::View<Scalar*, Space>(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, std::string(label)),
                                           static_cast<std::size_t>(size));
  }

  /// Keeps its memory if that is enough and no copy shares it.
  template <class Exec>
  void reallocate(const Exec& exec, const char* label, std::int64_t size) {
    if (size > 0 && (std::cmp_greater(size, values_.size()) || values_.use_count() > 1))
      allocate(exec, label, values_.size() > 0 ? static_cast<std::int64_t>(with_room(size)) : size);
  }

  template <class B>
  void check_columns(const char* call, const B& b, std::int64_t count) const {
    if (columns_ >= count) return;
    throw_invalid_argument(call, "b \"", b.label(), "\" has ", count, " columns, but the workspace was made for ",
                           columns_);
  }

 private:
  Kokkos::View<Scalar*, Space> values_;
  std::int64_t columns_ = 0;
};

}  // namespace trellis::detail
