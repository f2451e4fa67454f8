#include "vm/cache/compiled_code.hpp"

#include <algorithm>

#include "vm/memory_limit.hpp"
#include "vm/objects/modules.hpp"
#include "vm/threads/thread.hpp"
#include "vm/tiering/compiler.hpp"
#include "vm/tiering/engine.hpp"
#include "vm/tiering/method_state.hpp"

namespace kiln::vm::cache {

using backend::Relocation;

namespace {

constexpr unsigned longest_chain_of_callees = 24;

/// A direct call to a method is stored as one `through_cell`. An `own_address` has its offset in that of `target`.
struct StoredRelocation {
    uint32_t offset;
    Relocation::Kind kind;
    Reference target;
};

std::optional<StoredRelocation> stored_form(Runtime& runtime, EntryWriter& out, const Relocation& relocation) {
    using enum Relocation::Kind;
    const auto [offset, kind, target] = relocation;
    if (kind == own_address) return StoredRelocation{offset, kind, {0, static_cast<int32_t>(target)}};
    if (kind != branch) {
        const std::optional<Reference> reference = out.refer_to_value(target);
        if (!reference && kind == bucket) out.give_up();
        return reference ? std::optional(StoredRelocation{offset, kind, *reference}) : std::nullopt;
    }
    Engine& engine = runtime.engine();
    if (const CompiledMethod* callee = engine.code_map().find(reinterpret_cast<const std::byte*>(target) + 1)) {
        const std::optional<Reference> method = out.refer_to_value(reinterpret_cast<uint64_t>(callee->method));
        return StoredRelocation{offset, through_cell, method ? *method : out.refer_to(no_symbol)};
    }
    return StoredRelocation{offset, kind, out.refer_to(out.namer.make(Kind::stub, {engine.cache()->stub_at(target)}))};
}

/// Writes a table, and then what the pointer in each of its items stands for.
template <class Item>
void put_with_pointers(EntryWriter& out, const std::vector<Item>& items, void* Item::*pointer) {
    out.put_all(items);
    for (const Item& item : items) {
        if (item.*pointer == nullptr) continue;
        const std::optional<Reference> target = out.refer_to_value(reinterpret_cast<uint64_t>(item.*pointer));
        out.put(target ? *target : out.refer_to(no_symbol));
    }
}

template <class Item>
void get_with_pointers(Entry& entry, Arena& arena, ArenaVector<Item>& items, void* Item::*pointer) {
    for (Item item : entry.in.get_all<Item>()) {
        if (item.*pointer != nullptr) item.*pointer = entry.at(entry.in.get<Reference>());
        items.push_back(arena, item);
    }
}

/// Does not reach a safepoint, so no callee is retired meanwhile.
std::unique_ptr<CompiledMethod> link(Runtime& runtime, Entry& entry, std::span<const StoredRelocation> stored,
                                     bool is_quick) {
    std::vector<Assumption> assumptions;
    backend::Relocations relocations;
    relocations.places.reserve(stored.size());
    for (auto [offset, kind, reference] : stored) {
        const void* target = entry.at(reference);
        if (const void* code = kind == Relocation::Kind::through_cell ? final_code(target, is_quick) : nullptr) {
            kind = Relocation::Kind::branch;
            target = code;
            assumptions.emplace_back(Assumption::Kind::direct_call, code);
        }
        const bool is_own = kind == Relocation::Kind::own_address;
        relocations.places.push_back(
            {offset, kind, is_own ? static_cast<uint64_t>(reference.offset) : reinterpret_cast<uint64_t>(target)});
    }
    relocations.frames = entry.in.get_vector<CodeFrame>();
    const std::span<const std::byte> bytes = entry.in.get_all<std::byte>();
    backend::CompiledCode compiled;
    compiled.filter_context_offset = entry.in.get<int32_t>();
    compiled.return_sites = entry.in.get_vector<backend::CodeSite>();
    compiled.pad_offsets = entry.in.get_vector<uint32_t>();
    Arena arena;
    ir::Function tables(arena);
    tables.sites.clear();
    for (const ir::Site& site : entry.in.get_all<ir::Site>()) tables.sites.push_back(arena, site);
    get_with_pointers(entry, arena, tables.inlinees, &ir::Inlinee::method);
    get_with_pointers(entry, arena, tables.regions, &ir::Region::selector);
    for (const ir::Inlinee& inlinee : tables.inlinees) assumptions.emplace_back(Assumption::Kind::body, inlinee.method);
    std::ranges::sort(assumptions);
    assumptions.erase(std::unique(assumptions.begin(), assumptions.end()), assumptions.end());

    const std::optional<code::Block> block = backend::install_relocated(bytes, relocations);
    if (!block) return nullptr;
    compiled.block = *block;
    auto code = std::make_unique<CompiledMethod>(tables, std::move(compiled), runtime.memory());
    code->assumptions = {assumptions.begin(), assumptions.end()};
    code->charge.add(assumptions.size() * sizeof(Assumption));
    return code;
}

bool load(Thread& thread, Method* method, unsigned depth);

bool install(Thread& thread, Method* method, unsigned depth) {
    Runtime& runtime = thread.runtime;
    Engine& engine = runtime.engine();
    // Code does not test for its own module's initialiser, which runs when a method is first entered.
    if (!pending_modules(runtime, method).empty() || !has_room_to_compile(runtime)) return false;
    std::optional<Entry> entry = engine.cache()->find(thread, method, Section::compiled);
    const bool is_quick = !entry && !state_of(method).is_hot;
    if (is_quick) entry = engine.cache()->find(thread, method, Section::quick);
    if (!entry) return false;
    const std::span<const StoredRelocation> relocations = entry->in.get_all<StoredRelocation>();
    for (const StoredRelocation& each : relocations) {
        if (each.kind == Relocation::Kind::through_cell && depth < longest_chain_of_callees)
            load(thread, entry->at<Method>(each.target), depth + 1);
    }
    std::unique_ptr<CompiledMethod> code = link(runtime, *entry, relocations, is_quick);
    if (code == nullptr) return false;
    code->method = method;
    code->edition = code->own_edition = engine.edition();
    code->is_quick = is_quick;
    state_of(method).direct_callers = is_quick ? Callers::quick : Callers::any;
    method->entry.store(engine.code_map().add(std::move(code)).start(), std::memory_order_release);
    engine.update_statistics([](Statistics& figures) { ++figures.cached_compiled_methods; });
    return true;
}

bool load(Thread& thread, Method* method, unsigned depth) {
    Engine& engine = thread.runtime.engine();
    if (method->entry.load(std::memory_order_acquire) != engine.dispatch_entry) return true;
    if (!engine.cache()->has_machine_code(method)) return false;
    if (state_of(method).bypasses_cache) return false;
    std::atomic<Progress>& progress = state_of(method).progress;
    if (Progress idle = Progress::idle; !progress.compare_exchange_strong(idle, Progress::queued)) return false;
    try {
        if (install(thread, method, depth)) return true;
    } catch (...) {
        progress = Progress::idle;
        throw;
    }
    progress = Progress::idle;
    return false;
}

}  // namespace

void store_compiled(Runtime& runtime, const CompiledMethod& code, const backend::Relocations& relocations,
                    const ir::Function& function, const RecordingEnvironment& environment) {
    const Section section = code.is_quick ? Section::quick : Section::compiled;
    runtime.engine().cache()->store(code.method, section, [&](EntryWriter& out) {
        out.add_compilation(function, environment.notes());
        std::vector<StoredRelocation> stored;
        for (const Relocation& relocation : relocations.places) {
            if (const std::optional<StoredRelocation> form = stored_form(runtime, out, relocation))
                stored.push_back(*form);
        }
        out.put_all(stored);
        out.put_all(relocations.frames);
        out.put_all(std::span(code.start(), code.block.size));
        out.put(code.filter_context_offset);
        out.put_all(code.return_sites);
        out.put_all(code.pad_offsets);
        out.put_all(code.sites);
        put_with_pointers(out, code.inlinees, &ir::Inlinee::method);
        put_with_pointers(out, code.regions, &ir::Region::selector);
    });
}

bool load_compiled(Thread& thread, Method* method) {
    const Engine& engine = thread.runtime.engine();
    return engine.cache() != nullptr && engine.published_symbols() == nullptr && load(thread, method, 0);
}

}  // namespace kiln::vm::cache
