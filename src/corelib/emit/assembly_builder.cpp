// System.Reflection.Emit.RuntimeAssemblyBuilder: making a dynamic assembly.

#include <array>
#include <random>

#include "corelib/emit/emit.hpp"
#include "corelib/reflection/assembly_name.hpp"
#include "corelib/reflection/load_context.hpp"
#include "vm/memory_limit.hpp"
#include "vm/unloading/keepers.hpp"

namespace kiln::corelib {
namespace {

/// A random GUID (RFC 4122, version 4).
std::array<uint8_t, 16> new_module_id() {
    std::random_device source;
    auto id = std::bit_cast<std::array<uint8_t, 16>>(std::array{source(), source(), source(), source()});
    id[7] = (id[7] & 0x0F) | 0x40;
    id[8] = (id[8] & 0x3F) | 0x80;
    return id;
}

/// Raises `AppDomain.TypeResolve`, unless the compiler is only looking ahead.
void raise_type_resolve(Assembly& assembly, const std::string& name) {
    Thread* thread = vm::current_thread_if_any();
    if (thread == nullptr || &thread->runtime.loader() != &assembly.loader()) return;
    if (thread->stopped_stack.load() != 0 || thread->speculates) return;
    vm::call<Object*>(*thread, vm::corelib_method(thread->runtime, CoreMethod::context_on_type_resolve),
                      assembly_object(*thread, &assembly), vm::new_string(*thread, name));
}

void check_name(Thread& thread, std::string_view name) {
    if (name.empty()) raise_resource(thread, "System.ArgumentException", "ArgumentNull_AssemblyNameName");
}

void create(Thread& thread, OnStack<> context, const AssemblyNameParts* parts, uint32_t hash_algorithm, uint32_t access,
            OnStack<> result) {
    vm::require_room_for_types(thread);
    constexpr uint32_t sha1 = 0x8004, collect = 8;
    const std::string name = utf8_from(parts->name), culture = utf8_from(parts->culture);
    check_name(thread, name);
    metadata::AssemblyIdentity identity{name, culture, {}, parts->flags, {parts->key, parts->key_size}};
    std::ranges::replace_copy(parts->version, identity.version, uint16_t{UINT16_MAX}, uint16_t{0});

    types::Loader& loader = thread.runtime.loader();
    auto image = types::DynamicAssembly::new_image(loader, identity, hash_algorithm != 0 ? hash_algorithm : sha1,
                                                   new_module_id());
    const types::LoadContext home = *context != nullptr ? context_of(thread, *context) : nullptr;
    types::Owner& of_context = loader.context_owner(home);
    types::Owner& owner =
        (access & collect) != 0 ? vm::new_owner(thread, types::Owner::Kind::dynamic_assembly) : of_context;
    const types::OwnerHold hold = owner.hold();
    owner.depend_on(of_context);
    Assembly* assembly = loader.load_dynamic(std::move(image), home, owner);
    assembly->dynamic()->set_type_resolver(raise_type_resolve);
    assembly->upper().is_initialized = true;  // it has no module initialiser
    *result = assembly_object(thread, assembly);
    announce_new_assemblies(thread);
}

}  // namespace

void add_assembly_builder_natives(Natives& natives) { natives.add({qcall<create>("AppDomain_CreateDynamicAssembly")}); }

}  // namespace kiln::corelib
