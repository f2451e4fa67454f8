// System.ModuleHandle and RuntimeModule, and finding an assembly's types.

#include "corelib/reflection/reflection.hpp"
#include "support/error.hpp"
#include "types/dynamic_assembly.hpp"

namespace kiln::corelib {
namespace {

using metadata::Image;

uint32_t get_token(Thread&, QCallAssembly) { return Token(Table::module, 1).value; }
uint32_t get_stream_version(Thread&, QCallAssembly) { return 0x20000; }

void get_global_type(Thread& thread, QCallAssembly module, OnStack<> result) {
    const types::DynamicAssembly* dynamic = module->dynamic();
    if (dynamic != nullptr && !dynamic->is_created(Token(Table::type_def, 1))) return;
    *result = vm::runtime_type(thread, module->global_type());
}

/// A ReadyToRun image is reported as the portable one that it was made from, since that is what kiln runs.
void get_pe_kind(Thread&, QCallAssembly module, uint32_t* kind, uint32_t* machine) {
    constexpr uint32_t il_only = 1, pe32_plus = 4, any_machine = 0x14C;
    const metadata::PeFile& pe = module->image().pe();
    *kind = *machine = 0;
    if (module->dynamic() != nullptr) return;
    *kind = il_only | (pe.is_pe32_plus() && !pe.is_ready_to_run() ? pe32_plus : 0);
    *machine = pe.is_ready_to_run() ? any_machine : pe.machine();
}

void get_scope_name(Thread& thread, QCallAssembly module, OnStack<String> result) {
    *result = vm::new_string(thread, module->image().module(1).name());
}

void get_path(Thread& thread, QCallAssembly module, OnStack<String> result) {
    *result = vm::new_string(thread, module->dynamic() != nullptr ? "<In Memory Module>"
                                     : module->path().empty()     ? "<Unknown>"
                                                                  : module->path());
}

struct Context {
    Context(const TypeHandle* of_type, int32_t type_count, const TypeHandle* of_method, int32_t method_count)
        : type_arguments(types_from(of_type, type_count)), method_arguments(types_from(of_method, method_count)) {}
    operator types::GenericContext() const { return {type_arguments, method_arguments}; }

