// Solves 4 x = 2 through the installed package.
#include <trellis/tridiagonal.hpp>

#include <exception>
#include <iostream>

namespace {

bool solves_one_equation() {
  const Kokkos::DefaultExecutionSpace exec;
  const trellis::BlockTridiagonal<double> A("A", trellis::make_uniform_structure(exec, 1, 1, 1));
  const auto host_A = trellis::create_mirror_view(A);
  host_A.diagonal(0, 0)(0, 0) = 4.0;
  trellis::deep_copy(A, host_A);

  const Kokkos::View<double*> b("b", 1), x("x", 1);
  Kokkos::deep_copy(b, 2.0);
  trellis::solve(exec, A, b, x).throw_if_failed();
  return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), x)(0) == 0.5;
}

}  // namespace

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return solves_one_equation() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
