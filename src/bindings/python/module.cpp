// trellis._core: the calls of the C interface on arrays that the package has shaped. _core.pyi has their types.

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include <optional>
#include <tuple>

#include "bindings/core/results.hpp"
#include "bindings/core/threads.hpp"
#include "bindings/python/arrays.hpp"
#include "bindings/python/interpreter.hpp"

namespace nb = nanobind;

namespace trellis::detail::bindings {
namespace {

template <class T>
using HostList = nb::ndarray<T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Results = nb::ndarray<nb::c_contig, nb::device::cpu>;

template <class Handle, int (*destroy)(Handle*)>
struct Owner {
  Owner() = default;
  Owner(const Owner&) = delete;
  Owner& operator=(const Owner&) = delete;
  ~Owner() { destroy(handle); }

  Handle* handle = nullptr;
};
using PyStructure = Owner<trellis_structure, trellis_destroy_structure>;
using PyFactors = Owner<trellis_factorization, trellis_destroy_factorization>;

DevicePlace find_place() {
  DevicePlace place;
  Interpreter::run([&] {
    return with_kokkos({"trellis"}, [&] {
      place = device_place();
      return TRELLIS_OK;
    });
  });
  return place;
}

/// Whether to pivot always, whether to equilibrate, the partitioning and the precision.
using Method = std::tuple<bool, bool, int, int>;

trellis_options options_of(const Call& call, int transpose, const Method& method = {}) {
  trellis_options options = TRELLIS_OPTIONS_INIT;
  std::tie(options.pivoting, options.equilibrate, options.partitioning, options.precision) = method;
  options.transpose = transpose;
  options.memory = call.on_device ? TRELLIS_DEVICE : TRELLIS_HOST;
  // The arrays' own library has made this stream wait for them.
  if (call.on_device) options.stream = find_place().stream;
  return options;
}

/// A row for each system, of its status, block row, row, and whether it pivoted and is nearly singular.
class OutcomeTable {
 public:
  /// Unless it is wanted, it stays empty if there is nothing to tell.
  int take(const Report& report, bool is_wanted) {
    if (!is_wanted && report.ok() && report.num_nearly_singular() == 0) return TRELLIS_OK;
    auto& rows = rows_.emplace();
    for (std::int64_t s = 0; s < report.num_systems(); ++s) {
      const Outcome one = report[s];
      rows.insert(rows.end(), {status_of(one.status), one.block_row, one.row, one.pivoted, one.nearly_singular});
    }
    return TRELLIS_OK;
  }

  nb::object for_python() const {
    return rows_ ? nb::object(nb::bytes(rows_->data(), rows_->size() * sizeof(std::int64_t))) : nb::none();
  }

