// System.Reflection.MetadataImport: raw rows by token. Each returns an HRESULT, but malformed metadata throws.

#include <algorithm>

#include <mutex>
#include <set>

#include "corelib/reflection/reflection.hpp"

namespace kiln::corelib {
namespace {

using metadata::Image;

constexpr int32_t ok = 0;
constexpr int32_t invalid = -1;

ConstArray blob_of(metadata::Bytes bytes) { return {static_cast<int32_t>(bytes.size()), bytes.data()}; }

Assembly* get_scope(Thread&, Object* module) { return assembly_from_module(module); }

bool is_valid_token(Thread&, Assembly* scope, Token token) {
    if (token.table() != Table::user_string) return scope->image().contains(token);
    try {
        scope->image().user_string(token);
        return true;
    } catch (const metadata::BadImage&) {
        return false;
    }
}

std::vector<Token> children_of(const Image& image, Table table, Token parent) {
    metadata::TokenRange range;
    if (table == Table::exported_type) range = image.rows(table);
    if (!parent && range.empty()) return {};
    switch (table) {
    case Table::type_def: return image.nested_types_of(parent);
    case Table::field: range = image.fields_of(parent); break;
    case Table::param: range = image.params_of(parent); break;
    case Table::property: range = image.properties_of(parent); break;
    case Table::event: range = image.events_of(parent); break;
    case Table::custom_attribute: range = image.custom_attributes_of(parent); break;
    case Table::generic_param: range = image.generic_params_of(parent); break;
    case Table::method_def:
        range = parent.table() == Table::type_def ? image.methods_of(parent) : image.method_semantics_of(parent);
        break;
    default: break;
    }
    std::vector<Token> children;
    for (Token token : range) {
        if (token.table() == Table::method_semantics) {  // An accessor is listed as its method, then its role.
            children.push_back(image.method_semantics(token).method());
            token = Token(image.method_semantics(token).semantics());
        }
        children.push_back(token);
    }
    return children;
}

void enumerate(Thread& thread, Assembly* scope, Token kind, Token parent, uint32_t* length, Token* few,
               OnStack<Array> many) {
    std::vector<Token> children = children_of(scope->image(), kind.table(), parent);
    Token* to = few;
    if (children.size() > *length) {
        Array* array = vm::new_vector(thread, scope->loader().known(Known::i32), static_cast<int64_t>(children.size()));
        vm::store_reference(thread, many, array);
        to = array->elements<Token>();
    }
    std::copy(children.begin(), children.end(), to);
    *length = static_cast<uint32_t>(children.size());
}

std::string_view name_of(const Image& image, Token token) {
    switch (token.table()) {
    case Table::type_def:
    case Table::type_ref: return image.type_name(token).name;
    case Table::method_def: return image.method_def(token).name();
    case Table::field: return image.field(token).name();
    case Table::param: return image.param(token).name();
    case Table::property: return image.property(token).name();
    case Table::event: return image.event(token).name();
    case Table::generic_param: return image.generic_param(token).name();
    case Table::member_ref: return image.member_ref(token).name();
    case Table::module_ref: return image.module_ref(token).name();
    default: return image.module(token).name();
    }
}

int32_t get_name(Thread&, Assembly* scope, Token token, const char** name) {
    *name = name_of(scope->image(), token).data();
    return ok;
}

int32_t get_namespace(Thread&, Assembly* scope, Token type, const char** name) {
    *name = type.table() == Table::type_def && type ? scope->image().type_def(type).name_space().data() : "";
    return ok;
}

Token parent_of(const Image& image, Token token) {
    switch (token.table()) {
    case Table::type_def: return Token(Table::type_def, image.enclosing_type_of(token).row());
    case Table::generic_param: return image.generic_param(token).owner();
    case Table::member_ref: return image.member_ref(token).parent();
    case Table::method_spec: return image.method_spec(token).method();
    case Table::custom_attribute: return image.custom_attribute(token).parent();
    default: return image.owner_of(token);
    }
}

int32_t get_parent(Thread&, Assembly* scope, Token token, Token* parent) {
    *parent = parent_of(scope->image(), token);
    return ok;
}

int32_t get_default_value(Thread&, Assembly* scope, Token parent, uint64_t* value, const uint8_t** text,
                          int32_t* length, int32_t* kind) {
    Token token = scope->image().constant_of(parent);
    metadata::Bytes bytes = token ? scope->image().constant(token).value() : metadata::Bytes();
    *kind = token ? scope->image().constant(token).type() & 0xFF : static_cast<int32_t>(ElementType::void_);
    bool is_string = *kind == static_cast<int32_t>(ElementType::string);
    *value = 0;
    *text = is_string && !bytes.empty() ? bytes.data() : nullptr;
    *length = static_cast<int32_t>(is_string ? bytes.size() / 2 : bytes.size());
    if (!is_string)
        std::copy_n(bytes.begin(), std::min(bytes.size(), sizeof(*value)), reinterpret_cast<uint8_t*>(value));
    return ok;
}

int32_t get_user_string(Thread&, Assembly* scope, Token token, const uint8_t** text, int32_t* length) {
    metadata::Bytes bytes = scope->image().user_string(token);
    *text = bytes.data();
    *length = static_cast<int32_t>(bytes.size() / 2);
    return ok;
}

int32_t get_event(Thread&, Assembly* scope, Token token, const char** name, uint32_t* flags) {
    *name = scope->image().event(token).name().data();
    *flags = scope->image().event(token).flags();
    return ok;
}

int32_t get_field(Thread&, Assembly* scope, Token token, uint32_t* flags) {
    *flags = scope->image().field(token).flags();
    return ok;
}

int32_t get_property(Thread&, Assembly* scope, Token token, const char** name, uint32_t* flags, ConstArray* signature) {
    auto row = scope->image().property(token);
    *name = row.name().data();
    *flags = row.flags();
    *signature = blob_of(row.signature());
    return ok;
}

int32_t get_parameter(Thread&, Assembly* scope, Token token, uint32_t* sequence, uint32_t* flags) {
    *sequence = scope->image().param(token).sequence();
    *flags = scope->image().param(token).flags();
    return ok;
}

int32_t get_generic_parameter(Thread&, Assembly* scope, Token token, uint32_t* flags) {
    *flags = scope->image().generic_param(token).flags();
    return ok;
}

int32_t get_version_id(Thread&, Assembly* scope, uint8_t* guid) {
    metadata::Bytes bytes = scope->image().module(1).mvid();
    std::fill_n(guid, 16, 0);
    std::copy(bytes.begin(), bytes.end(), guid);
    return ok;
}

metadata::Bytes signature_of(const Image& image, Token token) {
    switch (token.table()) {
    case Table::method_def: return image.method_def(token).signature();
    case Table::field: return image.field(token).signature();
    case Table::member_ref: return image.member_ref(token).signature();
    case Table::type_spec: return image.type_spec(token).signature();
    default: return image.stand_alone_sig(token).signature();
    }
}

int32_t get_signature(Thread&, Assembly* scope, Token token, ConstArray* signature) {
    *signature = blob_of(signature_of(scope->image(), token));
    return ok;
}

int32_t get_attribute(Thread&, Assembly* scope, Token token, Token* constructor, ConstArray* value) {
    *constructor = scope->image().custom_attribute(token).constructor();
    *value = blob_of(scope->image().custom_attribute(token).value());
    return ok;
}

int32_t get_class_layout(Thread&, Assembly* scope, Token type, uint32_t* pack, uint32_t* size) {
    Token token = scope->image().class_layout_of(type);
    *pack = token ? scope->image().class_layout(token).packing_size() : 0;
    *size = token ? scope->image().class_layout(token).class_size() : 0;
    return ok;
}

int32_t get_field_offset(Thread&, Assembly* scope, Token, Token field, uint32_t* offset, bool* found) {
    Token token = scope->image().field_layout_of(field);
    *found = static_cast<bool>(token);
    *offset = token ? scope->image().field_layout(token).offset() : 0;
    return ok;
}

int32_t get_marshalling(Thread&, Assembly* scope, Token parent, ConstArray* blob) {
    Token token = parent ? scope->image().field_marshal_of(parent) : Token();
    *blob = token ? blob_of(scope->image().field_marshal(token).native_type()) : ConstArray{};
    return ok;
}

int32_t get_import(Thread&, Assembly* scope, Token method, uint32_t* flags, const char** name, const char** library) {
    Token token = scope->image().impl_map_of(method);
    if (!token) return invalid;
    auto row = scope->image().impl_map(token);
    *flags = row.flags();
    *name = row.import_name().data();
    *library = scope->image().module_ref(row.import_scope()).name().data();
    return ok;
}

/// A marshalling descriptor (ECMA-335 II.23.4), whose trailing parts are all optional.
struct Marshalling {
    explicit Marshalling(metadata::Bytes blob) {
        enum { fixed_string = 0x17, unknown = 0x19, dispatch = 0x1A, interface = 0x1C, safe_array = 0x1D };
        enum { fixed_array = 0x1E, array = 0x2A, custom = 0x2C, no_type = 0x50 };
        metadata::BlobReader reader(blob);
        auto number = [&](uint32_t absent = 0) { return reader.at_end() ? absent : reader.compressed(); };
        auto text = [&] { return reader.at_end() ? std::string_view() : reader.serialized_string(); };
        switch (kind = number()) {
        case unknown:
        case dispatch:
        case interface: interface_parameter = number(); break;
        case fixed_string: size = number(); break;
        case fixed_array:
            size = number();
            element = number();
            break;
        case safe_array:
            variant = number();
            variant_type = text();
            break;
        case array:
            element = number(no_type);
            size_parameter = number();
            size = number();
            break;
        case custom:
            text();
            text();
            marshaller = text();
            cookie = text();
            break;
        default: break;
        }
    }

