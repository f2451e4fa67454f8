#pragma once

#include "vm/calls/native.hpp"

namespace kiln::hosting {

inline bool is_host_policy(std::string_view owner) {
    return owner == "Interop+HostPolicy" || owner == "libhostpolicy" || owner == "hostpolicy";
}

/// Natives that replace the library hostpolicy for `AssemblyDependencyResolver`, since that library works only under
/// `dotnet`.
std::span<const vm::Native* const> host_policy_natives(std::string_view name);

}  // namespace kiln::hosting
