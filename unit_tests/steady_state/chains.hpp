#pragma once

// Chains whose steady state is known without eliminating anything. Entry (t, f) is the rate from state f to state t.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "support/generators.hpp"

namespace trellis::test {

struct KnownChains {
  Batch rates;
  std::vector<long double> populations;

  void add(const System& R, const std::vector<long double>& weights) {
    rates.push_back(R);
    const long double total = std::accumulate(weights.begin(), weights.end(), 0.0L);
    for (const long double weight : weights) populations.push_back(weight / total);
  }

  /// Whole flows round cycles enter each state as they leave it, though not in detailed balance. Dividing them by
  /// weights that are powers of two, spread over `decades`, gives rates that are exact in any scalar type.
  void add_circulation(Generator& random, const Sizes& sizes, double decades) {
    System R(sizes);
    const int states = R.unknowns();
    const auto flow = [&](const std::vector<int>& cycle) {
      const double amount = random.integer(1, 1000);
      for (std::size_t k = 0; k < cycle.size(); ++k) R(cycle[(k + 1) % cycle.size()], cycle[k]) += amount;
    };
    for (int a = 0; a + 1 < states; ++a) {
      flow({a, a + 1});
      const auto later = [&] { return random.integer(a + 1, R.end_column(a) - 1); };
      for (int repeat = 0; repeat < 3; ++repeat) flow({a, later(), later()});
    }
    const int octaves = static_cast<int>(std::ceil(decades * std::log2(10.0) / 2));
    std::vector<long double> weights(states);
    for (long double& weight : weights) weight = std::ldexp(1.0L, random.integer(-octaves, octaves));
    if (states > 1) {
      const int emptiest = random.integer(0, states - 1);
      weights[emptiest] = std::ldexp(1.0L, -octaves);
      weights[(emptiest + random.integer(1, states - 1)) % states] = std::ldexp(1.0L, octaves);
    }
    R.for_each([&](int t, int f, Number& a) { a = t == f ? 0.0 : a / static_cast<double>(weights[f]); });
    add(R, weights);
  }
};

/// Rates of 1 between about `density` of all the pairs of states that the blocks can couple.
inline System sparse_chain(Generator& random, const Sizes& sizes, double density) {
  System R(sizes);
  R.for_each([&](int t, int f, Number& a) { a = t != f && random.uniform(0, 1) < density ? 1 : 0; });
  return R;
}

/// For each state, whether every state can reach it. Some can be reached so exactly if there is one closed class, and
/// then they are that class.
inline std::vector<bool> reached_from_all(const System& R) {
  std::vector<bool> result;
  for (int target = 0; target < R.unknowns(); ++target) {
    std::vector<int> sources{target};
    for (std::size_t next = 0; next < sources.size(); ++next) {
      const int t = sources[next];
      for (int f = R.first_column(t); f < R.end_column(t); ++f) {
        if (R(t, f) != 0.0 && std::find(sources.begin(), sources.end(), f) == sources.end()) sources.push_back(f);
      }
    }
    result.push_back(std::ssize(sources) == R.unknowns());
  }
  return result;
}

}  // namespace trellis::test
