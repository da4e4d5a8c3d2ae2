#include "methods/partitioned/partitioned.hpp"

#include <utility>

#include "runtime/for_each.hpp"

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
  if (count(reflected) > 0) {
    text += section(concatenate(count(reflected), " again in parallel, after the stability test"),
                    "portable reflections: in a tree over pairs of block rows\n");
  }
  return count(natural) == 0 ? text
                             : text + section("again in natural order, after the stability test", natural_->describe());
}

template <class T>
Active Partitioned<T>::on_route(Route route, const Active& active) const {
  return count(route) == systems() ? active : active.among(flags_of(route));
}

template <class T>
Report Partitioned<T>::factor_some(const Instance& on, const MatrixAccess<T>& A, const std::string& label,
                                   const Active& active) {
  constexpr const char* clearing = "trellis::factor::outcomes";
  if (natural_) for_each(on, clearing, systems(), ClearOutcomes{natural_outcomes_, active});
  if (outcomes_ != nullptr) for_each(on, clearing, systems(), ClearOutcomes{outcomes_, active});
  const std::vector<std::int64_t> rejected = attempt_->factor(on, A, active);
  // A subset has only its own matrices, so it cannot move the others' trees.
  if (active.is_all()) {
    accepted_ = rejected.empty();
    tree_.choose(on, rejected, always_);
  }
  const std::vector<std::int64_t> in_tree = tree_.factor(on, A, active);
  counts_ = {systems(), 0, 0};
  if (rejected.empty()) return {label, systems()};

  const std::vector<Route> routes = divide(on, rejected, in_tree);
  const Report of_natural = count(natural) > 0 ? factor_in_natural_order(on, A, active) : Report();
  std::vector<Outcome> outcomes(routes.size());
  for (const std::int64_t s : rejected)
    outcomes.begin()[s] = routes.begin()[s] == natural ? of_natural[s] : Outcome{Status::ok, true};
  if (outcomes_ != nullptr) on.upload(outcomes_, outcomes);
  on.fence();
  return {label, std::move(outcomes)};
}

template <class T>
auto Partitioned<T>::divide(const Instance& on, const std::vector<std::int64_t>& rejected,
                            const std::vector<std::int64_t>& in_tree) -> std::vector<Route> {
  std::vector<Route> routes(static_cast<std::size_t>(systems()), cut);
  for (const std::int64_t s : rejected) routes.begin()[s] = natural;
  for (const std::int64_t s : in_tree) {
    if (routes.begin()[s] == natural) routes.begin()[s] = reflected;
  }
  std::vector<char> flags(num_routes * routes.size());
  counts_ = {};
  for (std::size_t s = 0; s < routes.size(); ++s) {
    flags[routes[s] * routes.size() + s] = 1;
    ++counts_.at(routes[s]);
  }
  carve(on, "trellis::Factorization::rejected", for_flags_,
        [&](Carver& carver) { flags_ = reinterpret_cast<const bool*>(carver.upload(flags)); });
  on.fence();
  return routes;
}

template <class T>
Report Partitioned<T>::factor_in_natural_order(const Instance& on, const MatrixAccess<T>& A, const Active& active) {
  if (!natural_) {
    carve(on, "trellis::Factorization::natural_outcomes", for_natural_,
          [&](Carver& carver) { natural_outcomes_ = carver.take<Outcome>(systems()).data(); });
    fill(on, "trellis::factor::outcomes", natural_outcomes_, systems(), Outcome{});
    natural_ = std::make_unique<Direct<T>>(on, geometries_, natural_outcomes_, Pivoting::when_needed);
  }
  return natural_->factor_some(on, A, "", on_route(natural, active));
}

template <class T>
void Partitioned<T>::solve_some(const Instance& on, bool transposed, const VectorAccess<const T>& b,
                                const VectorAccess<T>& x, std::span<T> scratch, const Active& active) const {
  if (count(cut) > 0) attempt_->solve_some(on, transposed, b, x, scratch, on_route(cut, active));
  if (count(reflected) > 0) tree_.solve(on, transposed, b, x, on_route(reflected, active));
  if (count(natural) > 0) natural_->solve_some(on, transposed, b, x, scratch, on_route(natural, active));
}

template <class T>
void Partitioned<T>::determinants(const Instance& on, Determinant<T>* by_system) const {
  if (count(cut) > 0) attempt_->determinants(on, by_system);
  for (const Route route : {reflected, natural}) {
    if (count(route) == 0) continue;
    constexpr const char* label = "trellis::determinant::partitioned";
    const Buffer<Determinant<T>> found(on, label, systems());
    route == reflected ? tree_.determinants(on, found.data()) : natural_->determinants(on, found.data());
    for_each(on, label, systems(), TakeDeterminants<T>{on_route(route, {}), found.data(), by_system});
    on.fence();
  }
}

TRELLIS_INSTANTIATE(class Partitioned)

}  // namespace trellis::detail
