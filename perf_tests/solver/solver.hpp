#pragma once

// What the benchmarks ask of Trellis and of each peer. The caller fences between any two calls.

#include <cstdint>
#include <memory>

#include "solver/cases.hpp"

namespace trellis::bench {

class Problem;

std::shared_ptr<const Problem> make_problem(const Batch& batch);

/// It keeps a reference to the Problem it was made for.
class Solver {
 public:
  Solver() = default;
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;
  virtual ~Solver() = default;

  /// Writes the matrix in the solver's own layout, unless it is still intact.
  virtual void load_matrix() = 0;
  /// Writes the right-hand sides and destroys any earlier solution.
  virtual void load_rhs() = 0;

  virtual void factor() = 0;
  virtual void solve() = 0;
  /// Solves once, and need keep no factors.
  virtual void one_shot() {
    factor();
    solve();
  }

  /// The largest normwise backward error of any system's solution; infinite if one is not finite.
  virtual double backward_error() = 0;
};

enum class Path : std::uint8_t {
  by_default,
  always_pivoting,  ///< Pivoting::always.
  falling_back,     ///< Default options, on a matrix none of whose systems can do without pivoting.
};

/// Bytes in the default memory space.
struct Footprint {
  std::int64_t held = 0;  ///< By the factorization.
  std::int64_t peak = 0;  ///< While it was made.
};

/// Trellis itself.
class MeteredSolver : public Solver {
 public:
  /// Frees the factorization, and chooses the matrix and the options of the next.
  virtual void take_path(Path path) = 0;
  /// factor(), with Kokkos's allocations counted.
  virtual Footprint factor_metered() = 0;
  virtual std::int64_t pivoted_systems() const = 0;
};

std::unique_ptr<MeteredSolver> make_trellis(const Problem& problem);

/// A Bordered with a border of one in each system.
std::unique_ptr<Solver> make_bordered(const Problem& problem);

/// team_factor and team_substitute, called from a kernel with a team for each system. Double precision only.
std::unique_ptr<Solver> make_in_kernel(const Problem& problem);

}  // namespace trellis::bench
