// System.Reflection.Emit.RuntimeTypeBuilder: defining types and their members. As in CoreCLR, the flags that record a
// row of another table, such as "has a default value", are cleared from what the caller gives and set with that row.

#include "corelib/emit/emit.hpp"
#include "types/owners.hpp"
#include "vm/memory_limit.hpp"

namespace kiln::corelib {
namespace {

using metadata::Bytes;
namespace columns = metadata::columns;
namespace field_flags = metadata::field_flags;
namespace method_flags = metadata::method_flags;
namespace param_flags = metadata::param_flags;
namespace property_flags = metadata::property_flags;

void add_interface(Thread&, QCallBuilder module, Token type, Token interface) {
    module.tables().intern_row(Table::interface_impl, {type, interface});
}

/// `interfaces` is null, or ends with a nil token.
Token define_type(Thread& thread, QCallBuilder module, const char16_t* name, Token base, uint32_t flags,
                  Token enclosing, const Token* interfaces) {
    vm::require_room_for_types(thread);
    flags &= ~(metadata::type_flags::rt_special_name | metadata::type_flags::has_security);
    const Token type = module.dynamic().define_type(split_type_name(utf8_from(name)), flags, base, enclosing);
    if (!type) raise_resource(thread, "System.ArgumentException", "Argument_DuplicateTypeName");
    for (; interfaces != nullptr && *interfaces; ++interfaces) add_interface(thread, module, type, *interfaces);
    return type;
}

void set_base(Thread&, QCallBuilder module, Token type, Token base) {
    module.tables().set(type, columns::TypeDefRow::extends, base);
}

void set_layout(Thread&, QCallBuilder module, Token type, uint32_t pack, uint32_t size) {
    module.tables().put_row(Table::class_layout, {pack, size, type});
}

/// `constraints` ends with a nil token.
Token define_generic_parameter(Thread&, QCallBuilder module, const char16_t* name, Token owner, uint32_t flags,
                               uint32_t position, const Token* constraints) {
    const Token parameter = module.tables().add_row(Table::generic_param, {position, flags, owner, utf8_from(name)});
    for (; *constraints; ++constraints)
        module.tables().add_row(Table::generic_param_constraint, {parameter, *constraints});
    return parameter;
}

/// A nil token is the type of the global methods and fields.
void create_type(Thread& thread, QCallBuilder module, Token token, OnStack<> result) {
    Type* type = module.dynamic().create_type(token);
    if (token) *result = vm::runtime_type(thread, type);
}

Token define_field(Thread&, QCallBuilder module, Token type, const char16_t* utf16_name, const uint8_t* signature,
                   uint32_t size, uint32_t flags) {
    using namespace field_flags;
    const std::string name = utf8_from(utf16_name);
    flags &= ~(rt_special_name | has_marshal | has_default | has_rva);
    if (name == "value__") flags |= special_name | rt_special_name;
    const Token field = module.tables().add_row(Table::field, {flags, name, Bytes(signature, size)});
    module.dynamic().add_member(type, field);
    return field;
}

void set_field_offset(Thread& thread, QCallBuilder module, Token field, uint32_t offset) {
    if (offset == UINT32_MAX) vm::raise(thread, "System.ArgumentException", "A field's offset cannot be -1.");
    module.tables().put_row(Table::field_layout, {offset, field});
}

/// `content` is null for zeros.
void set_field_data(Thread&, QCallBuilder module, Token field, const uint8_t* content, uint32_t size) {
    const uint32_t rva = module.tables().add_data({content, content != nullptr ? size : 0}, size);
    if (types::Owner& owner = owner_of(module.assembly); owner.is_collectible()) {
        module->loader().owners().add_range(owner, module.tables().data_at(rva).data(), size);
    }
    module.tables().put_row(Table::field_rva, {rva, field});
    module.tables().set_flags(field, columns::FieldRow::flags, 0, field_flags::has_rva);
}

Token define_method(Thread&, QCallBuilder module, Token type, const char16_t* utf16_name, const uint8_t* signature,
                    uint32_t size, uint32_t flags) {
    using namespace method_flags;
    const std::string name = utf8_from(utf16_name);
    flags &= ~(rt_special_name | has_security | require_security_object);
    if (name == ".ctor" || name == ".cctor") flags |= special_name | rt_special_name;
    const Token method = module.tables().add_row(Table::method_def, {0U, 0U, flags, name, Bytes(signature, size), 0U});
    module.dynamic().add_member(type, method);
    return method;
}

void set_impl_flags(Thread&, QCallBuilder module, Token method, uint32_t flags) {
    module.tables().set(method, columns::MethodDefRow::impl_flags, flags);
}

Token define_parameter(Thread&, QCallBuilder module, Token method, uint32_t position, uint32_t flags,
                       const char16_t* name) {
    constexpr uint32_t reserved = 0xF000;
    const Token parameter = module.tables().add_row(Table::param, {flags & ~reserved, position, utf8_from(name)});
    module.tables().add_member(method, parameter);
    return parameter;
}

/// CoreLib's `ExceptionHandler`.
struct Handler {
    uint32_t catch_type, try_start, try_end, filter_start, start, end, kind;

