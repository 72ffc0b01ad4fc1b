# With Emscripten, this builds the engine four times: with and without threads, with and without
# relaxed SIMD. With a native compiler, it builds the core's tests under sanitizers.
cmake_minimum_required(VERSION 3.20)
project(lazuli CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
include_directories(${PROJECT_SOURCE_DIR})
# A contracted multiply-add would make results depend on what was fused.
add_compile_options(-ffp-contract=off -fno-strict-aliasing -Wall -Wextra -Wno-psabi)
# A pass that lacks a primitive, an opcode or a dtype must not compile, with or without a default.
add_compile_options(-Werror=switch -Werror=switch-enum)
# Kernels use one template for scalars and for vectors, where `&` is the only `and`. And GCC takes
# the files that `compile_by_layer` includes for headers.
add_compile_options(
  $<IF:$<CXX_COMPILER_ID:GNU>,-Wno-subobject-linkage,-Wno-bitwise-instead-of-logical>)

file(GLOB_RECURSE graph_sources CONFIGURE_DEPENDS
     core/base/*.cpp core/graph/*.cpp core/ops/*.cpp core/transforms/*.cpp core/secure/*.cpp
     core/plan/*.cpp core/gpu/*.cpp core/runtime/*.cpp)
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS core/kernels/*.cpp)
file(GLOB_RECURSE cpu_sources CONFIGURE_DEPENDS core/cpu/*.cpp)
# The rest of the executor runs once a unit or less, and is compiled for size.
list(APPEND kernel_sources ${PROJECT_SOURCE_DIR}/core/cpu/fused/evaluator.cpp)
list(REMOVE_ITEM cpu_sources ${kernel_sources})

# Most of a small file's time goes on its headers, so the files of a layer are compiled as one.
function(compile_by_layer target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source ${ARGN})
    file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${source})
    string(REGEX REPLACE "^(core/)?([a-z]+)/.*" "\\2" group ${path})
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

if(NOT EMSCRIPTEN)
  add_subdirectory(tests/core)
  return()
endif()

file(GLOB binding_sources CONFIGURE_DEPENDS bindings/*.cpp)
add_compile_options(-fwasm-exceptions -msimd128 -DNDEBUG)
# The engine never exits, so these would only add to the download.
add_compile_options(-fno-c++-static-destructors)
add_link_options(
  -O3 --profiling-funcs -fwasm-exceptions -lembind
  -sMODULARIZE -sEXPORT_ES6 -sFILESYSTEM=0 -sDYNAMIC_EXECUTION=0 -sEMBIND_AOT
  -sIMPORTED_MEMORY -sINITIAL_MEMORY=16MB -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB
  -sAUTO_NATIVE_LIBRARIES=0 -sMALLOC=none -sSTACK_SIZE=1MB -sALLOW_TABLE_GROWTH)
# The loader in js/engine does all that differs between runtimes, so Node runs a browser's script too.
add_link_options(
  -sENVIRONMENT=web,worker -sINCOMING_MODULE_JS_API=wasmMemory,instantiateWasm -sTEXTDECODER=2)
# The compiler has inlined what pays. Binaryen would also inline each large function that has one
# caller, into bodies that are like no other, and so gzip badly.
add_link_options(-sBINARYEN_EXTRA_PASSES=--one-caller-inline-max-function-size=12)

# What runs for every operation or every unit is compiled to be small and quick. The rest runs once
# for a graph or a plan, and is compiled to be smallest.
set(small_sources ${graph_sources} ${cpu_sources} ${binding_sources})
set(quick_sources ${small_sources})
string(JOIN "|" quick_names
       "base/(block|dim|dtype|heap|layout|scalar|storage)" "graph/[a-z_]+"
       "primitives/(elementwise|indexing|products|reductions|sources)"
       "ops/(operand|elementwise|layout|matmul|axes|slice)" trace common_subexpressions
       "runtime/(run|small_run|skeleton|compiled_plan|plan_cache|tensor)" tape patch loop_run execution thread_pool reducer
       "(map|reduce|row|matmul|gather|scatter|scan|sort|copy|convolution|mask)_job"
       exchange embind descriptions allocator operations "(promises|skeletons|tensors)_class")
list(FILTER quick_sources INCLUDE REGEX "/(${quick_names}).cpp$")
list(REMOVE_ITEM small_sources ${quick_sources})

# Everything but the kernels is the same with and without relaxed SIMD, and is compiled once.
function(add_engines name)
  set(core_filter EXCLUDE)
  set(bindings_filter INCLUDE)
  foreach(part quick small)
    foreach(layer core bindings)
      set(sources ${${part}_sources})
      list(FILTER sources ${${layer}_filter} REGEX "/bindings/[a-z_]+.cpp$")
      set(target ${name}-${layer}-${part})
      add_library(${target} OBJECT ${sources})
      # Only embind asks for the names of types. Link-time optimisation finds what cannot throw.
      target_compile_options(${target} PRIVATE -flto ${ARGN} $<IF:$<STREQUAL:${part},quick>,-Os,-Oz>
                             $<$<STREQUAL:${layer},core>:-fno-rtti>)
      compile_by_layer(${target} ${sources})
      list(APPEND objects $<TARGET_OBJECTS:${target}>)
    endforeach()
  endforeach()
  foreach(engine ${name} ${name}-relaxed)
    add_executable(${engine} ${kernel_sources} ${objects})
    # The kernels unroll and inline by hand what pays.
    target_compile_options(${engine} PRIVATE -Os ${ARGN})
    target_link_options(${engine} PRIVATE ${ARGN})
  endforeach()
  target_compile_options(${name}-relaxed PRIVATE -mrelaxed-simd)
endfunction()

add_engines(lazuli)
add_engines(lazuli-threads -pthread)
set(workers_library ${PROJECT_SOURCE_DIR}/bindings/workers.js)
foreach(engine lazuli-threads lazuli-threads-relaxed)
  target_link_options(${engine} PRIVATE
    -sPTHREAD_POOL_SIZE=Module.workers.length -sPTHREAD_POOL_DELAY_LOAD
    -sDEFAULT_PTHREAD_STACK_SIZE=256KB -Wno-pthreads-mem-growth --js-library=${workers_library})
  set_target_properties(${engine} PROPERTIES LINK_DEPENDS ${workers_library})
endforeach()
