#pragma once

#include <string>
#include <string_view>

// `framework` is the folder of CoreLib. The first ICU to be used serves the whole process.

namespace kiln {

inline constexpr std::string_view icu_shim = "System.Globalization.Native";

/// Loads nothing: `find_linked_function` does, when a function of the shim is first wanted.
bool can_use_system_icu(const std::string& framework);

/// For `System.Globalization.AppLocalIcu`: the two libraries that CoreLib has loaded. Throws `Error`.
void use_own_icu(const std::string& framework, void* common, void* international, const char* version,
                 const char* suffix);

}  // namespace kiln
