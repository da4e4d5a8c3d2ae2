#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "distributed/assign.hpp"
#include "distributed/split.hpp"
#include "support/paths.hpp"

namespace trellis::test {

/// Two ragged systems, of which the second must pivot. The last rank is the one that misbehaves.
class Ranks : public testing::Test {
 public:
  using Matrix = distributed::BlockTridiagonal<double>;
  using Vector = Kokkos::View<double*>;

 protected:
  Ranks() {
    batch[1](0, 0) = 0;
    assign_my_part(A, batch);
  }

  testing::AssertionResult has_solved(const Report& report) const {
    exec.fence();
    return solved({}, batch, whole_b, {to_outcomes(report), gathered(to_vectors(x), unknowns, whole_b.rows)});
  }

  const Kokkos::DefaultExecutionSpace exec;
  const bool culprit = my_rank() == num_ranks() - 1;
  const std::string on_culprit = "on rank " + std::to_string(num_ranks() - 1);
  Generator generate{Scalar{}};
  Batch batch = generate.batch(Kind::dominant, {Sizes(21, 2), {2, 3, 1, 2, 4, 1, 2, 3, 2}});
  const Split split = even_split(batch);
  const std::vector<std::int64_t> unknowns = my_unknowns(batch, split);
  const distributed::Structure<> structure = distributed::make_structure(exec, MPI_COMM_WORLD, my_sizes(batch, split));
  const Matrix A{"A", structure};
  const Vectors whole_b = generate.vectors(count_unknowns(batch));
  const Vector b = to_view<double>("b", my_part(whole_b, unknowns));
  const Vector x{"x", b.size()};
};

}  // namespace trellis::test
