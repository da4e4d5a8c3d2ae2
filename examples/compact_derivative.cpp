// The derivative of a periodic function by Lele's sixth-order compact scheme,
//   d_i-1 / 3 + d_i + d_i+1 / 3 = 14/9 (f_i+1 - f_i-1) / 2h + 1/9 (f_i+2 - f_i-2) / 4h.
// Four grids, each twice as fine as the last, are one periodic batch. The error must fall 2^6 times from each to the
// next.

#include <Kokkos_Core.hpp>
#include <cmath>
#include <cstdio>
#include <trellis/tridiagonal.hpp>
#include <vector>

namespace {

constexpr double period = 2 * Kokkos::numbers::pi;

KOKKOS_FUNCTION double f(double x) { return Kokkos::exp(Kokkos::sin(x)); }

std::vector<double> errors_on(const std::vector<int>& grids) {
  const Kokkos::DefaultExecutionSpace exec;
  std::vector<std::vector<int>> sizes;
  sizes.reserve(grids.size());
  for (const int points : grids) sizes.emplace_back(static_cast<std::size_t>(points), 1);

  const auto rings = trellis::make_structure(exec, sizes, trellis::Boundary::periodic);
  const trellis::BlockTridiagonal<double> A("A", rings);
  const Kokkos::View<double*> d("d", static_cast<std::size_t>(rings.num_unknowns()));
  Kokkos::parallel_for(
      "assemble", Kokkos::RangePolicy(exec, 0, rings.num_systems()), KOKKOS_LAMBDA(std::int64_t s) {
        const double h = period / static_cast<double>(rings.num_block_rows(s));
        for (std::int64_t i = 0; i < rings.num_block_rows(s); ++i) {
          A.lower(s, i)(0, 0) = 1.0 / 3;  // for i = 0, the corner that reaches the last point
          A.diagonal(s, i)(0, 0) = 1;
          A.upper(s, i)(0, 0) = 1.0 / 3;  // for the last i, the corner that reaches the first
          const double x = static_cast<double>(i) * h;
          d(rings.unknowns(s, i).first) = (28 * (f(x + h) - f(x - h)) + f(x + 2 * h) - f(x - 2 * h)) / (36 * h);
        }
      });
  trellis::solve(exec, A, d, d).throw_if_failed();

  const auto derivative = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), d);
  std::vector<double> errors;
  std::size_t unknown = 0;
  for (const int points : grids) {
    double error = 0;
    for (int i = 0; i < points; ++i) {
      const double x = i * period / points;
      error += std::abs(derivative(unknown++) - std::cos(x) * f(x)) / points;
    }
    errors.push_back(error);
  }
  return errors;
}

}  // namespace

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const std::vector<int> grids{32, 64, 128, 256};
  const std::vector<double> errors = errors_on(grids);

  std::printf("points  mean error  order\n%6d  %10.2e\n", grids[0], errors[0]);
  bool sixth_order = true;
  for (std::size_t g = 1; g < grids.size(); ++g) {
    const double order = std::log2(errors[g - 1] / errors[g]);
    std::printf("%6d  %10.2e  %5.2f\n", grids[g], errors[g], order);
    sixth_order = sixth_order && std::abs(order - 6) < 0.1;
  }
  return sixth_order ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
