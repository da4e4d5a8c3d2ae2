#pragma once

// All that a method knows of the back ends, with recurrences.hpp: a family of kernels, and the call that chooses one.

#include <array>
#include <optional>
#include <span>
#include <string>
#include <tuple>

#include <trellis/tridiagonal/detail/instance.hpp>

#include "storage/factors.hpp"
#include "storage/last_row.hpp"
#include "storage/line_bands.hpp"
#include "storage/line_steps.hpp"
#include "storage/plan.hpp"

namespace trellis::detail {

/// The work that kernels are chosen for.
struct Request {
  Geometry geometry;  ///< Its tables are not read.
  bool pivots = false;
  bool needs_block_rows = false;  ///< The method reads the factors, or takes the sweeps of a solve one at a time.

  /// Why kernels for packs of blocks up to this size cannot take it, or null.
  const char* unfit_for_packs(int largest_block) const {
    if (needs_block_rows) return "the method needs the factors as block rows";
    if (!geometry.has_common_size()) return "the blocks differ in size";
    if (geometry.common_size() < 1) return "the blocks are empty";
    return geometry.common_size() > largest_block ? "the blocks are too large" : nullptr;
  }
};

/// A backward sweep alone continues from what a forward one left in x, and is for factors without pivots: block
/// rows anywhere, and packs on the host.
enum class Sweep : std::uint8_t { both, forward, backward };

/// A solve with A or its plain transpose, for at least one column. x may be b.
template <class T>
struct Substitution {
  bool transposed;
  VectorAccess<const T> b;
  VectorAccess<T> x;
  Sweep part = Sweep::both;
};

/// The passes of a fused solve, from the quickest to the most thorough.
enum class Pass : std::uint8_t {
  screened,  ///< Without pivots, for the systems that are plainly safe.
  attempt,   ///< Without pivots, under the stability test.
  pivoting,  ///< A system that it solves gets `pivoted_outcome(true)`.
};

/// Takes the steps with a thread for each line, on any execution space.
template <class T>
void solve_line_by_line(const Instance& on, const LineSteps<T>& steps, const LineJob<T>& job);

template <class T>
class Recurrences;

/// A family of kernels, which share their formats of factors. It has no state. Its calls are ordered on the instance,
/// and neither allocate nor fence. Scratch is counted in values, is aligned to 64 bytes and holds anything on entry;
/// when it was sized for fewer threads than there are, fewer are used.
template <class T>
class Kernels {
 public:
  /// The back end and the family, as in "cpu lanes".
  virtual const char* name() const = 0;

  /// What they are good for, and how they share out the work.
  virtual const char* purpose() const = 0;

  /// Why they do not take this work, or null if they do.
  virtual const char* declines(const Instance& on, const Request& request) const = 0;

  /// Those of its back end, which can read its factors.
  virtual const Recurrences<T>& recurrences() const = 0;

  /// For a request that they take.
  virtual Packing packing(const Request& /*request*/) const { return {}; }

  virtual std::int64_t factor_scratch(const Instance& /*on*/, const Plan& /*plan*/) const { return 0; }
  virtual std::int64_t solve_scratch(const Instance& /*on*/, int /*largest_block*/, std::int64_t /*columns*/) const {
    return 0;
  }

  /// Writes the factors and the outcome of each scheduled system. Without pivots that is by `record_attempt`, and
  /// only block rows may be left in doubt. With them it names the first pivot that is zero or not finite.
  virtual void factor(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors,
                      std::span<T> scratch) const = 0;

  /// Whether `factor` with pivots calls `examine_system` on each system, while that is still in the cache.
  virtual bool examines() const { return false; }

  /// Solves the systems that `factors` answers for, and leaves the rest of x alone. A failed system gets NaN. There is
  /// at least one column.
  virtual void solve(const Instance& on, const Factors<T>& factors, const Substitution<T>& job,
                     std::span<T> scratch) const = 0;

  /// Writes the pivots of the scheduled systems, each negated if its step exchanged rows, so that their product is the
  /// determinant. Those of a system that failed or was rejected mean nothing.
  virtual void pivots(const Instance& on, const Factors<T>& factors, T* by_unknown) const = 0;

