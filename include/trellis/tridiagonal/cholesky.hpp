#pragma once

#include <Kokkos_Core.hpp>

#include <trellis/tridiagonal/factorization.hpp>

namespace trellis {

/// The factors A = L L^H of a batch of positive definite matrices, from trellis::cholesky. It has every call of a
/// Factorization. Those that take a matrix read only what is on and below its diagonal.
template <SolverScalar Scalar, detail::MemorySpace Space = Kokkos::DefaultExecutionSpace::memory_space>
class Cholesky : public Factorization<Scalar, Space> {
 public:
  using typename Factorization<Scalar, Space>::workspace_type;

  /// Holds no factors until one is assigned to it. It can be moved, and not copied.
  Cholesky() : Factorization<Scalar, Space>(detail::cholesky_names) {}

  /// The same as trellis::cholesky.
  template <detail::ExecutionSpace Exec, detail::MatrixOf<Scalar> Matrix>
  Cholesky(const Exec& exec, const Matrix& A, const FactorOptions& options = {}) : Cholesky() {
    this->start(exec, A, options);
  }

  /// x = inverse(L^H) z, which for a standard normal z is a sample with covariance inverse(A). If `is_partitioned()`, L
  /// is the factor in that order of elimination. Otherwise it is like `solve`: x may be z.
  template <detail::ExecutionSpace Exec, InputVector<Scalar> Z, OutputVector<Scalar> X>
  void solve_factor(const Exec& exec, const Z& z, const X& x, const workspace_type& work) const {
    this->substitute(factor_call, exec, z, x, nullptr, &work, {}, true);
  }

  /// As above, with a workspace of its own, which it may have to allocate.
  template <detail::ExecutionSpace Exec, InputVector<Scalar> Z, OutputVector<Scalar> X>
  void solve_factor(const Exec& exec, const Z& z, const X& x) const {
    this->substitute(factor_call, exec, z, x, nullptr, nullptr, {}, true);
  }

  template <InputVector<Scalar> Z, OutputVector<Scalar> X>
  void solve_factor(const Z& z, const X& x) const {
    detail::fenced<Space>(factor_call, [&](const auto& exec) { solve_factor(exec, z, x); });
  }

 private:
  static constexpr const char* factor_call = "trellis::Cholesky::solve_factor";
};

template <detail::ExecutionSpace Exec, detail::AnyMatrix Matrix>
Cholesky(const Exec&, const Matrix&, const FactorOptions& = {})
    -> Cholesky<typename Matrix::value_type, typename Exec::memory_space>;

/// Factors every system of a HermitianBlockTridiagonal, a BlockTridiagonal or a Bordered on `exec`, into its memory
/// space. Allocates, and fences the instance. A system that is not positive definite does not throw: see `report`. It
/// needs neither pivots nor equilibration, and ignores those options. Throws std::invalid_argument for a periodic
/// structure and for Precision::single.
template <detail::ExecutionSpace Exec, detail::AnyMatrix Matrix>
[[nodiscard]] Cholesky<typename Matrix::value_type, typename Exec::memory_space> cholesky(
    const Exec& exec, const Matrix& A, const FactorOptions& options = {}) {
  return {exec, A, options};
}

template <detail::ExecutionSpace Exec, class Other>
  requires(!detail::AnyMatrix<Other>)
void cholesky(const Exec& /*exec*/, const Other& /*A*/, const FactorOptions& /*options*/ = {}) {
  static_assert(detail::AnyMatrix<Other>,
                "trellis::cholesky: it takes a HermitianBlockTridiagonal, a BlockTridiagonal or a Bordered, and cannot "
                "span ranks");
}

/// As above, between global fences.
template <detail::AnyMatrix Matrix>
[[nodiscard]] auto cholesky(const Matrix& A, const FactorOptions& options = {}) {
  return detail::fenced<typename Matrix::memory_space>("trellis::cholesky",
                                                       [&](const auto& exec) { return cholesky(exec, A, options); });
}

}  // namespace trellis
