# A project of its own, which uses an installed Kernlet: cmake -B build -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.16)
project(four_kernels LANGUAGES C)

find_package(kernlet 0.2 REQUIRED)
foreach(name four_kernels search)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE kernlet::kernlet)
endforeach()
