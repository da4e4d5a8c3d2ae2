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

/// Collective. `describe` gives this rank's block rows, with tables on the host, and `keep` receives the result. What
/// either throws on one rank is thrown on all.
void connect(MPI_Comm communicator, const distributed::MessageOptions& options,
             const std::function<Geometry()>& describe,
             const std::function<void(const std::shared_ptr<Ranges>&, const Placement&)>& keep);

/// A value that must be the same on all ranks.
struct Common {
  const char* name;
  std::int64_t value;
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

/// A block for each system, which couples an end of this rank's range to the block row beyond it.
template <class T>
struct EndBlocks {
  const T* data = nullptr;
  Offsets offset;
  bool row_major = false;

  TRELLIS_INLINE Block<const T> block(std::int64_t s, int rows, int columns) const {
    return {data + offset[s], row_major ? columns : 1, row_major ? 1 : rows};
  }
};

/// The block rows of one rank.
template <class T>
struct RangeAccess {
  MatrixAccess<T> local;
  EndBlocks<T> before;
  EndBlocks<T> after;
};

}  // namespace trellis::detail::ranks
