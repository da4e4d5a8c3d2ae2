// Compiles only with exact arithmetic, or in the parent only without. nvcc has no macro for it, so its code is read.

#ifdef __CUDACC__
__global__ void divide(float* a) { a[0] = a[1] / a[2]; }
#elif defined(__INTEL_LLVM_COMPILER)
// Its fast model has no macro either, but is the one that does not set errno.
#if !defined(__SYCL_DEVICE_ONLY__) && defined(TRELLIS_PROBE_IN_PARENT) != defined(__NO_MATH_ERRNO__)
#error "The fast model must reach the parent's files, and none of Trellis's"
#endif
#elif defined(TRELLIS_PROBE_IN_PARENT) != \
    (defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || __FINITE_MATH_ONLY__)
#error "Fast-math must reach the parent's files, and none of Trellis's"
#endif
