# cmake -DBUILD=<folder> -DCONFIG=<name> -DTARGET=<target> -DSOURCE=<file> -P expect_errors.cmake
# Passes if building the target fails with a static assertion for each "// error: <text>" in the source.
execute_process(COMMAND ${CMAKE_COMMAND} --build ${BUILD} --config "${CONFIG}" --target ${TARGET}
                RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
if(status EQUAL 0)
  message(FATAL_ERROR "${SOURCE} compiled")
endif()

file(READ ${SOURCE} source)
string(REGEX MATCHALL "// error: [^\n]+" marks "${source}")
if(NOT marks)
  message(FATAL_ERROR "${SOURCE} expects no errors")
endif()
foreach(mark IN LISTS marks)
  string(REPLACE "// error: " "" text "${mark}")
  if(NOT output MATCHES "static.assert[a-z]* failed[^\n]*${text}")
    message(SEND_ERROR "No static assertion says: ${text}")
  endif()
endforeach()
