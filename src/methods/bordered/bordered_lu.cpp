// Block elimination of the border, with any method for A:
//   [ A       right  ]   [ A       0 ] [ I  V ]
//   [ bottom  corner ] = [ bottom  I ] [ 0  S ],     V = inverse(A) right,   S = corner - bottom V.
// Its backward error grows with V, which is large where A is nearer to singular than the whole. Such a system is
// stretched instead, as is one in which anything fails or cancels.

#include "methods/bordered/bordered.hpp"
#include "methods/bordered/stretched.hpp"
#include "runtime/for_each.hpp"
#include "storage/couplings.hpp"

namespace trellis::detail {
namespace {

/// V enters the backward error twice.
constexpr double tallest_spike = growth_limit / 2.0;

/// An item is a system.
template <class T>
struct JudgeBorder {
  MatrixAccess<T> A;
  Geometry corners;
  Block<BorderSum<T>> sums;
  const T* pivots;
  const Outcome* of_core;
  const Outcome* of_corner;
  Outcome* outcomes;
  bool* accepted;
  int* flags;  ///< Whether any system is rejected, and whether any outcome is not plain.

  TRELLIS_INLINE void operator()(std::int64_t s) const {
    const auto is_sound = [](const Outcome& outcome) {
      return outcome.status == Status::ok && !outcome.nearly_singular;
    };
    const int width = corners.size(s, 0);
    bool stands = width == 0 || (is_sound(of_core[s]) && is_sound(of_corner[s]));
    for (int c = 0; c < width && stands; ++c) {
      const std::int64_t first = first_unknown_of(corners, s);
      const double pivot = magnitude(precise(pivots[first + c]));
      stands = is_modest(s, sums(first, c));
      for (int r = 0; r < width; ++r) stands = stands && keeps_half<RealOf<T>>(pivot, sums(first + r, c).terms);
    }
    Outcome outcome = of_core[s];
    outcome.pivoted = outcome.pivoted || (width > 0 && of_corner[s].pivoted);
    outcomes[s] = outcome;
    accepted[s] = stands;
    if (!stands) set_flag(flags);
    if (!stands || !is_sound(outcome) || outcome.pivoted) set_flag(flags + 1);
  }

  /// Of a column of V. Small units for the border's unknown would hide a large one, so its tallest entry must also not
  /// make terms in A V that dwarf what they add up to.
  TRELLIS_INLINE bool is_modest(std::int64_t s, const BorderSum<T>& column) const {
    if (column.tallest == 0 || column.tallest > tallest_spike) return column.tallest == 0;
    const Place at = place_of_unknown(A.geometry, first_unknown_of(A.geometry, s) + column.tallest_at);
    bool is_small = true;
    for (int side = -1; side <= 1; ++side) {
      const Coupling<T> part = coupling(A, true, s, at.i, side);
      for (int k = 0; k < part.width; ++k)
        is_small =
            is_small && magnitude(precise(part.block(at.r, k))) * column.tallest <= tallest_spike * column.in_right;
    }
    return is_small;
  }
};

template <class T>
class BorderedLu final : public Method<T> {
 public:
  BorderedLu(const Instance& on, const Geometries& core, const Geometries& whole, Outcome* outcomes,
             const FactorOptions& options)
      : border_(on, core, whole),
        outcomes_(outcomes),
        corner_(on, border_.corners(), nullptr, options.pivoting),
        stretched_(on, border_) {
    carve(on, "trellis::Factorization::border", allocation_, [&](Carver& carver) {
      V_ = border_.take_spike(carver);
      bottom_ = border_.take_spike(carver);
      pivots_ = carver.take<T>(border_.corners().unknowns()).data();
      of_core_ = carver.take<Outcome>(systems()).data();
      accepted_ = carver.take<bool>(systems()).data();
      flags_ = carver.take<int>(2).data();
    });
    core_ = make_method<T>(on, core, of_core_, options);
    carve(on, "trellis::Factorization::border_workspace", for_scratch_, [&](Carver& carver) {
      scratch_ = carver.take<T>(workspace_values<T>(on, core_->needs(), border_.widest()));
    });
  }

  WorkspaceNeeds needs() const override {
    const WorkspaceNeeds core = core_->needs();
    return {std::max({core.largest_block, border_.widest(), stretched_.needs().largest_block}),
            std::max(core.rows + border_.rows_needed(), stretched_.needs().rows)};
  }

