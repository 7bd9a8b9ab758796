add_subdirectory(stand_ins)

find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# Reference material that is not part of the project. The tests that need it skip without it.
set(GPUWARD_SHARED ${PROJECT_SOURCE_DIR}/../shared CACHE PATH "Folder with corpus/, cases/ and facts/")

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources})
target_compile_options(unit_tests PRIVATE -O0) # the code under test is optimised; the tests compile faster without
target_link_libraries(unit_tests PRIVATE gpuward_cli GTest::gtest_main rapidcheck)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST PROPERTIES
  ENVIRONMENT "GPUWARD_FIXTURES=${CMAKE_CURRENT_SOURCE_DIR}/fixtures")

find_path(NVML_INCLUDE_DIR nvml.h PATH_SUFFIXES include targets/x86_64-linux/include targets/sbsa-linux/include
  HINTS ${PROJECT_SOURCE_DIR}/.cache/nvml /usr/local/cuda)
if(NVML_INCLUDE_DIR)
  add_executable(nvml_abi_test abi/nvml_abi_test.cpp)
  target_include_directories(nvml_abi_test SYSTEM PRIVATE ${NVML_INCLUDE_DIR})
  target_link_libraries(nvml_abi_test PRIVATE gpuward_driver GTest::gtest_main)
  gtest_discover_tests(nvml_abi_test DISCOVERY_MODE PRE_TEST)
elseif(DEFINED ENV{CI})
  message(FATAL_ERROR "nvml.h is missing, and CI must check the NVML declarations against it")
endif()

find_path(CUDA_INCLUDE_DIR cuda.h PATH_SUFFIXES include targets/x86_64-linux/include targets/sbsa-linux/include
  HINTS ${PROJECT_SOURCE_DIR}/.cache/cuda /usr/local/cuda)
if(CUDA_INCLUDE_DIR)
  add_executable(cuda_abi_test abi/cuda_abi_test.cpp)
  target_include_directories(cuda_abi_test SYSTEM PRIVATE ${CUDA_INCLUDE_DIR})
  target_link_libraries(cuda_abi_test PRIVATE gpuward_driver GTest::gtest_main)
  gtest_discover_tests(cuda_abi_test DISCOVERY_MODE PRE_TEST)
elseif(DEFINED ENV{CI})
  message(FATAL_ERROR "cuda.h is missing, and CI must check the CUDA declarations against it")
endif()

# The system's Python first: that is the one for which the distribution installs pytest.
find_program(PYTHON python3 HINTS /usr/bin REQUIRED)
file(GLOB end_to_end CONFIGURE_DEPENDS e2e/test_*.py)
foreach(file ${end_to_end})
  cmake_path(GET file STEM name)
  string(REPLACE "test_" "e2e." name ${name})
  add_test(NAME ${name} COMMAND ${PYTHON} -B -m pytest -q -rs -p no:cacheprovider ${file})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "GPUWARD_BUILD=${PROJECT_BINARY_DIR};GPUWARD_SHARED=${GPUWARD_SHARED}")
endforeach()

# Only the fuzz preset links these; compiling them here keeps them from rotting.
add_library(fuzz_targets OBJECT fuzz/fuzz_config.cpp fuzz/fuzz_input.cpp fuzz/fuzz_trace.cpp)
target_link_libraries(fuzz_targets PRIVATE gpuward_cli)
