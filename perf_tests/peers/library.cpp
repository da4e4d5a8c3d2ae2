#include "peers/library.hpp"

#include <dlfcn.h>

#include <filesystem>
#include <stdexcept>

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

}  // namespace trellis::bench
