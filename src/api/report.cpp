#include <algorithm>
#include <ostream>
#include <sstream>
#include <utility>

#include <trellis/tridiagonal/report.hpp>

namespace trellis {
namespace {

bool has_failed(const Outcome& outcome) { return outcome.status != Status::ok; }

const char* complaint(const Outcome& outcome) {
  const Status status = outcome.status;
  if (status == Status::not_finite && outcome.block_row < 0) return " has a solution that is not finite";
  if (status == Status::negative_rate) return " has a negative rate";
  if (status == Status::not_unique) return " has no unique steady state: a second closed class ends";
  if (status == Status::unstable) return " cannot be factored stably";
  return status == Status::singular ? " is singular" : " is not finite";
}

}  // namespace

const char* to_string(Status status) {
  if (status == Status::ok) return "ok";
  if (status == Status::negative_rate) return "negative_rate";
  if (status == Status::not_unique) return "not_unique";
  if (status == Status::unstable) return "unstable";
  return status == Status::singular ? "singular" : "not_finite";
}

std::ostream& operator<<(std::ostream& out, Status status) { return out << to_string(status); }

Report::Report(std::string label, std::int64_t num_systems) : label_(std::move(label)), num_systems_(num_systems) {}

Report::Report(std::string label, std::vector<Outcome> outcomes)
    : label_(std::move(label)),
      num_systems_(std::ssize(outcomes)),
      num_failed_(std::count_if(outcomes.begin(), outcomes.end(), has_failed)),
      num_pivoted_(std::ranges::count(outcomes, true, &Outcome::pivoted)),
      num_nearly_singular_(std::ranges::count(outcomes, true, &Outcome::nearly_singular)),
      outcomes_(std::make_shared<const std::vector<Outcome>>(std::move(outcomes))) {}

Outcome Report::operator[](std::int64_t system) const {
  if (system < 0 || system >= num_systems_) {
    throw std::out_of_range("trellis::Report: asked for system " + std::to_string(system) + ", but \"" + label_ +
                            "\" has " + std::to_string(num_systems_));
  }
  return outcomes_ ? (*outcomes_)[static_cast<std::size_t>(system)] : Outcome{};
}

void Report::throw_if_failed() const {
  if (ok() || !outcomes_) return;
  const auto first = std::find_if(outcomes_->begin(), outcomes_->end(), has_failed);
  std::ostringstream text;
  text << "trellis: " << num_failed_ << " of " << num_systems_ << " systems of \"" << label_ << "\" failed; system "
       << first - outcomes_->begin() << complaint(*first);
  if (first->block_row >= 0) text << " at block row " << first->block_row << ", row " << first->row;
  throw SolveError(text.str());
}

}  // namespace trellis
