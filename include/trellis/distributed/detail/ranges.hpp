#pragma once

// The boundary between the headers and the part of the compiled library that depends on no scalar.

#include <mpi.h>

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <trellis/distributed/options.hpp>
#include <trellis/tridiagonal/detail/access.hpp>
#include <vector>

namespace trellis::detail::ranks {

/// The private communicator, and what this rank knows of the others' ranges.
class Ranges;

/// Where this rank's range lies in each system.
struct Placement {
  std::vector<int> first_row;
  std::vector<int> global_rows;
  std::vector<int> size_before;  ///< Of the block row before the range; zero if there is none.
  std::vector<int> first_size;   ///< Of the range's first block row; zero if it is empty.
  std::vector<int> last_size;
  std::vector<int> size_after;
};

/// Collective. `describe` gives this rank's block rows, with tables on the host and the whole systems' boundary, and
/// `keep` receives the result. What either throws on one rank is thrown on all.
void connect(MPI_Comm communicator, const distributed::MessageOptions& options,
             const std::function<Geometry()>& describe,
             const std::function<void(const std::shared_ptr<Ranges>&, const Placement&)>& keep);

/// A value that must be the same on all ranks.
struct Common {
  const char* name;
  std::int64_t value;
  bool is_flag = false;

  /// `statement` says that it is set.
  static Common flag(const char* statement, bool is_set) { return {statement, is_set ? 1 : 0, true}; }
};

/// Collective. Runs `work`, which must not communicate. Throws on every rank if it throws on one, or if the ranks
/// differ in the call, the structure or the values.
void together(Ranges& ranges, const char* call, std::initializer_list<Common> values,
              const std::function<void()>& work);

distributed::Counts counts_of(const Ranges& ranges);

/// Equal on all ranks, and greater after each `together`.
std::int64_t serial_number(const Ranges& ranges);

/// Whether both have the same ranks in the same order, and this rank the same place and neighbours in each system.
bool same_placement(const Ranges& a, const Ranges& b);

/// The block rows of one rank, as open systems, and the blocks that couple their ends to the block rows beyond.
template <class T>
struct RangeAccess {
  MatrixAccess<T> local;
  Band<T> before{};  ///< With one block for each system.
  Band<T> after{};
  bool has_ends_in_bands = false;  ///< They lie in `local` instead, as the corners of a ring do.

  /// It must not be empty.
  TRELLIS_INLINE Block<const T> end(std::int64_t s, int side, int rows, int columns) const {
    if (!has_ends_in_bands) return (side < 0 ? before : after).block(s, 0, rows, columns);
    return side < 0 ? local.below.block(s, -1, rows, columns)
                    : local.above.block(s, local.geometry.rows(s) - 1, rows, columns);
  }

  /// Any block of block row i that is not empty.
  TRELLIS_INLINE Block<const T> beside(std::int64_t s, std::int64_t i, int side, int rows, int columns) const {
    const std::int64_t j = local.geometry.neighbour(s, i, side);
    return j >= 0 && j < local.geometry.rows(s) ? local.beside(s, i, side) : end(s, side, rows, columns);
  }
};

}  // namespace trellis::detail::ranks
