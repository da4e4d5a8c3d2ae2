// Matrices that are singular but for rounding are reported, and their regular relatives are not.

#include <algorithm>

#include "accuracy/routes.hpp"

namespace trellis::test {
namespace {

TRELLIS_SCALAR_SUITE(NearlySingular);

enum class Weights : std::uint8_t { equal, varied };

/// Diffusion on a grid with a line in each block row, or among all neighbouring unknowns if the sizes differ. Each row
/// sums to `shift`, so without one the ends are Neumann's or periodic.
System laplacian(Scalar scalar, Generator& generate, const Sizes& sizes, Boundary boundary, Weights weights,
                 double shift = 0) {
  const int n = sizes[0];
  const bool grid = sizes == Sizes(sizes.size(), n);
  System A(sizes, boundary);
  A.for_each([&](int r, int c, Number& a) {
    const bool linked = !grid || std::abs(r - c) == n || (std::abs(r - c) == 1 && c >= 0 && r / n == c / n);
    if (linked && r != c) a = weights == Weights::equal ? -1 : -generate.uniform(0.2, 2);
  });
  const System T = transposed(A);
  A.for_each([&](int r, int c, Number& a) { a += weights == Weights::varied ? T(r, c) : 0; });
  for (int r = 0; r < A.unknowns(); ++r) {
    Number sum = shift;
    for (int c = A.first_column(r); c < A.end_column(r); ++c) sum -= A(r, c);
    A(r, r) = sum;
  }
  return times(scalar, A, scalar.is_complex && weights != Weights::equal ? Number(0.6, 0.8) : 1);
}

std::vector<Sizes> grids() {
  std::vector<Sizes> all{{2, 3, 1, 4}, Sizes(2, 113), Sizes(3, 41), Sizes(18, 17), Sizes(18, 16), Sizes(40, 5)};
  for (const int rows : {2, 4, 9, 17, 100, 1000}) all.insert(all.end(), {Sizes(rows, 1), Sizes(rows, 2)});
  return all;
}

bool is_reported(const Outcome& outcome) {
  return outcome.status == (outcome.nearly_singular ? Status::ok : Status::singular);
}
bool is_plainly_ok(const Outcome& outcome) { return outcome.status == Status::ok && !outcome.nearly_singular; }

/// In every order, the automatic one too, each system's outcome meets `expected`, one-shot and factored.
void expect_outcomes(Scalar scalar, const Batch& A, bool (*expected)(const Outcome&), bool equilibrated_too = true) {
  const auto device = upload(scalar, A);
  const Vectors b(count_unknowns(A), 1, 1);
  std::vector<FactorOptions> all = all_options();
  all.emplace_back();
  if (!equilibrated_too) std::erase_if(all, [](const FactorOptions& options) { return options.equilibrate; });
  testing::Message faults;
  for (const FactorOptions& options : all) {
    for (const bool one_shot : {false, true}) {
      const Outcomes outcomes = one_shot ? device->solve_once(b, {}, options).outcomes : device->factor(options);
      if (const auto wrong = std::ranges::find_if_not(outcomes, expected); wrong != outcomes.end()) {
        faults << '\n'
               << Route{.options = options, .one_shot = one_shot} << ": system " << wrong - outcomes.begin()
               << " has status " << static_cast<int>(wrong->status) << ", pivoted " << wrong->pivoted;
      }
    }
  }
  EXPECT_TRUE(faults.GetString().empty()) << A[0].sizes().size() << " block rows of " << A[0].sizes()[0]
                                          << (boundary_of(A) == Boundary::open ? ", open" : ", periodic") << faults;
}

// Each is alone in its batch, since an exact zero in one would send the others to natural order.
TEST_P(NearlySingular, LaplaciansAreSingularOrCounted) {
  Generator generate(scalar);
  for (const Boundary boundary : both_boundaries) {
    for (const Sizes& sizes : grids()) {
      for (const Weights weights : {Weights::equal, Weights::varied}) {
        SCOPED_TRACE(testing::Message() << "weights " << static_cast<int>(weights));
        expect_outcomes(scalar, {laplacian(scalar, generate, sizes, boundary, weights)}, is_reported);
      }
    }
  }
}

TEST_P(NearlySingular, ManyShortLaplaciansAreSingularOrCountedInAnyUnits) {
  Generator generate(scalar);
  for (const Boundary boundary : both_boundaries) {
    for (const Sizes& sizes : {Sizes(5, 1), Sizes(20, 1), Sizes(4, 3)}) {
      Batch A;
      for (int s = 0; s < 100; ++s) A.push_back(laplacian(scalar, generate, sizes, boundary, Weights::varied));
      expect_outcomes(scalar, A, is_reported);
      const std::vector<double> rows = generate.scales(count_unknowns(A), 1);
      scale(scalar, A, rows, generate.scales(count_unknowns(A), 12));
      SCOPED_TRACE("scaled");
      expect_outcomes(scalar, A, is_reported);
    }
  }
}

// The last pivot then holds the rounding errors of rows that are far larger than its own. Equilibration hides that,
// and leaves it to the condition estimate.
TEST(TwoMaterials, LaplaciansAreSingularOrCounted) {
  for (const Boundary boundary : both_boundaries) {
    for (const auto& [rows, n, heavy] :
         {std::tuple{3, 1, 1000.1}, {20, 1, 1000.1}, {50, 1, 100000.1}, {20, 3, 10000.1}, {4, 18, 10000.1}}) {
      System A(Sizes(rows, n), boundary);
      const int links = rows * n - (boundary == Boundary::open ? 1 : 0);
      for (int r = 0; r < links; ++r) {
        const double weight = r < rows * n / 2 ? heavy : 0.1;
        const int next = A.wrapped(r + 1);
        A(r, r + 1) = A(next, next - 1) = -weight;
        A(r, r) += weight;
        A(next, next) += weight;
      }
      expect_outcomes({}, {A}, is_reported, false);
      const auto device = upload({}, {A});
      device->factor({.equilibrate = true});
      EXPECT_LE(device->reciprocal_conditions()[0], Scalar{}.epsilon());
    }
  }
}

TEST_P(NearlySingular, ShiftedLaplaciansAreNotCounted) {
  Generator generate(scalar);
  const double shift = scalar.is_single ? 1e-2 : 1e-10;
  for (const Boundary boundary : both_boundaries) {
    for (const Sizes& sizes : grids())
      expect_outcomes(scalar, {laplacian(scalar, generate, sizes, boundary, Weights::varied, shift)}, is_plainly_ok);
  }
}

TEST_P(NearlySingular, BadlyScaledRowsOrColumnsAreNotCounted) {
  Generator generate(scalar);
  for (const Boundary boundary : both_boundaries) {
    for (const auto& sizes : {uniform_sizes(30, 20, 1), uniform_sizes(10, 18, 3), uniform_sizes(2, 3, 17),
                              generate.ragged_sizes(20, 5, 1, 5)}) {
      for (const bool by_rows : {false, true}) {
        Batch A = generate.batch(Kind::dominant, sizes, boundary);
        const std::vector<double> units = generate.scales(count_unknowns(A), scalar.is_single ? 12 : 24);
        const std::vector<double> ones(units.size(), 1);
        scale(scalar, A, by_rows ? units : ones, by_rows ? ones : units);
        SCOPED_TRACE(by_rows ? "rows" : "columns");
        expect_outcomes(scalar, A, is_plainly_ok);
      }
    }
  }
}

TEST_P(NearlySingular, OnlyThatSystemIsCountedAndOnlyUntilARefactor) {
  Generator generate(scalar);
  for (const Boundary boundary : both_boundaries) {
    const Batch regular = generate.batch(Kind::dominant, uniform_sizes(11, 20, 2), boundary);
    Batch A = regular;
    A[6] = laplacian(scalar, generate, Sizes(20, 2), boundary, Weights::varied);
    for (const FactorOptions& options : all_options()) {
      const auto device = upload(scalar, A);
      const Outcomes outcomes = device->factor(options);
      EXPECT_TRUE(is_reported(outcomes[6])) << Route{options};
      EXPECT_EQ(std::ranges::count_if(outcomes, is_plainly_ok), 10) << Route{options};
      device->assign(regular);
      EXPECT_TRUE(std::ranges::all_of(device->refactor(), is_plainly_ok)) << Route{options};
    }
  }
}

}  // namespace
}  // namespace trellis::test
