// Trellis as a user calls it: the public API, default options and, unless the case names an order, default layouts.

#include <optional>
#include <trellis/tridiagonal.hpp>

#include "solver/allocation_meter.hpp"
#include "solver/trellis_layouts.hpp"

namespace trellis::bench {
namespace {

// [block row][system][r]
struct ByBlockRowLayout {
  static constexpr int width = 32;
  double* data;
  std::int64_t systems;

  KOKKOS_FUNCTION Strided<double> vector(const BlockRow& row) const {
    return {data + (row.index * systems + row.system) * row.size, 1, 0};
  }
};

Exec instance_for([[maybe_unused]] const Batch& batch) {
#if defined(KOKKOS_ENABLE_OPENMP) && !defined(KOKKOS_ENABLE_CUDA) && !defined(KOKKOS_ENABLE_HIP) && \
    !defined(KOKKOS_ENABLE_SYCL)
  if (batch.one_thread) return Kokkos::OpenMP(1);
#endif
  return {};
}

// Each order makes its matrix and its vectors, says where a vector's elements are, and hands two of them to a call.
template <class T>
struct StandardOrder {
  using Matrix = BlockTridiagonal<T>;
  using Vector = Kokkos::View<T**>;

  static Matrix matrix(const Batch& batch) { return Matrix("bench::A", structure_of(batch)); }
  static Vector vector(const std::string& label, const Problem& problem) {
    return Vector(label, problem.unknowns(), problem.batch().columns);
  }
  static ColumnsLayout<T> layout(const Vector& v) { return {strided(v)}; }

  template <class Call>
  static void pass(const Vector& b, const Vector& x, const Call& call) {
    if (b.extent(1) == 1) {
      call(Kokkos::View<T*>(b.data(), b.extent(0)), Kokkos::View<T*>(x.data(), x.extent(0)));
    } else {
      call(b, x);
    }
  }
};

struct SymmetricOrder : StandardOrder<double> {
  using Matrix = HermitianBlockTridiagonal<double>;

  static Matrix matrix(const Batch& batch) { return Matrix("bench::H", structure_of(batch)); }
};

struct VectorsByBlockRow {
  using Vector = Kokkos::View<double***, Kokkos::LayoutRight>;

  static Vector vector(const std::string& label, const Problem& problem) {
    return Vector(label, problem.batch().rows.most, problem.systems(), problem.batch().size.most);
  }
  static ByBlockRowLayout layout(const Vector& v) { return {v.data(), static_cast<std::int64_t>(v.extent(1))}; }

  template <class Call>
  static void pass(const Vector& b, const Vector& x, const Call& call) {
    call(block_vector(b, IndexOrder::block_row_first), block_vector(x, IndexOrder::block_row_first));
  }
};

struct InterleavedOrder : VectorsByBlockRow {
  using Matrix = BlockTridiagonal<double, LayoutInterleaved>;

  static Matrix matrix(const Batch& batch) { return Matrix("bench::A", structure_of(batch)); }
};

struct HyparOrder : VectorsByBlockRow {
  using Matrix = BlockTridiagonal<double, LayoutWrapped>;

  static Matrix matrix(const Batch& batch) {
    const auto rows = static_cast<std::size_t>(batch.rows.most);
    const auto systems = static_cast<std::size_t>(batch.systems);
    const auto n = static_cast<std::size_t>(batch.size.most);
    const auto band = [&](const std::string& label) {
      const Kokkos::View<double****, Kokkos::LayoutRight> blocks(Kokkos::view_alloc(Kokkos::WithoutInitializing, label),
                                                                 rows, systems, n, n);
      Kokkos::deep_copy(blocks, Kokkos::Experimental::quiet_NaN_v<double>);
      return blocks;
    };
    return wrap_matrix(band("bench::a"), band("bench::b"), band("bench::c"), {.order = IndexOrder::block_row_first});
  }
};

template <class Storage>
class TrellisSolver final : public MeteredSolver {
  using Matrix = typename Storage::Matrix;
  using T = typename Matrix::value_type;
  using Factors = std::conditional_t<std::is_same_v<Storage, SymmetricOrder>, Cholesky<T>, Factorization<T>>;

 public:
  explicit TrellisSolver(const Problem& problem)
      : exec_(instance_for(problem.batch())),
        problem_(&problem),
        values_(problem.values()),
        options_{.precision = problem.batch().single_factors ? Precision::single : Precision::full},
        A_(Storage::matrix(problem.batch())),
        b_(Storage::vector("bench::b", problem)),
        x_(Storage::vector("bench::x", problem)) {}

  void load_matrix() override {
    if (!loaded_) write_matrix<T>(*problem_, values_, MatrixLayout<Matrix>{A_, problem_->batch().transposed});
    loaded_ = true;
  }

  void load_rhs() override {
    Kokkos::deep_copy(exec_, x_, T(Kokkos::Experimental::quiet_NaN_v<float>));
    write_rhs<T>(*problem_, Storage::layout(b_));
    if (factored_ && !work_) work_ = lu_.make_workspace(exec_, problem_->batch().columns);
  }

  // The first call, which allocates, is the warm-up.
  void factor() override {
    if (factored_) {
      lu_.refactor(exec_, A_).throw_if_failed();
    } else {
      lu_ = Factors(exec_, A_, options_);
      lu_.report().throw_if_failed();
      factored_ = true;
    }
  }

  void solve() override {
    const SolveOptions options{problem_->batch().transposed ? Transpose::plain : Transpose::none};
    const Workspace<T>& work = work_.value();
    Storage::pass(b_, x_, [&](const auto& b, const auto& x) { lu_.solve(exec_, b, x, work, options); });
  }

  void one_shot() override {
    Storage::pass(b_, x_, [&](const auto& b, const auto& x) { trellis::solve(exec_, A_, b, x).throw_if_failed(); });
  }

  double backward_error() override { return backward_error_of<T>(*problem_, values_, Storage::layout(x_)); }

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
  Exec exec_;
  const Problem* problem_;
  Values values_;
  FactorOptions options_;
  Matrix A_;
  typename Storage::Vector b_;
  typename Storage::Vector x_;
  Factors lu_;
  std::optional<Workspace<T>> work_;
  bool loaded_ = false;
  bool factored_ = false;
};

template <class T>
using StandardSolver = TrellisSolver<StandardOrder<T>>;

}  // namespace

std::unique_ptr<MeteredSolver> make_trellis(const Problem& problem) {
  if (problem.batch().symmetric) return std::make_unique<TrellisSolver<SymmetricOrder>>(problem);
  if (problem.batch().order == Order::interleaved) return std::make_unique<TrellisSolver<InterleavedOrder>>(problem);
  if (problem.batch().order == Order::hypar) return std::make_unique<TrellisSolver<HyparOrder>>(problem);
  return make_for_scalar<StandardSolver, MeteredSolver>(problem);
}

}  // namespace trellis::bench
