#pragma once

#include <cstdlib>
#include <initializer_list>

namespace kiln {

/// The number of processors that .NET's variables set, or 0.
inline unsigned configured_processor_count() {
    constexpr unsigned long most_configured = 0xFFFF;
    for (const char* name : {"DOTNET_PROCESSOR_COUNT", "COMPlus_PROCESSOR_COUNT"}) {
        const char* text = std::getenv(name);
        const unsigned long count = text != nullptr ? std::strtoul(text, nullptr, 10) : 0;
        if (count > 0 && count <= most_configured) return static_cast<unsigned>(count);
    }
    return 0;
}

}  // namespace kiln
