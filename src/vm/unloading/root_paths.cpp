// Says in words why a load context is alive. An address that is left on this thread's stack would itself keep a context
// alive, so each step that sees one has a frame of its own, which is then wiped.

#include "vm/unloading/root_paths.hpp"

#include <algorithm>
#include <list>

#include "support/error.hpp"
#include "types/held_types.hpp"
#include "types/source_names.hpp"
#include "vm/calls/invoke.hpp"
#include "vm/objects/statics.hpp"
#include "vm/threads/heap_embedder.hpp"
#include "vm/threads/thread.hpp"
#include "vm/unloading/unloader.hpp"

namespace kiln::vm {

namespace {

using gc::RootPath;
using types::source_name;

/// A weak reference to an owner's keeper.
class Suspect {
public:
    Suspect(gc::HandleTable& handles, Object* keeper)
        : handles_(handles), handle_(handles.create(gc::HandleKind::weak_long, keeper)) {}
    Suspect(const Suspect&) = delete;
    ~Suspect() { handles_.destroy(handle_); }

    gc::Handle handle() const { return handle_; }

private:
    gc::HandleTable& handles_;
    gc::Handle handle_;
};

/// The fields that lead from `type` to the reference at `offset`: "entry.key". Empty if there are none.
std::string fields_at(Type* type, size_t offset) {
    for (Type* level = type; level != nullptr; level = level->parent()) {
        for (Field* field : level->instance_fields()) {
            Type* held = types::held_type(field);
            if (offset - field->offset() >= held->size()) continue;
            const std::string inner = held->is_struct() ? fields_at(held, offset - field->offset()) : "";
            return types::plain(field->name()) + (inner.empty() ? "" : "." + inner);
        }
    }
    return {};
}

std::string static_name(Field* field) {
    return fmt::format("{} field {}", field->is_thread_static() ? "thread-static" : "static", source_name(field));
}

bool holds_statics(const Type* type) {
    return type->kind() == types::ElementType::class_ && type->element() != nullptr;
}

std::string describe_link(Type* type, size_t offset) {
    const bool is_statics = holds_statics(type);
    const std::string name = is_statics ? "the statics of " + source_name(type->element()) : source_name(type);
    if (offset == RootPath::Link::through_type) return name + ", whose type is collectible";
    if (offset == RootPath::Link::through_handle)
        return name + ", as the key of a ConditionalWeakTable or DependentHandle";
    if (Field* field = is_statics ? static_field_in(type, offset) : nullptr) return static_name(field);
    if (type->is_array()) {
        const size_t within = offset - type->shape().elements_offset, size = type->shape().element_size;
        const std::string fields = type->element()->is_struct() ? fields_at(type->element(), within % size) : "";
        return fmt::format("{}, element {}{}", name, within / size, fields.empty() ? "" : ", field " + fields);
    }
    const std::string fields = fields_at(type, type->is_value_type() ? offset - Object::data_offset : offset);
    return fields.empty() ? name : name + ", field " + fields;
}

class Explainer {
public:
    explicit Explainer(Thread& thread) : thread_(thread), runtime_(thread.runtime) {}

    [[gnu::noinline]] std::list<Suspect> suspects() {
        std::list<Suspect> all;
        std::vector<Object*> keepers;  // pinned, and no safepoint comes before they are in handles
        runtime_.loader().owners().for_each([&](Owner& owner) {
            const OwnerState* state = state_of(owner);
            if (state != nullptr && state->is_unloading) keepers.push_back(state->keeper);
        });
        for (Object* keeper : keepers) all.emplace_back(runtime_.heap().handles(), keeper);
        return all;
    }

    [[gnu::noinline]] std::optional<LingeringContext> explain(const Suspect& suspect) {
        std::optional<RootPath> path;
        uses_ = runtime_.unloader().record_uses([&] { path = HeapEmbedder::find_path(thread_, suspect.handle()); });
        if (!path) return std::nullopt;
        // The other threads are running again, and may drop what the path names.
        std::vector<types::OwnerHold> holds;
        for (const RootPath::Link& link : path->links) holds.push_back(owner_of(type_of(link)).hold());
        for (const Unloader::Use& use : uses_) holds.push_back((use.method ? owner_of(use.method) : *use.owner).hold());
        Owner& owner = owner_with(*suspect.handle());
        holds.push_back(owner.hold());

        LingeringContext context{std::string(state_of(owner)->name)};
        for (types::Assembly* assembly : runtime_.loader().assemblies()) {
            if (&owner_of(assembly) == &owner) context.assemblies.emplace_back(assembly->name());
        }
        context.path.push_back(describe_root(*path, owner));
        describe_links(*path, context.path);
        return context;
    }

private:
    static Type* type_of(const RootPath::Link& link) { return static_cast<Type*>(const_cast<void*>(link.type)); }
    static bool is_keeper(const RootPath::Link& link) { return types::matches(type_of(link), CoreType::keeper); }

