# SPDX-License-Identifier: GPL-3.0-or-later
# Enables the CUDA language if there is a toolkit, and sets SPARSEFFT_HAS_NVCC.

include(CheckLanguage)
if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  # NVIDIA's installers leave nvcc off the PATH.
  find_program(SPARSEFFT_NVCC nvcc PATHS /usr/local/cuda/bin /opt/cuda/bin)
  if(SPARSEFFT_NVCC)
    set(ENV{CUDACXX} ${SPARSEFFT_NVCC})
  endif()
endif()
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  message(STATUS "No working nvcc: building without the CUDA plugin")
  return()
endif()

# Machine code for Turing, Ampere with Ada, and Hopper. Later cards compile the last's PTX.
if(NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES "75-real;80-real;90" CACHE STRING "The GPUs to build for")
endif()
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)
enable_language(CUDA)
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12.0)
  message(STATUS "nvcc is older than 12.0: building without the CUDA plugin")
  return()
endif()
find_package(CUDAToolkit REQUIRED)
set(SPARSEFFT_HAS_NVCC ON)

# What a target with CUDA sources links to. The kernels use std::array.
add_library(sparsefft-cuda-toolkit INTERFACE)
target_link_libraries(sparsefft-cuda-toolkit INTERFACE CUDA::cudart_static CUDA::cufft)
target_compile_options(sparsefft-cuda-toolkit INTERFACE
  "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;-Xcompiler=-Wall,-Wextra>"
  "$<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<BOOL:${ENABLE_WERROR}>>:-Xptxas=--warn-on-spills,-Werror>")
