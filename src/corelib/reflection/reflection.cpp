#include "corelib/reflection/reflection.hpp"

#include <algorithm>

#include "support/ascii.hpp"
#include "support/error.hpp"
#include "support/unicode.hpp"
#include "types/constraints.hpp"
#include "vm/exceptions/stack_walk.hpp"
#include "vm/unloading/keepers.hpp"

namespace kiln::corelib {
namespace {

/// The same in every class that implements `IRuntimeMethodInfo`.
constexpr uint32_t method_handle_offset = fixed_offset(CoreField::method_stub_handle);
static_assert(fixed_offset(CoreField::method_info_handle) == method_handle_offset);
static_assert(fixed_offset(CoreField::constructor_info_handle) == method_handle_offset);

template <class Make>
Object* unique_object(Thread& thread, Assembly* assembly, std::atomic<Object*>& slot, const Make& make) {
    Object* existing = slot.load(std::memory_order_acquire);
    if (existing != nullptr) return existing;
    Object* made = make();
    vm::keep_with(thread, owner_of(assembly), made);
    return slot.compare_exchange_strong(existing, made, std::memory_order_acq_rel) ? made : existing;
}

Object* new_corelib_object(Thread& thread, CoreType type) {
    return vm::new_object(thread, vm::corelib_type(thread.runtime, type));
}

bool is_ascii(std::string_view text) {
    return std::all_of(text.begin(), text.end(), [](char c) { return static_cast<uint8_t>(c) < 0x80; });
}

/// The frames of `Invoke` are skipped when looking for a caller.
bool is_reflection_plumbing(Method* method) {
    using enum CoreType;
    constexpr CoreType owners[] = {method_handle, method_base_invoker, method_base,
                                   method_info,   constructor_info,    method_invoker};
    return std::ranges::any_of(owners, [&](CoreType owner) { return matches(method->owner(), owner); });
}

}  // namespace

Object* assembly_object(Thread& thread, Assembly* assembly) {
    return unique_object(thread, assembly, assembly->upper().assembly_object, [&] {
        Object* object = new_corelib_object(thread, CoreType::assembly);
        vm::field_of<Assembly*>(object, CoreField::assembly_handle) = assembly;
        set_reference(thread, object, CoreField::assembly_keep_alive, vm::keeper_of(thread, owner_of(assembly)));
        return object;
    });
}

Object* module_object(Thread& thread, Assembly* assembly) {
    return unique_object(thread, assembly, assembly->upper().module_object, [&] {
        Object* object = new_corelib_object(thread, CoreType::module);
        vm::field_of<Assembly*>(object, CoreField::module_handle) = assembly;
        set_reference(thread, object, CoreField::module_assembly, assembly_object(thread, assembly));
        return object;
    });
}

Assembly* assembly_from(Object* object) {
    return object != nullptr ? vm::field_of<Assembly*>(object, CoreField::assembly_handle) : nullptr;
}

Assembly* assembly_from_module(Object* module) { return vm::field_of<Assembly*>(module, CoreField::module_handle); }

String* display_name(Thread& thread, Object* object) {
    return vm::call<String*>(thread, object->type->get_method("get_FullName"), object);
}

Method* method_from(Object* info) { return info->at<Method*>(method_handle_offset); }

Array* type_array(Thread& thread, TypeList types, Known element) {
    return object_array(thread, thread.runtime.loader().known(element), types,
                        [&](Type* type) { return vm::runtime_type(thread, type); });
}

std::vector<Type*> types_from(const TypeHandle* handles, int32_t count) {
    std::vector<Type*> types(count);
    std::transform(handles, handles + count, types.begin(), [](TypeHandle handle) { return handle.type(); });
    return types;
}

Array* byte_array(Thread& thread, metadata::Bytes bytes) {
    Array* array = vm::new_vector(thread, thread.runtime.loader().known(Known::u8), static_cast<int64_t>(bytes.size()));
    std::copy(bytes.begin(), bytes.end(), array->elements<uint8_t>());
    return array;
}

void set_reference(Thread& thread, Object* object, CoreField field, Object* value) {
    vm::store_reference(thread, &vm::field_of<Object*>(object, field), value);
}

std::string utf8_from(const char16_t* text) { return text != nullptr ? unicode::to_utf8(text) : ""; }

bool equal_ignoring_case(Thread& thread, std::string_view a, std::string_view b) {
    if (is_ascii(a) || is_ascii(b)) return equal_ignoring_ascii_case(a, b);
    constexpr int32_t ordinal_ignore_case = 5;
    Method* equals = vm::corelib_method(thread.runtime, "System.String", "Equals", 3);
    return vm::call<bool>(thread, equals, vm::new_string(thread, a), vm::new_string(thread, b), ordinal_ignore_case);
}

void raise_resource(Thread& thread, std::string_view type, std::string_view key,
                    std::initializer_list<std::string_view> arguments) {
    Method* lookup = vm::corelib_method(thread.runtime, CoreMethod::resources_get_string);
    std::string message = vm::to_utf8(vm::call<String*>(thread, lookup, vm::new_string(thread, key)));
    std::string filled;
    for (size_t i = 0; i < message.size(); ++i) {
        bool is_hole = message[i] == '{' && i + 2 < message.size() && message[i + 2] == '}' &&
                       static_cast<size_t>(message[i + 1] - '0') < arguments.size();
        filled += is_hole ? arguments.begin()[message[i + 1] - '0'] : std::string_view(&message[i], 1);
        if (is_hole) i += 2;
    }
    vm::raise(thread, type, filled);
}

Method* marked_method(Thread& thread, const int32_t* mark, bool with_dynamic) {
    constexpr size_t deep_enough = 32;
    if (mark == nullptr) return nullptr;
    int32_t remaining = -1;
    for (const vm::TraceEntry& entry : (with_dynamic ? vm::shown_trace : vm::current_trace)(thread, deep_enough)) {
        if (remaining < 0) {
            if ((entry.method->flags() & metadata::method_flags::require_security_object) != 0) remaining = *mark;
        } else if (!is_reflection_plumbing(entry.method)) {
            --remaining;
        }
        if (remaining == 0) return entry.method;
    }
    return nullptr;
}

bool is_exported(const metadata::Image& image, Token type) {
    for (unsigned depth = 0; type && depth < Type::max_nesting; ++depth, type = image.enclosing_type_of(type)) {
        uint32_t visibility = image.type_def(type).flags() & metadata::type_flags::visibility_mask;
        if (visibility != metadata::type_flags::public_ && visibility != metadata::type_flags::nested_public)
            return false;
    }
    return true;
}

void check_constraints(Thread& thread, std::string_view exception, const std::string& generic, TypeList parameters,
                       TypeList arguments, const types::GenericContext& context) {
    int position = types::find_constraint_violation(parameters, arguments, context);
    if (position < 0) return;
    vm::raise(thread, exception,
              fmt::format("GenericArguments[{}], '{}', on '{}' violates the constraint of type parameter '{}'.",
                          position, types::full_name(arguments[position]), generic, parameters[position]->name()));
}

}  // namespace kiln::corelib
