"""Compiles each public header alone, so that none depends on what was included before it."""

from collections.abc import Iterator
from pathlib import Path

from jobs import ROOT, Command, Job, compile_flags, included_files, merged, project_files, run


def public_flags(build: Path) -> list[str]:
    """The flags of a program that links every library of the package, and Kokkos Kernels."""
    flags = merged(own for file, own in compile_flags(build).items() if file.is_relative_to(ROOT / "examples"))
    kept = [flag for flag in flags if flag.startswith(("-isystem", "-D", "-fopenmp"))]
    return ["-std=c++20", f"-I{ROOT}/include", *kept]


def header_job(compiler: Command, header: Path) -> Job:
    command: Command = [*compiler, "-include", header, "-xc++", "/dev/null"]
    inputs = {path for path in included_files(command) if path.is_file()}
    return Job(f"header {header.relative_to(ROOT)}", command, inputs, lambda: run([*command, "-fsyntax-only"]))


def jobs(build: Path) -> Iterator[Job]:
    compiler = ["c++", *public_flags(build), "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    for header in project_files("include/*.hpp"):
        if "detail" not in header.relative_to(ROOT).parts:
            yield header_job(compiler, header)