    std::vector<Type*> type_arguments;
    std::vector<Type*> method_arguments;
};

void resolve_type(Thread& thread, QCallAssembly module, Token token, const TypeHandle* of_type, int32_t type_count,
                  const TypeHandle* of_method, int32_t method_count, OnStack<> result) {
    *result =
        vm::runtime_type(thread, module->resolve_type(token, Context(of_type, type_count, of_method, method_count)));
}

Method* resolve_method(Thread&, QCallAssembly module, Token token, const TypeHandle* of_type, int32_t type_count,
                       const TypeHandle* of_method, int32_t method_count) {
    return module->resolve_method(token, Context(of_type, type_count, of_method, method_count));
}

void resolve_field(Thread& thread, QCallAssembly module, Token token, const TypeHandle* of_type, int32_t type_count,
                   const TypeHandle* of_method, int32_t method_count, OnStack<> result) {
    Field* field = module->resolve_field(token, Context(of_type, type_count, of_method, method_count));
    if (field->is_literal()) fail<types::MissingFieldError>("The literal '{}' has no handle.", types::full_name(field));
    *result = field_info(thread, field);
}

[[noreturn]] void raise_load_failures(Thread& thread, Array* types, Array* all_errors, uint32_t count) {
    Array* errors = vm::new_vector(thread, all_errors->type->element(), count);
    vm::move_references(thread, errors->elements<Object*>(), all_errors->elements<Object*>(), count * sizeof(Object*));
    Type* type = vm::corelib_type(thread.runtime, "System.Reflection.ReflectionTypeLoadException");
    Object* exception = vm::new_object(thread, type);
    Type* parameters[] = {type->loader().vector_of(type->loader().known(Known::type)), errors->type};
    vm::call(thread, type->find_method(".ctor", parameters), exception, types, errors);
    vm::raise(thread, exception);
}

void get_types(Thread& thread, QCallAssembly module, OnStack<Array> result) {
    const std::vector<Token> present = module->image().present_types();
    const auto count = static_cast<uint32_t>(std::max<size_t>(present.size(), 1) - 1);  // without <Module>
    Array* errors = vm::new_vector(thread, module->loader().known(Known::exception), count);
    uint32_t failures = 0;
    auto load = [&](Token token) -> Object* {
        try {
            return vm::runtime_type(thread, module->resolve_type(token));
        } catch (const Error&) {
            vm::make_pending(thread);
            if (vm::pending_abort(thread) != vm::Abort::none) throw vm::PendingException();
            vm::store_reference(thread, errors->elements<Object*>() + failures++, vm::take_pending(thread));
            return nullptr;
        }
    };
    metadata::TokenRange tokens(present.data() + present.size() - count, count);
    *result = object_array(thread, module->loader().known(Known::runtime_type), tokens, load);
    if (failures != 0) raise_load_failures(thread, *result, errors, failures);
}

void get_exported_types(Thread& thread, QCallAssembly assembly, OnStack<> result) {
    std::vector<Type*> found;
    for (Token token : assembly->image().present_types()) {
        if (is_exported(assembly->image(), token)) found.push_back(assembly->resolve_type(token));
    }
    *result = type_array(thread, found);
}

void get_forwarded_type(Thread& thread, QCallAssembly assembly, Token token, OnStack<> result) {
    auto row = assembly->image().exported_type(token);
    if (row.implementation().table() != Table::assembly_ref) return;
    *result = vm::runtime_type(thread, assembly->get_type(row.name_space(), row.name()));
}

/// A type's name may itself contain dots, so each dot is tried as the end of the namespace.
Type* find_by_full_name(Assembly* assembly, std::string_view name) {
    for (size_t dot = name.rfind('.'); dot != std::string_view::npos && dot != 0; dot = name.rfind('.', dot - 1)) {
        if (Type* type = assembly->find_type(name.substr(0, dot), name.substr(dot + 1))) return type;
    }
    return assembly->find_type("", name);
}

void get_type(Thread& thread, QCallAssembly assembly, const char* name, const char* const* nested, int32_t nested_count,
              OnStack<> result) {
    Type* type = find_by_full_name(assembly.assembly, name);
    for (int32_t i = 0; i < nested_count && type != nullptr; ++i) type = Assembly::find_nested_type(type, nested[i]);
    if (type != nullptr) *result = vm::runtime_type(thread, type);
}

std::string dotted(const metadata::TypeName& name) {
    return name.name_space.empty() ? std::string(name.name) : fmt::format("{}.{}", name.name_space, name.name);
}

Type* find_ignoring_case(Thread& thread, Assembly* assembly, const std::string& wanted) {
    for (Table table : {Table::type_def, Table::exported_type}) {
        for (Token token : assembly->image().rows(table)) {
            const metadata::TypeName name = assembly->image().type_name(token);
            if (!equal_ignoring_case(thread, dotted(name), wanted)) continue;
            if (Type* found = assembly->find_type(name.name_space, name.name)) return found;
        }
    }
    return nullptr;
}

Type* find_nested_ignoring_case(Thread& thread, Type* outer, const std::string& wanted) {
    const Image& image = outer->assembly()->image();
    for (Token token : image.nested_types_of(outer->token())) {
        if (equal_ignoring_case(thread, dotted(image.type_name(token)), wanted))
            return outer->assembly()->resolve_type(token);
    }
    return nullptr;
}

void get_type_ignoring_case(Thread& thread, QCallAssembly assembly, const char16_t* name, const char16_t* const* nested,
                            int32_t nested_count, OnStack<> result) {
    Type* type = find_ignoring_case(thread, assembly.assembly, utf8_from(name));
    for (int32_t i = 0; i < nested_count && type != nullptr; ++i) {
        type = find_nested_ignoring_case(thread, type, utf8_from(nested[i]));
    }
    if (type != nullptr) *result = vm::runtime_type(thread, type);
}

}  // namespace

void add_module_natives(Natives& natives) {
    natives.add({
        qcall<get_token>("ModuleHandle_GetToken"),
        qcall<get_stream_version>("ModuleHandle_GetMDStreamVersion"),
        qcall<get_global_type>("ModuleHandle_GetModuleType"),
        qcall<get_pe_kind>("ModuleHandle_GetPEKind"),
        qcall<resolve_type>("ModuleHandle_ResolveType"),
        qcall<resolve_method>("ModuleHandle_ResolveMethod"),
        qcall<resolve_field>("ModuleHandle_ResolveField"),
        qcall<get_scope_name>("RuntimeModule_GetScopeName"),
        qcall<get_path>("RuntimeModule_GetFullyQualifiedName"),
        qcall<get_types>("RuntimeModule_GetTypes"),
        qcall<get_exported_types>("AssemblyNative_GetExportedTypes"),
        qcall<get_forwarded_type>("AssemblyNative_GetForwardedType"),
        qcall<get_type>("AssemblyNative_GetTypeCore"),
        qcall<get_type_ignoring_case>("AssemblyNative_GetTypeCoreIgnoreCase"),
    });
}

}  // namespace kiln::corelib
