#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace kiln::gc {
struct Pause;
}

namespace kiln::vm {

enum class Tier : uint8_t { automatic, interpreter, jit };

/// Switches for finding faults in kiln itself; docs/debugging.md lists them.
struct DebugOptions {
    bool eager_tiers = false;
    bool verify = false;
    bool few_registers = false;
    bool gc_stress = false;
    bool log_methods = false;
    bool log_exceptions = false;
    bool foreground_compiler = false;
    bool side_exits = false;
    std::string skip_pass;
    std::string dump_method;
    uint32_t first_compiled = 0;
    uint32_t last_compiled = UINT32_MAX;

    /// From a comma-separated list, as in KILN_DEBUG. Throws for an unknown word.
    static DebugOptions parse(std::string_view list);
};

struct Options {
    std::string framework_directory;
    Tier tier = Tier::automatic;
    size_t heap_limit = 0;             ///< in bytes; 0 for none
    size_t memory_limit = 0;           ///< likewise
    uint64_t cleanup_nanoseconds = 0;  ///< see `kiln::Options::cleanup_time`
    /// Whether the runtime is the whole program, as under `kiln run`, and so may use signals, the terminal and `exit`.
    bool owns_process = false;
    /// For `AppContext`, on top of kiln's defaults.
    std::vector<std::pair<std::string, std::string>> properties;
    DebugOptions debug;
    uint64_t max_pause_nanoseconds = 2'000'000;  ///< see `gc::HeapOptions`
    /// Called outside the runtime, and must not enter it or throw.
    std::function<void(const gc::Pause&)> on_pause;
    /// Whether methods that have a PDB get marks; see vm/tiering/marked_code.hpp.
    bool debuggable = false;
    std::string code_cache;  ///< a folder; empty for none
    std::string code_cache_name;
    std::string framework_cache;  ///< a file; empty for none
    bool fills_framework_cache = false;
};

}  // namespace kiln::vm
