add_compile_definitions(RK_CHECKED=$<BOOL:${RECKON_CHECKED}>)

# The agent runs inside other programs: it needs the C library alone, exports only its hooks, and
# has no sanitizer or lazy binding to call into. Vector instructions would fault where a caller has
# not aligned its stack. It rewrites its own symbols, so those must not share pages with code.
find_sources(sources heap/*.c common/*.c ../unwind/cfi_*.c ../unwind/rule.c ../unwind/code_rows.c)
add_library(heap_agent MODULE ${sources})
set_target_properties(heap_agent PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden)
target_include_directories(heap_agent PRIVATE ..)
target_compile_options(heap_agent PRIVATE -O2 -mgeneral-regs-only -fno-sanitize=all -fasynchronous-unwind-tables
                                          -ftls-model=initial-exec -U_FORTIFY_SOURCE)
target_link_options(heap_agent PRIVATE -fno-sanitize=all LINKER:-z,now,-z,defs,-z,norelro,-z,separate-code
                                       LINKER:--strip-debug)

if(NOT RECKON_TRANSLATOR)
  return()
endif()

# The translator leaves the program's vector registers in place; see its runtime/basics.h.
find_sources(sources translator/*.c translator/*.S common/*.c)
add_executable(translator ${sources})
set_target_properties(translator PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(translator PRIVATE ..)
target_compile_options(translator PRIVATE -O2 -fPIE -fno-sanitize=all -mgeneral-regs-only
                       -fno-builtin-bcmp -fno-stack-protector -fcf-protection=none
                       -U_FORTIFY_SOURCE)
set_source_files_properties(translator/arch/x86_64/string.c PROPERTIES COMPILE_OPTIONS -fno-builtin)
target_link_options(translator PRIVATE -pie -fno-sanitize=all LINKER:-z,now LINKER:--strip-debug)
target_link_libraries(translator PRIVATE ${ZYDIS})
