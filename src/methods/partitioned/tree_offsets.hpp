#pragma once

#include "methods/partitioned/tree_fronts.hpp"
#include "storage/tabulate.hpp"

namespace trellis::detail {

/// Where the front of each of the forest's `nodes` starts among its values. `table` keeps the offsets.
template <class T>
Tabulated tabulate_fronts(const Instance& on, const char* label, Allocation& table, std::int64_t nodes,
                          const Forest<T>& forest);

}  // namespace trellis::detail
