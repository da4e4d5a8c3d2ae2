#include "distributed/spread.hpp"

#include <gtest/gtest.h>

#include <bit>

#include "distributed/assign.hpp"

namespace trellis::test {
namespace {

std::vector<std::int64_t> as_numbers(const Outcomes& outcomes) {
  std::vector<std::int64_t> numbers;
  for (const Outcome& o : outcomes)
    numbers.insert(numbers.end(), {static_cast<int>(o.status), o.pivoted, o.row, o.block_row, o.nearly_singular});
  return numbers;
}

Outcomes agreed_outcomes(const Report& report) {
  Outcomes outcomes = to_outcomes(report);
  EXPECT_TRUE(same_on_all_ranks(as_numbers(outcomes)));
  return outcomes;
}

/// Results by system, each converted to a struct of doubles.
template <class View, class Convert>
auto agreed_results(const View& view, const Convert& convert) {
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
  std::vector<decltype(convert(host(0)))> results;
  std::vector<std::int64_t> bits;
  for (std::size_t s = 0; s < host.size(); ++s) {
    const auto& result = results.emplace_back(convert(host(s)));
    for (const std::int64_t word : std::bit_cast<std::array<std::int64_t, sizeof result / 8>>(result))
      bits.push_back(word);
  }
  EXPECT_TRUE(same_on_all_ranks(bits));
  return results;
}

template <class View>
Errors agreed_errors(const View& view) {
  return agreed_results(view,
                        [](const auto& error) { return BackwardError<double>{error.normwise, error.componentwise}; });
}

/// Blocks and vectors both have the layout.
template <class T, class Layout>
class TypedSpread final : public Spread {
 public:
  TypedSpread(const Batch& batch, const Split& split, const distributed::MessageOptions& options)
      : A_("A",
           distributed::make_structure(exec_, MPI_COMM_WORLD, my_sizes(batch, split), boundary_of(batch), options)),
        unknowns_(my_unknowns(batch, split)) {
    assign_my_part(A_, batch);
  }

  void assign(const Batch& batch) override { assign_my_part(A_, batch); }

  Solution solve_once(const Vectors& b, const FactorOptions& options) override {
    const Columns x = leftovers(b);
    const Report report = distributed::solve(exec_, A_, upload(b), x, options);
    return {agreed_outcomes(report), download(x, b.rows)};
  }

  Outcomes factor(const FactorOptions& options) override {
    lu_ = distributed::factor(exec_, A_, options);
    work_ = lu_.make_workspace(exec_, 0);
    return with_view_checked(lu_.report());
  }

  Outcomes refactor() override { return with_view_checked(lu_.refactor(exec_, A_)); }

  Vectors solve(const Vectors& b, Transpose transpose) override {
    if (work_.columns() < b.columns) work_ = lu_.make_workspace(exec_, b.columns);
    const Columns x = upload(b);
    lu_.solve(exec_, x, x, work_, {.transpose = transpose});
    return download(x, b.rows);
  }

  Vectors multiply(const Vectors& x) override {
    const Columns b = leftovers(x);
    distributed::multiply(exec_, A_, upload(x), b);
    return download(b, x.rows);
  }

  Vectors solve_each(const Vectors& b, Transpose transpose) override {
    Vectors part = my_part(b, unknowns_);
    Vectors flat(part.rows * part.columns, 1);
    flat.values = part.values;
    const auto lines = to_view<T>("lines", flat);
    lu_.solve_each(exec_, lines, lines, {transpose});
    part.values = to_vectors(lines).values;
    return gathered(part, unknowns_, b.rows);
  }

  Refined refine(const Vectors& b, const Vectors& x, Transpose transpose) override {
    const Columns improved = upload(x);
    const Errors errors = agreed_errors(lu_.refine(exec_, A_, upload(b), improved, {transpose}));
    return {errors, download(improved, x.rows)};
  }

  Errors backward_errors(const Vectors& b, const Vectors& x, Transpose transpose) override {
    return agreed_errors(distributed::backward_error(exec_, A_, upload(b), upload(x), {transpose}));
  }

  std::vector<double> reciprocal_conditions() override {
    return agreed_results(lu_.reciprocal_condition(exec_, A_), [](double estimate) { return estimate; });
  }

  std::vector<LogDeterminant<Number>> log_determinants() override {
    return agreed_results(lu_.log_determinant(exec_), [](const LogDeterminant<T>& determinant) {
      return LogDeterminant<Number>{to_number(determinant.sign), determinant.log_abs};
    });
  }

  std::string describe() const override { return lu_.describe(); }
  distributed::Counts counts() const override { return A_.structure().counts(); }

 private:
  using Columns = Kokkos::View<T**, Layout>;

  Columns upload(const Vectors& whole) const {
    const Vectors part = my_part(whole, unknowns_);
    const Columns view("vectors", part.rows, part.columns);
    const auto host = Kokkos::create_mirror_view(view);
    for (std::int64_t c = 0; c < part.columns; ++c) {
      for (std::int64_t r = 0; r < part.rows; ++r) host(r, c) = from_number<T>(part(r, c));
    }
    Kokkos::deep_copy(view, host);
    return view;
  }

  /// Not NaN, which is how a failed system must be marked.
  Columns leftovers(const Vectors& like) const { return upload({like.rows, like.columns, 12345}); }

  Vectors download(const Columns& view, std::int64_t rows) const {
    exec_.fence();
    const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
    Vectors part(host.extent(0), host.extent(1));
    for (std::int64_t c = 0; c < part.columns; ++c) {
      for (std::int64_t r = 0; r < part.rows; ++r) part(r, c) = to_number(host(r, c));
    }
    return gathered(part, unknowns_, rows);
  }

  Outcomes with_view_checked(const Report& report) const {
    Outcomes outcomes = agreed_outcomes(report);
    const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), lu_.outcomes());
    EXPECT_EQ(as_numbers({host.data(), host.data() + host.size()}), as_numbers(outcomes));
    return outcomes;
  }

  Kokkos::DefaultExecutionSpace exec_;
  distributed::BlockTridiagonal<T, Layout> A_;
  std::vector<std::int64_t> unknowns_;
  distributed::Factorization<T> lu_;
  distributed::Workspace<T> work_;
};

}  // namespace

bool runs_on_the_host() { return std::is_same_v<Kokkos::DefaultExecutionSpace, Kokkos::DefaultHostExecutionSpace>; }

std::vector<Batch> for_both_pivoting_paths(const Batch& batch) {
  std::vector<Batch> both(2, batch);
  both[1].push_back(model_system(1, 1));
  return both;
}

// Each layout gets a real and a complex scalar.
std::unique_ptr<Spread> spread(Scalar scalar, const Batch& batch, const Split& split,
                               const distributed::MessageOptions& options) {
  using Left = Kokkos::LayoutLeft;
  using Right = Kokkos::LayoutRight;
  if (!scalar.is_complex) {
    if (scalar.is_single) return std::make_unique<TypedSpread<float, Right>>(batch, split, options);
    return std::make_unique<TypedSpread<double, Left>>(batch, split, options);
  }
  if (scalar.is_single) return std::make_unique<TypedSpread<Kokkos::complex<float>, Left>>(batch, split, options);
  return std::make_unique<TypedSpread<Kokkos::complex<double>, Right>>(batch, split, options);
}

}  // namespace trellis::test
