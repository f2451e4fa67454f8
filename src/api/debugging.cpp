#include <kiln/debugger.hpp>

#include "api/dynamic/handles.hpp"
#include "debugger/adapter.hpp"
#include "debugger/server.hpp"
#include "hosting/source_cache.hpp"
#include "support/error.hpp"

namespace kiln {

bool wait_for_debugger(const Runtime& runtime, std::chrono::duration<double> timeout) {
    constexpr double longest_time = 1e9;
    const double seconds = timeout.count();
    if (!(seconds >= 0)) fail("the timeout cannot be {} seconds", seconds);
    const Deadline deadline =
        seconds == 0 || seconds > longest_time ? no_deadline : monotonic_now() + uint64_t(seconds * 1e9);
    return debugger::wait_for_client(detail::Reflection::state_of(runtime).runtime(), deadline);
}

std::string debuggable_assembly_for(const std::string& program) {
    return hosting::assembly_for(program, {}, hosting::Debugging::full);
}

void run_debug_adapter(const std::string& command) { debugger::run_adapter(command); }

}  // namespace kiln
