#include <trellis/tridiagonal.hpp>

#include "ragged/regions.hpp"
#include "support/generators.hpp"
#include "support/transfer.hpp"

namespace trellis::test {
namespace {

TEST(SolverRegions, HoldEveryCallAndCloseWhenItThrows) {
  const Kokkos::DefaultExecutionSpace exec;
  const Batch batch = Generator({}).batch(Kind::zero_first_entry, {{2, 3, 1}, {4, 4}});
  const BlockTridiagonal<double> A("A", make_structure(exec, sizes_of(batch)));
  assign(A, batch);
  const Kokkos::View<double*> b("b", A.structure().num_unknowns());
  Factorization<double> lu = factor(exec, A);
  const auto work = lu.make_workspace();

  const auto calls_with = [&](const BlockTridiagonal<double>& M, const Kokkos::View<double*>& x) -> Calls {
    return {
        {"solve", [&] { (void)solve(exec, A, b, x); }},
        {"solve", [&] { (void)solve(A, b, x); }},
        {"multiply", [&] { multiply(exec, A, b, x); }},
        {"multiply", [&] { multiply(A, b, x); }},
        {"backward_error", [&] { (void)backward_error(exec, A, b, x); }},
        {"backward_error", [&] { (void)backward_error(A, b, x); }},
        {"steady_state", [&] { (void)steady_state(exec, A, x); }},
        {"steady_state", [&] { (void)steady_state(A, x); }},
        {"Factorization::refactor", [&] { (void)lu.refactor(exec, M); }},
        {"Factorization::refactor", [&] { (void)lu.refactor(M); }},
        {"Factorization::solve", [&] { lu.solve(exec, b, x, work); }},
        {"Factorization::solve", [&] { lu.solve(exec, b, x); }},
        {"Factorization::solve", [&] { lu.solve(b, x, work); }},
        {"Factorization::solve", [&] { lu.solve(b, x); }},
        {"Factorization::refine", [&] { lu.refine(exec, A, b, x); }},
        {"Factorization::refine", [&] { lu.refine(A, b, x); }},
        {"Factorization::reciprocal_condition", [&] { (void)lu.reciprocal_condition(exec, M); }},
        {"Factorization::reciprocal_condition", [&] { (void)lu.reciprocal_condition(M); }},
    };
  };
  expect_regions(calls_with(A, Kokkos::View<double*>("x", b.size())));
  expect_regions(calls_with({"other", make_uniform_structure(1, 1, 1)}, Kokkos::View<double*>("short", 1)), true);
  expect_regions({
      {"factor", [&] { (void)factor(exec, A); }},
      {"factor", [&] { (void)factor(A); }},
      {"Factorization::make_workspace", [&] { lu.make_workspace(exec, 2); }},
      {"Factorization::make_workspace", [&] { lu.make_workspace(2); }},
      {"Factorization::log_determinant", [&] { (void)lu.log_determinant(exec); }},
      {"Factorization::log_determinant", [&] { (void)lu.log_determinant(); }},
  });
}

}  // namespace
}  // namespace trellis::test
