#pragma once

// The arrays of one call, as the C++ interface takes them.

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

  auto matrix(const Blocks& A) {
    const auto band = [&](int side, const Operand& array) {
      const bool has_ends = check_band(batch_, side, array);
      const Staged& staged = bands_.begin()[side + 1].emplace(on_, call_.scalar, array, Staged::Role::band);
      return tables_.template band<T>(staged, side, has_ends, A.row_major);
    };
    const CallersMatrix<T, Space> local{tables_.local(), band(-1, A.lower), band(0, A.diagonal), band(1, A.upper),
                                        true};
    return Ranks::matrix(tables_.structure, local);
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
    if (sizes.is_uniform) {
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
        v.data<Value>(),
        Kokkos::LayoutStride(size(axes[2].extent), size(axes[2].stride), size(axes[3].extent), size(axes[3].stride)));
  }

  Call& call_;
  const Batch& batch_;
  const Tables<Ranks, Space>& tables_;
  const KokkosInstance<Exec> on_;
  std::array<std::optional<Staged>, 3> bands_;
  std::optional<Buffer<double>> uploaded_;
};

}  // namespace trellis::detail::bindings
