// Smooths a batch of tracks. Each has a position and a velocity at every time, and noisy readings of the position.
// Given all readings, the states are Gaussian with a block-tridiagonal precision matrix: their means are its solve, and
// their covariances are its selected inverse. The answer is checked against Rauch, Tung and Striebel's recursions.

#include <Kokkos_Core.hpp>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <vector>

#include <trellis/tridiagonal.hpp>

namespace {

constexpr int tracks = 16;
constexpr int times = 200;

// A step is x' = F x + noise, with F = [1 1; 0 1]. The first state has mean zero and unit covariance.
constexpr double position_noise = 0.01;  // These three are variances.
constexpr double velocity_noise = 0.04;
constexpr double reading_noise = 0.25;

KOKKOS_FUNCTION double reading(std::int64_t track, std::int64_t time) {
  const auto t = static_cast<double>(time);
  return 5 * Kokkos::sin(0.05 * t + static_cast<double>(track)) + 0.7 * Kokkos::sin(t * t);
}

// With W the precision of a step's noise, the lower blocks are -W F, and a step adds W and F^T W F to the diagonal.
void assemble(const Kokkos::DefaultExecutionSpace& exec, const trellis::HermitianBlockTridiagonal<double>& H,
              const Kokkos::View<double*>& b) {
  Kokkos::parallel_for(
      "assemble", Kokkos::RangePolicy(exec, 0, tracks * times), KOKKOS_LAMBDA(std::int64_t k) {
        const std::int64_t s = k / times;
        const std::int64_t i = k % times;
        const double p = 1 / position_noise;
        const double v = 1 / velocity_noise;
        const double has_next = i + 1 < times ? 1 : 0;
        const auto D = H.diagonal(s, i);  // Only its lower triangle is read.
        D(0, 0) = (i > 0 ? p : 1) + has_next * p + 1 / reading_noise;
        D(1, 0) = has_next * p;
        D(1, 1) = (i > 0 ? v : 1) + has_next * (p + v);
        if (i > 0) {
          H.lower(s, i)(0, 0) = H.lower(s, i)(0, 1) = -p;
          H.lower(s, i)(1, 1) = -v;
        }
        b(2 * k) = reading(s, i) / reading_noise;
      });
}

// The reference works with 2 by 2 matrices. A mean is a first column.
using Small = std::array<double, 4>;

Small operator*(const Small& a, const Small& b) {
  return {a[0] * b[0] + a[1] * b[2], a[0] * b[1] + a[1] * b[3], a[2] * b[0] + a[3] * b[2], a[2] * b[1] + a[3] * b[3]};
}
Small operator+(const Small& a, const Small& b) { return {a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]}; }
Small operator-(const Small& a, const Small& b) { return {a[0] - b[0], a[1] - b[1], a[2] - b[2], a[3] - b[3]}; }
Small transpose(const Small& a) { return {a[0], a[2], a[1], a[3]}; }
Small inverse(const Small& a) {
  const double determinant = a[0] * a[3] - a[1] * a[2];
  return {a[3] / determinant, -a[1] / determinant, -a[2] / determinant, a[0] / determinant};
}

struct State {
  Small mean;
  Small covariance;
};

std::vector<State> filter_and_smooth(int track) {
  const Small F{1, 1, 0, 1};
  const auto predict = [&](const State& x) {
    return State{F * x.mean, F * x.covariance * transpose(F) + Small{position_noise, 0, 0, velocity_noise}};
  };
  std::vector<State> states;
  for (int i = 0; i < times; ++i) {
    const auto [mean, P] = i > 0 ? predict(states.back()) : State{{}, {1, 0, 0, 1}};
    const Small gain = P * Small{1 / (P[0] + reading_noise), 0, 0, 0};
    states.push_back({mean + gain * (Small{reading(track, i), 0, 0, 0} - mean), P - gain * P});
  }
  for (std::size_t i = times - 1; i-- > 0;) {
    const State guess = predict(states[i]);
    const Small gain = states[i].covariance * transpose(F) * inverse(guess.covariance);
    states[i] = {states[i].mean + gain * (states[i + 1].mean - guess.mean),
                 states[i].covariance + gain * (states[i + 1].covariance - guess.covariance) * transpose(gain)};
  }
  return states;
}

}  // namespace

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::DefaultExecutionSpace exec;
  constexpr double tolerance = 1e-11;

  const auto structure = trellis::make_uniform_structure(exec, tracks, times, 2);
  const trellis::HermitianBlockTridiagonal<double> H("H", structure);
  const Kokkos::View<double*> x("x", static_cast<std::size_t>(structure.num_unknowns()));
  assemble(exec, H, x);

  const trellis::Cholesky<double> ch = trellis::cholesky(exec, H);
  ch.report().throw_if_failed();
  ch.solve(exec, x, x);  // The means.
  const trellis::BlockTridiagonal<double> G("G", structure);
  ch.selected_inverse(exec, G);  // G.diagonal(s, i) is the covariance of state i, and G.lower(s, i) that with i - 1.

  const auto means = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), x);
  const auto covariances = trellis::create_mirror_view_and_copy(Kokkos::HostSpace(), G);
  double worst = 0;
  for (int s = 0; s < tracks; ++s) {
    int i = 0;
    for (const State& expected : filter_and_smooth(s)) {
      const auto mean = Kokkos::subview(means, structure.unknowns(s, i));
      const auto P = covariances.diagonal(s, i++);
      for (const Small& errors : {Small{mean(0), 0, mean(1), 0} - expected.mean,
                                  Small{P(0, 0), P(0, 1), P(1, 0), P(1, 1)} - expected.covariance}) {
        for (const double error : errors) worst = Kokkos::max(worst, std::isnan(error) ? 1.0 : std::abs(error));
      }
    }
  }
  std::printf("%d tracks of %d times: readings good to %.2f, positions to %.2f; largest error %.1e (limit %.0e)\n",
              tracks, times, std::sqrt(reading_noise), std::sqrt(covariances.diagonal(0, times / 2)(0, 0)), worst,
              tolerance);
  return worst <= tolerance ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "trellis-kalman-smoother: %s\n", error.what());
  return 1;
}
