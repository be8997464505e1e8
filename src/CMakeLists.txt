# The sources that the patterns match in any sub-folder, less those for other processors.
function(find_sources variable)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${ARGN})
  foreach(file ${found})
    if(NOT file MATCHES "/arch/" OR file MATCHES "/arch/${CMAKE_SYSTEM_PROCESSOR}/")
      list(APPEND sources_found ${file})
    endif()
  endforeach()
  set(${variable} ${sources_found} PARENT_SCOPE)
endfunction()

# One library for each folder, linked to the folders that it may use. FILES replaces its sources.
function(add_layer name)
  cmake_parse_arguments(LAYER "" "" "FILES;USES" ${ARGN})
  if(NOT LAYER_FILES)
    find_sources(LAYER_FILES ${name}/*.c)
  endif()
  add_library(rk_${name} STATIC ${LAYER_FILES})
  target_include_directories(rk_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  set_target_properties(rk_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_link_libraries(rk_${name} PUBLIC ${LAYER_USES})
endfunction()

# Generated code is a system header to its users, which keeps the linters out of it.
set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(OUTPUT ${generated}/pprof.pb-c.c ${generated}/pprof.pb-c.h
                   COMMAND ${PROTOC_C} --c_out=${generated} pprof.proto
                   WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/formats/pprof
                   DEPENDS formats/pprof/pprof.proto)
add_library(pprof_messages STATIC ${generated}/pprof.pb-c.c)
target_include_directories(pprof_messages SYSTEM PUBLIC ${generated})
set_target_properties(pprof_messages PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(pprof_messages PUBLIC PkgConfig::PROTOBUF)

add_layer(base USES PkgConfig::BASE ${IBERTY} m)
target_include_directories(rk_base SYSTEM PRIVATE ${IBERTY_HEADERS})
add_layer(profile USES rk_base)
add_layer(formats USES rk_profile PkgConfig::ZSTD ${CSV} pprof_messages)
add_layer(analysis USES rk_profile)
add_layer(views USES rk_analysis PkgConfig::JANSSON ${CSV} ${DEFLATE})

set(web ${PROJECT_SOURCE_DIR}/web)
file(GLOB modules CONFIGURE_DEPENDS
     ${web}/main.js ${web}/data/*.js ${web}/state/*.js ${web}/ui/*.js ${web}/views/*.js)
add_custom_command(OUTPUT ${generated}/page.js
                   COMMAND ${CMAKE_COMMAND} -DOUTPUT=${generated}/page.js -P ${web}/bundle.cmake
                   DEPENDS ${modules} ${web}/bundle.cmake)
target_sources(rk_views PRIVATE ${generated}/page.js)
set_source_files_properties(views/html/html.c PROPERTIES
  OBJECT_DEPENDS "${generated}/page.js;${web}/page.css"
  COMPILE_DEFINITIONS "RK_PAGE_SCRIPT=\"${generated}/page.js\";RK_PAGE_STYLE=\"${web}/page.css\"")

if(RECKON_RECORDERS)
  add_layer(unwind USES rk_base ${DECODER})
  add_layer(symbols USES rk_profile PkgConfig::ELFUTILS PkgConfig::ZSTD PkgConfig::LZMA ${DEFLATE}
                         ${CMAKE_DL_LIBS})
  find_sources(recorders record/*.c agents/common/*.c agents/heap/protocol/*.c
                         agents/heap/stats/*.c)
  list(FILTER recorders EXCLUDE REGEX ^record/unavailable/)
  if(RECKON_TRANSLATOR)
    list(APPEND recorders agents/translator/arch/${CMAKE_SYSTEM_PROCESSOR}/cpuid.c
                          agents/translator/protocol/launch.c)
  else()
    list(FILTER recorders EXCLUDE REGEX "^record/(translator|count|heap/translated)/")
    list(APPEND recorders record/count/geometry.c record/unavailable/count.c
                          record/unavailable/translated_heap.c)
  endif()
  add_layer(record FILES ${recorders} USES rk_symbols rk_unwind Threads::Threads)
  add_subdirectory(agents)
  add_dependencies(rk_record heap_agent)
  set(heap_agent ${CMAKE_CURRENT_BINARY_DIR}/agents/heap_agent.so)
  set_source_files_properties(record/heap/preload/session.c PROPERTIES OBJECT_DEPENDS ${heap_agent}
                              COMPILE_DEFINITIONS RK_HEAP_AGENT="${heap_agent}")
else()
  find_sources(portable record/trace/*.c record/unavailable/*.c)
  list(REMOVE_ITEM portable record/unavailable/translated_heap.c)
  add_layer(record FILES record/process/proc.c record/process/find_process.c record/count/geometry.c
                         record/process/terminate.c record/process/machine.c record/process/stopwatch.c
                         ${portable} symbols/elf/debuginfod.c
            USES rk_profile ${CMAKE_DL_LIBS})
endif()
if(RECKON_TRANSLATOR)
  add_dependencies(rk_record translator)
  set(translator ${CMAKE_CURRENT_BINARY_DIR}/agents/translator)
  set_source_files_properties(record/translator/launcher.c PROPERTIES OBJECT_DEPENDS ${translator}
                              COMPILE_DEFINITIONS RK_TRANSLATOR="${translator}")
endif()
add_layer(bench USES rk_formats rk_analysis rk_record PkgConfig::JANSSON PkgConfig::ELFUTILS)
add_layer(compat USES rk_formats rk_analysis rk_record)

add_subdirectory(api)
add_layer(live USES rk_api rk_views PkgConfig::CURSES)

find_sources(commands cli/*.c)
add_executable(reckon ${commands})
target_compile_definitions(reckon PRIVATE RK_VERSION="${PROJECT_VERSION}")
target_link_libraries(reckon PRIVATE rk_record rk_formats rk_views rk_bench rk_live rk_compat)
