# The compiler and libraries of environment.yml, where `make` installs them.
get_filename_component(prefix ${CMAKE_CURRENT_LIST_DIR}/../.tools/build ABSOLUTE)
set(CMAKE_CXX_COMPILER ${prefix}/bin/x86_64-conda-linux-gnu-g++)
set(CMAKE_MAKE_PROGRAM ${prefix}/bin/ninja CACHE FILEPATH "")
list(APPEND CMAKE_PREFIX_PATH ${prefix})
