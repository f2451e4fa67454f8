#include "vm/calls/stub_builder.hpp"

#include <algorithm>

#include "types/owners.hpp"
#include "vm/service.hpp"
#include "vm/threads/thread.hpp"
#include "vm/tiering/method_state.hpp"

namespace kiln::vm {

using metadata::Table;

/// Gives each generator a number, since a synthesised method stores only a number and one pointer.
class StubGenerators {
public:
    uint32_t kind_of(StubGenerator generator) {
        std::lock_guard lock(mutex_);
        auto index = static_cast<size_t>(std::find(all_.begin(), all_.end(), generator) - all_.begin());
        if (index == all_.size()) all_.push_back(generator);
        return stub_kind::first_generated + static_cast<uint32_t>(index);
    }

    StubGenerator of_kind(uint32_t kind) {
        std::lock_guard lock(mutex_);
        return all_[(kind & ~stub_kind::dynamic) - stub_kind::first_generated];
    }

private:
    std::mutex mutex_;
    std::vector<StubGenerator> all_;
};

namespace {

/// A dynamic method may name anything. What any other stub names follows from its signature and its target.
void depend_on(Method* stub, const void* entity) {
    types::Owner& own = owner_of(stub);
    if (own.kind() == types::Owner::Kind::dynamic_method) own.depend_on(stub->loader().owners().at(entity));
}

}  // namespace

metadata::Token StubBuilder::add_entity(Table table, const void* entity) {
    depend_on(method, entity);
    entities_.push_back(entity);
    return {table, static_cast<uint32_t>(entities_.size())};
}

metadata::Token StubBuilder::token_of(Type* type) { return add_entity(Table::type_def, type); }

StubBuilder& StubBuilder::emit(cil::Op op, Type* type) {
    emit(op, token_of(type));
    return *this;
}

StubBuilder& StubBuilder::emit(cil::Op op, Method* callee) {
    emit(op, add_entity(Table::method_def, callee));
    return *this;
}

StubBuilder& StubBuilder::emit(cil::Op op, Field* field) {
    emit(op, add_entity(Table::field, field));
    return *this;
}

StubBuilder& StubBuilder::emit(cil::Op op, const types::Signature& signature) {
    emit(op, add_entity(Table::stand_alone_sig, loader().intern(signature)));
    return *this;
}

StubBuilder& StubBuilder::load_string(std::u16string_view text) {
    metadata::Bytes bytes =
        owner_of(method).copy(metadata::Bytes(reinterpret_cast<const uint8_t*>(text.data()), 2 * text.size()));
    emit(cil::Op::ldstr, add_entity(Table::user_string, owner_of(method).keep(bytes)));
    return *this;
}

StubBuilder& StubBuilder::load_pointer(const void* pointer) {
    emit(cil::Op::ldc_i8, reinterpret_cast<int64_t>(pointer)).emit(cil::Op::conv_i);
    return *this;
}

StubBuilder& StubBuilder::load_arguments(uint32_t first) {
    const types::Signature& signature = method->signature();
    auto count = static_cast<int64_t>(signature.parameters.size()) + (signature.has_this ? 1 : 0);
    for (int64_t i = first; i < count; ++i) emit(cil::Op::ldarg, i);
    return *this;
}

StubBuilder& StubBuilder::call_native(const Native& native, const types::Signature& signature) {
    return emit(cil::Op::call, make_native_method(thread.runtime, loader().known(Known::object), signature, native));
}

uint32_t StubBuilder::add_local(Type* type, bool pinned) {
    locals_.push_back({type, pinned});
    depend_on(method, type);
    return static_cast<uint32_t>(locals_.size() - 1);
}

const importer::StubBody* StubBuilder::build() {
    cil::Code code = finish(cil::BranchForms::shortest);
    types::Owner& memory = owner_of(method);
    return memory.keep(importer::StubBody{
        memory.copy<uint8_t>(code.bytes), memory.copy<metadata::ExceptionClause>(code.clauses),
        memory.copy<types::Local>(locals_), memory.copy<const void*>(entities_), is_dynamic(method)});
}

Method* make_stub(Runtime& runtime, Type* owner, std::string_view name, const types::Signature& signature,
                  StubGenerator generate, void* target) {
    return runtime.loader().synthesize(owner, name, signature, runtime.stub_generators().kind_of(generate), target);
}

Method* make_stub_in(types::Owner& memory, Runtime& runtime, Type* owner, std::string_view name,
                     const types::Signature& signature, StubGenerator generate, void* target) {
    const uint32_t kind = stub_kind::dynamic | runtime.stub_generators().kind_of(generate);
    return runtime.loader().synthesize_in(memory, owner, name, signature, kind, target);
}

Method* make_native_method(Runtime& runtime, Type* owner, const types::Signature& signature, const Native& native) {
    return runtime.loader().synthesize(owner, "native", signature, stub_kind::native, const_cast<Native*>(&native));
}

void* stub_target(Method* stub) { return stub->target<void>(); }

const importer::StubBody* generate_stub(Thread& thread, Method* stub) {
    StubBuilder builder(thread, stub);
    thread.runtime.stub_generators().of_kind(stub->stub_kind())(builder);
    return builder.build();
}

template class Service<StubGenerators>;

}  // namespace kiln::vm
