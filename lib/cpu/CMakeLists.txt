# SPDX-License-Identifier: GPL-3.0-or-later
find_package(PkgConfig REQUIRED)
pkg_check_modules(SPARSEFFT_CPU_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL fftw3f fftw3)

add_layer(cpu USES algorithm SOURCES
          band_finder.cc
          burst_finder.cc
          cfar.cc
          channel_loader.cc
          channeliser.cc
          column_fft.cc
          cpu_device.cc
          fft.cc
          frame_transform.cc
          lane_fft.cc
          line_fitter.cc
          line_search.cc
          lobe_adder.cc
          noise_floor.cc
          search_ahead.cc
          solver.cc)
target_link_libraries(sparsefft-cpu-layer PUBLIC PkgConfig::SPARSEFFT_CPU_LIBRARIES)
target_compile_options(sparsefft-cpu-layer PRIVATE -fopenmp-simd)
# What vector code does not inline runs as baseline code, and Clang's `flatten` inlines only one
# level of calls. At this threshold it inlines as much of the stages as GCC does.
target_compile_options(sparsefft-cpu-layer PRIVATE
                       "$<$<CXX_COMPILER_ID:Clang>:SHELL:-mllvm -inline-threshold=2500>")
# Its sums are short. An OpenMP reduction adds its lanes up through memory, which takes
# longer than the sum does, so the compiler is left to reorder them in registers.
set_source_files_properties(noise_floor.cc PROPERTIES
                            COMPILE_OPTIONS "-fassociative-math;-fno-signed-zeros")
# Its vectors pass only between functions that are inlined.
target_compile_options(sparsefft-cpu-layer PRIVATE -Wno-psabi)
