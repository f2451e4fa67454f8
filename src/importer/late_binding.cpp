#include "importer/late_binding.hpp"

#include <algorithm>
#include <vector>

#include "metadata/signature.hpp"
#include "types/held_types.hpp"
#include "types/missing_assembly.hpp"

namespace kiln::importer {

namespace {

using metadata::BlobReader;
using metadata::ElementType;
using metadata::Table;

/// Gives null instead of loading an assembly.
template <class Load>
auto if_loaded(Environment& environment, const Load& load) -> decltype(load()) {
    try {
        const Speculation speculation(environment);
        return load();
    } catch (const types::MissingAssembly&) {
        return nullptr;
    }
}

/// The types that an instruction takes from the stack, apart from its object, and the one that it leaves.
struct Operands {
    bool takes_object = false;
    std::vector<Type*> parameters;
    Type* result = nullptr;
};

/// Reads the signatures of one method's tokens without loading an assembly. A type is null if it has no stand-in.
class HeldReader {
public:
    HeldReader(Environment& environment, Method* source)
        : environment_(environment), assembly_(*source->assembly()), context_(source->context()) {}

    Type* read(BlobReader& reader) const { return read(reader, context_); }

    Operands of_member(cil::Token member) {
        const metadata::Image& image = assembly_.image();
        if (member.table() == Table::method_spec) {
            BlobReader reader = image.reader(image.method_spec(member).instantiation());
            read_arguments(reader, read_list_header(reader), method_arguments_);
            member = image.method_spec(member).method();
        }
        if (member.table() == Table::method_def) return of_signature(image.method_def(member).signature());
        if (member.table() == Table::field) return of_signature(image.field(member).signature());
        if (const cil::Token parent = image.member_ref(member).parent(); parent.table() == Table::type_spec) {
            BlobReader reader = image.reader(image.type_spec(parent).signature());
            if (reader.element() == ElementType::generic_inst) {
                read_generic_type(reader);
                read_arguments(reader, reader.count(), type_arguments_);
            }
        }
        return of_signature(image.member_ref(member).signature());
    }

private:
    Type* load(BlobReader reader, const types::GenericContext& context) const {
        return if_loaded(environment_, [&] { return assembly_.read_type(reader, context); });
    }

    Type* read(BlobReader& reader, const types::GenericContext& context) const {
        const BlobReader start = reader;
        reader.skip_type();
        Type* held = types::stand_in(assembly_.loader(), start);
        return held != nullptr ? held : load(start, context);
    }

    /// Of a member's signature, whose generic parameters are those of the member and its type.
    Type* read_in_member(BlobReader& reader) const {
        BlobReader start = reader;
        start.skip_modifiers();
        const bool is_generic_struct =
            start.peek_element() == ElementType::generic_inst && peek_type_kind(start) == ElementType::value_type;
        if (is_generic_struct && !has_exact_arguments_) {
            reader.skip_type();
            return nullptr;
        }
        return read(reader, {type_arguments_, method_arguments_});
    }

    void read_arguments(BlobReader& reader, uint32_t count, std::vector<Type*>& arguments) {
        while (arguments.size() < count) {
            Type* exact = load(reader, context_);
            Type* held = read(reader);
            has_exact_arguments_ &= exact != nullptr;
            has_all_arguments_ &= held != nullptr;
            arguments.push_back(exact != nullptr ? exact : held);
        }
    }

    template <class Blob>
    Operands of_signature(Blob blob) const {
        if (!has_all_arguments_) return {};
        BlobReader reader = assembly_.image().reader(blob);
        if (is_field_signature(reader)) {
            reader = at_field_type(reader);
            return {.result = read_in_member(reader)};
        }
        const metadata::MethodSignatureHeader header = reader.method_header();
        if (static_cast<types::Convention>(header.kind) != types::Convention::managed) return {};
        Operands operands{.takes_object = header.has_this, .result = read_in_member(reader)};
        while (operands.parameters.size() < header.parameter_count)
            operands.parameters.push_back(read_in_member(reader));
        return operands;
    }

