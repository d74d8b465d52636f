# SPDX-License-Identifier: GPL-3.0-or-later
cmake_minimum_required(VERSION 3.22)
project(gr-sparsefft VERSION 0.1.0 LANGUAGES CXX C
        DESCRIPTION "GNU Radio blocks that find the few signals in a wide stream")

if(POLICY CMP0167)
  # Boost's own package files, as FindBoost is deprecated.
  cmake_policy(SET CMP0167 NEW)
endif()

include(CMakeDependentOption)
option(ENABLE_CPU "Build the CPU back end, on FFTW" ON)
option(ENABLE_GNURADIO "Build the blocks" ON)
option(ENABLE_PYTHON "Build the Python module, and with the blocks the command line"
       ${ENABLE_GNURADIO})
option(ENABLE_CUDA "Build the CUDA plugin, if nvcc is found" ON)
option(ENABLE_TESTING "Build the tests" ON)
cmake_dependent_option(
  ENABLE_HOST_TESTS "Build the tests that need no GPU, on CppUnit and Boost.Context" ON
  "ENABLE_TESTING;ENABLE_CPU" OFF)
option(ENABLE_UNITY "Compile the blocks as one file, and the bindings as another" ON)
option(ENABLE_WERROR "Fail on a warning, or on a register spill in a kernel" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${ENABLE_WERROR})
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra>")
if(ENABLE_WERROR AND CMAKE_VERSION VERSION_LESS 3.24)
  # It does not know CMAKE_COMPILE_WARNING_AS_ERROR.
  add_compile_options(-Werror$<$<COMPILE_LANGUAGE:CUDA>:=all-warnings>)
endif()

include(GNUInstallDirs)
set(SPARSEFFT_CMAKE_DIR ${CMAKE_INSTALL_LIBDIR}/cmake/gnuradio-sparsefft)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME module)

find_package(Threads REQUIRED)
if(ENABLE_CUDA)
  include(cmake/Cuda.cmake)
endif()
if(ENABLE_PYTHON AND ENABLE_GNURADIO)
  include(cmake/GnuradioPython.cmake)
elseif(ENABLE_PYTHON)
  include(cmake/StandalonePython.cmake)
endif()
if(ENABLE_GNURADIO)
  find_package(Gnuradio 3.10 REQUIRED COMPONENTS fft)
endif()

add_subdirectory(lib)
if(ENABLE_PYTHON)
  add_subdirectory(python/sparsefft)
  if(ENABLE_GNURADIO)
    add_subdirectory(grc)
    add_subdirectory(apps)
  endif()
  # All that users run, without the tests.
  add_custom_target(module DEPENDS sparsefft_python $<TARGET_NAME_IF_EXISTS:sparsefft-cuda>)
endif()
if(ENABLE_TESTING)
  enable_testing()
  add_subdirectory(tests)
  if(ENABLE_HOST_TESTS)
    add_subdirectory(benchmarks/scheduler)
  endif()
  if(TARGET sparsefft-cuda)
    add_subdirectory(benchmarks/gpu)
  endif()
  if(ENABLE_GNURADIO)
    # They are projects of their own. This only tells Clang's tools how to read them.
    add_library(cpp-examples OBJECT EXCLUDE_FROM_ALL
                examples/cpp/engine/main.cc examples/cpp/flowgraph/main.cc)
    target_link_libraries(cpp-examples PRIVATE gnuradio-sparsefft)
  endif()
endif()

include(cmake/Install.cmake)
include(cmake/DebianPackages.cmake)
