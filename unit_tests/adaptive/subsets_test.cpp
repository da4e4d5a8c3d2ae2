// Refactoring and solving some systems of a batch, by every method.

#include <algorithm>
#include <cmath>

#include "support/generators.hpp"
#include "support/paths.hpp"

namespace trellis::test {
namespace {

TRELLIS_SCALAR_SUITE(Subsets);

using Flags = std::vector<int>;

/// `yes` in the systems that have the flag, and `no` in the others.
Vectors mixed(const Batch& A, const Flags& flags, const Vectors& yes, Vectors no) {
  for (std::int64_t s = 0, first = 0; s < std::ssize(A); first += A[s++].unknowns()) {
    for (std::int64_t c = 0; c < no.columns && flags[s] != 0; ++c) {
      for (std::int64_t r = first; r < first + A[s].unknowns(); ++r) no(r, c) = yes(r, c);
    }
  }
  return no;
}

class Rounds {
 public:
  Rounds(Scalar scalar, const std::vector<Sizes>& sizes, const FactorOptions& options, Boundary boundary)
      : scalar_(scalar),
        options_(options),
        A_(generate_.batch(Kind::dominant, sizes, boundary)),
        b_(generate_.vectors(count_unknowns(A_))),
        device_(upload(scalar, A_)),
        outcomes_(device_->factor(options)) {}

  /// One active system in `pivoting` gets a matrix that needs pivots; none if that is zero.
  void refactor_some(int share, int pivoting) {
    const Flags active = draw(share);
    const Vectors before = device_->solve(b_, {});
    Batch given = A_;
    for (std::size_t s = 0; s < A_.size(); ++s) {
      const Kind kind = pivoting > 0 && generate_.integer(1, pivoting) == 1 ? Kind::zero_first_entry : Kind::dominant;
      if (active[s] != 0) given[s] = A_[s] = generate_.system(kind, A_[s].sizes(), A_[s].boundary());
      if (active[s] == 0) std::ranges::fill(given[s].values(), std::nan(""));
    }
    device_->assign(given);
    const Outcomes outcomes = device_->refactor(active);
    for (std::size_t s = 0; s < A_.size(); ++s)
      EXPECT_TRUE(active[s] != 0 || outcomes[s].pivoted == outcomes_[s].pivoted) << s;
    outcomes_ = outcomes;

    const Vectors x = device_->solve(b_, {});
    EXPECT_TRUE(solved(scalar_, A_, b_, {outcomes, x}));
    EXPECT_TRUE(same_bits(x.values, mixed(A_, active, x, before).values)) << "a system lost its factors";
    expect_partial_solves(active);
    expect_partial_solves(draw(2));
    expect_determinants();
  }

  void refactor_all() {
    device_->assign(A_);
    outcomes_ = device_->refactor();
    EXPECT_TRUE(solved(scalar_, A_, b_, {outcomes_, device_->solve(b_, {})}));
  }

 private:
  Flags draw(int share) {
    Flags flags(A_.size());
    for (int& flag : flags) flag = generate_.integer(1, share) == 1 ? 1 : 0;
    return flags;
  }

  void expect_partial_solves(const Flags& active) {
    for (const auto& [columns, transpose] :
         {std::pair(1, Transpose::none), {5, Transpose::none}, {2, Transpose::conjugate}}) {
      const Vectors b = generate_.vectors(b_.rows, columns);
      const Vectors old = generate_.vectors(b_.rows, columns);
      const Vectors all = device_->solve(b, {}, transpose);
      EXPECT_TRUE(same_bits(device_->solve(b, old, active, transpose).values, mixed(A_, active, all, old).values))
          << columns << " columns";
    }
  }

