// Cholesky factors, selected inverses and borders, against dense arithmetic.

#include <array>
#include <cmath>
#include <cstddef>
#include <functional>
#include <limits>

#include "c/calls.hpp"
#include "c/dense.hpp"

namespace trellis::test {
namespace {

using FactorsHandle = std::unique_ptr<trellis_factorization, int (*)(trellis_factorization*)>;

StructureHandle with_border(const StructureHandle& structure, const std::vector<int>& widths) {
  trellis_structure* made = nullptr;
  EXPECT_EQ(trellis_make_bordered_structure(structure.get(), widths.data(), &made), TRELLIS_OK) << trellis_last_error();
  return {made, trellis_destroy_structure};
}

template <class T>
class COperations : public testing::Test {
 protected:
  using Calls = CCalls<T>;
  using Real = typename Calls::Real;
  static constexpr Scalar scalar{sizeof(Real) == 4, sizeof(Real) != sizeof(T)};

  struct Placed {
    PlainArray<T> array;
    T* data = nullptr;
  };
  using Parts = std::array<Placed, num_parts>;

  Placed placed(const std::vector<Number>& values) const {
    Placed result;
    for (std::int64_t k = 0; k < std::ssize(values); ++k) result.array.add(k, values[k]);
    result.data = result.array.place(options.memory, misalignment);
    return result;
  }

  /// No widths stand for no border.
  void make(const std::vector<Sizes>& sizes, const std::vector<int>& widths, bool is_hermitian) {
    has_border = !widths.empty();
    structure = has_border ? with_border(structure_of(sizes), widths) : structure_of(sizes);
    A.clear();
    unknowns = 0;
    for (std::size_t s = 0; s < sizes.size(); ++s) {
      A.push_back(dense_system(generate, sizes[s], has_border ? widths[s] : 0, is_hermitian));
      unknowns += A.back().unknowns();
    }
  }

  Parts parts_of(const DenseBatch& batch) const {
    Parts parts;
    for (int part = 0; part < (has_border ? num_parts : right_part); ++part)
      parts[part] = placed(entries_of(batch, part, options));
    return parts;
  }

  /// Puts A into M and the options. For Cholesky, what is above the diagonal is NaN or null.
  void place_matrix(bool is_hermitian) {
    DenseBatch stored = A;
    for (DenseSystem& one : stored) {
      for (int c = 0; is_hermitian && c < one.unknowns(); ++c) {
        for (int r = 0; r < c; ++r) one.entries(r, c) = std::numeric_limits<double>::quiet_NaN();
      }
    }
    M = parts_of(stored);
    if (is_hermitian) M[upper_part].data = M[right_part].data = nullptr;
    options.right = M[right_part].data;
    options.bottom = M[bottom_part].data;
    options.corner = M[corner_part].data;
  }

  int factor(bool is_hermitian, trellis_outcomes* outcomes = nullptr) {
    place_matrix(is_hermitian);
    trellis_factorization* made = nullptr;
    const int status = is_hermitian
                           ? Calls::cholesky(structure.get(), M[0].data, M[1].data, &options, &made, outcomes)
                           : Calls::factor(structure.get(), M[0].data, M[1].data, M[2].data, &options, &made, outcomes);
    lu.reset(made);
    return status;
  }

  int invert_into(const Parts& G) const {
    return Calls::selected_inverse(lu.get(), G[0].data, G[1].data, G[2].data, G[3].data, G[4].data, G[5].data,
                                   &options);
  }

  /// Gives `call` a b and an x of zeros, and returns x.
  Vectors result_of(Vectors b, const std::function<int(const T*, T*)>& call, int status = TRELLIS_OK) const {
    const Placed input = placed(b.values);
    const Placed output = placed(std::vector<Number>(b.values.size()));
    EXPECT_EQ(call(input.data, output.data), status) << trellis_last_error();
    b.values = output.array.read();
    return b;
  }

  Vectors solved(const Vectors& b, int status = TRELLIS_OK) const {
    return result_of(
        b, [&](const T* from, T* to) { return Calls::solve_factored(lu.get(), b.columns, from, to, &options); },
        status);
  }

