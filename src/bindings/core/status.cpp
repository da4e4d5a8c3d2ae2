// From exceptions and reports to statuses and messages.

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <new>
#include <string>
#include <string_view>

#include "bindings/core/entry.hpp"

namespace trellis::detail::bindings {
namespace {

// It needs no allocation, so it can tell of one that failed, and no destructor, so it serves during exit.
thread_local std::array<char, 1024> message{};

/// The C++ call in front of a message means nothing to this caller, whose arrays have no labels either.
int fail(const Call& call, int status, std::string_view text) {
  if (const auto colon = text.find(": "); text.starts_with("trellis::") && colon != std::string_view::npos)
    text.remove_prefix(colon + 2);
  const bool is_named = text.starts_with(call.name);
  std::snprintf(message.data(), message.size(), "%s%s%s%.*s", is_named ? "" : call.name, is_named ? "" : ": ",
                text.starts_with("\"\"") ? "the matrix " : "", static_cast<int>(text.size()), text.data());
  for (const char* const label : {" of \"\"", " \"\""}) {
    const std::size_t length = std::strlen(label);
    while (char* const found = std::strstr(message.data(), label))
      std::memmove(found, found + length, std::strlen(found + length) + 1);
  }
  return status;
}

const char* complaint(const Outcome& outcome) {
  if (outcome.status == Status::singular) return "is singular";
  if (outcome.status == Status::negative_rate)
    return outcome.block_row < 0 ? "has a negative time step" : "has a negative rate or population";
  if (outcome.status == Status::not_positive_definite) return "is not positive definite";
  if (outcome.status == Status::unstable) return "cannot be factored stably";
  return outcome.block_row < 0 ? "has a solution that is not finite" : "is not finite";
}

}  // namespace

const char* last_error() { return message.data(); }

int status_of_exception(const Call& call) noexcept {
  try {
    throw;
  } catch (const Unavailable& error) {
    return fail(call, TRELLIS_UNAVAILABLE, error.what());
  } catch (const std::invalid_argument& error) {
    return fail(call, TRELLIS_INVALID_ARGUMENT, error.what());
  } catch (const std::bad_alloc&) {
    return fail(call, TRELLIS_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    // Kokkos has no type for it.
    const bool lacks_memory = std::strstr(error.what(), "failed to allocate") != nullptr;
    return fail(call, lacks_memory ? TRELLIS_OUT_OF_MEMORY : TRELLIS_ERROR, error.what());
  } catch (...) {
    return fail(call, TRELLIS_ERROR, "an exception of unknown type");
  }
}

int status_of(Status status) {
  if (status == Status::ok) return TRELLIS_OK;
  if (status == Status::singular) return TRELLIS_SINGULAR;
  if (status == Status::negative_rate) return TRELLIS_NEGATIVE;
  if (status == Status::not_positive_definite) return TRELLIS_NOT_POSITIVE_DEFINITE;
  return status == Status::unstable ? TRELLIS_UNSTABLE : TRELLIS_NOT_FINITE;
}

int status_of(const Call& call, const Report& report, trellis_outcomes* outcomes) {
  if (outcomes != nullptr) {
    outcomes->num_failed = report.num_failed();
    outcomes->num_pivoted = report.num_pivoted();
    outcomes->num_nearly_singular = report.num_nearly_singular();
    const auto fill = [&](auto* array, const auto& entry) {
      for (std::int64_t s = 0; array != nullptr && s < report.num_systems(); ++s) array[s] = entry(report[s]);
    };
    fill(outcomes->status, [](const Outcome& one) { return status_of(one.status); });
    fill(outcomes->block_row, [](const Outcome& one) { return one.block_row; });
    fill(outcomes->row, [](const Outcome& one) { return one.row; });
    fill(outcomes->pivoted, [](const Outcome& one) { return one.pivoted ? 1 : 0; });
    fill(outcomes->nearly_singular, [](const Outcome& one) { return one.nearly_singular ? 1 : 0; });
  }
  if (report.ok()) return TRELLIS_OK;
  std::int64_t s = 0;
  while (report[s].status == Status::ok) ++s;
  const Outcome first = report[s];
  const int base = call.first_index;
  const std::string place =
      first.block_row < 0 ? "" : concatenate(" at block row ", first.block_row + base, ", row ", first.row + base);
  return fail(call, status_of(first.status),
              concatenate(report.num_failed(), " of ", report.num_systems(), " systems failed; system ", s + base, ' ',
                          complaint(first), place));
}

}  // namespace trellis::detail::bindings
