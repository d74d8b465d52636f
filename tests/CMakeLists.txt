# SPDX-License-Identifier: GPL-3.0-or-later
# Without the host's tests, only what a machine with the CUDA Toolkit alone can build.
add_library(sparsefft-plain-runner STATIC support/plain_runner.cc support/testing.cc)
target_link_libraries(sparsefft-plain-runner PUBLIC sparsefft-scenes)
set(runner sparsefft-plain-runner)
if(ENABLE_HOST_TESTS)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(CPPUNIT REQUIRED IMPORTED_TARGET cppunit)
  add_library(sparsefft-cppunit-runner STATIC support/cppunit_runner.cc support/testing.cc)
  target_link_libraries(sparsefft-cppunit-runner PUBLIC sparsefft-scenes PkgConfig::CPPUNIT)
  set(runner sparsefft-cppunit-runner)
endif()

add_library(sparsefft-scenes STATIC support/scene.cc support/tested_engine.cc)
target_include_directories(sparsefft-scenes
                           PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(sparsefft-scenes PUBLIC sparsefft-engine)

function(add_test_program name)
  add_executable(test-${name} ${ARGN})
  target_link_libraries(test-${name} PRIVATE ${runner})
  # The time is spent in the libraries, so optimising these would cost more than it saves.
  target_compile_options(test-${name} PRIVATE -O0)
endfunction()

# Further arguments are settings of the environment.
function(add_suite name program)
  add_test(NAME ${name} COMMAND ${program})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT "${ARGN}")
endfunction()

add_library(sparsefft-conformance OBJECT
            conformance/test_bands.cc conformance/test_detections.cc conformance/test_lines.cc
            conformance/test_odd_signals.cc conformance/test_results.cc
            conformance/test_rounding.cc conformance/test_dynamic_range.cc)
target_link_libraries(sparsefft-conformance PRIVATE sparsefft-scenes)
set(conformance $<TARGET_OBJECTS:sparsefft-conformance>)
set(on_gpu SPARSEFFT_TEST_BACKEND=cuda)
set(on_device ${on_gpu} SPARSEFFT_TEST_SAMPLES=device)
set(device_support support/gpu_array.cc support/on_device.cc)

add_test_program(conformance ${conformance})
add_suite(conformance-gpu test-conformance ${on_gpu})
add_test_program(devices conformance/test_devices.cc)
add_suite(devices-gpu test-devices ${on_gpu})
set_tests_properties(conformance-gpu devices-gpu PROPERTIES SKIP_RETURN_CODE 77)
if(TARGET sparsefft-cuda)
  # By itself, because it links CUDA.
  add_test_program(conformance-on-device ${conformance} ${device_support})
  target_link_libraries(test-conformance-on-device PRIVATE CUDA::cudart_static)
  add_suite(conformance-gpu-on-device test-conformance-on-device ${on_device})
  set_tests_properties(conformance-gpu-on-device PROPERTIES SKIP_RETURN_CODE 77)
endif()
if(ENABLE_CPU)
  add_test_program(agreement conformance/test_agreement.cc)
  add_suite(agreement-gpu test-agreement ${on_gpu})
  set_tests_properties(agreement-gpu PROPERTIES SKIP_RETURN_CODE 77)
endif()
if(NOT ENABLE_HOST_TESTS)
  return()
endif()
add_suite(conformance-cpu test-conformance)
add_suite(devices-cpu test-devices)

add_test_program(unit
                 unit/test_chunk_stream.cc
                 unit/test_lane_fft.cc
                 unit/test_mathematics.cc
                 unit/test_planner.cc
                 unit/test_vector_code.cc
                 unit/test_window.cc)
add_suite(unit test-unit)
add_test_program(stages
                 stages/planted_channels.cc stages/test_bands.cc stages/test_floor.cc
                 stages/test_lines.cc stages/test_scans.cc stages/test_search_ahead.cc)
