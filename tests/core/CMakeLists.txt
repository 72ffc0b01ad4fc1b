# The core, built natively: once under ASan and UBSan, and its thread pool under TSan. Nothing is
# optimised, since compiling takes far longer than running.
find_package(GTest REQUIRED)
find_package(Threads REQUIRED)
enable_testing()

function(add_sanitized_test name sanitizers)
  add_executable(${name} ${ARGN})
  set(flags -fsanitize=${sanitizers} -fno-sanitize-recover=all)
  target_compile_options(${name} PRIVATE ${flags} -g1 -fno-omit-frame-pointer)
  target_compile_definitions(${name} PRIVATE _GLIBCXX_ASSERTIONS)
  target_link_options(${name} PRIVATE ${flags})
  target_link_libraries(${name} PRIVATE GTest::gtest_main Threads::Threads)
  # Older sanitizers fail at random under the wide address randomisation of newer kernels.
  execute_process(COMMAND setarch -R true RESULT_VARIABLE status ERROR_QUIET)
  if(status EQUAL 0)
    set(launcher setarch -R)
  endif()
  add_test(NAME ${name} COMMAND ${launcher} $<TARGET_FILE:${name}>)
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endfunction()

file(GLOB test_sources CONFIGURE_DEPENDS *_test.cpp)
add_sanitized_test(core_tests address,undefined
                   ${kernel_sources} ${cpu_sources} ${graph_sources} ${test_sources})
compile_by_layer(core_tests ${kernel_sources} ${cpu_sources} ${graph_sources} ${test_sources})

add_sanitized_test(pool_tests thread thread_pool_test.cpp
                   ${PROJECT_SOURCE_DIR}/core/cpu/executor/thread_pool.cpp)
