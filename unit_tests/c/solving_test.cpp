#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <thread>

#include "c/arrays.hpp"
#include "c/calls.hpp"

namespace trellis::test {
namespace {

using Position = std::function<std::int64_t(const Element&)>;

template <class T>
class CInterface : public testing::Test {
 protected:
  using Calls = CCalls<T>;
  using Real = typename Calls::Real;
  static constexpr Scalar scalar{sizeof(Real) == 4, sizeof(Real) != sizeof(T)};

  struct Placed {
    std::array<PlainArray<T>, 3> arrays;
    const T* lower;
    const T* diagonal;
    const T* upper;
  };

  Placed placed(const Batch& A, const Position& blocks = column_major) const {
    Placed matrix{};
    const bool ends = options.end_blocks != 0;
    matrix.arrays = {band_of<T>(A, -1, ends, blocks), band_of<T>(A, 0, ends, blocks), band_of<T>(A, 1, ends, blocks)};
    matrix.lower = matrix.arrays[0].place(options.memory, misalignment);
    matrix.diagonal = matrix.arrays[1].place(options.memory, misalignment);
    matrix.upper = matrix.arrays[2].place(options.memory, misalignment);
    return matrix;
  }

  /// Gives `call` a b and an x, and returns x.
  Vectors result_of(const Batch& A, const Vectors& b, const std::function<int(const T*, T*)>& call,
                    const Position& unknowns = column_major, bool in_place = false) {
    PlainArray<T> input = vector_of<T>(A, b, unknowns);
    PlainArray<T> output = vector_of<T>(A, Vectors(b.rows, b.columns), unknowns);
    T* const from = input.place(options.memory, misalignment);
    EXPECT_EQ(call(from, in_place ? from : output.place(options.memory, misalignment)), TRELLIS_OK)
        << trellis_last_error();
    Vectors x = b;
    x.values = (in_place ? input : output).read();
    EXPECT_TRUE(in_place || input.read() == b.values);
    return x;
  }

  static void expect_solution(const Batch& A, const Vectors& x, const Vectors& b) {
    for (const double error : normwise_errors(A, x, b)) EXPECT_LE(error, 32 * scalar.epsilon());
  }

  /// In each memory, apart and in place, with one column and two.
  void expect_solves(const trellis_structure* structure, const Batch& A, const Position& blocks,
                     const Position& unknowns) {
    for (const int memory : memories()) {
      options.memory = memory;
      const Placed M = placed(A, blocks);
      for (int variant = 0; variant < 4; ++variant) {
        const Vectors b = generate.vectors(count_unknowns(A), 1 + variant % 2);
        const auto solve = [&](const T* from, T* to) {
          return Calls::solve(structure, M.lower, M.diagonal, M.upper, b.columns, from, to, &options, nullptr);
        };
        expect_solution(A, result_of(A, b, solve, unknowns, variant >= 2), b);
      }
    }
  }

  void expect_solves(const std::vector<Sizes>& sizes, const Position& blocks, const Position& unknowns = column_major) {
    for (const Boundary boundary : {Boundary::open, Boundary::periodic}) {
      expect_solves(structure_of(sizes, boundary).get(), generate.batch(Kind::dominant, sizes, boundary), blocks,
                    unknowns);
    }
  }

