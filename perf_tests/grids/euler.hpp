#pragma once

// The lines of a compact upwind scheme for the Euler equations, in characteristic variables. Row r of each block is a
// weight times left eigenvector r of the flux's Jacobian, so the diagonal blocks have zeros on their diagonals. The
// weights are those of CRWENO5 (Ghosh and Baeder, 2012), perturbed as its limiter does.

#include <array>
#include <cmath>
#include <cstddef>

namespace trellis::bench {

/// For n = 3, 4 or 5 variables, at block row i of `rows` on a line at `across`, which runs from 0 to 1.
inline double euler_entry(int n, int side, int r, int c, int i, int rows, double across) {
  if (i == 0 || i == rows - 1) return side == 0 && r == c ? 1 : 0;
  // A vortex in a uniform stream.
  const double x = 10.0 * i / rows - 5;
  const double y = 10 * across - 5;
  const double swirl = 0.4 * std::exp((1 - x * x - y * y) / 2);
  const std::array<double, 3> velocity{0.5 - swirl * y, n > 3 ? swirl * x : 0, n > 4 ? 0.1 + swirl : 0};
  const auto along = [&](int k) { return velocity.at(static_cast<std::size_t>(k)); };
  const double sound = std::sqrt(1.4 - 0.2 * swirl * swirl);
  const double scale = 0.4 / (sound * sound);
  const double kinetic = (along(0) * along(0) + along(1) * along(1) + along(2) * along(2)) / 2;

  // The derivatives of the pressure over the square of the speed of sound, and of a velocity times the density.
  const double pressure = scale * (c == 0 ? kinetic : c == n - 1 ? 1 : -along(c - 1));
  const auto momentum = [&](int k) { return c == 0 ? -along(k) : c == k + 1 ? 1.0 : 0.0; };
  // The two sound waves and the entropy wave, and then the shear waves.
  const double eigenvector = r == 1  ? (c == 0 ? 1 : 0) - pressure
                             : r < 3 ? (pressure + (r - 1) * momentum(0) / sound) / 2
                                     : momentum(r - 2);
  const double limiter = 0.05 * std::sin(3.0 * i + 5 * r + 7 * y);
  return eigenvector * (side < 0 ? 0.3 + limiter : side == 0 ? 0.6 : 0.1 - limiter);
}

}  // namespace trellis::bench
