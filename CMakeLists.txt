cmake_minimum_required(VERSION 3.23)
project(gpuward VERSION 0.1.0 DESCRIPTION "GPU cluster operations" LANGUAGES CXX)

option(GPUWARD_TESTS "Build the tests and the stand-in driver libraries" ON)
option(GPUWARD_FUZZ "Build the libFuzzer targets in place of the tests" OFF)
option(GPUWARD_STATIC "Link OpenSSL, SQLite and libarchive into the binary" ON)
option(GPUWARD_WERROR "Treat compiler warnings as errors" OFF)
set(GPUWARD_SANITIZE "" CACHE STRING "Value for -fsanitize=")

include(cmake/Toolchain.cmake)
include(cmake/Layer.cmake)
include(cmake/Kernels.cmake)
include(cmake/Libraries.cmake)
include(cmake/Web.cmake)

add_subdirectory(src)

if(GPUWARD_FUZZ)
  add_subdirectory(tests/fuzz)
elseif(GPUWARD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
