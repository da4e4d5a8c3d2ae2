target_sources(trellis-bench PRIVATE algorithms.cpp rebuilding.cpp user_kernels.cpp)
