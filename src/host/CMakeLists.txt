add_library(trellis_host OBJECT kernels.cpp)
target_include_directories(trellis_host PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
trellis_configure_target(trellis_host)

set(TRELLIS_HOST_LIBRARIES "" PARENT_SCOPE)
