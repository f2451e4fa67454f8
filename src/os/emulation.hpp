#pragma once

#include <algorithm>
#include <cstdlib>

namespace kiln {

/// How many times slower than real hardware the process runs, as `KILN_SLOWDOWN` says; 1 without an emulator.
inline int emulator_slowdown() {
    static const int slowdown = [] {
        const char* text = std::getenv("KILN_SLOWDOWN");
        return text == nullptr ? 1 : std::clamp(std::atoi(text), 1, 1000);
    }();
    return slowdown;
}

inline bool is_emulated() { return emulator_slowdown() > 1; }

}  // namespace kiln
