// `AssemblyLoadContext` and `Assembly.Load`. A context's native handle, which is also its `LoadContext`, is the GC
// handle of its object; the default context's is null. A collectible context has an owner of its own.

#include "corelib/reflection/load_context.hpp"

#include <algorithm>

#include <unordered_map>
#include "corelib/reflection/assembly_name.hpp"
#include "corelib/reflection/binding.hpp"
#include "os/files.hpp"
#include "support/error.hpp"
#include "vm/exceptions/source_positions.hpp"
#include "vm/interop/native_libraries.hpp"
#include "vm/memory_limit.hpp"
#include "vm/objects/statics.hpp"
#include "vm/unloading/unloader.hpp"

namespace kiln::corelib {
namespace {

using types::LoadContext;

constexpr std::string_view context_class = "System.Runtime.Loader.AssemblyLoadContext";

/// Assemblies that stay alive for as long as this does.
struct HeldAssemblies {
    explicit HeldAssemblies(std::vector<Assembly*> assemblies) : all(std::move(assemblies)) {
        for (Assembly* assembly : all) {
            if (owner_of(assembly).is_collectible()) holds.push_back(owner_of(assembly).hold());
        }
    }

    std::vector<Assembly*> all;
    std::vector<types::OwnerHold> holds;
};

struct Request {
    std::string_view name;
    std::string_view culture;
    LoadContext context;
    Assembly* requester;  ///< may be null
    const uint16_t* version;

    /// Null for an assembly that is too old.
    Assembly* accept(Assembly* found) const { return found != nullptr && satisfies(*found, version) ? found : nullptr; }
};

/// The exception's type is chosen from the cause's `HResult`, which it keeps.
[[noreturn]] void raise_failed_resolver(Thread& thread, String* name, Object* cause) {
    constexpr uint32_t no_file = 0x80070002, no_folder = 0x80070003, bad_format = 0x8007000B, no_memory = 0x8007000E;
    const uint32_t result = vm::field_of<uint32_t>(cause, CoreField::exception_hresult);
    if (result == no_memory) vm::raise(thread, cause);
    const CoreField file_name = result == no_file || result == no_folder ? CoreField::file_not_found_name
                                : result == bad_format                   ? CoreField::bad_image_name
                                                                         : CoreField::file_load_name;
    const std::string_view type = entry_of(entry_of(file_name).owner).full_name;
    const std::string message = fmt::format("Could not load file or assembly '{}'. {}", vm::to_utf8(name),
                                            vm::exception_message(thread, cause));
    Object* exception = vm::new_exception(thread, type, message);
    set_reference(thread, exception, file_name, name);
    set_reference(thread, exception, CoreField::exception_inner, cause);
    vm::field_of<uint32_t>(exception, CoreField::exception_hresult) = result;
    vm::raise(thread, exception);
}

class LoadContexts final : public vm::Part, public types::AssemblyResolver {
public:
    explicit LoadContexts(vm::Runtime& runtime) : runtime_(runtime), loader_(runtime.loader()) {}

    // Managed resolvers are consulted only if the thread is running inside this runtime.
    Assembly* resolve(Assembly& requester, const metadata::AssemblyIdentity& reference) override {
        Request request{reference.name, reference.culture, requester.load_context(), &requester, reference.version};
        Thread* thread = vm::current_thread_if_any();
        if (thread != nullptr && &thread->runtime == &runtime_ && thread->stopped_stack.load() == 0) {
            if (thread->speculates) return load_unnoticed(*thread, request);
            return load(*thread, request, [&] { return new_assembly_name(*thread, reference); });
        }
        Assembly* loaded = loader_.find_loaded(request.name, request.context, request.culture);
        return loaded != nullptr || request.context != nullptr ? request.accept(loaded) : probe(request);
    }

