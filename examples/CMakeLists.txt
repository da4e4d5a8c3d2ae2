# Each example checks its own result, and exits with a non-zero status if that is wrong.
function(trellis_add_solver_example name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE Trellis::trellis)
  trellis_configure_target(${name})
  add_test(NAME ${name} COMMAND ${name})
endfunction()

trellis_add_solver_example(trellis-demo level_populations.cpp)
trellis_add_solver_example(trellis-quick-start quick_start.cpp)
trellis_add_solver_example(trellis-steady-populations steady_populations.cpp)
trellis_add_solver_example(trellis-adi-lines adi_lines.cpp)

add_subdirectory(ragged)

if(TARGET Kokkos::kokkoskernels)
  trellis_add_solver_example(trellis-line-preconditioner line_preconditioner.cpp)
  target_link_libraries(trellis-line-preconditioner PRIVATE Kokkos::kokkoskernels)
else()
  trellis_skip_without_kernels(trellis-line-preconditioner)
endif()
