#include "ragged/regions.hpp"

#include "distributed/assign.hpp"
#include "distributed/split.hpp"

namespace trellis::test {
namespace {

TEST(DistributedRegions, HoldEveryCall) {
  const Kokkos::DefaultExecutionSpace exec;
  const auto structure = distributed::make_uniform_structure(exec, MPI_COMM_WORLD, 2, 3, 2);
  const distributed::BlockTridiagonal<double> A("A", structure);
  Batch batch(2, model_system(2, 3 * num_ranks()));
  batch[1](0, 0) = 0;  // So that it must pivot.
  assign_my_part(A, batch);
  const Kokkos::View<double*> b("b", structure.num_unknowns()), x("x", b.size());
  auto lu = distributed::factor(exec, A);
  const auto work = lu.make_workspace();
  expect_regions({
      {"distributed::make_structure", [&] { distributed::make_structure(exec, MPI_COMM_WORLD, structure.local()); }},
      {"distributed::make_structure", [&] { distributed::make_structure(MPI_COMM_WORLD, structure.local()); }},
      {"distributed::make_uniform_structure", [&] { distributed::make_uniform_structure(MPI_COMM_WORLD, 1, 2, 3); }},
      {"distributed::solve", [&] { (void)distributed::solve(exec, A, b, x); }},
      {"distributed::solve", [&] { (void)distributed::solve(A, b, x); }},
      {"distributed::multiply", [&] { distributed::multiply(exec, A, b, x); }},
      {"distributed::multiply", [&] { distributed::multiply(A, b, x); }},
      {"distributed::factor", [&] { (void)distributed::factor(exec, A); }},
      {"distributed::factor", [&] { (void)distributed::factor(A); }},
      {"distributed::Factorization::refactor", [&] { (void)lu.refactor(exec, A); }},
      {"distributed::Factorization::refactor", [&] { (void)lu.refactor(A); }},
      {"distributed::Factorization::make_workspace", [&] { lu.make_workspace(); }},
      {"distributed::Factorization::solve", [&] { lu.solve(exec, b, x, work); }},
      {"distributed::Factorization::solve", [&] { lu.solve(exec, b, x); }},
      {"distributed::Factorization::solve", [&] { lu.solve(b, x); }},
      {"distributed::Factorization::refine", [&] { lu.refine(A, b, x); }},
      {"distributed::Factorization::reciprocal_condition", [&] { (void)lu.reciprocal_condition(A); }},
      {"distributed::Factorization::log_determinant", [&] { (void)lu.log_determinant(); }},
      {"distributed::backward_error", [&] { (void)distributed::backward_error(A, b, x); }},
  });
}

}  // namespace
}  // namespace trellis::test
