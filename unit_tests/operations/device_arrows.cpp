#include "operations/device_arrows.hpp"

#include <stdexcept>

#include "support/device_arguments.hpp"

namespace trellis::test {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;

template <class Matrix>
constexpr bool is_bordered = requires { typename Matrix::matrix_type; };
template <class Matrix>
constexpr bool is_half = detail::StoredByHalf<Matrix>;

/// A block in host memory, and where it lies in its system.
template <class T>
struct Block {
  T* data;
  std::array<int, 2> extents;
  std::array<std::int64_t, 2> strides;
  std::size_t system;
  int first_row;
  int first_column;
};

template <class View>
Block<typename View::value_type> block_at(const View& view, std::size_t s, int first_row, int first_column) {
  return {view.data(),
          {view.extent_int(0), view.extent_int(1)},
          {static_cast<std::int64_t>(view.stride(0)), static_cast<std::int64_t>(view.stride(1))},
          s,
          first_row,
          first_column};
}

template <class Matrix>
std::vector<Block<typename Matrix::value_type>> blocks_of(const Matrix& host, const Arrows& A) {
  std::vector<Block<typename Matrix::value_type>> blocks;
  if constexpr (is_bordered<Matrix>) blocks = blocks_of(host.matrix(), A);
  for (std::int64_t s = 0; s < std::ssize(A); ++s) {
    const Sizes& sizes = A[s].core().sizes();
    [[maybe_unused]] const int n = A[s].core().unknowns();
    int first = 0;
    for (std::int64_t i = 0; i < std::ssize(sizes); first += sizes[i++]) {
      if constexpr (is_bordered<Matrix>) {
        blocks.push_back(block_at(host.bottom(s, i), s, n, first));
        if constexpr (!is_half<Matrix>) blocks.push_back(block_at(host.right(s, i), s, first, n));
      } else {
        blocks.push_back(block_at(host.lower(s, i), s, first, first - host.lower(s, i).extent_int(1)));
        blocks.push_back(block_at(host.diagonal(s, i), s, first, first));
        if constexpr (!is_half<Matrix>) blocks.push_back(block_at(host.upper(s, i), s, first, first + sizes[i]));
      }
    }
    if constexpr (is_bordered<Matrix>) blocks.push_back(block_at(host.corner(s), s, n, n));
  }
  return blocks;
}

/// Calls visit(element, number) for each entry of the blocks.
template <class T, class Description, class Visit>
void for_each_entry(const std::vector<Block<T>>& blocks, Description& A, Visit visit) {
  for (const Block<T>& block : blocks) {
    for (int r = 0; r < block.extents[0]; ++r) {
      for (int c = 0; c < block.extents[1]; ++c) {
        visit(block.data[r * block.strides[0] + c * block.strides[1]],
              A[block.system](block.first_row + r, block.first_column + c));
      }
    }
  }
}

template <class Matrix>
void write(const Matrix& matrix, const Arrows& A) {
  using T = typename Matrix::value_type;
  const auto host = trellis::create_mirror_view(matrix);
  for_each_entry(blocks_of(host, A), A, [](T& element, Number a) { element = from_number<T>(a); });
  trellis::deep_copy(matrix, host);
}

template <class Matrix>
Arrows read(const Matrix& matrix, Arrows A) {
  const auto host = trellis::create_mirror_view(matrix);
  trellis::deep_copy(host, matrix);
  for_each_entry(blocks_of(host, A), A, [](auto element, Number& a) { a = to_number(element); });
  return A;
}

template <class Matrix>
Matrix allocate(const Arrows& A) {
  if constexpr (is_bordered<Matrix>) {
    std::vector<int> widths;
    for (const Arrow& system : A) widths.push_back(system.width());
    return Matrix("M", allocate<typename Matrix::matrix_type>(A), widths);
  } else {
    Batch cores;
    for (const Arrow& system : A) cores.push_back(system.core());
    if constexpr (std::is_same_v<typename Matrix::array_layout, LayoutWrapped>) {
      return wrap_arrays<typename Matrix::value_type>(structure_of(cores), cores);
    } else {
      return Matrix("A", structure_of(cores));
    }
  }
}

/// The calls that take no matrix.
template <class T>
class TypedFactors : public DeviceArrows {
 public:
  bool is_partitioned() const override { return factors_->is_partitioned(); }
  std::string describe() const override { return factors_->describe(); }

