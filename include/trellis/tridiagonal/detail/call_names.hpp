#pragma once

namespace trellis::detail {

/// What the calls of one kind of factorization are named in messages and regions.
struct CallNames {
  const char* factor;
  const char* report;
  const char* outcomes;
  const char* describe;
  const char* is_partitioned;
  const char* refactor;
  const char* rebuild;
  const char* make_workspace;
  const char* realloc_workspace;
  const char* solve;
  const char* solve_each;
  const char* refine;
  const char* reciprocal_condition;
  const char* log_determinant;
  const char* selected_inverse;
  bool is_cholesky = false;
};

#define TRELLIS_MEMBERS_OF(Class)                                                                                      \
  Class "::report", Class "::outcomes", Class "::describe", Class "::is_partitioned", Class "::refactor",              \
      Class "::rebuild", Class "::make_workspace", Class "::realloc_workspace", Class "::solve", Class "::solve_each", \
      Class "::refine", Class "::reciprocal_condition", Class "::log_determinant", Class "::selected_inverse"

inline constexpr CallNames lu_names{"trellis::factor", TRELLIS_MEMBERS_OF("trellis::Factorization")};
inline constexpr CallNames cholesky_names{"trellis::cholesky", TRELLIS_MEMBERS_OF("trellis::Cholesky"), true};
inline constexpr CallNames spread_names{"trellis::distributed::factor",
                                        TRELLIS_MEMBERS_OF("trellis::distributed::Factorization")};

#undef TRELLIS_MEMBERS_OF

}  // namespace trellis::detail
