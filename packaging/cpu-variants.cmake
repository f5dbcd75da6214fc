# Limits the builds of ggml's CPU backend to those in RIPOSTE_CPU_VARIANTS, separated by spaces.
#
# ggml offers one or all: 14 on x86, each a minute's work, and on Arm some that need GCC 14. CMake
# reads this file after each project() call. The unwanted targets cannot be removed, so they are
# built empty, and scripts/package leaves them out.

function(riposte_empty_unwanted_variants)
  string(REPLACE " " "|" wanted "$ENV{RIPOSTE_CPU_VARIANTS}")
  set(empty "${CMAKE_BINARY_DIR}/empty.c")
  file(WRITE "${empty}" "typedef int empty;\n")
  get_property(targets DIRECTORY "${CMAKE_SOURCE_DIR}/ggml/src" PROPERTY BUILDSYSTEM_TARGETS)
  list(FILTER targets INCLUDE REGEX "^ggml-cpu-")
  list(FILTER targets EXCLUDE REGEX "^ggml-cpu-(${wanted})(-feats)?$")
  set_target_properties(${targets} PROPERTIES SOURCES "${empty}" COMPILE_OPTIONS "")
endfunction()

if(PROJECT_NAME STREQUAL "llama.cpp")
  cmake_language(DEFER CALL riposte_empty_unwanted_variants)
endif()
