trellis_add_part(trellis_cpu families.cpp lanes_factor.cpp lanes_solve.cpp lanes_transposed.cpp panels_factor.cpp
                 panels_solve.cpp panels_transposed.cpp tiles.cpp)
target_sources(trellis PRIVATE $<TARGET_OBJECTS:trellis_cpu>)

# The kernels write products and sums separately, and count on the compiler to fuse them.
target_compile_options(trellis_cpu PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-ffp-contract=fast>)

# They are vectorized and unrolled by hand. GCC's own attempts only add set-up to short loops, and compile time.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  target_compile_options(trellis_cpu PRIVATE $<$<CONFIG:Release>:-O2> -fno-tree-vectorize
                                              -fno-tree-loop-distribute-patterns)
endif()

# The sanitizers' build is not optimised, and the tests would spend a third of their time in these products.
set_source_files_properties(tiles.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Sanitize>:-O1>)
