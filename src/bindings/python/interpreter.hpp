#pragma once

// Runs a call of the C interface without the GIL, and raises what it reports.

#include <nanobind/nanobind.h>

#include <chrono>
#include <thread>

#include "bindings/core/entry.hpp"

namespace trellis::detail::bindings {

/// Systems that failed are no error here: the package words that, from the outcomes.
inline void raise_if_refused(int status) {
  if (status >= 0) return;
  PyErr_SetString(status == TRELLIS_INVALID_ARGUMENT ? PyExc_ValueError
                  : status == TRELLIS_OUT_OF_MEMORY  ? PyExc_MemoryError
                                                     : PyExc_RuntimeError,
                  last_error());
  throw nanobind::python_error();
}

/// An interpreter that is shutting down kills a daemon thread that asks for the GIL, which would abort the process from
/// here. So the package waits for the calls in flight when exit begins, and later ones keep the GIL.
class Interpreter {
 public:
  /// `work` returns a status.
  template <class Work>
  static void run(const Work& work) {
    if (is_exiting_) return raise_if_refused(work());
    ++in_flight_;
    int status = TRELLIS_OK;
    {
      const nanobind::gil_scoped_release released;
      status = work();
    }
    --in_flight_;
    raise_if_refused(status);
  }

  static void begin_exit() {
    is_exiting_ = true;
    while (in_flight_ > 0) {
      const nanobind::gil_scoped_release released;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }

  static void forget_other_threads() { in_flight_ = 0; }

 private:
  // The GIL guards both.
  static inline int in_flight_ = 0;
  static inline bool is_exiting_ = false;
};

}  // namespace trellis::detail::bindings
