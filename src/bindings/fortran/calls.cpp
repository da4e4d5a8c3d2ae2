// The calls of the C interface again, for arrays that come with descriptors, and with indices from 1. Their interfaces
// are in trellis_glue.f90.

#include <algorithm>
#include <numeric>

#include "bindings/core/entry.hpp"
#include "bindings/core/results.hpp"
#include "bindings/fortran/arrays.hpp"

using namespace trellis::detail::bindings;

/// What each call is given besides its arrays.
struct FortranRequest {
  trellis_options options;
  trellis_structure* structure;
  trellis_factorization* lu;
  int has_structure;
  int periodic;
  int is_complex;
  int real_bytes;
  int matrix_rank;
};

namespace {

using Array = const CFI_cdesc_t*;

struct FortranOutcome {
  std::int64_t block_row;
  int row;
  int status;
  bool pivoted;
  bool nearly_singular;
};

Call call_of(const char* name, const FortranRequest& request) {
  return {name, 1, {request.is_complex != 0, request.real_bytes}};
}

/// Those that are absent are null.
struct Matrix {
  Array lower;
  Array diagonal;
  Array upper;
  Array right = nullptr;
  Array bottom = nullptr;
  Array corner = nullptr;
};

/// The arrays of one call, on a batch.
struct Given {
  const FortranRequest& request;
  const Batch& batch;
  FortranArrays arrays{request.matrix_rank, batch.sizes.grid, request.options};

  Blocks blocks(const Matrix& A) const {
    return {arrays.band("lower", *A.lower), arrays.band("diagonal", *A.diagonal),
            A.upper != nullptr ? std::optional(arrays.band("upper", *A.upper)) : std::nullopt,
            request.options.block_order == TRELLIS_ROW_MAJOR, arrays.border(A.right, A.bottom, A.corner)};
  }

  VectorPair vectors(Array b, Array x) const {
    return {arrays.vector("b", *b, &batch.sizes), arrays.vector("x", *x, &batch.sizes)};
  }

  BySystem by_system(const char* name, Array array) const { return {name, array, batch.sizes.systems}; }
};

int deliver(const Call& call, const trellis::Report& report, BySystem& outcomes) {
  auto* const each = static_cast<FortranOutcome*>(outcomes.data());
  for (std::int64_t s = 0; each != nullptr && s < report.num_systems(); ++s) {
    const trellis::Outcome one = report[s];
    each[s] = {one.block_row + 1, one.row + 1, status_of(one.status), one.pivoted, one.nearly_singular};
  }
  outcomes.deliver();
  return status_of(call, report);
}

/// The caller's structure, or else the uniform batch that has the shape of `array`.
std::shared_ptr<const Batch> batch_for(const FortranRequest& request, const std::function<Operand()>& array) {
  if (request.has_structure != 0) return behind<Batch>(request.structure);
  const Operand shape = array();
  const auto& [lines, block_rows, rows, columns, planes] = shape.axes;
  return make_uniform_batch(lines.extent, shape.is_flat ? rows.extent : block_rows.extent,
                            shape.is_flat ? 1 : rows.extent, read_boundary(request.periodic));
}

template <class Work>
int with_matrix(const char* name, const FortranRequest& request, const Matrix& A, const Work& work) {
  const auto batch = [&] {
    const auto plain = batch_for(
        request, [&] { return FortranArrays(A.diagonal->rank, {}, request.options).band("diagonal", *A.diagonal); });
    const FortranArrays arrays(A.diagonal->rank, plain->sizes.grid, request.options);
    if (A.corner == nullptr && !plain->sizes.border && (A.right != nullptr || A.bottom != nullptr))
      refuse("the border has no corner");
    return with_border_of(call_of(name, request), plain, arrays.border(nullptr, nullptr, A.corner)[corner_part]);
  };
  return on_batch(call_of(name, request), batch, &request.options,
                  [&](Call& call, const Batch& its_batch, const trellis_options& /*options*/) {
                    if (request.periodic != 0 && !its_batch.sizes.is_periodic)
                      refuse("the options say periodic, but the structure is open");
                    return work(call, Given{request, its_batch});
                  });
}

template <template <class> class Lock = std::shared_lock, class Work>
int with_factors(const char* name, const FortranRequest& request, const Work& work) {
  return on_factors<Lock>(call_of(name, request), request.lu, &request.options,
                          [&](Call& call, Factors& factors, const trellis_options& /*options*/) {
                            check_factors(call, factors);
                            return work(call, factors, Given{request, *factors.batch});
                          });
}

}  // namespace

