# Writes ${page_assets}: the page's style and scripts, with the chart library that package-lock.json
# pins. A build without the tools has no page, and so needs no npm.

set(web ${CMAKE_CURRENT_LIST_DIR})
set(packages ${CMAKE_CURRENT_BINARY_DIR}/web)
set(charts ${packages}/node_modules/uplot/dist)
# The scripts are joined into one. They only declare things, and main.js starts the page.
file(GLOB scripts CONFIGURE_DEPENDS ${web}/*.js ${web}/timeline/*.js)
list(REMOVE_ITEM scripts ${web}/main.js)
list(APPEND scripts ${web}/main.js)
file(GLOB styles CONFIGURE_DEPENDS ${web}/*.css ${web}/timeline/*.css)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scripts} ${styles} ${web}/package-lock.json)

find_program(NPM npm NO_CMAKE_FIND_ROOT_PATH)
if(NOT NPM)
  message(FATAL_ERROR "npm is needed to fetch the chart library of the HTML report. Install it, "
                      "or build only the library with -DKERNLAP_BUILD_TOOLS=OFF.")
endif()
if(${web}/package-lock.json IS_NEWER_THAN ${packages}/node_modules/.package-lock.json)
  file(COPY ${web}/package.json ${web}/package-lock.json DESTINATION ${packages})
  execute_process(COMMAND ${NPM} ci --omit=dev --ignore-scripts --no-audit --no-fund --prefer-offline
                  WORKING_DIRECTORY ${packages} OUTPUT_QUIET TIMEOUT 120 RESULT_VARIABLE npm_result)
  if(NOT npm_result EQUAL 0)
    message(FATAL_ERROR "npm could not install uPlot, the chart library of the HTML report: ${npm_result}")
  endif()
endif()
file(READ ${charts}/../LICENSE licence)
set(script_text "/* uPlot: ${licence} */\n")
list(PREPEND scripts ${charts}/uPlot.iife.min.js)
list(PREPEND styles ${charts}/uPlot.min.css)

foreach(sort script style)
  foreach(file IN LISTS ${sort}s)
    file(READ ${file} text)
    string(APPEND ${sort}_text "${text}\n")
  endforeach()
  string(APPEND definitions
         "extern const std::string_view page_${sort} = R\"kernlap(${${sort}_text})kernlap\";\n")
endforeach()
file(WRITE ${page_assets}.new "#include <string_view>\nnamespace kernlap::report {\n${definitions}}\n")
file(COPY_FILE ${page_assets}.new ${page_assets} ONLY_IF_DIFFERENT)
set_source_files_properties(${page_assets} PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
