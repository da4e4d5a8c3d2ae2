! The module of scalar_calls.F90, for each scalar type.

#define THIS_MODULE trellis_single
#define SCALAR real(c_float)
#define REAL_KIND c_float
#define IS_COMPLEX 0
#include "scalar_calls.F90"
#undef THIS_MODULE
#undef SCALAR
#undef REAL_KIND
#undef IS_COMPLEX

#define THIS_MODULE trellis_double
#define SCALAR real(c_double)
#define REAL_KIND c_double
#define IS_COMPLEX 0
#include "scalar_calls.F90"
#undef THIS_MODULE
#undef SCALAR
#undef REAL_KIND
#undef IS_COMPLEX

#define THIS_MODULE trellis_complex_single
#define SCALAR complex(c_float)
#define REAL_KIND c_float
#define IS_COMPLEX 1
#include "scalar_calls.F90"
#undef THIS_MODULE
#undef SCALAR
#undef REAL_KIND
#undef IS_COMPLEX

#define THIS_MODULE trellis_complex_double
#define SCALAR complex(c_double)
#define REAL_KIND c_double
#define IS_COMPLEX 1
#include "scalar_calls.F90"
