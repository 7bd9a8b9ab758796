add_library(stand_in_scenario STATIC scenario.cpp)
target_include_directories(stand_in_scenario PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(stand_in_scenario PUBLIC fmt::fmt Threads::Threads PRIVATE nlohmann_json::nlohmann_json)

file(GLOB nvml_sources CONFIGURE_DEPENDS nvml/*.cpp)
add_library(stand_in_nvml_objects OBJECT ${nvml_sources})
target_link_libraries(stand_in_nvml_objects PUBLIC stand_in_scenario PRIVATE nlohmann_json::nlohmann_json)

foreach(variant current legacy)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/nvml/${variant}.map)
  string(REPLACE "/current" "" folder stand-ins/${variant})
  add_library(stand_in_nvml_${variant} SHARED)
  target_link_libraries(stand_in_nvml_${variant} PRIVATE stand_in_nvml_objects)
  target_link_options(stand_in_nvml_${variant} PRIVATE LINKER:--version-script=${exports})
  set_target_properties(stand_in_nvml_${variant} PROPERTIES
    OUTPUT_NAME nvidia-ml SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder} LINK_DEPENDS ${exports})
endforeach()

# Always optimised, since it does a GPU's work, and never sanitised, since its threads switch stacks unannounced.
find_package(Boost 1.74 REQUIRED COMPONENTS context)
file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*.cpp)
add_library(stand_in_cuda SHARED ${cuda_sources})
target_compile_options(stand_in_cuda PRIVATE -O3 -fvisibility-inlines-hidden -fno-semantic-interposition
  -fno-sanitize=all -fno-strict-aliasing)
target_link_libraries(stand_in_cuda PRIVATE stand_in_scenario Boost::context)
target_link_options(stand_in_cuda PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/cuda/exports.map)
set_target_properties(stand_in_cuda PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-ins)

add_custom_target(stand_ins DEPENDS stand_in_nvml_current stand_in_nvml_legacy stand_in_cuda)
