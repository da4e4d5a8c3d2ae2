#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <trellis/tridiagonal/outcome.hpp>

namespace trellis {

/// The name of the value, such as "not_finite".
const char* to_string(Status status);
std::ostream& operator<<(std::ostream& out, Status status);

/// Thrown by Report::throw_if_failed.
class SolveError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The outcome of every system of a batch, on the host and in the caller's order. Copies are cheap, and a later
/// refactor does not change them.
class Report {
 public:
  Report() = default;

  /// Every system of the matrix `label` succeeded without pivoting.
  Report(std::string label, std::int64_t num_systems);
  Report(std::string label, std::vector<Outcome> outcomes);
  /// Shares an array of outcomes, which must not change.
  Report(std::string label, std::int64_t num_systems, std::shared_ptr<const Outcome> outcomes);

  Report(const Report&) = default;
  Report& operator=(const Report&) = default;

  /// Moving leaves a report of no systems.
  Report(Report&& other) noexcept : state_(std::exchange(other.state_, {})) {}
  Report& operator=(Report&& other) noexcept {
    state_ = std::exchange(other.state_, {});
    return *this;
  }

  bool ok() const { return state_.num_failed == 0; }
  std::int64_t num_systems() const { return state_.num_systems; }
  std::int64_t num_failed() const { return state_.num_failed; }
  std::int64_t num_pivoted() const { return state_.num_pivoted; }

  /// Those that are `ok`, but whose outcome says `nearly_singular`.
  std::int64_t num_nearly_singular() const { return state_.num_nearly_singular; }

  /// Throws std::out_of_range if there is no such system.
  Outcome operator[](std::int64_t system) const;

  /// Throws SolveError, naming the matrix and the first system that failed, unless ok().
  void throw_if_failed() const;

 private:
  struct State {
    std::string label;
    std::int64_t num_systems = 0;
    std::int64_t num_failed = 0;
    std::int64_t num_pivoted = 0;
    std::int64_t num_nearly_singular = 0;
    std::shared_ptr<const Outcome> outcomes = nullptr;  // an array; null when all are the default
  };

  State state_;
};

}  // namespace trellis
