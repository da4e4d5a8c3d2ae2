#pragma once

// The arrays of one call, as the C++ interface takes them.

#include <forward_list>
#include <optional>

#include <trellis/tridiagonal/grid_vector.hpp>

#include "bindings/core/batch.hpp"
#include "bindings/core/tables.hpp"
#include "runtime/memory.hpp"

namespace trellis::detail::bindings {

/// It holds any copies that the arrays need, so it must outlive the kernels.
template <class Ranks, class T, class Exec>
class Arguments {
  using Space = typename Exec::memory_space;

 public:
  Arguments(Call& call, const Batch& batch, const Tables<Ranks, Space>& tables, const Exec& its_exec)
      : exec(its_exec), call_(call), batch_(batch), tables_(tables), on_(exec) {}

  const Exec exec;

  /// For the calls that take no border.
  auto plain_matrix(const Blocks& A) {
    stage_border(A, Factoring::lu, Staged::Role::band);
    return stage_bands(A, Factoring::lu, Staged::Role::band);
  }

  /// As factors of that kind read it, or with Role::written_band write it.
  auto matrix(const Blocks& A, Factoring kind = Factoring::lu, Staged::Role role = Staged::Role::band) {
    [[maybe_unused]] const auto border = stage_border(A, kind, role);
    const auto bands = stage_bands(A, kind, role);
    if constexpr (Ranks::is_one) {
      return CallersArrow<CallersMatrix<T, Space>>{bands, tables_.border ? &tables_.border->whole : nullptr, border};
    } else {
      return bands;
    }
  }

  /// Gives the caller a matrix that was written.
  void deliver_matrix() const {
    for (const Staged& array : matrix_arrays_) array.copy_back(on_);
    on_.fence();
  }

  /// Agrees with the other ranks, and calls work(input, output).
  template <class Work>
  void with_vectors(const BatchSizes& sizes, const VectorPair& vectors, const Work& work,
                    Staged::Role second = Staged::Role::output) {
    const Operand input = checked_vector(sizes, vectors.input);
    const Operand output = checked_vector(sizes, vectors.output);
    const Staged in(on_, call_.scalar, input, Staged::Role::input);
    const Staged out(on_, call_.scalar, output, second);
    agree();
    if (sizes.has_block_vectors()) {
      work(strided<const T>(in, sizes), strided<T>(out, sizes));
    } else {
      work(flat<const T>(in), flat<T>(out));
    }
    if (second == Staged::Role::output) out.copy_back(on_);
    on_.fence();
  }

  void agree() { batch_.agree(call_, nullptr); }

  /// The values, where the kernels can read them until this ends.
  Kokkos::View<const double*, Space> uploaded(std::span<const double> values) {
    uploaded_.emplace(on_, "trellis::uploaded", std::ssize(values));
    on_.upload(uploaded_->data(), values);
    return Kokkos::View<const double*, Space>(uploaded_->data(), values.size());
  }

  /// A result of each system, on the host.
  template <class Value>
  std::vector<Value> fetched(const Kokkos::View<Value*, Space>& values) const {
    return read_back(on_, values.data(), std::ssize(values));
  }

  Errors errors(const Kokkos::View<BackwardError<RealType<T>>*, Space>& values) const {
    Errors result;
    for (const auto& error : fetched(values)) result.push_back({error.normwise, error.componentwise});
    return result;
  }

 private:
  /// Null if the call does without the array. One that is written above the diagonal gets room if it is absent.
  std::optional<Operand> in_use(const char* name, const std::optional<Operand>& array, std::int64_t entries,
                                bool is_spare, Staged::Role role) {
    if (is_spare && role == Staged::Role::band) return std::nullopt;
    if (array || entries == 0) return array;
    if (!is_spare) refuse(name, " is null or absent, but needs ", entries, " entries");
    return Operand::flat(name, spare_.emplace_front(on_, "trellis::spare_blocks", entries).data(),
                         {entries, call_.scalar.bytes()});
  }

  auto stage_bands(const Blocks& A, Factoring kind, Staged::Role role) {
    const auto band = [&](int side, const std::optional<Operand>& array) {
      if (!array) return WrappedBand<T, Space>();
      const bool has_ends = check_band(batch_, side, *array);
      return tables_.template band<T>(matrix_arrays_.emplace_front(on_, call_.scalar, *array, role), side, has_ends,
                                      A.row_major);
    };
    const std::int64_t above = A.upper ? 0 : batch_.entries(1, batch_.sizes.has_end_blocks);
    const CallersMatrix<T, Space> local{tables_.local(), band(-1, A.lower), band(0, A.diagonal),
                                        band(1, in_use("upper", A.upper, above, kind == Factoring::cholesky, role)),
                                        true};
    return Ranks::matrix(tables_.structure, local);
  }

  std::array<Band<T>, 3> stage_border(const Blocks& A, Factoring kind, Staged::Role role) {
    const BatchSizes& sizes = batch_.sizes;
    std::array<Band<T>, 3> bands{};
    for (std::size_t part = 0; part < bands.size(); ++part) {
      const auto array = in_use(border_names[part], A.border[part], sizes.border ? sizes.border->entries[part] : 0,
                                part == right_part && kind == Factoring::cholesky, role);
      if (!array) continue;
      check_border(sizes, part, *array);
      bands[part] = tables_.template border_band<T>(matrix_arrays_.emplace_front(on_, call_.scalar, *array, role), part,
                                                    A.row_major);
    }
    return bands;
  }

  template <class Value>
  static auto strided(const Staged& v, const BatchSizes& sizes) {
    using Origin = Kokkos::View<Value, Space, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;
    return GridVector<Origin>(Origin(v.data<Value>()), {{}, v.axes(), sizes.unknowns});
  }

  template <class Value>
  static auto flat(const Staged& v) {
    const Axes axes = v.axes();
    const auto size = [](std::int64_t count) { return static_cast<std::size_t>(count); };
    return Kokkos::View<Value**, Kokkos::LayoutStride, Space, Kokkos::MemoryTraits<Kokkos::Unmanaged>>(
        v.data<Value>(), Kokkos::LayoutStride(size(axes[0].extent * axes[2].extent), size(axes[2].stride),
                                              size(axes[3].extent), size(axes[3].stride)));
  }

  Call& call_;
  const Batch& batch_;
  const Tables<Ranks, Space>& tables_;
  const KokkosInstance<Exec> on_;
  std::forward_list<Buffer<T>> spare_;
  std::forward_list<Staged> matrix_arrays_;
  std::optional<Buffer<double>> uploaded_;
};

}  // namespace trellis::detail::bindings
