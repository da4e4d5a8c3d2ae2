#pragma once

// Peers that are loaded when the program runs. MKL's routines have the same names as the LAPACK that it is linked to,
// and MAGMA and cuDSS often come without headers.

#include <string>
#include <type_traits>

namespace trellis::bench {

/// A shared library, from --peer-libraries or else the system's search path. It is never unloaded.
class Library {
 public:
  Library() = default;
  explicit Library(const std::string& file);

  bool is_found() const { return handle_ != nullptr; }

  /// Throws std::runtime_error if the library has no such function.
  template <class Function>
  Function* function(const std::string& name) const {
    return reinterpret_cast<Function*>(address_of(name));
  }

 private:
  void* address_of(const std::string& name) const;

  void* handle_ = nullptr;
};

/// How the name of a routine shows its scalar type.
template <class T>
inline constexpr const char* blas_letter = std::is_same_v<T, float>    ? "s"
                                           : std::is_same_v<T, double> ? "d"
                                                                       : "z";

const Library& blasfeo_library();

/// With no threads of its own.
const Library& mkl_library();

/// Initialized. Versions before 2.9 count as not found.
const Library& magma_library();

/// Its interface changes with each minor version, so any but 0.7 counts as not found.
const Library& cudss_library();

}  // namespace trellis::bench
