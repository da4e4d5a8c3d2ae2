# A project outside Trellis, which knows of it only through CMAKE_PREFIX_PATH.
cmake_minimum_required(VERSION 3.25)
project(TrellisConsumer LANGUAGES CXX)
enable_testing()

find_package(Trellis 0.1 REQUIRED COMPONENTS ragged)
if(TARGET Trellis::trellis OR NOT TARGET Trellis::ragged)
  message(FATAL_ERROR "The component ragged must give Trellis::ragged and no solver")
endif()

find_package(Trellis 0.1 REQUIRED)
add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE Trellis::trellis)
add_test(NAME solves_through_the_package COMMAND consumer)

find_program(TRELLIS_SOLVE trellis-solve REQUIRED NO_SYSTEM_ENVIRONMENT_PATH NO_CMAKE_SYSTEM_PATH)
add_test(NAME installed_program_starts COMMAND ${TRELLIS_SOLVE} --help)
