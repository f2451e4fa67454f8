#include "types/method.hpp"

#include "metadata/signature.hpp"
#include "types/names.hpp"
#include "types/type_factory.hpp"

namespace kiln::types {

/// Makes and interns `Method`s.
class MemberFactory {
public:
    static Method* define(Type* owner, Token token) {
        Owner& memory = owner_of(owner);
        auto matches = [&](Method* m) { return m->owner_ == owner && m->token_ == token && m->definition_ == m; };
        return memory.intern(memory.methods, hash_of_member(owner, token), matches, [&](Arena& arena) {
            const Image& image = image_of(owner);
            auto row = image.method_def(token);
            Method* method = allocate(memory, arena, owner, row.name(), row.flags());
            method->token_ = token;
            method->impl_flags_ = static_cast<uint16_t>(row.impl_flags());
            check_generic_count(image.reader(row.signature()), row.name());
            metadata::MethodSignatureHeader header = image.reader(row.signature()).method_header();
            if (header.has_this == method->is_static() || header.explicit_this) {
                image.fail(fmt::format("the signature of the method '{}' contradicts its flags", row.name()));
            }
            method->generic_count_ = static_cast<uint16_t>(header.generic_count);
            return method;
        });
    }

    static Method* instantiate(Method* definition, TypeList arguments) {
        Owner& memory = join(owner_of(definition), arguments);
        auto matches = [&](Method* m) {
            return m->definition_ == definition && m != definition && same_types(m->arguments(), arguments);
        };
        return memory.intern(memory.methods, hash_of(arguments, hash_of(definition)), matches, [&](Arena& arena) {
            Method* method = allocate(memory, arena, definition->owner_, definition->name_, definition->flags_);
            method->token_ = definition->token_;
            method->impl_flags_ = definition->impl_flags_;
            method->generic_count_ = definition->generic_count_;
            method->definition_ = definition;
            method->arguments_.store(arena.copy(arguments).data(), std::memory_order_relaxed);
            return method;
        });
    }

    static Method* synthesize(Type* owner, std::string_view name, const Signature* signature, MethodKind kind,
                              uint32_t stub_kind, void* target) {
        Owner& memory = join(join(owner_of(owner), owner_of(*signature)), owner->loader().owners().at(target));
        return synthesize(memory, owner, name, signature, kind, stub_kind, target);
    }

    static Method* synthesize(Owner& memory, Type* owner, std::string_view name, const Signature* signature,
                              MethodKind kind, uint32_t stub_kind, void* target) {
        auto matches = [&](Method* m) {
            return m->kind_ == kind && m->owner_ == owner && m->stub_kind_ == stub_kind && m->target_ == target &&
                   &m->signature() == signature;
        };
        uint64_t hash =
            hash_of(owner, hash_of(signature, hash_of(target, stub_kind << 8 | static_cast<uint8_t>(kind))));
        return memory.intern(memory.methods, hash, matches, [&](Arena& arena) {
            uint32_t flags = metadata::access::public_ | (signature->has_this ? 0 : metadata::method_flags::static_);
            if (kind == MethodKind::array_constructor) flags |= metadata::method_flags::rt_special_name;
            Method* method = allocate(memory, arena, owner, arena.copy(name), flags);
            method->kind_ = kind;
            method->stub_kind_ = stub_kind;
            method->target_ = target;
            method->signature_.store(signature, std::memory_order_relaxed);
            return method;
        });
    }

private:
    static void check_generic_count(BlobReader signature, std::string_view name) {
        if (read_member_header(signature).generic_count > UINT16_MAX) {
            fail<TypeLoadError>("The method '{}' has more than 65,535 generic parameters.", name);
        }
    }