extern "C" {

int trellis_fortran_structure(std::int64_t systems, const std::int64_t* block_rows, std::int64_t count,
                              const int* sizes, int periodic, trellis_structure** structure) {
  const Call call{"trellis_make_structure", 1};
  return making(call, structure, [&] {
    const std::span rows(block_rows, static_cast<std::size_t>(systems));
    const std::int64_t total = std::reduce(rows.begin(), rows.end());
    if (total != count && std::ranges::all_of(rows, [](std::int64_t length) { return length >= 0; }))
      refuse("the systems have ", total, " block rows in all, but there are ", count, " sizes");
    return make_ragged_batch(call, rows, sizes, read_boundary(periodic));
  });
}

int trellis_fortran_grid(int dimensions, std::int64_t* extents, int axis, int block_size, int periodic,
                         trellis_structure** structure) {
  const Call call{"trellis_make_grid_structure", 1};
  return making(call, structure, [&] {
    std::reverse(extents, extents + dimensions);
    if (axis < 1 || axis > dimensions) refuse("the axis is ", axis, "; it runs from 1 to ", dimensions);
    return make_grid_batch(dimensions, extents, dimensions - axis, block_size, read_boundary(periodic));
  });
}

int trellis_fortran_bordered(const trellis_structure* structure, std::int64_t count, const int* widths,
                             trellis_structure** bordered) {
  const Call call{"trellis_add_border", 1};
  return making(call, bordered, [&] {
    return make_bordered_batch(call, *behind<Batch>(structure), {widths, static_cast<std::size_t>(count)});
  });
}

int trellis_fortran_solve(const FortranRequest* request, Array lower, Array diagonal, Array upper, Array right,
                          Array bottom, Array corner, Array b, Array x, Array outcomes) {
  const Matrix A{lower, diagonal, upper, right, bottom, corner};
  return with_matrix("trellis_solve", *request, A, [&](Call& call, const Given& given) {
    BySystem each = given.by_system("outcomes", outcomes);
    return deliver(call, given.batch.solve(call, given.blocks(A), given.vectors(b, x)), each);
  });
}

/// Without `upper` it is a Cholesky factorization.
int trellis_fortran_factor(FortranRequest* request, Array lower, Array diagonal, Array upper, Array right, Array bottom,
                           Array corner, Array outcomes) {
  const Matrix A{lower, diagonal, upper, right, bottom, corner};
  const Factoring kind = upper != nullptr ? Factoring::lu : Factoring::cholesky;
  const char* const name = kind == Factoring::lu ? "trellis_factor" : "trellis_cholesky";
  return with_matrix(name, *request, A, [&](Call& call, const Given& given) {
    BySystem each = given.by_system("outcomes", outcomes);
    const std::shared_ptr<Factors> factors = given.batch.factor(call, given.blocks(A), kind);
    request->lu = static_cast<trellis_factorization*>(make_handle(factors));
    return deliver(call, factors->report(), each);
  });
}

int trellis_fortran_refactor(const FortranRequest* request, Array lower, Array diagonal, Array upper, Array right,
                             Array bottom, Array corner, Array outcomes) {
  const Matrix A{lower, diagonal, upper, right, bottom, corner};
  return with_factors<std::unique_lock>("trellis_refactor", *request, [&](Call& call, Factors& lu, const Given& given) {
    BySystem each = given.by_system("outcomes", outcomes);
    return deliver(call, lu.refactor(call, given.blocks(A)), each);
  });
}

int trellis_fortran_solve_factored(const FortranRequest* request, Array b, Array x) {
  return with_factors("trellis_solve", *request, [&](Call& call, const Factors& lu, const Given& given) {
    lu.solve(call, given.vectors(b, x));
    return status_of(call, lu.report());
  });
}

int trellis_fortran_solve_factor(const FortranRequest* request, Array z, Array x) {
  return with_factors("trellis_solve_factor", *request, [&](Call& call, const Factors& lu, const Given& given) {
    lu.solve_factor(call, given.vectors(z, x));
    return status_of(call, lu.report());
  });
}

int trellis_fortran_selected_inverse(const FortranRequest* request, Array lower, Array diagonal, Array upper,
                                     Array right, Array bottom, Array corner) {
  return with_factors("trellis_selected_inverse", *request, [&](Call& call, const Factors& lu, const Given& given) {
    lu.selected_inverse(call, given.blocks({lower, diagonal, upper, right, bottom, corner}));
    return status_of(call, lu.report());
  });
}

int trellis_fortran_solve_each(const FortranRequest* request, Array b, Array x) {
  return with_factors("trellis_solve_each", *request, [&](Call& call, const Factors& lu, const Given& /*given*/) {
    const bool has_blocks = request->matrix_rank > 2 || lu.batch->sizes.largest_block > 1;
    const auto arrays = [&](const trellis::detail::GridLines& grid) {
      return FortranArrays::lines(has_blocks, grid, request->options);
    };
    const std::shared_ptr<const Batch> lines = batch_for(*request, [&] { return arrays({}).vector("b", *b, nullptr); });
    lu.solve_each(call, *lines, Given{*request, *lines, arrays(lines->sizes.grid)}.vectors(b, x));
    return status_of(call, lu.report());
  });
}

int trellis_fortran_refine(const FortranRequest* request, Array lower, Array diagonal, Array upper, Array right,
                           Array bottom, Array corner, Array b, Array x, Array normwise, Array componentwise) {
  const Matrix A{lower, diagonal, upper, right, bottom, corner};
  return with_factors("trellis_refine", *request, [&](Call& call, const Factors& lu, const Given& given) {
    BySystem first = given.by_system("normwise", normwise);
    BySystem second = given.by_system("componentwise", componentwise);
    store(call.scalar, lu.refine(call, given.blocks(A), given.vectors(b, x)), first.data(), second.data());
    first.deliver();
    second.deliver();
    return status_of(call, lu.report());
  });
}

int trellis_fortran_condition(const FortranRequest* request, Array lower, Array diagonal, Array upper, Array right,
                              Array bottom, Array corner, Array rcond) {
  const Matrix A{lower, diagonal, upper, right, bottom, corner};
  return with_factors("trellis_reciprocal_condition", *request, [&](Call& call, const Factors& lu, const Given& given) {
    BySystem estimates = given.by_system("rcond", rcond);
    store(call.scalar, lu.reciprocal_condition(call, given.blocks(A)), estimates.data());
    estimates.deliver();
    return TRELLIS_OK;
  });
}

int trellis_fortran_determinant(const FortranRequest* request, Array sign, Array log_abs) {
  return with_factors("trellis_log_determinant", *request, [&](Call& call, const Factors& lu, const Given& given) {
    BySystem signs = given.by_system("sign", sign);
    BySystem logarithms = given.by_system("log_abs", log_abs);
    store(call.scalar, lu.log_determinant(call), signs.data(), logarithms.data());
    signs.deliver();
    logarithms.deliver();
    return TRELLIS_OK;
  });
}

int trellis_fortran_implicit_step(const FortranRequest* request, Array lower, Array diagonal, Array upper,
                                  std::int64_t dt_count, const double* dt, Array before, Array after, Array outcomes) {
  const Matrix A{lower, diagonal, upper};
  return with_matrix("trellis_implicit_step", *request, A, [&](Call& call, const Given& given) {
    BySystem each = given.by_system("outcomes", outcomes);
    const std::span steps(dt, static_cast<std::size_t>(dt_count));
    return deliver(call, given.batch.implicit_step(call, given.blocks(A), steps, given.vectors(before, after)), each);
  });
}

int trellis_fortran_multiply(const FortranRequest* request, Array lower, Array diagonal, Array upper, Array right,
                             Array bottom, Array corner, Array x, Array b) {
  const Matrix A{lower, diagonal, upper, right, bottom, corner};
  return with_matrix("trellis_multiply", *request, A, [&](Call& call, const Given& given) {
    const auto [product, factor] = given.vectors(b, x);
    given.batch.multiply(call, given.blocks(A), {factor, product});
    return TRELLIS_OK;
  });
}
}
