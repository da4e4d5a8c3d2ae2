// The entries of the inverse in the pattern of the matrix, from factors of every format and order.

#include <cmath>
#include <limits>

#include "operations/checks.hpp"

namespace trellis::test {
namespace {

/// The only size above 64 at which a uniform batch is inverted densely, which takes long. Ragged ones have them all.
constexpr int costly_size = 129;

class SelectedInverse : public OperationTest {
 protected:
  /// Exactly the systems that begin with a zero must pivot, so that no path hides behind another.
  std::unique_ptr<DeviceArrows> expect_inverse(const Arrows& A, const FactorOptions& options = {},
                                               Storage storage = Storage::left) const {
    auto device = upload(scalar, A, storage);
    const Outcomes outcomes = device->factor(options);
    EXPECT_TRUE(succeeded(outcomes));
    for (std::size_t s = 0; s < A.size(); ++s)
      EXPECT_EQ(outcomes[s].pivoted, A[s].unknowns() > 0 && A[s](0, 0) == Number()) << "system " << s;
    EXPECT_TRUE(Truth(scalar, A).has_inverse(device->selected_inverse()));
    return device;
  }

  /// Of definite matrices, by Cholesky and by LU. With an `order`, which names that of LU, both are partitioned.
  void expect_both_inverses(const Arrows& A, const FactorOptions& options = {}, const char* order = nullptr) const {
    const Truth truth(scalar, A);
    const auto half = upload(scalar, with_nan_where_cholesky_does_not_read(A), Storage::half_left);
    EXPECT_TRUE(succeeded(half->cholesky(options)));
    const Arrows G = half->selected_inverse();
    EXPECT_TRUE(truth.has_inverse(G)) << "after Cholesky";
    EXPECT_TRUE(is_exactly_hermitian(G));
    const auto whole = upload(scalar, A);
    whole->factor(options);
    EXPECT_TRUE(truth.has_inverse(whole->selected_inverse())) << "after LU";
    if (order == nullptr) return;
    EXPECT_TRUE(half->is_partitioned());
    EXPECT_TRUE(says(*whole, order));
  }

  Arrows chains(Form form, const std::vector<Sizes>& sizes) {
    Arrows A;
    for (const Sizes& one : sizes) A.push_back(make.chain(form, one));
    return A;
  }

  /// Wilkinson's matrix of 12 rows from row `first` on, where partial pivoting nearly doubles a column in each step.
  Arrow growing(const Sizes& sizes, int first) {
    constexpr int n = 12;
    Arrow A = make.dense(Form::dominant, sizes);
    A.for_each([&](int r, int c) {
      const bool is_inside = std::min(r, c) >= first && std::max(r, c) < first + n;
      const double wilkinson = r == c || c == first + n - 1 ? 1 : c < r ? -0.95 : 0;
      A(r, c) = scalar.round(is_inside ? wilkinson : r == c ? 1 : A(r, c) / 8.0);
    });
    return A;
  }

