#include <array>
#include <cmath>
#include <limits>

#include "c/arrays.hpp"

namespace trellis::test {
namespace {

/// Two scalar systems of two rows each.
class CStatuses : public testing::Test {
 protected:
  int solve(trellis_outcomes* outcomes = nullptr, std::int64_t columns = 1) {
    return trellis_dsolve(structure.get(), beside.data(), diagonal.data(), beside.data(), columns, b.data(), x.data(),
                          &options, outcomes);
  }
  int factor() {
    return trellis_dfactor(structure.get(), beside.data(), diagonal.data(), beside.data(), &options, &lu, nullptr);
  }
  ~CStatuses() override { trellis_destroy_factorization(lu); }

  void expect_refused(int status, const std::string& text) {
    EXPECT_EQ(status, TRELLIS_INVALID_ARGUMENT);
    EXPECT_TRUE(last_error_has(text)) << trellis_last_error();
    EXPECT_EQ(x, (std::array<double, 4>{}));
  }

  StructureHandle structure = structure_of({{1, 1}, {1, 1}});
  trellis_factorization* lu = nullptr;
  trellis_options options = TRELLIS_OPTIONS_INIT;
  std::array<double, 2> beside{1, 1};
  std::array<double, 4> diagonal{2, 2.5, 2, 2.5};
  std::array<double, 4> b{3, 3.5, 3, 3.5};
  std::array<double, 4> x{};
};

TEST_F(CStatuses, AFailedSystemIsToldAndHarmsNoOther) {
  diagonal[3] = 0.5;
  std::array<int, 2> status{};
  std::array<std::int64_t, 2> block_row{};
  trellis_outcomes outcomes = TRELLIS_OUTCOMES_INIT;
  outcomes.status = status.data();
  outcomes.block_row = block_row.data();
  EXPECT_EQ(solve(&outcomes), TRELLIS_SINGULAR);
  EXPECT_STREQ(trellis_last_error(),
               "trellis_dsolve: 1 of 2 systems failed; system 1 is singular at block row 1, row 0");
  EXPECT_EQ(status, (std::array<int, 2>{TRELLIS_OK, TRELLIS_SINGULAR}));
  EXPECT_EQ(block_row, (std::array<std::int64_t, 2>{-1, 1}));
  EXPECT_EQ(outcomes.num_failed, 1);
  EXPECT_TRUE(x[0] == 1 && x[1] == 1 && std::isnan(x[2]) && std::isnan(x[3]));

  diagonal[3] = std::numeric_limits<double>::infinity();
  EXPECT_EQ(factor(), TRELLIS_NOT_FINITE);
  EXPECT_EQ(trellis_dsolve_factored(lu, 1, b.data(), b.data(), nullptr), TRELLIS_NOT_FINITE);
  EXPECT_TRUE(b[0] == 1 && std::isnan(b[2]));
}

TEST_F(CStatuses, NullPointersAreRefusedUnlessNothingIsThere) {
  const double* const one = beside.data();
  const double* const on = diagonal.data();
  const trellis_structure* const s = structure.get();
  expect_refused(trellis_dsolve(nullptr, one, on, one, 1, b.data(), x.data(), nullptr, nullptr), "structure is null");
  expect_refused(trellis_dsolve(s, nullptr, on, one, 1, b.data(), x.data(), nullptr, nullptr), "lower is null");
  expect_refused(trellis_dsolve(s, one, nullptr, one, 1, b.data(), x.data(), nullptr, nullptr), "diagonal is null");
  expect_refused(trellis_dsolve(s, one, on, one, 1, nullptr, x.data(), nullptr, nullptr), "b is null");
  expect_refused(trellis_dsolve(s, one, on, one, 1, b.data(), nullptr, nullptr, nullptr), "x is null");
  expect_refused(trellis_dfactor(s, one, on, one, nullptr, nullptr, nullptr), "factorization is null");
  expect_refused(trellis_dsolve_factored(nullptr, 1, b.data(), x.data(), nullptr), "factorization is null");
  expect_refused(trellis_make_uniform_structure(1, 1, 1, TRELLIS_OPEN, nullptr), "result is null");
  expect_refused(trellis_get_lengths(s, nullptr, nullptr), "lengths is null");
  ASSERT_EQ(factor(), TRELLIS_OK);
  expect_refused(trellis_dlog_determinant(lu, nullptr, x.data()), "sign is null");
  expect_refused(trellis_dreciprocal_condition(lu, one, on, one, nullptr, nullptr), "rcond is null");

  EXPECT_EQ(trellis_dsolve(s, one, on, one, 0, nullptr, nullptr, nullptr, nullptr), TRELLIS_OK);
  EXPECT_EQ(trellis_dsolve(structure_of({}).get(), nullptr, nullptr, nullptr, 1, nullptr, nullptr, nullptr, nullptr),
            0);
  EXPECT_EQ(trellis_dsolve(structure_of({{1}}).get(), nullptr, on, nullptr, 1, b.data(), x.data(), nullptr, nullptr),
            0);
  EXPECT_EQ(x[0], 1.5);
}

TEST_F(CStatuses, BadSizesAreNamed) {
  trellis_structure* made = structure.get();
  const std::array<std::int64_t, 3> rows{1, 1, -4};
  const std::array<int, 2> sizes{3, -2};
  expect_refused(trellis_make_structure(3, rows.data(), sizes.data(), TRELLIS_OPEN, &made),
                 "system 2 has -4 block rows");
  EXPECT_EQ(made, nullptr);
  expect_refused(trellis_make_structure(2, rows.data(), sizes.data(), 0, &made), "block row 0 of system 1 has size -2");
  expect_refused(trellis_make_structure(-1, rows.data(), sizes.data(), 0, &made), "systems is -1");
  expect_refused(trellis_make_structure(1, nullptr, sizes.data(), 0, &made), "block_rows is null");
  expect_refused(trellis_make_structure(1, rows.data(), nullptr, 0, &made), "sizes is null");
  expect_refused(trellis_make_structure(1, rows.data(), sizes.data(), 2, &made), "boundary is 2");
  expect_refused(trellis_make_uniform_structure(1LL << 50, 1 << 20, 8, 0, &made), "does not fit 64 bits");
  expect_refused(trellis_make_grid_structure(2, rows.data(), 2, 1, 0, &made), "axis is 2");
  expect_refused(trellis_make_grid_structure(3, rows.data(), 0, 1, 0, &made), "extent of -4");
  expect_refused(solve(nullptr, -1), "-1 columns");
  expect_refused(solve(nullptr, 1LL << 60), "would span");
  options.ldb = 3;
  expect_refused(solve(), "ldb is 3, but there are 4 unknowns");
}

TEST_F(CStatuses, VectorsThatOverlapAreRefused) {
  std::array<double, 5> both{};
  expect_refused(trellis_dsolve(structure.get(), beside.data(), diagonal.data(), beside.data(), 1, &both[0], &both[1],
                                nullptr, nullptr),
                 "trellis_dsolve: b and x overlap");
  const std::array<std::int64_t, 4> backwards{-2, -1, 1, 1};
  options.b_strides = options.x_strides = backwards.data();
  expect_refused(
      trellis_dmultiply(structure.get(), beside.data(), diagonal.data(), beside.data(), 1, &x[3], &x[3], &options),
      "x must not be b");
  options.b_strides = nullptr;
  const std::array<std::int64_t, 4> folded{1, -1, 1, 1};
  options.x_strides = folded.data();
  expect_refused(solve(), "x has strides that make its own elements overlap");
}

TEST_F(CStatuses, HandlesThatDoNotFitAreRefused) {
  ASSERT_EQ(factor(), TRELLIS_OK);
  std::array<float, 4> single{};
  expect_refused(trellis_ssolve_factored(lu, 1, single.data(), single.data(), nullptr),
                 "of double, but the arrays of float");
  expect_refused(trellis_dsolve_each(lu, structure.get(), 1, b.data(), x.data(), nullptr), "must be of one");
  expect_refused(trellis_destroy_structure(reinterpret_cast<trellis_structure*>(lu)), "never made");
  EXPECT_EQ(trellis_destroy_factorization(lu), TRELLIS_OK);
  expect_refused(trellis_dsolve_factored(lu, 1, b.data(), x.data(), nullptr), "has been destroyed");
  expect_refused(trellis_destroy_factorization(lu), "has been destroyed");
}

TEST_F(CStatuses, OptionsMayComeFromAnotherRelease) {
  options.pivoting = 7;
  expect_refused(solve(), "pivoting is 7");
  options.size = 0;
  expect_refused(solve(), "start from TRELLIS_OPTIONS_INIT");
  struct {
    trellis_options known = TRELLIS_OPTIONS_INIT;
    std::int64_t later = 1;
  } newer;
  newer.known.size = sizeof newer;
  trellis_lengths lengths = TRELLIS_LENGTHS_INIT;
  expect_refused(trellis_get_lengths(structure.get(), &newer.known, &lengths), "does not have");
  newer.later = 0;
  newer.known.end_blocks = 1;
  EXPECT_EQ(trellis_get_lengths(structure.get(), &newer.known, &lengths), TRELLIS_OK);
  EXPECT_EQ(lengths.lower, 4);
  newer.known.size = offsetof(trellis_options, end_blocks);
  EXPECT_EQ(trellis_get_lengths(structure.get(), &newer.known, &lengths), TRELLIS_OK);
  EXPECT_EQ(lengths.lower, 2);
}

TEST_F(CStatuses, WhatTheMachineLacksHasAStatusOfItsOwn) {
  trellis_structure* huge = nullptr;
  ASSERT_EQ(trellis_make_uniform_structure(1LL << 44, 1, 1, TRELLIS_OPEN, &huge), TRELLIS_OK);
  const std::array<std::int64_t, 4> same{};
  options.diagonal_strides = same.data();
  EXPECT_EQ(trellis_dfactor(huge, nullptr, diagonal.data(), nullptr, &options, &lu, nullptr), TRELLIS_OUT_OF_MEMORY);
  EXPECT_EQ(lu, nullptr);
  trellis_destroy_structure(huge);
  if (trellis_has_device() != 0) return;
  options.memory = TRELLIS_DEVICE;
  EXPECT_EQ(solve(), TRELLIS_UNAVAILABLE);
}

TEST_F(CStatuses, AnImplicitStepTakesEachSystemsOwnTime) {
  const std::array<double, 2> up{3, 3};
  std::array<double, 3> dt{1, 0.25, 1};
  const auto step = [&](std::int64_t count) {
    return trellis_dimplicit_step(structure.get(), up.data(), diagonal.data(), beside.data(), count, dt.data(),
                                  b.data(), x.data(), &options, nullptr);
  };
  expect_refused(step(3), "dt has 3 entries");
  b = {5, 0, 8, 0};
  EXPECT_EQ(step(2), TRELLIS_OK);
  for (int k = 0; k < 4; ++k) EXPECT_NEAR(x[k], (std::array{2, 3, 5, 3})[k], 1e-14);
  options.transpose = TRELLIS_TRANSPOSE;
  EXPECT_EQ(step(1), TRELLIS_OK);
  EXPECT_NEAR(x[1], 1, 1e-14);
  dt[1] = -1;
  EXPECT_EQ(step(2), TRELLIS_NEGATIVE);
  EXPECT_TRUE(last_error_has("system 1 has a negative time step")) << trellis_last_error();
}

TEST_F(CStatuses, FinalizeLeavesTheProgramsKokkosAlone) {
  EXPECT_EQ(trellis_finalize(), TRELLIS_OK);
  EXPECT_TRUE(Kokkos::is_initialized());
  EXPECT_EQ(solve(), TRELLIS_OK);
}

}  // namespace
}  // namespace trellis::test
