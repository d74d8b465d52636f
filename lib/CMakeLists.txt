# SPDX-License-Identifier: GPL-3.0-or-later
add_custom_target(check-layers COMMAND ${CMAKE_COMMAND} -P cmake/CheckLayers.cmake
                  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMENT "Checking the layers' includes")

# One target for each folder. A layer may use those that it names, and theirs.
function(add_layer name)
  cmake_parse_arguments(LAYER "" "" "SOURCES;USES" ${ARGN})
  add_library(sparsefft-${name}-layer OBJECT ${LAYER_SOURCES})
  add_dependencies(sparsefft-${name}-layer check-layers)
  target_include_directories(sparsefft-${name}-layer
                             PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib)
  list(TRANSFORM LAYER_USES REPLACE "(.+)" "sparsefft-\\1-layer")
  target_link_libraries(sparsefft-${name}-layer PUBLIC ${LAYER_USES})
  # Lets mathematics inline and vectorise, and keeps NaN and infinity meaningful.
  target_compile_options(sparsefft-${name}-layer PRIVATE -fno-math-errno -fno-trapping-math)
endfunction()

function(add_installed_library name)
  add_library(${name} SHARED)
  target_include_directories(${name} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_compile_features(${name} INTERFACE cxx_std_17)
  set_target_properties(${name} PROPERTIES
                        VERSION ${PROJECT_VERSION}
                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
                        INSTALL_RPATH "$ORIGIN")
  target_link_options(${name} PRIVATE LINKER:-Bsymbolic-functions)
  install(TARGETS ${name} EXPORT ${name}Targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${name}Targets NAMESPACE gnuradio:: DESTINATION ${SPARSEFFT_CMAKE_DIR})
endfunction()

add_subdirectory(core)
add_subdirectory(algorithm)
add_subdirectory(schedule)
# The detector takes its transforms from the CPU back end, even where that is not offered.
if(ENABLE_CPU OR ENABLE_GNURADIO)
  add_subdirectory(cpu)
endif()
add_subdirectory(engine)

add_installed_library(sparsefft-engine)
target_link_libraries(sparsefft-engine PRIVATE
                      sparsefft-core-layer sparsefft-algorithm-layer sparsefft-schedule-layer
                      $<TARGET_NAME_IF_EXISTS:sparsefft-cpu-layer> sparsefft-engine-layer)
if(SKBUILD)
  # A wheel holds no links. The name is its own, or a process that also imports
  # gnuradio.sparsefft would give both modules whichever engine it loaded first.
  set_property(TARGET sparsefft-engine PROPERTY VERSION)
  set_property(TARGET sparsefft-engine PROPERTY SOVERSION)
  set_property(TARGET sparsefft-engine PROPERTY OUTPUT_NAME sparsefft-wheel-engine)
endif()

add_subdirectory(cuda)

if(ENABLE_GNURADIO OR ENABLE_HOST_TESTS OR (ENABLE_PYTHON AND ENABLE_CPU))
  add_subdirectory(signals)
endif()
if(ENABLE_GNURADIO)
  add_subdirectory(blocks)
  add_installed_library(gnuradio-sparsefft)
  target_link_libraries(gnuradio-sparsefft
                        PUBLIC sparsefft-engine gnuradio::gnuradio-runtime
                        PRIVATE sparsefft-signals-layer sparsefft-blocks-layer)
endif()
