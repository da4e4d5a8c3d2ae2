#include "peers/library.hpp"

#include <dlfcn.h>

#include <filesystem>
#include <stdexcept>
#include <utility>

#include "harness.hpp"

namespace trellis::bench {

Library::Library(const std::string& file)
    : handle_(dlopen((std::filesystem::path(settings().peer_libraries) / file).c_str(), RTLD_NOW | RTLD_LOCAL)) {}

void* Library::address_of(const std::string& name) const {
  void* const address = dlsym(handle_, name.c_str());
  if (address == nullptr) throw std::runtime_error("the peer's library has no " + name);
  return address;
}

const Library& blasfeo_library() {
  static const Library library("libblasfeo.so");
  return library;
}

const Library& mkl_library() {
  static const Library library = [] {
    constexpr int sequential = 1;
    const Library mkl("libmkl_rt.so");
    if (mkl.is_found()) mkl.function<int(int)>("MKL_Set_Threading_Layer")(sequential);
    return mkl;
  }();
  return library;
}

const Library& magma_library() {
  static const Library library = [] {
    const Library magma("libmagma.so");
    if (!magma.is_found()) return magma;
    int major = 0, minor = 0, patch = 0;
    magma.function<void(int*, int*, int*)>("magma_version")(&major, &minor, &patch);
    return std::pair(major, minor) >= std::pair(2, 9) && magma.function<int()>("magma_init")() == 0 ? magma : Library();
  }();
  return library;
}

const Library& cudss_library() {
  static const Library library = [] {
    const Library cudss("libcudss.so.0");
    if (!cudss.is_found()) return cudss;
    constexpr int minor_version = 1;
    int minor = 0;
    cudss.function<int(int, int*)>("cudssGetProperty")(minor_version, &minor);
    return minor == 7 ? cudss : Library();
  }();
  return library;
}

}  // namespace trellis::bench
