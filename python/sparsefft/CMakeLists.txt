# SPDX-License-Identifier: GPL-3.0-or-later
set(engine_bindings
    bindings/borrowed_tensor.cc
    bindings/config.cc
    bindings/engine.cc
    bindings/module.cc
    bindings/results.cc
    bindings/stored_samples.cc
    bindings/values.cc)
set(signals_bindings bindings/scanning.cc bindings/cutting.cc bindings/writing.cc)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     *.py *.pyi py.typed)

if(ENABLE_GNURADIO)
  set(package gnuradio/sparsefft)

  find_package(pybind11 CONFIG REQUIRED)
  pybind11_add_module(sparsefft_python NO_EXTRAS ${engine_bindings}
                      bindings/analyzer.cc bindings/companions.cc)
  target_link_libraries(sparsefft_python PRIVATE gnuradio-sparsefft)
  target_compile_definitions(sparsefft_python PRIVATE SPARSEFFT_WITH_BLOCKS)
  # conda-forge's GNU Radio blanks these, and modules that differ in them share no classes.
  file(STRINGS ${Gnuradio_DIR}/GrPybind.cmake blanked REGEX [[PYBIND11_BUILD_ABI=""]])
  if(blanked)
    target_compile_definitions(sparsefft_python
                               PRIVATE PYBIND11_COMPILER_TYPE="" PYBIND11_BUILD_ABI="")
  endif()
else()
  set(package sparsefft)
  list(FILTER sources EXCLUDE REGEX "^qt/")

  # PyTorch brings pybind11's headers without its CMake functions.
  Python_add_library(sparsefft_python MODULE WITH_SOABI ${engine_bindings})
  target_include_directories(sparsefft_python SYSTEM PRIVATE ${SPARSEFFT_PYBIND11_INCLUDE_DIR})
  target_link_libraries(sparsefft_python PRIVATE sparsefft-engine)
  set_target_properties(sparsefft_python PROPERTIES CXX_VISIBILITY_PRESET hidden)
  # A registry of classes of its own, since gnuradio.sparsefft binds the same ones.
  target_compile_definitions(sparsefft_python PRIVATE PYBIND11_COMPILER_TYPE="_sparsefft")
  if(ENABLE_CPU)
    target_link_libraries(sparsefft_python PRIVATE sparsefft-signals-layer)
  else()
    list(FILTER sources EXCLUDE REGEX "^(cli|recordings)/")
  endif()
endif()
# For what has no public header, such as the detector and the writers.
target_include_directories(sparsefft_python PRIVATE ${PROJECT_SOURCE_DIR}/lib)
if(ENABLE_GNURADIO OR ENABLE_CPU)
  target_sources(sparsefft_python PRIVATE ${signals_bindings})
  target_compile_definitions(sparsefft_python PRIVATE SPARSEFFT_WITH_SIGNALS)
endif()

string(REPLACE / . package_name ${package})
target_compile_definitions(sparsefft_python PRIVATE
                           SPARSEFFT_VERSION="${PROJECT_VERSION}"
                           SPARSEFFT_PACKAGE="${package_name}")
# Nothing here is hot, and this halves the time to compile it.
target_compile_options(sparsefft_python PRIVATE $<$<CONFIG:Release>:-O1>)

# The package is laid out in the build tree as it is installed, for scripts/env.
set(package_dir ${PROJECT_BINARY_DIR}/python/${package})
set_target_properties(sparsefft_python PROPERTIES
                      UNITY_BUILD ${ENABLE_UNITY} LIBRARY_OUTPUT_DIRECTORY ${package_dir})
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  file(MAKE_DIRECTORY ${package_dir}/${folder})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${package_dir}/${source} SYMBOLIC)
endforeach()

function(install_package destination component)
  install(TARGETS sparsefft_python DESTINATION ${destination} COMPONENT ${component})
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    install(FILES ${source} DESTINATION ${destination}/${folder} COMPONENT ${component})
  endforeach()
endfunction()

if(ENABLE_GNURADIO)
  cmake_path(APPEND CMAKE_INSTALL_PREFIX ${GR_PYTHON_DIR} ${package}
             OUTPUT_VARIABLE installed_package_dir)
  file(RELATIVE_PATH to_libraries ${installed_package_dir} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(sparsefft_python PROPERTIES INSTALL_RPATH "$ORIGIN/${to_libraries}")
  install_package(${GR_PYTHON_DIR}/${package} module)
elseif(SKBUILD)
  # In a folder of their own, or tools that list a package would take them for modules.
  set_target_properties(sparsefft_python PROPERTIES INSTALL_RPATH "$ORIGIN/lib")
  install_package(${package} wheel)
  install(TARGETS sparsefft-engine DESTINATION ${package}/lib COMPONENT wheel)
  if(TARGET sparsefft-cuda)
    install(TARGETS sparsefft-cuda DESTINATION ${package}/lib COMPONENT wheel)
  endif()
endif()
