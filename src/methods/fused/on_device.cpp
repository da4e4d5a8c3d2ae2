#include "methods/fused/on_device.hpp"

#include <algorithm>
#include <exception>
#include <span>
#include <utility>
#include <vector>

#include "methods/order.hpp"
#include "runtime/for_each.hpp"
#include "runtime/spare_pool.hpp"
#include "storage/offset_table.hpp"
#include "storage/packed.hpp"

namespace trellis::detail {
namespace {

/// Some systems of a batch with blocks of one size. Each of its five arrays finds them through a table.
template <class T>
struct Selection {
  static constexpr int arrays = 5;

  MatrixAccess<T> all;
  Substitution<T> job;
  Geometry chosen;
  const std::int64_t* systems = nullptr;
  std::int64_t* tables = nullptr;

  TRELLIS_INLINE std::int64_t* table(int array) const { return tables + array * chosen.num_systems; }

  /// Fills in the tables for one of the systems.
  TRELLIS_INLINE void operator()(std::int64_t k) const {
    const std::int64_t s = systems[k];
    const bool is_coupled = chosen.rows(k) > 1;
    table(0)[k] = is_coupled ? all.lower(s, 1).data - all.below.data : 0;
    table(1)[k] = all.diagonal(s, 0).data - all.on.data;
    table(2)[k] = is_coupled ? all.upper(s, 0).data - all.above.data : 0;
    table(3)[k] = displacement(job.b, k);
    table(4)[k] = displacement(job.x, k);
  }

  template <class Value>
  TRELLIS_INLINE std::int64_t displacement(const VectorAccess<Value>& v, std::int64_t k) const {
    return v.at(all.geometry, systems[k], 0).data - v.values.data - first_unknown_of(chosen, k) * v.values.row_stride;
  }

  MatrixAccess<T> matrix() const { return {chosen, band(all.below, 0), band(all.on, 1), band(all.above, 2)}; }
  VectorAccess<const T> b() const { return {job.b.values, 1, job.b.block_row_gap, {0, table(3)}}; }
  VectorAccess<T> x() const { return {job.x.values, 1, job.x.block_row_gap, {0, table(4)}}; }

  Band<T> band(const Band<T>& whole, int array) const {
    return {whole.data, {}, {nullptr, whole.offset.step}, whole.row_stride, whole.column_stride, {0, table(array)}};
  }
};

/// Replaces the outcomes of these systems. If it throws, their b is as it was.
template <class T>
void solve_chosen(const Instance& on, const Geometry& on_host, const MatrixAccess<T>& A, const Substitution<T>& job,
                  std::span<const std::int64_t> systems, std::vector<Outcome>& outcomes) {
  GeometryTables chosen;
  chosen.periodic = on_host.periodic;
  for (const std::int64_t s : systems) chosen.rows.append(on_host.rows(s));
  chosen.sizes.append(on_host.common_size(), chosen.rows.total());

  constexpr const char* label = "trellis::solve::rejected";
  const std::vector<std::int64_t> list(systems.begin(), systems.end());
  Selection<T> selection{A, job, {}};
  Allocation allocation;
  carve(on, label, allocation, [&](Carver& carver) {
    selection.chosen = chosen.upload(carver);
    selection.systems = carver.upload(list);
    selection.tables = carver.take<std::int64_t>(Selection<T>::arrays * std::ssize(systems)).data();
  });
  for_each(on, label, std::ssize(systems), selection);
  on.fence();
  // Rings have only been screened, and may yet pass the stability test.
  const FactorOptions options{on_host.periodic ? Pivoting::when_needed : Pivoting::always, false, Partitioning::never};
  const Report report = solve_with_factors(on, {selection.chosen, chosen.on_host()}, selection.matrix(), "",
                                           selection.b(), selection.x(), options);
  for (std::int64_t k = 0; k < std::ssize(systems); ++k) outcomes.begin()[systems.begin()[k]] = report[k];
}

/// The other systems have lost their b by now, so a shortage of memory is met by taking fewer at a time.
template <class T>
void solve_in_parts(const Instance& on, const Geometry& on_host, const MatrixAccess<T>& A, const Substitution<T>& job,
                    std::span<const std::int64_t> systems, std::vector<Outcome>& outcomes) {
  for (std::size_t most = systems.size(); !systems.empty();) {
    most = std::min(most, systems.size());
    try {
      solve_chosen(on, on_host, A, job, systems.first(most), outcomes);
      systems = systems.subspan(most);
    } catch (const std::exception&) {  // Kokkos has had several types for a failed allocation.
      if (most == 1) throw;
      most /= 2;
    }
  }
}

/// Runs the kernel, and fences the instance. Gives no outcomes if all are plain.
template <class T>
std::vector<Outcome> attempt(const Instance& on, const Kernels<T>& kernels, const Plan& plan, const MatrixAccess<T>& A,
                             const Substitution<T>& job, std::int64_t scratch_values) {
  Factors<T> factors;
  plan.describe_to(factors);
  factors.geometry = A.geometry;
  std::span<T> scratch;
  const auto lay_out = [&](Carver carver) {
    scratch = carver.take<T>(scratch_values);
    factors.outcomes = carver.take<Outcome>(plan.count).data();
    factors.needs_more = carver.take<int>(1).data();
    return carver.size();
  };
  const Allocation memory = spare_on_device(on, "trellis::solve::outcomes", lay_out({on, nullptr}));
  try {
    lay_out({on, memory.data.get()});
    factors.schedule.follow(A);
    lowered(on, factors.needs_more);
    kernels.solve_fused(on, A, factors, job, scratch, Pass::attempt);
    return read_flag(on, factors.needs_more) != 0 ? read_back(on, factors.outcomes, plan.count)
                                                  : std::vector<Outcome>();
  } catch (...) {
    on.fence();  // Another instance may take the memory next.
    throw;
  }
}

}  // namespace

template <class T>
std::optional<Report> solve_fused_on_device(const Instance& on, const Geometries& geometries, const MatrixAccess<T>& A,
                                            const std::string& label, const Substitution<T>& job,
                                            const FactorOptions& options) {
  if (!on.is_device() || options.equilibrate || options.pivoting == Pivoting::always) return {};
  if (job.b.columns != 1 || !geometries.here.has_common_size()) return {};
  const Planner planner(on, geometries);
  const Choice<T> choice = choose_kernels<T>(on, {geometries.here}, &planner);
  if (choose_order(on, geometries, options, choice.packing) != Order::natural) return {};
  Allocation tables;
  const Plan plan = planner.plan(on, choice.packing, false, tables);
  const std::optional<std::int64_t> scratch = choice.kernels->fused_scratch(on, plan, Pass::attempt);
  if (!scratch) return {};

  std::string name = label;
  std::vector<Outcome> outcomes = attempt(on, *choice.kernels, plan, A, job, *scratch);
  if (outcomes.empty()) return Report(std::move(name), plan.count);
  const Spacing order = in_memory_order(A.on.displacement, plan.count);
  std::vector<std::int64_t> rejected;
  for (std::int64_t position = 0; position < plan.count; ++position) {
    if (outcomes.begin()[order[position]].pivoted) rejected.push_back(order[position]);
  }
  solve_in_parts(on, geometries.on_host(), A, job, rejected, outcomes);
  return Report(std::move(name), std::move(outcomes));
}

TRELLIS_INSTANTIATE_FUNCTION(solve_fused_on_device)

}  // namespace trellis::detail
