#include <trellis/interop/assemble.hpp>

#include "ragged/regions.hpp"
#include "support/messages.hpp"

namespace trellis::test {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;

const SparseMatrix example{4, 4, false, {{0, 0, 1.0}, {0, 3, 2.0}, {1, 1, 3.0}, {2, 0, 4.0}, {2, 3, 5.0}, {1, 2, 0.0}}};
const BlockOrdering example_order{{{1}, {1, 2}}, {1, 3, 2, 0}};

TEST(Assemble, EntriesLandInTheirBlocks) {
  const auto A = create_mirror_view_and_copy(Kokkos::HostSpace(),
                                             make_block_tridiagonal<float>(Exec(), "A", example, example_order));
  EXPECT_EQ(A.diagonal(0, 0)(0, 0), 3);
  EXPECT_EQ(A.diagonal(1, 0)(0, 0), 0);
  EXPECT_EQ(A.upper(1, 0)(0, 1), 0);
  EXPECT_EQ(A.lower(1, 1)(0, 0), 5);
  EXPECT_EQ(A.lower(1, 1)(1, 0), 2);
  EXPECT_EQ(A.diagonal(1, 1)(0, 1), 4);
  EXPECT_EQ(A.diagonal(1, 1)(1, 1), 1);
}

TEST(Assemble, ProductOfTheBlocksIsThatOfTheEntries) {
  using T = Kokkos::complex<double>;
  const Exec exec;
  const DenseMatrix x{4, 2, true, {1, {2, -1}, 3, 4, 5, 6, {7, 9}, 8}};
  const auto b = to_block_order<T>(exec, "b", make_dense(4, 2), example_order);
  multiply(exec, make_block_tridiagonal<T>(exec, "A", example, example_order),
           to_block_order<T>(exec, "x", x, example_order), b);
  EXPECT_EQ(to_original_order(exec, b, example_order).values, multiply(example, x).values);
}

TEST(Assemble, EachCallIsARegion) {
  const Exec exec;
  const auto b = to_block_order<float>(exec, "b", make_dense(4, 1), example_order);
  expect_regions({
      {"make_block_tridiagonal", [&] { make_block_tridiagonal<float>(exec, "A", example, example_order); }},
      {"to_block_order", [&] { to_block_order<float>(exec, "b", make_dense(4, 1), example_order); }},
      {"to_original_order", [&] { to_original_order(exec, b, example_order); }},
  });
  expect_regions({{"to_original_order", [&] { to_original_order(exec, b, {}); }}}, true);
}

TEST(Assemble, WhatDoesNotFitIsRefused) {
  const auto assemble = [](const SparseMatrix& A, const BlockOrdering& ordering) {
    return [=] { make_block_tridiagonal<float>(Exec(), "A", A, ordering); };
  };
  EXPECT_TRUE(throws<InputError>(assemble(example, order_by_block_size(example, 1)), {"(1, 4)", "block 1", "block 4"}));
  EXPECT_TRUE(throws<InputError>(assemble(example, {{{2}, {2}}, {0, 1, 2, 3}}), {"(1, 4)", "different systems"}));
  EXPECT_TRUE(throws(assemble(example, {{{4}}, {0, 1, 1, 3}}), {"make_block_tridiagonal", "once"}));
  EXPECT_TRUE(throws(assemble(example, {{{3}}, {0, 1, 2, 3}}), {"make_block_tridiagonal", "once"}));
  EXPECT_TRUE(throws(assemble(example, {{{3}}, {0, 1, 2}}), {"make_block_tridiagonal", "4", "3"}));
  EXPECT_TRUE(throws(assemble({1, 1, true, {}}, {{{1}}, {0}}), {"make_block_tridiagonal", "complex"}));
  EXPECT_TRUE(throws([] { to_block_order<float>(Exec(), "b", make_dense(5, 1), example_order); },
                     {"to_block_order", "5", "4"}));

  const SparseMatrix large{2'000'000, 2'000'000, false, {}};
  const BlockOrdering one_block{{{2'000'000}}, order_by_block_size(large, 1).original};
  EXPECT_TRUE(throws<InputError>(assemble(large, one_block), {"2000000", "memory"}));
}

}  // namespace
}  // namespace trellis::test
