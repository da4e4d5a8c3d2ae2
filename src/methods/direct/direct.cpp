#include "methods/direct/direct.hpp"

#include <algorithm>
#include <utility>

#include <trellis/detail/error.hpp>

#include "backends/recurrences.hpp"
#include "methods/overflow.hpp"
#include "runtime/memory.hpp"
#include "runtime/side_by_side.hpp"
#include "runtime/summarize.hpp"

namespace trellis::detail {
namespace {

constexpr const char* factors_label = "trellis::Factorization::factors";

/// Systems that pivoted last time pivot beside the attempt while they are at most one in so many.
constexpr std::int64_t few_systems = 16;

struct Rejections {
  std::int64_t active = 0;
  std::int64_t without_place = 0;  ///< Of the active ones, in the fallback.
  std::int64_t inactive = 0;

  TRELLIS_INLINE void join(const Rejections& other) {
    active += other.active;
    without_place += other.without_place;
    inactive += other.inactive;
  }
};

/// Also gives the rejected systems that have a place their outcome from `guessed`, if there is one.
struct CountRejections {
  Outcome* outcomes;
  Active active;
  Offsets places;
  const Outcome* guessed;

  TRELLIS_INLINE void operator()(std::int64_t s, Rejections& found) const {
    if (!outcomes[s].pivoted) return;
    const bool has_place = places.length(s) > 0;
    found.join(active.has(s) ? Rejections{1, has_place ? 0 : 1, 0} : Rejections{0, 0, 1});
    if (has_place && guessed != nullptr) outcomes[s] = guessed[s];
  }
};

struct MarkMoved {
  bool* moved;
  Active active;
  bool is_first;

