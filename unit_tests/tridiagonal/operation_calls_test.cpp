// The calls for backward errors, refinement, condition and determinants: their forms, their misuse and what they cost.

#include <algorithm>

#include <trellis/ragged.hpp>  // before the solver's headers, whose names must not be taken for its own

#include "support/dense.hpp"
#include "support/events.hpp"
#include "support/generators.hpp"
#include "support/messages.hpp"
#include "support/transfer.hpp"

namespace trellis::test {
namespace {

template <class View>
typename View::value_type first_of(const View& view) {
  return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view)(0);
}

class OperationCalls : public testing::Test {
 protected:
  OperationCalls() { assign(A, batch); }

  const Kokkos::DefaultExecutionSpace exec{};
  const Batch batch = Generator(Scalar{}).batch(Kind::dominant, {{3, 5, 2}, {40, 90}});
  const Vectors values = Generator(Scalar{}).vectors(140);
  const BlockTridiagonal<double> A{"jacobian", make_structure(exec, sizes_of(batch))};
  const Kokkos::View<const double*> b = to_view<double>("load", values);
  const Kokkos::View<double*> x{"answer", 140};
};

TEST_F(OperationCalls, ReadAsTheManualShows) {
  auto lu = trellis::factor(exec, A, {.equilibrate = true});
  lu.solve(exec, b, x);
  auto errors = lu.refine(exec, A, b, x);         // errors(s).normwise, errors(s).componentwise
  auto rcond = lu.reciprocal_condition(exec, A);  // rcond(s)
  auto determinants = lu.log_determinant(exec);   // determinants(s).sign, determinants(s).log_abs

  const Dense::Inverse truth = Dense(batch[0]).invert();
  EXPECT_LE(first_of(errors).componentwise, 1e-15);
  EXPECT_NEAR(first_of(rcond) * truth.condition, 1.5, 0.501);
  EXPECT_NEAR(first_of(determinants).log_abs, truth.determinant.log_abs, 1e-13);

  lu.solve(exec, b, x, {.transpose = trellis::Transpose::conjugate});
  errors = trellis::backward_error(exec, A, b, x, {.transpose = trellis::Transpose::conjugate});
  EXPECT_LE(first_of(errors).normwise, 1e-15);
  EXPECT_GT(first_of(backward_error(exec, A, b, x)).normwise, 1e-3);
}

TEST_F(OperationCalls, FenceGloballyOnlyWithoutAnInstance) {
  const auto lu = factor(A, {.equilibrate = true});
  const Events on_instance = events_of([&] {
    lu.refine(exec, A, b, x);
    (void)backward_error(exec, A, b, x);
    (void)lu.reciprocal_condition(exec, A);
    (void)lu.log_determinant(exec);
  });
  EXPECT_EQ(on_instance.global_fences, Names());
  for (const Names& labels : {on_instance.kernels, on_instance.allocations}) {
    for (const std::string& label : labels) EXPECT_TRUE(label.starts_with("trellis::")) << label;
  }

  const auto expect_fences = [](const std::function<void()>& call) {
    EXPECT_GE(events_of(call).global_fences.size(), 2U);
  };
  expect_fences([&] { lu.refine(A, b, x, {.transpose = Transpose::plain}); });
  expect_fences([&] { (void)lu.reciprocal_condition(A); });
  expect_fences([&] { (void)lu.log_determinant(); });
  expect_fences([&] { (void)backward_error(A, b, x); });
  EXPECT_LE(first_of(backward_error(A, b, x, {.transpose = Transpose::plain})).componentwise, 1e-15);
}

TEST_F(OperationCalls, EquilibratedFactorsAreReusedWithoutAllocating) {
  auto lu = factor(exec, A, {.equilibrate = true});
  const auto work = lu.make_workspace(exec, 1);
  EXPECT_EQ(events_of([&] { lu.refactor(exec, A).throw_if_failed(); }).allocations, Names());
  const Events events = events_of([&] { lu.solve(exec, b, x, work, {.transpose = Transpose::plain}); });
  EXPECT_EQ(events.allocations, Names());
  EXPECT_EQ(events.fences, Names());
  EXPECT_LE(dense_errors(batch, Transpose::plain, to_vectors(x), values)[1].normwise, 1e-15);

  const auto plain_work = factor(exec, A).make_workspace(exec, 1);
  EXPECT_TRUE(throws([&] { lu.solve(exec, b, x, plain_work); }, {"jacobian", "workspace"}));
}

TEST_F(OperationCalls, MisuseThrowsBeforeAnyWork) {
  const auto lu = factor(exec, A);
  const Factorization<double> empty;
  const BlockTridiagonal<double> other("other", make_structure(exec, std::vector<Sizes>{{3, 5, 2}, {41, 89}}));
  const Kokkos::View<double*> longer("longer", 141);
  const auto blocks = block_vector(Kokkos::View<double***>("grid", 2, 7, 10));
  const Events events = events_of([&] {
    EXPECT_TRUE(throws([&] { lu.refine(exec, A, x, x); }, {"Factorization::refine", "answer", "overlap"}));
    EXPECT_TRUE(throws([&] { lu.refine(exec, A, b, longer); }, {"Factorization::refine", "longer", "141", "140"}));
    EXPECT_TRUE(throws([&] { lu.refine(exec, other, b, x); }, {"Factorization::refine", "other", "41", "40"}));
    EXPECT_TRUE(
        throws([&] { (void)lu.reciprocal_condition(exec, other); }, {"reciprocal_condition", "other", "jacobian"}));
    EXPECT_TRUE(throws([&] { (void)backward_error(exec, A, longer, x); }, {"backward_error", "longer", "141"}));
    EXPECT_TRUE(throws([&] { lu.solve(exec, b, blocks); }, {"Factorization::solve", "grid", "block_vector"}));
    EXPECT_TRUE(throws([&] { empty.refine(exec, A, b, x); }, {"refine", "empty"}));
    EXPECT_TRUE(throws([&] { (void)empty.reciprocal_condition(exec, A); }, {"reciprocal_condition", "empty"}));
    EXPECT_TRUE(throws([&] { (void)empty.log_determinant(exec); }, {"log_determinant", "empty"}));
  });
  EXPECT_EQ(events.kernels, Names());
}

}  // namespace
}  // namespace trellis::test
