#pragma once

// The Fortran interface of the BLAS and LAPACK routines that the peers call. Trailing arguments are string lengths.

#include <cstddef>

#include "solver/problem.hpp"

namespace trellis::bench {

template <class T>
struct Lapack;

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define TRELLIS_BENCH_DECLARE_LAPACK(T, prefix)                                                                      \
  extern "C" {                                                                                                       \
  void prefix##getrf_(const int*, const int*, T*, const int*, int*, int*);                                           \
  void prefix##getrs_(const char*, const int*, const int*, const T*, const int*, const int*, T*, const int*, int*,   \
                      std::size_t);                                                                                  \
  void prefix##gbtrf_(const int*, const int*, const int*, const int*, T*, const int*, int*, int*);                   \
  void prefix##gbtrs_(const char*, const int*, const int*, const int*, const int*, const T*, const int*, const int*, \
                      T*, const int*, int*, std::size_t);                                                            \
  void prefix##gemm_(const char*, const char*, const int*, const int*, const int*, const T*, const T*, const int*,   \
                     const T*, const int*, const T*, T*, const int*, std::size_t, std::size_t);                      \
  void prefix##gemv_(const char*, const int*, const int*, const T*, const T*, const int*, const T*, const int*,      \
                     const T*, T*, const int*, std::size_t);                                                         \
  }                                                                                                                  \
  template <>                                                                                                        \
  struct Lapack<T> {                                                                                                 \
    static constexpr auto getrf = prefix##getrf_;                                                                    \
    static constexpr auto getrs = prefix##getrs_;                                                                    \
    static constexpr auto gbtrf = prefix##gbtrf_;                                                                    \
    static constexpr auto gbtrs = prefix##gbtrs_;                                                                    \
    static constexpr auto gemm = prefix##gemm_;                                                                      \
    static constexpr auto gemv = prefix##gemv_;                                                                      \
  };
// NOLINTEND(bugprone-macro-parentheses)

TRELLIS_BENCH_DECLARE_LAPACK(float, s)
TRELLIS_BENCH_DECLARE_LAPACK(double, d)
TRELLIS_BENCH_DECLARE_LAPACK(Complex, z)
#undef TRELLIS_BENCH_DECLARE_LAPACK

extern "C" void dgtsv_(const int*, const int*, double*, double*, double*, double*, const int*, int*);

// Null unless the BLAS is OpenBLAS, which, unlike others, starts threads inside an OpenMP region.
extern "C" [[gnu::weak]] int openblas_get_num_threads();
extern "C" [[gnu::weak]] void openblas_set_num_threads(int);

/// for_each_on_host, with each BLAS call kept to its caller's thread. `body` must not throw.
template <class Body>
void for_each_with_serial_blas(const std::string& label, std::int64_t count, const Body& body) {
  const int threads = openblas_get_num_threads != nullptr ? openblas_get_num_threads() : 1;
  if (threads > 1) openblas_set_num_threads(1);
  for_each_on_host(label, count, body);
  if (threads > 1) openblas_set_num_threads(threads);
}

}  // namespace trellis::bench