  /// A NaN that is expected must be there.
  static void expect_close(const std::vector<Number>& actual, const std::vector<Number>& expected) {
    ASSERT_EQ(actual.size(), expected.size());
    double scale = 0;
    for (const Number& value : expected) scale = value == unused_entry ? scale : std::fmax(scale, std::abs(value));
    for (std::size_t k = 0; k < actual.size(); ++k) {
      if (std::isnan(expected[k].real())) {
        ASSERT_TRUE(std::isnan(actual[k].real())) << "at " << k;
      } else {
        ASSERT_LE(std::abs(actual[k] - expected[k]), 200 * scalar.epsilon() * scale) << "at " << k;
      }
    }
  }

  void expect_parts(const Parts& G, const DenseBatch& expected) const {
    for (int part = 0; part < num_parts; ++part) {
      SCOPED_TRACE(testing::Message() << "part " << part);
      if (G[part].data != nullptr) expect_close(G[part].array.read(), entries_of(expected, part, options));
    }
  }

  /// Calls `check` in each memory and layout, for ragged and uniform batches, with borders and without.
  void for_each_case(bool is_hermitian, const std::function<void()>& check) {
    const std::vector<Sizes> ragged{{3, 5, 2}, {}, {4}, {1, 0, 2, 2}, {18, 1}, {}};
    for (const int memory : memories()) {
      for (int variant = 0; variant < 12; ++variant) {
        SCOPED_TRACE(testing::Message() << "memory " << memory << ", variant " << variant);
        options.memory = memory;
        options.block_order = variant / 4 == 1 ? TRELLIS_ROW_MAJOR : TRELLIS_COLUMN_MAJOR;
        options.end_blocks = variant / 4 > 0 ? 1 : 0;
        misalignment = variant / 4 == 2 ? sizeof(T) / 2 : 0;
        const bool is_ragged = variant % 2 == 0;
        const std::vector<int> widths = is_ragged ? std::vector{2, 3, 1, 4, 0, 0} : std::vector{2, 2, 2};
        make(is_ragged ? ragged : uniform_sizes(3, 4, 2), variant % 4 >= 2 ? widths : std::vector<int>(), is_hermitian);
        check();
      }
    }
  }

