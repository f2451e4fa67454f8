// System.Signature: the types of a member, and the custom modifiers that only its blob still has.

#include <algorithm>

#include "corelib/reflection/reflection.hpp"
#include "metadata/signature.hpp"
#include "types/signature_match.hpp"

namespace kiln::corelib {
namespace {

using metadata::BlobReader;

struct ManagedSignature : Object {
    Array* arguments;
    Object* declaring_type;
    Object* result;
    Object* keep_alive;
    const uint8_t* blob;
    int32_t blob_size;
    int32_t conventions;
    int32_t argument_stack_size;
    Method* method;

    metadata::Bytes bytes() const { return {blob, static_cast<size_t>(blob_size)}; }
    types::GenericContext context() const {
        return method != nullptr ? method->context() : type_from(declaring_type)->context();
    }
};

void describe_call(Thread& thread, ManagedSignature& self, const types::Signature& signature) {
    constexpr int32_t standard = 1, vararg = 2, has_this = 0x20, explicit_this = 0x40;
    self.conventions = (signature.convention == types::Convention::vararg ? vararg : standard) |
                       (signature.has_this ? has_this : 0) | (signature.explicit_this ? explicit_this : 0);
    vm::store_reference(thread, &self.arguments, type_array(thread, signature.parameters, Known::runtime_type));
    vm::store_reference(thread, &self.result, vm::runtime_type(thread, signature.result));
}

void initialize(Thread& thread, OnStack<ManagedSignature> object, const uint8_t* blob, int32_t size, Field* field,
                Method* method) {
    ManagedSignature& self = **object;
    metadata::Bytes bytes(blob, size);
    if (field != nullptr) bytes = field->assembly()->image().field(field->token()).signature();
    if (method != nullptr && method->token())
        bytes = method->assembly()->image().method_def(method->token()).signature();
    self.blob = bytes.data();
    self.blob_size = static_cast<int32_t>(bytes.size());
    self.method = method;
    if (self.result != nullptr) return;
    if (self.declaring_type == nullptr) {
        vm::store_reference(thread, &self.declaring_type,
                            vm::runtime_type(thread, method ? method->owner() : field->owner()));
    }
    if (method != nullptr) return describe_call(thread, self, method->signature());

    Assembly* assembly = type_from(self.declaring_type)->assembly();
    BlobReader reader = assembly->image().reader(bytes);
    if (!is_field_signature(reader))
        return describe_call(thread, self, *assembly->read_signature(reader, self.context()));
    reader = at_field_type(reader);
    vm::store_reference(thread, &self.result, vm::runtime_type(thread, assembly->read_type(reader, self.context())));
}

/// Decides whether one property hides another. As on CoreCLR, generic parameters are compared by position.
Bool are_equal(Thread&, const uint8_t* left, uint32_t left_size, QCallTypeHandle left_owner, const uint8_t* right,
               uint32_t right_size, QCallTypeHandle right_owner) {
    return types::signatures_match({left_owner.type()->assembly(), {left, left_size}},
                                   {right_owner.type()->assembly(), {right, right_size}});
}

int32_t offset_after_types(BlobReader reader, const uint8_t* start, int32_t count) {
    for (; count > 0; --count) reader.skip_type();
    return static_cast<int32_t>(reader.rest().data() - start);
}

/// Index 0 is the result, or a field's type.
int32_t get_parameter_offset(Thread&, const uint8_t* blob, uint32_t size, int32_t index) {
    if (size == 0) return 0;
    BlobReader reader({blob, size});
    read_member_header(reader);
    return offset_after_types(reader, blob, index);
}

BlobReader type_at(const uint8_t* blob, uint32_t size, uint32_t offset) {
    BlobReader reader({blob, size});
    reader.bytes(offset);
    reader.skip_modifiers();
    return reader;
}

/// Of an element type, a generic argument or a function pointer's parameter; -1 if the type has no parts.
int32_t get_part_offset(Thread&, const uint8_t* blob, uint32_t size, uint32_t offset, int32_t index) {
    if (size == 0) return -1;
    BlobReader reader = type_at(blob, size, offset);
    switch (read_type_head(reader).kind) {
    case ElementType::fn_ptr: reader.method_header(); break;
    case ElementType::generic_inst:
        reader.skip_type();
        reader.count();
        break;
    case ElementType::array:
    case ElementType::sz_array:
    case ElementType::ptr:
    case ElementType::byref: break;
    default: return -1;
    }
    return offset_after_types(reader, blob, index);
}

int32_t get_convention(Thread&, const uint8_t* blob, uint32_t size, uint32_t offset) {
    BlobReader reader = type_at(blob, size, offset);
    return read_type_head(reader).kind == ElementType::fn_ptr ? static_cast<int32_t>(reader.method_header().kind) : 0;
}

void get_modifiers(Thread& thread, OnStack<ManagedSignature> object, uint32_t offset, Bool required, OnStack<> result) {
    const ManagedSignature& self = **object;
    std::vector<Type*> found;
    BlobReader reader(self.bytes().subspan(std::min<size_t>(offset, self.blob_size)));
    while (!reader.at_end()) {
        const auto [kind, token, index] = read_type_head(reader);
        if (!is_modifier(kind)) break;
        if ((kind == ElementType::cmod_reqd) != (required != 0)) continue;
        found.insert(found.begin(), type_from(self.declaring_type)->assembly()->resolve_type(token, self.context()));
    }
    *result = type_array(thread, found);
}

}  // namespace

void add_signature_natives(Natives& natives) {
    constexpr std::string_view owner = "System.Signature";
    natives.add({
        qcall<initialize>("Signature_Init"),
        qcall<are_equal>("Signature_AreEqual"),
        native<get_parameter_offset>(owner, "GetParameterOffsetInternal"),
        native<get_part_offset>(owner, "GetTypeParameterOffsetInternal"),
        native<get_convention>(owner, "GetCallingConventionFromFunctionPointerAtOffsetInternal"),
        qcall<get_modifiers>("Signature_GetCustomModifiersAtOffset"),
    });
}

}  // namespace kiln::corelib
