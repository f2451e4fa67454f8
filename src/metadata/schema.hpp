#pragma once

// The tables of ECMA-335 II.22 and of the portable PDB format, and their coded indices (II.24.2.6).
// Enums, row layouts and row accessors are all expanded from these two lists.

// clang-format off

/// T(row class, table, number, columns). In C(name, kind), the kind is u16, u32, a heap, a table or a coded index.
#define KILN_METADATA_TABLES(T, C) \
    T(ModuleRow, module, 0x00, \
      C(generation, u16) C(name, string) C(mvid, guid) C(enc_id, guid) C(enc_base_id, guid)) \
    T(TypeRefRow, type_ref, 0x01, C(scope, resolution_scope) C(name, string) C(name_space, string)) \
    T(TypeDefRow, type_def, 0x02, \
      C(flags, u32) C(name, string) C(name_space, string) C(extends, type_def_or_ref) C(field_list, field) \
      C(method_list, method_def)) \
    T(FieldPtrRow, field_ptr, 0x03, C(field, field)) \
    T(FieldRow, field, 0x04, C(flags, u16) C(name, string) C(signature, blob)) \
    T(MethodPtrRow, method_ptr, 0x05, C(method, method_def)) \
    T(MethodDefRow, method_def, 0x06, \
      C(rva, u32) C(impl_flags, u16) C(flags, u16) C(name, string) C(signature, blob) C(param_list, param)) \
    T(ParamPtrRow, param_ptr, 0x07, C(param, param)) \
    T(ParamRow, param, 0x08, C(flags, u16) C(sequence, u16) C(name, string)) \
    T(InterfaceImplRow, interface_impl, 0x09, C(type, type_def) C(interface, type_def_or_ref)) \
    T(MemberRefRow, member_ref, 0x0A, C(parent, member_ref_parent) C(name, string) C(signature, blob)) \
    T(ConstantRow, constant, 0x0B, C(type, u16) C(parent, has_constant) C(value, blob)) \
    T(CustomAttributeRow, custom_attribute, 0x0C, \
      C(parent, has_custom_attribute) C(constructor, custom_attribute_type) C(value, blob)) \
    T(FieldMarshalRow, field_marshal, 0x0D, C(parent, has_field_marshal) C(native_type, blob)) \
    T(DeclSecurityRow, decl_security, 0x0E, C(action, u16) C(parent, has_decl_security) C(permission_set, blob)) \
    T(ClassLayoutRow, class_layout, 0x0F, C(packing_size, u16) C(class_size, u32) C(parent, type_def)) \
    T(FieldLayoutRow, field_layout, 0x10, C(offset, u32) C(field, field)) \
    T(StandAloneSigRow, stand_alone_sig, 0x11, C(signature, blob)) \
    T(EventMapRow, event_map, 0x12, C(parent, type_def) C(event_list, event)) \
    T(EventPtrRow, event_ptr, 0x13, C(event, event)) \
    T(EventRow, event, 0x14, C(flags, u16) C(name, string) C(type, type_def_or_ref)) \
    T(PropertyMapRow, property_map, 0x15, C(parent, type_def) C(property_list, property)) \
    T(PropertyPtrRow, property_ptr, 0x16, C(property, property)) \
    T(PropertyRow, property, 0x17, C(flags, u16) C(name, string) C(signature, blob)) \
    T(MethodSemanticsRow, method_semantics, 0x18, \
      C(semantics, u16) C(method, method_def) C(association, has_semantics)) \
    T(MethodImplRow, method_impl, 0x19, \
      C(type, type_def) C(body, method_def_or_ref) C(declaration, method_def_or_ref)) \
    T(ModuleRefRow, module_ref, 0x1A, C(name, string)) \
    T(TypeSpecRow, type_spec, 0x1B, C(signature, blob)) \
    T(ImplMapRow, impl_map, 0x1C, \
      C(flags, u16) C(member, member_forwarded) C(import_name, string) C(import_scope, module_ref)) \
    T(FieldRvaRow, field_rva, 0x1D, C(rva, u32) C(field, field)) \
    T(EncLogRow, enc_log, 0x1E, C(subject, u32) C(operation, u32)) \
    T(EncMapRow, enc_map, 0x1F, C(subject, u32)) \
    T(AssemblyRow, assembly, 0x20, \
      C(hash_algorithm, u32) C(major, u16) C(minor, u16) C(build, u16) C(revision, u16) C(flags, u32) \
      C(public_key, blob) C(name, string) C(culture, string)) \
    T(AssemblyProcessorRow, assembly_processor, 0x21, C(processor, u32)) \
    T(AssemblyOsRow, assembly_os, 0x22, C(platform, u32) C(major, u32) C(minor, u32)) \
    T(AssemblyRefRow, assembly_ref, 0x23, \
      C(major, u16) C(minor, u16) C(build, u16) C(revision, u16) C(flags, u32) C(public_key, blob) \
      C(name, string) C(culture, string) C(hash, blob)) \
    T(AssemblyRefProcessorRow, assembly_ref_processor, 0x24, C(processor, u32) C(assembly, assembly_ref)) \
    T(AssemblyRefOsRow, assembly_ref_os, 0x25, \
      C(platform, u32) C(major, u32) C(minor, u32) C(assembly, assembly_ref)) \
    T(FileRow, file, 0x26, C(flags, u32) C(name, string) C(hash, blob)) \
    T(ExportedTypeRow, exported_type, 0x27, \
      C(flags, u32) C(type_def_id, u32) C(name, string) C(name_space, string) C(implementation, implementation)) \
    T(ManifestResourceRow, manifest_resource, 0x28, \
      C(offset, u32) C(flags, u32) C(name, string) C(implementation, implementation)) \
    T(NestedClassRow, nested_class, 0x29, C(nested, type_def) C(enclosing, type_def)) \
    T(GenericParamRow, generic_param, 0x2A, \
      C(number, u16) C(flags, u16) C(owner, type_or_method_def) C(name, string)) \
    T(MethodSpecRow, method_spec, 0x2B, C(method, method_def_or_ref) C(instantiation, blob)) \
    T(GenericParamConstraintRow, generic_param_constraint, 0x2C, \
      C(owner, generic_param) C(constraint, type_def_or_ref)) \
    T(DocumentRow, document, 0x30, C(name, blob) C(hash_algorithm, guid) C(hash, blob) C(language, guid)) \
    T(MethodDebugInformationRow, method_debug_information, 0x31, C(document, document) C(sequence_points, blob)) \
    T(LocalScopeRow, local_scope, 0x32, \
      C(method, method_def) C(imports, import_scope) C(variable_list, local_variable) \
      C(constant_list, local_constant) C(start, u32) C(length, u32)) \
    T(LocalVariableRow, local_variable, 0x33, C(flags, u16) C(index, u16) C(name, string)) \
    T(LocalConstantRow, local_constant, 0x34, C(name, string) C(signature, blob)) \
    T(ImportScopeRow, import_scope, 0x35, C(parent, import_scope) C(imports, blob)) \
    T(StateMachineMethodRow, state_machine_method, 0x36, C(move_next, method_def) C(kickoff, method_def)) \
    T(CustomDebugInformationRow, custom_debug_information, 0x37, \
      C(parent, has_custom_debug_information) C(kind, guid) C(value, blob))

