// Cholesky factorization with the border last, which is stable for any positive definite matrix:
//   [ L    0   ]
//   [ W^H  L_S ],     W = inverse(L) bottom^H,   L_S L_S^H = corner - W^H W.

#include "methods/bordered/border.hpp"
#include "methods/bordered/bordered.hpp"
#include "methods/cholesky/chained.hpp"
#include "storage/arrow_rows.hpp"

namespace trellis::detail {
namespace {

template <class T>
struct NoteCornerDiagonal {
  Arrow<T> M;
  RealOf<T>* references;

  TRELLIS_INLINE void operator()(const Geometry& /*corners*/, const Stretch& at, std::int64_t /*column*/) const {
    for (int r = at.first; r < at.end; ++r) references[at.origin + r] = real_part(M.corner(at.s)(r, r));
  }
};

/// An item is a system.
struct JoinOutcomes {
  Geometry core;
  const Outcome* of_core;
  const Outcome* of_corner;
  Outcome* outcomes;

  TRELLIS_INLINE void operator()(std::int64_t s) const {
    Outcome outcome = of_core[s];
    if (outcome.status == Status::ok && of_corner[s].status != Status::ok) {
      outcome = of_corner[s];
      outcome.block_row = core.rows(s);
    }
    if (outcome.status == Status::ok && of_corner[s].nearly_singular) outcome.nearly_singular = true;
    outcomes[s] = outcome;
  }
};

/// Writes each entry above the diagonal from its mirror image, and so takes out what rounding put between them.
template <class T>
struct MakeHermitian {
  Arrow<T> G;

  TRELLIS_INLINE void operator()(const Geometry& whole, const Stretch& at, std::int64_t /*column*/) const {
    const std::int64_t border = whole.rows(at.s) - 1;
    for (std::int64_t j = at.i; j <= border; j = j == at.i || j == border ? j + 1 : border) {
      if (whole.size(at.s, j) == 0) continue;
      const Block<T> own = writable(block_of(G, at.s, at.i, j).stored());
      const Input<T> mirror = block_of(G, at.s, j, at.i).adjoint();
      for (int r = at.first; r < at.end; ++r) {
        if (j == at.i) own(r, r) = from_real<T>(real_part(own(r, r)));
        for (int c = j == at.i ? r + 1 : 0; c < whole.size(at.s, j); ++c) own(r, c) = mirror(r, c);
      }
    }
  }
};

template <class T>
class BorderedCholesky final : public Triangular<T> {
 public:
  BorderedCholesky(const Instance& on, const Geometries& core, const Geometries& whole, Outcome* outcomes,
                   Partitioning partitioning)
      : Triangular<T>(whole),
        border_(on, core, whole),
        outcomes_(outcomes),
        core_(on, core, nullptr, partitioning, core.longest() * core.largest_block()),
        corner_(on, border_.corners(), nullptr, Partitioning::never,
                core.longest() * core.largest_block() + border_.widest()) {
    carve(on, "trellis::Cholesky::border", allocation_, [&](Carver& carver) {
      W_ = border_.take_spike(carver);
      references_ = carver.take<RealOf<T>>(border_.corners().unknowns()).data();
      scratch_ = carver.take<T>(core_.needs().rows * border_.widest());
    });
    corner_.refer_to(references_);
  }

  WorkspaceNeeds needs() const override { return {0, core_.needs().rows + border_.rows_needed()}; }
  bool is_partitioned() const override { return core_.is_partitioned(); }
  std::string describe() const override {
    return section("the block-tridiagonal part", core_.describe()) + section("the corners", corner_.describe());
  }

  Report factor_some(const Instance& on, const MatrixAccess<T>& A, const std::string& label,
                     const Active& active) override {
    return core_.factor_some(on, A, label, active);
  }

  Report factor_arrow(const Instance& on, const Arrow<T>& M, const std::string& label,
                      const Active& /*active*/) override {
    constexpr const char* name = "trellis::cholesky::border";
    border_.load(on, M, W_, {});
    for_each_stretch(on, name, border_.corners(), 1, NoteCornerDiagonal<T>{M, references_});
    const Report of_core = core_.factor(on, M.A, "");
    if (W_.columns > 0) core_.sweep(on, Sweep::forward, W_.as_const(), W_, scratch_, {});
    border_.form_complement(on, M, W_, W_);
    const bool is_plain = corner_.attempt(on, border_.complement(), {});
    if (!is_plain) corner_.settle(on, border_.complement(), core_.weigh(on, M.A, {}), {});
    const std::int64_t systems = M.whole.num_systems;
    for_each(on, name, systems, JoinOutcomes{M.A.geometry, core_.outcomes(), corner_.outcomes(), outcomes_});
    on.fence();
    if (is_plain && of_core.ok() && of_core.num_nearly_singular() == 0) return {label, systems};
    return {label, read_back(on, outcomes_, systems)};
  }

  void sweep(const Instance& on, Sweep part, const VectorAccess<const T>& b, const VectorAccess<T>& x,
             std::span<T> scratch, const Active& /*active*/) const override {
    const BorderVectors<T> v = border_.gather(on, b, scratch);
    if (part != Sweep::backward) {
      core_.sweep(on, Sweep::forward, v.core.as_const(), v.core, scratch, {});
      border_.project(on, W_, true, v, scratch);
    }
    corner_.sweep(on, part, v.border.as_const(), v.border, scratch, {});
    if (part != Sweep::forward) {
      border_.expand(on, W_, v);
      core_.sweep(on, Sweep::backward, v.core.as_const(), v.core, scratch, {});
    }
    border_.scatter(on, v, x, {});
  }

  void determinants(const Instance& on, Determinant<T>* by_system) const override {
    constexpr const char* label = "trellis::determinant::border";
    const Buffer<Determinant<T>> of_corner(on, label, this->geometries_.here.num_systems);
    core_.determinants(on, by_system);
    corner_.determinants(on, of_corner.data());
    for_each(on, label, std::ssize(of_corner), JoinDeterminants<T>{of_corner.data(), by_system});
    on.fence();
  }

  void invert_arrow(const Instance& on, const Arrow<T>& G) const override {
    constexpr const char* label = "trellis::selected_inverse::solved_border";
    Allocation allocation;
    VectorAccess<T> V;
    std::span<T> scratch;
    carve(on, label, allocation, [&](Carver& carver) {
      V = border_.take_spike(carver);
      scratch = carver.take<T>(std::ssize(scratch_));
    });
    if (V.columns > 0) core_.sweep(on, Sweep::backward, W_.as_const(), V, scratch, {});
    core_.invert(on, G.A, {});
    border_.complete_inverse(on, *this, V, G, {});
    for_each_stretch(on, label, this->geometries_, 1, MakeHermitian<T>{G});
    on.fence();
  }

 private:
  ArrowBorder<T> border_;
  Outcome* outcomes_;
  Chained<T> core_;
  Chained<T> corner_;
  Allocation allocation_;
  VectorAccess<T> W_;
  RealOf<T>* references_ = nullptr;
  std::span<T> scratch_;
};

}  // namespace

template <class T>
std::unique_ptr<Method<T>> make_bordered_cholesky(const Instance& on, const Geometries& core, const Geometries& whole,
                                                  Outcome* outcomes, const FactorOptions& options) {
  return std::make_unique<BorderedCholesky<T>>(on, core, whole, outcomes, options.partitioning);
}

TRELLIS_INSTANTIATE_FUNCTION(make_bordered_cholesky)

}  // namespace trellis::detail
