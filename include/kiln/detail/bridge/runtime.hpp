#pragma once

// What <kiln/runtime.hpp> and the headers under it leave to the library; see <kiln/detail/bridge.hpp>.

#include <kiln/kiln.h>

#include <kiln/detail/bridge.hpp>
#include <kiln/runtime.hpp>

namespace kiln::detail {

template <>
struct Bridge<Object> : InPlace<Object> {};
template <>
struct Bridge<WeakObject> : InPlace<WeakObject> {};
template <>
struct Bridge<Value> : InPlace<Value> {};
template <>
struct Bridge<ValueType> : InPlace<ValueType> {};
template <>
struct Bridge<FunctionType> : InPlace<FunctionType> {};

template <>
struct Bridge<Arguments> : Bridge<std::span<const Value>> {
    static Arguments read(Reader& reader) {
        const std::span<const Value> values = reader.read<std::span<const Value>>();
        return Arguments(values.data(), values.size());
    }
};

/// The host's pointer is to the binding itself, for direct calls. It never goes back in a message.
template <>
struct Bridge<std::shared_ptr<const Binding>> {
    static void write(Writer& writer, const std::shared_ptr<const Binding>& binding) {
        writer.write(Lent::of(binding), binding.get());
    }
    static std::shared_ptr<const Binding> read(Reader& reader) {
        const std::shared_ptr<void> owner = reader.read<Lent>().keep();
        return {owner, reader.read<const Binding*>()};
    }
};

template <>
struct Bridge<Type> : ByParts<Type> {
    static Type blank() { return {nullptr, nullptr}; }
    static auto parts(auto& type) { return std::tie(type.state_, type.type_); }
};

template <>
struct Bridge<Assembly> : ByParts<Assembly> {
    static Assembly blank() { return {nullptr, nullptr}; }
    static auto parts(auto& assembly) { return std::tie(assembly.state_, assembly.assembly_); }
};

template <>
struct Bridge<Runtime> : ByRemote<Runtime> {
    static constexpr const char* name = "runtime";
    static const void* remote(const Runtime& runtime) { return runtime.state_.get(); }
};

template <>
struct Bridge<ScriptError> {
    static ScriptError make(const std::string& type, std::string_view what, std::string trace, Object exception) {
        return {type, std::string(what.substr(type.size() + 2)), std::move(trace), std::move(exception)};
    }
    static void write(Writer& writer, const ScriptError& error) {
        writer.write(error.type(), std::string_view(error.what()), error.trace(), error.exception());
    }
    static ScriptError read(Reader& reader) {
        std::string type, trace;
        std::string_view what;
        reader.read_into(type, what, trace);
        return make(type, what, std::move(trace), reader.read<Object>());
    }
};

/// Frees `error`. The other two say whether it holds a `StackOverflow` or a `ScriptError`.
KILN_API void KILN_SYMBOL(store_failure)(void** failure, kiln_error* error, bool is_stack_overflow,
                                         const Object* exception) noexcept;

#ifdef KILN_SHARED

inline std::vector<Diagnostic> diagnostics_of(const kiln_error* error) {
    std::vector<Diagnostic> all;
    kiln_diagnostic one{};
    one.size = sizeof one;
    while (kiln_error_diagnostic(error, all.size(), &one)) {
        all.push_back({one.is_error ? Diagnostic::Severity::error : Diagnostic::Severity::warning, one.id, one.message,
                       one.file, one.line, one.column, one.end_line, one.end_column});
    }
    return all;
}

[[noreturn]] inline void throw_runtime_error(kiln_error* error) {
    const uint32_t kind = kiln_error_kind(error);
    if (kind == KILN_ERROR_OTHER || KILN_SYMBOL(is_bad_alloc)(error)) throw_error(error);
    const ErrorOwner owner(error, kiln_error_free);
    const char* message = kiln_error_message(error);
    const Stopped::Details details{kiln_error_trace(error), kiln_error_cleanup_was_cut(error)};
    const auto* exception = reinterpret_cast<const Object*>(kiln_error_exception(error));
    switch (kind) {
    case KILN_ERROR_COMPILE: throw CompileError(message, diagnostics_of(error));
    case KILN_ERROR_SCRIPT:
        throw Bridge<ScriptError>::make(kiln_error_type(error), message, details.trace,
                                        exception != nullptr ? *exception : Object());
    case KILN_ERROR_INTERRUPTED:
    case KILN_ERROR_TIMED_OUT: throw Interrupted(message, details, kind == KILN_ERROR_TIMED_OUT);
    case KILN_ERROR_STACK_OVERFLOW: throw StackOverflow(message, details);
    case KILN_ERROR_OUT_OF_MEMORY: throw OutOfMemory(message);
    case KILN_ERROR_EXITED: throw Exited(kiln_error_exit_code(error), details);
    default: throw Error(message);
    }
}

inline void store_failure(void** failure) noexcept {
    try {
        throw;
    } catch (const StackOverflow&) {
        KILN_SYMBOL(store_failure)(failure, current_error(), true, nullptr);
    } catch (const ScriptError& error) {
        KILN_SYMBOL(store_failure)(failure, current_error(), false, &error.exception());
    } catch (...) {
        KILN_SYMBOL(store_failure)(failure, current_error(), false, nullptr);
    }
}

#endif

using Properties = decltype(Options::properties);
using BindingPointer = std::shared_ptr<const Binding>;

}  // namespace kiln::detail