    Environment& environment_;
    types::Assembly& assembly_;
    types::GenericContext context_;
    std::vector<Type*> type_arguments_;
    std::vector<Type*> method_arguments_;
    bool has_exact_arguments_ = true;
    bool has_all_arguments_ = true;
};

bool names_type(cil::Token token) { return token.table() == Table::type_ref || token.table() == Table::type_spec; }

/// Loads what the instruction names, if it is of a kind that can be bound late. Never returns null.
const void* bind(Method* source, const cil::Instruction& instruction) {
    using enum cil::Op;
    types::Assembly& assembly = *source->assembly();
    switch (instruction.general) {
    case call:
    case callvirt:
    case newobj:
    case ldftn:
    case ldvirtftn: return &assembly.resolve_method(instruction.token(), source->context())->signature();
    case ldsfld:
    case ldsflda:
    case stsfld: return assembly.resolve_field(instruction.token(), source->context());
    case castclass:
    case isinst:
    case newarr:
    case ldtoken:
        if (names_type(instruction.token())) return assembly.resolve_type(instruction.token(), source->context());
        [[fallthrough]];
    default: return source;
    }
}

Operands operands_of(Environment& environment, Method* source, const cil::Instruction& instruction) {
    using enum cil::Op;
    const auto known = [&](Known type) { return environment.loader().known(type); };
    switch (instruction.general) {
    case castclass:
    case isinst: return {.takes_object = true, .result = known(Known::object)};
    case newarr: return {.parameters = {known(Known::native_int)}, .result = known(Known::object)};
    case ldtoken: return {.result = known(Known::runtime_type_handle)};
    case ldftn: return {.result = known(Known::native_int)};
    case ldvirtftn: return {.takes_object = true, .result = known(Known::native_int)};
    case ldsflda: return {.result = environment.loader().byref_to(known(Known::u8))};
    default: break;
    }
    Operands member = HeldReader(environment, source).of_member(instruction.token());
    if (member.result == nullptr) return {};
    if (instruction.general == stsfld) return {.parameters = {member.result}, .result = known(Known::void_)};
    if (instruction.general == newobj) return {.parameters = member.parameters, .result = known(Known::object)};
    return member;
}

}  // namespace

Method* LateBinding::source_of(Environment& environment, Method* method) {
    if (method->assembly()->is_corelib() || !method->assembly()->image().pe().is_ready_to_run()) return nullptr;
    const Implementation* found = environment.implementation(method, false);
    if (found == nullptr || found->kind != Implementation::Kind::cil) return nullptr;
    return static_cast<Method*>(const_cast<void*>(found->source));
}

const types::Signature& LateBinding::signature() const {
    const types::Signature* loaded = if_loaded(environment_, [&] { return &source_->signature(); });
    return loaded != nullptr ? *loaded : types::held_signature(source_, true);
}

std::span<const types::Local> LateBinding::locals(Arena& arena) const {
    const auto load_all = [&] { return source_->locals().data(); };
    if (!source_->body().locals || if_loaded(environment_, load_all) != nullptr) return source_->locals();
    const metadata::Image& image = source_->assembly()->image();
    BlobReader reader = image.reader(image.stand_alone_sig(source_->body().locals).signature());
    const std::span<types::Local> list = arena.array<types::Local>(read_locals_header(reader));
    const HeldReader held(environment_, source_);
    for (types::Local& local : list) {
        local.pinned = peek_pinned(reader);
        if (local.pinned) {
            reader.skip_modifiers();
            reader.element();
        }
        BlobReader start = reader;
        local.type = held.read(reader);
        if (local.type == nullptr) local.type = source_->assembly()->read_type(start, source_->context());
    }
    return list;
}

Type* LateBinding::type_of(Field* field) const {
    Type* loaded = if_loaded(environment_, [&] { return field->type(); });
    return loaded != nullptr ? loaded : types::held_type(field);
}

Method* LateBinding::stub_for(const cil::Instruction& instruction, std::span<const Item> stack) const {
    if (if_loaded(environment_, [&] { return bind(source_, instruction); }) != nullptr) return nullptr;
    Operands operands = operands_of(environment_, source_, instruction);
    std::vector<Type*>& parameters = operands.parameters;
    if (operands.result == nullptr || std::ranges::count(parameters, nullptr) != 0) return nullptr;
    if (operands.takes_object) {
        if (stack.size() <= parameters.size()) return nullptr;
        types::Loader& loader = environment_.loader();
        const bool is_reference = stack[stack.size() - parameters.size() - 1].kind == Kind::object;
        parameters.insert(parameters.begin(),
                          is_reference ? loader.known(Known::object) : loader.byref_to(loader.known(Known::u8)));
    }
    return environment_.late_bound(source_, instruction, {.result = operands.result, .parameters = parameters});
}

}  // namespace kiln::importer
