#pragma once

// The process's environment, and where the system keeps things. All text is UTF-8.

#include <string>
#include <vector>

namespace kiln {

/// Empty if it is not set.
std::string environment_variable(const char* name);

/// The folder for this user's cached files; empty if there is none.
std::string user_cache_folder();

/// The variable that names .NET for this processor, which outranks DOTNET_ROOT. For the SDK it is only the
/// second choice, so that an emulated kiln can use a native SDK.
const char* own_dotnet_root_variable();

/// Where installers record that they put .NET, and then where they put it by default.
std::vector<std::string> dotnet_install_folders();

}  // namespace kiln
