#include "accuracy/routes.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>

#include "support/oracle.hpp"

namespace trellis::test {
namespace {

double magnitude(Number a) { return std::max(std::abs(a.real()), std::abs(a.imag())); }

/// Scales the rows or the columns as the manual says, and returns what each was divided by.
std::vector<double> normalize(Scalar scalar, System& A, bool rows) {
  std::vector<double> sizes(A.unknowns());
  std::vector<double> least(A.unknowns(), std::numeric_limits<double>::max());
  const auto line = [&](int r, int c) { return rows ? r : A.wrapped(c); };
  A.for_each([&](int r, int c, Number a) {
    sizes[line(r, c)] = std::max(sizes[line(r, c)], magnitude(a));
    if (a != 0.0) least[line(r, c)] = std::min(least[line(r, c)], magnitude(a));
  });
  for (std::size_t k = 0; k < sizes.size(); ++k) {
    const int until_underflow = std::max(0, std::ilogb(least[k]) + (scalar.is_single ? 126 : 1022));
    sizes[k] = sizes[k] > 0 ? std::ldexp(1.0, std::min(std::ilogb(sizes[k]), until_underflow)) : 1;
  }
  A.for_each([&](int r, int c, Number& a) { a /= sizes[line(r, c)]; });
  return sizes;
}

/// Turns one system, whose unknowns start at `first`, into the one that the bound speaks of. Tells whether it applies.
bool restate(Scalar scalar, System& A, Vectors& x, Vectors& b, std::int64_t first, const Route& route) {
  const double smallest = (scalar.is_single ? 0x1p-126 : 0x1p-1022) / scalar.epsilon();
  std::vector<double> rows(A.unknowns(), 1);
  std::vector<double> columns = rows;
  if (route.options.equilibrate) {
    rows = normalize(scalar, A, true);
    columns = normalize(scalar, A, false);
  }
  if (route.transpose != Transpose::none) {
    A = transposed(A, route.transpose);
    rows.swap(columns);
  }
  double largest_entry = 0;
  for (const Number a : A.values()) largest_entry = std::max(largest_entry, magnitude(a));
  if (largest_entry < smallest * scalar.epsilon()) return false;
  for (std::int64_t j = 0; j < x.columns; ++j) {
    double largest_x = 0;
    bool overflows = false;
    for (int r = 0; r < A.unknowns(); ++r) {
      if (!std::isfinite(x(first + r, j).real()) || !std::isfinite(x(first + r, j).imag())) return true;
      largest_x = std::max(largest_x, magnitude(x(first + r, j) *= columns[r]));
      overflows = overflows || std::isinf(std::max(largest_x, magnitude(b(first + r, j) /= rows[r])));
    }
    if (overflows || largest_x < smallest * std::ranges::max(columns)) return false;
    if (largest_entry * largest_x < (scalar.is_single ? 1e-24 : 1e-200)) return false;
  }
  return true;
}

}  // namespace

Solution Route::solve(DeviceBatch& device, const Vectors& b) const {
  if (one_shot) return device.solve_once(b, {.in_place = true}, options);
  return {device.factor(options), device.solve(b, {}, transpose)};
}

std::ostream& operator<<(std::ostream& out, const Route& route) {
  constexpr std::array orders{"automatic order", "segments", "natural order"};
  constexpr std::array transposes{"", ", transposed", ", conjugated"};
  const FactorOptions& options = route.options;
  return out << (route.one_shot ? "one-shot, " : "factored, ")
             << (options.pivoting == Pivoting::always ? "Pivoting::always"
                                                      : orders.at(static_cast<std::size_t>(options.partitioning)))
             << (options.equilibrate ? ", equilibrated" : "")
             << transposes.at(static_cast<std::size_t>(route.transpose));
}

std::vector<FactorOptions> all_options() {
  std::vector<FactorOptions> all;
  for (const bool equilibrate : {false, true}) {
    all.push_back({Pivoting::when_needed, equilibrate, Partitioning::never});
    all.push_back({Pivoting::when_needed, equilibrate, Partitioning::always});
    all.push_back({Pivoting::always, equilibrate});
  }
  return all;
}

std::vector<Route> all_routes() {
  std::vector<Route> all;
  for (const FactorOptions& options : all_options()) {
    all.push_back({.options = options, .one_shot = true});
    for (const Transpose t : {Transpose::none, Transpose::plain, Transpose::conjugate}) all.push_back({options, t});
  }
  return all;
}

std::vector<double> bounded_errors(Scalar scalar, Batch A, Vectors x, Vectors b, const Route& route) {
  std::vector<bool> applies;
  std::int64_t first = 0;
  for (System& system : A) {
    applies.push_back(system.unknowns() > 0 && restate(scalar, system, x, b, first, route));
    first += system.unknowns();
  }
  std::vector<double> errors = normwise_errors(A, x, b);
  for (std::size_t s = 0; s < A.size(); ++s) errors[s] = applies[s] ? errors[s] / scalar.epsilon() : 0;
  return errors;
}

testing::AssertionResult accurate_on_every_route(Scalar scalar, const Batch& A, const Vectors& b) {
  const auto device = upload(scalar, A);
  testing::Message faults;
  for (const Route& route : all_routes()) {
    if (route.transpose == (scalar.is_complex && route.options.equilibrate ? Transpose::plain : Transpose::conjugate))
      continue;
    const Solution solution = route.solve(*device, b);
    const std::vector<double> errors = bounded_errors(scalar, A, solution.x, b, route);
    for (std::size_t s = 0; s < A.size(); ++s) {
      const Outcome& outcome = solution.outcomes[s];
      if (outcome.status == Status::ok && errors[s] <= rounding_level) continue;
      faults << '\n'
             << route << ": system " << s << " has status " << static_cast<int>(outcome.status) << ", pivoted "
             << outcome.pivoted << ", and an error of " << errors[s] << " epsilon";
      break;
    }
  }
  if (faults.GetString().empty()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << (boundary_of(A) == Boundary::open ? "open" : "periodic") << ", sizes "
                                     << testing::PrintToString(A[0].sizes()) << faults;
}

std::vector<std::vector<Number>> all_answers(DeviceBatch& device, const Batch& A, const Vectors& b,
                                             const FactorOptions& options) {
  const Solution once = device.solve_once(b, {}, options);
  const Outcomes outcomes = device.factor(options);
  const Vectors x = device.solve(b, {});
  const Vectors adjoint = device.solve(b, {}, Transpose::conjugate);
  const Refined refined = device.refine(b, x);
  const Errors errors = device.backward_errors(b, adjoint, {}, Transpose::conjugate);
  const std::vector<double> conditions = device.reciprocal_conditions();
  const auto determinants = device.log_determinants();

  std::vector<std::vector<Number>> all;
  std::int64_t first = 0;
  for (std::size_t s = 0; s < A.size(); first += A[s++].unknowns()) {
    auto& own = all.emplace_back(std::vector<Number>{conditions[s], determinants[s].sign, determinants[s].log_abs});
    for (const auto& error : {refined.errors[s], errors[s]}) own.emplace_back(error.normwise, error.componentwise);
    for (const Outcome& outcome : {once.outcomes[s], outcomes[s]})
      own.emplace_back(static_cast<int>(outcome.status), (outcome.pivoted ? 1 : 0) + (outcome.nearly_singular ? 2 : 0));
    for (const Vectors* one : {&once.x, &x, &adjoint, &refined.x}) {
      std::ranges::copy(rows_of(*one, first, A[s].unknowns()).values, std::back_inserter(own));
    }
  }
  return all;
}

}  // namespace trellis::test
