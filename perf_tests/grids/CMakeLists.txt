target_sources(trellis-bench PRIVATE benchmarks.cpp loops.cpp problem.cpp)
