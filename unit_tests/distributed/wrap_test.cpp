// The user's own arrays across ranks, and the misuse of the calls that grid codes make.

#include <limits>

#include "distributed/assign.hpp"
#include "distributed/split.hpp"
#include "support/messages.hpp"
#include "support/paths.hpp"

namespace trellis::test {
namespace {

using Blocks = Kokkos::View<double****, Kokkos::LayoutRight>;

class WrappedRanks : public testing::TestWithParam<Boundary> {
 protected:
  /// Not a number wherever the matrix has no entry.
  template <class View, class... Extent>
  static View untouched(const char* label, Extent... extents) {
    const View view(label, extents...);
    Kokkos::deep_copy(view, std::numeric_limits<double>::quiet_NaN());
    return view;
  }

  template <class Matrix>
  void expect_solves(const Matrix& A, const Batch& batch, const Split& split) {
    assign_my_part(A, batch);
    const std::vector<std::int64_t> mine = my_unknowns(batch, split);
    const Vectors whole = generate.vectors(count_unknowns(batch));
    const auto b = to_view<double>("b", my_part(whole, mine));
    const Kokkos::View<double*> x("x", b.size());
    const auto is_solved = [&](const Report& report) {
      return solved({}, batch, whole, {to_outcomes(report), gathered(to_vectors(x), mine, whole.rows)});
    };
    EXPECT_TRUE(is_solved(distributed::solve(exec, A, b, x)));
    Kokkos::deep_copy(x, 0.0);
    EXPECT_TRUE(is_solved(distributed::solve(exec, A, b, x, {.partitioning = Partitioning::always})));

    const distributed::BlockTridiagonal<double> copy("copy", A.structure());
    trellis::deep_copy(exec, copy, A);
    auto lu = distributed::factor(exec, A);
    trellis::deep_copy(exec, A, 0.0);
    distributed::multiply(exec, A, b, x);
    EXPECT_EQ(to_vectors(x).values, Vectors(std::ssize(mine), 1).values);
    lu.solve(b, x);
    EXPECT_TRUE(is_solved(lu.report()));
    EXPECT_EQ(lu.report().num_pivoted(), 1);
    Kokkos::deep_copy(x, 0.0);
    const Report report = lu.refactor(copy);
    lu.solve(b, x);
    EXPECT_TRUE(is_solved(report));
  }

  Batch with_one_that_pivots(const std::vector<Sizes>& sizes) {
    Batch batch = generate.batch(Kind::dominant, sizes, GetParam());
    batch[1](0, 0) = 0;
    return batch;
  }

