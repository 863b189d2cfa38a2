# The lint environment's clang, with the headers, linker and libraries of the build environment.
get_filename_component(tools ${CMAKE_CURRENT_LIST_DIR}/../../.tools ABSOLUTE)
set(triple x86_64-conda-linux-gnu)
set(CMAKE_CXX_COMPILER ${tools}/lint/bin/clang++-21)
set(CMAKE_CXX_COMPILER_TARGET ${triple})
set(CMAKE_CXX_COMPILER_EXTERNAL_TOOLCHAIN ${tools}/build)
set(CMAKE_SYSROOT ${tools}/build/${triple}/sysroot)
set(CMAKE_AR ${tools}/build/bin/${triple}-ar CACHE FILEPATH "")
set(CMAKE_RANLIB ${tools}/build/bin/${triple}-ranlib CACHE FILEPATH "")
set(CMAKE_EXE_LINKER_FLAGS_INIT
    "--ld-path=${tools}/build/bin/${triple}-ld -L${tools}/build/lib -Wl,-rpath,${tools}/build/lib")
set(CMAKE_MAKE_PROGRAM ${tools}/build/bin/ninja CACHE FILEPATH "")
list(APPEND CMAKE_PREFIX_PATH ${tools}/build)