  Generator generate{scalar};
  trellis_options options = TRELLIS_OPTIONS_INIT;
  std::size_t misalignment = 0;
  bool has_border = false;
  std::int64_t unknowns = 0;
  DenseBatch A;
  Parts M;
  StructureHandle structure{nullptr, trellis_destroy_structure};
  FactorsHandle lu{nullptr, trellis_destroy_factorization};
};

TYPED_TEST_SUITE(COperations, CScalars);

TYPED_TEST(COperations, CallsWithoutFactorsTakeABorder) {
  using Calls = typename TestFixture::Calls;
  this->for_each_case(false, [&] {
    this->place_matrix(false);
    const auto& M = this->M;
    trellis_options options = this->options;
    const trellis_structure* const structure = this->structure.get();
    const Vectors b = this->generate.vectors(this->unknowns, 2);
    const auto multiply = [&](auto* from, auto* to) {
      return Calls::multiply(structure, M[0].data, M[1].data, M[2].data, 2, from, to, &options);
    };
    const auto solve = [&](auto* from, auto* to) {
      return Calls::solve(structure, M[0].data, M[1].data, M[2].data, 2, from, to, &options, nullptr);
    };
    this->expect_close(this->result_of(b, multiply).values, product_of(this->A, b).values);
    const Vectors x = this->result_of(b, solve);
    this->expect_close(x.values, product_of(inverse_of(this->A), b).values);

    std::vector<typename Calls::Real> errors(this->A.size(), 1);
    EXPECT_EQ(Calls::backward_error(structure, M[0].data, M[1].data, M[2].data, 2, this->placed(b.values).data,
                                    this->placed(x.values).data, &options, errors.data(), nullptr),
              TRELLIS_OK);
    EXPECT_LE(std::ranges::max(errors), 32 * this->scalar.epsilon());
    options.transpose = TRELLIS_CONJUGATE_TRANSPOSE;
    this->expect_close(this->result_of(b, solve).values, product_of(inverse_of(this->A), b, true).values);
  });
}

TYPED_TEST(COperations, FactorsOfEitherKindServeEveryCall) {
  using Calls = typename TestFixture::Calls;
  for (const bool is_hermitian : {false, true}) {
    this->for_each_case(is_hermitian, [&] {
      ASSERT_EQ(this->factor(is_hermitian), TRELLIS_OK) << trellis_last_error();
      const Vectors b = this->generate.vectors(this->unknowns, 3);
      this->expect_close(this->solved(b).values, product_of(inverse_of(this->A), b).values);

      for (DenseSystem& one : this->A) one = dense_system(this->generate, one.sizes, one.width, is_hermitian);
      this->place_matrix(is_hermitian);
      const auto& M = this->M;
      trellis_factorization* const lu = this->lu.get();
      ASSERT_EQ(Calls::refactor(lu, M[0].data, M[1].data, M[2].data, &this->options, nullptr), TRELLIS_OK);
      const Vectors x = product_of(inverse_of(this->A), b);
      this->expect_close(this->solved(b).values, x.values);
      const auto refine = [&](auto* from, auto* to) {
        return Calls::refine(lu, M[0].data, M[1].data, M[2].data, 3, from, to, &this->options, nullptr, nullptr);
      };
      this->expect_close(this->result_of(b, refine).values, x.values);
      std::vector<typename Calls::Real> rcond(this->A.size());
      EXPECT_EQ(Calls::reciprocal_condition(lu, M[0].data, M[1].data, M[2].data, &this->options, rcond.data()),
                TRELLIS_OK);
      EXPECT_TRUE(rcond[0] > 0.1 && rcond[0] < 1) << rcond[0];
    });
  }
}

TYPED_TEST(COperations, SelectedInverseFillsNewArraysOrTheMatrixsOwn) {
  for (const bool is_hermitian : {false, true}) {
    this->for_each_case(is_hermitian, [&] {
      ASSERT_EQ(this->factor(is_hermitian), TRELLIS_OK) << trellis_last_error();
      const auto before = this->M[bottom_part].array.read();
      const auto G = this->parts_of(this->A);
      ASSERT_EQ(this->invert_into(G), TRELLIS_OK) << trellis_last_error();
      this->expect_parts(G, inverse_of(this->A));
      EXPECT_EQ(this->M[bottom_part].array.read(), before);
      ASSERT_EQ(this->invert_into(this->M), TRELLIS_OK) << trellis_last_error();
      this->expect_parts(this->M, inverse_of(this->A));
    });
  }
}

TYPED_TEST(COperations, SolveFactorGivesASquareRootOfTheInverse) {
  this->for_each_case(true, [&] {
    ASSERT_EQ(this->factor(true), TRELLIS_OK) << trellis_last_error();
    const std::int64_t n = this->unknowns;
    Vectors identity(n, n);
    for (std::int64_t k = 0; k < n; ++k) identity(k, k) = 1;
    const Vectors X = this->result_of(identity, [&](auto* from, auto* to) {
      return TestFixture::Calls::solve_factor(this->lu.get(), n, from, to, &this->options);
    });
    Vectors covariance(n, n);
    for (std::int64_t k = 0; k < n * n; ++k) {
      for (std::int64_t j = 0; j < n; ++j) covariance(k % n, k / n) += X(k % n, j) * std::conj(X(k / n, j));
    }
    this->expect_close(covariance.values, product_of(inverse_of(this->A), identity).values);
  });
}

TYPED_TEST(COperations, AnIndefiniteSystemIsNamedAndHarmsNoOther) {
  this->for_each_case(true, [&] {
    DenseBatch expected = inverse_of(this->A);
    std::ranges::fill(expected[2].entries.values, std::numeric_limits<double>::quiet_NaN());
    this->A[2].entries(1, 1) = -1;
    std::vector<int> status(this->A.size());
    trellis_outcomes outcomes = TRELLIS_OUTCOMES_INIT;
    outcomes.status = status.data();
    ASSERT_EQ(this->factor(true, &outcomes), TRELLIS_NOT_POSITIVE_DEFINITE);
    EXPECT_TRUE(last_error_has("system 2 is not positive definite at block row 0, row 1")) << trellis_last_error();
    EXPECT_TRUE(outcomes.num_failed == 1 && status[2] == TRELLIS_NOT_POSITIVE_DEFINITE);
    const Vectors b = this->generate.vectors(this->unknowns);
    this->expect_close(this->solved(b, TRELLIS_NOT_POSITIVE_DEFINITE).values, product_of(expected, b).values);
    EXPECT_EQ(this->invert_into(this->M), TRELLIS_NOT_POSITIVE_DEFINITE);
    this->expect_parts(this->M, expected);
  });
}

TYPED_TEST(COperations, ABorderMendsASingularMatrixAndItsNeighbourStaysSingular) {
  for (const int memory : memories()) {
    this->options.memory = memory;
    this->make({{1, 1, 1}, {1, 1, 1}}, {1, 0}, false);
    this->A[0].entries.values = {1, -1, 0, 1, -1, 2, -1, 1, 0, -1, 1, 1, 1, 1, 1, 0};
    this->A[1].entries.values = {1, -1, 0, -1, 2, -1, 0, -1, 1};
    DenseBatch expected = this->A;
    expected[0] = inverse_of({this->A[0]})[0];
    std::ranges::fill(expected[1].entries.values, std::numeric_limits<double>::quiet_NaN());
    ASSERT_EQ(this->factor(false), TRELLIS_SINGULAR);
    EXPECT_TRUE(last_error_has("1 of 2 systems failed; system 1 is singular")) << trellis_last_error();
    const Vectors b = this->generate.vectors(7);
    this->expect_close(this->solved(b, TRELLIS_SINGULAR).values, product_of(expected, b).values);
    EXPECT_EQ(this->invert_into(this->M), TRELLIS_SINGULAR);
    this->expect_parts(this->M, expected);
  }
}

TYPED_TEST(COperations, SelectedInverseFollowsStridesThatRunBackwards) {
  for (const int memory : memories()) {
    trellis_options& options = this->options;
    options = TRELLIS_OPTIONS_INIT;
    options.memory = memory;
    this->make(uniform_sizes(3, 4, 2), {}, false);
    ASSERT_EQ(this->factor(false), TRELLIS_OK);
    constexpr std::array<std::int64_t, 4> strides{-16, -4, -1, -2};
    options.diagonal_strides = strides.data();
    auto G = this->parts_of(this->A);
    G[diagonal_part].data += 47;
    ASSERT_EQ(this->invert_into(G), TRELLIS_OK) << trellis_last_error();
    auto reversed = G[diagonal_part].array.read();
    std::ranges::reverse(reversed);
    this->expect_close(reversed, entries_of(inverse_of(this->A), diagonal_part, options));
  }
}

class CCombinations : public COperations<double> {
 protected:
  static void expect_refused(int status, const std::string& text) {
    EXPECT_EQ(status, TRELLIS_INVALID_ARGUMENT);
    EXPECT_TRUE(last_error_has(text)) << trellis_last_error();
  }