  void expect_determinants() const {
    const auto fresh = upload(scalar_, A_);
    fresh->factor(options_);
    const auto expected = fresh->log_determinants();
    const auto found = device_->log_determinants();
    const double tolerance = std::sqrt(scalar_.epsilon()) * 100;
    for (std::size_t s = 0; s < A_.size(); ++s) {
      EXPECT_NEAR(found[s].log_abs, expected[s].log_abs, tolerance) << s;
      EXPECT_LT(std::abs(found[s].sign - expected[s].sign), tolerance) << s;
    }
  }

  Scalar scalar_;
  FactorOptions options_;
  Generator generate_{scalar_};
  Batch A_;
  Vectors b_;
  std::unique_ptr<DeviceBatch> device_;
  Outcomes outcomes_;
};

void check(Scalar scalar, const std::vector<Sizes>& sizes, const FactorOptions& options = {},
           Boundary boundary = Boundary::open) {
  Rounds rounds(scalar, sizes, options, boundary);
  int round = 0;
  for (const auto& [share, pivoting] :
       {std::pair(2, 0), {3, 2}, {2, 2}, {4, 0}, {2, 1}, {2, 0}, {1000, 0}, {1, 3}, {3, 2}}) {
    SCOPED_TRACE(testing::Message() << "round " << round << " on systems like " << testing::PrintToString(sizes[0]));
    rounds.refactor_some(share, pivoting);
    if (++round == 5) rounds.refactor_all();
  }
}

TEST_P(Subsets, OfPacks) {
  check(scalar, uniform_sizes(37, 5, 3));
  check(scalar, Generator(scalar).lines(21, 6, 2));
}

TEST_P(Subsets, OfRaggedBlocks) {
  Generator generate(scalar);
  check(scalar, generate.ragged_sizes(23, 6, 0, 6));
  check(scalar, {{3, 5, 2}, {20, 9}, {}, {45, 3}, {2, 130}, {4, 4}, {12, 16}});
}

TEST_P(Subsets, WithOptions) {
  Generator generate(scalar);
  for (const auto& sizes : {uniform_sizes(11, 4, 3), generate.ragged_sizes(11, 5, 1, 9)}) {
    check(scalar, sizes, {.pivoting = Pivoting::always});
    check(scalar, sizes, {.equilibrate = true});
  }
}

TEST_P(Subsets, OfRings) {
  Generator generate(scalar);
  for (const auto& sizes : {uniform_sizes(11, 6, 2), generate.ragged_sizes(9, 6, 1, 4)}) {
    check(scalar, sizes, {}, Boundary::periodic);
    check(scalar, sizes, {.pivoting = Pivoting::always}, Boundary::periodic);
  }
}

TEST_P(Subsets, OfSegments) {
  Generator generate(scalar);
  const FactorOptions cut{.partitioning = Partitioning::always};
  check(scalar, uniform_sizes(6, 40, 2), cut);
  check(scalar, generate.ragged_sizes(6, 60, 1, 3), cut);
  check(scalar, uniform_sizes(5, 40, 2), cut, Boundary::periodic);
}

TEST_P(Subsets, OfLongSystems) { check(scalar, uniform_sizes(4, 110, 13)); }

TEST_P(Subsets, KeepAFailureAndMendIt) {
  Generator generate(scalar);
  const std::vector<Sizes> sizes = uniform_sizes(3, 4, 2);
  const Batch good = generate.batch(Kind::dominant, sizes);
  Batch A = good;
  A[1](2, 2) = std::nan("");
  const auto device = upload(scalar, A);
  device->factor();
  device->assign(good);
  const Vectors b = generate.vectors(count_unknowns(A));
  const Outcomes kept = device->refactor({1, 0, 0});
  EXPECT_TRUE(solved_except(scalar, A, b, {kept, device->solve(b, {})}, {false, true, false}, Status::not_finite));
  const Outcomes mended = device->refactor({0, 1, 0});
  EXPECT_TRUE(solved(scalar, good, b, {mended, device->solve(b, {})}));
  EXPECT_EQ(count_pivoted(mended), 0);
}

}  // namespace
}  // namespace trellis::test
