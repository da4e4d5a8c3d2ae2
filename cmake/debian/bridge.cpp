// The functions that Debian's newest Kokkos takes from glibc 2.38 and GCC 13's runtime, for systems that have older
// ones. unpack.sh compiles this. The loader finds every other symbol in the system's own libraries, which this links.

#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <iostream>
#include <string>

extern "C" {

/// C23 adds the prefix 0b, which Kokkos's settings do not use.
long trellis_strtol(const char* text, char** end, int base) { return std::strtol(text, end, base); }

/// Never called: it only makes the standard streams exist, as <iostream> has done here.
void trellis_streams() {}

/// Within a string that has room: puts `added` characters from `source`, which is part of it, in place of `removed` at
/// `place`, and moves the `tail` that follows those.
void trellis_replace(std::string* /*text*/, char* place, std::size_t removed, const char* source, std::size_t added,
                     std::size_t tail) {
  const std::string copy(source, added);
  std::memmove(place + added, place + removed, tail);
  copy.copy(place, added);
}

/// An exception has reached the end of a noexcept function.
[[noreturn]] void trellis_terminate(void* /*exception*/) { std::terminate(); }
}

__asm__(
    ".symver trellis_strtol, __isoc23_strtol@@GLIBC_2.38\n"
    ".symver trellis_streams, _ZSt21ios_base_library_initv@@GLIBCXX_3.4.32\n"
    ".symver trellis_replace,"
    "_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE15_M_replace_coldEPcmPKcmm@@GLIBCXX_3.4.31\n"
    ".symver trellis_terminate, __cxa_call_terminate@@CXXABI_1.3.15");
