#include <Kokkos_Core.hpp>
#include <cstdio>
#include <trellis/tridiagonal.hpp>

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::DefaultExecutionSpace exec;

  // Two systems: one with blocks of 3, 5 and 2 rows, and one with two blocks of 4.
  const auto structure = trellis::make_structure(exec, std::vector<std::vector<int>>{{3, 5, 2}, {4, 4}});
  const trellis::BlockTridiagonal<double> A("A", structure);
  trellis::deep_copy(exec, A, -1.0);
  Kokkos::parallel_for(
      Kokkos::RangePolicy(exec, 0, structure.num_systems()), KOKKOS_LAMBDA(std::int64_t s) {
        for (std::int64_t i = 0; i < structure.num_block_rows(s); ++i) {
          for (int r = 0; r < structure.block_size(s, i); ++r) A.diagonal(s, i)(r, r) = 20;  // also A.lower and A.upper
        }
      });

  const auto n = static_cast<std::size_t>(structure.num_unknowns());
  const Kokkos::View<double*> ones("ones", n), b("b", n), x("x", n);
  Kokkos::deep_copy(exec, ones, 1.0);
  trellis::multiply(exec, A, ones, b);
  trellis::solve(exec, A, b, x).throw_if_failed();

  const auto answer = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), x);
  double error = 0;
  for (std::size_t k = 0; k < n; ++k) error += Kokkos::abs(answer(k) - 1);
  std::printf("%zu unknowns, error %.1e\n", n, error);
  return error < 1e-13 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
