find_program(NODE NAMES node nodejs REQUIRED DOC "Node.js 18 or later, which bundles the hub's web page")
find_program(NPM npm REQUIRED)

# gpuward_web_page(TARGET)
#
# Bundles web/ into the build's web/page/, and gives TARGET those files as initializers in web_files.inc.
function(gpuward_web_page target)
  set(source ${PROJECT_SOURCE_DIR}/web)
  set(folder ${PROJECT_BINARY_DIR}/web)
  file(MAKE_DIRECTORY ${folder})
  set(manifests ${source}/package.json ${source}/package-lock.json ${source}/.npmrc)
  add_custom_command(OUTPUT ${folder}/installed
    COMMAND ${CMAKE_COMMAND} -E copy ${manifests} ${folder}
    COMMAND ${NPM} ci --omit=dev --prefer-offline --loglevel=error
    COMMAND ${CMAKE_COMMAND} -E touch installed
    DEPENDS ${source}/package-lock.json
    WORKING_DIRECTORY ${folder} COMMENT "Installing the web page's packages" VERBATIM)
  add_custom_command(OUTPUT ${folder}/include/web_files.inc
    COMMAND ${NODE} ${source}/bundle.js ${folder}
    DEPENDS ${folder}/installed ${source}/bundle.js ${source}/tsconfig.json
    DEPFILE ${folder}/web_files.d COMMENT "Bundling the web page" VERBATIM)
  target_sources(${target} PRIVATE ${folder}/include/web_files.inc)
  target_include_directories(${target} PRIVATE ${folder}/include)
endfunction()