#undef KILN_THROWER
#define KILN_THROWER throw_runtime_error

// clang-format off
namespace kiln {

#ifdef KILN_SHARED  // the library has a faster side than the list would give it
KILN_DIRECT(Registers, call_in_registers,
            (uint64_t a, uint64_t b, uint64_t c, uint64_t d, const Binding* binding, double w, double x, double y, double z),
            (a, b, c, d, binding, w, x, y, z))
#endif
KILN_DIRECT(void, call, (const Binding* binding, const void* const* arguments, void* result), (binding, arguments, result))
KILN_DIRECT(void, load_argument, (const CallSite* site, size_t index, const ValueType& type, uint64_t wire, void* out),
            (site, index, type, wire, out))
KILN_DIRECT(uint64_t, address_of_argument, (const CallSite* site, size_t index, const ValueType& type, uint64_t wire),
            (site, index, type, wire))
KILN_DIRECT(uintptr_t, borrow_argument, (const CallSite* site, size_t index, uint64_t wire, void** storage),
            (site, index, wire, storage))
KILN_DIRECT(void, store_result, (const CallSite* site, const ValueType& type, const void* in, void* result),
            (site, type, in, result))
KILN_DIRECT_NOEXCEPT(uintptr_t, retain_object, (uintptr_t bits), (bits))
KILN_DIRECT_NOEXCEPT(void, release_object, (uintptr_t bits), (bits))
KILN_DIRECT(void, add_class, (RuntimeState& state, const ClassDescription& description), (state, description))
KILN_DIRECT(EventSource*, add_member, (RuntimeState& state, const Identity* owner, const MemberDescription& description),
            (state, owner, description))
KILN_DIRECT(void, revoke, (RuntimeState& state, const Identity* identity, const void* object), (state, identity, object))
KILN_DIRECT(void, raise_event, (const EventSource* source, const void* const* arguments), (source, arguments))
KILN_DIRECT(bool, is_open, (const EventSource* source), (source))
KILN_DIRECT(void, release_event, (EventSource* source), (source))

KILN_DIRECT(kiln_value, copy_value, (const kiln_value& value), (value))
KILN_DIRECT_NOEXCEPT(void, release_value, (kiln_value& value), (value))
KILN_DIRECT(uint64_t, scalar_of, (const kiln_value& value, kiln_kind kind), (value, kind))
KILN_ENTRY(value_of_object, Value, (const Object& object), Value(object))
KILN_ENTRY(value_of_type, Value, (const Type& type), Value(type))
KILN_MEMBER(Value_equals, bool, Value, operator==, (const Value& other), const, (other))
KILN_GETTER(std::span<const std::byte>, Value, as_bytes)
KILN_GETTER(std::string, Value, to_string)
KILN_MEMBER(Value_as_string, std::string, Value, convert, (std::type_identity<std::string> to), const, (to))
KILN_MEMBER(Value_as_object, Object, Value, convert, (std::type_identity<Object> to), const, (to))
KILN_MEMBER(Value_as_type, Type, Value, convert, (std::type_identity<Type> to), const, (to))

KILN_MEMBER(Object_equals, bool, Object, operator==, (const Object& other), const, (other))
KILN_GETTER(Type, Object, type)
KILN_CONST(Value, Object, get, (std::string_view name), (name))
KILN_CONST(void, Object, set, (std::string_view name, const Value& value), (name, value))
KILN_CONST(Value, Object, call, (std::string_view name, Arguments arguments), (name, arguments))
KILN_GETTER(size_t, Object, length)
KILN_CONST(Value, Object, element, (size_t index), (index))
KILN_CONST(void, Object, set_element, (size_t index, const Value& value), (index, value))
KILN_CONST(detail::BindingPointer, Object, bind, (std::string_view name, const detail::FunctionType& type), (name, type))
KILN_CONST(void, Object, read, (std::string_view name, const detail::ValueType& type, void* out), (name, type, out))
KILN_CONST(void, Object, write, (std::string_view name, const detail::ValueType& type, const void* in), (name, type, in))
KILN_CONST(void, Object, convert, (const detail::ValueType& type, void* out), (type, out))
KILN_ENTRY(weak_object, WeakObject, (const Object& object), WeakObject(object))
KILN_GETTER(Object, WeakObject, lock)

KILN_GETTER(std::string, Type, name)
KILN_MEMBER(Type_equals, bool, Type, operator==, (const Type& other), const, (other))
KILN_GETTER(ValueKind, Type, kind)
KILN_GETTER(bool, Type, is_public)
KILN_GETTER(bool, Type, is_abstract)
KILN_GETTER(bool, Type, is_interface)
KILN_GETTER(bool, Type, is_value_type)
KILN_GETTER(bool, Type, is_enum)
KILN_GETTER(bool, Type, is_array)
KILN_GETTER(bool, Type, is_nullable)
KILN_GETTER(bool, Type, is_generic)
KILN_CONST(bool, Type, is_assignable_to, (const Type& other), (other))
KILN_GETTER(std::optional<Type>, Type, base)
KILN_GETTER(std::vector<Type>, Type, interfaces)
KILN_GETTER(std::optional<Type>, Type, element_type)
KILN_GETTER(std::vector<Type>, Type, type_arguments)
KILN_CONST(Value, Type, get, (std::string_view name), (name))
KILN_CONST(void, Type, set, (std::string_view name, const Value& value), (name, value))
KILN_CONST(Value, Type, call, (std::string_view name, Arguments arguments), (name, arguments))
KILN_CONST(Object, Type, create_with, (Arguments arguments), (arguments))
KILN_CONST(Object, Type, box, (const Value& value), (value))
KILN_CONST(Object, Type, create_array, (size_t length), (length))
KILN_CONST(detail::BindingPointer, Type, bind_unbound, (std::string_view name, const detail::FunctionType& type), (name, type))
KILN_CONST(Object, Type, construct, (const detail::FunctionType& type, const void* const* arguments), (type, arguments))
KILN_CONST(detail::BindingPointer, Type, bind, (std::string_view name, const detail::FunctionType& type), (name, type))
KILN_CONST(void, Type, read, (std::string_view name, const detail::ValueType& type, void* out), (name, type, out))
KILN_CONST(void, Type, write, (std::string_view name, const detail::ValueType& type, const void* in), (name, type, in))

KILN_GETTER(std::string, Assembly, name)
KILN_CONST(Type, Assembly, type, (std::string_view name), (name))
KILN_GETTER(std::vector<Type>, Assembly, types)
KILN_CONST(std::vector<Type>, Assembly, types_derived_from, (std::string_view base), (base))
KILN_CONST(std::vector<Type>, Assembly, types_with_attribute, (std::string_view attribute), (attribute))
KILN_CONST(std::string, Assembly, call, (std::string_view name, std::span<const std::string> arguments), (name, arguments))
KILN_CONST(int, Assembly, run, (std::span<const std::string> arguments), (arguments))
KILN_GETTER(std::vector<Diagnostic>, Assembly, warnings)
KILN_CONST(bool, Assembly, reload, (const std::vector<SourceText>& texts), (texts))
KILN_CONST(detail::BindingPointer, Assembly, bind, (std::string_view name, const detail::FunctionType& type), (name, type))

KILN_ENTRY(new_runtime, std::shared_ptr<Runtime>, (const Options& options), std::make_shared<Runtime>(options))
KILN_ENTRY(close_runtime, void, (const Runtime& runtime), runtime.state().close())
KILN_ENTRY(runtime_state, detail::RuntimeState*, (const Runtime& runtime), &runtime.state())
KILN_MEMBER(Runtime_load, Assembly, Runtime, load, (const std::string& path), , (path))
KILN_MEMBER(Runtime_load_image, Assembly, Runtime, load, (std::span<const uint8_t> image, std::span<const uint8_t> pdb), ,
            (image, pdb))
KILN_MEMBER(Runtime_load_bytes, Assembly, Runtime, load, (std::span<const std::byte> image, std::span<const std::byte> pdb), ,
            (image, pdb))
KILN_MEMBER(Runtime_compile, Assembly, Runtime, compile, (const Project& project), , (project))
KILN_GETTER(std::vector<uint8_t>, Runtime, api_assembly)
KILN_MEMBER(Runtime_interrupt, void, Runtime, interrupt, (), , ())
KILN_GETTER(bool, Runtime, is_cleaning_up)
KILN_GETTER(bool, Runtime, damaged)
KILN_GETTER(Statistics, Runtime, statistics)
KILN_GETTER(MemoryUse, Runtime, memory_use)
KILN_MEMBER(Runtime_collect_step, bool, Runtime, collect_step, (std::chrono::duration<double> time), , (time))
KILN_FUNCTION(declare_stack, void, Runtime::declare_stack, (void* lowest, size_t size), (lowest, size))
KILN_MEMBER(Runtime_bind_function, void, Runtime, bind_function, (std::string_view name, detail::HostFunction** function), ,
            (name, function))

KILN_FUNCTION(release_compiler, void, release_compiler, (), ())
KILN_GETTER(std::string, Diagnostic, text)
KILN_FUNCTION(find_framework, std::string, find_framework, (const std::string& location), (location))
KILN_FUNCTION(assembly_for, std::string, assembly_for, (const std::string& program), (program))
KILN_FUNCTION(properties_of, detail::Properties, properties_of, (const std::string& assembly, const std::string& framework),
              (assembly, framework))
KILN_FUNCTION(required_files, RequiredFiles, required_files,
              (const std::string& assembly, const std::string& framework, const std::vector<std::string>& further),
              (assembly, framework, further))
KILN_FUNCTION(compiler_files, CompilerFiles, compiler_files, (const std::string& framework), (framework))
KILN_FUNCTION(framework_notices, std::vector<std::string>, framework_notices, (const std::string& framework), (framework))
// clang-format on

#ifdef KILN_SHARED

inline Value::Value(const Object& object) : Value(detail::remote::value_of_object(object)) {}
inline Value::Value(const Type& type) : Value(detail::remote::value_of_type(type)) {}
inline WeakObject::WeakObject(const Object& object) : WeakObject(detail::remote::weak_object(object)) {}

inline Runtime::Runtime(const Options& options)
    : state_(std::reinterpret_pointer_cast<detail::RuntimeState>(detail::remote::new_runtime(options))) {}
inline Runtime::~Runtime() {
    if (state_) detail::remote::close_runtime(*this);  // first, since host functions may use this object meanwhile
}
inline detail::RuntimeState& Runtime::state() const { return *detail::remote::runtime_state(*this); }

#endif

}  // namespace kiln
