# The agent runs inside other programs: it needs the C library alone, exports only its hooks, and
# has no sanitizer or lazy binding to call into.
file(GLOB sources CONFIGURE_DEPENDS heap/*.c ../unwind/cfi_*.c ../unwind/rule_x86_64.c)
add_library(heap_agent MODULE ${sources})
set_target_properties(heap_agent PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden)
target_include_directories(heap_agent PRIVATE ..)
target_compile_options(heap_agent PRIVATE -O2 -fno-tree-vectorize -fno-sanitize=all -fasynchronous-unwind-tables
                                          -ftls-model=initial-exec -U_FORTIFY_SOURCE)
target_link_options(heap_agent PRIVATE -fno-sanitize=all LINKER:-z,now,-z,defs,-z,norelro
                                       LINKER:--strip-debug)
