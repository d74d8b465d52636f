# SPDX-License-Identifier: GPL-3.0-or-later
# One .deb for each install component: the module, and the CUDA plugin.
set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT ${PROJECT_NAME} CACHE STRING "The maintainer that packages name")
# The Python module's folder and its path to the libraries were chosen for this prefix.
set(CPACK_PACKAGING_INSTALL_PREFIX ${CMAKE_INSTALL_PREFIX})
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEB_COMPONENT_INSTALL ON)
# Left to find a single component itself, CPack ignores that component's settings.
set(CPACK_COMPONENTS_ALL module)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION hamradio)
set(CPACK_DEBIAN_ENABLE_COMPONENT_DEPENDS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/lib)

set(CPACK_DEBIAN_MODULE_PACKAGE_NAME ${PROJECT_NAME})
set(CPACK_DEBIAN_MODULE_DESCRIPTION
    "The blocks, their engine, the headers and the gr_sparsefft command.")
if(ENABLE_PYTHON AND ENABLE_GNURADIO)
  # What Python imports, which dpkg-shlibdeps cannot see. The bindings suit one minor version.
  math(EXPR next_minor "${PYTHON_VERSION_MINOR} + 1")
  string(JOIN ", " CPACK_DEBIAN_MODULE_PACKAGE_DEPENDS
         "gnuradio (>= ${Gnuradio_VERSION})"
         "python3 (>= 3.${PYTHON_VERSION_MINOR})" "python3 (<< 3.${next_minor})"
         python3-matplotlib python3-numpy python3-pyqt5 python3-pyqtgraph python3-soundfile
         python3-tqdm)
  set(CPACK_DEBIAN_MODULE_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/debian/prerm)
endif()
# Companion needs it, and GNU Radio's package does not say so.
set(CPACK_DEBIAN_MODULE_PACKAGE_RECOMMENDS gir1.2-gtk-3.0)
set(CPACK_DEBIAN_MODULE_PACKAGE_SUGGESTS "gnuradio-dev, python3-pandas")

if(TARGET sparsefft-cuda)
  list(APPEND CPACK_COMPONENTS_ALL cuda)
  set(CPACK_DEBIAN_CUDA_PACKAGE_NAME ${PROJECT_NAME}-cuda)
  set(CPACK_DEBIAN_CUDA_DESCRIPTION "The plugin that runs the engine on NVIDIA GPUs.")
  set(CPACK_COMPONENT_CUDA_DEPENDS module)
  # NVIDIA's name for it. Not a dependency, since a toolkit is often installed without dpkg.
  set(CPACK_DEBIAN_CUDA_PACKAGE_RECOMMENDS
      libcufft-${CUDAToolkit_VERSION_MAJOR}-${CUDAToolkit_VERSION_MINOR})
endif()

include(CPack)
