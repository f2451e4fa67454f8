#pragma once

#include <cstddef>
#include <cstdint>

namespace kiln::types {

class Assembly;
class Owner;
class Type;

/// CoreLib's `MethodTableAuxiliaryData`.
struct AuxiliaryData {
    static constexpr uint32_t initialized = 0x1;  ///< the class constructor has run; vm sets it

    uint32_t flags;
    uint32_t unused[3];
    void* runtime_type;
};

/// The 64 bytes that CoreLib's IL reads through an object's first word. Valid once the type is complete.
/// The interface map stays empty: casts go through `can_cast`.
struct MethodTable {
    static constexpr uint32_t component_size_mask = 0xFFFF;
    static constexpr uint32_t generic_instantiation = 0x10;
    static constexpr uint32_t generic_definition = 0x30;
    static constexpr uint32_t has_variance = 0x100;
    static constexpr uint32_t has_default_constructor = 0x200;
    static constexpr uint32_t byref_like = 0x1000;
    static constexpr uint32_t category_struct = 0x40000;
    static constexpr uint32_t category_nullable = 0x50000;
    static constexpr uint32_t category_enum = 0x60000;
    static constexpr uint32_t category_primitive = 0x70000;
    static constexpr uint32_t category_array = 0x80000;
    static constexpr uint32_t category_vector = 0xA0000;
    static constexpr uint32_t category_interface = 0xC0000;
    static constexpr uint32_t has_finalizer = 0x100000;
    static constexpr uint32_t collectible = 0x200000;
    static constexpr uint32_t contains_references = 0x1000000;
    static constexpr uint32_t contains_generic_parameters = 0x20000000;
    static constexpr uint32_t has_component_size = 0x80000000;

    struct NullableLayout {
        uint32_t value_offset;
        uint32_t value_size;
    };

    uint32_t flags;
    uint32_t base_size;            ///< counts the 8-byte header that CoreCLR's objects have and kiln's lack
    void* type_desc_runtime_type;  ///< null unless CoreLib sees the type as a `TypeDesc`
    Type* parent;
    Assembly* assembly;
    AuxiliaryData* auxiliary;
    Owner* owner;  ///< CoreLib does not read this
    union {
        uintptr_t element_handle;           ///< arrays
        Type* const* const* instantiation;  ///< `Nullable<T>`
    };
    NullableLayout nullable;
};

static_assert(sizeof(MethodTable) == 64 && offsetof(MethodTable, auxiliary) == 32);

}  // namespace kiln::types