  TRELLIS_INLINE void operator()(std::int64_t s) const { moved[s] = active.has(s) || (!is_first && moved[s]); }
};

}  // namespace

template <class T>
Direct<T>::Direct(const Instance& on, const Geometries& geometries, Outcome* outcomes, Pivoting pivoting, Use use)
    : geometries_(geometries), planner_(on, geometries), use_(use), pivoting_(pivoting) {
  lay_out_first(on, outcomes);
}

template <class T>
void Direct<T>::replan(const Instance& on, const Geometries& geometries) {
  geometries_ = geometries;
  planner_.measure(on, geometries);
  flag_is_clear_ = expects_pivots_ = false;
  moved_.plan.count = fallback_.plan.count = 0;
  lay_out_first(on, nullptr);
}

template <class T>
void Direct<T>::lay_out_first(const Instance& on, Outcome* outcomes) {
  const Request request{geometries_.here, pivoting_ == Pivoting::always, use_ == Use::read_factors};
  first_.lay_out(on, factors_label, planner_, request, outcomes);
}

template <class T>
void Direct<T>::lay_out_fallback(const Instance& on) {
  Outcome* const all = first_.factors.outcomes;
  fallback_.plan.count = 0;
  fallback_.lay_out(on, "trellis::Factorization::pivoted", planner_, {geometries_.here, true}, all, {{}, all});
}

template <class T>
bool Direct<T>::are_few(const Instance& on, std::int64_t pivoted) const {
  return on.is_device() && pivoted > 0 && pivoted * few_systems <= geometries_.here.num_systems;
}

template <class T>
void Direct<T>::learn_from(const Instance& on, const Report& last) {
  if (!are_few(on, last.num_pivoted())) return;
  lay_out_fallback(on);
  open_side_streams(on);
  expects_pivots_ = true;
}

template <class T>
Solved Direct<T>::solve_once(const Instance& on, const MatrixAccess<T>& A, const std::string& label,
                             const VectorAccess<const T>& b, const VectorAccess<T>& x) {
  const Report report = this->factor(on, A, label);
  if (b.columns == 0) return {report, flag_is_clear_};

  const Buffer<T> scratch(on, "trellis::Workspace", workspace_values<T>(on, needs(), b.columns));
  if (!flag_is_clear_) lowered(on, first_.factors.needs_more);
  this->solve(on, false, b, x, scratch);
  flag_not_finite(on, geometries_, x, true, first_.factors.needs_more);
  flag_is_clear_ = read_flag(on, first_.factors.needs_more) == 0;
  return {report, flag_is_clear_};
}

template <class T>
Report Direct<T>::factor_some(const Instance& on, const MatrixAccess<T>& A, const std::string& label,
                              const Active& active) {
  const std::int64_t systems = geometries_.here.num_systems;
  if (systems == 0) return {label, 0};
  std::vector<Outcome> found = active.is_all() ? factor_all(on, A) : factor_subset(on, A, active);
  Report report = found.empty() ? Report(label, systems) : Report(label, std::move(found));
  num_pivoted_ = pivoting_ == Pivoting::always || use_ == Use::attempt_only ? 0 : report.num_pivoted();
  all_plain_ = is_plain(report);
  return report;
}

template <class T>
std::vector<Outcome> Direct<T>::factor_all(const Instance& on, const MatrixAccess<T>& A) {
  first_.factors.moved = nullptr;
  if (pivoting_ == Pivoting::always) return first_.factor_with_pivots(on, A);

  first_.factors.schedule.follow(A);
  const bool guesses = std::exchange(expects_pivots_, false);
  if (!std::exchange(flag_is_clear_, false)) lowered(on, first_.factors.needs_more);
  // A few systems that pivot take as long as the whole attempt, and leave most of a device idle.
  const auto work = [&](int job, const Instance& lane) {
    if (!guesses || job == 1) return first_.choice.kernels->factor(lane, A, first_.factors, first_.scratch);
    fallback_.any_reflected = false;
    Factors<T> guess = fallback_.factors;
    guess.outcomes = fallback_.spare_outcomes;
    fallback_.pivot(lane, A, guess);
  };
  side_by_side(on, guesses ? 2 : 1, std::ref(work));
  if (guesses) return finish(on, A, first_, first_.factors, {}, true);
  fallback_.plan.count = 0;
  flag_is_clear_ = read_flag(on, first_.factors.needs_more) == 0;
  return flag_is_clear_ ? std::vector<Outcome>() : finish(on, A, first_, first_.factors, {}, false);
}

template <class T>
std::vector<Outcome> Direct<T>::factor_subset(const Instance& on, const MatrixAccess<T>& A, const Active& active) {
  expects_pivots_ = flag_is_clear_ = false;
  Stage<T>& stage = first_.plan.format == Format::packs ? move_out_of_packs(on, active) : first_;
  const Plan part = stage.plan_subset(on, planner_, part_tables_, active);
  const Factors<T> some = stage.restricted_to(part);
  if (pivoting_ == Pivoting::always) {
    stage.pivot(on, A, some);
    return stage.finish_pivoting(on);
  }
  lowered(on, some.needs_more);
  stage.choice.kernels->factor(on, A, some, stage.scratch);
  if (read_flag(on, some.needs_more) != 0) return finish(on, A, stage, some, active, false);
  return all_plain_ ? std::vector<Outcome>() : read_outcomes(on);
}

template <class T>
Stage<T>& Direct<T>::move_out_of_packs(const Instance& on, const Active& active) {
  const std::int64_t systems = geometries_.here.num_systems;
  if (moved_.plan.count == 0)
    moved_.lay_out(on, factors_label, planner_, {geometries_.here, false, true}, first_.factors.outcomes);
  bool* flags = nullptr;
  carve(on, "trellis::Factorization::moved", moved_flags_,
        [&](Carver& carver) { flags = carver.take<bool>(systems).data(); });
  for_each(on, "trellis::factor::subset", systems, MarkMoved{flags, active, first_.factors.moved == nullptr});
  first_.factors.moved = moved_.factors.moved = flags;
  return moved_;
}

template <class T>
std::vector<Outcome> Direct<T>::finish(const Instance& on, const MatrixAccess<T>& A, const Stage<T>& stage,
                                       const Factors<T>& attempted, const Active& active, bool has_guessed) {
  if (attempted.format == Format::block_rows) examine(on, A, attempted, stage.scratch);
  if (use_ == Use::attempt_only) return read_outcomes(on);

  const std::int64_t systems = geometries_.here.num_systems;
  Outcome* const all = first_.factors.outcomes;
  const Offsets places = fallback_.plan.count > 0 ? fallback_.plan.schedule.first_value : Offsets{};
  const auto rejected = summarize_items<Rejections>(
      on, "trellis::factor::rejected", systems,
      CountRejections{all, active, places, has_guessed ? fallback_.spare_outcomes : nullptr});
  if (rejected.active == 0) return read_outcomes(on);

  if (rejected.without_place > 0) {
    // The factors of systems that are not active must move to the new layout. Otherwise the memory is reused.
    const Stage<T> old = rejected.inactive > 0 ? std::exchange(fallback_, {}) : Stage<T>();
    lay_out_fallback(on);
    fallback_.factors.schedule.follow(A);
    if (rejected.inactive > 0) fallback_.keep_from(on, old, active);
  }
  const bool is_whole_stage = rejected.active == fallback_.plan.count;
  if (!has_guessed || rejected.without_place > 0) {
    const Plan part =
        is_whole_stage ? Plan() : planner_.plan(on, fallback_.choice.packing, true, part_tables_, {active, all});
    fallback_.pivot(on, A, is_whole_stage ? fallback_.factors : fallback_.restricted_to(part));
  }
  expects_pivots_ = active.is_all() && is_whole_stage && are_few(on, rejected.active);
  if (expects_pivots_) open_side_streams(on);
  return fallback_.finish_pivoting(on);
}

template <class T>
std::vector<Outcome> Direct<T>::read_outcomes(const Instance& on) const {
  return read_back(on, outcomes(), geometries_.here.num_systems);
}

template <class T>
int Direct<T>::stages_in_use(std::array<const Stage<T>*, 3>& stages) const {
  auto next = stages.begin();
  if (num_pivoted_ > 0) *next++ = &fallback_;
  if (first_.factors.moved != nullptr) *next++ = &moved_;
  if (num_pivoted_ < first_.plan.count) *next++ = &first_;
  return static_cast<int>(next - stages.begin());
}

template <class T>
void Direct<T>::solve_some(const Instance& on, bool transposed, const VectorAccess<const T>& b,
                           const VectorAccess<T>& x, std::span<T> scratch, const Active& active) const {
  if (b.columns == 0) return;
  std::array<const Stage<T>*, 3> stages{};
  // On a device a solve takes no scratch, so the stages have nothing to share.
  const auto work = [&](int k, const Instance& lane) {
    stages.begin()[k]->solve(lane, {transposed, b, x}, scratch, active);
  };
  side_by_side(on, stages_in_use(stages), std::ref(work));
}

template <class T>
void Direct<T>::pivots(const Instance& on, T* by_unknown) const {
  std::array<const Stage<T>*, 3> stages{};
  for (const Stage<T>* stage : std::span(stages.data(), static_cast<std::size_t>(stages_in_use(stages))))
    stage->choice.kernels->pivots(on, stage->factors, by_unknown);
}

template <class T>
void Direct<T>::determinants(const Instance& on, Determinant<T>* by_system) const {
  const Buffer<T> by_unknown(on, "trellis::log_determinant::pivots", first_.plan.unknowns);
  pivots(on, fill(on, "trellis::determinants", by_unknown.data(), first_.plan.unknowns, T{}));
  multiply_pivots(on, first_.factors.geometry, by_unknown.data(), by_system);
  on.fence();
}

template <class T>
std::string Direct<T>::describe() const {
  const auto of = [](const Stage<T>& stage, std::int64_t count, const char* how) {
    return section(concatenate(count, count == 1 ? " system " : " systems ", how),
                   stage.choice.describe() +
                       (stage.any_reflected ? "portable reflections: for the systems on which pivoting grew\n" : ""));
  };
  return of(first_, first_.plan.count,
            pivoting_ == Pivoting::always ? "with pivots, without a first attempt" : "without pivots") +
         (first_.factors.moved != nullptr ? section("those of later subsets", moved_.choice.describe()) : "") +
         (num_pivoted_ > 0 ? of(fallback_, num_pivoted_, "again with pivots, after the stability test") : "");
}

template <class T>
void Direct<T>::invert(const Instance& on, const MatrixAccess<T>& G, const Active& active) const {
  std::array<const Stage<T>*, 3> stages{};
  for (const Stage<T>* stage : std::span(stages.data(), static_cast<std::size_t>(stages_in_use(stages)))) {
    Factors<T> some = stage->factors;
    some.active = active;
    stage->choice.kernels->recurrences().invert_lu(on, some, G, false);
  }
}

TRELLIS_INSTANTIATE(class Direct)

}  // namespace trellis::detail
