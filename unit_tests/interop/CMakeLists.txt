trellis_add_test(
  trellis-interop-tests
  SOURCES assemble_test.cpp dialects_test.cpp matrix_market_test.cpp ordering_test.cpp
  LIBRARIES Trellis::trellis)

# The environment variables TRELLIS_SOLVE and TRELLIS_MATRICES override these two paths when the tests run.
if(TARGET trellis-solve)
  target_sources(trellis-interop-tests PRIVATE program_test.cpp)
  add_dependencies(trellis-interop-tests trellis-solve)
  target_compile_definitions(
    trellis-interop-tests PRIVATE TRELLIS_SOLVE_PATH="$<TARGET_FILE:trellis-solve>"
                                  TRELLIS_MATRICES_PATH="${PROJECT_SOURCE_DIR}/../shared/matrices")
endif()
