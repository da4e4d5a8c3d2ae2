#pragma once

// How every call is entered and left, whatever its language. No exception passes: each of these returns a
// trellis_status, and keeps a message for trellis_last_error.

#include <trellis.h>

#include <functional>
#include <mutex>
#include <shared_mutex>

#include "bindings/core/batch.hpp"
#include "bindings/core/lifetime.hpp"

namespace trellis::detail::bindings {

const char* last_error();

/// In a catch block.
int status_of_exception(const Call& call) noexcept;

int status_of(Status status);

/// That of the first system that failed. Fills `outcomes`, unless that is null; it must have passed check_outcomes.
int status_of(const Call& call, const Report& report, trellis_outcomes* outcomes = nullptr);

/// The caller's struct, which may be older or newer, as this release knows it.
trellis_options read_options(const trellis_options* options);
void check_outcomes(const trellis_outcomes* outcomes);
void write_lengths(const trellis_lengths& values, trellis_lengths* lengths);

/// Gives the call those options that do not describe arrays, and checks all.
void take_options(Call& call, const trellis_options& options);

Boundary read_boundary(int boundary);

/// Throws unless the call has the scalar and the memory of the factors.
void check_factors(const Call& call, const Factors& factors);

template <class Work>
int guarded(const Call& call, const Work& work) noexcept {
  try {
    return work();
  } catch (...) {
    return status_of_exception(call);
  }
}

template <class Work>
int with_kokkos(const Call& call, const Work& work) noexcept {
  return guarded(call, [&] {
    const Visit visit(Visit::Needs::kokkos);
    return work();
  });
}

/// If `work` throws before the ranks have agreed, the others hear of it.
template <class Work>
int collectively(Call& call, const Batch& batch, const Work& work) {
  try {
    return work();
  } catch (...) {
    batch.agree(call, std::current_exception());
    throw;
  }
}

/// Returns work(call, batch, options), for the batch that `find` returns.
template <class Find, class Work>
int on_batch(Call call, const Find& find, const trellis_options* given, const Work& work) noexcept {
  return with_kokkos(call, [&] {
    const std::shared_ptr<const Batch> batch = find();
    return collectively(call, *batch, [&] {
      const trellis_options options = read_options(given);
      take_options(call, options);
      return work(call, *batch, options);
    });
  });
}

/// Returns work(call, factors, options). With a unique lock, `work` may change them.
template <template <class> class Lock = std::shared_lock, class Work>
int on_factors(Call call, const void* lu, const trellis_options* given, const Work& work) noexcept {
  return with_kokkos(call, [&] {
    const std::shared_ptr<Factors> factors = behind<Factors>(lu);
    const Lock<std::shared_mutex> lock(factors->mutex);
    return collectively(call, *factors->batch, [&] {
      const trellis_options options = read_options(given);
      take_options(call, options);
      return work(call, *factors, options);
    });
  });
}

/// Sets *handle to null, and then to one for what `make` returns.
template <class Handle, class Make>
int making(const Call& call, Handle** handle, const Make& make) noexcept {
  if (handle != nullptr) *handle = nullptr;
  return with_kokkos(call, [&] {
    if (handle == nullptr) refuse("the address for the result is null");
    *handle = static_cast<Handle*>(make_handle(make()));
    return TRELLIS_OK;
  });
}

}  // namespace trellis::detail::bindings
