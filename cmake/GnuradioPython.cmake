# SPDX-License-Identifier: GPL-3.0-or-later
# Picks the interpreter that GNU Radio was built for, which need not be the first on PATH,
# and the place under the prefix where it looks for modules.

function(imports_gnuradio result candidate)
  execute_process(COMMAND ${candidate} -c "import gnuradio.gr"
                  RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

find_program(PYTHON_EXECUTABLE python3 VALIDATOR imports_gnuradio
             DOC "The Python that can import GNU Radio" REQUIRED)

# Debian's interpreter has other folder names than Python's own, and others again in /usr.
execute_process(
  COMMAND ${PYTHON_EXECUTABLE} -c [[
import site, sys, sysconfig
from pathlib import Path
prefix = Path(sys.argv[1])
known = [Path(folder) for folder in site.getsitepackages()]
usual = Path(sysconfig.get_path("platlib", "posix_prefix", {"platbase": prefix}))
folder = next((path for path in known if path.parents[2] == prefix), usual)
print(folder.relative_to(prefix), end="")
]] ${CMAKE_INSTALL_PREFIX}
  OUTPUT_VARIABLE default_python_dir COMMAND_ERROR_IS_FATAL ANY)
if(NOT GR_PYTHON_DIR)
  set(GR_PYTHON_DIR ${default_python_dir})
endif()
