// Systems that span MPI ranks, for the C interface. The calls of <trellis.h> for LU take such a structure.

#ifndef TRELLIS_MPI_H
#define TRELLIS_MPI_H

#include <mpi.h>
#include <trellis.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Collective. `local` holds this rank's block rows of every system, in rank order; if it is periodic, so are the whole
/// systems. Every call on the result or its factors that takes arrays is collective too, and returns the same status on
/// all ranks. lower and upper then have a block for each block row: those at the ends couple to the neighbouring ranks.
int trellis_distribute(const trellis_structure* local, MPI_Comm communicator, trellis_structure** structure);

/// The same for the handle of a communicator in Fortran.
int trellis_distribute_fortran(const trellis_structure* local, const MPI_Fint* communicator,
                               trellis_structure** structure);

#ifdef __cplusplus
}
#endif

#endif
