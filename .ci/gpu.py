"""Compiles the libraries for CUDA and HIP on a machine with no GPU. Nothing is linked or run.

Debian's Kokkos headers hold every back end, so a few configuration headers placed in front of them enable one.
"""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from jobs import ROOT, Command, Failure, Job, compile_flags, debian_prefix, included_files, project_files, run, write

# Kernels with one of these in their name keep whole blocks in registers; a spill would cost them their speed.
REGISTER_RESIDENT = "Lane|Masked"
GPU_BACKEND = ROOT / "src/backends/gpu"
# Compute capabilities, and Kokkos's name for their generation.
NVIDIA_CARDS = {75: "TURING", 80: "AMPERE", 89: "ADA", 90: "HOPPER", 100: "BLACKWELL", 120: "BLACKWELL"}
AMD_CARDS = ("gfx908", "gfx942", "gfx1030", "gfx1100", "gfx1101", "gfx1151", "gfx1152", "gfx1201")

Kernel = tuple[str, dict[str, str]]


def is_for_another_scalar(file: Path) -> bool:
    """Whether a file only instantiates, for float or complex numbers, what its neighbour does for double."""
    return file.is_relative_to(ROOT / "src") and file.name.endswith(("_float.cpp", "_complex_double.cpp"))


def library_sources(build: Path, other_scalars: bool) -> dict[Path, list[str]]:
    """The libraries' files that see Kokkos, and their flags: those for the other scalars, or the rest."""
    flags = compile_flags(build)
    if ROOT / "src/distributed/compiled.cpp" not in flags:
        raise Failure(f"{build} does not compile src/distributed: install MPI and configure it again")
    flags |= dict.fromkeys(project_files("src/backends/gpu/*.cpp"), flags[ROOT / "src/api/compiled.cpp"])
    kokkos = f"-isystem{debian_prefix('kokkos')}/include"

    def for_device(own: list[str]) -> list[str]:
        kept = [flag for flag in own if flag.startswith(("-I", "-isystem", "-D")) and flag != kokkos]
        # nvcc takes the folder of -isystem only as a word of its own.
        words = [word for flag in kept for word in re.split(r"(?<=^-isystem)", flag)]
        return ["-std=c++20", "-O3", "-DTRELLIS_HAS_DEVICE", *words]

    return {file: for_device(own) for file, own in flags.items()
            if kokkos in own and file.is_relative_to(ROOT / "src") and file.parent.name != "programs"
            and is_for_another_scalar(file) == other_scalars}


def enable_backend(build: Path, backend: str, setup_name: str, card: str, macros: list[str]) -> list[str]:
    """Returns the flags that give Debian's Kokkos headers with a back end enabled."""
    headers = debian_prefix("kokkos") / "include"
    additions = {
        "KokkosCore_config.h": "\n".join(f"#define KOKKOS_{macro}" for macro in [f"ENABLE_{backend}", *macros]),
        "KokkosCore_Config_FwdBackend.hpp": f"#include <fwd/Kokkos_Fwd_{backend}.hpp>",
        "KokkosCore_Config_DeclareBackend.hpp": f"#include <decl/Kokkos_Declare_{backend}.hpp>",
        "KokkosCore_Config_SetupBackend.hpp": f"#include <setup/Kokkos_Setup_{setup_name}.hpp>",
        "desul/atomics/Config.hpp": f"#define DESUL_ATOMICS_ENABLE_{backend}",
    }
    overlay = build / backend.lower() / card
    for name, lines in additions.items():
        write(overlay / name, f"{(headers / name).read_text()}\n{lines}\n")
    return ["-isystem", str(overlay), "-isystem", str(headers)]


def enable_cuda(build: Path, card: int = 90) -> list[str]:
    generation = f"ARCH_{NVIDIA_CARDS[card]}"
    return enable_backend(build, "CUDA", "Cuda", f"sm_{card}", [generation, f"{generation}{card}"])


def find_nvcc() -> str:
    toolkit = os.environ.get("CUDA_HOME", "/usr/local/cuda")
    nvcc = shutil.which("nvcc") or shutil.which("nvcc", path=f"{toolkit}/bin")
    if not nvcc:
        raise Failure("nvcc was not found: install the CUDA toolkit, 12.2 or newer, and set CUDA_HOME")
    return nvcc


def find_toolkit() -> Path:
    """Asks nvcc where it is installed, since the one on the PATH may be a script that forwards to it."""
    settings = run([find_nvcc(), "--dryrun", "-x", "cu", "-E", os.devnull])
    top = re.search(r"^#\$ TOP=(.+)$", settings, re.MULTILINE)
    if not top:
        raise Failure(f"nvcc --dryrun does not name the toolkit's folder:\n{settings}")
    return Path(top[1]).resolve()


def clang_cuda_flags(build: Path) -> list[str]:
    """The flags with which Clang parses a file as the host half of a CUDA build."""
    toolkit = find_toolkit()
    # Clang 19 includes this header, which CUDA 13 has dropped.
    stubs = build / "cuda/stubs"
    write(stubs / "texture_fetch_functions.h", "")
    return ["-xcuda", "--cuda-host-only", "--cuda-gpu-arch=sm_90", "-nocudalib", f"--cuda-path={toolkit}",
            "-DTRELLIS_HAS_DEVICE", "-Wno-unknown-cuda-version",
            f"-idirafter{stubs}", f"-isystem{toolkit}/include/cccl", *enable_cuda(build)]


