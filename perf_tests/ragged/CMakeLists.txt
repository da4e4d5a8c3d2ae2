target_sources(trellis-bench PRIVATE algorithms.cpp user_kernels.cpp)
