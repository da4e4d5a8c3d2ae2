#include "distributed/method.hpp"

#include "distributed/alone.hpp"
#include "distributed/equilibrated.hpp"
#include "distributed/factors.hpp"
#include "distributed/sliced.hpp"

namespace trellis::detail::ranks {

template <class T>
std::unique_ptr<SpreadMethod<T>> make_spread_method(const Instance& on, Ranges& ranges, const Geometries& local,
                                                    Outcome* outcomes, const FactorOptions& options, Keeping keeping) {
  if (ranges.communicator.size() == 1) return std::make_unique<Alone<T>>(on, ranges, local, outcomes, options, keeping);
  if (has_lines_to_slice(ranges, options) &&
      bytes_of_a_range(ranges, sizeof(T)) * static_cast<double>(local.here.num_systems) <= cached_bytes)
    return std::make_unique<SlicedFactors<T>>(on, ranges, local, outcomes, options);
  if (options.equilibrate) return std::make_unique<SpreadEquilibrated<T>>(on, ranges, local, outcomes, options);
  return std::make_unique<SpreadFactors<T>>(on, ranges, local, outcomes, options, keeping);
}

TRELLIS_INSTANTIATE_FUNCTION(make_spread_method)

}  // namespace trellis::detail::ranks
