#include "solver/method.hpp"

#include "solver/direct.hpp"

namespace trellis::detail {

template <class T>
std::unique_ptr<Method<T>> make_method(const Backend<T>& backend, const Partitions& partitions, Outcome* outcomes,
                                       const FactorOptions& options) {
  return std::make_unique<Direct<T>>(backend, partitions, outcomes, options.pivoting);
}

template <class T>
Report solve_once(const Backend<T>& backend, const Partitions& partitions, const MatrixAccess<T>& A,
                  const std::string& label, const VectorAccess<const T>& b, const VectorAccess<T>& x,
                  const FactorOptions& options) {
  Direct<T> direct(backend, partitions, nullptr, options.pivoting,
                   b.columns == 1 ? Use::one_column_once : Use::many_solves);
  return direct.solve_once(backend, A, label, b, x);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define TRELLIS_INSTANTIATE(T)                                                                                 \
  template std::unique_ptr<Method<T>> make_method(const Backend<T>&, const Partitions&, Outcome*,              \
                                                  const FactorOptions&);                                       \
  template Report solve_once(const Backend<T>&, const Partitions&, const MatrixAccess<T>&, const std::string&, \
                             const VectorAccess<const T>&, const VectorAccess<T>&, const FactorOptions&);
// NOLINTEND(bugprone-macro-parentheses)
TRELLIS_INSTANTIATE(float)
TRELLIS_INSTANTIATE(double)
TRELLIS_INSTANTIATE(Complex<float>)
TRELLIS_INSTANTIATE(Complex<double>)
#undef TRELLIS_INSTANTIATE

}  // namespace trellis::detail