    /// `make_name` gives the `AssemblyName`, which is made only if managed code has to be asked.
    template <class MakeName>
    Assembly* load(Thread& thread, const Request& request, const MakeName& make_name) {
        Assembly* found = request.accept(loader_.find_loaded(request.name, request.context, request.culture));
        try {
            if (found == nullptr && request.context != nullptr)
                found = ask(thread, CoreMethod::context_resolve, request.context, make_name());
            if (found == nullptr) found = probe(request);
            if (found == nullptr) found = raise_events(thread, request, make_name());
            if (found != nullptr && !loader_.context_owner(request.context).depend_on(owner_of(found)))
                raise_resource(thread, "System.NotSupportedException", "NotSupported_CollectibleBoundNonCollectible");
        } catch (const vm::PendingException&) {
            if (vm::pending_abort(thread) != vm::Abort::none) throw;
            Object* cause = vm::take_pending(thread);
            raise_failed_resolver(thread, display_name(thread, make_name()), cause);
        }
        announce_new_assemblies(thread);
        return found;
    }

    /// Raises `AppDomain.AssemblyLoad` for each assembly that has not been announced yet.
    void announce_new_assemblies(Thread& thread) {
        const HeldAssemblies added(take_unannounced());
        for (Assembly* assembly : added.all) {
            if (!has_listener(thread)) return;
            vm::call(thread, vm::corelib_method(runtime_, CoreMethod::context_on_assembly_load),
                     assembly_object(thread, assembly));
        }
    }

    /// A collectible context keeps its assemblies until it is told to unload.
    void hold(LoadContext context, types::Owner& owner) {
        types::OwnerHold hold = owner.hold();
        const std::lock_guard lock(mutex_);
        holds_[context] = std::move(hold);
    }
    void release(LoadContext context) {
        const std::lock_guard lock(mutex_);
        holds_.erase(context);
    }

    std::atomic<const void*> default_handle{};

private:
    std::vector<Assembly*> take_unannounced() {
        std::vector<Assembly*> all = loader_.assemblies();
        std::erase_if(all, [](Assembly* assembly) { return assembly->upper().is_announced.exchange(true); });
        return all;
    }

    bool has_listener(Thread& thread) {
        Field* event = vm::corelib_field(runtime_, CoreField::context_assembly_load);
        return load_unaligned<Object*>(vm::static_address(thread, event)) != nullptr;
    }

    /// Loads an assembly only if the program cannot observe that: it is loaded already, or is the framework's. Runs no
    /// managed code.
    Assembly* load_unnoticed(Thread& thread, const Request& request) {
        if (Assembly* loaded = loader_.find_loaded(request.name, request.context, request.culture))
            return request.accept(loaded);
        if (request.context != nullptr || !request.culture.empty() || has_listener(thread)) return nullptr;
        if (!files::is_file(fmt::format("{}/{}.dll", loader_.options().framework_directory, request.name)))
            return nullptr;
        Assembly* found = probe(request);
        if (!has_listener(thread)) take_unannounced();
        return found;
    }

    Assembly* probe(const Request& request) {
        if (!request.culture.empty()) return probe_satellite(request);
        bool looks_beside = request.requester != nullptr && request.context == nullptr;
        return request.accept(looks_beside ? request.requester->find_dependency(request.name)
                                           : loader_.probe(request.name));
    }

    /// Finds a satellite assembly. CoreLib looks only beside the parent assembly, which may be in a package's
    /// platform-specific folder.
    Assembly* probe_satellite(const Request& request) {
        if (Assembly* found = loader_.find_loaded(request.name, nullptr, request.culture)) return found;
        for (const std::string& root : vm::folders_in_property(runtime_, "PLATFORM_RESOURCE_ROOTS")) {
            const std::string path = fmt::format("{}{}/{}.dll", root, request.culture, request.name);
            if (files::is_file(path)) return loader_.load_file(path);
        }
        return nullptr;
    }

    Assembly* ask(Thread& thread, CoreMethod method, const void* handle, Object* name) {
        return assembly_from(vm::call<Object*>(thread, vm::corelib_method(runtime_, method), handle, name));
    }

