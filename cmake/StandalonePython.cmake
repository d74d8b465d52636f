# SPDX-License-Identifier: GPL-3.0-or-later
# Finds what the bindings need without GNU Radio: a Python, its headers and pybind11's.

if(SKBUILD)
  set(PYTHON_EXECUTABLE ${Python_EXECUTABLE})
endif()
find_program(PYTHON_EXECUTABLE python3 DOC "The Python to build the module for")
set(Python_EXECUTABLE ${PYTHON_EXECUTABLE})
find_package(Python 3.10 COMPONENTS Interpreter Development.Module)
if(NOT Python_Interpreter_FOUND)
  message(FATAL_ERROR "The Python module needs Python 3.10 or later.")
elseif(NOT Python_Development.Module_FOUND)
  message(FATAL_ERROR "The Python module needs Python.h, as from python3-dev.")
endif()

# The interpreter's own come first, since the system's may be too old for its NumPy.
execute_process(
  COMMAND ${Python_EXECUTABLE} -c [[
from importlib.util import find_spec
for spec in filter(None, map(find_spec, ["pybind11", "torch"])):
    for folder in spec.submodule_search_locations:
        print(folder, end="/include;")
]] OUTPUT_VARIABLE bundled_headers COMMAND_ERROR_IS_FATAL ANY)
find_path(SPARSEFFT_PYBIND11_INCLUDE_DIR pybind11/pybind11.h HINTS ${bundled_headers})
if(NOT SPARSEFFT_PYBIND11_INCLUDE_DIR)
  message(FATAL_ERROR "The Python module needs pybind11, as from pip or with PyTorch.")
endif()