def cuda_job(build: Path, file: Path, flags: list[str], card: int = 90) -> Job:
    # Kokkos does not ask for --expt-relaxed-constexpr by default, so the library must compile without it.
    command: Command = [find_nvcc(), "-x", "cu", f"-arch=sm_{card}", "--extended-lambda", "--Werror=all-warnings",
                        "-Xcompiler=-fopenmp", *flags, *enable_cuda(build, card), file]
    output = build / f"cuda/sm_{card}" / f"{file.parent.name}_{file.stem}.o"
    return Job(f"cuda sm_{card} {file.relative_to(ROOT)}", command, included_files(command),
               lambda: run([*command, "-c", "-o", output]))


def cuda_jobs(build: Path, other_scalars: bool = False) -> Iterator[Job]:
    return (cuda_job(build, file, flags) for file, flags in library_sources(build, other_scalars).items())


def cuda_card_jobs(build: Path) -> Iterator[Job]:
    file = GPU_BACKEND / "kernels_double.cpp"
    flags = library_sources(build, other_scalars=False)[file]
    return (cuda_job(build, file, flags, card) for card in NVIDIA_CARDS)


def kernel_resources(assembly: str) -> Iterator[Kernel]:
    """Yields each kernel's readable name and its counts, from the metadata that ends AMD assembly."""
    for entry in re.split(r"^  - ", assembly.partition("amdhsa.kernels:")[2], flags=re.MULTILINE)[1:]:
        fields = dict(re.findall(r"^(?: {4})?\.(\w+): +(\S+)$", entry, re.MULTILINE))
        if "name" in fields:
            name = run(["c++filt", "--no-recurse-limit", fields["name"]]).strip()
            if "trellis::" in name:
                yield name, fields


def abbreviate(kernel: str) -> str:
    """The functor's name, out of the launch machinery that Kokkos wraps it in."""
    name = re.sub(r"(\w+|\(anonymous namespace\))::", "", kernel[kernel.index("trellis::"):])
    depth = 0
    for position, character in enumerate(name):
        depth += (character in "<(") - (character in ">)")
        if depth < 0 or (depth == 0 and character == ","):
            return name[:position]
    return name


def kernels_in(assembly: str) -> list[Kernel]:
    return [(abbreviate(name), fields) for name, fields in kernel_resources(assembly)]


def register_table(kernels: list[Kernel]) -> str:
    columns = {"vgpr_count": "vector", "sgpr_count": "scalar", "vgpr_spill_count": "v-spill",
               "sgpr_spill_count": "s-spill", "private_segment_fixed_size": "stack"}
    rows = ["".join(f"{title:>8}" for title in columns.values()) + "  kernel"] if kernels else []
    rows += ["".join(f"{fields[column]:>8}" for column in columns) + f"  {name[:78]}" for name, fields in kernels]
    return "\n".join(dict.fromkeys(rows))


def check_registers(assembly: str, expect_resident: bool) -> str:
    kernels = kernels_in(assembly)
    table = register_table(kernels)
    resident = [(name, fields) for name, fields in kernels if re.search(REGISTER_RESIDENT, name)]
    if expect_resident and not resident:
        raise Failure(f"{table}\nNo kernel has '{REGISTER_RESIDENT}' in its name, so none was checked for spills")
    # Scalar registers spill into vector ones, and those into accumulators. Only a kernel with a stack spills to memory.
    to_memory = ("vgpr_spill_count", "private_segment_fixed_size")
    spilling = sorted({name for name, fields in resident if all(int(fields[key]) > 0 for key in to_memory)})
    if spilling:
        raise Failure(f"{table}\nThese kernels spill registers: {', '.join(spilling)}")
    return table


def hip_command(build: Path, file: Path, flags: list[str], card: str) -> Command:
    wrappers = run(["clang++-19", "-print-resource-dir"]).strip() + "/include/cuda_wrappers"
    # Clang 19 reports deprecated calls inside libstdc++ 12 itself, as in std::stable_sort.
    warnings = ["-Wall", "-Wextra", "-Werror", "-Wno-deprecated-declarations"]
    return ["clang++-19", "-x", "hip", f"--offload-arch={card}", "--cuda-device-only", "-nogpulib",
            "-nogpuinc", "-fopenmp", *warnings, "-isystem", debian_prefix("hip") / "include",
            "-isystem", wrappers, "-include", ROOT / ".ci/hip_prelude.h", *flags,
            *enable_backend(build, "HIP", "HIP", card, ["ARCH_AMD_GPU", f"ARCH_AMD_{card.upper()}"]), file]


def hip_job(build: Path, file: Path, flags: list[str]) -> Job:
    command = hip_command(build, file, flags, "gfx90a")

    def compile_file() -> str:
        assembly = build / "hip" / f"{file.parent.name}_{file.stem}.s"
        run([*command, "-S", "-o", assembly])
        if is_for_another_scalar(file):
            return register_table(kernels_in(assembly.read_text()))
        return check_registers(assembly.read_text(), expect_resident=file.parent == GPU_BACKEND)

    return Job(f"hip {file.relative_to(ROOT)}", command, included_files(command), compile_file)


def hip_jobs(build: Path, other_scalars: bool = False) -> Iterator[Job]:
    return (hip_job(build, file, flags) for file, flags in library_sources(build, other_scalars).items())


def hip_card_job(build: Path, flags: list[str], card: str) -> Job:
    """The header asserts that its width is the compiler's."""
    quiet = ["-Wno-pragma-once-outside-header", "-Wno-unused"]
    command = hip_command(build, GPU_BACKEND / "warp.hpp", [*flags, *quiet], card)
    return Job(f"hip {card} wavefront", command, included_files(command), lambda: run([*command, "-fsyntax-only"]))


def hip_card_jobs(build: Path) -> Iterator[Job]:
    flags = library_sources(build, other_scalars=False)[GPU_BACKEND / "kernels_double.cpp"]
    return (hip_card_job(build, flags, card) for card in AMD_CARDS)
