#include "methods/partitioned/partitioned.hpp"

#include <algorithm>
#include <utility>

#include "runtime/for_each.hpp"
#include "storage/copy.hpp"

namespace trellis::detail {
namespace {

template <class T>
struct TakeDeterminants {
  Active active;
  const Determinant<T>* from;
  Determinant<T>* by_system;

  TRELLIS_INLINE void operator()(std::int64_t s) const {
    if (active.has(s)) by_system[s] = from[s];
  }
};

}  // namespace

template <class T>
Partitioned<T>::Partitioned(const Geometries& geometries, Outcome* outcomes, std::unique_ptr<Attempt<T>> attempt,
                            Partitioning partitioning)
    : geometries_(geometries),
      outcomes_(outcomes),
      always_(partitioning == Partitioning::always),
      attempt_(std::move(attempt)),
      tree_(geometries) {}

template <class T>
std::string Partitioned<T>::describe() const {
  std::string text =
      section("partitioned, since the systems are long and few or the options ask", attempt_->describe());
  if (count(unpivoted) > 0) text += section("again in natural order, without pivots", unpivoted_.direct->describe());
  if (count(reflected) > 0) {
    text += section(concatenate(count(reflected), " again in parallel, after the stability test"),
                    "portable reflections: in a tree over pairs of block rows\n");
  }
  return count(natural) == 0
             ? text
             : text + section("again in natural order, after the stability test", natural_.direct->describe());
}

template <class T>
Active Partitioned<T>::on_route(Route route, const Active& active) const {
  return count(route) == systems() ? active : active.among(flags_of(route));
}

template <class T>
Report Partitioned<T>::factor_some(const Instance& on, const MatrixAccess<T>& A, const std::string& label,
                                   const Active& active) {
  for (Outcome* const outcomes : std::array{outcomes_, natural_.outcomes}) {
    if (outcomes != nullptr) for_each(on, "trellis::factor::outcomes", systems(), ClearOutcomes{outcomes, active});
  }
  const std::vector<std::int64_t> rejected = attempt_->factor(on, A, active);
  // A subset has only its own matrices, so it cannot move the others' trees.
  if (active.is_all()) {
    accepted_ = rejected.empty();
    candidates_ = tree_.candidates(on, rejected, always_);
  }
  counts_ = {systems()};
  if (rejected.empty()) return {label, systems()};

  std::vector<Route> routes(static_cast<std::size_t>(systems()), cut);
  for (const std::int64_t s : rejected) routes.begin()[s] = natural;
  if (!candidates_.empty()) divert(on, A, active, routes);
  publish(on, routes);
  if (count(reflected) > 0) {
    if (reflected_.blocks.on.data == nullptr) reflected_ = {on, "trellis::Factorization::reflected", geometries_};
    for_each_stretch(on, "trellis::factor::keep", geometries_, 1, CopyBlocks<T>{reflected_.blocks, A, false, {}},
                     on_route(reflected, active));
  }
  Report of_natural;
  if (count(natural) > 0) {
    prepare(on, natural_, Use::many_solves);
    of_natural = natural_.direct->factor_some(on, A, "", on_route(natural, active));
  }

  std::vector<Outcome> outcomes(routes.size());
  for (const std::int64_t s : rejected) {
    const Route route = routes.begin()[s];
    outcomes.begin()[s] = route == natural ? of_natural[s] : Outcome{Status::ok, route == reflected};
  }
  if (outcomes_ != nullptr) on.upload(outcomes_, outcomes);
  on.fence();
  return {label, std::move(outcomes)};
}

template <class T>
void Partitioned<T>::divert(const Instance& on, const MatrixAccess<T>& A, const Active& active,
                            std::vector<Route>& routes) {
  std::vector<std::int64_t> tried = candidates_;
  std::erase_if(tried, [&](std::int64_t s) { return routes.begin()[s] == cut; });
  if (tried.empty()) return;
  for (const std::int64_t s : tried) routes.begin()[s] = unpivoted;
  publish(on, routes);
  prepare(on, unpivoted_, Use::attempt_only);
  const Report report = unpivoted_.direct->factor_some(on, A, "", on_route(unpivoted, active));
  for (const std::int64_t s : tried) {
    if (!is_plain(report[s])) routes.begin()[s] = natural;
  }

  std::erase_if(tried, [&](std::int64_t s) { return !report[s].pivoted; });
  if (active.is_all()) tree_.lay_out(on, tried);
  for (const std::int64_t s : tree_.factor(on, A, active)) {
    if (std::ranges::binary_search(tried, s)) routes.begin()[s] = reflected;
  }
}

template <class T>
void Partitioned<T>::publish(const Instance& on, const std::vector<Route>& routes) {
  std::vector<char> flags(num_routes * routes.size());
  counts_ = {};
  for (std::size_t s = 0; s < routes.size(); ++s) {
    flags[routes[s] * routes.size() + s] = 1;
    ++counts_.at(routes[s]);
  }
  carve(on, "trellis::Factorization::rejected", for_flags_,
        [&](Carver& carver) { flags_ = reinterpret_cast<const bool*>(carver.upload(flags)); });
  on.fence();
}

template <class T>
void Partitioned<T>::prepare(const Instance& on, InOrder& order, Use use) const {
  if (order.direct) return;
  carve(on, "trellis::Factorization::natural_outcomes", order.allocation,
        [&](Carver& carver) { order.outcomes = carver.take<Outcome>(systems()).data(); });
  fill(on, "trellis::factor::outcomes", order.outcomes, systems(), Outcome{});
  order.direct = std::make_unique<Direct<T>>(on, geometries_, order.outcomes, Pivoting::when_needed, use);
}

template <class T>
void Partitioned<T>::solve_some(const Instance& on, bool transposed, const VectorAccess<const T>& b,
                                const VectorAccess<T>& x, std::span<T> scratch, const Active& active) const {
  if (count(cut) > 0) attempt_->solve_some(on, transposed, b, x, scratch, on_route(cut, active));
  if (count(reflected) > 0) tree_.solve(on, transposed, b, x, on_route(reflected, active));
  if (count(unpivoted) > 0) unpivoted_.direct->solve_some(on, transposed, b, x, scratch, on_route(unpivoted, active));
  if (count(natural) > 0) natural_.direct->solve_some(on, transposed, b, x, scratch, on_route(natural, active));
}

template <class T>
void Partitioned<T>::determinants(const Instance& on, Determinant<T>* by_system) const {
  if (count(cut) > 0) attempt_->determinants(on, by_system);
  for (const Route route : {unpivoted, reflected, natural}) {
    if (count(route) == 0) continue;
    constexpr const char* label = "trellis::determinant::partitioned";
    const Buffer<Determinant<T>> found(on, label, systems());
    route == reflected ? tree_.determinants(on, found.data())
                       : (route == natural ? natural_ : unpivoted_).direct->determinants(on, found.data());
    for_each(on, label, systems(), TakeDeterminants<T>{on_route(route, {}), found.data(), by_system});
    on.fence();
  }
}

template <class T>
void Partitioned<T>::invert(const Instance& on, const MatrixAccess<T>& G, const Active& active) const {
  if (count(cut) > 0) attempt_->invert(on, G, on_route(cut, active));
  if (count(unpivoted) > 0) unpivoted_.direct->invert(on, G, on_route(unpivoted, active));
  if (count(natural) > 0) natural_.direct->invert(on, G, on_route(natural, active));
  if (count(reflected) == 0) return;
  InOrder again;
  prepare(on, again, Use::many_solves);
  again.direct->factor_some(on, reflected_.blocks, "", on_route(reflected, active));
  again.direct->invert(on, G, on_route(reflected, active));
  on.fence();
}

TRELLIS_INSTANTIATE(class Partitioned)

}  // namespace trellis::detail
