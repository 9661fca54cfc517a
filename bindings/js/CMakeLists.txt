# The runtime as two WebAssembly modules, which differ only in their kernels.
cmake_minimum_required(VERSION 3.25)
project(imfkit LANGUAGES C CXX)

set(runtime ${PROJECT_SOURCE_DIR}/../../runtime)
include(${runtime}/cmake/settings.cmake)
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)
set(CMAKE_C_FLAGS_RELEASE "-Oz -DNDEBUG")
set(CMAKE_CXX_FLAGS_RELEASE "-Oz -DNDEBUG")
set(CMAKE_EXECUTABLE_SUFFIX .wasm)
# Safari has had the older form of exceptions for longer than it has had SIMD.
set(exceptions -fwasm-exceptions -sWASM_LEGACY_EXCEPTIONS)
add_compile_options(-msimd128 -matomics ${exceptions})
add_subdirectory(${runtime} runtime)
# Strength reduction keeps LLVM from folding constant offsets into WebAssembly's loads.
# The loops that repay unrolling ask for it themselves.
set(kernel_options ${hot} -fno-unroll-loops "SHELL:-mllvm -disable-lsr")
target_compile_options(imf_kernels PRIVATE ${kernel_options})

# Emscripten's JavaScript is left out: src/instance.ts gives the few imports. Only the kernels run on
# other threads, so the C library needs no locks, and is linked although it was built without atomics.
set(exports malloc free setenv __stack_pointer imf_context_new imf_result imf_error imf_describe imf_infer
            imf_find_model)
list(TRANSFORM exports PREPEND --export=)
list(JOIN exports , exports)
set(link_options ${exceptions} --no-entry --oformat=bare -Wno-experimental -sSTANDALONE_WASM -sALLOW_MEMORY_GROWTH
    -sMAXIMUM_MEMORY=4GB -sINITIAL_MEMORY=4MB -sSTACK_SIZE=1MB
    LINKER:--import-memory,--shared-memory,--no-check-features,--stack-first,${exports})

# Asyncify lets a call pause in `read` or `tick`, and resume later. It rewrites every function that
# may be on the stack then, and must assume that any indirect call can lead to a pause. These
# functions never do, and leaving them out keeps 700 kB off each file.
set(never_paused "operator new*" "operator delete*" "__*" "*printf*" "yaml_*" "z_*" "utf8proc_*" "*::~*"
    "*fmt::v*::detail::*" "*nlohmann::json_abi*::detail::*" "std::terminate*" "std::__terminate*"
    "std::__2::__shared_*" "std::__2::__function::__value_func<*>::__value_func*"
    "std::__2::__function::__value_func<*>::swap*" "*imf::native::N_WASM::*")
list(JOIN never_paused "\n" never_paused)
file(CONFIGURE OUTPUT never_paused.txt CONTENT "${never_paused}")
# Emscripten's own Binaryen cannot run Asyncify on code with exceptions. npm's can, but is slower.
set(asyncify ${PROJECT_SOURCE_DIR}/node_modules/.bin/wasm-opt)
# Each instance gets a new memory, so the second run may leave out the runs of zeros in the tables.
find_program(optimize wasm-opt REQUIRED NO_CMAKE_FIND_ROOT_PATH)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/imfkit)
foreach(name plain relaxed)
  add_executable(${name} host.c)
  target_link_libraries(${name} PRIVATE imf_c)
  target_link_options(${name} PRIVATE ${link_options})
  add_custom_command(OUTPUT imfkit/${name}.wasm DEPENDS ${name} never_paused.txt VERBATIM
    COMMAND ${asyncify} $<TARGET_FILE:${name}> -o ${name}-pausing.wasm -g --strip-dwarf --asyncify
            --optimize-level=2 --shrink-level=2 --pass-arg=asyncify-imports@host.read,host.tick
            --pass-arg=asyncify-removelist@@never_paused.txt
    COMMAND ${optimize} ${name}-pausing.wasm -o imfkit/${name}.wasm
            "--no-inline=*N_WASM*" --zero-filled-memory -Oz --strip-debug --strip-producers)
endforeach()
add_custom_target(modules ALL DEPENDS imfkit/plain.wasm imfkit/relaxed.wasm)

# The linker takes these in place of the room's own objects.
file(GLOB kernels ${runtime}/kernels/*.cpp)
target_sources(relaxed PRIVATE ${kernels})
target_include_directories(relaxed PRIVATE ${runtime}/kernels)
target_link_libraries(relaxed PRIVATE c::hwy)
target_compile_options(relaxed PRIVATE -mrelaxed-simd ${kernel_options})

foreach(licence LICENSE system/lib/libcxx/LICENSE.TXT system/lib/libc/musl/COPYRIGHT)
  cmake_path(GET licence PARENT_PATH folder)
  cmake_path(GET folder FILENAME name)
  install(FILES ${EMSCRIPTEN_ROOT_PATH}/${licence} DESTINATION share/licenses/imf/emscripten/${name}
          COMPONENT runtime)
endforeach()