    Owner& owner_with(const void* keeper) {
        Owner* found = nullptr;
        runtime_.loader().owners().for_each([&](Owner& owner) {
            if (state_of(owner) != nullptr && state_of(owner)->keeper == keeper) found = &owner;
        });
        KILN_CHECK(found != nullptr);
        return *found;
    }

    static std::string describe_use(const Unloader::Use& use) {
        if (use.is_held) return "a handle that the host has to one of its assemblies, types or members";
        const std::string thread = use.thread_id != 0 ? fmt::format("thread {}", use.thread_id) : "a thread";
        if (use.method == nullptr) return "the stack of " + thread + ", which refers to one of its types or methods";
        return fmt::format("{}, which is running {}", thread, source_name(use.method));
    }

    std::string describe_root(const RootPath& path, Owner& wanted) {
        if (is_keeper(path.links.front())) {
            const auto holds = [&](const Unloader::Use& use) {
                if (path.slot != nullptr) return use.is_held && state_of(*use.owner)->handle == path.slot;
                return !use.is_held && (path.links.size() > 1) == (use.owner != &wanted);
            };
            // A running method says more than a word on some other stack, which may be stale.
            const auto runs = [&](const Unloader::Use& use) { return use.method != nullptr && holds(use); };
            auto use = std::ranges::find_if(uses_, runs);
            if (use == uses_.end()) use = std::ranges::find_if(uses_, holds);
            if (use != uses_.end()) return describe_use(*use);
        }
        switch (path.root) {
        case RootPath::Root::stack: return "a local variable or temporary of a running method";
        case RootPath::Root::finalizer_queue: return "an object that is waiting for its finalizer";
        case RootPath::Root::handle: return "a GCHandle, or an Object that the host holds";
        case RootPath::Root::slot: break;
        }
        Field* field = static_field_at(runtime_, path.slot);
        return field != nullptr ? static_name(field) : "the runtime";
    }

    /// Keepers and their lists are not the program's objects, so they are left out.
    static void describe_links(const RootPath& path, std::vector<std::string>& lines) {
        bool is_in_list = false;
        for (size_t i = 0; i + 1 < path.links.size(); ++i) {
            const RootPath::Link& link = path.links[i];
            if (is_keeper(link)) {
                lines.emplace_back("another collectible context, assembly or dynamic method, which uses what follows");
                is_in_list = link.offset != RootPath::Link::through_handle;
            } else if (is_in_list) {
                is_in_list = link.offset != Array::elements_offset;  // see `keep_with`
            } else if (is_keeper(path.links[i + 1]) && type_of(link)->is_delegate() &&
                       link.offset == types::Delegate::method_base_offset) {
                lines.push_back(source_name(type_of(link)) + ", whose method is collectible");
            } else {
                lines.push_back(describe_link(type_of(link), link.offset));
            }
        }
    }

    Thread& thread_;
    Runtime& runtime_;
    std::vector<Unloader::Use> uses_;
};

}  // namespace

std::vector<LingeringContext> explain_lingering_contexts(Thread& thread) {
    std::vector<LingeringContext> contexts;
    if (!thread.runtime.loader().owners().has_collectible()) return contexts;
    // A context's finalizer starts its unloading, and its objects' finalizers then keep it for another collection.
    constexpr int rounds = 3;
    for (int i = 0; i < rounds; ++i) {
        clear_unused_stack();
        HeapEmbedder::collect(thread, gc::CollectionKind::full);
        call(thread, corelib_method(thread.runtime, "System.GC", "WaitForPendingFinalizers", 0));
    }
    Explainer explainer(thread);
    for (const Suspect& suspect : explainer.suspects()) {
        clear_unused_stack();
        if (std::optional<LingeringContext> context = explainer.explain(suspect)) contexts.push_back(*context);
    }
    clear_unused_stack();
    return contexts;
}

}  // namespace kiln::vm