  const Kokkos::DefaultExecutionSpace exec;
  const bool culprit = my_rank() == num_ranks() - 1;
  const std::string on_culprit = "on rank " + std::to_string(num_ranks() - 1);
  Generator generate{Scalar{}};
};

INSTANTIATE_TEST_SUITE_P(, WrappedRanks, testing::Values(Boundary::open, Boundary::periodic));

TEST_P(WrappedRanks, ViewsInEitherOrder) {
  for (const auto& [systems, rows, n] : {std::array{37, 5, 1}, {5, 1, 3}, {3, 4, 18}}) {
    const Batch batch = with_one_that_pivots(uniform_sizes(systems, std::max(rows * num_ranks(), 3), n));
    const int own =
        static_cast<int>(batch[0].sizes().size()) * (my_rank() + 1) / num_ranks() - even_split(batch)[0][my_rank()];
    for (const IndexOrder order : {IndexOrder::system_first, IndexOrder::block_row_first}) {
      const int outer = order == IndexOrder::system_first ? systems : own;
      const auto array = [&, n = n, all = systems * own](const char* label) {
        return untouched<Blocks>(label, outer, all / outer, n, n);
      };
      expect_solves(distributed::wrap_matrix(exec, MPI_COMM_WORLD, array("lower"), array("diagonal"), array("upper"),
                                             {GetParam(), order}),
                    batch, even_split(batch));
    }
  }
}

TEST_P(WrappedRanks, RaggedViews) {
  // With blocks of one size, those at the ends of an open system still differ.
  for (const auto& sizes : {uniform_sizes(3, 3 * num_ranks(), 2), {{2, 1, 3, 2}, {3, 1, 4, 2, 2, 1, 3}, {1, 2, 2}}}) {
    const Batch batch = with_one_that_pivots(sizes);
    const Split split = even_split(batch);
    const auto structure = distributed::make_structure(MPI_COMM_WORLD, my_sizes(batch, split), GetParam());
    const distributed::BlockTridiagonal<double, Kokkos::LayoutLeft, Kokkos::HostSpace> owned("owned", structure);
    const auto band = [&](int side) {
      std::vector<int> rows;
      std::vector<int> columns;
      for (std::int64_t s = 0; s < structure.num_systems(); ++s) {
        for (std::int64_t i = 0; i < structure.num_block_rows(s); ++i) {
          rows.push_back(structure.block_size(s, i));
          columns.push_back((side < 0    ? owned.lower(s, i)
                             : side == 0 ? owned.diagonal(s, i)
                                         : owned.upper(s, i))
                                .extent_int(1));
        }
      }
      return RaggedView<double**>("band", Shape<2>(exec, rows, columns));
    };
    expect_solves(distributed::wrap_matrix(structure, band(-1), band(0), band(1)), batch, split);
  }
}

TEST_P(WrappedRanks, GridsAlongEachAxisWithAMatrixForEachLineOrOneForAll) {
  using Field = Kokkos::View<double***, Kokkos::LayoutLeft>;  // Its lines are numbered against the order of memory.
  for (int axis = 0; axis < 3; ++axis) {
    std::array<int, 3> extents{9, 3, 10};
    extents.at(axis) = 3 + my_rank() % 2;
    const auto constant = [&](double value) {
      const Field field("field", extents[0], extents[1], extents[2]);
      Kokkos::deep_copy(field, value);
      return field;
    };
    const Field diagonal = constant(4);
    const auto A =
        distributed::wrap_grid<3>(exec, MPI_COMM_WORLD, constant(1), diagonal, constant(2), axis, {GetParam()});
    const Field x = constant(0), b = constant(0), each = constant(0);
    const auto values = to_view<double>("values", generate.vectors(static_cast<std::int64_t>(x.size())));
    Kokkos::deep_copy(x, Field(values.data(), x.layout()));
    distributed::multiply(exec, A, grid_vector<3>(x, axis), grid_vector<3>(b, axis));

    const distributed::BlockTridiagonal<double> one(
        "one", distributed::make_uniform_structure(MPI_COMM_WORLD, 1, extents.at(axis), 1, GetParam()));
    trellis::deep_copy(one, 2.0);
    trellis::deep_copy(one.local().diagonal_blocks(), 4.0);
    trellis::deep_copy(one.local().lower_blocks(), 1.0);
    trellis::deep_copy(one.first_lower_blocks(), 1.0);
    distributed::factor(one).solve_each(grid_vector<3>(b, axis), grid_vector<3>(each, axis));
    EXPECT_TRUE(distributed::solve(exec, A, grid_vector<3>(b, axis), grid_vector<3>(b, axis)).ok());
    for (const Field& found : {b, each})
      EXPECT_TRUE(close_to(to_vectors(Kokkos::View<double*>(found.data(), found.size())), to_vectors(values), 1e-14));

    if (culprit) Kokkos::deep_copy(Kokkos::subview(diagonal, 1, 1, 1), std::numeric_limits<double>::infinity());
    const Report report = distributed::solve(exec, A, grid_vector<3>(b, axis), grid_vector<3>(b, axis));
    EXPECT_EQ(report.num_failed(), 1);
    EXPECT_EQ(report[(axis == 2 ? extents[1] : extents[2]) + 1].status, Status::not_finite);
  }
}

TEST_P(WrappedRanks, ArraysThatDoNotFitOnOneRankThrowOnAll) {
  const Blocks full("full", 2, 3, 2, 2);
  const auto wrap = [&](const Blocks& lower, const Blocks& diagonal, const Blocks& upper) {
    return [=, this] { distributed::wrap_matrix(exec, MPI_COMM_WORLD, lower, diagonal, upper, {GetParam()}); };
  };
  EXPECT_TRUE(throws(wrap(full, full, Blocks("wide", 2, 3, 2, culprit ? 3 : 2)), {on_culprit, "\"wide\""}));
  if (num_ranks() == 1) return;
  EXPECT_TRUE(throws(wrap(Blocks("short", 2, culprit ? 2 : 3, 2, 2), full, full),
                     {on_culprit, "lower \"short\" has 2 blocks, but needs 3"}));
  const Blocks narrow("narrow", 2, 3, culprit ? 1 : 2, culprit ? 1 : 2);
  EXPECT_TRUE(throws(wrap(narrow, narrow, narrow), {on_culprit, "\"narrow\" has blocks of 1 columns", "needs 2"}));

  const auto structure = distributed::make_uniform_structure(MPI_COMM_WORLD, 1, 1, 2, GetParam());
  const auto blocks = [&](int columns) { return RaggedView<double**>("blocks", Shape<2>::uniform(1, 2, columns)); };
  EXPECT_TRUE(throws([&] { distributed::wrap_matrix(structure, blocks(culprit ? 3 : 2), blocks(2), blocks(2)); },
                     {on_culprit, "has 2 x 3 at the end of system 0, but needs 2 x 2"}));
}

TEST_P(WrappedRanks, MisuseOfTheOperationsThrowsOnAll) {
  const auto line = [&](Boundary boundary) {
    const distributed::BlockTridiagonal<double> one(
        "one", distributed::make_uniform_structure(MPI_COMM_WORLD, 1, 3, 1, boundary));
    trellis::deep_copy(one.local().diagonal_blocks(), 1.0);
    return one;
  };
  const auto A = line(GetParam());
  const auto other = line(GetParam() == Boundary::open ? Boundary::periodic : Boundary::open);
  const auto lu = distributed::factor(A);
  const Kokkos::View<double*> b("b", 3), x("x", 3), odd("odd", culprit ? 7 : 6), more("more", culprit ? 9 : 6);
  EXPECT_TRUE(throws([&] { lu.solve_each(odd, odd); }, {"solve_each", on_culprit, "no multiple"}));
  EXPECT_TRUE(throws([&] { lu.refine(A, b, culprit ? b : x); }, {"refine", on_culprit, "overlap"}));
  EXPECT_TRUE(throws([&] { (void)lu.reciprocal_condition(culprit ? other : A); }, {on_culprit, "boundary"}));
  EXPECT_TRUE(throws([&] { (void)distributed::backward_error(A, b, culprit ? odd : x); }, {on_culprit, "\"odd\""}));
  if (num_ranks() > 1) {
    EXPECT_TRUE(throws([&] { lu.solve_each(more, more); }, {"the number of lines is 2 on one rank and 3"}));
  }
  EXPECT_EQ(Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), lu.log_determinant())(0).log_abs, 0);
}

}  // namespace
}  // namespace trellis::test
