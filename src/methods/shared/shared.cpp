#include "methods/shared/shared.hpp"

#include <utility>

#include "methods/order.hpp"
#include "methods/shared/entries.hpp"
#include "runtime/this_thread.hpp"
#include "storage/copy.hpp"

namespace trellis::detail {

bool suits_sharing(const Geometries& geometries, const FactorOptions& options) {
  constexpr int largest_block = 16;
  constexpr std::int64_t most_unknowns = 1 << 14;
  const std::int64_t unknowns = geometries.unknowns();
  return geometries.here.num_systems == 1 && !options.equilibrate && options.precision == Precision::full &&
         unknowns > 0 && unknowns <= most_unknowns && geometries.largest_block() <= largest_block;
}

template <class T>
Shared<T>::Shared(const Instance& on, const Geometries& geometries, Pivoting pivoting, std::unique_ptr<Method<T>> inner)
    : on_host_(geometries.on_host()), pivoting_(pivoting), inner_(std::move(inner)), bands_(on_host_) {
  carve(on, "trellis::Factorization::shared", allocation_,
        [&](Carver& carver) { copy_ = bands_.carve<T>(carver, geometries.here); });
}

template <class T>
Report Shared<T>::factor_some(const Instance& on, const MatrixAccess<T>& A, const std::string& label,
                              const Active& active) {
  for (Listed& listed : listed_) listed.is_current = false;
  copy_blocks<T>(on, "trellis::factor::keep_matrix", {A.geometry, on_host_}, {copy_, A, false, T{}});
  Report report = inner_->factor_some(on, A, label, active);
  is_factored_ = report.ok();
  return report;
}

template <class T>
auto Shared<T>::listed_for(const Instance& on, Transpose transpose) const -> const Listed& {
  const std::scoped_lock lock(mutex_);
  Listed& listed = listed_.at(static_cast<std::size_t>(transpose));
  if (listed.is_current) return listed;

  const ThisThread host;
  Allocation memory;
  MatrixAccess<T> A;
  carve(host, "", memory, [&](Carver& carver) { A = bands_.carve<T>(carver, on_host_); });
  on.download(std::span(memory.data.get(), memory.size), allocation_.data.get());  // The two are laid out alike.
  on.fence();
  listed.steps = {};
  if (const auto tables = list_steps(A, pivoting_, transpose)) {
    carve(on, "trellis::Factorization::steps", listed.allocation, [&](Carver& carver) {
      listed.steps = upload_steps(carver, *tables, static_cast<int>(count_unknowns(on_host_)));
      listed.bands = tables->bands.form;
      listed.bands.forward = carver.upload(tables->bands.forward);
      listed.bands.backward = carver.upload(tables->bands.backward);
    });
    on.fence();
  }
  listed.is_current = true;
  return listed;
}

template <class T>
bool Shared<T>::solve_lines(const Instance& on, Transpose transpose, const LineJob<T>& job) const {
  if (!is_factored_) return false;
  const Listed& listed = listed_for(on, transpose);
  const LineSteps<T>& steps = listed.steps;
  if (steps.count == 0) return false;
  const Kernels<T>& kernels = line_kernels(on, steps, job.lines);
  if (listed.bands.width > 0 && kernels.solve_bands(on, listed.bands, job)) return true;
  const auto values = static_cast<std::size_t>(kernels.lines_scratch(on, steps.unknowns, job.lines));
  const Allocation scratch =
      values > 0 ? spare_scratch().take(on, "trellis::solve::scratch", values * sizeof(T)) : Allocation{};
  kernels.solve_lines(on, steps, job, {reinterpret_cast<T*>(scratch.data.get()), values});
  return true;
}

TRELLIS_INSTANTIATE(class Shared)

}  // namespace trellis::detail
