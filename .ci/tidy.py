"""clang-tidy on all the C++. Most of its time goes to Kokkos's headers, so a folder's files are linted as one unit."""

import collections
import re
from collections.abc import Iterator
from pathlib import Path

import gpu
from jobs import ROOT, Failure, Job, compile_flags, included_files, merged, project_files, run, write

TIDY = ["clang-tidy-19", "--quiet", f"--config-file={ROOT}/.clang-tidy", f"--header-filter=^{re.escape(str(ROOT))}/"]
# It needs nanobind's headers, so the stage that installs those lints it.
PYTHON_EXTENSION = ROOT / "src/bindings/python"


def lint(files: list[Path], unit: Path, flags: list[str]) -> str:
    try:
        run([*TIDY, unit, "--", *flags])
        return ""
    except Failure as failure:
        if len(files) == 1 or not re.search(r"error: .*(redefinition|ambiguous)", str(failure)):
            raise
    for file in files:
        run([*TIDY, file, "--", "-xc++", *flags])
    return "  These files define the same names, so each was linted alone, which is slower."


def make_job(name: str, files: list[Path], flags: list[str], build: Path) -> Job:
    unit = build / "tidy" / (re.sub(r"\W", "_", name) + ".cpp")
    write(unit, "".join(f'#include "{file}"  // NOLINT(bugprone-suspicious-include)\n' for file in files))
    inputs = included_files(["clang++-19", *flags, unit]) | {ROOT / ".clang-tidy"}
    return Job(f"tidy {name}", [TIDY[0], *flags], inputs, lambda: lint(files, unit, flags))


def jobs(build: Path) -> Iterator[Job]:
    flags = compile_flags(build)
    units: dict[str, list[Path]] = collections.defaultdict(list)
    for file in project_files("*.cpp"):
        if file in flags:
            name = str(file.parent.relative_to(ROOT))
            has_main = re.search(r"^int main\(", file.read_text(), re.MULTILINE)
            if has_main and any("\nint main(" in other.read_text() for other in units[name]):
                name = str(file.relative_to(ROOT))
            units[name].append(file)

    reached: set[Path] = set()
    for name, files in units.items():
        job = make_job(name, files, merged(flags[file] for file in files), build)
        reached |= job.inputs
        yield job

    # What a host build leaves out, such as the GPU kernels and the cuBLAS benchmarks, is parsed as CUDA.
    rest = [file for file in project_files("*.hpp", "*.cpp") if file not in reached]
    rest = [file for file in rest if not gpu.is_for_another_scalar(file) and file.parent != PYTHON_EXTENSION]
    if rest:
        yield make_job("the rest, as CUDA", rest, [*gpu.clang_cuda_flags(build), *merged(flags.values())], build)
