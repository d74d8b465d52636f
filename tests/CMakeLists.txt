# SPDX-License-Identifier: GPL-3.0-or-later
find_package(PkgConfig REQUIRED)
pkg_check_modules(CPPUNIT REQUIRED IMPORTED_TARGET cppunit)

add_library(sparsefft-test-support OBJECT support/main.cc support/scene.cc)
target_include_directories(sparsefft-test-support
                           PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(sparsefft-test-support PUBLIC sparsefft-engine PkgConfig::CPPUNIT)

function(add_cpp_suite name)
  add_executable(test-${name} ${ARGN})
  target_link_libraries(test-${name} PRIVATE sparsefft-test-support)
  add_test(NAME cpp-${name} COMMAND test-${name})
  set_tests_properties(cpp-${name} PROPERTIES TIMEOUT 300)
endfunction()

add_cpp_suite(unit
              unit/test_chunk_stream.cc
              unit/test_mathematics.cc
              unit/test_planner.cc
              unit/test_scheduler.cc)
# By itself, because it replaces the allocator.
add_cpp_suite(allocation unit/test_allocation.cc)
add_cpp_suite(conformance conformance/test_bands.cc conformance/test_lines.cc
              conformance/test_results.cc)

if(ENABLE_PYTHON)
  # Not GR_ADD_TEST, which would turn VOLK's SIMD kernels off.
  foreach(folder unit accuracy qa install)
    add_test(NAME python-${folder}
             COMMAND ${PROJECT_SOURCE_DIR}/scripts/env ${PYTHON_EXECUTABLE} -B -m pytest -q
                     tests/${folder}
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(python-${folder} PROPERTIES TIMEOUT 300
                         ENVIRONMENT SPARSEFFT_BUILD_DIR=${PROJECT_BINARY_DIR})
  endforeach()
endif()
