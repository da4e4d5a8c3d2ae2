// Apart from the kernels that reflect: for HIP, a scan is charged the registers of the largest function in its file.

#include "methods/partitioned/tree_offsets.hpp"

namespace trellis::detail {
namespace {

template <class T>
struct FrontValues {
  Forest<T> forest;

  TRELLIS_INLINE std::int64_t operator()(std::int64_t number) const {
    const std::int64_t tree = forest.tree_of(number);
    const TreeNode node(forest.geometry, forest.systems[tree], forest.pair_of(tree, number));
    return std::int64_t{node.rows()} * node.columns();
  }
};

}  // namespace

template <class T>
Tabulated tabulate_fronts(const Instance& on, const char* label, Allocation& table, std::int64_t nodes,
                          const Forest<T>& forest) {
  return tabulate(on, label, table, nodes, FrontValues<T>{forest});
}

TRELLIS_INSTANTIATE_FUNCTION(tabulate_fronts)

}  // namespace trellis::detail