  Vectors solve(const Vectors& b, const VectorForm& form, Transpose transpose) const override {
    return apply<T, false>(b, nullptr, form, grid_, [&](const auto& in, const auto& out) {
      if (!form.with_workspace) return factors_->solve(exec_, in, out, {transpose});
      factors_->solve(exec_, in, out, factors_->make_workspace(exec_, b.columns), {transpose});
    });
  }

  Vectors solve_some(const Vectors& b, const Vectors& x, const std::vector<int>& active) const override {
    const DeviceVectors<T> in = vectors(b);
    const DeviceVectors<T> out = vectors(x);
    factors_->solve(exec_, in.strided(), out.strided(), subset_of(active));
    return out.download();
  }

  Vectors solve_factor(const Vectors& z, const VectorForm& form) const override {
    return apply<T, false>(z, nullptr, form, grid_, [&](const auto& in, const auto& out) {
      if (!form.with_workspace) return cholesky_.solve_factor(exec_, in, out);
      cholesky_.solve_factor(exec_, in, out, cholesky_.make_workspace(exec_, z.columns));
    });
  }

  std::vector<LogDeterminant<Number>> log_determinants() const override {
    std::vector<LogDeterminant<Number>> all;
    for (const auto& one : to_list(factors_->log_determinant(exec_))) all.push_back({to_number(one.sign), one.log_abs});
    return all;
  }

 protected:
  using Strided = Kokkos::View<T**, Kokkos::LayoutStride>;

  DeviceVectors<T> vectors(const Vectors& x, VectorLayout layout = VectorLayout::strided) const {
    return {x, layout, grid_};
  }

  /// As `apply`, for forms without block vectors.
  Vectors apply_to_views(const Vectors& input, const VectorForm& form,
                         const std::function<void(const Strided&, const Strided&)>& call) const {
    const DeviceVectors<T> in = vectors(input, form.input);
    const DeviceVectors<T> out = form.in_place ? in : vectors({input.rows, input.columns, leftover}, form.output);
    call(in.strided(), out.strided());
    require(form.in_place || in.unchanged(), "the input vectors were changed");
    return out.download();
  }

  static constexpr double leftover = 12345;

  Exec exec_;
  Grid grid_{};
  Factorization<T> lu_;
  Cholesky<T> cholesky_;
  Factorization<T>* factors_ = &lu_;
};

template <class Matrix, class T = typename Matrix::value_type>
class TypedArrows final : public TypedFactors<T> {
  using TypedFactors<T>::cholesky_, TypedFactors<T>::exec_, TypedFactors<T>::factors_, TypedFactors<T>::lu_;
  using Whole = std::conditional_t<!is_half<Matrix>, Matrix,
                                   std::conditional_t<is_bordered<Matrix>, Bordered<T>, BlockTridiagonal<T>>>;

 public:
  explicit TypedArrows(const Arrows& A) { replace(A); }

  void assign(const Arrows& A) override { write(A_, assigned_ = A); }
  Arrows download() const override { return read(A_, assigned_); }

  Outcomes factor(const FactorOptions& options) override {
    factors_ = &(lu_ = trellis::factor(exec_, A_, options));
    return checked_outcomes(factors_->report());
  }

  Outcomes cholesky(const FactorOptions& options) override {
    factors_ = &(cholesky_ = trellis::cholesky(exec_, A_, options));
    return checked_outcomes(factors_->report());
  }

  Outcomes refactor() override { return checked_outcomes(factors_->refactor(exec_, A_)); }

  Outcomes refactor(const std::vector<int>& active) override {
    return checked_outcomes(factors_->refactor(exec_, A_, subset_of(active)));
  }

  Outcomes rebuild(const Arrows& A) override {
    replace(A);
    return checked_outcomes(factors_->rebuild(exec_, A_));
  }

