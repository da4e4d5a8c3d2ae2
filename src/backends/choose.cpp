#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <string_view>

#include <trellis/detail/error.hpp>

#include "backends/backend.hpp"
#include "backends/cpu/families.hpp"
#include "backends/gpu/families.hpp"
#include "backends/portable/kernels.hpp"
#include "numerics/narrow.hpp"

namespace trellis::detail {
namespace {

/// The tuned families for the instance, which come before the portable one.
template <class T>
Backend<T> tuned([[maybe_unused]] const Instance& on) {
#ifdef TRELLIS_HAS_GPU_BACKEND
  if (on.is_device()) return gpu::families<T>();
#endif
#ifdef TRELLIS_HAS_CPU_BACKEND
  if (!on.is_device()) return cpu::widest_families<T>();
#endif
  return {};
}

bool is_portable_forced() {
  const char* const setting = std::getenv("TRELLIS_BACKEND");
  const auto is = [&](std::string_view word) {
    return std::ranges::equal(std::string_view(setting), word, {}, [](unsigned char c) { return std::tolower(c); });
  };
  if (setting == nullptr || is("") || is("auto")) return false;
  if (is("portable")) return true;
  throw_invalid_argument("trellis", "TRELLIS_BACKEND is \"", setting, "\"; it must be \"auto\" or \"portable\"");
}

}  // namespace

template <class T>
Choice<T> choose_kernels(const Instance& on, const Request& request, const Planner* planner) {
  Choice<T> choice;
  auto refusal = choice.passed_over.begin();
  const bool forced = is_portable_forced();
  if (forced) {
    *refusal = {"the tuned kernels", "TRELLIS_BACKEND is portable"};
  } else if (tuned<T>(on).empty()) {
    *refusal = {"the tuned kernels", "this build has none for the execution space"};
  }
  for (const Kernels<T>* family : forced ? Backend<T>() : tuned<T>(on)) {
    const char* reason = family->declines(on, request);
    if (reason == nullptr && planner != nullptr && planner->is_wasteful(on, family->packing(request))) {
      reason = "padding its packs to their longest system would more than double the factors";
    }
    if (reason == nullptr) return {family, family->packing(request), choice.passed_over};
    *refusal++ = {family->name(), reason};
  }
  choice.kernels = &portable::family<T>();
  return choice;
}

template <class T>
std::string Choice<T>::describe() const {
  std::string text = concatenate(kernels->name(), ": ", kernels->purpose(), '\n');
  for (const Refusal& refusal : passed_over) {
    if (refusal.name != nullptr) text += concatenate("  not ", refusal.name, ": ", refusal.reason, '\n');
  }
  return text;
}

template <class T>
std::int64_t solve_scratch(const Instance& on, int largest_block, std::int64_t columns) {
  std::int64_t most = portable::family<T>().solve_scratch(on, largest_block, columns);
  for (const Kernels<T>* family : tuned<T>(on))
    most = std::max(most, family->solve_scratch(on, largest_block, columns));
  if constexpr (can_narrow<T>) most = std::max(most, (solve_scratch<Narrow<T>>(on, largest_block, columns) + 1) / 2);
  return most;
}

TRELLIS_INSTANTIATE(struct Choice)
TRELLIS_INSTANTIATE_FUNCTION(choose_kernels)
TRELLIS_INSTANTIATE_FUNCTION(solve_scratch)

}  // namespace trellis::detail
