"""Fails on an include that points up the layers, and on a vendor's name in the portable back end."""

import re
import sys
from collections.abc import Iterator, Mapping

from jobs import ROOT, project_files

PUBLIC = "include/trellis/"
BACKEND = "backends/backend.hpp"
# What each layer may include: itself, these, and whatever these may. src may also include every public header.
BELOW = {
    "programs": ["interop"],
    "bindings": ["interop"],
    "interop": ["api"],
    "distributed": ["api"],
    "steady_state": ["api"],
    "structure": ["api"],
    "api": ["operations"],
    "operations": ["methods"],
    "methods": [BACKEND],
    "backends": ["backends/cpu", "backends/gpu"],
    "backends/cpu": ["backends/portable"],
    "backends/gpu": ["backends/portable"],
    "backends/portable": [BACKEND],
    BACKEND: ["storage"],
    "storage": ["numerics", "runtime"],
    "numerics": [],
    "runtime": [],
    "include/trellis_mpi.h": ["include/trellis.h"],
    "include/trellis.h": [],
    PUBLIC + "interop": [PUBLIC + "tridiagonal"],
    PUBLIC + "distributed": [PUBLIC + "tridiagonal"],
    PUBLIC + "tridiagonal": [PUBLIC + "ragged"],
    PUBLIC + "ragged": [PUBLIC + "detail"],
    PUBLIC + "detail": [],
}
# These reach Kokkos through runtime.
WITHOUT_KOKKOS = ("api", "operations", "methods", "backends", "storage", "numerics")

INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)')
KOKKOS_HEADER = re.compile(r"(^|/)Kokkos|^desul/")
VENDOR = re.compile(
    r"(?i:cuda|sycl|nvcc|nvidia|rocm|cublas|cusolver|intrin\.h|avx)"
    r"|(?i:(?<![a-z])(hip|amd|(asm|intel|neon|sve)(?![a-z])))|Hip"  # But not "ownership" or "plasma".
    r"|__(builtin_|shfl|sync|ballot|global__|device__|shared__|m\d)|\b_mm\d*_|\b(thread|block)(Idx|Dim)"
)


def layer_of(path: str) -> str:
    """The layer's name, which the table may not know."""
    if not path.startswith("src/"):
        return "/".join(path.split("/")[:3]).removesuffix(".hpp")
    parts = path.split("/")[1:]
    if parts == ["backends", "recurrences.hpp"]:
        return BACKEND
    if parts[0] == "backends" and (len(parts) > 2 or "/".join(parts) == BACKEND):
        return "/".join(parts[:2])
    return parts[0]


def may_include(layer: str, other: str) -> bool:
    if layer == other or (other.startswith("include/") and not layer.startswith("include/")):
        return True
    return any(may_include(below, other) for below in BELOW[layer])


def line_faults(layer: str, line: str, files: Mapping[str, str]) -> Iterator[str]:
    if layer == "backends/portable" and (vendor := VENDOR.search(line)):
        yield f"`{vendor[0]}` is a vendor's name or intrinsic"
    if include := INCLUDE.match(line):
        bracket, name = include.groups()
        target = next((path for path in (f"src/{name}", f"include/{name}") if path in files), None)
        if target:
            if not may_include(layer, layer_of(target)):
                yield f"{layer} may not include {target}"
        elif bracket == '"' or ".." in name:
            yield f"{name} is no file's path from src or include"
        elif KOKKOS_HEADER.search(name) and layer.startswith(WITHOUT_KOKKOS):
            yield f"{layer} may include {name} only through runtime"


def faults(files: Mapping[str, str]) -> Iterator[str]:
    """What is wrong with a tree, given as the text of each file by its path."""
    for layer in sorted({layer_of(path) for path in files} - BELOW.keys()):
        yield f"{layer}: the table in .ci/layers.py has no such layer"
    for path, text in files.items():
        if layer_of(path) in BELOW:
            for number, line in enumerate(text.splitlines(), 1):
                yield from (f"{path}:{number}: {fault}" for fault in line_faults(layer_of(path), line, files))


# A file, its one line, and part of the fault that this must give, if any.
EXAMPLES = [
    ("src/programs/a.cpp", '#include "interop/a.hpp"', ""),
    ("src/api/a.cpp", '#include "backends/backend.hpp"', ""),
    ("src/backends/choose.cpp", '#include "backends/gpu/a.hpp"', ""),
    ("src/backends/gpu/a.cpp", '#include "backends/portable/a.hpp"', ""),
    ("src/numerics/a.cpp", "#include <trellis/tridiagonal.hpp>", ""),
    ("src/runtime/a.cpp", "#include <Kokkos_Core.hpp>", ""),
    ("src/backends/portable/a.cpp", "// ownership of the plasma", ""),
    ("include/trellis/interop/a.hpp", "#include <trellis/tridiagonal.hpp>", ""),
    ("src/methods/direct/a.cpp", '#include "api/a.hpp"', "may not include"),
    ("src/methods/direct/a.cpp", "  # include <api/a.hpp>", "may not include"),
    ("src/methods/direct/a.cpp", '#include "backends/a.hpp"', "may not include"),
    ("src/methods/direct/a.cpp", '#include "../../api/a.hpp"', "no file's path"),
    ("src/programs/a.cpp", '#include "backends/portable/a.hpp"', "may not include"),
    ("src/distributed/a.cpp", '#include "interop/a.hpp"', "may not include"),
    ("src/backends/backend.hpp", '#include "backends/gpu/a.hpp"', "may not include"),
    ("src/backends/cpu/a.cpp", '#include "backends/gpu/a.hpp"', "may not include"),
    ("src/numerics/a.cpp", '#include "runtime/a.hpp"', "may not include"),
    ("include/trellis/interop/a.hpp", '#include "runtime/a.hpp"', "may not include"),
    ("include/trellis/ragged/a.hpp", "#include <trellis/tridiagonal.hpp>", "may not include"),
    ("src/backends/gpu/a.cpp", "#include <Kokkos_Core.hpp>", "only through runtime"),
    ("src/backends/portable/a.cpp", "#ifdef KOKKOS_ENABLE_HIP", "vendor"),
    ("src/backends/portable/a.cpp", "__builtin_prefetch(a);", "vendor"),
    ("src/backends/other/a.cpp", "", "no such layer"),
    ("src/other/a.cpp", "", "no such layer"),
]


def self_test() -> None:
    folders = ("interop", "api", "backends", "backends/gpu", "backends/portable", "runtime")
    tree = dict.fromkeys([f"src/{BACKEND}", PUBLIC + "tridiagonal.hpp", *(f"src/{name}/a.hpp" for name in folders)], "")
    for path, line, expected in EXAMPLES:
        found = "\n".join(faults({**tree, path: line}))
        if expected not in found or (found and not expected):
            sys.exit(f"The check is broken: `{line}` in {path} should give '{expected}', and gives '{found}'")


def main() -> None:
    self_test()
    files = {str(file.relative_to(ROOT)): file.read_text() for file in project_files("src/*pp", "include")}
    if found := "\n".join(faults(files)):
        sys.exit(found)
    print(f"The includes of {len(files)} files point down the layers")


if __name__ == "__main__":
    main()
