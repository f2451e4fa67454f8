// The JIT's pipeline, for running and for listing.

#include "vm/compiler.hpp"

#include "ir/text.hpp"
#include "ir/verifier.hpp"
#include "support/error.hpp"
#include "types/names.hpp"
#include "vm/engine.hpp"
#include "vm/import_environment.hpp"
#include "vm/method_state.hpp"
#include "vm/objects.hpp"
#include "vm/thread.hpp"

namespace kiln::vm {

namespace {

bool is_dumped(const DebugOptions& debug, Method* method) {
    return !debug.dump_method.empty() && types::qualified_name(method).find(debug.dump_method) != std::string::npos;
}

const void* final_code(const void* callable) {
    const auto* method = static_cast<const Method*>(callable);
    const void* entry = method->entry.load(std::memory_order_acquire);
    return entry != method->loader().options().initial_entry ? entry : nullptr;
}

importer::Replacement replacement_for(Method* method, const LoopEntry& loop, Arena& arena) {
    std::span<const uint8_t> stays_in_frame = state_of(method).stays_in_frame;
    std::span<uint32_t> offsets = arena.array<uint32_t>(stays_in_frame.size());
    for (uint32_t i = 0; i < offsets.size(); ++i) offsets[i] = interp::slot_offset(*interp::code_of(*method), i);
    return {loop.il_offset, offsets, stays_in_frame};
}

std::string name_of(const ir::Inst& constant) {
    switch (static_cast<ir::Symbol>(constant.aux)) {
    case ir::Symbol::type: return types::full_name(reinterpret_cast<Type*>(constant.imm));
    case ir::Symbol::method: return types::qualified_name(reinterpret_cast<Method*>(constant.imm));
    case ir::Symbol::object: {
        auto* object = reinterpret_cast<Object*>(constant.imm);
        if (object->type->is(Known::string)) return '"' + to_utf8(static_cast<String*>(object)) + '"';
        if (object->type->is(Known::runtime_type)) return "typeof(" + types::full_name(type_from(object)) + ')';
        return "object " + types::full_name(object->type);
    }
    default: return {};
    }
}

void describe(const ir::Function& function, const backend::CompiledCode& compiled, MachineCode& listing) {
    listing.code = compiled.block.executable;
    listing.size = compiled.code_size;
    for (const ir::Inst& inst : function.insts) {
        std::string name = inst.op == ir::Op::constant ? name_of(inst) : "";
        if (name.empty()) continue;
        const auto* address = reinterpret_cast<const void*>(inst.imm);
        const void* code = static_cast<ir::Symbol>(inst.aux) == ir::Symbol::method ? final_code(address) : nullptr;
        if (code != nullptr) listing.names.push_back({reinterpret_cast<uintptr_t>(code), name});
        listing.names.push_back({reinterpret_cast<uintptr_t>(address), name});
    }
    for (backend::CodeSite entry : compiled.source_map) {
        const ir::Site& site = function.sites[entry.site];
        const ir::Site* outer = &site;
        while (outer->inlinee != 0) outer = &function.sites[function.inlinees[outer->inlinee].call_site];
        listing.positions.push_back({entry.offset, static_cast<Method*>(function.inlinees[site.inlinee].method),
                                     site.il_offset, outer->il_offset});
    }
}

const CompiledMethod& run_pipeline(Thread& thread, Method* method, const LoopEntry* loop, MachineCode* listing,
                                   std::string_view ir_after) {
    const DebugOptions& debug = thread.runtime.options().debug;
    Engine& engine = thread.runtime.engine();
    Arena arena;
    ImportEnvironment environment(thread, arena);
    importer::Request request{.method = method, .optimize = true};
    if (loop != nullptr) request.replacement = replacement_for(method, *loop, arena);
    if (listing != nullptr) request.inline_log = &listing->inlining;
    ir::Function& function = environment.import(request);
    check_import(debug, method, function);

    std::string dump = ir_after == "import" || ir_after == "all" ? ir::print(function) : "";
    bool dumps_all = listing == nullptr && is_dumped(debug, method);
    std::string_view dump_after = dumps_all ? "all" : ir_after == "import" ? "" : ir_after;
    opt::optimize(function, {&environment, debug.verify, debug.skip_pass, dump_after, &dump});
    if (dumps_all) fmt::print(stderr, "{}", dump);

    backend::Options options{loop == nullptr ? method : nullptr, final_code, listing != nullptr, debug.few_registers};
    backend::CompiledCode compiled = engine.backend().compile(function, options);
    if (listing != nullptr) {
        listing->ir = std::move(dump);
        describe(function, compiled, *listing);
    }
    return engine.code_map().add(std::make_unique<CompiledMethod>(function, std::move(compiled)));
}

}  // namespace

void check_import(const DebugOptions& debug, Method* method, const ir::Function& function) {
    if (is_dumped(debug, method)) fmt::print(stderr, "; {}\n{}", types::full_name(method), ir::print(function));
    if (debug.verify) ir::verify(function, "importing " + types::full_name(method));
}

const void* compile(Thread& thread, Method* method, const LoopEntry* loop) {
    bool logs = thread.runtime.options().debug.log_methods;
    if (logs)
        fmt::print(stderr, "kiln: compiling {}{}\n", types::full_name(method), loop != nullptr ? " from a loop" : "");
    uint64_t start = thread_cpu_nanoseconds();
    const CompiledMethod& compiled = run_pipeline(thread, method, loop, nullptr, {});
    uint64_t duration = thread_cpu_nanoseconds() - start;
    size_t il_size = method->has_body() ? method->body().code.size() : 0;
    thread.runtime.engine().update_statistics([&](Statistics& statistics) {
        ++(loop != nullptr ? statistics.replaced_loops : statistics.compiled_methods);
        statistics.compiled_il_bytes += il_size;
        statistics.code_bytes += compiled.block.size;
        statistics.compile_nanoseconds += duration;
    });
    return compiled.start();
}

MachineCode compile_for_listing(Thread& thread, Method* method, std::string_view ir_after) {
    MachineCode listing;
    run_pipeline(thread, method, nullptr, &listing, ir_after);
    return listing;
}

}  // namespace kiln::vm
