// The JIT's pipeline.

#include "vm/tiering/compiler.hpp"

#include <algorithm>
#include "ir/text.hpp"
#include "ir/verifier.hpp"
#include "support/error.hpp"
#include "types/names.hpp"
#include "types/owners.hpp"
#include "vm/cache/compiled_code.hpp"
#include "vm/debugging/debugger.hpp"
#include "vm/stopping/aborts.hpp"
#include "vm/threads/thread.hpp"
#include "vm/tiering/engine.hpp"
#include "vm/tiering/import_environment.hpp"
#include "vm/tiering/marked_code.hpp"
#include "vm/tiering/method_state.hpp"
#include "vm/tiering/phases.hpp"
#include "vm/tiering/published_symbols.hpp"
#include "vm/tiering/quick_code.hpp"
#include "vm/tiering/translation.hpp"

namespace kiln::vm {

namespace {

bool is_dumped(const DebugOptions& debug, Method* method) {
    return !debug.dump_method.empty() && types::qualified_name(method).find(debug.dump_method) != std::string::npos;
}

importer::Replacement replacement_for(Method* method, const LoopEntry& loop, Arena& arena) {
    const LoopState& loops = loops_of(method, *loop.code);
    std::span<const uint8_t> stays_in_frame = loops.stays_in_frame;
    std::span<uint32_t> offsets = arena.array<uint32_t>(stays_in_frame.size());
    for (uint32_t i = 0; i < offsets.size(); ++i) offsets[i] = interp::slot_offset(*loop.code, i);
    // Limit deoptimisations, since each costs another compilation.
    constexpr uint32_t most_times_handed_back = 32;
    return {loop.il_offset, offsets, stays_in_frame, loops.times_handed_back < most_times_handed_back};
}

std::vector<Assumption> assumptions_of(const ir::Function& function, const ImportEnvironment& environment) {
    using enum Assumption::Kind;
    std::vector<Assumption> all = environment.assumptions;
    for (const ir::Inlinee& inlinee : function.inlinees) {
        all.emplace_back(body, inlinee.method);
        if (Method* source = editable_source(static_cast<Method*>(inlinee.method))) all.emplace_back(body, source);
    }
    for (const Method* callee : environment.unready_callees) all.emplace_back(failed_load, callee);
    std::ranges::sort(all);
    return {all.begin(), std::unique(all.begin(), all.end())};
}

std::vector<types::Owner*> borrowed_by(const CompiledMethod& code, types::Owners& owners) {
    std::vector<types::Owner*> borrowed;
    for (const Assumption assumption : code.assumptions) {
        types::Owner& owner = owners.at(assumption.subject());
        if (std::ranges::count(borrowed, &owner) == 0 && !owner_of(code.method).keeps(owner))
            borrowed.push_back(&owner);
    }
    return borrowed;
}

bool has_editable(std::span<const ir::Inlinee> inlinees) {
    return std::ranges::any_of(inlinees, [](const ir::Inlinee& inlinee) {
        return editable_source(static_cast<Method*>(inlinee.method)) != nullptr;
    });
}

std::vector<importer::ShownVariable> by_return_address(std::span<const importer::ShownVariable> by_site,
                                                       const backend::CompiledCode& code) {
    std::vector<importer::ShownVariable> shown;
    for (const backend::CodeSite call : code.return_sites) {
        auto at = std::ranges::lower_bound(by_site, call.site, {}, &importer::ShownVariable::place);
        for (; at != by_site.end() && at->place == call.site; ++at) shown.emplace_back(*at).place = call.offset;
    }
    return shown;
}

/// Null if other code was retired meanwhile, which may have made the result stale.
const CompiledMethod* run_pipeline(Thread& thread, Method* method, LoopEntry* loop) {
    Engine& engine = thread.runtime.engine();
    const uint64_t epoch = engine.retired_code().epoch();
    Arena arena;
    const interp::Code* interpreted = loop != nullptr ? loop->code : interp::code_of(*method);
    Translation* translation = interpreted != nullptr ? translation_of(*interpreted) : nullptr;
    cache::RecordingEnvironment environment(thread, arena, method, translation != nullptr ? interpreted : nullptr);
    importer::Request request{.method = method, .optimize = true};
    if (loop != nullptr) request.replacement = replacement_for(method, *loop, arena);
    request.is_quick =
        loop == nullptr && interpreted != nullptr && starts_with_quick_code(thread.runtime, method, *interpreted);
    importer::Outcome outcome;
    const DebugOptions& debug = thread.runtime.options().debug;
    std::vector<importer::ShownVariable> shown;
    if (attached_debugger(thread.runtime) != nullptr || debug.side_exits) request.shown = &shown;
    const MarkedCode* marked = interpreted != nullptr ? marks_of(*interpreted) : nullptr;
    std::unique_ptr<std::atomic<uint32_t>> exit_flag;
    const auto import_with_exits = [&] {
        exit_flag = std::make_unique<std::atomic<uint32_t>>(debug.side_exits ? 1 : 0);
        request.exits = side_exits_of(thread.runtime, *marked, exit_flag.get(), arena);
        return &environment.import(request);
    };
    const bool is_watched = marked != nullptr && is_debugged(thread.runtime, method);
    ir::Function* imported = is_watched ? import_with_exits() : &environment.import(request, &outcome);
    // Only what it has inlined can give a running frame a reason to leave.
    if (marked != nullptr && !is_watched && has_editable(imported->inlinees.span().subspan(1)))
        imported = import_with_exits();
    ir::Function& function = *imported;
    check_import(debug, method, function);

    std::string dump;
    Generation generation{loop == nullptr ? method : nullptr, is_dumped(debug, method) ? "all" : "", &dump};
    generation.is_for_cache = environment.is_recording() && loop == nullptr && environment.unready_callees.empty();
    generation.quick_calls = outcome.quick_calls;
    backend::CompiledCode compiled = generate_code(thread, environment, function, generation);
    if (!dump.empty()) fmt::print(stderr, "{}", dump);
    std::shared_ptr<void> symbols;
    if (engine.published_symbols() != nullptr) symbols = PublishedSymbols::add(method, loop, compiled);
    shown = by_return_address(shown, compiled);
    const std::optional<backend::Relocations> relocations = std::move(compiled.relocations);
    auto code = std::make_unique<CompiledMethod>(function, std::move(compiled), thread.runtime.memory());
    code->shown = std::move(shown);
    code->symbols = std::move(symbols);
    if (engine.retired_code().epoch() != epoch) return nullptr;
    code->method = method;
    code->loop = loop;
    code->is_quick = outcome.quick_calls != 0;
    code->translation = translation;
    code->edition = environment.edition();
    code->own_edition = environment.own_edition();
    code->exit_flag = std::move(exit_flag);
    code->assumptions = assumptions_of(function, environment);
    code->charge.add(std::span(code->assumptions).size_bytes() + std::span(code->shown).size_bytes());
    code->borrowed = borrowed_by(*code, thread.runtime.loader().owners());
    const bool needs_cell = !code->borrowed.empty() || has_editable(function.inlinees.span());
    if (loop == nullptr)
        state_of(method).direct_callers = needs_cell ? Callers::none : code->is_quick ? Callers::quick : Callers::any;
    if (relocations) cache::store_compiled(thread.runtime, *code, *relocations, function, environment);
    return &engine.code_map().add(std::move(code));
}

}  // namespace

const void* final_code(const void* callable, bool is_caller_quick) {
    const auto* method = static_cast<const Method*>(callable);
    const void* entry = method->entry.load(std::memory_order_acquire);
    if (entry == method->loader().options().initial_entry) return nullptr;
    const MethodState* state = const_cast<Method*>(method)->upper().state.load(std::memory_order_acquire);
    if (state != nullptr && state->direct_callers > (is_caller_quick ? Callers::quick : Callers::any)) return nullptr;
    return method->entry.load() == entry ? entry : nullptr;  // or what was read may be about later code
}

backend::CompiledCode generate_code(Thread& thread, ImportEnvironment& environment, ir::Function& function,
                                    const Generation& generation) {
    const DebugOptions& debug = thread.runtime.options().debug;
    auto* method = static_cast<Method*>(function.inlinees[0].method);
    bool minimal = importer::forbids_optimization(method);
    opt::optimize(function,
                  {&environment, debug.verify, debug.skip_pass, generation.dump_after, generation.dump, minimal});
    const bool is_quick = generation.quick_calls != 0;
    const auto call_directly = [&](const void* callable) {
        // OSR code may run for ever, and must find its callees' later code.
        const void* code = generation.self != nullptr ? final_code(callable, is_quick) : nullptr;
        if (code != nullptr) environment.assumptions.emplace_back(Assumption::Kind::direct_call, code);
        return code;
    };
    const bool may_be_outdated = environment.profile(method) != nullptr && may_change_phase(method);
    const backend::Options options{is_quick ? nullptr : generation.self,
                                   call_directly,
                                   generation.source_map,
                                   debug.few_registers,
                                   [&] { environment.checkpoint(); },
                                   generation.is_for_cache,
                                   is_quick || may_be_outdated,
                                   generation.quick_calls};
    return thread.runtime.engine().backend().compile(function, options);
}

void check_import(const DebugOptions& debug, Method* method, const ir::Function& function) {
    if (is_dumped(debug, method)) fmt::print(stderr, "; {}\n{}", types::full_name(method), ir::print(function));
    if (debug.verify) ir::verify(function, "importing " + types::qualified_name(method));
}

const void* compile(Thread& thread, Method* method, LoopEntry* loop) {
    bool logs = thread.runtime.options().debug.log_methods;
    if (logs)
        fmt::print(stderr, "kiln: compiling {}{}\n", types::full_name(method), loop != nullptr ? " from a loop" : "");
    const ExcusedTime excused(thread);
    uint64_t start = thread_cpu_nanoseconds();
    const CompiledMethod* compiled = nullptr;
    const interp::Code* const interpreted = interp::code_of(*method);
    while (compiled == nullptr) {
        if (loop == nullptr && interpreted != nullptr && interp::code_of(*method) != interpreted) return nullptr;
        compiled = run_pipeline(thread, method, loop);
    }
    uint64_t duration = thread_cpu_nanoseconds() - start;
    size_t il_size = method->has_body() ? method->body().code.size() : 0;
    const auto count = [&](Statistics& statistics) {
        ++(loop != nullptr ? statistics.replaced_loops : statistics.compiled_methods);
        statistics.compiled_il_bytes += il_size;
        statistics.code_bytes += compiled->block.size;
        statistics.compile_nanoseconds += duration;
    };
    count(thread.compilations);
    thread.runtime.engine().update_statistics(count);
    return compiled->start();
}

}  // namespace kiln::vm
