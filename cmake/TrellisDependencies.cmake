# Finding Kokkos, Kokkos Kernels and the libraries of the optional parts.

# Sets `result` to the private prefix that holds Debian's `name`, or to nothing. A prefix that is not there yet is
# downloaded only if `download` is true.
function(trellis_debian_prefix result name download)
  set(prefix "")
  if(CMAKE_HOST_LINUX AND (PROJECT_IS_TOP_LEVEL OR download))
    if(NOT download)
      set(offline --offline)
    endif()
    execute_process(COMMAND bash "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/debian/unpack.sh" ${offline} ${name}
                    OUTPUT_VARIABLE prefix OUTPUT_STRIP_TRAILING_WHITESPACE)
  endif()
  set(${result} "${prefix}" PARENT_SCOPE)
endfunction()

# Provides Kokkos::kokkos: the parent project's, the one in Kokkos_ROOT, an installed one, or Debian's, in that order.
macro(trellis_find_kokkos)
  if(NOT TARGET Kokkos::kokkos)
    if(Kokkos_ROOT OR NOT "$ENV{Kokkos_ROOT}" STREQUAL "")
      find_package(Kokkos ${TRELLIS_OLDEST_KOKKOS} CONFIG QUIET PATHS ${Kokkos_ROOT} $ENV{Kokkos_ROOT} NO_DEFAULT_PATH)
      if(NOT Kokkos_FOUND)
        message(FATAL_ERROR "Kokkos_ROOT (${Kokkos_ROOT}$ENV{Kokkos_ROOT}) holds no usable Kokkos "
                            "${TRELLIS_OLDEST_KOKKOS} or newer. It must be the prefix that Kokkos was installed in.")
      endif()
    else()
      find_package(Kokkos ${TRELLIS_OLDEST_KOKKOS} CONFIG QUIET)
    endif()
    if(NOT Kokkos_FOUND)
      trellis_debian_prefix(trellis_prefix kokkos ${TRELLIS_DOWNLOAD_KOKKOS})
      find_package(Kokkos ${TRELLIS_OLDEST_KOKKOS} CONFIG QUIET PATHS ${trellis_prefix} NO_DEFAULT_PATH)
    endif()
    if(NOT Kokkos_FOUND)
      message(FATAL_ERROR "Trellis needs Kokkos ${TRELLIS_OLDEST_KOKKOS} or newer. Install it and set Kokkos_ROOT to "
                          "its prefix. On Debian, -DTRELLIS_DOWNLOAD_KOKKOS=ON unpacks Debian's packages instead.")
    endif()
    message(STATUS "Trellis: Kokkos ${Kokkos_VERSION} (${Kokkos_DEVICES}) from ${Kokkos_DIR}")
  endif()
endmacro()

# Sets `result` to whether Debian's Kokkos Kernels is worth a download: for benchmarks that were asked for by name, which
# cannot do without it, and for such tests if the Kokkos is Debian's too.
function(trellis_wants_debian_kernels result)
  trellis_debian_prefix(prefix kokkos OFF)
  if(TRELLIS_BUILD_BENCHMARKS AND NOT TRELLIS_BUILD_BENCHMARKS STREQUAL "AUTO")
    set(${result} ${TRELLIS_DOWNLOAD_KOKKOS} PARENT_SCOPE)
  elseif(TRELLIS_BUILD_TESTS AND NOT TRELLIS_BUILD_TESTS STREQUAL "AUTO"
         AND Kokkos_DIR STREQUAL "${prefix}/lib/cmake/Kokkos")
    set(${result} ${TRELLIS_DOWNLOAD_KOKKOS} PARENT_SCOPE)
  else()
    set(${result} OFF PARENT_SCOPE)
  endif()
endfunction()

# Provides Kokkos::kokkoskernels if it can: an installed one, else Debian's headers, which need Kokkos 5.
macro(trellis_find_kokkos_kernels)
  if(NOT TARGET Kokkos::kokkoskernels AND NOT CMAKE_DISABLE_FIND_PACKAGE_KokkosKernels)
    find_package(KokkosKernels CONFIG QUIET HINTS ${Kokkos_ROOT} $ENV{Kokkos_ROOT})
    if(NOT KokkosKernels_FOUND AND NOT Kokkos_VERSION MATCHES "^4\\.")
      trellis_wants_debian_kernels(trellis_download)
      trellis_debian_prefix(trellis_prefix kokkos-kernels ${trellis_download})
      find_package(KokkosKernels CONFIG QUIET PATHS ${trellis_prefix} NO_DEFAULT_PATH)
    endif()
    if(KokkosKernels_FOUND)
      message(STATUS "Trellis: Kokkos Kernels ${KokkosKernels_VERSION} from ${KokkosKernels_DIR}")
    endif()
  endif()
endmacro()

# Declares the switch of an optional part: ON, OFF, or AUTO to build the part if what it needs is found.
function(trellis_part_option name description)
  if(PROJECT_IS_TOP_LEVEL)
    set(${name} AUTO CACHE STRING "${description} (ON, OFF or AUTO)")
  else()
    set(${name} OFF CACHE STRING "${description} (ON, OFF or AUTO)")
  endif()
  set_property(CACHE ${name} PROPERTY STRINGS ON OFF AUTO)
endfunction()

# trellis_resolve_part(<switch> <advice> <target>...)
# Turns the switch off in this scope if it is AUTO and one of the targets is missing, and stops if it is ON.
function(trellis_resolve_part switch advice)
  foreach(target IN LISTS ARGN)
    if(TARGET ${target})
      continue()
    elseif(${switch} STREQUAL "AUTO")
      message(STATUS "Trellis: ${switch} is off, because ${target} was not found")
      set(${switch} OFF PARENT_SCOPE)
      return()
    endif()
    message(FATAL_ERROR "${switch} is on, but ${target} was not found. ${advice}")
  endforeach()
endfunction()

# Enables Fortran if TRELLIS_BUILD_FORTRAN asks for it, and turns that off if it is AUTO and there is no compiler.
macro(trellis_find_fortran)
  if(TRELLIS_BUILD_FORTRAN STREQUAL "AUTO")
    # A compiler may have been installed since the last search.
    if(NOT CMAKE_Fortran_COMPILER)
      unset(CMAKE_Fortran_COMPILER CACHE)
    endif()
    include(CheckLanguage)
    check_language(Fortran)
    if(NOT CMAKE_Fortran_COMPILER)
      message(STATUS "Trellis: TRELLIS_BUILD_FORTRAN is off, because no Fortran compiler was found")
      set(TRELLIS_BUILD_FORTRAN OFF)
    endif()
  endif()
  if(TRELLIS_BUILD_FORTRAN)
    enable_language(Fortran)
  endif()
endmacro()

# Stands in for a program that needs Kokkos Kernels, so that CTest lists it as skipped.
function(trellis_skip_without_kernels name)
  set(reason "${name} is left out, because Kokkos Kernels was not found")
  message(STATUS "Trellis: ${reason}")
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "is left out" LABELS without-kernels)
endfunction()