  bool is_partitioned() const override { return core_->is_partitioned(); }

  std::string describe() const override {
    return section("the block-tridiagonal part", core_->describe()) + section("the corners", corner_.describe()) +
           (any_stretched_
                ? section("again with the border stretched into the blocks, where eliminating it last was not safe",
                          stretched_.describe())
                : "");
  }

  Report factor_some(const Instance& on, const MatrixAccess<T>& A, const std::string& label,
                     const Active& active) override {
    return core_->factor_some(on, A, label, active);
  }

  Report factor_arrow(const Instance& on, const Arrow<T>& M, const std::string& label,
                      const Active& /*active*/) override {
    border_.load(on, M, V_, bottom_);
    core_->factor(on, M.A, "");
    if (V_.columns > 0) core_->solve(on, false, V_.as_const(), V_, scratch_);
    border_.form_complement(on, M, bottom_, V_);
    corner_.factor(on, border_.complement(), "");
    corner_.pivots(on, pivots_);
    constexpr const char* judging = "trellis::factor::judge_border";
    for_each(on, judging, systems(),
             JudgeBorder<T>{M.A, border_.corners().here, border_.sums(), pivots_, of_core_, corner_.outcomes(),
                            outcomes_, accepted_, fill(on, judging, flags_, 2, 0)});
    std::array<int, 2> flags{};
    on.download(flags, flags_);
    on.fence();
    any_stretched_ = flags[0] != 0;
    if (any_stretched_) stretched_.factor(on, M, accepted_, outcomes_);
    return flags[1] != 0 ? Report(label, read_back(on, outcomes_, systems())) : Report(label, systems());
  }

  void solve_some(const Instance& on, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
                  std::span<T> scratch, const Active& /*active*/) const override {
    std::span<T> rest = scratch;
    const BorderVectors<T> v = border_.gather(on, b, rest);
    if (!transposed) core_->solve_some(on, false, v.core.as_const(), v.core, rest, accepted());
    border_.project(on, transposed ? V_ : bottom_, false, v, rest);
    corner_.solve(on, transposed, v.border.as_const(), v.border, rest);
    border_.expand(on, transposed ? bottom_ : V_, v);
    if (transposed) core_->solve_some(on, true, v.core.as_const(), v.core, rest, accepted());
    border_.scatter(on, v, x, accepted());
    if (any_stretched_) stretched_.solve(on, transposed, b, x, scratch);
  }

  void determinants(const Instance& on, Determinant<T>* by_system) const override {
    constexpr const char* label = "trellis::determinant::border";
    const Buffer<Determinant<T>> of_corner(on, label, systems());
    core_->determinants(on, by_system);
    corner_.determinants(on, of_corner.data());
    for_each(on, label, systems(), JoinDeterminants<T>{of_corner.data(), by_system});
    if (any_stretched_) stretched_.determinants(on, by_system);
    on.fence();
  }

  void invert_arrow(const Instance& on, const Arrow<T>& G) const override {
    core_->invert(on, G.A, accepted());
    if (any_stretched_) stretched_.invert(on, G.A);
    border_.complete_inverse(on, *this, V_, G, accepted());
  }

 private:
  std::int64_t systems() const { return border_.whole().here.num_systems; }
  Active accepted() const { return {any_stretched_ ? accepted_ : nullptr}; }

  ArrowBorder<T> border_;
  Outcome* outcomes_;
  Direct<T> corner_;
  Stretched<T> stretched_;
  bool any_stretched_ = false;
  Allocation allocation_;
  Allocation for_scratch_;
  VectorAccess<T> V_;
  VectorAccess<T> bottom_;
  T* pivots_ = nullptr;
  Outcome* of_core_ = nullptr;
  bool* accepted_ = nullptr;
  int* flags_ = nullptr;
  std::span<T> scratch_;
  std::unique_ptr<Method<T>> core_;
};

}  // namespace

template <class T>
std::unique_ptr<Method<T>> make_bordered_lu(const Instance& on, const Geometries& core, const Geometries& whole,
                                            Outcome* outcomes, const FactorOptions& options) {
  return std::make_unique<BorderedLu<T>>(on, core, whole, outcomes, options);
}

TRELLIS_INSTANTIATE_FUNCTION(make_bordered_lu)

}  // namespace trellis::detail
