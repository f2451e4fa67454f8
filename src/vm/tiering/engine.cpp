#include "vm/tiering/engine.hpp"

#include <algorithm>
#include <unordered_set>

#include "os/clear_stack.hpp"
#include "os/last_error.hpp"
#include "os/registers.hpp"
#include "support/error.hpp"
#include "types/dispatch.hpp"
#include "types/missing_assembly.hpp"
#include "types/names.hpp"
#include "types/owners.hpp"
#include "vm/cache/compiled_code.hpp"
#include "vm/cache/prepared_code.hpp"
#include "vm/calls/invoke.hpp"
#include "vm/calls/tail_calls.hpp"
#include "vm/debugging/debugger.hpp"
#include "vm/exceptions/unwinding.hpp"
#include "vm/memory_limit.hpp"
#include "vm/objects/modules.hpp"
#include "vm/stopping/aborts.hpp"
#include "vm/threads/safepoints.hpp"
#include "vm/threads/threads.hpp"
#include "vm/tiering/compiler.hpp"
#include "vm/tiering/import_environment.hpp"
#include "vm/tiering/loop_frames.hpp"
#include "vm/tiering/marked_code.hpp"
#include "vm/tiering/method_state.hpp"
#include "vm/tiering/quick_code.hpp"
#include "vm/tiering/services.hpp"