    uint32_t kind = 0, variant = 0, element = 0, size_parameter = 0, size = 0, interface_parameter = 0;
    std::string_view variant_type, marshaller, cookie;
};

Bool parse_marshalling(Thread&, const uint8_t* blob, uint32_t blob_size, uint32_t* kind, uint32_t* variant,
                       const char** variant_type, uint32_t* variant_type_size, uint32_t* element,
                       uint32_t* size_parameter, uint32_t* size, const char** marshaller, uint32_t* marshaller_size,
                       const char** cookie, uint32_t* cookie_size, uint32_t* interface_parameter) {
    Marshalling parsed({blob, blob_size});
    auto give = [](std::string_view text, const char** data, uint32_t* length) {
        *data = text.data();
        *length = static_cast<uint32_t>(text.size());
    };
    *kind = parsed.kind;
    *variant = parsed.variant;
    *element = parsed.element;
    *size_parameter = parsed.size_parameter;
    *size = parsed.size;
    *interface_parameter = parsed.interface_parameter;
    give(parsed.variant_type, variant_type, variant_type_size);
    give(parsed.marshaller, marshaller, marshaller_size);
    give(parsed.cookie, cookie, cookie_size);
    return true;
}

struct TerminatedTexts : vm::Part {
    explicit TerminatedTexts(vm::Runtime& /*runtime*/) {}
    std::mutex mutex;
    std::set<std::string> all;
};

/// The form that .NET 10.0.0 calls, which takes strings that end with a NUL.
bool parse_marshalling_terminated(Thread& thread, const uint8_t* blob, uint32_t blob_size, uint32_t* kind,
                                  uint32_t* variant, const char** variant_type, uint32_t* element,
                                  uint32_t* size_parameter, uint32_t* size, const char** marshaller,
                                  const char** cookie, uint32_t* interface_parameter) {
    uint32_t variant_type_size = 0, marshaller_size = 0, cookie_size = 0;
    parse_marshalling(thread, blob, blob_size, kind, variant, variant_type, &variant_type_size, element, size_parameter,
                      size, marshaller, &marshaller_size, cookie, &cookie_size, interface_parameter);
    auto& texts = thread.runtime.part<TerminatedTexts>();
    const std::lock_guard lock(texts.mutex);
    for (auto [text, length] :
         {std::pair{variant_type, variant_type_size}, {marshaller, marshaller_size}, {cookie, cookie_size}}) {
        if (*text != nullptr) *text = texts.all.emplace(*text, length).first->c_str();
    }
    return true;
}

}  // namespace

void add_metadata_import_natives(Natives& natives) {
    constexpr std::string_view owner = "System.Reflection.MetadataImport";
    natives.add({
        native<get_scope>(owner, "GetMetadataImport"),
        native<is_valid_token>(owner, "IsValidToken(IntPtr,Int32)"),
        qcall<enumerate>("MetadataImport_Enum"),
        native<get_name>(owner, "GetName"),
        native<get_namespace>(owner, "GetNamespace"),
        native<get_parent>(owner, "GetParentToken"),
        native<get_default_value>(owner, "GetDefaultValue"),
        native<get_user_string>(owner, "GetUserString"),
        native<get_event>(owner, "GetEventProps(IntPtr,Int32,Void*&,Int32&)"),
        native<get_field>(owner, "GetFieldDefProps(IntPtr,Int32,Int32&)"),
        native<get_property>(owner, "GetPropertyProps(IntPtr,Int32,Void*&,Int32&,ConstArray&)"),
        native<get_parameter>(owner, "GetParamDefProps(IntPtr,Int32,Int32&,Int32&)"),
        native<get_generic_parameter>(owner, "GetGenericParamProps(IntPtr,Int32,Int32&)"),
        native<get_version_id>(owner, "GetScopeProps(IntPtr,Guid&)"),
        native<get_signature>(owner, "GetSigOfMethodDef"),
        native<get_signature>(owner, "GetSigOfFieldDef"),
        native<get_signature>(owner, "GetSignatureFromToken"),
        native<get_signature>(owner, "GetMemberRefProps"),
        native<get_attribute>(owner, "GetCustomAttributeProps(IntPtr,Int32,Int32&,ConstArray&)"),
        native<get_class_layout>(owner, "GetClassLayout(IntPtr,Int32,Int32&,Int32&)"),
        native<get_field_offset>(owner, "GetFieldOffset"),
        native<get_marshalling>(owner, "GetFieldMarshal"),
        native<get_import>(owner, "GetPInvokeMap(IntPtr,Int32,Int32&,Byte*&,Byte*&)"),
        native<parse_marshalling_terminated>(
            owner, "GetMarshalAs(IntPtr,Int32,Int32&,Int32&,Byte*&,Int32&,Int32&,Int32&,Byte*&,Byte*&,Int32&)"),
        qcall<parse_marshalling>("MetadataImport_GetMarshalAs"),
    });
}

}  // namespace kiln::corelib
