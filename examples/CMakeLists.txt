find_package(ZLIB REQUIRED)

# These two load the library themselves.
add_executable(kernlet_demo demo/library.c demo/main.c demo/picture.c)
target_link_libraries(kernlet_demo PRIVATE kernlet_header ZLIB::ZLIB m ${CMAKE_DL_LIBS})
add_executable(kernlet_one_call one_call.c)
target_link_libraries(kernlet_one_call PRIVATE ${CMAKE_DL_LIBS})

add_executable(kernlet_four_kernels installed/four_kernels.c)
target_link_libraries(kernlet_four_kernels PRIVATE kernlet)
add_executable(kernlet_search installed/search.c)
target_link_libraries(kernlet_search PRIVATE kernlet)
add_executable(kernlet_own_kernel own_kernel.c)
target_link_libraries(kernlet_own_kernel PRIVATE kernlet)
add_executable(kernlet_faulty_kernel faulty_kernel.c)
target_link_libraries(kernlet_faulty_kernel PRIVATE kernlet)
set(examples demo one_call four_kernels search own_kernel)

if(KERNLET_HAS_CUDA AND TARGET CUDA::cublas)
  add_executable(kernlet_with_cublas with_cublas.c)
  target_link_libraries(kernlet_with_cublas PRIVATE kernlet CUDA::cublas CUDA::cudart_static)
  list(APPEND examples with_cublas)
endif()

find_package(MPI QUIET COMPONENTS C)
if(MPI_C_FOUND)
  add_executable(kernlet_mpi_dot mpi_dot.c)
  target_link_libraries(kernlet_mpi_dot PRIVATE kernlet MPI::MPI_C)
endif()

if(KERNLET_TESTS)
  add_test(NAME example.mpi_dot
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_mpi "${MPIEXEC_EXECUTABLE}" ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/kernlet_mpi_dot)
  set_tests_properties(example.mpi_dot PROPERTIES SKIP_RETURN_CODE 77)
  add_test(NAME example.manual.cluster COMMAND ${CMAKE_COMMAND} -DPAGE=${PROJECT_SOURCE_DIR}/docs/cluster.md
    -DEXAMPLE=${CMAKE_CURRENT_SOURCE_DIR}/mpi_dot.c -P ${CMAKE_CURRENT_SOURCE_DIR}/check_excerpts.cmake)
  foreach(example IN LISTS examples)
    add_test(NAME example.${example} COMMAND kernlet_${example})
    set_tests_properties(example.${example} PROPERTIES
      ENVIRONMENT KERNLET_LIBRARY=$<TARGET_FILE:kernlet> SKIP_RETURN_CODE 77)
  endforeach()
  add_test(NAME example.manual.debugging COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_debugging ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  set_tests_properties(example.manual.debugging PROPERTIES SKIP_RETURN_CODE 77)
  foreach(page own-kernels maps)
    add_test(NAME example.manual.${page} COMMAND ${CMAKE_COMMAND} -DPAGE=${PROJECT_SOURCE_DIR}/docs/${page}.md
      -DEXAMPLE=${CMAKE_CURRENT_SOURCE_DIR}/own_kernel.c -P ${CMAKE_CURRENT_SOURCE_DIR}/check_excerpts.cmake)
  endforeach()
endif()
