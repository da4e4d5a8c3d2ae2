#include <algorithm>
#include <ostream>
#include <span>
#include <sstream>
#include <utility>

#include <trellis/tridiagonal/report.hpp>

namespace trellis {
namespace {

bool has_failed(const Outcome& outcome) { return outcome.status != Status::ok; }

const char* complaint(const Outcome& outcome) {
  const Status status = outcome.status;
  if (status == Status::not_finite && outcome.block_row < 0) return " has a solution that is not finite";
  if (status == Status::negative_rate)
    return outcome.block_row < 0 ? " has a negative time step" : " has a negative population or a negative rate";
  if (status == Status::not_unique) return " has no unique steady state: a second closed class ends";
  if (status == Status::not_positive_definite) return " is not positive definite";
  if (status == Status::unstable) return " cannot be factored stably";
  return status == Status::singular ? " is singular" : " is not finite";
}

}  // namespace

const char* to_string(Status status) {
  if (status == Status::ok) return "ok";
  if (status == Status::negative_rate) return "negative_rate";
  if (status == Status::not_unique) return "not_unique";
  if (status == Status::unstable) return "unstable";
  if (status == Status::not_positive_definite) return "not_positive_definite";
  return status == Status::singular ? "singular" : "not_finite";
}

std::ostream& operator<<(std::ostream& out, Status status) { return out << to_string(status); }

Report::Report(std::string label, std::int64_t num_systems) : state_{std::move(label), num_systems} {}

Report::Report(std::string label, std::vector<Outcome> outcomes) {
  const auto owner = std::make_shared<const std::vector<Outcome>>(std::move(outcomes));
  *this = Report(std::move(label), std::ssize(*owner), {owner, owner->data()});
}

Report::Report(std::string label, std::int64_t num_systems, std::shared_ptr<const Outcome> outcomes)
    : state_{.label = std::move(label), .num_systems = num_systems, .outcomes = std::move(outcomes)} {
  for (const Outcome& outcome : std::span(state_.outcomes.get(), static_cast<std::size_t>(num_systems))) {
    state_.num_failed += has_failed(outcome) ? 1 : 0;
    state_.num_pivoted += outcome.pivoted ? 1 : 0;
    state_.num_nearly_singular += outcome.nearly_singular ? 1 : 0;
  }
}

Outcome Report::operator[](std::int64_t system) const {
  if (system < 0 || system >= state_.num_systems) {
    throw std::out_of_range("trellis::Report: asked for system " + std::to_string(system) + ", but \"" + state_.label +
                            "\" has " + std::to_string(state_.num_systems));
  }
  return state_.outcomes ? state_.outcomes.get()[system] : Outcome{};
}

void Report::throw_if_failed() const {
  if (ok() || !state_.outcomes) return;
  const Outcome* const all = state_.outcomes.get();
  const Outcome* const first = std::find_if(all, all + state_.num_systems, has_failed);
  std::ostringstream text;
  text << "trellis: " << state_.num_failed << " of " << state_.num_systems << " systems of \"" << state_.label
       << "\" failed; system " << first - all << complaint(*first);
  if (first->block_row >= 0) text << " at block row " << first->block_row << ", row " << first->row;
  throw SolveError(text.str());
}

}  // namespace trellis