    metadata::ExceptionClause clause() const {
        const auto as_clause = static_cast<metadata::ClauseKind>(kind);
        return {as_clause, try_start,   try_end - try_start,
                start,     end - start, as_clause == metadata::ClauseKind::filter ? filter_start : catch_type};
    }
};

void set_body(Thread&, QCallBuilder module, Token method, Bool zeroes_locals, const uint8_t* code, uint32_t code_size,
              const uint8_t* locals, uint32_t locals_size, uint32_t max_stack, const Handler* handlers,
              uint32_t handler_count, const int32_t* /*token_offsets*/, int32_t /*token_count*/) {
    metadata::MethodBody body{
        .code = {code, code_size},
        .locals = module.tables().intern_row(Table::stand_alone_sig, {Bytes(locals, locals_size)}),
        .max_stack = static_cast<uint16_t>(max_stack),
        .init_locals = zeroes_locals != 0};
    if (code_size == 0) return;
    for (const Handler& handler : std::span(handlers, handler_count)) body.clauses.push_back(handler.clause());
    const std::vector<uint8_t> encoded = metadata::write_method_body(body);
    module.tables().set(method, columns::MethodDefRow::rva, module.tables().add_data(encoded, encoded.size()));
}

void define_import(Thread& thread, QCallBuilder module, const char16_t* library, const char16_t* entry_point,
                   Token method, uint32_t flags) {
    set_import(module, method, utf8_from(library), utf8_from(entry_point), flags);
    set_impl_flags(thread, module, method, 0);
}

void define_override(Thread&, QCallBuilder module, Token type, Token body, Token declaration) {
    if (!module.dynamic().is_created(type)) module.tables().add_row(Table::method_impl, {type, body, declaration});
}

Token define_property(Thread&, QCallBuilder module, Token type, const char16_t* name, uint32_t flags,
                      const uint8_t* signature, uint32_t size) {
    constexpr uint32_t reserved = 0xF400;
    const Token property =
        module.tables().add_row(Table::property, {flags & ~reserved, utf8_from(name), Bytes(signature, size)});
    module.tables().add_member(type, property);
    return property;
}

Token define_event(Thread&, QCallBuilder module, Token type, const char16_t* name, uint32_t flags, Token handler_type) {
    flags = flags != UINT32_MAX ? flags & ~property_flags::rt_special_name : 0;
    const Token event = module.tables().add_row(Table::event, {flags, utf8_from(name), handler_type});
    module.tables().add_member(type, event);
    return event;
}

void define_accessor(Thread&, QCallBuilder module, Token property_or_event, uint32_t role, Token method) {
    module.tables().add_row(Table::method_semantics, {role, method, property_or_event});
}

/// A string ends with a NUL, and the only value of a class is null.
Bytes constant_bytes(types::Loader& loader, ElementType kind, const void* value) {
    static constexpr uint8_t null_reference[4] = {};
    if (kind == ElementType::class_) return null_reference;
    const size_t size = kind == ElementType::string
                            ? std::u16string_view(static_cast<const char16_t*>(value)).size() * sizeof(char16_t)
                            : loader.primitive(kind)->size();
    return {static_cast<const uint8_t*>(value), size};
}

void set_constant(Thread&, QCallBuilder module, Token parent, uint32_t kind, const void* value) {
    const Bytes bytes = constant_bytes(module->loader(), static_cast<ElementType>(kind), value);
    module.tables().put_row(Table::constant, {kind, parent, bytes});
    static_assert(unsigned{columns::FieldRow::flags} == 0 && unsigned{columns::ParamRow::flags} == 0 &&
                  unsigned{columns::PropertyRow::flags} == 0 &&
                  param_flags::has_default == property_flags::has_default);
    module.tables().set_flags(parent, 0, 0,
                              parent.table() == Table::field ? field_flags::has_default : param_flags::has_default);
}

void define_attribute(Thread& thread, QCallBuilder module, Token target, Token constructor, const uint8_t* value,
                      uint32_t size) {
    if (!target || !constructor) vm::raise(thread, "System.ArgumentException");
    if (apply_pseudo_attribute(thread, module, target, constructor, {value, size})) {
        module.tables().add_row(Table::custom_attribute, {target, constructor, Bytes(value, size)});
    }
}

}  // namespace

void set_import(QCallBuilder module, Token method, std::string_view library, std::string_view entry_point,
                uint32_t flags) {
    const Token scope = module.tables().intern_row(Table::module_ref, {library});
    module.tables().put_row(Table::impl_map, {flags, method, entry_point, scope});
    module.tables().set_flags(method, columns::MethodDefRow::flags, 0, method_flags::pinvoke);
}

void add_type_builder_natives(Natives& natives) {
    natives.add({
        qcall<define_type>("TypeBuilder_DefineType"),
        qcall<set_base>("TypeBuilder_SetParentType"),
        qcall<add_interface>("TypeBuilder_AddInterfaceImpl"),
        qcall<set_layout>("TypeBuilder_SetClassLayout"),
        qcall<define_generic_parameter>("TypeBuilder_DefineGenericParam"),
        qcall<create_type>("TypeBuilder_TermCreateClass"),
        qcall<define_field>("TypeBuilder_DefineField"),
        qcall<set_field_offset>("TypeBuilder_SetFieldLayoutOffset"),
        qcall<set_field_data>("ModuleBuilder_SetFieldRVAContent"),
        qcall<define_method>("TypeBuilder_DefineMethod"),
        qcall<set_impl_flags>("TypeBuilder_SetMethodImpl"),
        qcall<define_parameter>("TypeBuilder_SetParamInfo"),
        qcall<set_body>("TypeBuilder_SetMethodIL"),
        qcall<define_import>("TypeBuilder_SetPInvokeData"),
        qcall<define_override>("TypeBuilder_DefineMethodImpl"),
        qcall<define_property>("TypeBuilder_DefineProperty"),
        qcall<define_event>("TypeBuilder_DefineEvent"),
        qcall<define_accessor>("TypeBuilder_DefineMethodSemantics"),
        qcall<set_constant>("TypeBuilder_SetConstantValue"),
        qcall<define_attribute>("TypeBuilder_DefineCustomAttribute"),
    });
}

}  // namespace kiln::corelib
