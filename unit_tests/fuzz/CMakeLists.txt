# Only Clang can link this, so `.ci/full fuzz` does that. The target gives the linter its flags.
add_library(trellis_fuzz_reader OBJECT EXCLUDE_FROM_ALL reader.cpp)
target_include_directories(trellis_fuzz_reader PRIVATE ${PROJECT_SOURCE_DIR}/include)
trellis_configure_target(trellis_fuzz_reader BASIC_WARNINGS)
