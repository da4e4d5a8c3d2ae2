#pragma once

// Turns the scalar and the memory of a call from values into types. It is written once for one rank and for many:
// `Ranks` names the types of the C++ interface, whose calls are found by their arguments.

#include <mutex>
#include <optional>

#include "bindings/core/factors_of.hpp"
#include "bindings/core/implicit_step.hpp"
#include "bindings/core/lifetime.hpp"

namespace trellis::detail::bindings {

// Outside the class, where its members do not hide them.
template <class... Given>
Report solve_in_cpp(const Given&... given) {
  return solve(given...);
}
template <class... Given>
void multiply_in_cpp(const Given&... given) {
  multiply(given...);
}
template <class... Given>
auto backward_error_in_cpp(const Given&... given) {
  return backward_error(given...);
}

template <class Ranks>
class BatchOf final : public Batch {
 public:
  using HostStructure = typename Ranks::template Structure<Kokkos::HostSpace>;

  BatchOf(const HostStructure& structure, const BatchSizes& its_sizes, const HostBorder& border = {})
      : host_(structure, border) {
    sizes = its_sizes;
  }

  const HostStructure& structure() const { return host_.structure; }

  std::int64_t entries(int side, bool with_end_blocks) const override {
    return host_.shape(side, with_end_blocks).size();
  }

  Geometry geometry() const override { return host_geometry_of(host_.local()); }

  Report solve(Call& call, const Blocks& A, const VectorPair& b_and_x) const override {
    if (call.solve.transpose != Transpose::none) return solve_transposed(call, A, b_and_x);
    Report report;
    with_arguments(call, [&](auto& given) {
      const auto solve_with = [&](const auto& matrix) {
        given.with_vectors(sizes, b_and_x, [&](const auto& b, const auto& x) {
          report = solve_in_cpp(given.exec, matrix, b, x, call.factor);
        });
      };
      sizes.border ? solve_with(given.matrix(A)) : solve_with(given.plain_matrix(A));
    });
    return report;
  }

  std::shared_ptr<Factors> factor(Call& call, const Blocks& A, Factoring kind) const override {
    if (!Ranks::is_one && kind == Factoring::cholesky) refuse("a Cholesky factorization cannot span ranks");
    std::shared_ptr<Factors> factors;
    with_types(call, [&]<class T, class Exec>(const Tables<Ranks, typename Exec::memory_space>& tables) {
      factors = std::make_shared<FactorsOf<Ranks, T, Exec>>(call, *this, tables, A, kind);
    });
    return factors;
  }

  void multiply(Call& call, const Blocks& A, const VectorPair& x_and_b) const override {
    if (call.solve.transpose != Transpose::none) refuse("the product takes no transpose");
    check_two(x_and_b);
    with_arguments(call, [&](auto& given) {
      const auto matrix = given.matrix(A);
      given.with_vectors(sizes, x_and_b,
                         [&](const auto& x, const auto& b) { multiply_in_cpp(given.exec, matrix, x, b); });
    });
  }

  Errors backward_error(Call& call, const Blocks& A, const VectorPair& b_and_x) const override {
    Errors errors;
    with_arguments(call, [&](auto& given) {
      const auto matrix = given.matrix(A);
      const auto measure = [&](const auto& b, const auto& x) {
        errors = given.errors(backward_error_in_cpp(given.exec, matrix, b, x, call.solve));
      };
      given.with_vectors(sizes, b_and_x, measure, Staged::Role::input);
    });
    return errors;
  }

  Report implicit_step(Call& call, [[maybe_unused]] const Blocks& R, [[maybe_unused]] std::span<const double> dt,
                       [[maybe_unused]] const VectorPair& before_and_after) const override {
    if (call.scalar.is_complex) refuse("rates and populations are real, not ", call.scalar.name());
    if (sizes.border) refuse("an implicit step takes no border");
    if constexpr (Ranks::is_one) {
      Report report;
      with_arguments(call, [&](auto& given) { report = take_step(given, call, sizes, R, dt, before_and_after); });
      return report;
    } else {
      refuse("an implicit step cannot span ranks");
    }
  }

  void agree(Call& call, const std::exception_ptr& trouble) const override {
    if (!std::exchange(call.is_agreed, true)) Ranks::agree(structure(), call, trouble);
  }

 private:
  /// C++ has no one-shot call for it.
  Report solve_transposed(Call& call, const Blocks& A, const VectorPair& b_and_x) const {
    checked_vector(sizes, b_and_x.input);
    checked_vector(sizes, b_and_x.output);
    const std::shared_ptr<Factors> factors = factor(call, A, Factoring::lu);
    call.is_agreed = false;
    factors->solve(call, b_and_x);
    return factors->report();
  }

  template <class Work>
  void with_arguments(Call& call, const Work& work) const {
    with_types(call, [&]<class T, class Exec>(const Tables<Ranks, typename Exec::memory_space>& tables) {
      Arguments<Ranks, T, Exec> given(call, *this, tables, space_for<Exec>(call));
      work(given);
    });
  }

  template <class Work>
  void with_types(const Call& call, const Work& work) const {
    if (!call.on_device) return with_scalar<HostExec>(call.scalar, host_, work);
    if constexpr (is_built_for_device) {
      std::call_once(has_device_tables_, [&] { device_.emplace(host_.structure, host_.border); });
      with_scalar<DeviceSpace>(call.scalar, *device_, work);
    } else {
      throw Unavailable("the arrays are on a device, but this Trellis was built with a Kokkos for the host alone");
    }
  }

  template <class Exec, class Place, class Work>
  static void with_scalar(ScalarType scalar, const Place& tables, const Work& work) {
    if (scalar == scalar_type_of<double>) return work.template operator()<double, Exec>(tables);
#ifdef TRELLIS_DOUBLE_ONLY
    throw Unavailable(concatenate("this Trellis was built for double alone, not for ", scalar.name()));
#else
    if (!scalar.is_complex) return work.template operator()<float, Exec>(tables);
    if (scalar.real_bytes == 4) return work.template operator()<Kokkos::complex<float>, Exec>(tables);
    work.template operator()<Kokkos::complex<double>, Exec>(tables);
#endif
  }

  Tables<Ranks, Kokkos::HostSpace> host_;
  mutable std::once_flag has_device_tables_;
  mutable std::optional<Tables<Ranks, DeviceSpace::memory_space>> device_;
};

}  // namespace trellis::detail::bindings
