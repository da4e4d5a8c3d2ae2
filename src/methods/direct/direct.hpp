#pragma once

// The batch kernels in natural order: make the first attempt, find the systems it rejected, and factor those with
// pivots.

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "methods/direct/stage.hpp"
#include "methods/method.hpp"
#include "storage/plan.hpp"

namespace trellis::detail {

enum class Use : std::uint8_t {
  many_solves,
  read_factors,  ///< Keeps them as block rows.
  /// For part of a reordered matrix. A rejected system is only reported, as `pivoted`, and `solve` leaves its part of x
  /// alone. The owner gives up on one that is `nearly_singular` too, so that natural order decides.
  attempt_only,
};

/// Whether the owner of an `attempt_only` may keep a system.
TRELLIS_INLINE bool is_plain(const Outcome& outcome) { return !outcome.pivoted && !outcome.nearly_singular; }

inline bool is_plain(const Report& report) { return report.num_pivoted() + report.num_nearly_singular() == 0; }

template <class T>
class Direct final : public Method<T> {
 public:
  /// Allocates all that the first attempt needs, and the outcomes too if `outcomes` is null.
  Direct(const Instance& on, const Geometries& geometries, Outcome* outcomes, Pivoting pivoting,
         Use use = Use::many_solves);

  /// Turns to another batch, with outcomes of its own. Allocates only if that takes more bytes than it holds.
  void replan(const Instance& on, const Geometries& geometries);

  WorkspaceNeeds needs() const override { return {planner_.largest_block(), 0}; }
  std::string describe() const override;
  void learn_from(const Instance& on, const Report& last) override;
  const Outcome* outcomes() const { return first_.factors.outcomes; }
  const Stage<T>& last_stage() const { return num_pivoted_ > 0 ? fallback_ : first_; }

  Report factor_some(const Instance& on, const MatrixAccess<T>& A, const std::string& label,
                     const Active& active) override;
  void solve_some(const Instance& on, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
                  std::span<T> scratch, const Active& active) const override;
  void determinants(const Instance& on, Determinant<T>* by_system) const override;
  void invert(const Instance& on, const MatrixAccess<T>& G, const Active& active) const override;

  void pivots(const Instance& on, T* by_unknown) const;

  /// `factor` and `solve`, with a look at x. Fences the instance.
  Solved solve_once(const Instance& on, const MatrixAccess<T>& A, const std::string& label,
                    const VectorAccess<const T>& b, const VectorAccess<T>& x);

 private:
  void lay_out_first(const Instance& on, Outcome* outcomes);
  /// For the systems whose outcome says `pivoted`.
  void lay_out_fallback(const Instance& on);
  /// Whether so many systems are worth pivoting beside the next attempt.
  bool are_few(const Instance& on, std::int64_t pivoted) const;

  // These return the outcomes of the whole batch, or none if all are plain.
  std::vector<Outcome> factor_all(const Instance& on, const MatrixAccess<T>& A);
  std::vector<Outcome> factor_subset(const Instance& on, const MatrixAccess<T>& A, const Active& active);
  /// Examines an attempt that was not plainly safe, and pivots what it rejected, unless a guess has done so.
  std::vector<Outcome> finish(const Instance& on, const MatrixAccess<T>& A, const Stage<T>& stage,
                              const Factors<T>& attempted, const Active& active, bool has_guessed);
  std::vector<Outcome> read_outcomes(const Instance& on) const;

  /// A pack can only be factored whole, so the systems of a subset go to block rows until the next whole factor.
  Stage<T>& move_out_of_packs(const Instance& on, const Active& active);

  /// Lists those that hold the factors of some system, the smallest first, and counts them.
  int stages_in_use(std::array<const Stage<T>*, 3>& stages) const;

  Geometries geometries_;
  Planner planner_;
  Use use_;
  Pivoting pivoting_;
  bool flag_is_clear_ = false;
  bool all_plain_ = true;
  bool expects_pivots_ = false;   // in just the systems of `fallback_`, which are few
  std::int64_t num_pivoted_ = 0;  // in `fallback_`, which may have places for more
  Stage<T> first_;
  Stage<T> moved_;
  Stage<T> fallback_;
  Allocation moved_flags_;
  Allocation part_tables_;
};

}  // namespace trellis::detail
