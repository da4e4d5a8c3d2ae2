// The calls of <trellis.h> that come in four scalar types.

#include "bindings/c/arrays.hpp"
#include "bindings/core/entry.hpp"
#include "bindings/core/results.hpp"

using namespace trellis::detail::bindings;

namespace {

struct Bands {
  const void* lower;
  const void* diagonal;
  const void* upper;

  Blocks in(const CArrays& arrays) const { return arrays.blocks(lower, diagonal, upper); }
};

struct Columns {
  int64_t count;
  const void* b;
  const void* x;

  VectorPair in(const CArrays& arrays) const { return {arrays.b(b, count), arrays.x(x, count)}; }
};

/// Returns work(call, factors, arrays), once the call is known to fit the factors.
template <template <class> class Lock = std::shared_lock, class Work>
int with_arrays(const Call& named, const trellis_factorization* lu, const trellis_options* options, const Work& work) {
  return on_factors<Lock>(named, lu, options, [&](Call& call, Factors& factors, const trellis_options& given) {
    check_factors(call, factors);
    return work(call, factors, CArrays(call, *factors.batch, given));
  });
}

template <class Work>
int with_arrays(const Call& named, const trellis_structure* structure, const trellis_options* options,
                const Work& work) {
  const auto find = [&] { return behind<Batch>(structure); };
  return on_batch(named, find, options, [&](Call& call, const Batch& batch, const trellis_options& given) {
    return work(call, batch, CArrays(call, batch, given));
  });
}

int solve(const Call& named, const trellis_structure* structure, Bands A, Columns vectors,
          const trellis_options* options, trellis_outcomes* outcomes) {
  return with_arrays(named, structure, options, [&](Call& call, const Batch& batch, const CArrays& arrays) {
    check_outcomes(outcomes);
    return status_of(call, batch.solve(call, A.in(arrays), vectors.in(arrays)), outcomes);
  });
}

int factor(const Call& named, Factoring kind, const trellis_structure* structure, Bands A,
           const trellis_options* options, trellis_factorization** lu, trellis_outcomes* outcomes) {
  if (lu != nullptr) *lu = nullptr;
  return with_arrays(named, structure, options, [&](Call& call, const Batch& batch, const CArrays& arrays) {
    if (lu == nullptr) refuse("the address for the factorization is null");
    check_outcomes(outcomes);
    const std::shared_ptr<Factors> factors = batch.factor(call, A.in(arrays), kind);
    *lu = static_cast<trellis_factorization*>(make_handle(factors));
    return status_of(call, factors->report(), outcomes);
  });
}

int refactor(const Call& named, trellis_factorization* lu, Bands A, const trellis_options* options,
             trellis_outcomes* outcomes) {
  return with_arrays<std::unique_lock>(named, lu, options, [&](Call& call, Factors& factors, const CArrays& arrays) {
    check_outcomes(outcomes);
    return status_of(call, factors.refactor(call, A.in(arrays)), outcomes);
  });
}

int solve_factored(const Call& named, const trellis_factorization* lu, Columns vectors,
                   const trellis_options* options) {
  return with_arrays(named, lu, options, [&](Call& call, const Factors& factors, const CArrays& arrays) {
    factors.solve(call, vectors.in(arrays));
    return status_of(call, factors.report());
  });
}

int solve_factor(const Call& named, const trellis_factorization* lu, Columns vectors, const trellis_options* options) {
  return with_arrays(named, lu, options, [&](Call& call, const Factors& factors, const CArrays& arrays) {
    factors.solve_factor(call, vectors.in(arrays));
    return status_of(call, factors.report());
  });
}

int selected_inverse(const Call& named, const trellis_factorization* lu, Bands G, const CArrays::BorderPointers& border,
                     const trellis_options* options) {
  return with_arrays(named, lu, options, [&](Call& call, const Factors& factors, const CArrays& arrays) {
    factors.selected_inverse(call, arrays.blocks(G.lower, G.diagonal, G.upper, border));
    return status_of(call, factors.report());
  });
}

int solve_each(const Call& named, const trellis_factorization* lu, const trellis_structure* lines, Columns vectors,
               const trellis_options* options) {
  return on_factors(named, lu, options, [&](Call& call, const Factors& factors, const trellis_options& given) {
    check_factors(call, factors);
    const std::shared_ptr<const Batch> batch = behind<Batch>(lines);
    factors.solve_each(call, *batch, vectors.in(CArrays(call, *batch, given)));
    return status_of(call, factors.report());
  });
}

int refine(const Call& named, const trellis_factorization* lu, Bands A, Columns vectors, const trellis_options* options,
           void* normwise, void* componentwise) {
  return with_arrays(named, lu, options, [&](Call& call, const Factors& factors, const CArrays& arrays) {
    store(call.scalar, factors.refine(call, A.in(arrays), vectors.in(arrays)), normwise, componentwise);
    return status_of(call, factors.report());
  });
}

int backward_error(const Call& named, const trellis_structure* structure, Bands A, Columns vectors,
                   const trellis_options* options, void* normwise, void* componentwise) {
  return with_arrays(named, structure, options, [&](Call& call, const Batch& batch, const CArrays& arrays) {
    store(call.scalar, batch.backward_error(call, A.in(arrays), vectors.in(arrays)), normwise, componentwise);
    return TRELLIS_OK;
  });
}

int reciprocal_condition(const Call& named, const trellis_factorization* lu, Bands A, const trellis_options* options,
                         void* rcond) {
  return with_arrays(named, lu, options, [&](Call& call, const Factors& factors, const CArrays& arrays) {
    if (rcond == nullptr && factors.batch->sizes.systems > 0) refuse("rcond is null");
    store(call.scalar, factors.reciprocal_condition(call, A.in(arrays)), rcond);
    return TRELLIS_OK;
  });
}

int log_determinant(const Call& named, const trellis_factorization* lu, void* sign, void* log_abs) {
  return on_factors(named, lu, nullptr, [&](Call& call, const Factors& factors, const trellis_options& /*given*/) {
    call.on_device = factors.on_device;
    check_factors(call, factors);
    if (factors.batch->sizes.systems > 0 && (sign == nullptr || log_abs == nullptr))
      refuse(sign == nullptr ? "sign" : "log_abs", " is null");
    store(call.scalar, factors.log_determinant(call), sign, log_abs);
    return TRELLIS_OK;
  });
}

int multiply(const Call& named, const trellis_structure* structure, Bands A, Columns vectors,
             const trellis_options* options) {
  return with_arrays(named, structure, options, [&](Call& call, const Batch& batch, const CArrays& arrays) {
    const auto [b, x] = vectors.in(arrays);
    batch.multiply(call, A.in(arrays), {x, b});
    return TRELLIS_OK;
  });
}

int implicit_step(const Call& named, const trellis_structure* structure, Bands R, int64_t dt_count, const double* dt,
                  Columns vectors, const trellis_options* options, trellis_outcomes* outcomes) {
  return with_arrays(named, structure, options, [&](Call& call, const Batch& batch, const CArrays& arrays) {
    check_outcomes(outcomes);
    if (dt_count < 0) refuse("dt_count is ", dt_count);
    if (dt == nullptr && dt_count > 0) refuse("dt is null");
    const std::span steps(dt, static_cast<size_t>(dt_count));
    return status_of(call, batch.implicit_step(call, R.in(arrays), steps, vectors.in(arrays)), outcomes);
  });
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names of types
#define TRELLIS_THIS_CALL(T) \
  Call { __func__, 0, scalar_type_of<T> }
#define TRELLIS_BANDS(T) const T *lower, const T *diagonal, const T *upper

/// `L` is the letter of the scalar `T`, whose real type is `R`.
#define TRELLIS_DEFINE_CALLS(L, T, R)                                                                                 \
  int trellis_##L##solve(const trellis_structure* structure, TRELLIS_BANDS(T), int64_t columns, const T* b, T* x,     \
                         const trellis_options* options, trellis_outcomes* outcomes) {                                \
    return solve(TRELLIS_THIS_CALL(T), structure, {lower, diagonal, upper}, {columns, b, x}, options, outcomes);      \
  }                                                                                                                   \
  int trellis_##L##factor(const trellis_structure* structure, TRELLIS_BANDS(T), const trellis_options* options,       \
                          trellis_factorization** lu, trellis_outcomes* outcomes) {                                   \
    return factor(TRELLIS_THIS_CALL(T), Factoring::lu, structure, {lower, diagonal, upper}, options, lu, outcomes);   \
  }                                                                                                                   \
  int trellis_##L##cholesky(const trellis_structure* structure, const T* lower, const T* diagonal,                    \
                            const trellis_options* options, trellis_factorization** lu, trellis_outcomes* outcomes) { \
    return factor(TRELLIS_THIS_CALL(T), Factoring::cholesky, structure, {lower, diagonal, nullptr}, options, lu,      \
                  outcomes);                                                                                          \
  }                                                                                                                   \
  int trellis_##L##refactor(trellis_factorization* lu, TRELLIS_BANDS(T), const trellis_options* options,              \
                            trellis_outcomes* outcomes) {                                                             \
    return refactor(TRELLIS_THIS_CALL(T), lu, {lower, diagonal, upper}, options, outcomes);                           \
  }                                                                                                                   \
  int trellis_##L##solve_factored(const trellis_factorization* lu, int64_t columns, const T* b, T* x,                 \
                                  const trellis_options* options) {                                                   \
    return solve_factored(TRELLIS_THIS_CALL(T), lu, {columns, b, x}, options);                                        \
  }                                                                                                                   \
  int trellis_##L##solve_factor(const trellis_factorization* lu, int64_t columns, const T* z, T* x,                   \
                                const trellis_options* options) {                                                     \
    return solve_factor(TRELLIS_THIS_CALL(T), lu, {columns, z, x}, options);                                          \
  }                                                                                                                   \
  int trellis_##L##selected_inverse(const trellis_factorization* lu, T* lower, T* diagonal, T* upper, T* right,       \
                                    T* bottom, T* corner, const trellis_options* options) {                           \
    return selected_inverse(TRELLIS_THIS_CALL(T), lu, {lower, diagonal, upper}, {right, bottom, corner}, options);    \
  }                                                                                                                   \
  int trellis_##L##solve_each(const trellis_factorization* lu, const trellis_structure* lines, int64_t columns,       \
                              const T* b, T* x, const trellis_options* options) {                                     \
    return solve_each(TRELLIS_THIS_CALL(T), lu, lines, {columns, b, x}, options);                                     \
  }                                                                                                                   \
  int trellis_##L##refine(const trellis_factorization* lu, TRELLIS_BANDS(T), int64_t columns, const T* b, T* x,       \
                          const trellis_options* options, R* normwise, R* componentwise) {                            \
    return refine(TRELLIS_THIS_CALL(T), lu, {lower, diagonal, upper}, {columns, b, x}, options, normwise,             \
                  componentwise);                                                                                     \
  }                                                                                                                   \
  int trellis_##L##backward_error(const trellis_structure* structure, TRELLIS_BANDS(T), int64_t columns, const T* b,  \
                                  const T* x, const trellis_options* options, R* normwise, R* componentwise) {        \
    return backward_error(TRELLIS_THIS_CALL(T), structure, {lower, diagonal, upper}, {columns, b, x}, options,        \
                          normwise, componentwise);                                                                   \
  }                                                                                                                   \
  int trellis_##L##reciprocal_condition(const trellis_factorization* lu, TRELLIS_BANDS(T),                            \
                                        const trellis_options* options, R* rcond) {                                   \
    return reciprocal_condition(TRELLIS_THIS_CALL(T), lu, {lower, diagonal, upper}, options, rcond);                  \
  }                                                                                                                   \
  int trellis_##L##log_determinant(const trellis_factorization* lu, T* sign, R* log_abs) {                            \
    return log_determinant(TRELLIS_THIS_CALL(T), lu, sign, log_abs);                                                  \
  }                                                                                                                   \
  int trellis_##L##multiply(const trellis_structure* structure, TRELLIS_BANDS(T), int64_t columns, const T* x, T* b,  \
                            const trellis_options* options) {                                                         \
    return multiply(TRELLIS_THIS_CALL(T), structure, {lower, diagonal, upper}, {columns, b, x}, options);             \
  }

#define TRELLIS_DEFINE_REAL_CALLS(L, T)                                                                               \
  int trellis_##L##implicit_step(const trellis_structure* structure, TRELLIS_BANDS(T), int64_t dt_count,              \
                                 const double* dt, const T* before, T* after, const trellis_options* options,         \
                                 trellis_outcomes* outcomes) {                                                        \
    return implicit_step(TRELLIS_THIS_CALL(T), structure, {lower, diagonal, upper}, dt_count, dt, {1, before, after}, \
                         options, outcomes);                                                                          \
  }
// NOLINTEND(bugprone-macro-parentheses)

TRELLIS_DEFINE_CALLS(s, float, float)
TRELLIS_DEFINE_CALLS(d, double, double)
TRELLIS_DEFINE_CALLS(c, trellis_complex_float, float)
TRELLIS_DEFINE_CALLS(z, trellis_complex_double, double)
TRELLIS_DEFINE_REAL_CALLS(s, float)
TRELLIS_DEFINE_REAL_CALLS(d, double)