  std::vector<std::vector<Sizes>> long_shapes() {
    return {uniform_sizes(2, 17, 2), uniform_sizes(2, 32, 1),  uniform_sizes(2, 49, 3),
            uniform_sizes(1, 34, 9), uniform_sizes(1, 560, 1), {make.long_ragged(50, 0, 4), {}, {3}, Sizes(18, 2)}};
  }
};

INSTANTIATE_TEST_SUITE_P(, SelectedInverse, testing::ValuesIn(all_scalars), testing::PrintToStringParamName());

TEST_P(SelectedInverse, FollowsLuWithoutPivotsAtEveryBlockSize) {
  for (const int n : block_sizes) {
    const auto [uniform, ragged] = make.shapes(n);
    if (n <= 64) expect_inverse(make.batch(Form::dominant, uniform));
    expect_inverse(make.batch(Form::dominant, ragged));
  }
}

TEST_P(SelectedInverse, FollowsLuWithPivotsAtEveryBlockSize) {
  for (const int n : block_sizes) {
    auto [uniform, ragged] = make.shapes(n);
    for (Sizes& sizes : ragged) sizes.push_back(1);
    if (n <= 64 || n == costly_size) expect_inverse(make.batch(Form::shuffled, uniform));
    expect_inverse(make.batch(Form::shuffled, ragged));
  }
}

TEST_P(SelectedInverse, FollowsCholeskyAtEveryBlockSizeAndIsExactlyHermitian) {
  for (const int n : block_sizes) {
    const auto [uniform, ragged] = make.shapes(n);
    if (n <= 64 || n == costly_size) expect_both_inverses(make.batch(Form::definite, uniform));
    expect_both_inverses(make.batch(Form::definite, ragged));
  }
}

TEST_P(SelectedInverse, FollowsRowExchangesOfRandomMatrices) {
  for (const auto& sizes : {uniform_sizes(19, 6, 1), uniform_sizes(9, 5, 4), make.generate.ragged_sizes(20, 7, 1, 7)}) {
    Arrows A;
    for (const Sizes& one : sizes) A.emplace_back(make.generate.system(Kind::random, one));
    const Truth truth(scalar, A);
    const auto device = upload(scalar, A);
    for (const Pivoting pivoting : {Pivoting::when_needed, Pivoting::always}) {
      EXPECT_GT(count_pivoted(device->factor({pivoting})), 0);
      EXPECT_TRUE(truth.has_inverse(device->selected_inverse()));
    }
  }
}

TEST_P(SelectedInverse, TakesLinesOfUnlikeLengthsOfWhichSomePivot) {
  for (const int n : {1, 2, 4, 7, 12, 20}) {
    Arrows A;
    for (const Sizes& sizes : make.generate.lines(n <= 4 ? 70 : n <= 7 ? 20 : 6, 6, n))
      A.push_back(make.dense(A.size() % 4 == 1 ? Form::shuffled : Form::dominant, sizes));
    const auto device = expect_inverse(A);
    expect_solution(*device, A);
  }
}

TEST_P(SelectedInverse, TakesEmptyBlocksAndSystems) {
  for (const auto& sizes : degenerate_shapes()) {
    SCOPED_TRACE(testing::PrintToString(sizes));
    expect_both_inverses(make.batch(Form::definite, sizes));
    expect_inverse(make.batch(Form::shuffled, sizes));
  }
}

TEST_P(SelectedInverse, IsWrittenToAnyStorageAndToTheMatrixItself) {
  for (const auto& sizes :
       {uniform_sizes(35, 3, 2), uniform_sizes(2, 2, 19), uniform_sizes(2, 35, 2), {{4, 9, 1}, {43, 6}}}) {
    for (const Form form : {Form::dominant, Form::shuffled, Form::definite}) {
      const Arrows A = make.batch(form, sizes);
      const Truth truth(scalar, A);
      for (const Storage storage : {Storage::left, Storage::right, Storage::wrapped, Storage::interleaved}) {
        if (storage == Storage::interleaved && sizes[0] != sizes[1]) continue;
        SCOPED_TRACE(testing::Message() << "form " << static_cast<int>(form) << ", storage "
                                        << static_cast<int>(storage));
        const auto device = upload(scalar, A, storage);
        form == Form::definite ? device->cholesky(in_segments) : device->factor(in_segments);
        EXPECT_TRUE(truth.has_inverse(device->selected_inverse()));
        EXPECT_TRUE(same_bits(device->download(), A));
        EXPECT_TRUE(truth.has_inverse(device->selected_inverse_in_place()));
        expect_solution(*device, A);
      }
    }
  }
}

TEST_P(SelectedInverse, IsNanForAFailedSystemAndRightForItsNeighbours) {
  for (const auto& sizes :
       {uniform_sizes(19, 3, 3), uniform_sizes(4, 2, 20), uniform_sizes(4, 40, 2), {{2, 3}, {45, 2}, {1}, {4, 4, 4}}}) {
    Arrows A = make.batch(Form::definite, sizes);
    A[1].for_each([&](int r, int c) { A[1](r, c) *= r == 4 || c == 4 ? 0 : 1; });
    A[3](4, 3) = std::numeric_limits<double>::quiet_NaN();
    const Truth truth(scalar, A, {1, 3});
    const auto device = upload(scalar, A);
    for (const FactorOptions& options : {FactorOptions(), in_segments, FactorOptions{.equilibrate = true}}) {
      EXPECT_TRUE(succeeded(device->factor(options), {1, 3}));
      EXPECT_TRUE(truth.has_inverse(device->selected_inverse())) << "after LU";
      EXPECT_TRUE(succeeded(device->cholesky(options), {1, 3}));
      EXPECT_TRUE(truth.has_inverse(device->selected_inverse())) << "after Cholesky";
    }
  }
}

TEST_P(SelectedInverse, FollowsReflections) {
  const Arrows A{growing({12}, 0),        growing({3, 12, 0, 2}, 3),
                 growing(Sizes(4, 6), 6), growing({2, 5, 7, 3, 4}, 2),
                 growing({4, 45, 3}, 20), make.dense(Form::shuffled, {3, 4, 2})};
  for (const Arrows& some : {A, Arrows(3, A[2])}) {
    const auto device = upload(scalar, some);
    EXPECT_TRUE(succeeded(device->factor({Pivoting::always})));
    EXPECT_TRUE(says(*device, "on which pivoting grew"));
    const Truth truth(scalar, some);
    EXPECT_TRUE(truth.has_inverse(device->selected_inverse()));
    device->factor();
    EXPECT_TRUE(truth.has_inverse(device->selected_inverse()));
  }
}

TEST_P(SelectedInverse, FollowsSubsetsThatChangeWhichSystemsPivot) {
  for (const auto& sizes :
       {uniform_sizes(19, 3, 4), make.generate.ragged_sizes(7, 3, 2, 20), uniform_sizes(4, 35, 2)}) {
    Arrows A = make.batch(Form::dominant, sizes);
    A[1] = make.dense(Form::shuffled, sizes[1]);
    const auto device = upload(scalar, A);
    device->factor(in_segments);
    for (const auto& [first, form] : {std::pair{0, Form::shuffled}, {1, Form::dominant}, {0, Form::dominant}}) {
      Arrows given = make.batch(form, sizes);
      std::vector<int> active(A.size());
      for (std::size_t s = first; s < A.size(); s += 3) {
        active[s] = 1;
        A[s] = given[s];
      }
      device->assign(given);
      EXPECT_TRUE(succeeded(device->refactor(active)));
      EXPECT_TRUE(Truth(scalar, A).has_inverse(device->selected_inverse()));
    }
  }
}

TEST_P(SelectedInverse, IsThatOfTheMatrixAsGivenAfterEquilibration) {
  for (const Form form : {Form::dominant, Form::shuffled}) {
    for (const Sizes& sizes : {Sizes(4, 3), Sizes{5, 0, 20, 2}, Sizes(40, 2)}) {
      const Arrows plain = make.batch(form, {sizes, sizes});
      const auto of_row = [](int r) { return std::ldexp(1.0, 7 * r % 41 - 20); };
      const auto of_column = [](int c) { return std::ldexp(1.0, c % 3); };
      Arrows A = plain;
      for (Arrow& system : A) system.for_each([&](int r, int c) { system(r, c) *= of_row(r) * of_column(c); });
      const auto device = upload(scalar, A);
      EXPECT_TRUE(succeeded(device->factor({.equilibrate = true, .partitioning = Partitioning::always})));
      Arrows G = device->selected_inverse();
      for (Arrow& system : G) system.for_each([&](int r, int c) { system(r, c) *= of_column(r) * of_row(c); });
      EXPECT_TRUE(Truth(scalar, plain).has_inverse(G));
    }
  }
}

TEST_P(SelectedInverse, FollowsSegments) {
  for (const auto& sizes : long_shapes()) {
    EXPECT_TRUE(expect_inverse(chains(Form::dominant, sizes), in_segments)->is_partitioned());
    expect_both_inverses(chains(Form::definite, sizes), in_segments, "partitioned");
  }
}

TEST_P(SelectedInverse, FollowsTheTreeOfReflections) {
  for (const auto& sizes : long_shapes()) {
    Arrows A = chains(Form::shuffled, sizes);
    A.push_back(make.chain(Form::dominant, Sizes(20, 2)));
    EXPECT_TRUE(says(*expect_inverse(A, in_segments), "in a tree"));
  }
}

TEST_P(SelectedInverse, FollowsEliminationFromBothEnds) {
  const char* const order = host_threads() > 1 ? "from both ends" : nullptr;
  expect_both_inverses({make.chain(Form::definite, Sizes(17, 24))}, {}, order);
  Sizes ragged = make.long_ragged(18, 0, 6);
  ragged[8] = 60;
  ragged[9] = 35;
  const auto device = expect_inverse({make.chain(Form::dominant, ragged)});
  EXPECT_TRUE(order == nullptr || says(*device, order)) << device->describe();
}

// These are too long for a dense inverse.
TEST_P(SelectedInverse, OfVeryLongSystemsIsTheSameInEveryOrder) {
  for (const Sizes& sizes : {Sizes(9000, 1), Sizes(600, 7), make.long_ragged(800, 0, 9)}) {
    for (const Form form : {Form::dominant, Form::shuffled, Form::definite}) {
      SCOPED_TRACE(testing::Message() << sizes.size() << " block rows of form " << static_cast<int>(form));
      const auto device = upload(scalar, Arrows{make.chain(form, sizes)});
      device->factor(in_natural_order);
      const Arrow expected = device->selected_inverse()[0];
      for (const FactorOptions& options : {FactorOptions(), in_segments}) {
        EXPECT_TRUE(succeeded(form == Form::definite ? device->cholesky(options) : device->factor(options)));
        const Arrows G = device->selected_inverse();
        EXPECT_TRUE(near(G[0], expected, 512 * epsilon));  // The condition numbers are about 200.
        EXPECT_TRUE(form != Form::definite || is_exactly_hermitian(G));
      }
    }
  }
}

}  // namespace
}  // namespace trellis::test
