"""The Spack recipe of Trellis. Spack has not run it: docs/installing.md says how to try it."""

from spack.package import depends_on, license, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage
from spack_repo.builtin.build_systems.rocm import ROCmPackage


class Trellis(CMakePackage, CudaPackage, ROCmPackage):
    """Ragged views and batched block-tridiagonal solvers on Kokkos, for C++, C and Fortran."""

    # It has no public address yet, so it is built from a checkout, by `spack develop` or `spack dev-build`.
    has_code = False
    license("BSD-3-Clause")
    version("main")

    variant("shared", default=True, description="Build shared libraries")
    variant("openmp", default=True, description="Use the host's threads")
    variant("mpi", default=False, description="Solve systems that span MPI ranks")
    variant("fortran", default=True, description="Build the Fortran module")
    variant("tools", default=True, description="Build trellis-solve")
    variant("native", default=False, description="Compile the host's kernels for the building processor alone")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("cmake@3.25:", type="build")
    depends_on("cli11", type="build", when="+tools")
    depends_on("fast-float", type="build")
    depends_on("googletest", type="test")
    depends_on("mpi@3:", when="+mpi")

    depends_on("kokkos@4.5: cxxstd=20")
    depends_on("kokkos+openmp", when="+openmp")
    depends_on("kokkos+pic", when="+shared")
    depends_on("kokkos~cuda", when="~cuda")
    depends_on("kokkos~rocm", when="~rocm")
    for card in CudaPackage.cuda_arch_values:
        depends_on(f"kokkos+cuda+wrapper cuda_arch={card}", when=f"+cuda cuda_arch={card}")
    for card in ROCmPackage.amdgpu_targets:
        depends_on(f"kokkos+rocm amdgpu_target={card}", when=f"+rocm amdgpu_target={card}")

    def cmake_args(self) -> list[str]:
        arguments = [
            self.define_from_variant("BUILD_SHARED_LIBS", "shared"),
            self.define_from_variant("TRELLIS_BUILD_DISTRIBUTED", "mpi"),
            self.define_from_variant("TRELLIS_BUILD_FORTRAN", "fortran"),
            self.define_from_variant("TRELLIS_NATIVE_ARCH", "native"),
            self.define("CMAKE_DISABLE_FIND_PACKAGE_CLI11", self.spec.satisfies("~tools")),
            self.define("Kokkos_ROOT", self.spec["kokkos"].prefix),
            self.define("TRELLIS_BUILD_TESTS", self.run_tests),
            self.define("TRELLIS_BUILD_EXAMPLES", False),
            self.define("TRELLIS_BUILD_BENCHMARKS", False),
            self.define("TRELLIS_CCACHE", False),
        ]
        if self.spec.satisfies("+cuda"):
            arguments.append(self.define("CMAKE_CXX_COMPILER", self["kokkos"].kokkos_cxx))
        elif self.spec.satisfies("+rocm"):
            arguments.append(self.define("CMAKE_CXX_COMPILER", self.spec["hip"].hipcc))
        return arguments
