// Compiles only with exact arithmetic, or in the parent only without. nvcc has no macro for it, so its code is read.

#ifdef __CUDACC__
__global__ void divide(float* a) { a[0] = a[1] / a[2]; }
#elif defined(TRELLIS_PROBE_IN_PARENT) != \
    (defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || __FINITE_MATH_ONLY__)
#error "Fast-math must reach the parent's files, and none of Trellis's"
#endif
