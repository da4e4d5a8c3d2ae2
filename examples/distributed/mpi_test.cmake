# trellis_add_mpi_test(<name> <ranks> <target> [<argument>...])
# Runs a program on so many ranks of this machine, with a thread each, however few cores there are.
function(trellis_add_mpi_test name ranks target)
  add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS}
                                $<TARGET_FILE:${target}> ${MPIEXEC_POSTFLAGS} ${ARGN})
  # Other MPI libraries ignore Open MPI's settings.
  set(environment
      OMP_NUM_THREADS=1
      OMP_PROC_BIND=false
      # Containers often have no other user, no ssh, and no leave to read another process's memory.
      OMPI_ALLOW_RUN_AS_ROOT=1
      OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
      OMPI_MCA_plm_rsh_agent=false
      OMPI_MCA_btl_vader_single_copy_mechanism=none
      # Shared memory only.
      OMPI_MCA_pml=ob1
      OMPI_MCA_btl=self,vader
      OMPI_MCA_oob_tcp_if_include=127.0.0.0/8
      # Ranks share cores, and give them up when they wait.
      OMPI_MCA_rmaps_base_oversubscribe=1
      PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
      OMPI_MCA_hwloc_base_binding_policy=none
      OMPI_MCA_mpi_yield_when_idle=1
      # Open MPI does not free all that it allocates.
      LSAN_OPTIONS=detect_leaks=0)
  # A rank that yields hardly runs beside a test that does not, so these have the machine to themselves.
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" RUN_SERIAL ON TIMEOUT 600 LABELS distributed)
endfunction()
