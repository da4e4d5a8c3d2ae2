"""Compiles each public header alone, so that none depends on what was included before it."""

from jobs import ROOT, Job, compile_flags, included_files, merged, project_files, run


def public_flags(build):
    """The flags of a program that links every library of the package, and Kokkos Kernels."""
    flags = merged(own for file, own in compile_flags(build).items() if file.is_relative_to(ROOT / "examples"))
    return ["-std=c++20", f"-I{ROOT}/include", *(flag for flag in flags if flag.startswith(("-isystem", "-D", "-fopenmp")))]


def jobs(build):
    compiler = ["c++", *public_flags(build), "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    for header in project_files("include/*.hpp"):
        if "detail" not in header.relative_to(ROOT).parts:
            command = [*compiler, "-include", header, "-xc++", "/dev/null"]
            inputs = {path for path in included_files(command) if path.is_file()}
            yield Job(f"header {header.relative_to(ROOT)}", command, inputs,
                      lambda command=command: run([*command, "-fsyntax-only"]))
