// System.Reflection.Emit.RuntimeModuleBuilder: the tokens by which emitted code refers to types, members and strings.

#include "corelib/emit/emit.hpp"

namespace kiln::corelib {
namespace {

/// Removes the backslashes that `Type.FullName` puts before the characters that its grammar reserves.
std::string unescaped(const std::string& name) {
    std::string plain;
    for (size_t i = 0; i < name.size(); ++i) {
        if (name[i] == '\\' && std::string_view(",[]&*+\\").find(name[i + 1]) != std::string_view::npos) ++i;
        plain += name[i];
    }
    return plain;
}

Token get_type_ref(Thread&, QCallBuilder module, const char16_t* full_name, QCallAssembly home, Token enclosing) {
    const std::string text = unescaped(utf8_from(full_name));
    const metadata::TypeName name = split_type_name(text);
    if (home.assembly != module.assembly) {
        const Token scope = enclosing ? enclosing : module.dynamic().reference_to(*home.assembly);
        return module.tables().intern_row(Table::type_ref, {scope, name.name, name.name_space});
    }
    const Token own = module.dynamic().find_type(name, enclosing);
    if (!own) fail<types::TypeLoadError>("Could not load type '{}' from assembly '{}'.", text, module->name());
    return own;
}

Token get_member_by_signature(Thread&, QCallBuilder module, Token parent, const char16_t* name,
                              const uint8_t* signature, uint32_t size) {
    return module.tables().intern_row(Table::member_ref, {parent, utf8_from(name), metadata::Bytes(signature, size)});
}

/// A MemberRef for a MethodDef or Field of `home`.
Token refer_to_member(QCallBuilder module, Token parent, Assembly& home, Token member) {
    const auto refer = [&](const auto& row) {
        const metadata::BlobWriter signature = module.dynamic().import_signature(home, row.signature());
        return module.tables().intern_row(Table::member_ref, {parent, row.name(), signature.bytes()});
    };
    return member.table() == Table::method_def ? refer(home.image().method_def(member))
                                               : refer(home.image().field(member));
}

Token get_member(Thread&, QCallBuilder module, QCallAssembly home, Token parent, Token member) {
    return refer_to_member(module, parent, *home.assembly, member);
}

Token get_method(Thread&, QCallBuilder module, Token parent, Method* method) {
    const bool is_own = method->assembly() == module.assembly && parent.table() == Table::type_def;
    return is_own ? method->token() : refer_to_member(module, parent, *method->assembly(), method->token());
}

Token get_field(Thread&, QCallBuilder module, Token parent, QCallTypeHandle owner, Token field) {
    return parent.table() == Table::type_def ? field
                                             : refer_to_member(module, parent, *owner.type()->assembly(), field);
}

template <Table table>
Token get_signature(Thread&, QCallBuilder module, const uint8_t* signature, uint32_t size) {
    return module.tables().intern_row(table, {metadata::Bytes(signature, size)});
}

Token get_method_spec(Thread&, QCallBuilder module, Token method, const uint8_t* arguments, uint32_t size) {
    return module.tables().intern_row(Table::method_spec, {method, metadata::Bytes(arguments, size)});
}

Token get_string(Thread&, QCallBuilder module, const char16_t* text, uint32_t length) {
    return module.tables().add_user_string({text, length});
}

}  // namespace

void add_module_builder_natives(Natives& natives) {
    natives.add({
        qcall<get_type_ref>("ModuleBuilder_GetTypeRef"),
        qcall<get_member>("ModuleBuilder_GetMemberRef"),
        qcall<get_method>("ModuleBuilder_GetMemberRefOfMethodInfo"),
        qcall<get_field>("ModuleBuilder_GetMemberRefOfFieldInfo"),
        qcall<get_member_by_signature>("ModuleBuilder_GetMemberRefFromSignature"),
        qcall<get_member_by_signature>("ModuleBuilder_GetArrayMethodToken"),
        qcall<get_signature<Table::type_spec>>("ModuleBuilder_GetTokenFromTypeSpec"),
        qcall<get_signature<Table::stand_alone_sig>>("TypeBuilder_GetTokenFromSig"),
        qcall<get_method_spec>("TypeBuilder_DefineMethodSpec"),
        qcall<get_string>("ModuleBuilder_GetStringConstant"),
    });
}

}  // namespace kiln::corelib
