#include "debugger/stacks/generated_code.hpp"

#include "cil/decoder.hpp"
#include "debugger/values/members.hpp"
#include "types/source_names.hpp"
#include "vm/objects/objects.hpp"
#include "vm/threads/thread.hpp"

namespace kiln::debugger {
namespace {

constexpr std::string_view builder_name = "<>t__builder", state_name = "<>1__state";

/// "Hit" of "<Hit>d__3" and of "<<Hit>b__0>d", and "Hit.Local" of "<Hit>g__Local|0_0".
std::string unmangled(std::string_view name) {
    const size_t close = name.rfind('>');
    if (!name.starts_with('<') || close == std::string_view::npos) return std::string(name);
    const std::string outer = unmangled(name.substr(1, close - 1));
    const std::string_view rest = name.substr(close + 1);
    if (rest.starts_with("g__")) return outer + '.' + std::string(rest.substr(3, rest.find('|') - 3));
    return rest.starts_with("b__") ? outer + ".AnonymousMethod" : outer;
}

/// Builders wrap one another, and the innermost has the task.
Object* task_in(Workspace& workspace, const Value& builder) {
    for (Field* field : builder.type->instance_fields()) {
        const Value part = workspace.field(builder, field);
        if (field->type()->is_struct()) return task_in(workspace, part);
        if (field->type()->is_reference() && field->type()->name_space() == "System.Threading.Tasks")
            return part.object();
    }
    return nullptr;
}

bool is_task(Type* type) { return type->derives_from(types::resolve(type->loader(), vm::CoreType::task)); }

Value machine_behind(Workspace& w, const Value& continuation, unsigned depth) {
    if (continuation.is_null() || !continuation.type->is_reference() || depth == 0) return {};
    Type* type = continuation.type;
    if (type->find_field(builder_name) != nullptr) return continuation;
    if (!type->assembly()->is_corelib()) return {};
    const auto follow = [&](Object* next) { return machine_behind(w, w.hold(next), depth - 1); };
    if (const Value boxed =
            w.actual(w.field(continuation, types::entry_of(vm::CoreField::state_machine_box_machine).name));
        !boxed.is_null())
        return boxed;
    if (type->is_delegate()) return follow(static_cast<types::Delegate*>(continuation.object())->target);
    if (is_task(type)) return follow(vm::field_of<Object*>(continuation.object(), vm::CoreField::task_continuation));
    if (type->is_vector()) {
        for (size_t i = 0; type->element()->is_reference() && i < length_of(continuation); ++i) {
            if (const Value found = follow(w.element(continuation, i).object()); !found.is_null()) return found;
        }
        return {};
    }
    // A list of continuations, or a wrapper that posts its delegate to a scheduler.
    for (; type != nullptr; type = type->parent()) {
        for (Field* field : type->instance_fields()) {
            if (!field->type()->is_delegate() && !field->type()->is_vector()) continue;
            if (const Value found = follow(w.field(continuation, field).object()); !found.is_null()) return found;
        }
    }
    return {};
}

}  // namespace

bool is_generated(const Type* type) { return type->name().starts_with('<') && type->enclosing() != nullptr; }

Type* written_class(Type* type) {
    while (is_generated(type)) {
        Type* outer = type->enclosing();
        const size_t count = outer->arguments().size();
        const bool is_generic = count != 0 && count <= type->arguments().size();
        type = is_generic ? type->loader().instantiate(outer, type->arguments().first(count)) : outer;
    }
    return type;
}

std::string written_name(Method* method) {
    Type* owner = method->owner();
    if (!is_generated(owner) && !method->name().starts_with('<'))
        return types::source_name(method) + types::source_parameters(method);
    const bool is_machine = is_generated(owner) && !owner->name().starts_with("<>");
    return types::source_name(written_class(owner)) + '.' +
           types::plain(unmangled(is_machine ? owner->name() : method->name())) + "()";
}

bool is_async_body(Method* method) {
    return method->name() == "MoveNext" && is_generated(method->owner()) &&
           method->owner()->find_field(builder_name) != nullptr;
}

Object* task_of(Workspace& workspace, const Value& machine) {
    const Value builder = workspace.field(machine, builder_name);
    return builder.type != nullptr && builder.type->is_struct() ? task_in(workspace, builder) : nullptr;
}

Object* make_task_of(Workspace& workspace, const Value& machine) {
    const Value builder = workspace.field(machine, builder_name);
    if (task_of(workspace, machine) == nullptr && builder.type->assembly()->is_corelib())
        read_member(workspace, builder.type, workspace.actual(builder), "ObjectIdForDebugger");
    return task_of(workspace, machine);
}

bool is_completed(Object* task) {
    constexpr int32_t faulted_canceled_or_done = 0x1600000;
    return (vm::field_of<int32_t>(task, vm::CoreField::task_flags) & faulted_canceled_or_done) != 0;
}

Value awaiter_of(Workspace& workspace, Object* task) {
    constexpr unsigned most_links = 8;
    if (task == nullptr) return {};
    const Value machine = machine_behind(
        workspace, workspace.hold(vm::field_of<Object*>(task, vm::CoreField::task_continuation)), most_links);
    return !machine.is_null() && machine.type->find_field(builder_name) != nullptr ? machine : Value{};
}

/// Each `await` stores its own number in the state.
std::optional<uint32_t> waiting_offset(Workspace& workspace, const Value& machine) {
    const Value state = workspace.field(machine, state_name);
    Method* method = machine.type->find_method("MoveNext", 0);
    if (!state.is(Known::i32) || method == nullptr) return std::nullopt;
    const metadata::Bytes code = method->body().code;
    std::optional<int64_t> constant;
    for (uint32_t offset = 0; offset < code.size();) {
        const cil::Instruction instruction = cil::decode(code, offset);
        if (instruction.general == cil::Op::ldc_i4) constant = instruction.operand;
        if (instruction.general == cil::Op::stfld && constant == state.as<int32_t>() &&
            method->assembly()->resolve_field(instruction.token(), method->context())->name() == state_name)
            return offset;
        offset = instruction.next;
    }
    return std::nullopt;
}

}  // namespace kiln::debugger
