# Builds a release's unit tests against an installed Trellis. RELEASE is its version, and RELEASE_SOURCE holds its files.
cmake_minimum_required(VERSION 3.25)
project(TrellisRelease LANGUAGES CXX)
set(CMAKE_CXX_EXTENSIONS OFF)
enable_testing()

find_package(Trellis ${RELEASE} REQUIRED COMPONENTS ragged tridiagonal distributed)
find_package(KokkosKernels CONFIG REQUIRED)
find_package(GTest REQUIRED)
find_program(TRELLIS_SOLVE trellis-solve PATHS ${Trellis_DIR}/../../../bin NO_DEFAULT_PATH REQUIRED)

set(tests ${RELEASE_SOURCE}/unit_tests)
include_directories(${tests})
link_libraries(GTest::gtest)

# release_sources(<target> <file>...): adds files of the release's unit_tests/.
function(release_sources target)
  list(TRANSFORM ARGN PREPEND ${tests}/)
  target_sources(${target} PRIVATE ${ARGN})
endfunction()

include(${RELEASE}.cmake)
