// What the calls for Cholesky, the selected inverse and borders refuse, allocate, copy and are named.

#include <trellis/tridiagonal.hpp>

#include "operations/matrices.hpp"
#include "ragged/regions.hpp"
#include "support/messages.hpp"
#include "support/transfer.hpp"

namespace trellis::test {
namespace {

using Matrix = BlockTridiagonal<double>;
using Hermitian = HermitianBlockTridiagonal<double>;
using Vector = Kokkos::View<double*>;

constexpr FactorOptions in_single{.precision = Precision::single};

Matrix definite(const std::vector<Sizes>& sizes) {
  const Matrix A("A", make_structure(sizes));
  Batch batch;
  for (const Arrow& system : Matrices({}).batch(Form::definite, sizes)) batch.push_back(system.core());
  assign(A, batch);
  return A;
}

Hermitian half_of(const Matrix& A) {
  const Hermitian H("H", A.structure());
  trellis::deep_copy(H.lower_blocks(), A.lower_blocks());
  trellis::deep_copy(H.diagonal_blocks(), A.diagonal_blocks());
  return H;
}

/// With a border of one, which is not coupled.
template <class Core>
Bordered<double, Core> bordered(const Core& A) {
  const Bordered M("M", A, 1);
  trellis::deep_copy(M.corner_blocks(), 1.0);
  return M;
}

/// The bytes in the default memory space that `work` allocates and does not free.
double bytes_kept_by(const std::function<void()>& work) {
  namespace tools = Kokkos::Tools::Experimental;
  static double kept;
  static constexpr auto count = [](Kokkos::Tools::SpaceHandle space, const char* label, std::uint64_t bytes) {
    const bool counts = std::string_view(space.name) == Vector::memory_space::name() && !is_kokkos_own(label);
    return counts ? static_cast<double>(bytes) : 0;
  };
  kept = 0;
  tools::set_allocate_data_callback([](Kokkos::Tools::SpaceHandle space, const char* label, const void*,
                                       std::uint64_t bytes) { kept += count(space, label, bytes); });
  tools::set_deallocate_data_callback([](Kokkos::Tools::SpaceHandle space, const char* label, const void*,
                                         std::uint64_t bytes) { kept -= count(space, label, bytes); });
  work();
  tools::set_allocate_data_callback(nullptr);
  tools::set_deallocate_data_callback(nullptr);
  return kept;
}

class OperationCalls : public testing::Test {
 protected:
  const Kokkos::DefaultExecutionSpace exec{};
  const Matrix A = definite({{2, 3, 1}, {4, 4}});
  const Hermitian H = half_of(A);
  const Bordered<double> M = bordered(A);
  const Matrix other{"other", make_uniform_structure(2, 2, 2)};
  const Matrix ring{"ring", make_uniform_structure(2, 4, 2, Boundary::periodic)};
  const Vector b{"b", 14};
  const Vector x{"x", 14};
  const Vector whole{"whole", 16};
};

TEST_F(OperationCalls, RingsAreRefused) {
  EXPECT_TRUE(throws([&] { (void)cholesky(exec, ring); }, {"trellis::cholesky", "\"ring\"", "periodic"}));
  EXPECT_TRUE(throws([&] { (void)cholesky(exec, A).rebuild(exec, ring); }, {"trellis::Cholesky::rebuild", "periodic"}));
  EXPECT_TRUE(throws([&] { Hermitian("H", ring.structure()); }, {"trellis::HermitianBlockTridiagonal", "periodic"}));
  EXPECT_TRUE(throws([&] { Bordered("M", ring, 1); }, {"trellis::Bordered", "\"ring\"", "periodic"}));
  EXPECT_TRUE(throws([&] { factor(exec, ring).selected_inverse(exec, ring); },
                     {"trellis::Factorization::selected_inverse", "\"ring\"", "periodic"}));
}

TEST_F(OperationCalls, OptionsThatDoNotCombineAreRefused) {
  EXPECT_TRUE(
      throws([&] { (void)cholesky(exec, H, in_single); }, {"trellis::cholesky", "Precision::single", "Cholesky"}));
  EXPECT_TRUE(throws([&] { (void)solve(exec, H, b, x, in_single); }, {"trellis::solve", "Precision::single"}));
  EXPECT_TRUE(throws([&] { (void)factor(exec, M, in_single); }, {"trellis::factor", "Precision::single", "border"}));
  EXPECT_TRUE(
      throws([&] { (void)factor(exec, M, {.equilibrate = true}); }, {"trellis::factor", "equilibration", "border"}));
  EXPECT_TRUE(
      throws([&] { (void)solve(exec, M, whole, whole, {.equilibrate = true}); }, {"trellis::solve", "equilibration"}));
  auto small = factor(exec, A, in_single);
  EXPECT_TRUE(throws([&] { small.selected_inverse(exec, A); }, {"selected_inverse", "Precision::single", "\"A\""}));
  EXPECT_TRUE(throws([&] { (void)small.rebuild(exec, M); }, {"rebuild", "Precision::single", "border"}));
  EXPECT_NO_THROW(small.solve(exec, b, x));
}

TEST_F(OperationCalls, LuRefusesAHermitianMatrix) {
  auto lu = factor(exec, A);
  EXPECT_TRUE(throws([&] { (void)factor(exec, H); }, {"trellis::factor", "\"H\"", "use trellis::cholesky"}));
  EXPECT_TRUE(throws([&] { (void)lu.refactor(exec, H); }, {"Factorization::refactor", "use trellis::cholesky"}));
  EXPECT_TRUE(throws([&] { (void)lu.rebuild(exec, H); }, {"Factorization::rebuild", "use trellis::cholesky"}));
}

TEST_F(OperationCalls, BordersRefuseSubsetsAndSharedFactors) {
  auto lu = factor(exec, M);
  const auto active = make_subset(exec, Kokkos::View<int*>("flags", 2));
  EXPECT_TRUE(
      throws([&] { (void)lu.refactor(exec, M, active); }, {"Factorization::refactor", "subset", "border of \"M\""}));
  EXPECT_TRUE(throws([&] { lu.solve(exec, whole, whole, active); }, {"Factorization::solve", "subset", "border"}));
  EXPECT_TRUE(throws([&] { lu.solve_each(exec, whole, whole); }, {"Factorization::solve_each", "border of \"M\""}));
}

TEST_F(OperationCalls, OtherSizesAreRefused) {
  auto ch = cholesky(exec, H);
  auto lu = factor(exec, M);
  const Bordered wider("wider", A, 2);
  EXPECT_TRUE(throws([&] { ch.selected_inverse(exec, other); }, {"trellis::Cholesky::selected_inverse", "\"other\""}));
  EXPECT_TRUE(throws([&] { ch.selected_inverse(exec, M); }, {"\"M\" has a border", "\"H\""}));
  EXPECT_TRUE(throws([&] { ch.solve_factor(exec, b, whole); }, {"trellis::Cholesky::solve_factor", "\"whole\""}));
  EXPECT_TRUE(throws([&] { lu.selected_inverse(exec, A); }, {"\"A\" has no border", "\"M\""}));
  EXPECT_TRUE(throws([&] { (void)lu.refactor(exec, wider); }, {"Factorization::refactor", "\"wider\""}));
  EXPECT_TRUE(throws([&] { lu.solve(exec, b, x); }, {"Factorization::solve", "14", "16"}));
  EXPECT_TRUE(throws([&] { multiply(exec, M, b, x); }, {"trellis::multiply", "14", "16"}));
  EXPECT_TRUE(throws([&] { trellis::deep_copy(M, wider); }, {"trellis::deep_copy", "\"M\"", "\"wider\""}));
  EXPECT_TRUE(throws([&] { trellis::deep_copy(H, half_of(other)); }, {"trellis::deep_copy", "\"H\""}));
  EXPECT_TRUE(throws([&] { Bordered("M", A, -1); }, {"trellis::Bordered", "-1"}));
  EXPECT_TRUE(throws([&] { Bordered("M", A, std::vector{1, -2}); }, {"trellis::Bordered", "-2"}));
  EXPECT_TRUE(throws([&] { Bordered("M", A, std::vector{1, 2, 3}); }, {"trellis::Bordered", "3 widths", "2 systems"}));
  EXPECT_TRUE(
      throws([&] { Cholesky<double>().solve_factor(exec, b, x); }, {"solve_factor", "empty", "trellis::cholesky"}));
}

TEST_F(OperationCalls, AnInverseIsNotWrittenToBlocksThatShareElements) {
  const Kokkos::View<double****> blocks("shared", 2, 2, 2, 2);
  const auto G = wrap_matrix(blocks, blocks, blocks);
  EXPECT_TRUE(throws([&] { factor(exec, other).selected_inverse(exec, G); }, {"selected_inverse", "share elements"}));
}

TEST_F(OperationCalls, AReportSaysThatAMatrixIsNotPositiveDefinite) {
  const Report report = cholesky(exec, other).report();
  EXPECT_STREQ(to_string(report[1].status), "not_positive_definite");
  EXPECT_TRUE(throws<SolveError>([&] { report.throw_if_failed(); }, {"\"other\"", "is not positive definite"}));
}

TEST_F(OperationCalls, EachHasARegionOfItsName) {
  auto ch = cholesky(exec, H);
  const auto lu = factor(exec, M);
  const auto work = ch.make_workspace(exec);
  const Matrix G("G", A.structure());
  const Bordered<double> bordered_G("G", M);
  const Vector product("product", 16);
  expect_regions({
      {"HermitianBlockTridiagonal", [&] { Hermitian("H", A.structure()); }},
      {"Bordered", [&] { Bordered("M", A, std::vector{0, 3}); }},
      {"create_mirror", [&] { trellis::create_mirror(M); }},
      {"deep_copy", [&] { trellis::deep_copy(exec, bordered_G, M); }},
      {"cholesky", [&] { (void)cholesky(exec, H); }},
      {"cholesky", [&] { (void)cholesky(M); }},
      {"factor", [&] { (void)factor(M); }},
      {"solve", [&] { (void)solve(H, b, x); }},
      {"solve", [&] { (void)solve(exec, M, whole, whole); }},
      {"multiply", [&] { multiply(M, whole, product); }},
      {"backward_error", [&] { (void)backward_error(H, b, x); }},
      {"Cholesky::refactor", [&] { (void)ch.refactor(H); }},
      {"Cholesky::rebuild", [&] { (void)ch.rebuild(exec, A); }},
      {"Cholesky::make_workspace", [&] { ch.make_workspace(exec); }},
      {"Cholesky::solve", [&] { ch.solve(b, x); }},
      {"Cholesky::solve_factor", [&] { ch.solve_factor(exec, b, x, work); }},
      {"Cholesky::solve_factor", [&] { ch.solve_factor(b, x); }},
      {"Cholesky::refine", [&] { ch.refine(H, b, x); }},
      {"Cholesky::reciprocal_condition", [&] { (void)ch.reciprocal_condition(H); }},
      {"Cholesky::log_determinant", [&] { (void)ch.log_determinant(); }},
      {"Cholesky::selected_inverse", [&] { ch.selected_inverse(G); }},
      {"Factorization::selected_inverse", [&] { lu.selected_inverse(exec, bordered_G); }},
  });
  expect_regions({{"cholesky", [&] { (void)cholesky(ring); }},
                  {"Bordered", [&] { Bordered("M", A, -1); }},
                  {"Cholesky::solve_factor", [&] { ch.solve_factor(b, whole); }},
                  {"Factorization::selected_inverse", [&] { lu.selected_inverse(G); }}},
                 true);
}

TEST_F(OperationCalls, ABorderSharesItsMatrixAndIsMirroredWhole) {
  const Kokkos::View<int*> widths("widths", 2);
  Kokkos::deep_copy(Kokkos::subview(widths, 1), 3);
  const Bordered ragged("ragged", A, widths);
  EXPECT_EQ(ragged.matrix().diagonal_blocks().data(), A.diagonal_blocks().data());
  EXPECT_EQ(ragged.num_unknowns(), 17);

  const auto host = trellis::create_mirror(ragged);
  EXPECT_NE(host.matrix().diagonal_blocks().data(), A.diagonal_blocks().data());
  EXPECT_EQ(host.width(0), 0);
  EXPECT_EQ(host.unknowns(1), (Kokkos::pair<std::int64_t, std::int64_t>(6, 17)));
  EXPECT_EQ(host.unknowns(1, 2), (Kokkos::pair<std::int64_t, std::int64_t>(14, 17)));
  host.matrix().upper(0, 1)(2, 0) = 4;
  host.right(1, 1)(3, 2) = 5;
  host.bottom(1, 0)(2, 3) = 6;
  host.corner(1)(0, 2) = 7;
  trellis::deep_copy(ragged, host);

  const Bordered<double> copy("copy", ragged);
  trellis::deep_copy(exec, copy, ragged);
  const auto back = trellis::create_mirror_view_and_copy(Kokkos::HostSpace(), copy);
  EXPECT_EQ(back.matrix().upper(0, 1)(2, 0), 4);
  EXPECT_EQ(back.right(1, 1)(3, 2), 5);
  EXPECT_EQ(back.bottom(1, 0)(2, 3), 6);
  EXPECT_EQ(back.corner(1)(0, 2), 7);
  EXPECT_EQ(back.corner(1)(2, 0), 0);
}

TEST_F(OperationCalls, AHermitianMatrixIsCopiedBetweenLayouts) {
  const HermitianBlockTridiagonal<double, Kokkos::LayoutRight, Kokkos::HostSpace> host("host", A.structure());
  trellis::deep_copy(host, 1.0);
  host.lower(0, 1)(2, 0) = 4;
  host.diagonal(1, 1)(3, 1) = 5;
  trellis::deep_copy(H, host);
  const auto back = trellis::create_mirror_view_and_copy(Kokkos::HostSpace(), H);
  EXPECT_EQ(back.lower(0, 1)(2, 0), 4);
  EXPECT_EQ(back.lower(0, 1)(1, 1), 1);
  EXPECT_EQ(back.diagonal(1, 1)(3, 1), 5);
  EXPECT_EQ(back.diagonal(1, 1)(1, 3), 1);
}

TEST_F(OperationCalls, AHermitianMatrixAndItsFactorsTakeTwoThirdsOfTheMemory) {
  for (const auto& sizes : {uniform_sizes(64, 32, 5), uniform_sizes(32, 32, 16), uniform_sizes(2, 32, 64),
                            std::vector<Sizes>(4, Matrices({}).long_ragged(40, 10, 40))}) {
    SCOPED_TRACE(testing::Message() << "blocks of " << sizes[0][0]);
    const Matrix full = definite(sizes);
    Matrix second;
    Hermitian half;
    const double of_matrix = bytes_kept_by([&] { second = Matrix("second", full.structure()); });
    EXPECT_NEAR(bytes_kept_by([&] { half = half_of(full); }) / of_matrix, 0.67, 0.03);
    Cholesky<double> ch;
    const double of_factors = bytes_kept_by([&] { ch = cholesky(exec, half, {.partitioning = Partitioning::never}); });
    EXPECT_GT(of_factors / of_matrix, 0.45);
    EXPECT_LT(of_factors / of_matrix, 0.7);
  }
}

TEST_F(OperationCalls, RefactorAndSolvesWithAWorkspaceDoNotAllocate) {
  for (const auto& sizes : {uniform_sizes(40, 6, 5), {{3, 5, 2}, {40, 150}, {70, 20, 9}}, uniform_sizes(2, 70, 3)}) {
    const Matrix full = definite(sizes);
    const Hermitian half = half_of(full);
    const auto with_border = bordered(full);
    auto ch = cholesky(exec, half, {.partitioning = Partitioning::always});
    auto lu = factor(exec, with_border, {.partitioning = Partitioning::always});
    const auto work = ch.make_workspace(exec, 9);
    const auto border_work = lu.make_workspace(exec, 9);
    const Kokkos::View<double**> u("u", full.structure().num_unknowns(), 9);
    const Kokkos::View<double**> v("v", with_border.num_unknowns(), 9);
    EXPECT_EQ(events_of([&] { ch.refactor(exec, half).throw_if_failed(); }).allocations, Names());
    EXPECT_EQ(events_of([&] { lu.refactor(exec, with_border).throw_if_failed(); }).allocations, Names());
    const Events events = events_of([&] {
      ch.solve(exec, u, u, work);
      ch.solve_factor(exec, u, u, work);
      lu.solve(exec, v, v, border_work);
    });
    EXPECT_EQ(events.allocations, Names());
    EXPECT_EQ(events.fences, Names());
  }
}

}  // namespace
}  // namespace trellis::test
