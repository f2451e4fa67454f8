// What a `kiln_error` tells of a script's failure.

#include "c_runtime/handles.hpp"
#include "types/names.hpp"

using namespace kiln;
using namespace kiln::c;

namespace {

template <class E>
const E* thrown_as(const kiln_error* error) {
    return error != nullptr ? dynamic_cast<const E*>(error->thrown) : nullptr;
}

}  // namespace

uint32_t kiln_error_kind(const kiln_error* error) {
    if (const auto* interrupted = thrown_as<Interrupted>(error)) {
        return interrupted->timed_out() ? KILN_ERROR_TIMED_OUT : KILN_ERROR_INTERRUPTED;
    }
    if (thrown_as<CompileError>(error)) return KILN_ERROR_COMPILE;
    if (thrown_as<ScriptError>(error)) return KILN_ERROR_SCRIPT;
    if (thrown_as<StackOverflow>(error)) return KILN_ERROR_STACK_OVERFLOW;
    if (thrown_as<OutOfMemory>(error) || thrown_as<std::bad_alloc>(error)) return KILN_ERROR_OUT_OF_MEMORY;
    return thrown_as<Exited>(error) ? KILN_ERROR_EXITED : KILN_ERROR_OTHER;
}

const char* kiln_error_type(const kiln_error* error) {
    const auto* script = thrown_as<ScriptError>(error);
    return script != nullptr ? script->type().c_str() : "";
}

const char* kiln_error_trace(const kiln_error* error) {
    if (const auto* script = thrown_as<ScriptError>(error)) return script->trace().c_str();
    const auto* stopped = thrown_as<Stopped>(error);
    return stopped != nullptr ? stopped->trace().c_str() : "";
}

const kiln_object* kiln_error_exception(const kiln_error* error) {
    const auto* script = thrown_as<ScriptError>(error);
    return script != nullptr && script->exception() ? reinterpret_cast<const kiln_object*>(&script->exception())
                                                    : nullptr;
}

int32_t kiln_error_exit_code(const kiln_error* error) {
    const auto* exited = thrown_as<Exited>(error);
    return exited != nullptr ? exited->code() : 0;
}

bool kiln_error_cleanup_was_cut(const kiln_error* error) {
    const auto* stopped = thrown_as<Stopped>(error);
    return stopped != nullptr && stopped->cleanup_was_cut();
}

kiln_error* kiln_error_from_exception(const kiln_object* exception) {
    kiln_error* error = nullptr;
    guard(&error, [&] {
        const Object& object = required_object(exception, "exception");
        api::inside_of(object, [&](vm::Thread& thread) {
            vm::Object* thrown = detail::Access::unwrap(thread, object);
            const std::string type = full_name(thrown->type);
            if (!thrown->type->derives_from(thread.runtime.loader().known(vm::Known::exception))) {
                fail("a {} is not an exception", type);
            }
            throw ScriptError(type, vm::exception_message(thread, thrown), vm::exception_text(thread, thrown), object);
        });
    });
    return error;
}
