pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_package(Python3 3.10 REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(testing STATIC unit/testing.c)
target_link_libraries(testing PUBLIC rk_record rk_formats rk_views PkgConfig::CMOCKA)
# cmocka 2 renames assertions, and cmocka 1 lacks the new names.
target_compile_definitions(testing PUBLIC CMOCKA_DISABLE_DEPRECATION_WARNINGS)

set(unit_tests analysis cachegrind callgrind diff gate lines massif pprof reckon_file source speed
               text_formats timeline units views)
if(RECKON_RECORDERS)
  list(APPEND unit_tests cpuid refusal symbols unwind)
  file(GLOB end_to_end_tests CONFIGURE_DEPENDS e2e/test_*.py)
endif()

foreach(name ${unit_tests})
  add_executable(test_${name} unit/test_${name}.c)
  target_link_libraries(test_${name} PRIVATE testing)
  add_test(NAME unit/${name} COMMAND test_${name})
endforeach()

foreach(path ${end_to_end_tests})
  cmake_path(GET path STEM module)
  string(REPLACE test_ e2e/ name ${module})
  add_test(NAME ${name} COMMAND Python3::Interpreter -B run.py ${module}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/e2e)
  # No debuginfod server of the machine's is asked.
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT
    "RECKON=$<TARGET_FILE:reckon>;RECKON_SANITIZED=${RECKON_SANITIZE};DEBUGINFOD_URLS=")
endforeach()

if(RECKON_RECORDERS AND NOT RECKON_SANITIZE)
  foreach(name page timeline verdict firefox)
    add_test(NAME web/${name} COMMAND node ${PROJECT_SOURCE_DIR}/web/tools/${name}.test.js)
    set_tests_properties(web/${name} PROPERTIES TIMEOUT 600 ENVIRONMENT
      "RECKON=$<TARGET_FILE:reckon>;DEBUGINFOD_URLS=")
  endforeach()
endif()
