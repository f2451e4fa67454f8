// Type completion: fills in what allocation needs, and the `MethodTable` that CoreLib reads.

#include <unordered_set>

#include "types/corelib_names.hpp"
#include "types/names.hpp"
#include "types/object.hpp"
#include "types/overrides.hpp"
#include "types/validation.hpp"

namespace kiln::types {
namespace {

using Finalizer = ObjectShape::Finalizer;

constexpr uint32_t header_size = 8;
constexpr uint32_t smallest_base_size = 24;

/// What completion computes before it takes the loader's lock.
struct Description {
    uint32_t flags = 0;
    uint32_t base_size = 0;
    uint32_t instance_size = 0;  ///< for an array, the offset of its elements
    std::vector<uint32_t> references;
    Finalizer finalizer = Finalizer::none;
};

bool overrides(Type* type, std::string_view name) {
    const Image& image = image_of(type);
    for (Token token : type->method_tokens()) {
        auto row = image.method_def(token);
        if (can_override_by_name(row.flags()) && row.has_name(name)) return true;
    }
    return false;
}

Finalizer finalizer_of(Type* type) {
    if (type->is_value_type() || type->parent() == nullptr) return Finalizer::none;
    if (type->is_corelib("System.Runtime.ConstrainedExecution", "CriticalFinalizerObject")) return Finalizer::critical;
    Finalizer inherited = type->parent()->shape().finalizer;
    return inherited == Finalizer::none && overrides(type, "Finalize") ? Finalizer::normal : inherited;
}

uint32_t category_of(Type* type) {
    if (type->is_interface()) return MethodTable::category_interface;
    if (type->is_enum()) return MethodTable::category_enum;
    if (type->is(Known::nullable)) return MethodTable::category_nullable;
    if (type->is_struct()) return MethodTable::category_struct;
    return type->is_value_type() ? MethodTable::category_primitive : 0;
}

Description describe_array(Type* type) {
    const ValueLayout& element = type->element()->value_layout();
    if (element.byref_like || element.size > MethodTable::component_size_mask) {
        fail<TypeLoadError>("Could not create an array of '{}', which is byref-like or larger than 65,535 bytes.",
                            full_name(type->element()));
    }
    uint32_t elements_offset = Array::elements_offset + (type->is_vector() ? 0 : 8 * type->rank());
    uint32_t category = type->is_vector() ? MethodTable::category_vector : MethodTable::category_array;
    return {category | MethodTable::has_component_size | element.size,
            header_size + elements_offset,
            elements_offset,
            {element.references.begin(), element.references.end()}};
}

Description describe_string() {
    return {MethodTable::has_component_size | sizeof(char16_t), header_size + String::chars_offset + sizeof(char16_t)};
}

Description describe_instance(Type* type) {
    const ValueLayout& bytes = type->is_value_type() ? type->value_layout() : type->field_layout().bytes;
    uint32_t base = type->is_value_type() ? Object::data_offset : 0;
    Description result{.flags = category_of(type), .instance_size = base + bytes.size, .finalizer = finalizer_of(type)};
    result.base_size = std::max(smallest_base_size, header_size + align_up(result.instance_size, 8));
    for (uint32_t offset : bytes.references) result.references.push_back(base + offset);
    if (type->is_generic()) result.flags |= MethodTable::generic_instantiation;
    if (type->is_generic_definition()) result.flags |= MethodTable::generic_definition;
    if (type->has_variance()) result.flags |= MethodTable::has_variance;
    if (bytes.byref_like) result.flags |= MethodTable::byref_like;
    if (type->is_struct() && type->default_constructor() != nullptr)
        result.flags |= MethodTable::has_default_constructor;
    if (result.finalizer != Finalizer::none) result.flags |= MethodTable::has_finalizer;
    return result;
}

Description describe(Type* type) {
    Description result = type->is_array()          ? describe_array(type)
                         : type->is(Known::string) ? describe_string()
                                                   : describe_instance(type);
    if (!result.references.empty()) result.flags |= MethodTable::contains_references;
    if (owner_of(type).is_collectible()) result.flags |= MethodTable::collectible;
    if (type->is_open()) result.flags |= MethodTable::contains_generic_parameters;
    return result;
}

ObjectShape shape_from(const Type& type, const Description& description, Arena& arena) {
    if (type.is(Known::string)) return ObjectShape::string();
    if (!type.is_array()) {
        return ObjectShape::instance(description.instance_size, description.references, arena, description.finalizer);
    }
    uint32_t element_size = description.flags & MethodTable::component_size_mask;
    return ObjectShape::array(description.instance_size, element_size, description.references, arena);
}

void add_resolvers(Loader& loader, uint32_t count) {
    std::vector<SlotResolver*>& resolvers = loader.state().slot_resolvers;
    loader.owners().permanent().with_arena([&](Arena& arena) {
        while (resolvers.size() < count) {
            auto* resolver = arena.make<SlotResolver>();
            resolver->entry.store(loader.options().resolver_entry, std::memory_order_relaxed);
            resolver->callable_kind = CallableKind::resolver;
            resolver->slot = static_cast<uint32_t>(resolvers.size());
            resolvers.push_back(resolver);
        }
    });
}

}  // namespace

Type* Type::finish() {
    if (is_type_desc()) {
        complete_.store(true, std::memory_order_release);
        return this;
    }
    Type* base = parent() != nullptr ? parent()->complete() : nullptr;
    validate_instantiation(this);
    Description description = describe(this);
    uintptr_t element_handle = is_array() ? element_->handle() : 0;
    Type* const* wrapped = is(Known::nullable) ? arguments().data() : nullptr;
    MethodTable::NullableLayout nullable{};
    if (wrapped != nullptr)
        nullable = {get_field(entry_of(CoreField::nullable_value).name)->offset(), wrapped[0]->complete()->size()};

    add_resolvers(loader(), slot_count_);
    return owner_of(this).with_arena([&](Arena& arena) {
        if (is_complete()) return this;
        table_.flags = description.flags;
        table_.base_size = description.base_size;
        table_.parent = base;
        table_.auxiliary = &auxiliary_;
        table_.element_handle = element_handle;
        table_.nullable = nullable;
        nullable_arguments_ = wrapped;
        if (wrapped != nullptr) table_.instantiation = &nullable_arguments_;
        shape_ = shape_from(*this, description, arena);
        shape_.collectible = owner_of(this).is_collectible();
        for (uint32_t slot = 0; slot < slot_count_; ++slot) {
            new (vtable() + slot) std::atomic<Callable*>(loader().state().slot_resolvers[slot]);
        }
        complete_.store(true, std::memory_order_release);
        return this;
    });
}

namespace {

bool is_floating(const Type* type) { return type->storage() == ElementType::r4 || type->storage() == ElementType::r8; }

bool implements_equatable(Type* type) {
    TypeList all = type->interfaces();
    return std::any_of(all.begin(), all.end(), [](Type* each) { return each->is_corelib("System", "IEquatable`1"); });
}

/// `seen` ensures that a struct type shared by many fields is examined once.
bool can_compare_bits(Type* type, std::unordered_set<Type*>& seen) {
    if (!type->is_struct()) return type->storage() != ElementType::object && !is_floating(type);
    if (!seen.insert(type).second) return true;
    const FieldLayout& layout = type->field_layout();
    if (type->contains_references() || layout.bytes.has_padding || layout.inline_array_length != 0) return false;
    if (overrides(type, "Equals") || overrides(type, "GetHashCode")) return false;
    auto fields = type->instance_fields();
    return std::all_of(fields.begin(), fields.end(),
                       [&](Field* field) { return can_compare_bits(field->type(), seen); });
}

}  // namespace

bool can_compare_bits(Type* type) {
    std::unordered_set<Type*> seen;
    return can_compare_bits(type, seen);
}

bool is_bitwise_equatable(Type* type) {
    if (!type->is_struct()) return type->is_value_type() && !is_floating(type);
    return type->is_corelib("System.Text", "Rune") || (can_compare_bits(type) && !implements_equatable(type));
}

}  // namespace kiln::types
