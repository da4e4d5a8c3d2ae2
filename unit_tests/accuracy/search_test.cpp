// Climbs towards the largest backward error among small systems that come back `ok`. TRELLIS_SEARCH_EFFORT multiplies
// the work, and --gtest_random_seed starts it elsewhere.

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "accuracy/routes.hpp"
#include "accuracy/sketch.hpp"
#include "support/oracle.hpp"

namespace trellis::test {
namespace {

struct Candidate {
  Sketch sketch;
  double error = 0;

  /// Each stroke must earn its place. An overflow leads nowhere.
  double fitness() const { return std::isinf(error) ? 0 : error * std::pow(0.96, sketch.strokes.size()); }
};

/// A population of one shape, which is solved as one batch on one route.
class Climb {
 public:
  Climb(Scalar scalar, const System& shape, const Route& route, Generator& generate)
      : scalar_(scalar),
        route_(route),
        generate_(generate),
        A_(std::clamp<std::size_t>(entries_in_a_batch / shape.values().size(), 12, 48), shape),
        device_(upload(scalar, A_)) {}

  Candidate run(int rounds) {
    std::vector<Candidate> parents(A_.size());
    for (int round = 0; round < rounds; ++round) {
      std::vector<Candidate> children = parents;
      for (std::size_t s = 0; s < children.size(); ++s) {
        // The less fit half start afresh in the first third of the rounds.
        if (round == 0 || (3 * round < rounds && 2 * s >= children.size())) {
          children[s].sketch = Sketch::start(scalar_, generate_, A_[0].unknowns());
          continue;
        }
        for (int moves = generate_.integer(1, 2); moves > 0; --moves)
          children[s].sketch.mutate(scalar_, generate_, A_[0].unknowns());
      }
      evaluate(children);
      for (std::size_t s = 0; s < parents.size(); ++s) {
        if (children[s].error > worst_.error) worst_ = children[s];
        // Rounding errors are noisy, so a child that is a little worse may be on the better slope.
        if (children[s].fitness() >= 0.8 * parents[s].fitness()) parents[s] = children[s];
      }
      std::ranges::stable_sort(parents, std::ranges::greater(), &Candidate::fitness);
      const auto replaced = std::ssize(parents) / 6;
      std::copy_n(parents.begin(), replaced, parents.end() - replaced);
    }
    return worst_;
  }

 private:
  static constexpr std::size_t entries_in_a_batch = 3000;

  void evaluate(std::vector<Candidate>& population) {
    Vectors b(count_unknowns(A_), 1);
    for (std::size_t s = 0; s < A_.size(); ++s) {
      Vectors vector = population[s].sketch.draw(scalar_, A_[s]);
      if (population[s].sketch.vector_is_x) {
        vector = product(scalar_, {route_.transpose == Transpose::none ? A_[s] : transposed(A_[s], route_.transpose)},
                         vector);
      }
      for (std::int64_t r = 0; r < vector.rows; ++r) {
        b.values[s * vector.rows + r] = std::isfinite(std::abs(vector(r, 0))) ? vector(r, 0) : 0;
      }
    }
    device_->assign(A_);
    const Solution solution = route_.solve(*device_, b);
    const std::vector<double> errors = bounded_errors(scalar_, A_, solution.x, b, route_);
    for (std::size_t s = 0; s < A_.size(); ++s) {
      // Only a one-shot solve can report that x overflowed.
      const bool counts = solution.outcomes[s].status == Status::ok && (route_.one_shot || std::isfinite(errors[s]));
      population[s].error = counts ? errors[s] : 0;
    }
  }

  Scalar scalar_;
  Route route_;
  Generator& generate_;
  Batch A_;
  std::unique_ptr<DeviceBatch> device_;
  Candidate worst_;
};

/// Long enough to be cut, or else a few small blocks, or fewer large ones. A third are ragged.
Sizes draw_sizes(Generator& generate, bool in_segments) {
  const int largest =
      in_segments ? generate.integer(1, 3) : std::array{1, 2, 4, 9, 16, 20, 28}.at(generate.integer(0, 6));
  Sizes sizes(in_segments ? generate.integer(17, 36) : generate.integer(largest > 4 ? 1 : 2, 1 + 24 / (3 + largest)),
              largest);
  if (generate.integer(0, 2) == 0) {
    for (int& n : sizes) n = generate.integer(1, largest);
  }
  return sizes;
}

/// In ε. It is the manual's smallest bound, 128 n, up to blocks of two, which a folded ring has at least. From there
/// it grows only as the root.
double stated_bound(const Sizes& sizes, Boundary boundary) {
  const double n = std::max(std::ranges::max(sizes), boundary == Boundary::periodic ? 2 : 1);
  return 128 * std::min(n, std::sqrt(2 * n));
}

TRELLIS_SCALAR_SUITE(Search);

TEST_P(Search, FindsNoAcceptedSystemAboveTheStatedBound) {
  const char* given = std::getenv("TRELLIS_SEARCH_EFFORT");
  const int effort = given != nullptr ? std::stoi(given) : 1;
  const int rounds = effort > 1 ? 100 : 24;
  Generator generate(scalar,
                     GTEST_FLAG_GET(random_seed) * 4 + (scalar.is_single ? 2 : 0) + (scalar.is_complex ? 1 : 0));
  double largest = 0;
  for (int pass = 0; pass < (effort + 3) / 4; ++pass) {
    for (const Route& route : all_routes()) {
      for (const Boundary boundary : both_boundaries) {
        const Sizes sizes = draw_sizes(generate, route.options.partitioning == Partitioning::always);
        const Candidate worst = Climb(scalar, System(sizes, boundary), route, generate).run(rounds);
        largest = std::max(largest, worst.error);
        EXPECT_LE(worst.error, stated_bound(sizes, boundary))
            << route << (boundary == Boundary::open ? ", open" : ", periodic") << ", sizes "
            << testing::PrintToString(sizes) << ", " << worst.sketch;
      }
    }
  }
  RecordProperty("largest_error", std::to_string(largest));
  EXPECT_GT(largest, 2) << "the search does not climb";
}

}  // namespace
}  // namespace trellis::test
