# eggsel_add_code_object(<name> SOURCE <file.cl|file.hip> GPU <target ID>
#                        [CLANG_OPTIONS <option>...] [EGGSEL_OPTIONS <option>...])
#
# Adds the target <name>, which makes <name>.hsaco in the current build folder.

find_program(EGGSEL eggsel REQUIRED)
find_program(EGGSEL_CLANG NAMES clang-22 clang REQUIRED)

function(eggsel_add_code_object name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SOURCE;GPU" "CLANG_OPTIONS;EGGSEL_OPTIONS")
  cmake_path(ABSOLUTE_PATH arg_SOURCE NORMALIZE)
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  if(arg_SOURCE MATCHES "\\.cl$")
    set(device --target=amdgcn-amd-amdhsa -mcpu=${arg_GPU} -mllvm -amdgpu-internalize-symbols)
  else()
    set(device -x hip --offload-device-only --offload-arch=${arg_GPU})
  endif()
  # clang ignores -MD when it compiles only the device half of HIP.
  set(list_headers -Xclang -dependency-file -Xclang "${stem}.d" -Xclang -MT -Xclang "${name}.bc")

  add_custom_command(
    OUTPUT "${stem}.bc"
    COMMAND "${EGGSEL_CLANG}" ${device} -O3 ${arg_CLANG_OPTIONS} ${list_headers}
            -emit-llvm -c "${arg_SOURCE}" -o "${stem}.bc"
    DEPENDS "${arg_SOURCE}"
    DEPFILE "${stem}.d"
    VERBATIM)
  add_custom_command(
    OUTPUT "${stem}.hsaco"
    COMMAND "${EGGSEL}" llc -O3 -filetype=hsaco ${arg_EGGSEL_OPTIONS} "${stem}.bc" -o "${stem}.hsaco"
    DEPENDS "${stem}.bc" "${EGGSEL}"
    VERBATIM)
  add_custom_target(${name} ALL DEPENDS "${stem}.hsaco")
endfunction()