    Assembly* raise_events(Thread& thread, const Request& request, Object* name) {
        vm::call(thread, vm::corelib_method(runtime_, CoreMethod::context_initialize_default));
        const void* own = request.context != nullptr ? request.context : default_handle.load();
        Assembly* found =
            request.culture.empty() ? nullptr : ask(thread, CoreMethod::context_resolve_satellite, own, name);
        if (found == nullptr && own != default_handle)
            found = ask(thread, CoreMethod::context_resolve_by_event, default_handle, name);
        if (found == nullptr) found = ask(thread, CoreMethod::context_resolve_by_event, own, name);
        if (found != nullptr) return found;
        Object* requester = request.requester != nullptr ? assembly_object(thread, request.requester) : nullptr;
        found = ask(thread, CoreMethod::context_on_assembly_resolve, requester, display_name(thread, name));
        if (found != nullptr && owner_of(found).is_collectible())
            raise_resource(thread, "System.NotSupportedException", "NotSupported_CollectibleAssemblyResolve");
        return found;
    }

    vm::Runtime& runtime_;
    types::Loader& loader_;
    std::mutex mutex_;
    std::unordered_map<LoadContext, types::OwnerHold> holds_;
};

LoadContexts& contexts_of(Thread& thread) { return thread.runtime.part<LoadContexts>(); }

/// The handle is strong, unless the context is collectible.
LoadContext initialize_context(Thread& thread, gc::Handle handle, Bool is_default, Bool is_collectible) {
    if (is_default) contexts_of(thread).default_handle = handle;
    if (is_collectible) {
        const std::string name =
            vm::to_utf8(vm::field_of<String*>(static_cast<Object*>(*handle), CoreField::context_name));
        types::Owner& owner = vm::new_owner(thread, types::Owner::Kind::load_context, name);
        contexts_of(thread).hold(handle, owner);
        thread.runtime.loader().set_context_owner(handle, owner);
        vm::destroy_with(thread.runtime, owner, handle);
    }
    return is_default ? nullptr : handle;
}

/// From now on the assemblies keep the context's object alive, and nothing keeps them but their uses.
void prepare_release(Thread& thread, LoadContext context, gc::Handle strong) {
    types::Owner& owner = thread.runtime.loader().context_owner(context);
    vm::keep_with(thread, owner, static_cast<Object*>(*strong));
    thread.runtime.heap().handles().destroy(strong);
    vm::state_of(owner)->is_unloading = true;
    contexts_of(thread).release(context);
}

LoadContext get_context(Thread&, QCallAssembly assembly) { return assembly->load_context(); }
bool is_tracing_enabled() { return false; }

Bool is_collectible(Thread&, QCallAssembly assembly) { return owner_of(assembly.assembly).is_collectible(); }

/// Profile-guided precompilation has no meaning here, and CoreCLR too may ignore it.
void set_profile_root(Thread&, const char16_t*) {}
void start_profile(Thread&, const char16_t*, LoadContext) {}

[[noreturn]] void raise_not_found(Thread& thread, String* file) {
    std::string message = fmt::format(
        "Could not load file or assembly '{}'. The system cannot find the file specified.\n", vm::to_utf8(file));
    Object* exception = vm::new_exception(thread, "System.IO.FileNotFoundException", message);
    set_reference(thread, exception, CoreField::file_not_found_name, file);
    vm::raise(thread, exception);
}

Object* loaded(Thread& thread, Assembly* assembly) {
    if (owner_of(assembly).is_collectible()) vm::report_owned_memory(thread);
    contexts_of(thread).announce_new_assemblies(thread);
    return assembly_object(thread, assembly);
}

void load_by_name(Thread& thread, const AssemblyNameParts* parts, OnStack<> requesting, const int32_t* mark,
                  Bool must_exist, OnStack<> context, OnStack<> result) {
    std::string name = utf8_from(parts->name);
    std::string culture = utf8_from(parts->culture);
    if (name.empty()) vm::raise(thread, "System.ArgumentException", "String cannot have zero length.");
    Request request{name, culture, nullptr, assembly_from(*requesting), parts->version};
    if (*context != nullptr) {
        request.context = context_of(thread, *context);
    } else {
        Method* caller = request.requester == nullptr ? marked_method(thread, mark) : nullptr;
        if (caller != nullptr) request.requester = caller->assembly();
        if (request.requester != nullptr) request.context = request.requester->load_context();
    }
    const types::OwnerHold hold = thread.runtime.loader().context_owner(request.context).hold();
    // Resolvers and exceptions see "Culture=neutral, PublicKeyToken=null" where the caller gave neither.
    static constexpr uint8_t no_key = 0;
    AssemblyNameParts complete = *parts;
    if (complete.culture == nullptr) complete.culture = u"";
    if (complete.key == nullptr) complete.key = &no_key;
    auto make_name = [&] { return new_assembly_name(thread, complete); };
    if (Assembly* found = contexts_of(thread).load(thread, request, make_name)) {
        *result = assembly_object(thread, found);
    } else if (must_exist) {
        raise_not_found(thread, display_name(thread, make_name()));
    }
}

void load_from_path(Thread& thread, LoadContext context, const char16_t* path, const char16_t*, OnStack<> result) {
    try {
        vm::require_room_for_types(thread);
        *result = loaded(thread, load_named_file(thread, utf8_from(path), context));
    } catch (const types::FileNotFoundError&) {
        raise_not_found(thread, vm::new_string(thread, std::u16string_view(path)));
    }
}

void load_from_bytes(Thread& thread, LoadContext context, const uint8_t* bytes, uint32_t size, const uint8_t* pdb,
                     uint32_t pdb_size, OnStack<> result) {
    vm::require_room_for_types(thread, size);
    Assembly* assembly = load_given_bytes(thread, {bytes, size}, context);
    if (pdb != nullptr) vm::offer_pdb(thread.runtime, *assembly, {pdb, pdb_size});
    *result = loaded(thread, assembly);
}

void get_loaded(Thread& thread, OnStack<> result) {
    const HeldAssemblies assemblies(thread.runtime.loader().assemblies());
    *result = object_array(thread, vm::corelib_type(thread.runtime, "System.Reflection.Assembly"), assemblies.all,
                           [&](Assembly* assembly) { return assembly_object(thread, assembly); });
}

uint32_t get_loaded_count(Thread& thread) { return static_cast<uint32_t>(thread.runtime.loader().assemblies().size()); }

}  // namespace

LoadContext context_of(Thread& thread, Object* object) {
    const auto context = vm::field_of<LoadContext>(object, CoreField::context_handle);
    if (!vm::field_of<bool>(object, CoreField::context_is_collectible)) return context;
    // The object can outlive its owner, and its handle may then have gone to another context.
    if (!thread.runtime.loader().context_owner(context).is_collectible() ||
        *static_cast<Object* const*>(context) != object)
        raise_resource(thread, "System.InvalidOperationException", "AssemblyLoadContext_Verify_NotUnloading");
    return context;
}

void announce_new_assemblies(Thread& thread) { contexts_of(thread).announce_new_assemblies(thread); }

void install_load_contexts(vm::Runtime& runtime) { runtime.loader().set_resolver(&runtime.part<LoadContexts>()); }

void add_load_context_natives(Natives& natives) {
    natives.add({
        qcall<initialize_context>("AssemblyNative_InitializeAssemblyLoadContext"),
        qcall<prepare_release>("AssemblyNative_PrepareForAssemblyLoadContextRelease"),
        qcall<get_context>("AssemblyNative_GetLoadContextForAssembly"),
        leaf(context_class, "IsTracingEnabled", is_tracing_enabled),
        qcall<is_collectible>("AssemblyNative_GetIsCollectible"),
        qcall<set_profile_root>("MultiCoreJIT_InternalSetProfileRoot"),
        qcall<start_profile>("MultiCoreJIT_InternalStartProfile"),
        qcall<load_by_name>("AssemblyNative_InternalLoad"),
        qcall<load_from_path>("AssemblyNative_LoadFromPath"),
        qcall<load_from_bytes>("AssemblyNative_LoadFromStream"),
        qcall<get_loaded>("AssemblyNative_GetLoadedAssemblies"),
        qcall<get_loaded_count>("AssemblyNative_GetAssemblyCount"),
    });
}

}  // namespace kiln::corelib
