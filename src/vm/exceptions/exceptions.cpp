// Creates managed exceptions, and converts between C++ exceptions and the thread's pending one.

#include "vm/exceptions/exceptions.hpp"

#include "cil/decoder.hpp"
#include "importer/environment.hpp"
#include "support/error.hpp"
#include "types/access.hpp"
#include "types/dispatch.hpp"
#include "types/missing_assembly.hpp"
#include "types/names.hpp"
#include "vm/calls/invoke.hpp"
#include "vm/interop/conversion.hpp"
#include "vm/objects/objects.hpp"
#include "vm/service.hpp"
#include "vm/threads/thread.hpp"

namespace kiln::vm {

namespace {

constexpr std::string_view out_of_memory_type = "System.OutOfMemoryException";
constexpr int32_t out_of_memory_result = static_cast<int32_t>(0x8007000E);

}  // namespace

struct ExceptionReserve {
    Object* out_of_memory = nullptr;
};

namespace {

void set_pending(Thread& thread, void* exception) {
    thread.pending = exception;
    thread.unwinding_to = 0;
    thread.trace_mode = TraceMode::restart;
}

/// Runs no managed code, which would need more memory.
Object* try_new_out_of_memory(Thread& thread) {
    Object* exception = thread.allocate(corelib_type(thread.runtime, out_of_memory_type)->complete());
    if (exception != nullptr) field_of<int32_t>(exception, CoreField::exception_hresult) = out_of_memory_result;
    return exception;
}

Object* out_of_memory(Thread& thread) {
    Object* fresh = try_new_out_of_memory(thread);
    return fresh != nullptr ? fresh : reserved_out_of_memory(thread);
}

template <class E>
bool is(const std::exception& error) {
    return dynamic_cast<const E*>(&error) != nullptr;
}

std::string_view managed_type_for(const std::exception& error) {
    if (const auto* denied = dynamic_cast<const types::AccessError*>(&error)) return denied->exception;
    if (is<types::TypeLoadError>(error) || is<types::UncreatedType>(error)) return "System.TypeLoadException";
    if (is<types::FileNotFoundError>(error)) return "System.IO.FileNotFoundException";
    if (is<types::MissingMethodError>(error)) return "System.MissingMethodException";
    if (is<types::MissingFieldError>(error)) return "System.MissingFieldException";
    if (is<types::AmbiguousImplementationError>(error)) return "System.Runtime.AmbiguousImplementationException";
    if (is<cil::InvalidProgram>(error)) return "System.InvalidProgramException";
    if (is<metadata::BadImage>(error)) return "System.BadImageFormatException";
    if (is<marshal::Unmarshallable>(error)) return "System.Runtime.InteropServices.MarshalDirectiveException";
    if (is<importer::Unsupported>(error)) return "System.PlatformNotSupportedException";
    return "System.InvalidOperationException";
}

/// Sets `FileName`, which programs read to learn which dependency is missing, to the first quoted name in the loader's
/// message.
void set_file_name(Thread& thread, Object* exception, std::string_view message) {
    size_t open = message.find('\'');
    if (open == std::string_view::npos) return;
    String* name = new_string(thread, message.substr(open + 1, message.find('\'', open + 1) - open - 1));
    store_reference(thread, &field_of<Object*>(exception, CoreField::file_not_found_name), name);
}

/// Converts a C++ error to a pending exception. That runs managed code, which can fail in turn, so the depth is
/// limited.
void convert(Thread& thread, const std::exception& error) {
    static constexpr uint32_t deepest_failure = 8;
    if (thread.runtime.options().debug.log_exceptions) fmt::print(stderr, "kiln: error: {}\n", error.what());
    if (thread.conversions_in_progress >= deepest_failure) return set_abort(thread, Abort::stack_overflow);
    ++thread.conversions_in_progress;
    try {
        Object* exception = new_exception(thread, managed_type_for(error), error.what());
        if (is<types::FileNotFoundError>(error) && !is<types::UncreatedType>(error))
            set_file_name(thread, exception, error.what());
        set_pending(thread, exception);
    } catch (...) {
        make_pending(thread);
    }
    --thread.conversions_in_progress;
}

std::string describe(Thread& thread, Object* exception, Type* declarer, std::string_view method_name) {
    try {
        if (exception->type->derives_from(declarer)) {
            Method* method = types::resolve_virtual(exception->type, declarer->get_method(method_name, 0));
            return to_utf8(call<String*>(thread, method, exception));
        }
    } catch (const PendingException&) {
        take_pending(thread);
    }
    return types::full_name(exception->type);
}

}  // namespace

void make_pending(Thread& thread) noexcept {
    try {
        throw;
    } catch (const PendingException&) {
        return;
    } catch (const std::bad_alloc&) {
        set_pending(thread, reserved_out_of_memory(thread));
    } catch (const std::exception& error) {
        convert(thread, error);
    } catch (...) {
        convert(thread, Error("A C++ exception of an unknown type was thrown."));
    }
}

Abort pending_abort(const Thread& thread) { return as_abort(thread.pending); }

Object* take_pending(Thread& thread) {
    Object* exception = pending_abort(thread) == Abort::none ? static_cast<Object*>(thread.pending) : nullptr;
    set_pending(thread, nullptr);
    return exception;
}

void set_abort(Thread& thread, Abort reason) { set_pending(thread, as_exception(reason)); }

void raise(Thread& thread, Object* exception) {
    set_pending(thread, exception);
    throw PendingException();
}

void raise(Thread& thread, std::string_view type, std::string_view message) {
    raise(thread, new_exception(thread, type, message));
}

void raise_unsupported(Thread& thread, std::string_view feature) {
    raise(thread, "System.PlatformNotSupportedException", fmt::format("kiln does not support {}.", feature));
}

void raise_out_of_memory(Thread& thread) { raise(thread, out_of_memory(thread)); }

void raise_invalid_cast(Thread& thread, Type* from, Type* to) {
    raise(
        thread, "System.InvalidCastException",
        fmt::format("Unable to cast object of type '{}' to type '{}'.", types::full_name(from), types::full_name(to)));
}

void reserve_exceptions(Thread& thread) {
    Object* exception = try_new_out_of_memory(thread);
    if (exception == nullptr) fail("the heap limit is too small to start a runtime");
    keep_forever(thread, exception);
    thread.runtime.exception_reserve().out_of_memory = exception;
}

Object* reserved_out_of_memory(Thread& thread) { return thread.runtime.exception_reserve().out_of_memory; }

Object* new_exception(Thread& thread, std::string_view type_name, std::string_view message) {
    Type* type = corelib_type(thread.runtime, type_name);
    Object* exception = new_object(thread, type);
    if (message.empty()) {
        call(thread, type->get_method(".ctor", 0), exception);
        return exception;
    }
    // Use (message, inner): the one-string constructor of an `ArgumentException` may take a parameter name instead.
    types::Loader& loader = thread.runtime.loader();
    Type* const parameters[] = {loader.known(Known::string), loader.known(Known::exception)};
    call(thread, type->find_method(".ctor", parameters), exception, new_string(thread, message),
         static_cast<Object*>(nullptr));
    return exception;
}

std::string exception_message(Thread& thread, Object* exception) {
    return describe(thread, exception, thread.runtime.loader().known(Known::exception), "get_Message");
}

std::string exception_text(Thread& thread, Object* exception) {
    return describe(thread, exception, thread.runtime.loader().known(Known::object), "ToString");
}

template class Service<ExceptionReserve>;

}  // namespace kiln::vm