namespace kiln::vm {

namespace {

// High enough to pay for compiling, and to give a reliable profile.
constexpr uint32_t warm_call_count = 200;  // for quick code
constexpr uint32_t hot_call_count = 400;
constexpr uint32_t hot_iteration_count = 2000;

/// A loop that needs this many calls to reach its threshold is too short for OSR. Its method is compiled instead, once
/// that has happened a few times.
constexpr uint32_t calls_of_short_loop = 16;
constexpr uint32_t hot_short_offers = 3;

}  // namespace

Engine::Engine(Runtime& runtime)
    : runtime_(runtime),
      backend_(make_services(runtime.heap()), dispatch),
      interpreter_memory_(&runtime.memory(), MemoryKind::code) {
    services = make_services(runtime.heap());
    dispatch_entry = backend_.dispatch_entry();
    bool is_eager = runtime.options().debug.eager_tiers;
    if (runtime.options().tier != Tier::interpreter) call_threshold = is_eager ? 2 : hot_call_count;
    loop_threshold = is_eager ? 3 : hot_iteration_count;
}

Engine::~Engine() = default;

void Engine::open_cache() { cache_ = cache::CodeCache::open(runtime_); }

void Engine::save_cache() noexcept {
    if (cache_ != nullptr) cache_->save();
}

uint32_t Engine::calls_before_compiling(Method* method, const interp::Code& code) const {
    return starts_with_quick_code(runtime_, method, code) ? std::min(warm_call_count, call_threshold) : call_threshold;
}

/// Needs the lock.
void Engine::install_prepared(Method* method, interp::Code* code) {
    if (interp::observes_values(*code)) observers_.push_back(code);
    if (cache_ != nullptr && cache_->would_store(method)) cache_->watch(method, *code);
    const bool has_stored_code = cache_ != nullptr && cache_->has_machine_code(method);
    interp::call_host_after(*this, *code, has_stored_code ? 1 : calls_before_compiling(method, *code));
    interp::set_code(*method, code);
}

bool Engine::load_prepared(Thread& thread, Method* method) {
    std::optional<cache::Entry> entry = cache_->find(thread, method, cache::Section::prepared);
    if (!entry) return false;
    LoopState& state = state_of(method).loops;
    const std::lock_guard lock(mutex_);
    if (interp::code_of(*method) != nullptr) return true;
    install_prepared(method, cache::place_prepared(*entry, state, interpreter_memory_));
    ++statistics_.cached_interpreted_methods;
    return true;
}

void Engine::translate(Thread& thread, Method* method) {
    const ExcusedTime excused(thread);
    if (cache_ != nullptr && load_prepared(thread, method)) return;
    uint64_t start = monotonic_now();
    const DebugOptions& debug = runtime_.options().debug;
    if (debug.log_methods) fmt::print(stderr, "kiln: interpreting {}\n", types::full_name(method));
    Arena arena;
    importer::Outcome outcome;
    importer::Request request{method};
    const uint32_t first_edition = edition();
    if (is_marked(runtime_, method)) request.marks = statements_of(runtime_, method, arena);
    cache::RecordingEnvironment environment(thread, arena, method);
    ir::Function& function = environment.import(request, &outcome);
    check_import(debug, method, function);
    std::unique_ptr<Translation> translation;
    if (Method* source = editable_source(method)) {
        if (edition() != first_edition) return;  // `prepare` tries again
        translation = std::make_unique<Translation>(runtime_.memory());
        translation->method = method;
        translation->source = source;
        translation->edition = environment.own_edition();
    }
    LoopState& state = translation ? translation->loops : state_of(method).loops;
    std::unique_lock lock(mutex_);
    if (interp::code_of(*method) != nullptr) return;
    const auto translate_into = [&](Arena& memory) {
        state.stays_in_frame = memory.copy(outcome.stays_in_frame);
        interp::Code* made = interp::translate(function, memory);
        state.frame_slots = slots_kept_at_loops(function, *made, outcome, memory);
        if (request.marks && !outcome.stays_in_frame.empty()) attach_marks(*made, outcome, memory);
        return made;
    };
    types::Owner& owner = owner_of(method);
    interp::Code* code = translation              ? translate_into(translation->memory)
                         : owner.is_collectible() ? owner.with_arena(translate_into)
                                                  : translate_into(interpreter_memory_);
    if (translation) {
        translation->code = code;
        interp::set_keeper(*code, translations_.emplace_back(std::move(translation)).get());
    }
    const std::optional<interp::CodeImage> image = environment.is_recording() ? interp::image_of(*code) : std::nullopt;
    install_prepared(method, code);
    ++statistics_.interpreted_methods;
    statistics_.prepare_nanoseconds += monotonic_now() - start;
    lock.unlock();
    if (image) cache::store_prepared(*cache_, method, *image, state, function, environment);
}

void Engine::forget(const types::DeadOwners& dead) {
    const std::vector<std::unique_ptr<Translation>> freed = retired_code_.sweep(dead);
    if (dead.owners.empty() && freed.empty()) return;
    const std::function<bool(const void*)> is_dead = [&](const void* address) { return dead.contains(address); };
    std::lock_guard lock(mutex_);
    for (const auto& translation : freed) std::erase(observers_, translation->code);
    if (dead.owners.empty()) return;
    std::erase_if(observers_, [&](const interp::Code* code) {
        const Translation* translation = translation_of(*code);
        return translation != nullptr ? owner_of(translation->method).is_dead() : is_dead(code);
    });
    std::erase_if(translations_, [](const auto& translation) { return owner_of(translation->method).is_dead(); });
    for (interp::Code* code : observers_) interp::forget_values(*code, is_dead);
}

void Engine::retire(std::span<Method* const> methods, std::vector<Assumption> broken) {
    for (Method* method : methods) {
        broken.emplace_back(Assumption::Kind::body, method);
        method->upper().inlining = 0;
        if (MethodState* state = method->upper().state) state->progress = Progress::idle;
    }
    retired_code_.retire(std::move(broken));
    const std::unordered_set<const Method*> stale(methods.begin(), methods.end());
    const std::lock_guard lock(mutex_);
    for (std::unique_ptr<Translation>& translation : translations_) {
        if (!stale.contains(translation->source)) continue;
        interp::set_code(*translation->method, nullptr);
        retired_code_.add(std::move(translation));
    }
    std::erase(translations_, nullptr);
}

std::vector<uint32_t> Engine::free_retired_code(Thread& thread) {
    uintptr_t registers[saved_register_count] = {};
    const uintptr_t own_stack = save_registers(registers);
    std::vector<CompiledMethod*> running;
    for (auto& each : runtime_.threads().locked()) {
        const uintptr_t low = each.get() == &thread ? own_stack : Safepoints::stopped_stack_of(*each);
        if (low <= Thread::outside) continue;
        const std::span words(reinterpret_cast<const uintptr_t*>(low),
                              reinterpret_cast<const uintptr_t*>(each->stack.high));
        retired_code_.note_stack(words);
        for (CompiledMethod* code : code_map_.find_all(words)) running.push_back(code);
    }
    retired_code_.set_running(std::move(running));
    forget({});
    return retired_code_.editions();
}

void Engine::prepare_ahead(Thread& thread, Method* method) {
    if (is_compiled(*method) || interp::code_of(*method) != nullptr) return;
    if (prepare(thread, *method, 0) == nullptr) throw PendingException();
}

void Engine::prepare_cold(Thread& thread, Method* method) {
    LastErrorGuard keep_error;
    require_room_to_run(thread, method);
    initialize_modules(thread, method);
    if (cache::load_compiled(thread, method)) return;
    const Options& options = runtime_.options();
    if (is_marked(runtime_, method)) {
        if (Debugger* debugger = attached_debugger(runtime_)) debugger->prepare(thread, source_method(method));
        translate(thread, method);  // side exits lead to this code
        if (interp::code_of(*method) == nullptr || must_interpret(runtime_, method)) return;
    }
    bool asks_for_jit = (method->impl_flags() & metadata::method_impl_flags::aggressive_optimization) != 0;
    if (options.tier == Tier::jit || (options.tier == Tier::automatic && asks_for_jit)) {
        uint32_t number = compilations_++;
        if (number >= options.debug.first_compiled && number <= options.debug.last_compiled) {
            return compile_and_install(thread, method, nullptr);
        }
        state_of(method).progress = Progress::finished;
    }
    if (interp::code_of(*method) == nullptr) translate(thread, method);
}

void Engine::compile_and_install(Thread& thread, Method* method, LoopEntry* loop) {
    const void* code = compile(thread, method, loop);
    if (code == nullptr) {
        state_of(method).progress = Progress::idle;
    } else if (must_interpret(runtime_, method)) {  // a breakpoint was set meanwhile
        retired_code_.add(*code_map_.find(static_cast<const std::byte*>(code) + 1));
        (loop != nullptr ? loop->progress : state_of(method).progress) = Progress::idle;
    } else {
        (loop != nullptr ? loop->callable : *method).entry.store(code, std::memory_order_release);
    }
}

void Engine::promote(Thread& thread, Method* method, LoopEntry* loop) {
    // From here on, this stack keeps a retired loop from being freed.
    if (loop != nullptr) loop->progress = Progress::finished;
    const DebugOptions& debug = runtime_.options().debug;
    uint32_t number = compilations_++;
    if (number < debug.first_compiled || number > debug.last_compiled || !has_room_to_compile(runtime_)) return;
    try {
        compile_and_install(thread, method, loop);
    } catch (const std::exception& error) {
        bool is_missing = dynamic_cast<const types::MissingAssembly*>(&error) != nullptr;
        if (is_missing && thread.speculates) {
            state_of(method).may_load = true;
            (loop != nullptr ? loop->progress : state_of(method).progress) = Progress::idle;
            return;
        }
        update_statistics([](Statistics& figures) { ++figures.failed_compilations; });
        if (debug.log_methods)
            fmt::print(stderr, "kiln: cannot compile {}: {}\n", types::full_name(method), error.what());
        if (!is_missing && (debug.verify || debug.eager_tiers)) throw;
    }
}

void Engine::request_promotion(Thread& thread, Method* method, LoopEntry* loop) {
    std::atomic<Progress>& progress = loop != nullptr ? loop->progress : state_of(method).progress;
    if (progress.load(std::memory_order_relaxed) == Progress::queued) hasten_promotion(thread, method, loop);
    if (progress.load(std::memory_order_relaxed) != Progress::idle || must_interpret(runtime_, method)) return;
    // Compiling would only delay the abort.
    if (thread.abort_request.load(std::memory_order_relaxed) != Abort::none && !thread.is_cleaning_up) return;
    if (progress.exchange(Progress::queued) != Progress::idle) return;
    LastErrorGuard keep_error;
    try {
        if (state_of(method).may_load || !promote_in_background(thread, method, loop)) promote(thread, method, loop);
    } catch (const PendingException&) {
        if (pending_abort(thread) != Abort::none) progress = Progress::idle;  // still hot, so try again later
        throw;
    }
}

/// Stored machine code may have to wait for classes to be initialised, so it is tried again at longer intervals.
void Engine::check_on(Thread& thread, Method* method, interp::Code& code) {
    const uint32_t calls = interp::call_count(code);
    const uint32_t threshold = calls_before_compiling(method, code);
    const bool is_hot = calls >= threshold;
    interp::call_host_after(*this, code, is_hot ? calls + call_threshold : std::min(4 * calls, threshold));
    if (cache_ != nullptr) {
        const LastErrorGuard keep_error;
        const ExcusedTime excused(thread);
        if (cache::load_compiled(thread, method)) return;
    }
    if (is_hot) request_promotion(thread, method, nullptr);
}

Method* Engine::prepare(Thread& thread, types::Callable& callee, uint64_t first_argument) noexcept {
    try {
        auto* method = static_cast<Method*>(&callee);
        if (callee.callable_kind == types::CallableKind::resolver) {
            method = types::resolve_slot(reinterpret_cast<Object*>(first_argument)->type,
                                         static_cast<types::SlotResolver&>(callee).slot);
        }
        if (is_compiled(*method)) return method;
        interp::Code* code = interp::code_of(*method);
        if (code != nullptr && interp::is_due(*this, *code)) check_on(thread, method, *code);
        // An edit may take the code away at any safepoint.
        while (!is_compiled(*method) && interp::code_of(*method) == nullptr) {
            prepare_cold(thread, method);
            clear_stack<4096>();  // the method's frame would inherit the addresses of freed memory, which is reused
        }
        return method;
    } catch (...) {
        make_pending(thread);
        return nullptr;
    }
}

template <class Word>
void Engine::enter(Thread& thread, const types::Callable& callee, const ir::Signature& signature, Word* arguments,
                   uint64_t* results) {
    backend::Registers registers;
    registers.stack = static_cast<uint64_t*>(__builtin_alloca(8 * signature.parameters.size()));
    backend::pack_arguments(signature, arguments, registers);
    if constexpr (!std::is_const_v<Word>) std::fill_n(arguments, signature.parameters.size(), 0);
    backend_.enter(thread, &callee, registers);
    backend::unpack_results(signature, registers, results);
}

template <class Word>
void Engine::run(Thread& thread, types::Callable& callee, const ir::Signature& signature, Word* arguments,
                 uint64_t* results) {
    if (is_compiled(callee)) return enter(thread, callee, signature, arguments, results);
    Method* method = prepare(thread, callee, signature.parameters.empty() ? 0 : arguments[0]);
    if (method == nullptr) return;
    interp::Code* code = code_to_interpret(*method);
    if (code == nullptr) return enter(thread, *method, signature, arguments, results);
    if constexpr (std::is_const_v<Word>) {
        interp::run(*this, thread, *code, arguments, results);
    } else {
        interp::hand_over(*this, thread, *code, arguments, results);
    }
}

void Engine::call(ir::ThreadState& state, types::Callable& callee, const ir::Signature& signature,
                  const uint64_t* arguments, uint64_t* results) {
    run(static_cast<Thread&>(state), callee, signature, arguments, results);
}

void Engine::hand_over(ir::ThreadState& state, types::Callable& callee, const ir::Signature& signature,
                       uint64_t* arguments, uint64_t* results) {
    run(static_cast<Thread&>(state), callee, signature, arguments, results);
}

void Engine::tail_call(ir::ThreadState& state, types::Callable& callee, const ir::Signature& signature,
                       const uint64_t* arguments, uint64_t* results) {
    vm::tail_call(static_cast<Thread&>(state), &callee, &signature, arguments, results);
}

void* Engine::dispatch(ir::ThreadState* state, void* callable, backend::Registers* registers) {
    auto& thread = static_cast<Thread&>(*state);
    Engine& engine = thread.runtime.engine();
    Method* method = engine.prepare(thread, *static_cast<types::Callable*>(callable), registers->integers[0]);
    interp::Code* code = method != nullptr ? engine.code_to_interpret(*method) : nullptr;
    if (code == nullptr) return method;
    const ir::Signature signature = interp::signature(*code);
    auto* arguments = static_cast<uint64_t*>(__builtin_alloca(8 * signature.parameters.size()));
    uint64_t results[ir::max_results] = {};
    backend::unpack_arguments(signature, *registers, arguments);
    std::ranges::fill(registers->integers, 0);
    interp::hand_over(engine, thread, *code, arguments, results);
    backend::pack_results(signature, results, *registers);
    return nullptr;
}

bool Engine::replace(ir::ThreadState& state, interp::Frame& frame, uint64_t* results) {
    auto& thread = static_cast<Thread&>(state);
    auto* method = static_cast<Method*>(interp::inlinees(*frame.code)[0].method);
    try {
        LoopState& loops = loops_of(method, *frame.code);
        const uint32_t calls = interp::call_count(*frame.code);
        const bool is_current = frame.code == interp::code_of(*method);
        if (calls - loops.calls_at_last_offer.exchange(calls) >= calls_of_short_loop) {
            if (is_current && runtime_.options().tier != Tier::interpreter && ++loops.short_offers >= hot_short_offers)
                request_promotion(thread, method, nullptr);
            return false;
        }
        LoopEntry& loop = loop_entry_at(thread, method, frame);
        clear_dead_values(frame, loop);
        if (runtime_.options().tier == Tier::interpreter) return false;
        request_promotion(thread, method, &loop);
        // If the method has been called more than once, compile all of it as well as the loop.
        if (calls > 1 && frame.code == interp::code_of(*method)) request_promotion(thread, method, nullptr);
        // A copy, since another thread may discard the code at any time.
        const types::Callable code{loop.callable.entry.load(std::memory_order_acquire), types::CallableKind::other};
        if (code.entry == nullptr) return false;
        static constexpr ir::Type parameters[] = {ir::Type::i64};
        const auto base = reinterpret_cast<uint64_t>(frame.base);
        const ir::Signature signature{parameters, interp::signature(*frame.code).results};
        give_away(frame, method);
        clear_stack<4096>();
        enter(thread, code, signature, &base, results);
        take_back(thread, frame, method, loop);
    } catch (...) {
        make_pending(thread);
    }
    return frame.replaced;
}

void Engine::reach_mark(ir::ThreadState& state, interp::Frame& frame, ir::Mark mark) {
    auto& thread = static_cast<Thread&>(state);
    const LastErrorGuard keep_error;
    try {
        if (Debugger* debugger = attached_debugger(runtime_)) debugger->reach(thread, frame, mark);
    } catch (...) {
        make_pending(thread);
    }
}

ir::RegionId Engine::unwind(ir::ThreadState& state, interp::Frame& frame) {
    return unwind_interpreted(static_cast<Thread&>(state), frame);
}

Statistics statistics(Runtime& runtime) {
    return runtime.engine().update_statistics([](const Statistics& current) { return current; });
}

}  // namespace kiln::vm
