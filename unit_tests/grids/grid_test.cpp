// The lines of a grid are solved where they lie, along any axis and in any storage, and nothing else is touched.

#include "grids/grid.hpp"

namespace trellis::test {
namespace {

TRELLIS_SCALAR_SUITE(Grids);

/// Every fourth system must pivot.
Batch batch_on(Scalar scalar, const std::vector<Line>& lines, int n, Boundary boundary) {
  Generator generate(scalar);
  Batch A;
  for (const Sizes& sizes : sizes_on(lines, n))
    A.push_back(generate.system(A.size() % 4 == 2 ? Kind::zero_first_entry : Kind::dominant, sizes, boundary));
  return A;
}

GridMask<> mask_of(const Point& extents, int axis, const Active& is_active) {
  const Kokkos::View<int***> active("active", extents[0], extents[1], extents[2]);
  const auto on_host = Kokkos::create_mirror_view(active);
  for (const Line& line : lines_of(extents, 0, is_active)) {
    for (const Point& p : line) on_host(p[0], p[1], p[2]) = 7;
  }
  Kokkos::deep_copy(active, on_host);
  return make_grid_mask(active, axis);
}

struct GridCase {
  Point extents;
  int n;
  int axis;
  Storage matrix;
  Storage vectors;
  Boundary boundary = Boundary::open;
  Active is_active = {};
};

template <class T>
void check_as(Scalar scalar, const GridCase& c) {
  const std::vector<Line> lines = lines_of(c.extents, c.axis, c.is_active);
  const Batch batch = batch_on(scalar, lines, c.n, c.boundary);
  const Vectors values = Generator(scalar).vectors(count_unknowns(batch));
  const auto band = [&](int side, const Storage& storage) {
    return band_on<T>(c.extents, c.n, storage, lines, batch, side);
  };
  const std::array bands{band(-1, c.matrix), band(0, c.matrix), band(1, c.vectors)};
  const auto [lower, diagonal, upper] =
      std::array{bands[0].template view<T*****>(), bands[1].template view<T*****>(), bands[2].template view<T*****>()};
  const GridMask<> mask = c.is_active ? mask_of(c.extents, c.axis, c.is_active) : GridMask<>();
  const auto A = c.is_active ? wrap_grid<3>(lower, diagonal, upper, mask)
                             : wrap_grid<3>(lower, diagonal, upper, c.axis, {.boundary = c.boundary});
  const auto vector_of = [&](const GridArray<T>& field) {
    const auto view = field.template view<T****>();
    return c.is_active ? grid_vector<3>(view, mask) : grid_vector<3>(view, c.axis);
  };
  const GridArray<T> b("b", c.extents, c.n, 1, c.vectors);
  const GridArray<T> x("x", c.extents, c.n, 1, c.matrix);

  b.set(lines, values);
  const auto in_place = vector_of(b);
  const Outcomes outcomes = to_outcomes(trellis::solve(A, in_place, in_place));
  EXPECT_TRUE(solved(scalar, batch, values, {outcomes, b.get(lines)})) << "in place";
  for (std::size_t s = 0; s < lines.size(); ++s) EXPECT_TRUE(s % 4 == 2 || !outcomes[s].pivoted) << s;

  // A copy into a matrix of Trellis's own serves the same vectors.
  const BlockTridiagonal<T> own("own", A.structure());
  trellis::deep_copy(own, A);
  b.set(lines, values);
  const Report report = trellis::solve(own, vector_of(b), vector_of(x));
  EXPECT_TRUE(solved(scalar, batch, values, {to_outcomes(report), x.get(lines)})) << "from a copy";

  for (const Pivoting pivoting : {Pivoting::when_needed, Pivoting::always}) {
    const Factorization<T> lu = factor(A, {.pivoting = pivoting});
    lu.solve(vector_of(b), vector_of(x));
    EXPECT_TRUE(solved(scalar, batch, values, {to_outcomes(lu.report()), x.get(lines)})) << "from factors";
  }
}

void check(Scalar scalar, const GridCase& c) {
  SCOPED_TRACE(testing::Message() << "n " << c.n << ", axis " << c.axis << ", fastest indices " << c.matrix.order[0]
                                  << " and " << c.vectors.order[0]);
  with_type(scalar, [&]<class T>(T) { check_as<T>(scalar, c); });
}

TEST_P(Grids, LinesAlongEachAxisInEachStorage) {
  for (const Boundary boundary : {Boundary::open, Boundary::periodic}) {
    for (int axis = 0; axis < 3; ++axis) {
      for (const Storage& storage : all_storages) {
        check(scalar, {{18, 5, 35}, 1, axis, storage, storage, boundary});
        check(scalar, {{3, 7, 5}, 3, axis, storage, storage, boundary});
      }
      check(scalar, {{17, 9, 3}, 1, axis, as_in_c, as_in_fortran, boundary});
      check(scalar, {{2, 3, 3}, 17, axis, as_in_fortran, with_halo, boundary});
    }
  }
}

TEST_P(Grids, BlocksWithAFieldForEachEntry) {
  const Active all_but_a_plane = [](const Point& p) { return p[0] + p[1] != 9; };
  for (const int n : {2, 4, 5, 8, 9}) {
    for (const int axis : {0, 1}) check(scalar, {{n == 2 ? 19 : 20, 9, 2}, n, axis, as_in_fortran, as_in_fortran});
  }
  for (const int axis : {0, 1})
    check(scalar, {{20, 9, 3}, 3, axis, as_in_fortran, as_in_c, Boundary::open, all_but_a_plane});
}

TEST_P(Grids, OnePointThick) {
  for (int axis = 0; axis < 3; ++axis) {
    for (const Point& extents : {Point{1, 4, 5}, {4, 1, 5}, {4, 5, 1}, {1, 1, 1}}) {
      for (const int n : {1, 2}) check(scalar, {extents, n, axis, with_halo, as_in_fortran});
    }
  }
}

TEST_P(Grids, MaskedLinesHaveSeveralPiecesOrNone) {
  const Active outside_a_ball = [](const Point& p) {
    return std::hypot(p[0] - 8, p[1] - 3, p[2] - 6) > 3 && p[1] != 1;
  };
  const Active scattered = [](const Point& p) { return (p[0] * 7 + p[1] * p[2] * 3 + p[2]) % 5 != 0; };
  for (int axis = 0; axis < 3; ++axis) {
    for (const Active& is_active : {outside_a_ball, scattered, Active([](const Point&) { return true; })}) {
      check(scalar, {{21, 6, 11}, 1, axis, as_in_c, as_in_c, Boundary::open, is_active});
      check(scalar, {{10, 5, 8}, 2, axis, with_halo, as_in_fortran, Boundary::open, is_active});
    }
  }
}

TEST(Grid, AMaskTellsWhereEachSystemLies) {
  const GridMask<> mask = mask_of({2, 6, 2}, 1, [](const Point& p) { return p[0] == 1 && p[2] == 1 && p[1] != 2; });
  ASSERT_EQ(mask.num_systems(), 2);
  EXPECT_EQ(mask.num_points(), 5);
  const auto [line, first, length] = mask.piece(1);
  EXPECT_EQ(std::tuple(line, first, length), std::tuple(3, 3, 3));
  EXPECT_EQ(mask.structure(4).num_unknowns(), 20);
  EXPECT_THROW(mask.piece(2), std::out_of_range);
}

TEST(Grid, EmptyGridsAndMasksAreSolved) {
  const Kokkos::View<double***> none("none", 3, 0, 4);
  for (int axis = 0; axis < 3; ++axis) {
    const auto x = grid_vector<3>(none, axis);
    EXPECT_EQ(trellis::solve(wrap_grid<3>(none, none, none, axis), x, x).num_systems(), axis == 1 ? 12 : 0);
  }
  const Kokkos::View<double***> some("some", 3, 2, 4);
  const GridMask<> mask = mask_of({3, 2, 4}, 2, [](const Point&) { return false; });
  const auto x = grid_vector<3>(some, mask);
  EXPECT_EQ(trellis::solve(wrap_grid<3>(some, some, some, mask), x, x).num_systems(), 0);
}

/// Each line is (1 3 1) x = (4 5 .. 5 4), whose solution is all ones.
template <int Dimensions, class Field, class Blocks>
void expect_ones(const Field& u, const Blocks& off, const Blocks& on, int axis) {
  Kokkos::deep_copy(off, 1.0);
  Kokkos::deep_copy(on, 3.0);
  const Field ones = Kokkos::create_mirror(typename Field::memory_space(), u);
  Kokkos::deep_copy(ones, 1.0);
  const auto A = wrap_grid<Dimensions>(off, on, off, axis);
  const auto x = grid_vector<Dimensions>(u, axis);
  trellis::multiply(A, grid_vector<Dimensions>(ones, axis), x);
  const auto values = [&] { return to_vectors(Kokkos::View<double*>(u.data(), u.size())); };
  EXPECT_EQ(std::ranges::count(values().values, Number(4)), 2 * u.size() / u.extent(axis));
  trellis::solve(A, x, x).throw_if_failed();
  EXPECT_TRUE(close_to(values(), Vectors(u.size(), 1, 1), 1e-15));
}

TEST(Grid, ScalarsNeedNoIndexOfTheirOwnInOneTwoOrThreeDimensions) {
  using Kokkos::View;
  expect_ones<1>(View<double*>("u", 9), View<double*>("off", 9), View<double*>("on", 9), 0);
  for (const int axis : {0, 1}) {
    expect_ones<2>(View<double**>("u", 4, 9), View<double**>("off", 4, 9), View<double**>("on", 4, 9), axis);
    expect_ones<2>(View<double***>("u", 4, 9, 1), View<double****>("off", 4, 9, 1, 1),
                   View<double****>("on", 4, 9, 1, 1), axis);
  }
  expect_ones<3>(View<double***>("u", 4, 9, 3), View<double***>("off", 4, 9, 3), View<double***>("on", 4, 9, 3), 1);
}

TEST(Grid, RunsOfAnyLengthAreFoundWithoutDividing) {
  for (const std::int64_t length : {2, 3, 7, 32, 641, 65537, (1 << 30) + 1, 2147483647}) {
    const auto spacing = detail::Spacing::in_runs(length, 3, 1);
    EXPECT_EQ(spacing.run_length(), length);
    const std::int64_t last = 2147483647 / length * length;
    for (const std::int64_t k : {std::int64_t{0}, length - 1, length, last - 1, last, std::int64_t{2147483647}})
      EXPECT_EQ(spacing[k], k % length * 3 + k / length) << k << " in runs of " << length;
  }
}

}  // namespace
}  // namespace trellis::test