#define KILN_ATTRIBUTE_PARENTS \
    method_def, field, type_ref, type_def, param, interface_impl, member_ref, module, decl_security, property, \
    event, stand_alone_sig, module_ref, type_spec, assembly, assembly_ref, file, exported_type, manifest_resource, \
    generic_param, generic_param_constraint, method_spec

/// X(name, the table of each tag)
#define KILN_CODED_INDICES(X) \
    X(type_def_or_ref, type_def, type_ref, type_spec) \
    X(has_constant, field, param, property) \
    X(has_custom_attribute, KILN_ATTRIBUTE_PARENTS) \
    X(has_field_marshal, field, param) \
    X(has_decl_security, type_def, method_def, assembly) \
    X(member_ref_parent, type_def, type_ref, module_ref, method_def, type_spec) \
    X(has_semantics, event, property) \
    X(method_def_or_ref, method_def, member_ref) \
    X(member_forwarded, field, method_def) \
    X(implementation, file, assembly_ref, exported_type) \
    X(custom_attribute_type, none, none, method_def, member_ref, none) \
    X(resolution_scope, module, module_ref, assembly_ref, type_ref) \
    X(type_or_method_def, type_def, method_def) \
    X(has_custom_debug_information, \
      KILN_ATTRIBUTE_PARENTS, document, local_scope, local_variable, local_constant, import_scope)

// clang-format on
