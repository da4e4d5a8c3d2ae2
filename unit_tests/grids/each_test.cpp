// Every line is solved from the factors of one system, however that was factored.

#include "grids/grid.hpp"

namespace trellis::test {
namespace {

TRELLIS_SCALAR_SUITE(SolveEach);

/// Needs blocks of one size.
System transposed(const System& A, Transpose transpose) {
  if (transpose == Transpose::none) return A;
  System result(A.sizes(), A.boundary());
  result.for_each([&](int r, int c, Number& a) {
    const Number entry = A(A.wrapped(c), r + A.wrapped(c) - c);
    a = transpose == Transpose::conjugate ? std::conj(entry) : entry;
  });
  return result;
}

template <class T>
Factorization<T> factors_of(const System& one, const FactorOptions& options = {}) {
  const BlockTridiagonal<T> A("one", make_structure(one.sizes(), one.boundary()));
  assign(A, {one});
  return factor(A, options);
}

struct EachCase {
  Point extents;
  int axis;
  Storage storage;
  FactorOptions options = {};
};

void check(Scalar scalar, const System& one, const EachCase& c) {
  SCOPED_TRACE(testing::Message() << one.sizes().size() << " blocks of " << one.sizes()[0] << ", axis " << c.axis
                                  << ", fastest index " << c.storage.order[0]
                                  << (one.boundary() == Boundary::periodic ? ", periodic" : ""));
  const std::vector<Line> lines = lines_of(c.extents, c.axis);
  const Vectors values = Generator(scalar).vectors(std::ssize(lines) * one.unknowns());
  with_type(scalar, [&]<class T>(T) {
    const Factorization<T> lu = factors_of<T>(one, c.options);
    const GridArray<T> b("b", c.extents, one.sizes()[0], 1, c.storage);
    const GridArray<T> x("x", c.extents, one.sizes()[0], 1, with_halo);
    for (const Transpose transpose : {Transpose::none, Transpose::plain, Transpose::conjugate}) {
      const Batch batch(lines.size(), transposed(one, transpose));
      b.set(lines, values);
      const auto given = grid_vector<3>(b.template view<T****>(), c.axis);
      lu.solve_each(given, grid_vector<3>(x.template view<T****>(), c.axis), {transpose});
      EXPECT_TRUE(solved(scalar, batch, values, {Outcomes(lines.size()), x.get(lines)})) << static_cast<int>(transpose);
      lu.solve_each(given, given, {transpose});
      EXPECT_TRUE(solved(scalar, batch, values, {Outcomes(lines.size()), b.get(lines)})) << "in place";
    }
  });
}

TEST_P(SolveEach, AlongEachAxisInEachStorage) {
  Generator generate(scalar);
  const Point extents{19, 4, 35};
  for (int axis = 0; axis < 3; ++axis) {
    for (const Storage& storage : all_storages) {
      const Boundary boundary = storage.halo > 0 ? Boundary::periodic : Boundary::open;
      check(scalar, generate.system(Kind::dominant, Sizes(extents[axis], 1), boundary), {extents, axis, storage});
      check(scalar, generate.system(Kind::dominant, Sizes(5, 3), boundary), {{5, 5, 5}, axis, storage});
    }
  }
}

TEST_P(SolveEach, WithPivotsCornersAndAnySize) {
  Generator generate(scalar);
  for (const Boundary boundary : {Boundary::open, Boundary::periodic}) {
    for (const int rows : {1, 2, 3, 8}) {
      for (const int n : {1, 2, 5, 16, 17})
        check(scalar, generate.system(Kind::zero_first_entry, Sizes(rows, n), boundary), {{2, rows, 3}, 1, as_in_c});
    }
  }
}

TEST_P(SolveEach, WithAnyOptions) {
  for (const Boundary boundary : {Boundary::open, Boundary::periodic}) {
    const System one = Generator(scalar).system(Kind::dominant, Sizes(40, 2), boundary);
    for (const FactorOptions& options :
         {FactorOptions{.pivoting = Pivoting::always}, {.equilibrate = true}, {.partitioning = Partitioning::always}})
      check(scalar, one, {{3, 40, 4}, 1, as_in_fortran, options});
  }
}

TEST_P(SolveEach, OnBothSidesOfTheLongestLineThatIsListed) {
  for (const int rows : {1 << 14, (1 << 14) + 1})
    check(scalar, Generator(scalar).system(Kind::dominant, Sizes(rows, 1)), {{rows, 1, 2}, 0, as_in_c});
}

TEST_P(SolveEach, OnBothSidesOfTheLongestLineThatAGpuKeepsOnChip) {
  const int bytes = (scalar.is_single ? 4 : 8) * (scalar.is_complex ? 2 : 1);
  const int longest = (34 << 10) / bytes - 8;
  for (const Boundary boundary : {Boundary::open, Boundary::periodic}) {
    for (const int rows : {515, longest, longest + 1}) {
      const System one = Generator(scalar).system(Kind::dominant, Sizes(rows, 1), boundary);
      check(scalar, one, {{rows, 1, rows == 515 ? 21 : 2}, 0, as_in_c});
    }
  }
}

TEST_P(SolveEach, WithFiveDiagonals) {
  System one = Generator(scalar).system(Kind::dominant, Sizes(9, 2));
  one.for_each([](int r, int c, Number& a) { a = std::abs(r - c) > 2 ? 0 : a; });
  for (const Storage& storage : all_storages) check(scalar, one, {{3, 4, 9}, 2, storage});
}

TEST_P(SolveEach, WhenPivotingGrows) {
  constexpr int n = 15;
  System wilkinson({n});
  wilkinson.for_each([](int r, int c, Number& a) { a = r == c || c == n - 1 ? 1 : r > c ? -1 : 0; });
  check(scalar, wilkinson, {{1, 2, 3}, 0, as_in_c});
}

TEST_P(SolveEach, IdenticalLinesGetIdenticalBits) {
  Generator generate(scalar);
  const System one = generate.system(Kind::dominant, Sizes(11, 1), Boundary::periodic);
  const Vectors own = generate.vectors(11);
  with_type(scalar, [&]<class T>(T) {
    for (const Storage& storage : {as_in_c, as_in_fortran}) {
      const Point extents{11, 1, 93};
      const std::vector<Line> lines = lines_of(extents, 0);
      const GridArray<T> x("x", extents, 1, 1, storage);
      for (const Line& line : lines) x.set({line}, own);
      const auto all = grid_vector<3>(x.template view<T****>(), 0);
      factors_of<T>(one).solve_each(all, all);
      const Vectors found = x.get(lines);
      for (std::size_t s = 1; s < lines.size(); ++s)
        EXPECT_TRUE(same_bits({&found(0, 0), 11}, {&found.values[11 * s], 11})) << s;
    }
  });
}

TEST(SolveEachLine, TakesPlainViewsOfRaggedLinesAndSeesARefactor) {
  Generator generate(Scalar{});
  const Sizes sizes{2, 0, 3, 1, 4};
  const BlockTridiagonal<double> A("A", make_structure(sizes));
  Factorization<double> lu = factor(A);
  const Vectors values = generate.vectors(70);
  for (const Kind kind : {Kind::dominant, Kind::zero_first_entry}) {
    const Batch batch(7, generate.system(kind, sizes));
    assign(A, {batch[0]});
    lu.refactor(A).throw_if_failed();
    const Kokkos::View<double**, Kokkos::LayoutLeft> x("x", 70, 2);
    for (const int c : {0, 1}) Kokkos::deep_copy(Kokkos::subview(x, Kokkos::ALL, c), to_view<double>("b", values));
    lu.solve_each(x, x);
    for (const int c : {0, 1})
      EXPECT_TRUE(solved(Scalar{}, batch, values, {Outcomes(7), to_vectors(Kokkos::subview(x, Kokkos::ALL, c))}));
  }
}

TEST(SolveEachLine, GivesNaNIfTheSystemFailed) {
  const Factorization<double> lu = factors_of<double>(System(Sizes(3, 1)));
  const auto x = to_view<double>("x", Vectors(6, 1, 1));
  lu.solve_each(x, x);
  for (const Number a : to_vectors(x).values) EXPECT_TRUE(std::isnan(a.real()));
}

}  // namespace
}  // namespace trellis::test
