#pragma once

#include <vector>

#include "vm/runtime.hpp"

namespace kiln::api {

/// The reference assembly, named HostApi, that declares all the bound types; empty if there are none. It is for
/// compilers: the runtime supplies the real one. Needs no entered thread. Throws if a member uses an unbound type.
std::vector<uint8_t> host_api_image(vm::Runtime& runtime);

/// Whether this names HostApi, or the assembly that the runtime has made for one of its types.
bool is_host_api(std::string_view assembly_name);

}  // namespace kiln::api
