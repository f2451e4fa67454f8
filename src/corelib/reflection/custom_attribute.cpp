// Makes attribute objects from their blobs (ECMA-335 II.23.3).

#include "corelib/reflection/attribute_reader.hpp"

namespace kiln::corelib {
namespace {

void create_instance(Thread& thread, QCallAssembly module, OnStack<> type, OnStack<> constructor_info,
                     const uint8_t** position, const uint8_t* end, int32_t* named_count, OnStack<> result) {
    Method* constructor = type_from(*type)->method(method_from(*constructor_info)->token());
    TypeList parameters = constructor->signature().parameters;
    AttributeReader reader(thread, *module.object, *position, end);
    if (reader.blob.read<uint16_t>() != 1) reader.refuse();
    Array* values = object_array(thread, constructor->loader().known(Known::object), parameters,
                                 [&](Type* parameter) { return reader.read_value(parameter); });
    *named_count = reader.blob.at_end() ? 0 : reader.blob.read<uint16_t>();
    if (*named_count == 0 && !reader.blob.at_end()) reader.refuse();
    *position = reader.blob.rest().data();

    // The collector does not scan the vector of addresses, so `result` keeps the values alive meanwhile.
    *result = values;
    Object* instance = vm::new_object(thread, constructor->owner());
    std::vector<void*> arguments{static_cast<void*>(&instance)};
    for (size_t i = 0; i < parameters.size(); ++i) {
        Object*& value = values->elements<Object*>()[i];
        arguments.push_back(parameters[i]->is_value_type() ? value->data() : static_cast<void*>(&value));
    }
    uint64_t nothing = 0;
    vm::invoke(thread, constructor, arguments.data(), &nothing);
    *result = instance;
}

void read_named_argument(Thread& thread, QCallAssembly module, const uint8_t** position, const uint8_t* end,
                         OnStack<String> name, Bool* is_property, OnStack<> type, OnStack<> value) {
    AttributeReader reader(thread, *module.object, *position, end);
    *is_property = reader.blob.byte() == AttributeReader::property_tag;
    Type* declared = reader.read_type();
    *name = reader.read_string();
    *type = vm::runtime_type(thread, declared);
    *value = reader.read_value(declared);
    *position = reader.blob.rest().data();
}

Bool parse_usage(Thread&, const uint8_t* blob, uint32_t size, int32_t* targets, Bool* allow_multiple, Bool* inherited) {
    metadata::BlobReader reader({blob, size});
    if (reader.read<uint16_t>() != 1) return false;
    *targets = reader.read<int32_t>();
    *allow_multiple = false;
    *inherited = true;
    for (auto count = reader.read<uint16_t>(); count > 0; --count) {
        reader.byte();
        if (reader.element() != ElementType::boolean) return false;
        Bool* named = reader.serialized_string() == "Inherited" ? inherited : allow_multiple;
        *named = reader.byte() != 0;
    }
    return true;
}

}  // namespace

void add_custom_attribute_natives(Natives& natives) {
    natives.add({
        qcall<create_instance>("CustomAttribute_CreateCustomAttributeInstance"),
        qcall<read_named_argument>("CustomAttribute_CreatePropertyOrFieldData"),
        qcall<parse_usage>("CustomAttribute_ParseAttributeUsageAttribute"),
    });
}

}  // namespace kiln::corelib
