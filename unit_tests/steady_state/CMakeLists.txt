trellis_add_test(
  trellis-steady-state-tests
  SOURCES implicit_step_test.cpp steady_state_test.cpp
  LIBRARIES trellis_test_support)
