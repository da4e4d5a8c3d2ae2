// Neither a system's place in its batch nor the caller's floating-point environment changes a bit of any answer.

#include <algorithm>
#include <cmath>

#include "accuracy/environment.hpp"
#include "accuracy/routes.hpp"

namespace trellis::test {
namespace {

TRELLIS_SCALAR_SUITE(SameBits);

/// Copies of A fill a batch. With `stranger`, every fifth system is that instead.
void expect_copies_agree(Scalar scalar, const System& A, int count, int columns, const System* stranger = nullptr) {
  const Vectors own = Generator(scalar).vectors(A.unknowns(), columns);
  const auto is_copy = [&](int s) { return stranger == nullptr || s % 5 != 2; };
  Batch batch;
  for (int s = 0; s < count; ++s) batch.push_back(is_copy(s) ? A : *stranger);
  Vectors b(count_unknowns(batch), columns, 1);
  std::int64_t first = 0;
  for (int s = 0; s < count; first += batch[s++].unknowns()) {
    for (int j = 0; j < columns && is_copy(s); ++j) std::copy_n(&own(0, j), own.rows, &b(first, j));
  }
  const auto device = upload(scalar, batch);
  for (const FactorOptions& options : all_options()) {
    const auto answers = all_answers(*device, batch, b, options);
    for (int s = 1; s < count; ++s) {
      if (!is_copy(s) || same_bits(answers[s], answers[0])) continue;
      ADD_FAILURE() << Route{options} << (A.boundary() == Boundary::open ? ", open" : ", periodic") << ", "
                    << A.sizes().size() << " block rows of " << A.sizes()[0] << ": system " << s << " of " << count
                    << " differs in answer " << std::ranges::mismatch(answers[s], answers[0]).in1 - answers[s].begin();
      break;
    }
  }
}

TEST_P(SameBits, ForCopiesOfASystem) {
  Generator generate(scalar);
  for (const Boundary boundary : both_boundaries) {
    for (const auto& [sizes, count] : {std::pair{Sizes(4, 1), 67},
                                       {Sizes(35, 1), 67},
                                       {Sizes(18, 2), 37},
                                       {Sizes(3, 5), 37},
                                       {Sizes(2, 16), 19},
                                       {Sizes(3, 17), 5},
                                       {Sizes{41}, 3},
                                       {Sizes{2, 3, 1, 4}, 37}}) {
      expect_copies_agree(scalar, generate.system(Kind::dominant, sizes, boundary), count, 1);
      expect_copies_agree(scalar, generate.system(Kind::zero_first_entry, sizes, boundary), count / 4 + 2, 3);
    }
  }
}

TEST_P(SameBits, ForCopiesOfASmallRingWhateverItsDiagonal) {
  for (int tenths = 21; tenths < 29; ++tenths) {
    System A(Sizes(4, 1), Boundary::periodic);
    A.for_each([&](int r, int c, Number& a) { a = scalar.round(r == c ? tenths / 10.0 : -1); });
    expect_copies_agree(scalar, A, tenths == 27 ? 1031 : 19, 1);
  }
}

TEST_P(SameBits, ForCopiesAmongSystemsThatPivotFailOrDifferInSize) {
  Generator generate(scalar);
  for (const Boundary boundary : both_boundaries) {
    for (const Sizes& sizes : {Sizes(19, 1), Sizes(4, 3)}) {
      const System A = generate.system(Kind::dominant, sizes, boundary);
      for (const System& stranger : {generate.system(Kind::zero_first_entry, sizes, boundary), System(sizes, boundary),
                                     generate.system(Kind::dominant, Sizes(7, sizes[0]), boundary),
                                     generate.system(Kind::dominant, {2, 5}, boundary)}) {
        expect_copies_agree(scalar, A, 37, 1, &stranger);
      }
    }
  }
}

TEST_P(SameBits, ForCopiesOfASystemThatGrows) {
  for (const Boundary boundary : both_boundaries) {
    for (const int n : {8, 15}) expect_copies_agree(scalar, placed(scalar, wilkinson(n), {n}, 0, boundary), 37, 1);
  }
}

/// Systems that divide by zero without pivots, that grow, that fail, and whose reciprocals have subnormal parts.
Batch delicate_batch(Scalar scalar, const Sizes& sizes, Boundary boundary) {
  const double huge = scalar.is_single ? 1e35 : 1e304;
  System large = Generator(scalar).system(Kind::dominant, sizes, boundary);
  large.for_each([&](int r, int c, Number& a) {
    a = scalar.round(huge * (r == c ? Number(1, 1e-5) : std::abs(r - c) == 1 ? -0.4 : 0));
  });
  Batch A{large, Generator(scalar).system(Kind::dominant, sizes, boundary)};
  if (sizes.size() > 16) return A;  // The others would keep it from being partitioned.
  A.push_back(placed(scalar, System({2}, {{0, 1}, {1, 0}}), sizes, 0, boundary));
  A.push_back(placed(scalar, wilkinson(std::min(2 * sizes[0], 20)), sizes, 0, boundary));
  A.emplace_back(sizes, boundary);
  A.push_back(times(scalar, A[1], std::nan("")));
  return A;
}

TEST_P(SameBits, InAnyFloatingPointEnvironment) {
  for (const Boundary boundary : both_boundaries) {
    for (const Sizes& sizes : {Sizes(2, 1), Sizes(35, 1), Sizes(18, 3), Sizes(2, 17), Sizes{2, 3, 1}}) {
      const Batch A = delicate_batch(scalar, sizes, boundary);
      Vectors b = Generator(scalar).vectors(count_unknowns(A));
      for (int r = 0; r < A[0].unknowns(); ++r) b(r, 0) = scalar.round(b(r, 0) * A[0](0, 0).real());
      const auto device = upload(scalar, A);
      for (const FactorOptions& options : all_options()) {
        SCOPED_TRACE(testing::Message() << Route{options} << ", " << sizes.size() << " block rows of " << sizes[0]);
        const auto expected = all_answers(*device, A, b, options);
        for (const Environment environment : all_environments) {
          std::vector<std::vector<Number>> answers;
          EXPECT_TRUE(leaves_as_it_was(environment, [&] { answers = all_answers(*device, A, b, options); }));
          EXPECT_TRUE(std::ranges::equal(answers, expected, same_bits)) << static_cast<int>(environment);
        }
      }
    }
  }
}

}  // namespace
}  // namespace trellis::test
