# Tests of the shared library as a file, and of loading it.

add_executable(kernlet_load_test load_test.c)
set_target_properties(kernlet_load_test PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_definitions(kernlet_load_test PRIVATE _POSIX_C_SOURCE=200809L)
target_compile_options(kernlet_load_test PRIVATE -pedantic-errors)
target_link_libraries(kernlet_load_test PRIVATE kernlet_header ${CMAKE_DL_LIBS})
add_dependencies(kernlet_load_test kernlet)
add_test(NAME load COMMAND kernlet_load_test $<TARGET_FILE:kernlet>)

# With the toolkit's stub in place of a driver, the reason for having no GPU must say so.
if(KERNLET_HAS_CUDA AND CUDA_cuda_driver_LIBRARY MATCHES "/stubs/")
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/stub_driver)
  file(MAKE_DIRECTORY ${folder})
  file(CREATE_LINK ${CUDA_cuda_driver_LIBRARY} ${folder}/libcuda.so.1 SYMBOLIC)
  add_test(NAME load_with_stub_driver COMMAND kernlet_load_test $<TARGET_FILE:kernlet> stub)
  set_tests_properties(load_with_stub_driver PROPERTIES ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:${folder})
endif()

add_test(NAME elf COMMAND ${CMAKE_COMMAND}
  -DLIBRARY=$<TARGET_FILE:kernlet> -DHEADER=${PROJECT_SOURCE_DIR}/capi/include/kernlet.h -DREADELF=${CMAKE_READELF}
  -P ${CMAKE_CURRENT_SOURCE_DIR}/check_elf.cmake)

add_executable(kernlet_abi_baseline abi_baseline.c)
set_target_properties(kernlet_abi_baseline PROPERTIES C_STANDARD 11)
target_link_libraries(kernlet_abi_baseline PRIVATE kernlet)
add_test(NAME abi COMMAND kernlet_abi_baseline)

# Each C block of the manual is a whole program, which fails if a result is not the one that its text gives.
foreach(page docs/c.md docs/long-work.md)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${page})
  file(READ ${PROJECT_SOURCE_DIR}/${page} rest)
  cmake_path(GET page STEM stem)
  set(number 0)
  while(rest MATCHES "```c\n([^`]*)```(.*)")
    set(code "${CMAKE_MATCH_1}")
    set(rest "${CMAKE_MATCH_2}")
    math(EXPR number "${number} + 1")
    set(name manual_${stem}_${number})
    file(CONFIGURE OUTPUT ${name}.c CONTENT "@code@" @ONLY)
    add_executable(${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} EXPORT_COMPILE_COMMANDS OFF)
    target_link_libraries(${name} PRIVATE kernlet)
    add_test(NAME ${name} COMMAND ${name})
  endwhile()
endforeach()
