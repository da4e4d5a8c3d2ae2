#include "accuracy/matrices.hpp"

#include <algorithm>

namespace trellis::test {

System wilkinson(int n, double diagonal, double below) {
  System W(Sizes{n});
  W.for_each([&](int r, int c, Number& a) { a = r == c || c == n - 1 ? diagonal : c < r ? below : 0; });
  return W;
}

System placed(Scalar scalar, const System& core, const Sizes& sizes, int first, Boundary boundary) {
  System A(sizes, boundary);
  embedded(scalar, core, sizes, first).for_each([&](int r, int c, Number a) { A(r, c) = a; });
  return A;
}

System times(Scalar scalar, System A, Number factor) {
  for (Number& a : A.values()) a = scalar.round(a * factor);
  return A;
}

Vectors times(Scalar scalar, Vectors x, double factor) {
  for (Number& a : x.values) a = scalar.round(a * factor);
  return x;
}

Vectors rows_of(const Vectors& x, std::int64_t first, std::int64_t count) {
  Vectors part(count, x.columns);
  for (std::int64_t j = 0; j < x.columns; ++j) std::copy_n(&x(first, j), count, &part(0, j));
  return part;
}

System transposed(const System& A, Transpose transpose) {
  System T(A.sizes(), A.boundary());
  T.for_each([&](int r, int c, Number& t) {
    const Number a = A(A.wrapped(c), r + A.wrapped(c) - c);
    t = transpose == Transpose::conjugate ? std::conj(a) : a;
  });
  return T;
}

}  // namespace trellis::test
