#pragma once

// Peers that are loaded when the program runs. MKL's routines have the same names as the LAPACK that it is linked to.

#include <string>

namespace trellis::bench {

/// A shared library, from --peer-libraries or else the system's search path. It is never unloaded.
class Library {
 public:
  explicit Library(const std::string& file);

  bool is_found() const { return handle_ != nullptr; }

  /// Throws std::runtime_error if the library has no such function.
  template <class Function>
  Function* function(const std::string& name) const {
    return reinterpret_cast<Function*>(address_of(name));
  }

 private:
  void* address_of(const std::string& name) const;

  void* handle_;
};

const Library& blasfeo_library();

/// With no threads of its own.
const Library& mkl_library();

}  // namespace trellis::bench
