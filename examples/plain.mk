# The C and Fortran examples without CMake. In an empty folder:
#
#   PKG_CONFIG_PATH=prefix/lib/pkgconfig make -f path/to/plain.mk

VPATH = $(dir $(lastword $(MAKEFILE_LIST)))
TRELLIS = $(shell pkg-config --cflags --libs trellis)

all: c-quick-start fortran-quick-start c-across-ranks fortran-across-ranks c-without-wrapper

c-quick-start: c/quick_start.c
	cc $< $(TRELLIS) -lm -o $@

fortran-quick-start: fortran/quick_start.f90
	gfortran $< $(TRELLIS) -o $@

c-across-ranks: c/across_ranks.c
	mpicc $< $(TRELLIS) -o $@

fortran-across-ranks: fortran/across_ranks.f90
	mpifort $< $(TRELLIS) -o $@

c-without-wrapper: c/across_ranks.c
	cc $< $(shell pkg-config --cflags --libs trellis-mpi) -o $@