add_suite(stages test-stages)
file(GLOB signals_tests CONFIGURE_DEPENDS signals/*.cc)
add_test_program(signals ${signals_tests})
target_link_libraries(test-signals PRIVATE sparsefft-signals-layer)
add_suite(signals test-signals)
# The suites above run the widest vector code that the processor has. These run the rest.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  foreach(program conformance signals)
    add_suite(${program}-avx2 test-${program} SPARSEFFT_TEST_LANES=8)
    add_suite(${program}-sse2 test-${program} SPARSEFFT_TEST_LANES=4)
    set_tests_properties(${program}-avx2 PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
endif()
add_library(sparsefft-simulation STATIC support/simulation.cc support/speed_sweep.cc)
target_link_libraries(sparsefft-simulation PUBLIC sparsefft-scenes)
add_test_program(simulated
                 schedule/test_failover.cc schedule/test_merit.cc schedule/test_shares.cc)
target_link_libraries(test-simulated PRIVATE sparsefft-simulation)
add_suite(schedule-simulated test-simulated)
add_test_program(threads schedule/test_threads.cc)
add_suite(schedule-threads test-threads)
# By itself, because it replaces the allocator.
add_test_program(allocation unit/test_allocation.cc)
add_suite(allocation test-allocation)

add_subdirectory(stand_in)
add_test_program(conformance-stand-in ${conformance} conformance/test_agreement.cc
                 ${device_support})
target_link_libraries(test-conformance-stand-in PRIVATE sparsefft-on-stand-in)
add_suite(conformance-stand-in-on-device test-conformance-stand-in ${on_device})
add_suite(conformance-stand-in-4-reversed test-conformance-stand-in ${on_gpu}
          STAND_IN_GPUS=4 STAND_IN_REVERSED=1)
add_test_program(devices-stand-in conformance/test_devices.cc)
target_link_libraries(test-devices-stand-in PRIVATE sparsefft-on-stand-in)
add_suite(devices-stand-in-3 test-devices-stand-in ${on_gpu} STAND_IN_GPUS=3)
add_suite(devices-stand-in-two-workers
          "test-devices-stand-in;batches_and_streams_give_the_same_bits_under_every_distribution"
          ${on_gpu} SPARSEFFT_TEST_WORKERS=2)
add_test_program(failover cuda/test_auto.cc cuda/test_deadline.cc cuda/test_failover.cc)
target_link_libraries(test-failover PRIVATE sparsefft-stand-in)
add_suite(failover-stand-in test-failover)
add_test_program(cuda cuda/test_faults.cc cuda/test_gpu_samples.cc cuda/test_host_threads.cc
                 cuda/test_launches.cc cuda/test_options.cc cuda/test_traffic.cc
                 support/gpu_array.cc)
target_link_libraries(test-cuda PRIVATE sparsefft-stand-in)
add_suite(cuda-stand-in test-cuda)
add_executable(test-exit cuda/exit_with_work.cc)
target_link_libraries(test-exit PRIVATE sparsefft-stand-in)
foreach(state running starting forked)
  add_suite(exit-stand-in-${state} "test-exit;${state}")
  set_tests_properties(exit-stand-in-${state} PROPERTIES FAIL_REGULAR_EXPRESSION warning)
endforeach()

set(benchmark_sources line_scenes.cc main.cc recall.cc)
list(TRANSFORM benchmark_sources PREPEND ${PROJECT_SOURCE_DIR}/benchmarks/gpu/)
add_executable(benchmark-stand-in ${benchmark_sources})
target_link_libraries(benchmark-stand-in PRIVATE sparsefft-scenes sparsefft-on-stand-in)
add_suite(benchmark-stand-in "benchmark-stand-in;--smoke")

if(TARGET sparsefft-cuda)
  add_test_program(plugin cuda/test_plugin.cc)
  if(CMAKE_CUDA_ARCHITECTURES STREQUAL SPARSEFFT_DEFAULT_ARCHITECTURES)
    target_sources(test-plugin PRIVATE cuda/test_architectures.cc)
  endif()
  target_compile_definitions(test-plugin PRIVATE PLUGIN_PATH="$<TARGET_FILE:sparsefft-cuda>")
  add_suite(cuda-plugin test-plugin)
endif()

if(ENABLE_PYTHON AND ENABLE_GNURADIO)
  # Without it, the sweeper's test on a Soapy source is skipped.
  pkg_check_modules(SOAPYSDR QUIET IMPORTED_TARGET SoapySDR)
  if(SOAPYSDR_FOUND)
    add_library(sparsefft-mock-soapy MODULE mock_soapy/driver.cc)
    target_link_libraries(sparsefft-mock-soapy PRIVATE PkgConfig::SOAPYSDR)
  endif()
  # Not GR_ADD_TEST, which would turn the stock blocks' SIMD kernels off.
  set(pytest ${PROJECT_SOURCE_DIR}/scripts/env ${PYTHON_EXECUTABLE} -B -m pytest -q)
  foreach(folder unit properties fuzz accuracy qa manual install)
    add_suite(python-${folder} "${pytest};${CMAKE_CURRENT_SOURCE_DIR}/${folder}"
              SPARSEFFT_BUILD_DIR=${PROJECT_BINARY_DIR})
  endforeach()
  add_suite(python-dlpack "${pytest};${CMAKE_CURRENT_SOURCE_DIR}/cuda/dlpack_on_stand_in.py"
            SPARSEFFT_BUILD_DIR=${PROJECT_BINARY_DIR} STAND_IN_GPUS=2)
  # The longest starts first, or it would end alone.
  set_tests_properties(python-qa PROPERTIES COST 1000)
endif()
