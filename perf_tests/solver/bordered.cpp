// The problem's matrix A as [A u; v^T d], with u and v drawn like A's entries and a d that keeps the whole dominant.

#include <optional>

#include "solver/trellis_layouts.hpp"

namespace trellis::bench {
namespace {

using Vector = Kokkos::View<double*>;

// The values are further columns of the generator of right-hand sides.
struct Border {
  Geometry geometry;

  KOKKOS_FUNCTION static double right(std::int64_t unknown) { return Values::rhs<double>(unknown, 1); }
  KOKKOS_FUNCTION static double bottom(std::int64_t unknown) { return Values::rhs<double>(unknown, 2); }
  KOKKOS_FUNCTION static double rhs(std::int64_t s) { return Values::rhs<double>(s, 3); }
  KOKKOS_FUNCTION double corner(std::int64_t s) const { return static_cast<double>(first(s + 1) - first(s) + 1); }

  /// Where the border's unknown is in a vector.
  KOKKOS_FUNCTION std::int64_t place(std::int64_t s) const { return first(s + 1) + s; }
  KOKKOS_FUNCTION std::int64_t first(std::int64_t s) const { return geometry.first_unknown[geometry.first_row[s]]; }
};

struct BorderedLayout {
  double* data;

  KOKKOS_FUNCTION Strided<double> vector(const BlockRow& row) const {
    return {data + row.first_unknown + row.system, 1, 0};
  }
};

struct WriteBorder {
  Border border;
  Bordered<double> M;
  Vector b;

  KOKKOS_FUNCTION void operator()(std::int64_t number) const {
    const BlockRow row = border.geometry.row(number);
    for (int r = 0; r < row.size; ++r) {
      M.right(row.system, row.index)(r, 0) = Border::right(row.first_unknown + r);
      M.bottom(row.system, row.index)(0, r) = Border::bottom(row.first_unknown + r);
    }
    if (row.index > 0) return;
    M.corner(row.system)(0, 0) = border.corner(row.system);
    b(border.place(row.system)) = Border::rhs(row.system);
  }
};

// Splits x for Problem::backward_error, and sums the terms of the border's row and their sizes.
struct SplitSolution {
  Border border;
  Vector x;
  Vector core;
  Vector border_terms;
  Vector sums;
  Vector sizes;

  KOKKOS_FUNCTION void operator()(std::int64_t number) const {
    const BlockRow row = border.geometry.row(number);
    double sum = 0;
    double size = 0;
    for (std::int64_t k = row.first_unknown; k < row.first_unknown + row.size; ++k) {
      const double value = x(k + row.system);
      core(k) = Values::weight(0) * value;
      border_terms(k) = Values::weight(0) * Border::right(k) * x(border.place(row.system));
      sum += Border::bottom(k) * value;
      size += Kokkos::abs(Border::bottom(k) * value);
    }
    Kokkos::atomic_add(&sums(row.system), sum);
    Kokkos::atomic_add(&sizes(row.system), size);
  }
};

struct BorderRowError {
  SplitSolution split;

  KOKKOS_FUNCTION void operator()(std::int64_t s, double& worst) const {
    const double last = split.border.corner(s) * split.x(split.border.place(s));
    const double error = Kokkos::abs(Border::rhs(s) - last - split.sums(s)) /
                         (Kokkos::abs(Border::rhs(s)) + Kokkos::abs(last) + split.sizes(s));
    worst = Kokkos::max(worst, nan_as_infinity(error));
  }
};

class BorderedSolver final : public Solver {
 public:
  explicit BorderedSolver(const Problem& problem)
      : problem_(&problem),
        M_("bench::M", BlockTridiagonal<double>("bench::A", structure_of(problem.batch())), 1),
        b_(uninitialized<double>("bench::b", M_.num_unknowns())),
        x_(uninitialized<double>("bench::x", M_.num_unknowns())) {
    write_matrix<double>(problem, problem.values(), MatrixLayout<BlockTridiagonal<double>>{M_.matrix(), false});
    write_rhs<double>(problem, BorderedLayout{b_.data()});
    Kokkos::parallel_for("bench::write_border", Indices(0, problem.block_rows()),
                         WriteBorder{{problem.device()}, M_, b_});
  }

  void load_matrix() override {}
  void load_rhs() override { Kokkos::deep_copy(exec_, x_, Kokkos::Experimental::quiet_NaN_v<double>); }

  // The first call, which allocates, is the warm-up.
  void factor() override {
    if (work_) return lu_.refactor(exec_, M_).throw_if_failed();
    lu_ = trellis::factor(exec_, M_);
    lu_.report().throw_if_failed();
    work_ = lu_.make_workspace(exec_);
  }

  void solve() override { lu_.solve(exec_, b_, x_, work_.value()); }

  // The border's row is measured by itself, since its norm would hide the errors of all others.
  double backward_error() override {
    const auto systems = static_cast<std::size_t>(problem_->systems());
    const SplitSolution split{{problem_->device()},
                              x_,
                              uninitialized<double>("bench::solution", problem_->unknowns()),
                              uninitialized<double>("bench::border_terms", problem_->unknowns()),
                              Vector("bench::sums", systems),
                              Vector("bench::sizes", systems)};
    Kokkos::parallel_for("bench::split_solution", Indices(0, problem_->block_rows()), split);
    double worst = 0;
    Kokkos::parallel_reduce("bench::border_error", Indices(0, problem_->systems()), BorderRowError{split},
                            Kokkos::Max<double>(worst));
    return std::max(worst, problem_->backward_error<double>(problem_->values(), split.core, split.border_terms));
  }

 private:
  Exec exec_;
  const Problem* problem_;
  Bordered<double> M_;
  Vector b_;
  Vector x_;
  Factorization<double> lu_;
  std::optional<Workspace<double>> work_;
};

}  // namespace

std::unique_ptr<Solver> make_bordered(const Problem& problem) { return std::make_unique<BorderedSolver>(problem); }

}  // namespace trellis::bench
