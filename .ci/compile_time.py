"""Checks that a program that calls trellis::solve compiles in at most twice the time of one that only includes Kokkos.

It compares processor time, the least of a few runs, so other work on the machine matters little.
"""

import os
import resource
import sys
from pathlib import Path

from headers import public_flags
from jobs import Failure, run, write

LIMIT = 2
RUNS = 3
PROGRAMS = {
    "kokkos": """
#include <Kokkos_Core.hpp>
int main() {}
""",
    "solve": """
#include <trellis/tridiagonal.hpp>
int main() {
  const Kokkos::ScopeGuard kokkos;
  const Kokkos::DefaultExecutionSpace exec;
  const trellis::BlockTridiagonal<double> A("A", trellis::make_uniform_structure(exec, 2, 3, 4));
  const Kokkos::View<double*> b("b", 24), x("x", 24);
  return trellis::solve(exec, A, b, x).ok() ? 0 : 1;
}
""",
}


def seconds_used() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds_to_compile(build: Path, name: str) -> float:
    file = build / "compile_time" / f"{name}.cpp"
    write(file, PROGRAMS[name])
    before = seconds_used()
    run(["c++", *public_flags(build), "-O3", "-DNDEBUG", "-c", file, "-o", os.devnull])
    return seconds_used() - before


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    try:
        runs = [[seconds_to_compile(build, name) for name in PROGRAMS] for _ in range(RUNS)]
    except Failure as failure:
        sys.exit(str(failure))
    kokkos, solve = map(min, zip(*runs, strict=True))
    print(f"Kokkos alone {kokkos:.2f} s, with trellis::solve {solve:.2f} s: {solve / kokkos:.2f} times as long")
    if solve > LIMIT * kokkos:
        sys.exit(f"That is over the limit of {LIMIT}")


if __name__ == "__main__":
    main()
