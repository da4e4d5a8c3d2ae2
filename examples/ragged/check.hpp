// What the examples share: starting Kokkos, and failing if a result is wrong.
#pragma once

#include <Kokkos_Core.hpp>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>

inline void check(bool right, const std::string& claim) {
  if (!right) throw std::runtime_error("wrong: " + claim);
  std::cout << "ok: " << claim << '\n';
}

inline int run_example(int argc, char** argv, void (*example)()) {
  try {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    example();
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
