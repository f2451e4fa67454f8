#include "debugger/values/value.hpp"

#include <algorithm>

#include "debugger/values/harmless.hpp"
#include "gc/heap.hpp"
#include "support/error.hpp"
#include "types/dispatch.hpp"
#include "types/source_names.hpp"
#include "vm/calls/invoke.hpp"
#include "vm/editing/added_fields.hpp"
#include "vm/objects/objects.hpp"
#include "vm/objects/statics.hpp"
#include "vm/stopping/aborts.hpp"
#include "vm/stopping/call_limits.hpp"

namespace kiln::debugger {
namespace {

constinit thread_local unsigned workspace_count = 0;

/// Clears the pending exception or abort.
std::string describe_pending(Thread& thread) {
    const vm::Abort abort = vm::pending_abort(thread);
    Object* exception = vm::take_pending(thread);
    if (abort == vm::Abort::stack_overflow) {
        vm::forget_overflow(thread);
        return "the evaluation overflowed the stack";
    }
    if (abort == vm::Abort::call_limit) return "the evaluation timed out";
    if (exception == nullptr) return "the thread is being stopped";
    const std::string message = vm::to_utf8(vm::field_of<vm::String*>(exception, vm::CoreField::exception_message));
    return fmt::format("threw {}{}{}", types::source_name(exception->type), message.empty() ? "" : ": ", message);
}

}  // namespace

Workspace::Workspace(Thread& owner, uint64_t timeout_nanoseconds)
    : thread(owner), timeout_(timeout_nanoseconds), last_pinvoke_error_(owner.last_pinvoke_error) {
    ++workspace_count;
}

Workspace::~Workspace() {
    for (const auto& [object, handle] : pins_) thread.runtime.heap().handles().destroy(handle);
    thread.last_pinvoke_error = last_pinvoke_error_;
    --workspace_count;
}

bool Workspace::is_in_use() { return workspace_count != 0; }

Object** Workspace::pin(Object* object) {
    auto found = pins_.find(object);
    if (found == pins_.end())
        found = pins_.emplace(object, thread.runtime.heap().handles().create(gc::HandleKind::pinned, object)).first;
    return reinterpret_cast<Object**>(found->second);
}

Value Workspace::make(Type* type) {
    if (type->is_byref_like()) fail("the debugger cannot make a {}, which is a ref struct", types::source_name(type));
    if (!type->contains_references())
        return {type, memory_.emplace_back(std::make_unique<std::byte[]>(type->size())).get()};
    vm::Array* holder = vm::new_vector(thread, type, 1);
    pin(holder);
    return {type, vm::elements_of(holder)};
}

Value Workspace::copy(Type* type, const void* from) {
    const Value made = make(type);
    vm::copy_value(thread, type, made.address, from);
    return made;
}

Value Workspace::make_string(std::string_view text) { return hold(vm::new_string(thread, text)); }

Value Workspace::constant(const metadata::Image& image, metadata::Token row) {
    const auto kind = static_cast<types::ElementType>(image.constant(row).type() & 0xFF);
    const metadata::Bytes bytes = image.constant(row).value();
    if (kind == types::ElementType::string) {
        vm::String* text = vm::new_string(thread, bytes.size() / 2);
        std::copy_n(bytes.data(), bytes.size() & ~size_t{1}, reinterpret_cast<uint8_t*>(text->chars()));
        return hold(text);
    }
    Type* type = thread.runtime.loader().primitive(kind);
    if (type == nullptr || !type->is_primitive()) return {};
    return copy(type, image.reader(bytes).bytes(type->size()).data());
}

Value Workspace::hold(Object* object) {
    if (object == nullptr) return {};
    Object** slot = pin(object);
    return {object->type, object->type->is_value_type() ? object->data() : reinterpret_cast<std::byte*>(slot)};
}

Value Workspace::target(const Value& value) {
    if (value.type == nullptr || !value.type->is_byref()) return value;
    auto* address = value.as<std::byte*>();
    return address != nullptr ? Value{value.type->element(), address, true} : Value{};
}

Value Workspace::actual(const Value& given) {
    const Value value = target(given);
    if (value.type == nullptr) return value;
    if (value.type->is_reference()) return hold(value.object());
    if (!value.type->is_nullable()) return value;
    const std::span<Field* const> parts = value.type->instance_fields();
    return field(value, parts[0]).as<bool>() ? field(value, parts[1]) : Value{};
}

/// An edit's new field is the only one of a box, which must stay in place too.
Value Workspace::added_field(Object* owner, Field* field) {
    std::byte* address = nullptr;
    limited([&] { address = vm::field_address(thread, field, owner); });
    types::Loader& loader = thread.runtime.loader();
    Type* type = field->type();
    Type* held = type->is_pointer() || type->is_function_pointer() ? known(Known::native_int) : type;
    Type* box = loader.instantiate(loader.corelib_type("System.Runtime.CompilerServices", "StrongBox`1"), held);
    pin(reinterpret_cast<Object*>(address - box->get_field("Value")->offset()));
    return {type, address, !(field->is_static() && field->is_init_only())};
}

Value Workspace::field(const Value& owner, Field* field) {
    if (field->is_literal()) {
        const metadata::Image& image = field->assembly()->image();
        const Value value = constant(image, image.constant_of(field->token()));
        const bool is_member = field->type()->is_enum() && value.type == field->type()->element();
        return {is_member ? field->type() : value.type, value.address, false, !is_member};
    }
    if (field->is_added() && !field->has_rva())
        return added_field(field->is_static() ? nullptr : owner.object(), field);
    if (field->is_static()) {
        // Compiled code may have folded one that is read-only.
        return {field->type(), vm::static_address(thread, field), !field->is_init_only() && !field->has_rva()};
    }
    if (owner.is_null()) fail("threw System.NullReferenceException");
    if (owner.type->is_value_type()) return {field->type(), owner.address + field->offset(), owner.is_variable};
    return {field->type(), &owner.object()->at<std::byte>(field->offset()), true};
}

Value Workspace::field(const Value& owner, std::string_view name) {
    Field* found = owner.type != nullptr ? owner.type->find_field(name) : nullptr;
    return found != nullptr ? field(owner, found) : Value{};
}

size_t length_of(const Value& value) {
    if (is_span(value.type)) return static_cast<size_t>(std::max(value.as<types::Span<std::byte>>().length, 0));
    return static_cast<vm::Array*>(value.object())->length;
}

Value Workspace::element(const Value& owner, size_t index) {
    if (index >= length_of(owner)) fail("threw System.IndexOutOfRangeException");
    if (is_span(owner.type)) {
        Type* type = owner.type->arguments()[0];
        return {type, owner.as<std::byte*>() + index * type->size(), owner.is(Known::span)};
    }
    Type* type = owner.type->element();
    return {type, vm::elements_of(static_cast<vm::Array*>(owner.object())) + index * type->size(), true};
}

void Workspace::store(const Value& variable, const Value& from) {
    if (!variable.is_variable || variable.type->is_byref_like()) fail("that cannot be assigned");
    if (is_only_looking) fail("that would change the program");
    vm::copy_value(thread, variable.type, variable.address, from.address);
}

void Workspace::limited(const std::function<void()>& action) {
    const vm::CallLimit limit(thread, monotonic_now() + timeout_);
    try {
        action();
        if (vm::resume_abort(thread)) throw vm::PendingException();
    } catch (const vm::PendingException&) {
        throw Error(describe_pending(thread));
    }
}

Value Workspace::call(Method* method, const Value& self, std::span<const Value> arguments) {
    std::vector<void*> addresses;
    void* receiver = nullptr;
    if (!method->is_static()) {
        if (self.is_null()) fail("threw System.NullReferenceException");
        if (method->is_virtual()) {
            Method* chosen = self.type->is_value_type() ? types::resolve_constrained(self.type, method)
                                                        : types::resolve_virtual(self.type, method);
            if (chosen == nullptr) fail("{} does not implement {}", types::source_name(self.type), method->name());
            method = chosen;
        }
        if (!self.type->is_value_type()) {
            receiver = self.object();
        } else if (method->owner() == self.type) {
            receiver = self.address;
        } else {
            if (self.type->is_byref_like()) fail("a {} cannot be boxed", types::source_name(self.type));
            receiver = vm::box(thread, self.type, self.address);
        }
        addresses.push_back(&receiver);
    }
    if (is_only_looking && !is_harmless(method)) fail("{} may change the program", types::source_name(method));
    for (const Value& argument : arguments) addresses.push_back(argument.address);

    constexpr size_t largest_result = 4096;
    Type* type = method->signature().result;
    if (!type->is_void() && (type->is_byref_like() || type->size() > largest_result))
        fail("the debugger cannot hold the {} that {} returns", types::source_name(type), method->name());
    alignas(16) std::byte result[largest_result] = {};  // on the stack, where the collector sees it
    limited([&] { vm::invoke(thread, method, addresses.data(), result); });
    if (type->is_void()) return {type};
    const Value returned = target({type, result});
    return returned.type != nullptr ? copy(returned.type, returned.address) : returned;
}

std::string failure_of(Thread& thread, const std::function<void()>& action) try {
    action();
    return {};
} catch (const vm::PendingException&) {
    return describe_pending(thread);
} catch (const std::exception& error) {
    return error.what();
}

}  // namespace kiln::debugger
