#include "bindings/core/staging.hpp"

#include <algorithm>
#include <cstdlib>
#include <new>

#include "api/overlap.hpp"
#include "runtime/for_each.hpp"
#include "runtime/memory.hpp"

namespace trellis::detail::bindings {
namespace {

constexpr const char* label = "trellis::staged_array";
constexpr int rank = std::tuple_size_v<Axes>;

/// The axes of a copy, from the one that runs fastest: column-major blocks, or one column after another.
using Order = std::array<std::size_t, rank>;
constexpr Order block_order{2, 3, 1, 0, 4};
constexpr Order vector_order{2, 1, 0, 4, 3};

/// An axis that repeats one element is copied once.
std::int64_t distinct(const Axis& axis) { return axis.stride == 0 ? 1 : axis.extent; }

template <int Bytes>
struct CopyElements {
  struct Element {
    unsigned char bytes[std::size_t{Bytes}];
  };

  std::byte* to;
  const std::byte* from;
  std::int64_t extents[rank];
  std::int64_t to_strides[rank];
  std::int64_t from_strides[rank];

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    std::byte* target = to;
    const std::byte* source = from;
    for (int k = 0; item > 0; item /= extents[k++]) {
      target += item % extents[k] * to_strides[k];
      source += item % extents[k] * from_strides[k];
    }
    *reinterpret_cast<Element*>(target) = *reinterpret_cast<const Element*>(source);
  }
};

template <int Bytes>
void copy_as(const Instance& on, const Operand& to, const Operand& from, const Order& order) {
  CopyElements<Bytes> kernel{to.data, from.data, {}, {}, {}};
  std::int64_t count = 1;
  int used = 0;
  for (const std::size_t k : order) {
    if (distinct(to.axes[k]) == 1) continue;
    count *= kernel.extents[used] = to.axes[k].extent;
    kernel.to_strides[used] = to.axes[k].stride;
    kernel.from_strides[used++] = from.axes[k].stride;
  }
  for_each(on, label, count, kernel);
}

void copy(const Instance& on, std::int64_t bytes, const Operand& to, const Operand& from, const Order& order) {
  (bytes == 4 ? copy_as<4> : bytes == 8 ? copy_as<8> : copy_as<16>)(on, to, from, order);
}

/// An axis of one element may have any stride. It gets the one that it would have without gaps.
void settle_short_axes(Axes& axes, std::int64_t bytes, const Order& order) {
  for (const std::size_t k : order) {
    if (axes[k].extent <= 1) axes[k].stride = bytes;
    bytes = std::max<std::int64_t>(axes[k].extent, 1) * std::abs(axes[k].stride);
  }
}

bool is_fit(const Operand& array, std::int64_t bytes, bool needs_no_gaps) {
  return reinterpret_cast<std::uintptr_t>(array.data) % static_cast<std::uintptr_t>(bytes) == 0 &&
         std::ranges::all_of(array.axes, [&](Axis axis) { return axis.stride >= 0 && axis.stride % bytes == 0; }) &&
         (!needs_no_gaps || array.axes[2].stride == bytes) &&
         (!array.is_by_system || array.axes[0].stride == array.axes[2].extent * array.axes[2].stride);
}

void check_distinct(Operand array) {
  for (Axis& axis : array.axes) axis.stride = std::abs(axis.stride);
  if (std::ranges::any_of(array.axes, [](Axis axis) { return distinct(axis) < axis.extent; }) || may_repeat(array.axes))
    refuse(array.name, " has strides that make its own elements overlap");
}

}  // namespace

Staged::Staged(const Instance& on, ScalarType scalar, const Operand& array, Role role)
    : value_bytes_(scalar.bytes()), callers_(array), here_(array) {
  if (array.is_empty()) {
    for (Axis& axis : here_.axes) axis.stride = 0;
    return;
  }
  if (role == Role::written_band) check_distinct(array);
  const bool is_band = role == Role::band || role == Role::written_band;
  const Order& order = is_band ? block_order : vector_order;
  const bool needs_no_gaps = is_band && array.is_flat;
  settle_short_axes(here_.axes, value_bytes_, order);
  if (is_fit(here_, value_bytes_, needs_no_gaps)) return;
  if (role == Role::output) check_distinct(array);

  std::int64_t bytes = value_bytes_;
  for (const std::size_t k : order) {
    Axis& axis = here_.axes[k];
    if (axis.stride != 0 || needs_no_gaps || array.is_by_system) axis.stride = bytes;
    if (__builtin_mul_overflow(bytes, distinct(axis), &bytes) || std::cmp_greater(bytes, most_bytes))
      throw std::bad_alloc();
  }
  copy_ = on.allocate(label, static_cast<std::size_t>(bytes));
  here_.data = copy_.data.get();
  copy(on, value_bytes_, here_, callers_, order);
}

Axes Staged::axes() const {
  Axes axes = here_.axes;
  for (Axis& axis : axes) axis.stride /= value_bytes_;
  return axes;
}

void Staged::copy_back(const Instance& on) const {
  if (copy_.size > 0) copy(on, value_bytes_, callers_, here_, vector_order);
}

}  // namespace trellis::detail::bindings
