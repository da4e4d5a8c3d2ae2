add_executable(trellis-bench-ranks timing.cpp weak_scaling.cpp)
target_link_libraries(trellis-bench-ranks PRIVATE Trellis::distributed CLI11::CLI11)
trellis_configure_target(trellis-bench-ranks)
