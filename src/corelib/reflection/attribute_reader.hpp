#pragma once

#include "corelib/reflection/reflection.hpp"

namespace kiln::corelib {

/// Reads the arguments in an attribute's blob (ECMA-335 II.23.3). `module` is the one that the blob lies in.
class AttributeReader {
public:
    static constexpr uint8_t type_tag = 0x50, boxed_tag = 0x51, property_tag = 0x54, enum_tag = 0x55;

    AttributeReader(Thread& thread, Object* module, const uint8_t* start, const uint8_t* end)
        : blob({start, end}), thread_(thread), loader_(thread.runtime.loader()), module_(module) {}

    [[noreturn]] void refuse() const { vm::raise(thread_, "System.Reflection.CustomAttributeFormatException"); }

    /// The type that precedes a named argument or a boxed value.
    Type* read_type(bool in_array = false) {
        switch (uint8_t tag = blob.byte()) {
        case type_tag: return loader_.known(Known::type);
        case boxed_tag: return loader_.known(Known::object);
        case enum_tag: {
            Object* named = read_type_name();
            if (named == nullptr || !type_from(named)->is_enum()) refuse();
            return type_from(named);
        }
        case static_cast<uint8_t>(ElementType::sz_array):
            if (in_array) refuse();
            return loader_.vector_of(read_type(true));
        default: {
            Type* primitive = loader_.primitive(static_cast<ElementType>(tag));
            if (primitive == nullptr) refuse();
            return primitive;
        }
        }
    }

    /// Boxed, if it is of a value type.
    Object* read_value(Type* type, unsigned depth = 0) {
        if (depth > metadata::BlobReader::max_depth) refuse();
        if (is_scalar(type)) return vm::box(thread_, type, blob.bytes(type->size()).data());
        if (type->is(Known::string)) return read_string();
        if (type->is(Known::type)) return read_type_name();
        if (type->is(Known::object)) return read_value(read_type(), depth + 1);
        if (!type->is_vector()) refuse();
        return read_array(type->element(), depth);
    }

    String* read_string() {
        std::string_view text = blob.serialized_string();
        return text.data() != nullptr ? vm::new_string(thread_, text) : nullptr;
    }

    metadata::BlobReader blob;

private:
    static bool is_scalar(Type* type) { return type->is_primitive() || type->is_enum(); }

    Object* read_type_name() {
        String* name = read_string();
        if (name == nullptr) return nullptr;
        Method* resolve = vm::corelib_method(thread_.runtime, CoreMethod::name_resolver_for_attribute);
        return vm::call<Object*>(thread_, resolve, name, module_);
    }

    Array* read_array(Type* element, unsigned depth) {
        auto length = blob.read<uint32_t>();
        if (length == UINT32_MAX) return nullptr;
        if (length > blob.rest().size()) refuse();
        Array* array = vm::new_vector(thread_, element, length);
        if (is_scalar(element)) {
            metadata::Bytes bytes = blob.bytes(size_t{length} * element->size());
            std::copy(bytes.begin(), bytes.end(), array->elements<uint8_t>());
            return array;
        }
        for (uint32_t i = 0; i < length; ++i) {
            vm::store_reference(thread_, array->elements<Object*>() + i, read_value(element, depth + 1));
        }
        return array;
    }

    Thread& thread_;
    types::Loader& loader_;
    Object* module_;
};

}  // namespace kiln::corelib
