# One library for each folder, linked to the folders that it may use.
function(add_layer name)
  cmake_parse_arguments(LAYER "" "" "FILES;USES" ${ARGN})
  file(GLOB files CONFIGURE_DEPENDS ${LAYER_FILES})
  add_library(rk_${name} STATIC ${files})
  target_include_directories(rk_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  set_target_properties(rk_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_link_libraries(rk_${name} PUBLIC ${LAYER_USES})
endfunction()

# Generated code is a system header to its users, which keeps the linters out of it.
set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(OUTPUT ${generated}/pprof.pb-c.c ${generated}/pprof.pb-c.h
                   COMMAND ${PROTOC_C} --c_out=${generated} pprof.proto
                   WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/formats
                   DEPENDS formats/pprof.proto)
add_library(pprof_messages STATIC ${generated}/pprof.pb-c.c)
target_include_directories(pprof_messages SYSTEM PUBLIC ${generated})
set_target_properties(pprof_messages PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(pprof_messages PUBLIC PkgConfig::PROTOBUF)

add_layer(base FILES base/*.c USES PkgConfig::BASE ${IBERTY} m)
target_include_directories(rk_base SYSTEM PRIVATE ${IBERTY_HEADERS})
add_layer(profile FILES profile/*.c USES rk_base)
add_layer(formats FILES formats/*.c USES rk_profile PkgConfig::ZSTD ${CSV} pprof_messages)
add_layer(analysis FILES analysis/*.c analysis/diff/*.c analysis/gate/*.c USES rk_profile)
add_layer(views FILES views/*.c views/html/*.c USES rk_analysis PkgConfig::JANSSON ${CSV})

set(web ${PROJECT_SOURCE_DIR}/web)
file(GLOB modules CONFIGURE_DEPENDS ${web}/*.js)
add_custom_command(OUTPUT ${generated}/page.js
                   COMMAND ${CMAKE_COMMAND} -DOUTPUT=${generated}/page.js -P ${web}/bundle.cmake
                   DEPENDS ${modules} ${web}/bundle.cmake)
target_sources(rk_views PRIVATE ${generated}/page.js)
set_source_files_properties(views/html/html.c PROPERTIES
  OBJECT_DEPENDS "${generated}/page.js;${web}/page.css"
  COMPILE_DEFINITIONS "RK_PAGE_SCRIPT=\"${generated}/page.js\";RK_PAGE_STYLE=\"${web}/page.css\"")

if(RECKON_RECORDERS)
  add_layer(unwind FILES unwind/*.c USES rk_base ${ZYDIS})
  add_layer(symbols FILES symbols/*.c
            USES rk_profile PkgConfig::ELFUTILS PkgConfig::ZSTD PkgConfig::LZMA ${DEFLATE}
                 ${CMAKE_DL_LIBS})
  add_layer(record
            FILES record/*.c record/cpu/*.c record/heap/*.c record/count/*.c record/trace/*.c
                  record/resident/*.c
                  agents/heap/ledger.c agents/heap/reach.c agents/heap/environment.c
                  agents/heap/functions.c
                  agents/count/cpu_x86_64.c agents/count/program.c
            USES rk_symbols rk_unwind Threads::Threads ${ZYDIS})
  add_subdirectory(agents)
  add_dependencies(rk_record heap_agent translator)
  set(heap_agent ${CMAKE_CURRENT_BINARY_DIR}/agents/heap_agent.so)
  set_source_files_properties(record/heap/session.c PROPERTIES OBJECT_DEPENDS ${heap_agent}
                              COMPILE_DEFINITIONS RK_HEAP_AGENT="${heap_agent}")
  set(translator ${CMAKE_CURRENT_BINARY_DIR}/agents/translator)
  set_source_files_properties(record/count/launcher.c PROPERTIES OBJECT_DEPENDS ${translator}
                              COMPILE_DEFINITIONS RK_TRANSLATOR="${translator}")
else()
  add_layer(record FILES record/proc.c record/find_process.c record/count/geometry.c
                         record/end_processes.c record/machine.c record/stopwatch.c
                         record/trace/*.c record/unavailable/*.c symbols/debuginfod.c
            USES rk_profile ${CMAKE_DL_LIBS})
endif()
add_layer(bench FILES bench/*.c bench/*/*.c
          USES rk_formats rk_analysis rk_record PkgConfig::JANSSON PkgConfig::ELFUTILS)
add_layer(compat FILES compat/*.c USES rk_formats rk_analysis rk_record)

add_subdirectory(api)
add_layer(live FILES live/*.c USES rk_api rk_views PkgConfig::CURSES)

file(GLOB commands CONFIGURE_DEPENDS cli/*.c)
add_executable(reckon ${commands})
target_compile_definitions(reckon PRIVATE RK_VERSION="${PROJECT_VERSION}")
target_link_libraries(reckon PRIVATE rk_record rk_formats rk_views rk_bench rk_live rk_compat)
