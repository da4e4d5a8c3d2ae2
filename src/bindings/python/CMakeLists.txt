# The extension of the Python package. pyproject.toml builds it, and installs the component `python` alone.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_STATIC NB_SUPPRESS_WARNINGS module.cpp)
target_include_directories(_core PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(_core PRIVATE trellis_c)
trellis_configure_target(_core)
target_compile_options(_core PRIVATE ${trellis_host_only})
target_compile_options(nanobind-static PRIVATE ${trellis_host_only})
# Another extension in the process may hold another Kokkos, or another Trellis.
target_link_options(_core PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)
set_target_properties(_core PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS _core LIBRARY DESTINATION trellis COMPONENT python)
