#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <stdexcept>
#include <string>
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

  /// Moving copies, so that the original stays whole.
  Report(const Report&) = default;
  Report& operator=(const Report&) = default;

  bool ok() const { return num_failed_ == 0; }
  std::int64_t num_systems() const { return num_systems_; }
  std::int64_t num_failed() const { return num_failed_; }
  std::int64_t num_pivoted() const { return num_pivoted_; }

  /// Those that are `ok`, but whose outcome says `nearly_singular`.
  std::int64_t num_nearly_singular() const { return num_nearly_singular_; }

  /// Throws std::out_of_range if there is no such system.
  Outcome operator[](std::int64_t system) const;

  /// Throws SolveError, naming the matrix and the first system that failed, unless ok().
  void throw_if_failed() const;

 private:
  std::string label_;
  std::int64_t num_systems_ = 0;
  std::int64_t num_failed_ = 0;
  std::int64_t num_pivoted_ = 0;
  std::int64_t num_nearly_singular_ = 0;
  std::shared_ptr<const std::vector<Outcome>> outcomes_;  // null when all are the default
};

}  // namespace trellis
