// The choice of back end, what a factorization says of it, and the tuned kernels against the portable ones.

#include <cstdlib>
#include <optional>

#include "support/generators.hpp"
#include "support/messages.hpp"
#include "support/paths.hpp"

namespace trellis::test {
namespace {

/// "cpu", "gpu" or "portable": what this build has for the default execution space.
const std::string tuned = TRELLIS_DEFAULT_BACKEND;

/// Sets TRELLIS_BACKEND while it lives.
class WithBackend {
 public:
  explicit WithBackend(const char* value) {
    if (const char* old = std::getenv(name)) old_ = old;
    setenv(name, value, 1);
  }
  WithBackend(const WithBackend&) = delete;
  WithBackend& operator=(const WithBackend&) = delete;
  ~WithBackend() { old_ ? setenv(name, old_->c_str(), 1) : unsetenv(name); }

 private:
  static constexpr const char* name = "TRELLIS_BACKEND";
  std::optional<std::string> old_;
};

std::string description(const char* backend, const Batch& A, const FactorOptions& options = {}, Scalar scalar = {}) {
  const WithBackend setting(backend);
  const auto device = upload(scalar, A);
  device->factor(options);
  return device->describe();
}

TEST(Backends, TheEnvironmentForcesThePortableOne) {
  const Batch A = Generator({}).batch(Kind::zero_first_entry, uniform_sizes(3, 4, 5));
  for (const char* word : {"portable", "Portable"}) {
    const std::string text = description(word, A);
    EXPECT_TRUE(mentions(text, {"3 systems without pivots:\n  portable", "again with pivots", "TRELLIS_BACKEND"}));
    EXPECT_FALSE(mentions(text, {"cpu "}) || mentions(text, {"gpu "})) << text;
  }
  for (const char* word : {"", "auto"}) EXPECT_TRUE(mentions(description(word, A), {"pivots:\n  " + tuned}));
}

TEST(Backends, AnUnknownOneIsRefusedByName) {
  const Batch A{model_system(2, 3)};
  EXPECT_TRUE(throws([&] { description("protable", A); }, {"TRELLIS_BACKEND", "\"protable\"", "\"portable\""}));
}

TEST(Backends, DescriptionSaysWhyKernelsWerePassedOver) {
  Generator generate({});
  const auto of = [&](const std::vector<Sizes>& sizes) {
    return description("auto", generate.batch(Kind::dominant, sizes));
  };
  if (tuned == "portable") {
    EXPECT_TRUE(mentions(of({{3, 3}}), {"this build has none"}));
    return;
  }
  EXPECT_TRUE(mentions(of({{3, 3}}), {"1 system without pivots:\n  " + tuned + " lanes"}));
  EXPECT_TRUE(mentions(of({{3, 4}}), {"not " + tuned + " lanes: the blocks differ in size"}));
  EXPECT_TRUE(mentions(of({{17, 17}}), {"not " + tuned + " lanes: the blocks are too large"}));
  // The two lanes that SSE2 has for doubles cannot more than double the factors.
  constexpr Scalar single{.is_single = true};
  const Batch one_long = Generator(single).batch(Kind::dominant, {Sizes(30000, 3)});
  EXPECT_TRUE(mentions(description("auto", one_long, {.partitioning = Partitioning::never}, single),
                       {"not " + tuned + " lanes: padding"}));
}

TEST(Backends, ACardThatIsTooSmallGetsThePortableOne) {
  const char* const card = std::getenv("TRELLIS_TEST_CARD");
  if (tuned != "gpu" || card == nullptr || std::string(card) != "tiny") GTEST_SKIP() << "TRELLIS_TEST_CARD is not tiny";
  for (const int size : {3, 40, 130}) {
    const Batch A = Generator({}).batch(Kind::random, uniform_sizes(3, 4, size));
    const Vectors b = Generator({}).vectors(count_unknowns(A));
    EXPECT_TRUE(mentions(description("auto", A), {"pivots:\n  portable", "shared memory"}));
    EXPECT_TRUE(solved({}, A, b, solve({}, A, b, {})));
  }
}

TEST(Backends, DescriptionNamesTheVectorsOfThisProcessor) {
  const char* const vectors = std::getenv("TRELLIS_TEST_VECTORS");
  if (vectors == nullptr) GTEST_SKIP() << "TRELLIS_TEST_VECTORS does not say what this processor has";
  for (const int size : {3, 17}) {
    EXPECT_TRUE(mentions(description("auto", {model_system(size, 2)}), {std::string(" ") + vectors + " "}));
  }
}

TEST(Backends, DescriptionNamesEveryMethod) {
  Generator generate({});
  const Batch open = generate.batch(Kind::dominant, uniform_sizes(1, 100, 2));
  const Batch rings = generate.batch(Kind::dominant, uniform_sizes(2, 5, 2), Boundary::periodic);
  EXPECT_TRUE(mentions(description("auto", open, {.equilibrate = true, .partitioning = Partitioning::always}),
                       {"equilibrated", "\n  partitioned", "segments", "separators", tuned}));
  EXPECT_TRUE(mentions(description("auto", open, {.pivoting = Pivoting::always}), {"without a first attempt"}));
  EXPECT_TRUE(mentions(description("auto", rings), {"periodic, reduced", tuned}));
  EXPECT_TRUE(mentions(description("auto", rings, {.pivoting = Pivoting::always}), {"periodic, folded", tuned}));
  EXPECT_EQ(upload({}, open)->describe(), "no factors\n");
}

TRELLIS_SCALAR_SUITE(KernelsAgainstPortable);

TEST_P(KernelsAgainstPortable, ReachTheSameVerdictsAndAnswers) {
  Generator generate(scalar);
  std::vector<std::vector<Sizes>> shapes{generate.ragged_sizes(20, 6, 0, 20), {{50, 3, 70}, {130, 20}, {9, 41}}};
  for (const int n : {1, 3, 8, 16, 33}) shapes.push_back(generate.lines(12, 6, n));
  for (const std::vector<Sizes>& sizes : shapes) {
    Batch A = generate.batch(Kind::dominant, sizes);
    // Rows that have changed places need pivots, and leave the condition as it was.
    for (std::size_t s = 0; s < A.size(); s += 2) {
      if (A[s].sizes().empty() || A[s].sizes()[0] < 2) continue;
      A[s](1, 0) = 0;
      for (int c = 0; c < A[s].end_column(0); ++c) std::swap(A[s](0, c), A[s](1, c));
    }
    const Vectors b = generate.vectors(count_unknowns(A), 5);
    const auto reference = upload(scalar, A);
    const auto candidate = upload(scalar, A);
    const auto factor_on = [](const char* backend, DeviceBatch& device) {
      const WithBackend setting(backend);
      return device.factor();
    };
    const Outcomes expected = factor_on("portable", *reference);
    const Outcomes found = factor_on("auto", *candidate);
    const auto expected_determinants = reference->log_determinants();
    const auto determinants = candidate->log_determinants();
    for (std::size_t s = 0; s < A.size(); ++s) {
      EXPECT_EQ(std::pair(found[s].status, found[s].pivoted), std::pair(expected[s].status, expected[s].pivoted));
      EXPECT_NEAR(determinants[s].log_abs, expected_determinants[s].log_abs, 64 * epsilon * (A[s].unknowns() + 1));
      EXPECT_LE(std::abs(determinants[s].sign - expected_determinants[s].sign), 256 * epsilon);
    }
    for (const Transpose transpose : {Transpose::none, Transpose::conjugate}) {
      const Vectors x = candidate->solve(b, {}, transpose);
      const Vectors y = reference->solve(b, {}, transpose);
      double difference = 0;
      double size = 0;
      for (std::size_t k = 0; k < x.values.size(); ++k) {
        if (!(std::abs(x.values[k] - y.values[k]) <= difference)) difference = std::abs(x.values[k] - y.values[k]);
        size = std::max(size, std::abs(y.values[k]));
      }
      EXPECT_LE(difference, rounding_level * epsilon * size) << testing::PrintToString(sizes[0]);
    }
  }
}

}  // namespace
}  // namespace trellis::test