  std::array<double, 16> x{};
};

TEST_F(CCombinations, LengthsCountTheBorderUnlessTheStructIsOlder) {
  make({{3, 2}, {4}}, {2, 1}, false);
  trellis_lengths lengths = TRELLIS_LENGTHS_INIT;
  lengths.size = offsetof(trellis_lengths, right);
  ASSERT_EQ(trellis_get_lengths(structure.get(), nullptr, &lengths), TRELLIS_OK);
  EXPECT_TRUE(lengths.unknowns == 12 && lengths.upper == 6 && lengths.right == 0);
  lengths.size = sizeof lengths;
  ASSERT_EQ(trellis_get_lengths(structure.get(), nullptr, &lengths), TRELLIS_OK);
  EXPECT_TRUE(lengths.right == 14 && lengths.bottom == 14 && lengths.corner == 5);
}

TEST_F(CCombinations, ABorderNeedsAnOpenStructureAndWidths) {
  trellis_structure* made = nullptr;
  const std::array widths{1, -2};
  const auto bordered = [&](const StructureHandle& plain) {
    return trellis_make_bordered_structure(plain.get(), widths.data(), &made);
  };
  expect_refused(bordered(structure_of({{1}, {1}})), "the border of system 1 has width -2");
  expect_refused(bordered(structure_of({{1}}, Boundary::periodic)), "periodic");
  expect_refused(bordered(with_border(structure_of({{1}}), {1})), "has a border already");
  expect_refused(trellis_make_bordered_structure(structure_of({{1}}).get(), nullptr, &made), "widths is null");
  const std::int64_t extent = 3;
  ASSERT_EQ(trellis_make_grid_structure(1, &extent, 0, 1, TRELLIS_OPEN, &made), TRELLIS_OK);
  expect_refused(bordered({made, trellis_destroy_structure}), "grid");
  EXPECT_EQ(made, nullptr);
}

TEST_F(CCombinations, WhatABorderLacksIsRefusedByName) {
  make({{2, 2}}, {1}, false);
  ASSERT_EQ(factor(false), TRELLIS_OK);
  const auto solve = [&](const StructureHandle& on) {
    return trellis_dsolve(on.get(), M[0].data, M[1].data, M[2].data, 1, x.data(), x.data(), &options, nullptr);
  };
  expect_refused(solve(structure_of({{2, 2}})), "right is given, but the structure has no border");
  expect_refused(trellis_dsolve_each(lu.get(), structure.get(), 1, x.data(), x.data(), &options),
                 "cannot have a border");
  expect_refused(trellis_dimplicit_step(structure.get(), M[0].data, M[1].data, M[2].data, 1, x.data(), x.data(),
                                        x.data(), &options, nullptr),
                 "takes no border");
  options.equilibrate = 1;
  expect_refused(solve(structure), "equilibration does not combine with a border");
  options.equilibrate = 0;
  options.batch_order = TRELLIS_BLOCK_ROW_FIRST;
  expect_refused(solve(structure), "does not combine with a border");
  options.batch_order = TRELLIS_SYSTEM_FIRST;
  options.corner = nullptr;
  expect_refused(solve(structure), "corner is null");
}

TEST_F(CCombinations, WhatCholeskyAndTheInverseLackIsRefusedBeforeAnythingIsWritten) {
  make({{2, 2}}, {}, true);
  options.precision = TRELLIS_SINGLE_PRECISION;
  expect_refused(factor(true), "Precision::single does not combine with Cholesky");
  ASSERT_EQ(factor(false), TRELLIS_OK);
  expect_refused(invert_into(M), "Precision::single");
  options.precision = TRELLIS_FULL_PRECISION;
  ASSERT_EQ(factor(false), TRELLIS_OK);
  expect_refused(trellis_dsolve_factor(lu.get(), 1, x.data(), x.data(), &options), "needs Cholesky factors");
  Parts G = M;
  G[upper_part].data = G[lower_part].data + 3;
  expect_refused(invert_into(G), "lower and upper overlap");
  G[upper_part].data = nullptr;
  expect_refused(invert_into(G), "upper is null");
  constexpr std::array<std::int64_t, 4> shared{0, 0, 1, 2};
  options.diagonal_strides = shared.data();
  expect_refused(invert_into(M), "diagonal has strides that make its own elements overlap");
  options.diagonal_strides = nullptr;
  expect_parts(M, A);

  structure = structure_of({{2, 2}}, Boundary::periodic);
  options.end_blocks = 1;
  expect_refused(factor(true), "trellis_dcholesky: the matrix is periodic");
  ASSERT_EQ(factor(false), TRELLIS_OK);
  expect_refused(invert_into(M), "trellis_dselected_inverse: the matrix is periodic");
}

}  // namespace
}  // namespace trellis::test
