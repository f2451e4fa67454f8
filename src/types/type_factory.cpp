#include "types/type_factory.hpp"

#include <unordered_map>

#include "metadata/signature.hpp"
#include "types/names.hpp"
#include "types/object.hpp"
#include "types/slots.hpp"

namespace kiln::types {
namespace {

struct Primitive {
    ElementType kind;
    Known type;
};

constexpr Primitive primitives[] = {
    {ElementType::void_, Known::void_}, {ElementType::boolean, Known::boolean}, {ElementType::char_, Known::char_},
    {ElementType::i1, Known::i8},       {ElementType::u1, Known::u8},           {ElementType::i2, Known::i16},
    {ElementType::u2, Known::u16},      {ElementType::i4, Known::i32},          {ElementType::u4, Known::u32},
    {ElementType::i8, Known::i64},      {ElementType::u8, Known::u64},          {ElementType::r4, Known::f32},
    {ElementType::r8, Known::f64},      {ElementType::i, Known::native_int},    {ElementType::u, Known::native_uint},
};

bool any_open(TypeList types) {
    return std::any_of(types.begin(), types.end(), [](Type* type) { return type->is_open(); });
}

Type* underlying_type_of_enum(const Type& type) {
    const Image& image = image_of(&type);
    for (Token token : type.field_tokens()) {
        if ((image.field(token).flags() & metadata::field_flags::static_) != 0) continue;
        BlobReader reader = at_field_type(image.reader(image.field(token).signature()));
        Type* underlying = type.loader().primitive(peek_type_kind(reader));
        if (underlying != nullptr && underlying->is_primitive()) return underlying;
        break;
    }
    fail<TypeLoadError>("The enum '{}' has no underlying primitive type.", type.name());
}

bool has_variant_parameter(const Image& image, metadata::TokenRange parameters) {
    for (Token parameter : parameters) {
        if ((image.generic_param(parameter).flags() & metadata::generic_param_flags::variance_mask) != 0) return true;
    }
    return false;
}

/// Checks that the chain of enclosing types ends, since code that walks it assumes so.
void check_enclosing_types(const Image& image, Token type_def) {
    unsigned depth = 0;
    for (Token outer = type_def; (outer = image.enclosing_type_of(outer));) {
        if (++depth <= Type::max_nesting) continue;
        fail<TypeLoadError>("'{}' is nested in itself, or in more than {} types.", image.type_def(type_def).name(),
                            Type::max_nesting);
    }
}

/// Substitutes generic arguments for parameters. Each shared part of a type is visited once, to avoid exponential time.
class Substitution {
public:
    explicit Substitution(const GenericContext& context) : context_(context) {}

    Type* apply(Type* type) {
        if (!type->is_open()) return type;
        if (type->is_generic_parameter()) {
            TypeList given = type->kind() == ElementType::var ? context_.type_arguments : context_.method_arguments;
            return type->parameter_position() < given.size() ? given[type->parameter_position()] : type;
        }
        Type*& result = done_[type];
        if (result == nullptr) result = rebuild(type);
        return result;
    }

private:
    Type* rebuild(Type* type) {
        if (!type->is_defined() && !type->is_function_pointer()) {
            return TypeFactory::compose(type->kind(), apply(type->element()), type->rank());
        }
        TypeList parts = type->is_defined() ? type->arguments() : type->function_signature()->parameters;
        TypeBuffer replaced(parts.size());
        for (size_t i = 0; i < parts.size(); ++i) replaced[i] = apply(parts[i]);
        if (type->is_defined()) return TypeFactory::instantiate(type->definition(), replaced.list());
        Signature signature = *type->function_signature();
        signature.result = apply(signature.result);
        signature.parameters = replaced.list();
        return type->loader().function_pointer(signature);
    }

