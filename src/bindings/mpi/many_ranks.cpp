// Batches that span MPI ranks, and the calls of <trellis_mpi.h>.

#include <trellis_mpi.h>

#include <trellis/distributed.hpp>

#include "bindings/core/entry.hpp"
#include "bindings/core/one_rank.hpp"

namespace trellis::detail::bindings {
namespace {

struct ManyRanks {
  template <class Space>
  using Structure = distributed::Structure<Space>;
  template <class T, class Space>
  using Factorization = distributed::Factorization<T, Space>;

  static constexpr bool is_one = false;

  template <class Space>
  static const trellis::Structure<Space>& local(const Structure<Space>& structure) {
    return structure.local();
  }

  template <class T, class Space>
  static distributed::BlockTridiagonal<T, LayoutWrappedConst, Space> matrix(const Structure<Space>& structure,
                                                                            const CallersMatrix<T, Space>& A) {
    return {structure, A};
  }

  template <class Space>
  static int columns_beyond(const Structure<Space>& structure, std::int64_t s, int side) {
    const std::int64_t first = structure.first_global_block_row(s);
    const bool is_end =
        side < 0 ? first == 0 : first + structure.num_block_rows(s) == structure.num_global_block_rows(s);
    if (is_end && structure.boundary() == Boundary::open) return -1;
    return (side < 0 ? structure.impl_parts().before : structure.impl_parts().after).extent(s, 1);
  }

  static void agree(const Structure<Kokkos::HostSpace>& structure, const Call& call,
                    const std::exception_ptr& trouble) {
    ranks::together(*ranks::ranges_of(call.name, structure), call.name,
                    {{"the option transpose", static_cast<std::int64_t>(call.solve.transpose)},
                     ranks::Common::flag("the arrays are on the device", call.on_device)},
                    [&] {
                      if (trouble) std::rethrow_exception(trouble);
                    });
  }
};

std::shared_ptr<Batch> spread_batch(const void* local, MPI_Comm communicator, const void* result) {
  BatchSizes sizes;
  // What throws in there is thrown on all ranks.
  const auto structure = ranks::spread(host_space(), communicator, {}, Boundary::open, [&] {
    if (result == nullptr) refuse("the address for the result is null");
    const std::shared_ptr<const Batch> batch = behind<Batch>(local);
    sizes = batch->sizes;
    if (sizes.border) refuse("a border cannot span ranks");
    return structure_on_one_rank(*batch);
  });
  sizes.has_end_blocks = true;
  for (std::int64_t s = 0; s < sizes.systems; ++s) {
    for (int side = -1; side <= 1 && structure.num_block_rows(s) > 0; side += 2)
      sizes.widest_end = std::max<std::int64_t>(sizes.widest_end, ManyRanks::columns_beyond(structure, s, side));
  }
  return std::make_shared<BatchOf<ManyRanks>>(structure, sizes);
}

template <class GetCommunicator>
int distribute(const trellis_structure* local, const GetCommunicator& communicator, trellis_structure** structure) {
  trellis_structure* made = nullptr;
  const int status = making({"trellis_distribute"}, &made, [&] {
    if (is_alone()) throw Unavailable("it cannot be called inside an OpenMP region, or after a fork");
    return spread_batch(local, communicator(), static_cast<const void*>(structure));
  });
  if (structure != nullptr) *structure = made;
  return status;
}

}  // namespace
}  // namespace trellis::detail::bindings

int trellis_distribute(const trellis_structure* local, MPI_Comm communicator, trellis_structure** structure) {
  return trellis::detail::bindings::distribute(local, [&] { return communicator; }, structure);
}

int trellis_distribute_fortran(const trellis_structure* local, const MPI_Fint* communicator,
                               trellis_structure** structure) {
  const auto converted = [&] {
    int is_started = 0;
    int is_over = 0;
    MPI_Initialized(&is_started);
    MPI_Finalized(&is_over);
    // Outside MPI the conversion would abort, where the null communicator is refused with the right message.
    return is_started != 0 && is_over == 0 && communicator != nullptr ? MPI_Comm_f2c(*communicator) : MPI_COMM_NULL;
  };
  return trellis::detail::bindings::distribute(local, converted, structure);
}
