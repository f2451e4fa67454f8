// Stopping calls, and fibers.

#include <kiln/control.hpp>

#include "c_runtime/handles.hpp"

using namespace kiln;
using namespace kiln::c;

struct kiln_limit {
    CallLimit limit;
};

bool kiln_runtime_interrupt(kiln_runtime* runtime, kiln_error** error) {
    return guard(error, [&] { required(runtime, "runtime").runtime.interrupt(); });
}

bool kiln_runtime_is_cleaning_up(const kiln_runtime* runtime) {
    return guard(nullptr, [&] { return required(runtime, "runtime").runtime.is_cleaning_up(); });
}

bool kiln_runtime_is_damaged(const kiln_runtime* runtime) {
    return guard(nullptr, [&] { return required(runtime, "runtime").runtime.damaged(); });
}

bool kiln_declare_stack(void* lowest, size_t size, kiln_error** error) {
    return guard(error, [&] {
        if (lowest == nullptr && size != 0) fail_null("lowest");
        Runtime::declare_stack(lowest, size);
    });
}

kiln_limit* kiln_limit_new(kiln_runtime* runtime, double timeout, kiln_error** error) {
    return guard(error, [&] {
        const CallLimitOptions limits{.timeout = std::chrono::duration<double>(timeout)};
        return new kiln_limit{CallLimit(required(runtime, "runtime").runtime, limits)};
    });
}

bool kiln_limit_stop(kiln_limit* limit, kiln_error** error) {
    return guard(error, [&] { required(limit, "limit").limit.stop(); });
}

void kiln_limit_free(kiln_limit* limit) { delete limit; }