  Generator generate{scalar};
  trellis_options options = TRELLIS_OPTIONS_INIT;
  std::size_t misalignment = 0;
  const std::vector<Sizes> ragged{{3, 5, 2}, {}, {4}, {1, 0, 2, 2}, {18, 1}};
};

TYPED_TEST_SUITE(CInterface, CScalars);

TYPED_TEST(CInterface, SolvesBlocksThatFollowEachOther) {
  for (int variant = 0; variant < 4; ++variant) {
    this->options.block_order = variant % 2;
    this->options.end_blocks = variant / 2;
    for (const auto& sizes : std::array{this->ragged, uniform_sizes(9, 5, 3), uniform_sizes(2, 1, 1),
                                        std::vector<Sizes>{{2, 2, 2}, {2}}, std::vector<Sizes>{{2, 3}, {2, 3}}})
      this->expect_solves(sizes, variant % 2 == TRELLIS_ROW_MAJOR ? row_major : column_major);
  }
}

#ifdef KOKKOS_ENABLE_CUDA
TEST(CStreams, ACallWaitsForTheCallersStream) {
  const Kokkos::View<double[3]> values("diagonal, b and x");
  Kokkos::deep_copy(values, 2.0);
  Kokkos::deep_copy(Kokkos::subview(values, 1), 0.0);
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  trellis_options options = TRELLIS_OPTIONS_INIT;
  options.memory = TRELLIS_DEVICE;
  options.stream = stream;
  const auto structure = structure_of({Sizes{1}}, Boundary::open);
  double* const at = values.data();
  const auto solve = [&] { return trellis_dsolve(structure.get(), at, at, at, 1, at + 1, at + 2, &options, nullptr); };
  ASSERT_EQ(solve(), TRELLIS_OK) << trellis_last_error();

  cudaLaunchHostFunc(stream, [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(200)); }, nullptr);
  cudaMemcpyAsync(at + 1, at, sizeof(double), cudaMemcpyDeviceToDevice, stream);
  EXPECT_EQ(solve(), TRELLIS_OK);
  double x = 0;
  Kokkos::deep_copy(x, Kokkos::subview(values, 2));
  EXPECT_EQ(x, 1);
  cudaStreamDestroy(stream);
}
#endif

TYPED_TEST(CInterface, SolvesInTheOrderOfCfdCodes) {
  this->options.block_order = TRELLIS_ROW_MAJOR;
  this->options.batch_order = TRELLIS_BLOCK_ROW_FIRST;
  this->options.ldb = this->options.ldx = 200;
  constexpr std::array<std::int64_t, 4> of_blocks{9, 81, 3, 1};
  constexpr std::array<std::int64_t, 4> of_vectors{3, 27, 1, 200};
  for (this->options.end_blocks = 0; this->options.end_blocks < 2; ++this->options.end_blocks)
    this->expect_solves(uniform_sizes(9, 5, 3), strided(of_blocks.data()), strided(of_vectors.data()));
}

TYPED_TEST(CInterface, SolvesWithAnyStridesAndAlignment) {
  using Strides = std::array<std::int64_t, 4>;
  for (const Strides& strides : {Strides{1, 11, 70, 1400}, Strides{-1, 11, -70, 1400}}) {
    for (this->misalignment = 0; this->misalignment < sizeof(TypeParam); this->misalignment += sizeof(TypeParam) / 2) {
      trellis_options& options = this->options;
      options.lower_strides = options.diagonal_strides = options.upper_strides = strides.data();
      options.b_strides = options.x_strides = nullptr;
      this->expect_solves(this->ragged, strided(strides.data()));
      options.b_strides = options.x_strides = strides.data();
      this->expect_solves(uniform_sizes(9, 5, 3), strided(strides.data()), strided(strides.data()));
    }
  }
}

TYPED_TEST(CInterface, SolvesTheLinesOfAGridAlongEachAxis) {
  constexpr std::array<std::int64_t, 3> extents{3, 4, 5};
  constexpr std::array<std::int64_t, 5> with_halo{1, 5, 30, 210, 420};
  for (int variant = 0; variant < 12; ++variant) {
    const int axis = variant % 3;
    const int boundary = variant / 3 % 2;
    const std::int64_t* const given = variant >= 6 ? with_halo.data() : nullptr;
    const auto position = [&](const Element& e, std::int64_t block, std::int64_t column) {
      const std::int64_t inner = extents[axis == 2 ? 1 : 2];
      std::vector<std::int64_t> at{e.system / inner, e.system % inner};
      at.insert(at.begin() + axis, e.block);
      if (given == nullptr) return ((at[0] * 4 + at[1]) * 5 + at[2]) * block + e.row + e.column * column;
      return at[0] * given[0] + at[1] * given[1] + at[2] * given[2] + e.row * given[3] + e.column * given[4];
    };
    trellis_structure* grid = nullptr;
    ASSERT_EQ(trellis_make_grid_structure(3, extents.data(), axis, 2, boundary, &grid), TRELLIS_OK);
    const auto rows = static_cast<int>(extents[axis]);
    const Batch A = this->generate.batch(Kind::dominant, uniform_sizes(60 / rows, rows, 2), Boundary(boundary));
    trellis_options& options = this->options;
    options.end_blocks = 1;
    options.lower_strides = options.diagonal_strides = options.upper_strides = given;
    options.b_strides = options.x_strides = given;
    const Position unknowns = [&](const Element& e) { return position(e, 2, 120); };
    this->expect_solves(grid, A, [&](const Element& e) { return position(e, 4, 2); }, unknowns);

    const Batch shared(A.size(), A[0]);
    options.lower_strides = options.diagonal_strides = options.upper_strides = nullptr;
    const auto one = this->placed({A[0]});
    trellis_factorization* lu = nullptr;
    ASSERT_EQ(TestFixture::Calls::factor(structure_of({A[0].sizes()}, Boundary(boundary)).get(), one.lower,
                                         one.diagonal, one.upper, &options, &lu, nullptr),
              TRELLIS_OK);
    const Vectors b = this->generate.vectors(120);
    const auto each = [&](const TypeParam* from, TypeParam* to) {
      return TestFixture::Calls::solve_each(lu, grid, 1, from, to, &options);
    };
    this->expect_solution(shared, this->result_of(shared, b, each, unknowns, true), b);
    trellis_destroy_factorization(lu);
    trellis_destroy_structure(grid);
  }
}

TYPED_TEST(CInterface, FactorsServeAgainWithoutTheirStructure) {
  using Calls = typename TestFixture::Calls;
  using Real = typename Calls::Real;
  trellis_options& options = this->options;
  for (const int memory : memories()) {
    options.memory = memory;
    const auto first = this->placed(this->generate.batch(Kind::dominant, this->ragged));
    trellis_factorization* lu = nullptr;
    ASSERT_EQ(Calls::factor(structure_of(this->ragged).get(), first.lower, first.diagonal, first.upper, &options, &lu,
                            nullptr),
              TRELLIS_OK);
    const Batch A = this->generate.batch(Kind::zero_first_entry, this->ragged);
    const auto M = this->placed(A);
    trellis_outcomes outcomes = TRELLIS_OUTCOMES_INIT;
    ASSERT_EQ(Calls::refactor(lu, M.lower, M.diagonal, M.upper, &options, &outcomes), TRELLIS_OK);
    EXPECT_EQ(outcomes.num_pivoted, 4);

    const Vectors b = this->generate.vectors(count_unknowns(A), 3);
    const auto solve = [&](auto* from, auto* to) { return Calls::solve_factored(lu, 3, from, to, &options); };
    this->expect_solution(A, this->result_of(A, b, solve), b);
    std::vector<Real> normwise(A.size(), 1);
    const auto refine = [&](auto* from, auto* to) {
      return Calls::refine(lu, M.lower, M.diagonal, M.upper, 3, from, to, &options, normwise.data(), nullptr);
    };
    this->expect_solution(A, this->result_of(A, b, refine), b);
    EXPECT_LE(std::ranges::max(normwise), 4 * this->scalar.epsilon());
    EXPECT_EQ(trellis_destroy_factorization(lu), TRELLIS_OK);
  }
}

TYPED_TEST(CInterface, GivesTheKnownResultsOfOneSmallMatrix) {
  using Calls = typename TestFixture::Calls;
  using Real = typename Calls::Real;
  const Number unit = this->scalar.is_complex ? Number(0, 1) : Number(-1);
  Batch A{System({1, 1}, {{2, 1}, {0, 4}})};
  A[0](1, 1) *= unit;
  const StructureHandle structure = structure_of({{1, 1}});
  trellis_options& options = this->options;
  for (const int memory : memories()) {
    options.memory = memory;
    options.transpose = TRELLIS_NO_TRANSPOSE;
    const auto M = this->placed(A);
    const Vectors b = repeated({2, 5}, 1);
    const auto multiply = [&](auto* from, auto* to) {
      return Calls::multiply(structure.get(), M.lower, M.diagonal, M.upper, 1, from, to, &options);
    };
    EXPECT_EQ(this->result_of(A, b, multiply).values, (std::vector<Number>{9, 20.0 * unit}));
    std::array<Real, 2> errors{};
    this->result_of(A, b, [&](auto* from, auto* zero) {
      return Calls::backward_error(structure.get(), M.lower, M.diagonal, M.upper, 1, from, zero, &options, &errors[0],
                                   &errors[1]);
    });
    EXPECT_EQ(errors, (std::array<Real, 2>{1, 1}));

    trellis_factorization* lu = nullptr;
    ASSERT_EQ(Calls::factor(structure.get(), M.lower, M.diagonal, M.upper, &options, &lu, nullptr), TRELLIS_OK);
    TypeParam sign{};
    Real value = 0;
    EXPECT_EQ(Calls::log_determinant(lu, &sign, &value), TRELLIS_OK);
    EXPECT_NEAR(std::abs(Number(sign) - unit), 0, 1e-6);
    EXPECT_NEAR(value, std::log(8), 1e-6);
    EXPECT_EQ(Calls::reciprocal_condition(lu, M.lower, M.diagonal, M.upper, &options, &value), TRELLIS_OK);
    EXPECT_NEAR(value, 0.4, 1e-6);

    const auto once = [&](auto* from, auto* to) {
      return Calls::solve(structure.get(), M.lower, M.diagonal, M.upper, 1, from, to, &options, nullptr);
    };
    const auto again = [&](auto* from, auto* to) { return Calls::solve_factored(lu, 1, from, to, &options); };
    options.transpose = TRELLIS_TRANSPOSE;
    EXPECT_EQ(this->result_of(A, b, once).values, (std::vector<Number>{1, std::conj(unit)}));
    options.transpose = TRELLIS_CONJUGATE_TRANSPOSE;
    EXPECT_EQ(this->result_of(A, b, again).values, (std::vector<Number>{1, unit}));
    trellis_destroy_factorization(lu);
  }
}

}  // namespace
}  // namespace trellis::test
