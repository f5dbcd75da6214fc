# Limits llama.cpp's build to what a package holds. CMake reads this file after each project() call.
#
# ggml offers one CPU backend or all: 14 on x86, each a minute's work, and on Arm some that need
# GCC 14. RIPOSTE_CPU_VARIANTS names those to keep, separated by spaces. llama-cpp-2 also builds
# llama.cpp's library for its example programs, which Riposte never calls. Targets cannot be
# removed, so the unwanted ones are built empty, and scripts/package leaves them out.

function(riposte_empty_unwanted_targets)
  string(REPLACE " " "|" wanted "$ENV{RIPOSTE_CPU_VARIANTS}")
  set(empty "${CMAKE_BINARY_DIR}/empty.c")
  file(WRITE "${empty}" "typedef int empty;\n")
  get_property(targets DIRECTORY "${CMAKE_SOURCE_DIR}/ggml/src" PROPERTY BUILDSYSTEM_TARGETS)
  list(FILTER targets INCLUDE REGEX "^ggml-cpu-")
  list(FILTER targets EXCLUDE REGEX "^ggml-cpu-(${wanted})(-feats)?$")
  set_target_properties(${targets} llama-common cpp-httplib
    PROPERTIES SOURCES "${empty}" COMPILE_OPTIONS "")
endfunction()

if(PROJECT_NAME STREQUAL "llama.cpp")
  set(LLAMA_OPENSSL OFF CACHE BOOL "" FORCE)
  cmake_language(DEFER CALL riposte_empty_unwanted_targets)
endif()
