#include "backends/cpu/kernels.hpp"

#include "backends/cpu/families.hpp"
#include "backends/cpu/lanes_pack.hpp"
#include "backends/cpu/tasks.hpp"
#include "numerics/scalar.hpp"
#include "storage/pivot_product.hpp"

namespace trellis::detail::cpu {
namespace {

template <class T>
Determinant<T> determinant_of_lane(const Factors<T>& factors, Index position) {
  const Geometry& geometry = factors.geometry;
  const Index pack = position / width<T>;
  const PackLayout layout{geometry.common_size(), Pack<T>(factors, pack).longest()};
  const T* const lane = factors.values + factors.schedule.first_value[pack] + position % width<T>;
  PivotProduct<T> product;
  for (Index i = 0; i < geometry.rows(factors.schedule.system(position)); ++i) {
    Index pivot = layout.u_diagonal(i);
    for (Index height = layout.n; height > 0; pivot += height--) product.multiply(lane[pivot * width<T>]);
  }
  return product.inverse();
}

}  // namespace

template <class T>
int Kernels<T>::pack_width(int /*n*/) {
  return width<T>;
}

template <class T>
Index Kernels<T>::pack_values(int n, Index rows) {
  return PackLayout{n, rows}.size() * width<T>;
}

template <class T>
Index Kernels<T>::factor_scratch(int threads, int largest_block) {
  return threads * PanelsFactor<T>::share(largest_block);
}

template <class T>
Index Kernels<T>::solve_scratch(int threads, int largest_block, Index columns) {
  return threads * PanelsSolve<T>::share(largest_block, columns);
}

template <class T>
Index Kernels<T>::fused_scratch(int threads, int n, Index longest) {
  if constexpr (is_complex<T>) {
    return 0;
  } else {
    return threads * LanesFactor<T>::fused_share(n, longest);
  }
}

template <class T>
void Kernels<T>::factor(const Threads& threads, const MatrixAccess<T>& A, const Factors<T>& factors,
                        std::span<T> scratch) {
  if constexpr (!is_complex<T>) {
    if (factors.family == Family::lanes) return LanesFactor<T>::factor(threads, A, factors);
  }
  PanelsFactor<T>::factor(threads, A, factors, scratch);
}

template <class T>
void Kernels<T>::solve(const Threads& threads, const Factors<T>& factors, const VectorAccess<const T>& b,
                       const VectorAccess<T>& x, std::span<T> scratch) {
  if (x.columns == 0) return;
  if constexpr (!is_complex<T>) {
    if (factors.family == Family::lanes) return LanesSolve<T>::solve(threads, factors, b, x);
  }
  PanelsSolve<T>::solve(threads, factors, b, x, scratch);
}

template <class T>
void Kernels<T>::solve_transposed(const Threads& threads, const Factors<T>& factors, const VectorAccess<const T>& b,
                                  const VectorAccess<T>& x, std::span<T> scratch) {
  if (x.columns == 0) return;
  if constexpr (!is_complex<T>) {
    if (factors.family == Family::lanes) return LanesTransposed<T>::solve(threads, factors, b, x);
  }
  PanelsTransposed<T>::solve(threads, factors, b, x, scratch);
}

template <class T>
void Kernels<T>::determinants(const Threads& threads, const Factors<T>& factors, Determinant<T>* by_system) {
  for_each_task(threads, "trellis::determinants", threads.count(), factors.schedule.count, [&](Index position, int) {
    const Index s = factors.schedule.system(position);
    if (!factors.answers(s)) return;
    by_system[s] = factors.family == Family::lanes ? determinant_of_lane(factors, position)
                                                   : determinant_of_rows(factors, position);
  });
}

template <class T>
void Kernels<T>::solve_fused(const Threads& threads, const MatrixAccess<T>& A, const Factors<T>& factors,
                             const VectorAccess<const T>& b, const VectorAccess<T>& x, std::span<T> scratch) {
  if constexpr (!is_complex<T>) LanesFactor<T>::solve_fused(threads, A, factors, b, x, scratch);
}

template struct Kernels<float>;
template struct Kernels<double>;
template struct Kernels<Complex<float>>;
template struct Kernels<Complex<double>>;

}  // namespace trellis::detail::cpu
