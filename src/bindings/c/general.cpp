// The calls of <trellis.h> that have no scalar type.

#include <string>

#include "bindings/c/arrays.hpp"
#include "bindings/core/entry.hpp"
#include "bindings/core/threads.hpp"

using namespace trellis::detail::bindings;

namespace {

template <class Kind>
int destroy(const char* name, const void* handle) {
  return guarded({name}, [&] {
    const Visit visit(Visit::Needs::nothing);
    // Once Kokkos has stopped, all handles are gone.
    if (handle != nullptr && visit.has_kokkos() && behind<Kind>(handle)) destroy_handle(handle);
    return TRELLIS_OK;
  });
}

}  // namespace

int trellis_initialize() {
  return with_kokkos({"trellis_initialize"}, [] { return TRELLIS_OK; });
}

int trellis_finalize() {
  return guarded({"trellis_finalize"}, [] {
    stop();
    return TRELLIS_OK;
  });
}

int trellis_set_num_threads(int threads) {
  return guarded({"trellis_set_num_threads"}, [&] {
    set_threads(threads);
    return TRELLIS_OK;
  });
}

int trellis_get_num_threads(int* threads) {
  return with_kokkos({"trellis_get_num_threads"}, [&] {
    if (threads == nullptr) refuse("the address for the result is null");
    *threads = count_threads();
    return TRELLIS_OK;
  });
}

int trellis_has_device() { return has_device() ? 1 : 0; }
const char* trellis_version() { return TRELLIS_VERSION; }
const char* trellis_last_error() { return last_error(); }

int trellis_make_structure(int64_t systems, const int64_t* block_rows, const int* sizes, int boundary,
                           trellis_structure** structure) {
  const Call call{"trellis_make_structure"};
  return making(call, structure, [&] {
    constexpr int64_t most_systems = int64_t{1} << 53;  // Their lengths would not fit any memory.
    if (systems < 0 || systems > most_systems) refuse("systems is ", systems, "; it runs from 0 to ", most_systems);
    if (systems > 0 && block_rows == nullptr) refuse("block_rows is null");
    return make_ragged_batch(call, {block_rows, static_cast<size_t>(systems)}, sizes, read_boundary(boundary));
  });
}

int trellis_make_uniform_structure(int64_t systems, int64_t block_rows, int block_size, int boundary,
                                   trellis_structure** structure) {
  return making({"trellis_make_uniform_structure"}, structure,
                [&] { return make_uniform_batch(systems, block_rows, block_size, read_boundary(boundary)); });
}

int trellis_make_grid_structure(int dimensions, const int64_t* extents, int axis, int block_size, int boundary,
                                trellis_structure** structure) {
  return making({"trellis_make_grid_structure"}, structure,
                [&] { return make_grid_batch(dimensions, extents, axis, block_size, read_boundary(boundary)); });
}

int trellis_make_bordered_structure(const trellis_structure* structure, const int* widths,
                                    trellis_structure** bordered) {
  const Call call{"trellis_make_bordered_structure"};
  return making(call, bordered, [&] {
    const std::shared_ptr<const Batch> batch = behind<Batch>(structure);
    if (widths == nullptr && batch->sizes.systems > 0) refuse("widths is null");
    return make_bordered_batch(call, *batch, {widths, static_cast<size_t>(batch->sizes.systems)});
  });
}

int trellis_get_lengths(const trellis_structure* structure, const trellis_options* options, trellis_lengths* lengths) {
  const Call call{"trellis_get_lengths"};
  return with_kokkos(call, [&] {
    const std::shared_ptr<const Batch> batch = behind<Batch>(structure);
    const trellis_options given = read_options(options);
    const CArrays arrays(call, *batch, given);
    write_lengths(
        {0, batch->sizes.systems, batch->sizes.unknowns, arrays.entries(-1), arrays.entries(0), arrays.entries(1),
         arrays.border_entries(right_part), arrays.border_entries(bottom_part), arrays.border_entries(corner_part)},
        lengths);
    return TRELLIS_OK;
  });
}

int trellis_destroy_structure(trellis_structure* structure) {
  return destroy<Batch>("trellis_destroy_structure", structure);
}

int trellis_destroy_factorization(trellis_factorization* lu) {
  return destroy<Factors>("trellis_destroy_factorization", lu);
}

int trellis_describe(const trellis_factorization* lu, const char** text) {
  return with_kokkos({"trellis_describe"}, [&] {
    thread_local std::string kept;
    const std::shared_ptr<const Factors> factors = behind<Factors>(lu);
    if (text == nullptr) refuse("the address for the result is null");
    const std::shared_lock lock(factors->mutex);
    kept = factors->describe();
    *text = kept.c_str();
    return TRELLIS_OK;
  });
}
