cmake_minimum_required(VERSION 3.23)
project(gpuward VERSION 0.1.0 DESCRIPTION "GPU cluster operations" LANGUAGES CXX)

option(GPUWARD_TESTS "Build the tests and the stand-in driver libraries" ON)
option(GPUWARD_FUZZ "Build the libFuzzer targets in place of the tests" OFF)
option(GPUWARD_WERROR "Treat compiler warnings as errors" OFF)
set(GPUWARD_SANITIZE "" CACHE STRING "Value for -fsanitize=")

include(cmake/Toolchain.cmake)
include(cmake/Layer.cmake)

find_package(Boost 1.74 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(LibArchive REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(pugixml REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
find_package(tl-expected REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2) # Debian ships no CMake package for it

add_subdirectory(src)

if(GPUWARD_FUZZ)
  add_subdirectory(tests/fuzz)
elseif(GPUWARD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
