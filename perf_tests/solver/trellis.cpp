// Trellis as a user calls it: the public API, default options and default layouts.

#include <optional>
#include <trellis/tridiagonal.hpp>
#include <vector>

#include "solver/allocation_meter.hpp"
#include "solver/problem.hpp"

namespace trellis::bench {
namespace {

template <class T>
struct MatrixLayout {
  BlockTridiagonal<T> A;

  KOKKOS_FUNCTION Strided<T> block(const BlockRow& row, Band band) const {
    if (band == Band::lower) return strided(A.lower(row.system, row.index));
    if (band == Band::upper) return strided(A.upper(row.system, row.index));
    return strided(A.diagonal(row.system, row.index));
  }

  template <class View>
  KOKKOS_FUNCTION static Strided<T> strided(const View& view) {
    return {view.data(), static_cast<std::int64_t>(view.stride(0)), static_cast<std::int64_t>(view.stride(1))};
  }
};

template <class T>
struct ColumnsLayout {
  Strided<T> all;

  explicit ColumnsLayout(const Kokkos::View<T**>& view) : all(MatrixLayout<T>::strided(view)) {}

  KOKKOS_FUNCTION Strided<T> vector(const BlockRow& row) const {
    return {all.data + row.first_unknown * all.row_stride, all.row_stride, all.column_stride};
  }
};

Structure<> structure_of(const Batch& batch) {
  if (batch.is_uniform()) return make_uniform_structure(Exec(), batch.systems, batch.rows.most, batch.size.most);
  std::vector<std::vector<int>> sizes;
  for_each_system(batch, [&](const std::vector<int>& system) { sizes.push_back(system); });
  return make_structure(Exec(), sizes);
}

template <class T>
class TrellisSolver final : public MeteredSolver {
 public:
  explicit TrellisSolver(const Problem& problem)
      : problem_(&problem),
        values_(problem.values()),
        A_("bench::A", structure_of(problem.batch())),
        b_("bench::b", problem.unknowns(), problem.batch().columns),
        x_("bench::x", problem.unknowns(), problem.batch().columns) {}

  void load_matrix() override {
    if (!loaded_) write_matrix<T>(*problem_, values_, MatrixLayout<T>{A_});
    loaded_ = true;
  }

  void load_rhs() override {
    Kokkos::deep_copy(exec_, x_, T(Kokkos::Experimental::quiet_NaN_v<float>));
    write_rhs<T>(*problem_, ColumnsLayout<T>(b_));
    if (factored_ && !work_) work_ = lu_.make_workspace(exec_, problem_->batch().columns);
  }

  // The first call, which allocates, is the warm-up.
  void factor() override {
    if (factored_) {
      lu_.refactor(exec_, A_).throw_if_failed();
    } else {
      lu_ = trellis::factor(exec_, A_, options_);
      lu_.report().throw_if_failed();
      factored_ = true;
    }
  }

  void solve() override {
    if (b_.extent(1) == 1) {
      lu_.solve(exec_, only_column(b_), only_column(x_), work_.value());
    } else {
      lu_.solve(exec_, b_, x_, work_.value());
    }
  }

  void one_shot() override {
    if (b_.extent(1) == 1) {
      trellis::solve(exec_, A_, only_column(b_), only_column(x_)).throw_if_failed();
    } else {
      trellis::solve(exec_, A_, b_, x_).throw_if_failed();
    }
  }

  double backward_error() override { return backward_error_of<T>(*problem_, values_, ColumnsLayout<T>(x_)); }

  void take_path(Path path) override {
    work_.reset();
    lu_ = {};
    factored_ = false;
    options_.pivoting = path == Path::always_pivoting ? Pivoting::always : Pivoting::when_needed;
    const bool falling_back = path == Path::falling_back;
    loaded_ = loaded_ && falling_back == values_.zero_first_pivot;
    values_ = falling_back ? Values{.zero_first_pivot = true} : problem_->values();
  }

  Footprint factor_metered() override {
    const AllocationMeter meter;
    factor();
    return meter.footprint();
  }

  std::int64_t pivoted_systems() const override { return lu_.report().num_pivoted(); }

 private:
  static Kokkos::View<T*> only_column(const Kokkos::View<T**>& view) {
    return Kokkos::View<T*>(view.data(), view.extent(0));
  }

  Exec exec_;
  const Problem* problem_;
  Values values_;
  FactorOptions options_;
  BlockTridiagonal<T> A_;
  Kokkos::View<T**> b_;
  Kokkos::View<T**> x_;
  Factorization<T> lu_;
  std::optional<Workspace<T>> work_;
  bool loaded_ = false;
  bool factored_ = false;
};

}  // namespace

std::unique_ptr<MeteredSolver> make_trellis(const Problem& problem) {
  return make_for_scalar<TrellisSolver, MeteredSolver>(problem);
}

}  // namespace trellis::bench
