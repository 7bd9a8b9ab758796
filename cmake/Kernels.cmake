find_program(KERNEL_COMPILER NAMES clang++ clang++-14 REQUIRED DOC "A clang with the NVPTX back end")

# gpuward_kernel_module(TARGET NAME SOURCE PTX_TARGET PTX_VERSION)
#
# Compiles src/diag/kernels/SOURCE to kernels/NAME.ptx, and gives TARGET that text as a string literal in NAME.ptx.inc.
function(gpuward_kernel_module target name source ptx_target ptx_version)
  set(folder ${PROJECT_SOURCE_DIR}/src/diag/kernels)
  set(output ${PROJECT_BINARY_DIR}/kernels/${name})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/kernels)
  file(GLOB headers CONFIGURE_DEPENDS ${folder}/*.h)
  string(REGEX MATCH "[0-9]+" sm ${ptx_target})
  add_custom_command(OUTPUT ${output}.ptx ${output}.ptx.inc
    # The path that is not there keeps clang from a toolkit that may be too new for it.
    COMMAND ${KERNEL_COMPILER} -x cuda -std=c++20 -O3 -S --cuda-device-only --cuda-gpu-arch=sm_70 -nocudainc -nocudalib
      --cuda-path=/nonexistent -Wall -Wextra $<$<BOOL:${GPUWARD_WERROR}>:-Werror> -DGPUWARD_SM=${sm}
      -include ${folder}/primitives.h ${folder}/${source} -o ${output}.s
    COMMAND ${CMAKE_COMMAND} -DSTEM=${output} -DPTX_TARGET=${ptx_target} -DPTX_VERSION=${ptx_version}
      -P ${PROJECT_SOURCE_DIR}/cmake/EmbedPtx.cmake
    DEPENDS ${folder}/${source} ${headers} ${PROJECT_SOURCE_DIR}/cmake/EmbedPtx.cmake
    COMMENT "Compiling ${name}.ptx" COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(${target} PRIVATE ${output}.ptx.inc)
  target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/kernels)
endfunction()