  Refined refine(const Vectors& b, const Vectors& x, Transpose transpose) const override {
    const auto in = this->vectors(b);
    const auto out = this->vectors(x);
    const Errors errors = to_errors(factors_->refine(exec_, A_, in.strided(), out.strided(), {transpose}));
    return {errors, out.download()};
  }

  std::vector<double> reciprocal_conditions() const override {
    const auto estimates = to_list(factors_->reciprocal_condition(exec_, A_));
    return {estimates.begin(), estimates.end()};
  }

  Arrows selected_inverse() const override {
    Arrows stale = assigned_;
    for (Arrow& system : stale) system.for_each([&](int r, int c) { system(r, c) = this->leftover; });
    const auto G = allocate<Whole>(stale);
    write(G, stale);
    factors_->selected_inverse(exec_, G);
    return read(G, stale);
  }

  Arrows selected_inverse_in_place() override {
    if constexpr (!is_half<Matrix>) factors_->selected_inverse(exec_, A_);
    return download();
  }

  Solution solve_once(const Vectors& b, const VectorForm& form, const FactorOptions& options) const override {
    Report report;
    Vectors x = this->apply_to_views(
        b, form, [&](const auto& in, const auto& out) { report = trellis::solve(exec_, A_, in, out, options); });
    return {checked_outcomes(report), std::move(x)};
  }

  Vectors multiply(const Vectors& x, const VectorForm& form) const override {
    return this->apply_to_views(x, form,
                                [&](const auto& in, const auto& out) { trellis::multiply(exec_, A_, in, out); });
  }

  Errors backward_errors(const Vectors& b, const Vectors& x, Transpose transpose) const override {
    return to_errors(
        trellis::backward_error(exec_, A_, this->vectors(b).strided(), this->vectors(x).strided(), {transpose}));
  }

 private:
  void replace(const Arrows& A) {
    A_ = allocate<Matrix>(A);
    this->grid_ = is_bordered<Matrix> ? Grid{1, 1, count_unknowns(A)} : grid_of(A_.structure());
    write(A_, assigned_ = A);
  }

  Matrix A_;
  Arrows assigned_;
};

template <class Matrix>
std::unique_ptr<DeviceArrows> upload_to(const Arrows& A) {
  return std::make_unique<TypedArrows<Matrix>>(A);
}

template <class T>
std::unique_ptr<DeviceArrows> upload_as(const Arrows& A, Storage storage) {
  using Wrapped = BlockTridiagonal<T, LayoutWrapped>;
  if (!A.empty() && A[0].has_border()) {
    if (storage == Storage::wrapped) return upload_to<Bordered<T, Wrapped>>(A);
    if (storage == Storage::half_left) return upload_to<Bordered<T, HermitianBlockTridiagonal<T>>>(A);
    require(storage == Storage::left, "the tests have no border for this storage");
    return upload_to<Bordered<T>>(A);
  }
  if (storage == Storage::right) return upload_to<BlockTridiagonal<T, Kokkos::LayoutRight>>(A);
  if (storage == Storage::wrapped) return upload_to<Wrapped>(A);
  if (storage == Storage::interleaved) return upload_to<BlockTridiagonal<T, LayoutInterleaved>>(A);
  if (storage == Storage::half_left) return upload_to<HermitianBlockTridiagonal<T>>(A);
  if (storage == Storage::half_right) return upload_to<HermitianBlockTridiagonal<T, Kokkos::LayoutRight>>(A);
  return upload_to<BlockTridiagonal<T>>(A);
}

}  // namespace

std::unique_ptr<DeviceArrows> upload(Scalar scalar, const Arrows& A, Storage storage) {
  if (!scalar.is_complex) return scalar.is_single ? upload_as<float>(A, storage) : upload_as<double>(A, storage);
  return scalar.is_single ? upload_as<Kokkos::complex<float>>(A, storage)
                          : upload_as<Kokkos::complex<double>>(A, storage);
}

int host_threads() {
  const Exec exec;
  return detail::KokkosInstance(exec).is_device() ? 0 : exec.concurrency();
}

}  // namespace trellis::test
