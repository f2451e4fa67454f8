#pragma once

#include <atomic>
#include <span>
#include <string_view>

#include "metadata/blob_reader.hpp"
#include "metadata/flags.hpp"
#include "support/object_shape.hpp"
#include "types/callable.hpp"
#include "types/known_types.hpp"
#include "types/lookup_table.hpp"
#include "types/method_table.hpp"
#include "types/owner.hpp"
#include "types/signature.hpp"
#include "types/upper_slots.hpp"

namespace kiln::types {

class Field;
class Loader;
class Method;

using metadata::ElementType;
using metadata::Token;

/// How a value is held in a local, an argument, a field or an element.
struct ValueLayout {
    uint32_t size = 8;
    uint32_t alignment = 8;
    std::span<const uint32_t> references;  ///< offsets of object references, ascending; `ref` fields are not listed
    bool contains_byrefs = false;
    bool byref_like = false;
    bool has_overlapping_fields = false;  ///< explicit layout with a union, here or in a field
    bool has_padding = false;             ///< some bytes belong to no field, here or in a field
    bool has_auto_layout = false;         ///< here or in a field
};

/// The instance fields of a class or struct.
struct FieldLayout {
    /// For a struct, its value. For a class, the whole instance including the type pointer, not rounded up.
    ValueLayout bytes;
    const uint32_t* offsets = nullptr;  ///< by index among the declared fields
    uint32_t inline_array_length = 0;   ///< 0 unless `[InlineArray]`: the one field then repeats
};

/// Storage for a type's static fields, which vm allocates and zeroes. It needs at most 16-byte alignment.
struct StaticBlock {
    uint32_t size = 0;
    std::span<const uint32_t> references;
};

/// The layout of a type's static fields. Structs are stored unboxed. Literals and fields with an RVA take no space.
struct StaticLayout {
    StaticBlock shared;
    StaticBlock per_thread;
    const uint32_t* offsets = nullptr;  ///< by index among the declared fields
};

/// Any managed type. Types are interned, so equal types have one address. A new type knows its name, kind and
/// arguments; every other accessor computes its result on first use, may throw an error from errors.hpp, and is
/// thread-safe. The vtable follows the object in memory, at `vtable_offset`.
class Type {
public:
    static constexpr uint32_t lookup_table_offset = 96;
    static constexpr uint32_t vtable_offset = 296;
    /// The largest size of a value or an instance.
    static constexpr uint32_t max_size = (1U << 27) - 8;
    /// The longest chain of base types, of base interfaces or of structs within structs.
    static constexpr unsigned max_depth = 200;
    /// How deep generic arguments and elements may nest.
    static constexpr unsigned max_nesting = 1000;
    static constexpr uint32_t max_rank = 32;

    Type(const Type&) = delete;
    Type& operator=(const Type&) = delete;

    // Identity

    /// As in a signature, except that `String` and `Object` are `class_`, and an instantiation is of its definition's
    /// kind. An enum is a `value_type`.
    ElementType kind() const { return kind_; }
    /// How a value is held: a primitive from `void_` to `r8`, `i`, `u`, `byref`, `value_type` (a struct) or `object`
    /// (any reference). An enum gives its underlying primitive, and a pointer `u`.
    ElementType storage() const { return storage_; }
    /// The defining assembly. For an array, pointer or byref, that of the element type.
    Assembly* assembly() const { return table_.assembly; }
    Loader& loader() const;
    /// The TypeDef, or the GenericParam of a parameter; else nil.
    Token token() const { return token_; }
    /// The TypeDef's or GenericParam's flags.
    uint32_t flags() const { return flags_; }
    /// Bare, as in metadata: "List`1". Empty for arrays and pointers. See names.hpp for more.
    std::string_view name() const { return name_; }
    std::string_view name_space() const;
    /// Which of CoreLib's types this is or instantiates, if any.
    Known known() const { return known_; }
    bool is(Known known) const { return known_ == known; }
    /// Whether this is or instantiates CoreLib's top-level type of that name.
    bool is_corelib(std::string_view name_space, std::string_view name) const;
    /// The enclosing type of a nested type (its definition, if generic); else null.
    Type* enclosing() const;

