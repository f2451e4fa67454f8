// Exception and StackTrace.

#include "corelib/natives.hpp"
#include "corelib/reflection/reflection.hpp"
#include "vm/exceptions/source_positions.hpp"
#include "vm/exceptions/stack_walk.hpp"

namespace kiln::corelib {

namespace {

constexpr std::string_view exception_type = "System.Exception";

/// Fills a `StackFrameHelper`. CoreLib would find source lines through System.Reflection.Metadata, far more slowly.
void initialize_frames(Thread& thread, Object* helper, bool needs_lines, Object* exception) {
    std::vector<vm::TraceEntry> trace;
    if (exception != nullptr) {
        std::span<const vm::TraceEntry> recorded = vm::exception_trace(thread, exception);
        trace.assign(recorded.begin(), recorded.end());
    } else {
        trace = vm::shown_trace(thread);
    }
    set_reference(thread, helper, CoreField::frames_keep_alive, vm::keepers_of_trace(thread, trace, nullptr));
    auto column = [&](CoreField field, Known element) {
        Array* array =
            vm::new_vector(thread, thread.runtime.loader().known(element), static_cast<int64_t>(trace.size()));
        vm::store_reference(thread, &vm::field_of<Object*>(helper, field), array);
        return array;
    };
    Array* methods = column(CoreField::frames_methods, Known::native_int);
    Array* native_offsets = column(CoreField::frames_native_offsets, Known::i32);
    Array* il_offsets = column(CoreField::frames_il_offsets, Known::i32);
    Array* files = column(CoreField::frames_files, Known::string);
    Array* lines = column(CoreField::frames_lines, Known::i32);
    Array* columns = column(CoreField::frames_columns, Known::i32);
    Array* foreign = column(CoreField::frames_foreign, Known::boolean);
    for (size_t i = 0; i < trace.size(); ++i) {
        methods->elements<Method*>()[i] = trace[i].method;
        native_offsets->elements<int32_t>()[i] = -1;
        il_offsets->elements<uint32_t>()[i] = trace[i].il_offset;
        foreign->elements<bool>()[i] = trace[i].ends_foreign_part;
        const vm::SourcePosition position =
            needs_lines ? vm::locate_source(thread.runtime, trace[i]) : vm::SourcePosition{};
        if (position.line == 0) continue;
        vm::store_reference(thread, files->elements<String*>() + i, vm::new_string(thread, position.file));
        lines->elements<uint32_t>()[i] = position.line;
        columns->elements<uint32_t>()[i] = position.column;
    }
    vm::field_of<int32_t>(helper, CoreField::frames_count) = static_cast<int32_t>(trace.size());
}

void throwing_method(Thread& thread, OnStack<Array> stored, OnStack<> method) {
    std::span<const vm::TraceEntry> trace = vm::trace_in(*stored);
    if (!trace.empty()) *method = method_info(thread, trace.front().method);
}

/// A stored trace is never changed, only replaced.
void frozen_trace(Thread& /*thread*/, OnStack<> exception, OnStack<> trace) {
    *trace = vm::field_of<Object*>(*exception, CoreField::exception_trace);
}

void prepare_foreign_throw(Thread& thread) { thread.trace_mode = vm::TraceMode::extend_foreign; }

bool is_immutable(Object* /*exception*/) { return false; }

void native_message(Thread& thread, int32_t kind, OnStack<String> message) {
    constexpr std::string_view messages[] = {"Thread was being aborted.",
                                             "Thread was interrupted from a waiting state.",
                                             "Insufficient memory to continue the execution of the program."};
    *message = vm::new_string(thread, messages[kind - 1]);
}

void file_load_format(Thread& thread, int32_t /*result*/, OnStack<String> format) {
    *format = vm::new_string(thread, "Could not load file or assembly '{0}'. {1}");
}

void file_load_reason(Thread& thread, uint32_t result, OnStack<String> reason) {
    constexpr uint32_t file_not_found = 0x80070002;
    *reason = vm::new_string(thread, result == file_not_found ? "The system cannot find the file specified.\n"
                                                              : "The file cannot be used.\n");
}

}  // namespace

void add_exception_natives(Natives& natives) {
    natives.add({
        native<initialize_frames>("System.Diagnostics.StackFrameHelper", "InitializeSourceInfo"),
        qcall<throwing_method>("ExceptionNative_GetMethodFromStackTrace"),
        qcall<frozen_trace>("ExceptionNative_GetFrozenStackTrace"),
        qcall<native_message>("ExceptionNative_GetMessageFromNativeResources"),
        qcall<file_load_format>("GetFileLoadExceptionMessage"),
        qcall<file_load_reason>("FileLoadException_GetMessageForHR"),
        native<prepare_foreign_throw>(exception_type, "PrepareForForeignExceptionRaise"),
        pure(exception_type, "IsImmutableAgileException", is_immutable),
    });
}

}  // namespace kiln::corelib