 private:
  std::optional<std::vector<std::int64_t>> rows_;
};

std::shared_ptr<const Batch> uniform_batch_of(const Operand& array, bool periodic) {
  return make_uniform_batch(array.axes[0].extent, array.axes[1].extent, array.axes[2].extent, read_boundary(periodic));
}

/// Runs work(call, batch) on the structure, or without one on the uniform batch that `A` has the shape of.
template <class Work>
void run_on_matrix(const Call& named, const PyStructure* structure, bool periodic, const Blocks& A,
                   const trellis_options& options, const Work& work) {
  const auto find = [&]() -> std::shared_ptr<const Batch> {
    if (structure != nullptr) return behind<Batch>(structure->handle);
    return with_border_of(named, uniform_batch_of(A.diagonal, periodic), A.border[corner_part]);
  };
  Interpreter::run([&] {
    return on_batch(named, find, &options, [&](Call& call, const Batch& batch, const trellis_options& /*given*/) {
      return work(call, batch);
    });
  });
}

/// Runs work(call, factors).
template <template <class> class Lock = std::shared_lock, class Work>
void run_on_factors(const Call& named, const PyFactors& lu, int transpose, const Work& work) {
  const trellis_options options = options_of(named, transpose);
  Interpreter::run([&] {
    return on_factors<Lock>(named, lu.handle, &options, [&](Call& call, Factors& factors, const trellis_options&) {
      check_factors(call, factors);
      work(call, factors);
      return TRELLIS_OK;
    });
  });
}

void* room_for(const Results& array, std::int64_t bytes, const Factors& factors) {
  if (std::cmp_not_equal(array.nbytes(), bytes * factors.batch->sizes.systems)) refuse("a result has the wrong size");
  return array.data();
}

void make_structure(PyStructure* self, const HostList<const std::int64_t>& block_rows, const HostList<const int>& sizes,
                    bool periodic) {
  auto* const structure = new (self) PyStructure;
  Interpreter::run([&] {
    return trellis_make_structure(static_cast<std::int64_t>(block_rows.size()), block_rows.data(), sizes.data(),
                                  periodic, &structure->handle);
  });
}

std::unique_ptr<PyStructure> with_border(const PyStructure& structure, const HostList<const int>& widths) {
  auto bordered = std::make_unique<PyStructure>();
  const Call call{"trellis.Structure"};
  Interpreter::run([&] {
    return making(call, &bordered->handle, [&] {
      return make_bordered_batch(call, *behind<Batch>(structure.handle), {widths.data(), widths.size()});
    });
  });
  return bordered;
}

std::vector<std::int64_t> lengths_of(const PyStructure& structure) {
  trellis_lengths lengths = TRELLIS_LENGTHS_INIT;
  raise_if_refused(trellis_get_lengths(structure.handle, nullptr, &lengths));
  return {lengths.unknowns, lengths.lower,  lengths.diagonal, lengths.upper,
          lengths.right,    lengths.bottom, lengths.corner};
}

nb::object solve(const PyStructure* structure, bool periodic, const Matrix& matrix, const Input& b, const Output& x,
                 const Method& method, int transpose, bool wants_outcomes) {
  const Call named = call_on("trellis.solve", matrix);
  const Blocks A = blocks_of(named, matrix);
  const VectorPair vectors = vectors_of(named, b, x);
  OutcomeTable outcomes;
  run_on_matrix(
      named, structure, periodic, A, options_of(named, transpose, method),
      [&](Call& call, const Batch& batch) { return outcomes.take(batch.solve(call, A, vectors), wants_outcomes); });
  return outcomes.for_python();
}

void multiply(const PyStructure* structure, bool periodic, const Matrix& matrix, const Input& x, const Output& b) {
  const Call named = call_on("trellis.multiply", matrix);
  const Blocks A = blocks_of(named, matrix);
  const VectorPair vectors = vectors_of(named, x, b);
  run_on_matrix(named, structure, periodic, A, options_of(named, TRELLIS_NO_TRANSPOSE),
                [&](Call& call, const Batch& batch) {
                  batch.multiply(call, A, vectors);
                  return TRELLIS_OK;
                });
}

nb::object implicit_step(const PyStructure* structure, bool periodic, const Matrix& matrix, const Input& before,
                         const Output& after, const HostList<const double>& dt, int transpose, bool wants_outcomes) {
  const Call named = call_on("trellis.implicit_step", matrix);
  const Blocks R = blocks_of(named, matrix);
  const VectorPair vectors = vectors_of(named, before, after);
  OutcomeTable outcomes;
  run_on_matrix(named, structure, periodic, R, options_of(named, transpose), [&](Call& call, const Batch& batch) {
    return outcomes.take(batch.implicit_step(call, R, {dt.data(), dt.size()}, vectors), wants_outcomes);
  });
  return outcomes.for_python();
}

/// A matrix without upper gets Cholesky factors.
std::unique_ptr<PyFactors> factor(const PyStructure* structure, bool periodic, const Matrix& matrix,
                                  const Method& method) {
  Call named = call_on("trellis.factor", matrix);
  const Blocks A = blocks_of(named, matrix);
  const Factoring kind = A.upper ? Factoring::lu : Factoring::cholesky;
  if (kind == Factoring::cholesky) named.name = "trellis.cholesky";
  auto lu = std::make_unique<PyFactors>();
  run_on_matrix(named, structure, periodic, A, options_of(named, TRELLIS_NO_TRANSPOSE, method),
                [&](Call& call, const Batch& batch) {
                  lu->handle = static_cast<trellis_factorization*>(make_handle(batch.factor(call, A, kind)));
                  return TRELLIS_OK;
                });
  return lu;
}

void refactor(const PyFactors& lu, const Matrix& matrix) {
  const Call named = call_on("Factorization.refactor", matrix);
  const Blocks A = blocks_of(named, matrix);
  run_on_factors<std::unique_lock>(named, lu, TRELLIS_NO_TRANSPOSE,
                                   [&](Call& call, Factors& factors) { factors.refactor(call, A); });
}

nb::object outcomes_of(const PyFactors& lu, bool is_wanted) {
  OutcomeTable outcomes;
  Interpreter::run([&] {
    return on_factors(
        {"Factorization.outcomes"}, lu.handle, nullptr,
        [&](Call&, Factors& factors, const trellis_options&) { return outcomes.take(factors.report(), is_wanted); });
  });
  return outcomes.for_python();
}

/// With `each`, the systems of b share the factors of one.
void substitute(const PyFactors& lu, const Input& b, const Output& x, int transpose, bool each) {
  const Call named = call_on("Factorization.solve", b);
  const VectorPair vectors = vectors_of(named, b, x);
  run_on_factors(named, lu, transpose, [&](Call& call, const Factors& factors) {
    each ? factors.solve_each(call, *uniform_batch_of(vectors.input, false), vectors) : factors.solve(call, vectors);
  });
}

void solve_factor(const PyFactors& lu, const Input& z, const Output& x) {
  const Call named = call_on("Cholesky.solve_factor", z);
  const VectorPair vectors = vectors_of(named, z, x);
  run_on_factors(named, lu, TRELLIS_NO_TRANSPOSE,
                 [&](Call& call, const Factors& factors) { factors.solve_factor(call, vectors); });
}

void selected_inverse(const PyFactors& lu, const std::vector<Output>& matrix) {
  const Call named = call_on("Factorization.selected_inverse", matrix);
  const Blocks G = blocks_of(named, matrix);
  run_on_factors(named, lu, TRELLIS_NO_TRANSPOSE,
                 [&](Call& call, const Factors& factors) { factors.selected_inverse(call, G); });
}

void refine(const PyFactors& lu, const Matrix& matrix, const Input& b, const Output& x, int transpose,
            const Results& normwise, const Results& componentwise) {
  const Call named = call_on("Factorization.refine", matrix);
  const Blocks A = blocks_of(named, matrix);
  const VectorPair vectors = vectors_of(named, b, x);
  run_on_factors(named, lu, transpose, [&](Call& call, const Factors& factors) {
    store(call.scalar, factors.refine(call, A, vectors), room_for(normwise, call.scalar.real_bytes, factors),
          room_for(componentwise, call.scalar.real_bytes, factors));
  });
}

void condition(const PyFactors& lu, const Matrix& matrix, const Results& rcond) {
  const Call named = call_on("Factorization.rcond", matrix);
  const Blocks A = blocks_of(named, matrix);
  run_on_factors(named, lu, TRELLIS_NO_TRANSPOSE, [&](Call& call, const Factors& factors) {
    store(call.scalar, factors.reciprocal_condition(call, A), room_for(rcond, call.scalar.real_bytes, factors));
  });
}

void determinant(const PyFactors& lu, const Results& sign, const Results& log_abs) {
  Interpreter::run([&] {
    return on_factors({"Factorization.slogdet"}, lu.handle, nullptr,
                      [&](Call& call, Factors& factors, const trellis_options&) {
                        call.scalar = factors.scalar;
                        call.on_device = factors.on_device;
                        if (call.on_device) call.stream = device_place().stream;
                        store(call.scalar, factors.log_determinant(call), room_for(sign, call.scalar.bytes(), factors),
                              room_for(log_abs, call.scalar.real_bytes, factors));
                        return TRELLIS_OK;
                      });
  });
}

std::string describe(const PyFactors& lu) {
  const char* text = nullptr;
  Interpreter::run([&] { return trellis_describe(lu.handle, &text); });
  return text;
}

int get_num_threads() {
  int threads = 0;
  Interpreter::run([&] { return trellis_get_num_threads(&threads); });
  return threads;
}

/// DLPack's type and number of the GPU, and the stream of the kernels.
std::tuple<int, int, std::uintptr_t> place() {
  const DevicePlace found = find_place();
  return {found.dlpack_type, found.number, reinterpret_cast<std::uintptr_t>(found.stream)};
}

}  // namespace
}  // namespace trellis::detail::bindings

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param): nanobind's signature
  namespace core = trellis::detail::bindings;
  // Objects that are alive at exit are freed when Kokkos stops.
  nb::set_leak_warnings(false);
  const auto given = nb::arg().noconvert();
  const auto structure = nb::arg("structure").none();

  nb::class_<core::PyStructure>(module, "Structure")
      .def("__init__", core::make_structure)
      .def("with_border", core::with_border)
      .def("lengths", core::lengths_of);
  nb::class_<core::PyFactors>(module, "Factors")
      .def("refactor", core::refactor)
      .def("outcomes", core::outcomes_of)
      .def("solve", core::substitute)
      .def("solve_factor", core::solve_factor)
      .def("selected_inverse", core::selected_inverse, given)
      .def("refine", core::refine)
      .def("condition", core::condition)
      .def("determinant", core::determinant)
      .def("describe", core::describe);
  module.def("solve", core::solve, structure, given, given, given, given, given, given, given);
  module.def("implicit_step", core::implicit_step, structure, given, given, given, given, given, given, given);
  module.def("multiply", core::multiply, structure, given, given, given, given);
  module.def("factor", core::factor, structure, given, given, given);
  module.def("set_num_threads", [](int threads) { core::raise_if_refused(trellis_set_num_threads(threads)); });
  module.def("get_num_threads", core::get_num_threads);
  module.def("has_device", core::has_device);
  module.def("place", core::place);
  module.def("version", trellis_version);
  module.def("begin_exit", core::Interpreter::begin_exit);
  module.def("forget_other_threads", core::Interpreter::forget_other_threads);
}