    const GenericContext& context_;
    std::unordered_map<Type*, Type*> done_;
};

}  // namespace

void check_generic_argument(Type* argument) {
    if (argument->is_void() || (argument->is_type_desc() && !argument->is_generic_parameter())) {
        fail<TypeLoadError>("The type '{}' may not be used as a type argument.", full_name(argument));
    }
}

Type* TypeFactory::allocate(Owner& owner, Arena& arena, Assembly& assembly, ElementType kind, ElementType storage,
                            uint32_t slot_count) {
    static_assert(offsetof(Type, shape_) == object_shape_offset);
    static_assert(offsetof(Type, lookup_) == Type::lookup_table_offset);
    LoaderState& state = assembly.loader().state();
    auto* type = new (arena.allocate(sizeof(Type) + slot_count * sizeof(void*))) Type;
    type->table_.assembly = &assembly;
    type->table_.owner = &owner;
    type->lookup_.store(&state.empty_lookup_table, std::memory_order_relaxed);
    type->kind_ = kind;
    type->storage_ = storage;
    type->slot_count_ = static_cast<uint16_t>(slot_count);
    return type;
}

uint16_t TypeFactory::nesting_around(TypeList parts) {
    uint16_t deepest = 0;
    for (Type* part : parts) {
        if (part->nesting_ >= Type::max_nesting) {
            fail<TypeLoadError>(
                "Types nest more than {} deep around '{}'; a generic type or method expands without end.",
                Type::max_nesting, part->name());
        }
        deepest = std::max(deepest, part->nesting_);
    }
    return deepest + 1;
}

// The arguments of a generic parent are left for later, since they may mention the type that is being defined.
Type* TypeFactory::parent_definition(Assembly& assembly, Token type_def, unsigned depth) {
    const Image& image = assembly.image();
    Token base = image.type_def(type_def).extends();
    if (!base) return nullptr;
    std::string_view name = image.type_def(type_def).name();
    if (base.table() == Table::type_spec) {
        BlobReader reader = image.reader(image.type_spec(base).signature());
        bool is_class =
            read_type_head(reader).kind == ElementType::generic_inst && reader.peek_element() == ElementType::class_;
        if (!is_class) fail<TypeLoadError>("The base type of '{}' is not a class.", name);
        base = read_generic_type(reader).token;
    }
    Type* parent = depth < Type::max_depth ? assembly.resolve_type(base, {}, depth + 1) : nullptr;
    if (parent == nullptr || parent->ancestry_ >= Type::max_depth) {
        fail<TypeLoadError>("'{}' derives from itself, or has more than {} base types.", name, Type::max_depth);
    }
    if (!parent->is_defined() || parent->is_interface() || parent->is_sealed() || parent->is_value_type()) {
        fail<TypeLoadError>("'{}' cannot derive from '{}', which is sealed or not a class.", name, full_name(parent));
    }
    return parent;
}

void TypeFactory::classify(Type& type, const Type* parent) {
    if ((type.flags_ & metadata::type_flags::interface) != 0) {
        type.traits_ |= Type::interface_trait;
    } else if (parent == nullptr) {
        if (!type.is(Known::object) && type.token_.row() != 1) {
            fail<TypeLoadError>("The class '{}' has no base type.", type.name_);
        }
    } else if (parent->is(Known::multicast_delegate)) {
        type.traits_ |= Type::delegate_trait;
    } else if (parent->is(Known::enum_)) {
        type.traits_ |= Type::value_type_trait | Type::enum_trait;
        type.kind_ = ElementType::value_type;
        type.element_ = underlying_type_of_enum(type);
        type.storage_ = type.element_->storage_;
    } else if (parent->is(Known::value_type) && !type.is(Known::enum_)) {
        type.traits_ |= Type::value_type_trait;
        type.kind_ = ElementType::value_type;
        for (const Primitive& primitive : primitives) {
            if (type.is(primitive.type)) type.kind_ = primitive.kind;
        }
        type.storage_ = type.kind_;
    }
}

Type* TypeFactory::define(Assembly& assembly, Token type_def, unsigned depth) {
    const Image& image = assembly.image();
    auto row = image.type_def(type_def);
    if ((row.flags() & metadata::type_flags::visibility_mask) > metadata::type_flags::public_) {
        check_enclosing_types(image, type_def);
    }
    bool is_interface = (row.flags() & metadata::type_flags::interface) != 0;
    Type* parent = is_interface ? nullptr : parent_definition(assembly, type_def, depth);
    uint32_t slot_count = (parent != nullptr ? parent->slot_count_ : 0) + count_new_slots(image, type_def);
    metadata::TokenRange parameters = image.generic_params_of(type_def);
    if (slot_count > UINT16_MAX || parameters.size() > UINT16_MAX) {
        fail<TypeLoadError>("'{}' has more than 65,535 virtual methods or generic parameters.", row.name());
    }

    return make_unchecked([&] {
        Owner& owner = owner_of(&assembly);
        Type* type = owner.with_arena([&](Arena& arena) {
            return allocate(owner, arena, assembly, ElementType::class_, ElementType::object, slot_count);
        });
        type->token_ = type_def;
        type->flags_ = row.flags();
        type->name_ = row.name();
        type->count_ = static_cast<uint16_t>(parameters.size());
        type->ancestry_ = parent != nullptr ? parent->ancestry_ + 1 : 0;
        if (parent != nullptr && !parent->is_generic()) type->parent_.store(parent, std::memory_order_relaxed);
        if (assembly.is_corelib()) type->known_ = known_type_named({row.name_space(), type->name_});
        if (!parameters.empty()) type->traits_ |= Type::open_trait;
        if (has_variant_parameter(image, parameters)) type->traits_ |= Type::variance_trait;
        classify(*type, parent);
        return type;
    });
}

Type* TypeFactory::instantiate(Type* definition, TypeList arguments) {
    Owner& owner = join(owner_of(definition), arguments);
    uint64_t hash = hash_of(arguments, hash_of(definition));
    auto matches = [&](Type* type) {
        return type->definition_ == definition && same_types(type->arguments(), arguments);
    };
    if (Type* found = owner.types.find(hash, matches)) return found;

    if (!definition->is_generic_definition() || definition->count_ != arguments.size()) {
        fail<TypeLoadError>("'{}' does not take {} generic arguments.", full_name(definition), arguments.size());
    }
    for (Type* argument : arguments) check_generic_argument(argument);
    bool is_open = any_open(arguments);
    if (is_open && same_types(arguments, definition->arguments())) return definition;
    uint16_t nesting = nesting_around(arguments);
    return owner.intern(owner.types, hash, matches, [&](Arena& arena) {
        Type* type = allocate(owner, arena, *definition->assembly(), definition->kind_, definition->storage_,
                              definition->slot_count_);
        type->definition_ = definition;
        type->element_ = definition->element_;
        type->name_ = definition->name_;
        type->token_ = definition->token_;
        type->flags_ = definition->flags_;
        type->count_ = definition->count_;
        type->known_ = definition->known_;
        type->traits_ = is_open ? definition->traits_ : definition->traits_ & ~Type::open_trait;
        type->nesting_ = nesting;
        type->ancestry_ = definition->ancestry_;
        type->arguments_.store(arena.copy(arguments).data(), std::memory_order_relaxed);
        return type;
    });
}

Type* TypeFactory::compose(ElementType kind, Type* element, uint32_t rank) {
    Loader& loader = element->loader();
    bool is_array = rank != 0;
    if (element->is_byref() || (element->is_void() && is_array)) {
        fail<TypeLoadError>("Could not make {} '{}'.", is_array ? "an array of" : "a pointer or reference to",
                            full_name(element));
    }
    Type* parent = is_array ? loader.known(Known::array) : nullptr;
    ElementType storage = is_array ? ElementType::object : kind == ElementType::ptr ? ElementType::u : kind;
    uint16_t nesting = nesting_around({&element, 1});
    auto matches = [&](Type* type) { return type->kind_ == kind && type->element_ == element && type->count_ == rank; };
    uint64_t hash = hash_of(element, rank << 8 | static_cast<uint8_t>(kind));
    Owner& owner = owner_of(element);
    return owner.intern(owner.types, hash, matches, [&](Arena& arena) {
        Type* type = allocate(owner, arena, *element->assembly(), kind, storage, is_array ? parent->slot_count_ : 0);
        type->element_ = element;
        type->count_ = static_cast<uint16_t>(rank);
        type->traits_ = element->traits_ & Type::open_trait;
        type->nesting_ = nesting;
        type->parent_.store(parent, std::memory_order_relaxed);
        return type;
    });
}

Type* TypeFactory::vector_of(Type* element) {
    Type* cached = element->vector_.load(std::memory_order_acquire);
    return cached != nullptr ? cached : publish(element->vector_, compose(ElementType::sz_array, element, 1));
}

Type* TypeFactory::byref_to(Type* element) {
    Type* cached = element->byref_.load(std::memory_order_acquire);
    return cached != nullptr ? cached : publish(element->byref_, compose(ElementType::byref, element, 0));
}

Type* TypeFactory::function_pointer(Loader& loader, const Signature* signature) {
    uint16_t nesting = std::max(nesting_around(signature->parameters), nesting_around({&signature->result, 1}));
    auto matches = [&](Type* type) { return type->signature_ == signature; };
    Owner& owner = owner_of(*signature);
    return owner.intern(owner.types, hash_of(signature), matches, [&](Arena& arena) {
        Type* type = allocate(owner, arena, *loader.corelib(), ElementType::fn_ptr, ElementType::u, 0);
        type->signature_ = signature;
        type->nesting_ = nesting;
        if (signature->result->is_open() || any_open(signature->parameters)) type->traits_ = Type::open_trait;
        return type;
    });
}

Type* TypeFactory::statics_holder(Type* type, const StaticBlock& block) {
    Type* object = type->loader().known(Known::object)->complete();
    std::vector<uint32_t> references(block.references.begin(), block.references.end());
    for (uint32_t& offset : references) offset += Object::data_offset;
    Owner& owner = owner_of(type);
    return owner.with_arena([&](Arena& arena) {
        Type* holder = allocate(owner, arena, *object->assembly(), ElementType::class_, ElementType::object, 0);
        holder->token_ = object->token_;
        holder->name_ = object->name_;
        holder->element_ = type;
        // The spare byte keeps a pointer past the last field inside the object.
        holder->shape_ = ObjectShape::instance(Object::data_offset + block.size + 1, references, arena);
        holder->shape_.collectible = owner.is_collectible();
        holder->complete_.store(true, std::memory_order_release);
        return holder;
    });
}

TypeList TypeFactory::parameters_of(Assembly& assembly, Token owner) {
    Owner& memory = owner_of(&assembly);
    metadata::TokenRange tokens = assembly.image().generic_params_of(owner);
    ElementType kind = owner.table() == Table::type_def ? ElementType::var : ElementType::mvar;
    TypeBuffer parameters(tokens.size());
    for (Token token : tokens) {
        auto row = assembly.image().generic_param(token);
        auto matches = [&](Type* type) { return type->token_ == token && type->assembly() == &assembly; };
        parameters[tokens.index_of(token)] =
            memory.intern(memory.types, hash_of(&assembly, token.value), matches, [&](Arena& arena) {
                Type* type = allocate(memory, arena, assembly, kind, ElementType::object, 0);
                type->token_ = token;
                type->name_ = row.name();
                type->flags_ = row.flags();
                type->count_ = static_cast<uint16_t>(tokens.index_of(token));
                type->traits_ = Type::open_trait;
                return type;
            });
    }
    return memory.copy(parameters.list());
}

Type* Loader::primitive(ElementType kind) {
    if (kind == ElementType::string) return known(Known::string);
    if (kind == ElementType::object) return known(Known::object);
    if (kind == ElementType::typed_byref) return known(Known::typed_reference);
    for (const Primitive& primitive : primitives) {
        if (primitive.kind == kind) return known(primitive.type);
    }
    return nullptr;
}

Type* Loader::vector_of(Type* element) { return TypeFactory::vector_of(element); }
Type* Loader::pointer_to(Type* element) { return TypeFactory::compose(ElementType::ptr, element, 0); }
Type* Loader::byref_to(Type* element) { return TypeFactory::byref_to(element); }
Type* Loader::instantiate(Type* definition, TypeList arguments) {
    return TypeFactory::instantiate(definition, arguments);
}

Type* Loader::statics_holder(Type* type, const StaticBlock& block) { return TypeFactory::statics_holder(type, block); }

Type* Loader::array_of(Type* element, uint32_t rank) {
    if (rank == 0 || rank > Type::max_rank) {
        fail<TypeLoadError>("An array has 1 to {} dimensions, not {}.", Type::max_rank, rank);
    }
    return TypeFactory::compose(ElementType::array, element, rank);
}

// Function pointer types distinguish managed from unmanaged, but not one native calling convention from another.
Type* Loader::function_pointer(const Signature& signature) {
    Signature plain = signature;
    if (plain.is_unmanaged()) plain.convention = Convention::unmanaged;
    plain.suppress_gc_transition = false;
    return TypeFactory::function_pointer(*this, intern(plain));
}

const Signature* Loader::intern(const Signature& signature) {
    auto traits = [](const Signature& s) {
        return uint64_t{static_cast<uint8_t>(s.convention)} << 3 | s.has_this << 2 | s.explicit_this << 1 |
               s.suppress_gc_transition;
    };
    auto matches = [&](const Signature* other) {
        return other->result == signature.result && traits(*other) == traits(signature) &&
               same_types(other->parameters, signature.parameters);
    };
    uint64_t hash = hash_of(signature.parameters, hash_of(signature.result, traits(signature)));
    Owner& owner = owner_of(signature);
    return owner.intern(owner.signatures, hash, matches, [&](Arena& arena) {
        auto* stored = arena.make<Signature>(signature);
        stored->parameters = arena.copy(signature.parameters);
        return stored;
    });
}

Type* Loader::substitute(Type* type, const GenericContext& context) { return Substitution(context).apply(type); }

}  // namespace kiln::types