    bool is_void() const { return kind_ == ElementType::void_; }
    bool is_reference() const { return storage_ == ElementType::object && !is_generic_parameter(); }
    /// Structs, enums and primitives.
    bool is_value_type() const { return has(value_type_trait); }
    /// A value type that is neither a primitive nor an enum.
    bool is_struct() const { return storage_ == ElementType::value_type; }
    bool is_primitive() const { return is_value_type() && kind_ != ElementType::value_type && !is_void(); }
    bool is_enum() const { return has(enum_trait); }
    bool is_delegate() const { return has(delegate_trait); }
    bool is_nullable() const { return is(Known::nullable) && !is_generic_definition(); }
    bool is_interface() const { return has(interface_trait); }
    bool is_abstract() const { return is_defined() && (flags_ & metadata::type_flags::abstract) != 0; }
    /// False for arrays, since they are covariant.
    bool is_sealed() const { return is_defined() && (flags_ & metadata::type_flags::sealed) != 0; }
    bool is_array() const { return is_vector() || kind_ == ElementType::array; }
    /// Whether this is `T[]`: a "vector" in ECMA-335's sense, not a SIMD vector.
    bool is_vector() const { return kind_ == ElementType::sz_array; }
    bool is_pointer() const { return kind_ == ElementType::ptr; }
    bool is_byref() const { return kind_ == ElementType::byref; }
    bool is_function_pointer() const { return kind_ == ElementType::fn_ptr; }
    bool is_generic_parameter() const { return kind_ == ElementType::var || kind_ == ElementType::mvar; }
    /// Whether it has a TypeDef, and so members.
    bool is_defined() const { return token_.table() == metadata::Table::type_def; }

    /// The element type of an array, pointer or byref; the underlying type of an enum; else null.
    Type* element() const { return element_; }
    uint32_t rank() const { return is_array() ? count_ : 0; }
    const Signature* function_signature() const { return signature_; }

    // Generics

    /// True of both a generic definition and an instantiation.
    bool is_generic() const { return is_defined() && count_ != 0; }
    bool is_generic_definition() const { return is_generic() && definition_ == this; }
    /// Whether a generic parameter occurs in it.
    bool is_open() const { return has(open_trait); }
    /// Whether a parameter of the definition is `in` or `out`.
    bool has_variance() const { return has(variance_trait); }
    /// The generic definition of an instantiation; otherwise the type itself.
    Type* definition() const { return definition_; }
    /// The generic arguments. For a definition, these are its generic parameters.
    TypeList arguments();
    GenericContext context() { return {arguments(), {}}; }
    uint32_t parameter_position() const { return count_; }
    /// The TypeDef or MethodDef that declares a generic parameter.
    Token parameter_owner() const;

    // Hierarchy

    /// Null for `Object`, interfaces, pointers, byrefs and generic parameters.
    Type* parent();
    /// Every implemented interface, including inherited ones. For a generic parameter, those of its constraints.
    TypeList interfaces();
    /// Whether `base` is this type or among its parents.
    bool derives_from(Type* base);

    // Layout

    /// The layout of a value of this type. A reference, pointer or byref is 8 bytes; its target is not laid out.
    const ValueLayout& value_layout();
    uint32_t size() { return value_layout().size; }
    uint32_t alignment() { return value_layout().alignment; }
    bool is_byref_like() { return is_struct() && value_layout().byref_like; }
    /// `RuntimeHelpers.IsReferenceOrContainsReferences`: true of `ref` fields as well.
    bool contains_references() { return !value_layout().references.empty() || value_layout().contains_byrefs; }
    const FieldLayout& field_layout();
    const StaticLayout& static_layout();

    /// Completes the type: fills in its `MethodTable`, `ObjectShape` and vtable. Required before allocating an
    /// instance, and before managed code sees the type. Base and element types are completed too.
    Type* complete() { return is_complete() ? this : finish(); }
    bool is_complete() const { return complete_.load(std::memory_order_acquire); }
    const ObjectShape& shape() { return complete()->shape_; }
    MethodTable& method_table() { return complete()->table_; }
    bool has_finalizer() { return shape().finalizer != ObjectShape::Finalizer::none; }

    /// CoreLib's `TypeHandle`, of the completed type: its address, plus 2 if CoreLib expects a `TypeDesc`.
    uintptr_t handle() { return reinterpret_cast<uintptr_t>(complete()) | (is_type_desc() ? 2 : 0); }
    static Type* from_handle(uintptr_t handle) { return reinterpret_cast<Type*>(handle & ~uintptr_t{2}); }
    bool is_type_desc() const { return !is_defined() && !is_array(); }
    /// Where CoreLib looks for the `RuntimeType`. vm fills it, and keeps the object alive.
    void*& runtime_type_slot() { return is_type_desc() ? table_.type_desc_runtime_type : auxiliary_.runtime_type; }