    static Method* allocate(Owner& memory, Arena& arena, Type* owner, std::string_view name, uint32_t flags) {
        Loader& loader = owner->loader();
        auto* method = new (arena.allocate(sizeof(Method))) Method;
        method->entry.store(loader.options().initial_entry, std::memory_order_relaxed);
        method->callable_kind = CallableKind::method;
        method->owner_ = owner;
        method->memory_ = &memory;
        method->name_ = name;
        method->flags_ = static_cast<uint16_t>(flags);
        return method;
    }
};

bool has_array_constructor(Type* array, uint32_t parameter_count) {
    if (!array->is_vector()) return parameter_count == array->rank() || parameter_count == 2 * array->rank();
    uint32_t levels = 0;
    for (Type* type = array; type->is_vector(); type = type->element()) ++levels;
    return parameter_count >= 1 && parameter_count <= levels;
}

Method* Type::method(Token declared) { return MemberFactory::define(this, declared); }

Method* Loader::instantiate(Method* definition, TypeList arguments) {
    if (!definition->is_generic_definition() || definition->generic_count() != arguments.size()) {
        fail<MissingMethodError>("The method '{}' does not take {} generic arguments.", qualified_name(definition),
                                 arguments.size());
    }
    for (Type* argument : arguments) check_generic_argument(argument);
    if (arguments[0]->is_generic_parameter() && same_types(arguments, definition->arguments())) return definition;
    return MemberFactory::instantiate(definition, arguments);
}

Method* Loader::array_method(Type* array, MethodKind kind, uint32_t parameter_count) {
    bool is_constructor = kind == MethodKind::array_constructor;
    if (is_constructor && !has_array_constructor(array, parameter_count)) {
        fail<MissingMethodError>("'{}' has no constructor with {} parameters.", full_name(array), parameter_count);
    }
    std::vector<Type*> parameters(is_constructor ? parameter_count : array->rank(), known(Known::i32));
    Signature signature{.result = known(Known::void_), .has_this = true};
    std::string_view name = ".ctor";
    if (kind == MethodKind::array_get) {
        name = "Get";
        signature.result = array->element();
    } else if (kind == MethodKind::array_address) {
        name = "Address";
        signature.result = byref_to(array->element());
    } else if (kind == MethodKind::array_set) {
        name = "Set";
        parameters.push_back(array->element());
    }
    signature.parameters = parameters;
    return MemberFactory::synthesize(array, name, intern(signature), kind, 0, nullptr);
}

Method* Loader::unboxing_entry(Method* method) {
    return MemberFactory::synthesize(method->owner(), method->name(), &method->signature(), MethodKind::unboxing_entry,
                                     0, method);
}

Method* Loader::synthesize(Type* owner, std::string_view name, const Signature& signature, uint32_t stub_kind,
                           void* target) {
    return MemberFactory::synthesize(owner, name, intern(signature), MethodKind::stub, stub_kind, target);
}

Method* Loader::synthesize_in(Owner& memory, Type* owner, std::string_view name, const Signature& signature,
                              uint32_t stub_kind, void* target) {
    return MemberFactory::synthesize(memory, owner, name, intern(signature), MethodKind::stub, stub_kind, target);
}

bool Method::has_attribute(std::string_view name_space, std::string_view name) const {
    return attribute(name_space, name).has_value();
}

std::optional<metadata::Bytes> Method::attribute(std::string_view name_space, std::string_view name) const {
    Token found = token_ ? image_of(owner_).find_attribute(token_, name_space, name) : Token();
    if (!found) return std::nullopt;
    return image_of(owner_).custom_attribute(found).value();
}

bool Method::is_open() {
    if (owner_->is_open() || is_generic_definition()) return true;
    TypeList own = arguments();
    return std::any_of(own.begin(), own.end(), [](Type* type) { return type->is_open(); });
}

TypeList Method::arguments() {
    if (!is_generic()) return {};
    if (Type* const* known = arguments_.load(std::memory_order_acquire)) return {known, generic_count_};
    TypeList parameters = TypeFactory::parameters_of(*assembly(), token_);
    if (parameters.size() != generic_count_) {
        image_of(owner_).fail(fmt::format("the generic parameters of the method '{}' contradict its signature", name_));
    }
    return {publish(arguments_, parameters.data()), generic_count_};
}

const Signature& Method::load_signature() {
    const Image& image = image_of(owner_);
    BlobReader reader = image.reader(image.method_def(token_).signature());
    return *publish(signature_, assembly()->read_signature(reader, context()));
}

Type* Method::this_type() {
    if (is_static()) return nullptr;
    if (kind_ == MethodKind::unboxing_entry) return loader().known(Known::object);
    return owner_->is_value_type() ? loader().byref_to(owner_) : owner_;
}

bool Method::has_body() const { return token_ && image_of(owner_).has_body(token_); }

metadata::MethodBody Method::body() const { return image_of(owner_).method_body(token_); }

template <class Allocate>
std::span<const Local> Method::read_locals(Token signature, const Allocate& allocate) {
    const Image& image = image_of(owner_);
    BlobReader reader = image.reader(image.stand_alone_sig(signature).signature());
    if (!is_locals_signature(reader)) reader.fail("a method's locals have another kind of signature");
    uint32_t count = read_locals_header(reader);
    std::span<Local> list(static_cast<Local*>(allocate(count * sizeof(Local))), count);
    GenericContext own = context();
    for (Local& local : list) {
        local.pinned = peek_pinned(reader);
        local.type = assembly()->read_type(reader, own);
        if (local.type->is_void()) reader.fail("a local is of type void");
    }
    return list;
}

std::span<const Local> Method::locals() {
    if (const auto* known = locals_.load(std::memory_order_acquire)) return *known;
    Token token = has_body() ? body().locals : Token();
    if (!token) return {};
    return *publish(locals_, memory_->keep(read_locals(token, [&](size_t size) { return memory_->allocate(size); })));
}

std::span<const Local> Method::locals_of(const metadata::MethodBody& version, Arena& arena) {
    if (!version.locals) return {};
    return read_locals(version.locals, [&](size_t size) { return arena.allocate(size); });
}

PInvokeImport Method::pinvoke_import() const {
    const Image& image = image_of(owner_);
    Token token = image.impl_map_of(token_);
    if (!token) image.fail(fmt::format("the P/Invoke method '{}' names no library", name_));
    auto row = image.impl_map(token);
    std::string_view entry_point = row.import_name();
    return {image.module_ref(row.import_scope()).name(), entry_point.empty() ? name_ : entry_point, row.flags()};
}

}  // namespace kiln::types
