add_library(trellis_host OBJECT kernels.cpp lanes_factor.cpp lanes_solve.cpp panels_factor.cpp panels_solve.cpp tiles.cpp)
target_include_directories(trellis_host PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
trellis_configure_target(trellis_host)

# The kernels write products and sums separately, and count on the compiler to fuse them.
target_compile_options(trellis_host PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-ffp-contract=fast>)

set(TRELLIS_HOST_LIBRARIES "" PARENT_SCOPE)