    // Members. A `Method` or `Field` is created only when first requested.

    /// Field and MethodDef tokens that this type declares.
    metadata::TokenRange field_tokens() const;
    metadata::TokenRange method_tokens() const;
    /// The fields that it had before any edit, by which its layouts are indexed.
    metadata::TokenRange laid_out_field_tokens() const;
    Field* field(Token declared);
    /// For a generic method, returns its definition.
    Method* method(Token declared);
    /// Declared and laid out here, in order of declaration.
    std::span<Field* const> instance_fields();
    /// These two search the parents as well, and give null for no match. `parameter_count` excludes `this`.
    Field* find_field(std::string_view name);
    Method* find_method(std::string_view name, int parameter_count = -1);
    Method* find_method(std::string_view name, TypeList parameters);
    /// Like `find_field` and `find_method`, but these throw for no match.
    Field* get_field(std::string_view name);
    Method* get_method(std::string_view name, int parameter_count = -1);
    /// Null if there is none.
    Method* class_constructor();
    Method* default_constructor();
    bool is_before_field_init() const { return (flags_ & metadata::type_flags::before_field_init) != 0; }
    bool has_attribute(std::string_view name_space, std::string_view name) const;

    // Dispatch caches; see dispatch.hpp.

    uint32_t slot_count() const { return slot_count_; }
    std::atomic<Callable*>* vtable() { return reinterpret_cast<std::atomic<Callable*>*>(this + 1); }
    const LookupCell* lookup(const void* key) const { return lookup_.load(std::memory_order_acquire)->find(key); }
    void remember(const void* key, uintptr_t value);

    TypeSlots& upper() { return upper_; }

private:
    friend class Assembly;
    friend class LayoutBuilder;
    friend class TypeFactory;
    friend Owner& owner_of(const Type* type) { return *type->table_.owner; }

    enum Trait : uint8_t {
        value_type_trait = 1,
        enum_trait = 2,
        delegate_trait = 4,
        interface_trait = 8,
        open_trait = 16,
        variance_trait = 32,
    };

    Type() = default;
    bool has(Trait trait) const { return (traits_ & trait) != 0; }
    Type* finish();
    TypeList load_interfaces(unsigned depth);

    MethodTable table_{};
    ObjectShape shape_;
    std::atomic<LookupTable*> lookup_{};

    Type* definition_ = this;
    Type* element_ = nullptr;
    std::string_view name_;
    Token token_;
    uint32_t flags_ = 0;
    uint16_t count_ = 0;  ///< generic arity, rank or position
    uint16_t slot_count_ = 0;
    ElementType kind_{};
    ElementType storage_{};
    Known known_ = Known::none;
    uint8_t traits_ = 0;
    uint16_t nesting_ = 0;
    uint8_t ancestry_ = 0;  ///< how many base types it has
    std::atomic<bool> complete_{};
    std::atomic<uint32_t> class_constructor_{unknown_token};
    static constexpr uint32_t unknown_token = ~0U;

    const Signature* signature_ = nullptr;
    std::atomic<Type* const*> arguments_{};
    std::atomic<Type*> parent_{};
    std::atomic<const TypeList*> interfaces_{};
    std::atomic<const FieldLayout*> field_layout_{};
    std::atomic<const StaticLayout*> static_layout_{};
    std::atomic<const std::span<Field* const>*> instance_fields_{};
    std::atomic<Type*> vector_{};
    std::atomic<Type*> byref_{};
    Type* const* nullable_arguments_ = nullptr;  ///< what `MethodTable::instantiation` points to
    AuxiliaryData auxiliary_{};
    TypeSlots upper_{};
};

static_assert(sizeof(Type) == Type::vtable_offset);

Owner& owner_of(const Type* type);

/// The owner of something that is made from `types` and a part of `first`.
inline Owner& join(Owner& first, TypeList types) {
    Owner* result = &first;
    for (const Type* type : types) result = &join(*result, owner_of(type));
    return *result;
}

inline Owner& owner_of(const Signature& signature) { return join(owner_of(signature.result), signature.parameters); }

/// `RuntimeHelpers.IsBitwiseEquatable`: whether `Equals` is known to be a comparison of bytes.
bool is_bitwise_equatable(Type* type);

/// Whether the default `ValueType.Equals` may compare bytes: no references, padding, floats or overrides.
bool can_compare_bits(Type* type);

}  // namespace kiln::types