  /// For accepted factors without pivots, on the calling thread of the host. Subtracts L_m,m-1 U_m-1,m of the last
  /// block row m from S, and makes its diagonal factors the identity. A forward sweep then leaves the right-hand side
  /// for S in that block row, and a backward sweep starts from the solution put there.
  virtual void reopen_last_row(const Factors<T>& factors, std::int64_t position, const Block<T>& S) const {
    reopen_last_block_row(factors, position, S);
  }

  /// The scratch for `solve_spikes`, if the family has it.
  virtual std::optional<std::int64_t> spikes_scratch(const Instance& /*on*/, const Plan& /*plan*/,
                                                     std::int64_t /*columns*/) const {
    return {};
  }

  /// A plain `solve` in place, for contiguous columns that count as zero except in each system's first and last block
  /// rows. From `first_late` on they count as zero before the last.
  virtual void solve_spikes(const Instance& /*on*/, const Factors<T>& /*factors*/, const VectorAccess<T>& /*V*/,
                            std::int64_t /*first_late*/, std::span<T> /*scratch*/) const {}

  /// The scratch for `solve_fused`, if the family has that pass for this plan. It pivots no empty system.
  virtual std::optional<std::int64_t> fused_scratch(const Instance& /*on*/, const Plan& /*plan*/, Pass /*pass*/) const {
    return {};
  }

  /// `factor` and `solve` for one column, with no `factors.values`. A system that it rejects keeps its part of x, and
  /// is marked as `record_attempt` does. It also rejects one whose x would not be finite.
  virtual void solve_fused(const Instance& /*on*/, const MatrixAccess<T>& /*A*/, const Factors<T>& /*factors*/,
                           const Substitution<T>& /*job*/, std::span<T> /*scratch*/, Pass /*pass*/) const {}

  /// It is zero on a device.
  virtual std::int64_t lines_scratch(const Instance& /*on*/, std::int64_t /*unknowns*/, std::int64_t /*lines*/) const {
    return 0;
  }

  /// Takes every line through the same steps.
  virtual void solve_lines(const Instance& on, const LineSteps<T>& steps, const LineJob<T>& job,
                           std::span<T> /*scratch*/) const {
    solve_line_by_line(on, steps, job);
  }

  /// The same for steps that have this form, if the family has a faster way for these lines. Tells whether it took
  /// them.
  virtual bool solve_bands(const Instance& /*on*/, const LineBands<T>& /*bands*/, const LineJob<T>& /*job*/) const {
    return false;
  }

 protected:
  ~Kernels() = default;
};

/// A back end is a list of families, the most specialized first.
template <class T>
using Backend = std::span<const Kernels<T>* const>;

inline constexpr std::size_t most_families = 4;

template <class T, class... Family>
Backend<T> backend_of() {
  static_assert(sizeof...(Family) <= most_families);
  static const std::tuple<Family...> families;
  static const std::array<const Kernels<T>*, sizeof...(Family)> list{&std::get<Family>(families)...};
  return list;
}

/// The family that takes some work, and why those before it did not.
template <class T>
struct Choice {
  struct Refusal {
    const char* name = nullptr;
    const char* reason = nullptr;
  };

  const Kernels<T>* kernels = nullptr;
  Packing packing;
  std::array<Refusal, most_families> passed_over{};

  /// A few lines for Factorization::describe.
  std::string describe() const;
};

/// The one place where kernels are chosen. With a planner it also passes over packs that would waste memory. Throws
/// std::invalid_argument for an unknown TRELLIS_BACKEND.
template <class T>
Choice<T> choose_kernels(const Instance& on, const Request& request, const Planner* planner = nullptr);

/// Enough for whichever family is chosen.
template <class T>
std::int64_t solve_scratch(const Instance& on, int largest_block, std::int64_t columns);

// What the portable back end does for the block rows of every family.

/// Completes the outcomes after `factor`: see portable/examine.hpp.
template <class T>
void examine(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors, std::span<T> scratch);

template <class T>
std::int64_t examine_scratch(const Instance& on, const Plan& plan);

/// The same for one position of the schedule, on the calling thread of the host.
template <class T>
void examine_system(const MatrixAccess<T>& A, const Factors<T>& factors, std::int64_t position, T* scratch);

template <class T>
std::int64_t examine_system_scratch(int largest_block);

/// Solves the systems that `examine` has factored by reflections.
template <class T>
void solve_reflected(const Instance& on, const Factors<T>& factors, const Substitution<T>& job);

}  // namespace trellis::detail
