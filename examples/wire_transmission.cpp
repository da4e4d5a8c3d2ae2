// Electrons in a wire of varying width, on a square lattice with hopping -1, between two endless leads.
// Each slice of the wire is a block row, and each energy is a system: A = E - H - S, where the self-energies S stand
// for the leads. The Green's function G = inverse(A) in the first slice gives the reflection, and so the transmission.
//
// Two answers are known. A straight wire transmits each of its open modes. And a wire transmits as much from the left
// as from the right, though its leads differ, and no more than either lead has open modes.

#include <Kokkos_Core.hpp>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <vector>

#include <trellis/tridiagonal.hpp>

namespace {

using Complex = Kokkos::complex<double>;

constexpr int energies = 24;

KOKKOS_FUNCTION double energy(std::int64_t s) { return -3.8 + 0.11 * static_cast<double>(s); }

// An endless lead of some width, at energy E.
struct Lead {
  int width;
  double E;

  KOKKOS_FUNCTION double angle(int m) const { return Kokkos::numbers::pi * (m + 1) / (width + 1); }
  KOKKOS_FUNCTION double mode(int m, int y) const {
    return Kokkos::sqrt(2.0 / (width + 1)) * Kokkos::sin(angle(m) * (y + 1));
  }

  // -exp(i k) for the wave that leaves or decays. It is real unless the mode is open.
  KOKKOS_FUNCTION Complex self_energy(int m) const {
    const double half = E / 2 + Kokkos::cos(angle(m));
    const double root = Kokkos::sqrt(Kokkos::abs(1 - half * half));
    return half * half < 1 ? Complex(half, -root) : Complex(half - Kokkos::copysign(root, half));
  }
  KOKKOS_FUNCTION double velocity(int m) const { return -2 * self_energy(m).imag(); }

  int open_modes() const {
    int count = 0;
    for (int m = 0; m < width; ++m) count += velocity(m) > 0 ? 1 : 0;
    return count;
  }
};

// The slices share their lower edge.
void assemble(const Kokkos::DefaultExecutionSpace& exec, const trellis::BlockTridiagonal<Complex>& A) {
  Kokkos::parallel_for(
      "assemble", Kokkos::RangePolicy(exec, 0, energies), KOKKOS_LAMBDA(std::int64_t s) {
        const std::int64_t slices = A.structure().num_block_rows(s);
        for (std::int64_t i = 0; i < slices; ++i) {
          const auto D = A.diagonal(s, i);
          const Lead lead{D.extent_int(0), energy(s)};
          for (int y = 0; y < lead.width; ++y) {
            D(y, y) = energy(s);
            if (y > 0) D(y, y - 1) = D(y - 1, y) = 1;
            if (y < A.lower(s, i).extent_int(1)) A.lower(s, i)(y, y) = A.upper(s, i - 1)(y, y) = 1;
          }
          if (i > 0 && i + 1 < slices) continue;
          for (int m = 0; m < lead.width; ++m) {
            for (int y = 0; y < lead.width; ++y) {
              for (int z = 0; z < lead.width; ++z) D(y, z) -= lead.mode(m, y) * lead.self_energy(m) * lead.mode(m, z);
            }
          }
        }
      });
}

// What the end slice does not reflect. By Fisher and Lee, mode n returns as m with amplitude i sqrt(v_m v_n) G_mn -
// d_mn.
template <class Block>
double transmission(const Lead& lead, const Block& G) {
  double passed = lead.open_modes();
  for (int m = 0; m < lead.width; ++m) {
    for (int n = 0; n < lead.width; ++n) {
      const double velocities = lead.velocity(m) * lead.velocity(n);
      if (velocities == 0) continue;
      Complex between = 0;
      for (int y = 0; y < lead.width; ++y) {
        for (int z = 0; z < lead.width; ++z) between += lead.mode(m, y) * G(y, z) * lead.mode(n, z);
      }
      passed -= std::pow(Kokkos::abs(Complex(0, std::sqrt(velocities)) * between - (m == n ? 1.0 : 0.0)), 2);
    }
  }
  return passed;
}

struct Transmission {
  double from_left;
  double from_right;
};

std::vector<Transmission> transmit(const Kokkos::DefaultExecutionSpace& exec, const std::vector<int>& widths) {
  const auto structure = trellis::make_structure(exec, std::vector(energies, widths));
  const trellis::BlockTridiagonal<Complex> A("A", structure);
  assemble(exec, A);

  const auto lu = trellis::factor(exec, A);
  lu.report().throw_if_failed();
  lu.selected_inverse(exec, A);  // The blocks of the Green's function take the place of A's.

  const auto G = trellis::create_mirror_view_and_copy(Kokkos::HostSpace(), A);
  std::vector<Transmission> all;
  all.reserve(energies);
  for (int s = 0; s < energies; ++s) {
    all.push_back({transmission({widths.front(), energy(s)}, G.diagonal(s, 0)),
                   transmission({widths.back(), energy(s)}, G.diagonal(s, std::ssize(widths) - 1))});
  }
  return all;
}

}  // namespace

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::DefaultExecutionSpace exec;
  constexpr double tolerance = 1e-10;

  const std::vector<int> widths{12, 12, 11, 10, 9, 8, 7, 6, 5, 5, 4, 4, 4, 4, 4, 4, 5, 5, 6, 7, 8, 9, 9};
  const auto straight = transmit(exec, std::vector(widths.size(), widths.front()));
  const auto narrowed = transmit(exec, widths);

  bool right = true;
  std::printf("energy  straight  narrowed\n");
  for (std::size_t s = 0; s < energies; ++s) {
    const double E = energy(static_cast<std::int64_t>(s));
    const auto [from_left, from_right] = narrowed[s];
    std::printf("%6.2f  %8.4f  %8.4f\n", E, straight[s].from_left, from_left);
    right = right && std::abs(straight[s].from_left - Lead{widths.front(), E}.open_modes()) <= tolerance &&
            std::abs(from_left - from_right) <= tolerance && from_left >= -tolerance &&
            from_left <= Lead{widths.back(), E}.open_modes() + tolerance;
  }
  std::printf("The known answers %s to %.0e.\n", right ? "hold" : "DO NOT hold", tolerance);
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "trellis-wire-transmission: %s\n", error.what());
  return 1;
}
