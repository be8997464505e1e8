pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_package(Python3 3.10 REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(testing STATIC unit/support/testing.c)
target_include_directories(testing PUBLIC unit/support)
target_link_libraries(testing PUBLIC rk_bench rk_views PkgConfig::CMOCKA)
# cmocka 2 renames assertions, and cmocka 1 lacks the new names.
target_compile_definitions(testing PUBLIC CMOCKA_DISABLE_DEPRECATION_WARNINGS)

find_sources(unit_tests unit/test_*.c)
if(RECKON_RECORDERS)
  file(GLOB_RECURSE end_to_end_tests CONFIGURE_DEPENDS e2e/test_*.py)
else()
  list(FILTER unit_tests EXCLUDE REGEX "^unit/(recorders|arch)/")
endif()
if(NOT RECKON_TRANSLATOR)
  list(FILTER unit_tests EXCLUDE REGEX ^unit/translator/)
  list(FILTER end_to_end_tests EXCLUDE REGEX /e2e/count/)
endif()

foreach(path ${unit_tests})
  cmake_path(GET path STEM program)
  string(REPLACE test_ unit/ name ${program})
  add_executable(${program} ${path})
  target_link_libraries(${program} PRIVATE testing)
  add_test(NAME ${name} COMMAND ${program})
endforeach()

if(RECKON_RECORDERS)
  add_executable(step_walk unit/support/step_walk.c)
  target_link_libraries(step_walk PRIVATE rk_record)

  set(agent ../src/agents/heap)
  file(GLOB tracker CONFIGURE_DEPENDS ${agent}/runtime/*.c ${agent}/stacks/*.c ${agent}/tracking/*.c
                                      ${agent}/arch/${CMAKE_SYSTEM_PROCESSOR}/*.c)
  list(FILTER tracker EXCLUDE REGEX /connection.c$)
  target_sources(test_heap_tracker PRIVATE ${tracker})
  # The agent reads other functions' frames, and changes stacks.
  target_compile_options(test_heap_tracker PRIVATE -fno-sanitize=address,undefined)
endif()

if(CMAKE_C_FLAGS MATCHES sanitize=thread)
  target_sources(reckon PRIVATE threads/glib_order.c)
  target_sources(helper PRIVATE threads/glib_order.c)
endif()

if(RECKON_TRANSLATOR)
  target_sources(test_pc_map PRIVATE ../src/agents/translator/core/pc_map.c unit/support/arena.c)
  target_compile_definitions(test_pc_map PRIVATE RK_CHECKED=1)
  file(GLOB decoders ../src/agents/translator/arch/${CMAKE_SYSTEM_PROCESSOR}/decode/*.c)
  list(FILTER decoders EXCLUDE REGEX disassemble)
  target_sources(test_decode_cache PRIVATE ${decoders} unit/support/arena.c)
  target_compile_definitions(test_decode_cache PRIVATE RK_CHECKED=1)
  target_link_libraries(test_decode_cache PRIVATE ${ZYDIS})
endif()

set(timeout 600)
if(CMAKE_CROSSCOMPILING)
  set(timeout 3600) # In an emulator.
endif()
foreach(path ${end_to_end_tests})
  cmake_path(GET path STEM module)
  string(REGEX REPLACE "^test_(.*)" "e2e/\\1" name ${module})
  add_test(NAME ${name} COMMAND Python3::Interpreter -B run.py ${module}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/e2e)
  # No debuginfod server of the machine's is asked.
  set_tests_properties(${name} PROPERTIES TIMEOUT ${timeout} ENVIRONMENT
    "RECKON=$<TARGET_FILE:reckon>;RECKON_SANITIZED=${RECKON_SANITIZE};RECKON_TRANSLATOR=${RECKON_TRANSLATOR};DEBUGINFOD_URLS=")
endforeach()

if(RECKON_TRANSLATOR AND NOT RECKON_SANITIZE)
  foreach(name page timeline verdict firefox)
    add_test(NAME web/${name} COMMAND node ${PROJECT_SOURCE_DIR}/web/tools/${name}.test.js)
    set_tests_properties(web/${name} PROPERTIES TIMEOUT 600 ENVIRONMENT
      "RECKON=$<TARGET_FILE:reckon>;DEBUGINFOD_URLS=")
  endforeach()
endif()
