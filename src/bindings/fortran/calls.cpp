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

/// The arrays of one call, on a batch.
struct Given {
  const FortranRequest& request;
  const Batch& batch;
  FortranArrays arrays{request.matrix_rank, batch.sizes.grid, request.options};

  Blocks blocks(Array lower, Array diagonal, Array upper) const {
    return {arrays.band("lower", *lower), arrays.band("diagonal", *diagonal), arrays.band("upper", *upper),
            request.options.block_order == TRELLIS_ROW_MAJOR};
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
int with_matrix(const char* name, const FortranRequest& request, Array diagonal, const Work& work) {
  const auto batch = [&] {
    return batch_for(request,
                     [&] { return FortranArrays(diagonal->rank, {}, request.options).band("diagonal", *diagonal); });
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

int trellis_fortran_solve(const FortranRequest* request, Array lower, Array diagonal, Array upper, Array b, Array x,
                          Array outcomes) {
  return with_matrix("trellis_solve", *request, diagonal, [&](Call& call, const Given& given) {
    BySystem each = given.by_system("outcomes", outcomes);
    return deliver(call, given.batch.solve(call, given.blocks(lower, diagonal, upper), given.vectors(b, x)), each);
  });
}

int trellis_fortran_factor(FortranRequest* request, Array lower, Array diagonal, Array upper, Array outcomes) {
  return with_matrix("trellis_factor", *request, diagonal, [&](Call& call, const Given& given) {
    BySystem each = given.by_system("outcomes", outcomes);
    const std::shared_ptr<Factors> factors = given.batch.factor(call, given.blocks(lower, diagonal, upper));
    request->lu = static_cast<trellis_factorization*>(make_handle(factors));
    return deliver(call, factors->report(), each);
  });
}

int trellis_fortran_refactor(const FortranRequest* request, Array lower, Array diagonal, Array upper, Array outcomes) {
  return with_factors<std::unique_lock>("trellis_refactor", *request, [&](Call& call, Factors& lu, const Given& given) {
    BySystem each = given.by_system("outcomes", outcomes);
    return deliver(call, lu.refactor(call, given.blocks(lower, diagonal, upper)), each);
  });
}

int trellis_fortran_solve_factored(const FortranRequest* request, Array b, Array x) {
  return with_factors("trellis_solve", *request, [&](Call& call, const Factors& lu, const Given& given) {
    lu.solve(call, given.vectors(b, x));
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

int trellis_fortran_refine(const FortranRequest* request, Array lower, Array diagonal, Array upper, Array b, Array x,
                           Array normwise, Array componentwise) {
  return with_factors("trellis_refine", *request, [&](Call& call, const Factors& lu, const Given& given) {
    BySystem first = given.by_system("normwise", normwise);
    BySystem second = given.by_system("componentwise", componentwise);
    store(call.scalar, lu.refine(call, given.blocks(lower, diagonal, upper), given.vectors(b, x)), first.data(),
          second.data());
    first.deliver();
    second.deliver();
    return status_of(call, lu.report());
  });
}

int trellis_fortran_condition(const FortranRequest* request, Array lower, Array diagonal, Array upper, Array rcond) {
  return with_factors("trellis_reciprocal_condition", *request, [&](Call& call, const Factors& lu, const Given& given) {
    BySystem estimates = given.by_system("rcond", rcond);
    store(call.scalar, lu.reciprocal_condition(call, given.blocks(lower, diagonal, upper)), estimates.data());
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
  return with_matrix("trellis_implicit_step", *request, diagonal, [&](Call& call, const Given& given) {
    BySystem each = given.by_system("outcomes", outcomes);
    const std::span steps(dt, static_cast<std::size_t>(dt_count));
    return deliver(
        call,
        given.batch.implicit_step(call, given.blocks(lower, diagonal, upper), steps, given.vectors(before, after)),
        each);
  });
}

int trellis_fortran_multiply(const FortranRequest* request, Array lower, Array diagonal, Array upper, Array x,
                             Array b) {
  return with_matrix("trellis_multiply", *request, diagonal, [&](Call& call, const Given& given) {
    const auto [product, factor] = given.vectors(b, x);
    given.batch.multiply(call, given.blocks(lower, diagonal, upper), {factor, product});
    return TRELLIS_OK;
  });
}
}
