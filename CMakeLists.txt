cmake_minimum_required(VERSION 3.18...4.0)
project(clustermetrics LANGUAGES CXX)

option(CLUSTERMETRICS_WERROR "Treat compiler warnings as errors" OFF)
option(CLUSTERMETRICS_SELF_CHECK "Build a program that checks the core, in place of the module" OFF)
set(CLUSTERMETRICS_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${CLUSTERMETRICS_WERROR})

if(MSVC)
  add_compile_options(/W3 /fp:precise /bigobj)
  # Without this, std::mutex crashes where an older C++ runtime has been loaded first.
  add_compile_definitions(_DISABLE_CONSTEXPR_MUTEX_CONSTRUCTOR)
else()
  # Double-double arithmetic needs every operation rounded as written.
  add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -ffp-contract=off)
endif()

if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC spills AVX registers with aligned moves, but aligns a Windows stack to 16 bytes only.
  add_compile_options(-Wa,-muse-unaligned-vector-move)
endif()

if(CLUSTERMETRICS_SANITIZE)
  add_compile_options(-fsanitize=${CLUSTERMETRICS_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_compile_definitions(CLUSTERMETRICS_SANITIZED _GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${CLUSTERMETRICS_SANITIZE})
endif()

# The core is its own target, without Python's headers, so it cannot come to depend on them.
find_package(Threads REQUIRED)
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS cpp/core/*.cpp)
list(FILTER core_sources EXCLUDE REGEX /cpp/core/distances/)
add_library(clustermetrics_core STATIC ${core_sources})
target_include_directories(clustermetrics_core PUBLIC cpp/core)
target_link_libraries(clustermetrics_core PUBLIC Threads::Threads)
target_precompile_headers(clustermetrics_core PRIVATE cpp/core/base/runtime.hpp cpp/core/table.hpp)

# Distances are bounded with room for rounding, so they may fuse and vectorise what exact sums may not.
file(GLOB_RECURSE distance_sources CONFIGURE_DEPENDS cpp/core/distances/*.cpp)
add_library(clustermetrics_distances STATIC ${distance_sources})
target_link_libraries(clustermetrics_distances PUBLIC clustermetrics_core)
if(NOT MSVC)
  target_compile_options(clustermetrics_distances PRIVATE -ffp-contract=fast -fno-math-errno
                                                          -fno-trapping-math)
endif()

if(CLUSTERMETRICS_SELF_CHECK)
  add_executable(self_check cpp/check/self_check.cpp)
  target_link_libraries(self_check PRIVATE clustermetrics_distances)
  return()
endif()

set(PYBIND11_FINDPYTHON ON)
find_package(pybind11 CONFIG REQUIRED)
file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)
pybind11_add_module(_core ${binding_sources})
target_link_libraries(_core PRIVATE clustermetrics_core clustermetrics_distances)
# Nearly all of the time that a binding takes to compile goes to pybind11's headers.
set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
if(CLUSTERMETRICS_SANITIZE)
  # These compile several times as fast.
  target_compile_options(_core PRIVATE -Og --param=asan-instrumentation-with-call-threshold=0)
  set_source_files_properties(cpp/core/distances/kernels.cpp PROPERTIES COMPILE_OPTIONS -Og)
endif()
install(TARGETS _core LIBRARY DESTINATION clustermetrics)
