trellis_add_test(
  trellis-steady-state-tests
  SOURCES steady_state_test.cpp
  LIBRARIES trellis_test_support)
