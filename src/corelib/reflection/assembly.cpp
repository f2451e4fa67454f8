// System.Reflection.RuntimeAssembly: identity, references and resources.

#include <algorithm>

#include "corelib/reflection/assembly_name.hpp"

namespace kiln::corelib {
namespace {

constexpr int32_t no_resource = -1, embedded_resource = 5, resource_in_other_assembly = 2;

void get_full_name(Thread& thread, QCallAssembly assembly, OnStack<String> result) {
    metadata::AssemblyIdentity identity = assembly->image().identity();
    identity.flags |= metadata::assembly_flags::full_public_key;
    *result = display_name(thread, new_assembly_name(thread, identity));
}

void get_simple_name(Thread& thread, QCallAssembly assembly, OnStack<String> result) {
    *result = vm::new_string(thread, assembly->name());
}

void get_culture(Thread& thread, QCallAssembly assembly, OnStack<String> result) {
    if (!assembly->culture().empty()) *result = vm::new_string(thread, assembly->culture());
}

void get_version(Thread&, QCallAssembly assembly, int32_t* major, int32_t* minor, int32_t* build, int32_t* revision) {
    metadata::AssemblyIdentity identity = assembly->image().identity();
    const uint16_t* next = identity.version;
    for (int32_t* part : {major, minor, build, revision}) *part = *next++;
}

void get_public_key(Thread& thread, QCallAssembly assembly, OnStack<> result) {
    *result = byte_array(thread, assembly->image().identity().public_key);
}

uint32_t get_flags(Thread&, QCallAssembly assembly) { return assembly->image().identity().flags; }
uint32_t get_hash_algorithm(Thread&, QCallAssembly assembly) { return assembly->image().assembly(1).hash_algorithm(); }
uint32_t get_token(Object*) { return Token(Table::assembly, 1).value; }
bool is_dynamic(Assembly* assembly) { return assembly->dynamic() != nullptr; }

void get_location(Thread& thread, QCallAssembly assembly, OnStack<String> result) {
    *result = vm::new_string(thread, assembly->path());
}

Bool get_code_base(Thread& thread, QCallAssembly assembly, OnStack<String> result) {
    *result = vm::new_string(thread, "file://" + assembly->path());
    return !assembly->path().empty();
}

void get_runtime_version(Thread& thread, QCallAssembly assembly, OnStack<String> result) {
    *result = vm::new_string(thread, assembly->image().runtime_version());
}

void get_entry_point(Thread& thread, QCallAssembly assembly, OnStack<> result) {
    if (Method* method = assembly->entry_point()) *result = method_info(thread, method);
}

void get_references(Thread& thread, QCallAssembly assembly, OnStack<> result) {
    const metadata::Image& image = assembly->image();
    *result = object_array(thread, vm::corelib_type(thread.runtime, "System.Reflection.AssemblyName"),
                           image.rows(Table::assembly_ref),
                           [&](Token token) { return new_assembly_name(thread, image.identity_of(token)); });
}

Object* get_manifest_module(Thread& thread, Object* assembly) { return module_object(thread, assembly_from(assembly)); }

void get_module(Thread& thread, QCallAssembly assembly, const char16_t* name, OnStack<> result) {
    if (equal_ignoring_case(thread, assembly->image().module(1).name(), utf8_from(name))) {
        *result = module_object(thread, assembly.assembly);
    }
}

void get_modules(Thread& thread, QCallAssembly assembly, Bool, Bool, OnStack<Array> result) {
    Object* module = module_object(thread, assembly.assembly);
    *result = vm::new_vector(thread, module->type, 1);
    vm::store_reference(thread, (*result)->elements<Object*>(), module);
}

void get_resource_names(Thread& thread, QCallAssembly assembly, OnStack<> result) {
    const metadata::Image& image = assembly->image();
    *result = object_array(thread, assembly->loader().known(Known::string), image.rows(Table::manifest_resource),
                           [&](Token token) { return vm::new_string(thread, image.manifest_resource(token).name()); });
}

/// The assembly that embeds a resource, following forwards from `assembly`; null if there is none.
Assembly* find_resource_home(Assembly* assembly, std::string_view name) {
    for (unsigned hops = 0; hops < Type::max_depth; ++hops) {
        Token token = assembly->image().find_resource(name);
        if (!token) return nullptr;
        Token elsewhere = assembly->image().manifest_resource(token).implementation();
        if (!elsewhere) return assembly;
        if (elsewhere.table() != Table::assembly_ref) return nullptr;
        assembly = assembly->resolve_assembly(elsewhere);
    }
    return nullptr;
}

const uint8_t* get_resource(Thread& thread, QCallAssembly assembly, const char16_t* utf16_name, uint32_t* size) {
    if (utf16_name == nullptr) vm::raise(thread, "System.ArgumentNullException");
    std::string name = utf8_from(utf16_name);
    if (name.empty()) vm::raise(thread, "System.ArgumentException", "String cannot have zero length.");
    Assembly* home = find_resource_home(assembly.assembly, name);
    if (home == nullptr) {
        Method* event = vm::corelib_method(thread.runtime, CoreMethod::context_on_resource_resolve);
        Object* offered = vm::call<Object*>(thread, event, *assembly.object, vm::new_string(thread, name));
        home = offered != nullptr ? find_resource_home(assembly_from(offered), name) : nullptr;
    }
    if (home == nullptr) return nullptr;
    metadata::Bytes data = home->image().resource_data(home->image().find_resource(name));
    *size = static_cast<uint32_t>(data.size());
    return data.data();
}

int32_t get_resource_info(Thread& thread, QCallAssembly assembly, const char16_t* name, OnStack<> other,
                          OnStack<String>) {
    Assembly* home = find_resource_home(assembly.assembly, utf8_from(name));
    if (home == nullptr) return no_resource;
    if (home == assembly.assembly) return embedded_resource;
    *other = assembly_object(thread, home);
    return embedded_resource | resource_in_other_assembly;
}

Bool get_raw_metadata(Thread&, QCallAssembly assembly, const uint8_t** data, uint32_t* size) {
    if (is_dynamic(assembly.assembly)) return false;
    const metadata::PeFile& pe = assembly->image().pe();
    *size = pe.cli_header().metadata.size;
    *data = pe.at_rva(pe.cli_header().metadata.rva, *size).data();
    return true;
}

void get_executing_assembly(Thread& thread, const int32_t* mark, OnStack<> result) {
    Method* method = marked_method(thread, mark);
    *result = assembly_object(thread, method != nullptr ? method->assembly() : thread.runtime.loader().corelib());
}

}  // namespace

Object* new_assembly_name(Thread& thread, const metadata::AssemblyIdentity& identity) {
    String* name = vm::new_string(thread, identity.name);
    String* culture = vm::new_string(thread, identity.culture);
    static constexpr uint8_t no_key = 0;
    AssemblyNameParts parts{.name = name->chars(),
                            .culture = culture->chars(),
                            .key = identity.public_key.empty() ? &no_key : identity.public_key.data(),
                            .key_size = static_cast<uint32_t>(identity.public_key.size()),
                            .flags = identity.flags};
    std::copy(std::begin(identity.version), std::end(identity.version), parts.version);
    return new_assembly_name(thread, parts);
}

Object* new_assembly_name(Thread& thread, const AssemblyNameParts& parts) {
    Method* constructor = vm::corelib_method(thread.runtime, CoreMethod::assembly_name_from_parts);
    Object* name = vm::new_object(thread, constructor->owner());
    vm::call(thread, constructor, name, &parts);
    return name;
}

void add_assembly_natives(Natives& natives) {
    constexpr std::string_view owner = "System.Reflection.RuntimeAssembly";
    natives.add({
        qcall<get_full_name>("AssemblyNative_GetFullName"),
        qcall<get_simple_name>("AssemblyNative_GetSimpleName"),
        qcall<get_culture>("AssemblyNative_GetLocale"),
        qcall<get_version>("AssemblyNative_GetVersion"),
        qcall<get_public_key>("AssemblyNative_GetPublicKey"),
        qcall<get_flags>("AssemblyNative_GetFlags"),
        qcall<get_hash_algorithm>("AssemblyNative_GetHashAlgorithm"),
        leaf(owner, "GetTokenInternal", get_token),
        leaf(owner, "GetIsDynamic", is_dynamic),
        qcall<get_location>("AssemblyNative_GetLocation"),
        qcall<get_code_base>("AssemblyNative_GetCodeBase"),
        qcall<get_runtime_version>("AssemblyNative_GetImageRuntimeVersion"),
        qcall<get_entry_point>("AssemblyNative_GetEntryPoint"),
        qcall<get_references>("AssemblyNative_GetReferencedAssemblies"),
        native<get_manifest_module>(owner, "GetManifestModule(RuntimeAssembly)"),
        qcall<get_module>("AssemblyNative_GetModule"),
        qcall<get_modules>("AssemblyNative_GetModules"),
        qcall<get_resource_names>("AssemblyNative_GetManifestResourceNames"),
        qcall<get_resource>("AssemblyNative_GetResource"),
        qcall<get_resource_info>("AssemblyNative_GetManifestResourceInfo"),
        qcall<get_raw_metadata>("AssemblyNative_InternalTryGetRawMetadata"),
        qcall<get_executing_assembly>("AssemblyNative_GetExecutingAssembly"),
    });
}

}  // namespace kiln::corelib
