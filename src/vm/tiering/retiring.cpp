#include "vm/tiering/retiring.hpp"

#include <algorithm>
#include <unordered_set>

#include "types/owners.hpp"
#include "vm/threads/safepoints.hpp"
#include "vm/threads/thread.hpp"
#include "vm/tiering/engine.hpp"
#include "vm/tiering/method_state.hpp"

namespace kiln::vm {

void unlink(const CompiledMethod& code) {
    Method* method = code.method;
    types::Callable& cell = code.loop != nullptr ? code.loop->callable : *method;
    const void* expected = code.start();
    if (cell.entry.compare_exchange_strong(expected,
                                           code.loop != nullptr ? nullptr : method->loader().options().initial_entry)) {
        // A method that has compiled code has a state; looking it up here must not allocate.
        (code.loop != nullptr ? code.loop->progress : method->upper().state.load()->progress) = Progress::idle;
    }
}

size_t retire_code(Thread& thread, Assumption broken) {
    const StoppedWorld stopped(thread.runtime.safepoints());
    return thread.runtime.engine().retired_code().retire({broken});
}

void retire_bodies(Runtime& runtime, const std::function<bool(Method*)>& matches) {
    const StoppedWorld stopped(runtime.safepoints());
    std::unordered_set<const void*> methods;
    runtime.engine().code_map().for_each([&](const CompiledMethod& code) {
        for (const Assumption each : code.assumptions) {
            if (each.kind() == Assumption::Kind::body) methods.insert(each.subject());
        }
    });
    std::vector<Assumption> broken;
    for (const void* method : methods) {
        if (matches(static_cast<Method*>(const_cast<void*>(method))))
            broken.emplace_back(Assumption::Kind::body, method);
    }
    runtime.engine().retired_code().retire(std::move(broken));
}

RetiredCode::RetiredCode(CodeMap& code_map) : code_map_(code_map) {}

RetiredCode::~RetiredCode() = default;

void RetiredCode::add(std::unique_ptr<Translation> translation) {
    translations_.push_back(std::move(translation));
    ++count_;
}

void RetiredCode::note_stack(std::span<const uintptr_t> words) {
    for (const auto& translation : translations_) translation->is_in_use |= translation->is_pointed_to(words);
}

std::vector<uint32_t> RetiredCode::editions() {
    std::vector<uint32_t> all;
    for (const auto& translation : translations_) all.push_back(translation->edition);
    code_map_.for_each([&](const CompiledMethod& code) {
        if (code.is_retired) all.insert(all.end(), {code.edition, code.own_edition});
    });
    std::ranges::sort(all);
    return all;
}

void RetiredCode::add(CompiledMethod& code) {
    if (!code.is_retired.exchange(true)) ++count_;
}

size_t RetiredCode::retire(std::vector<Assumption> broken) {
    ++epoch_;
    const size_t before = count_;
    for (std::vector<Assumption> stale = std::move(broken); !stale.empty();) {
        std::vector<Assumption> callees;
        code_map_.for_each([&](CompiledMethod& code) {
            const auto is_assumed = [&](Assumption each) { return std::ranges::binary_search(code.assumptions, each); };
            if (std::ranges::none_of(stale, is_assumed)) return;
            if (code.exit_flag != nullptr) code.exit_flag->store(1);
            if (code.is_retired) return;
            callees.emplace_back(Assumption::Kind::direct_call, code.start());
            unlink(code);
            add(code);
        });
        stale = std::move(callees);
    }
    return count_ - before;
}

void RetiredCode::retire_own_code(std::span<Method* const> methods) {
    std::vector<Assumption> callees;
    code_map_.for_each([&](CompiledMethod& code) {
        if (code.is_retired || std::ranges::count(methods, code.method) == 0) return;
        callees.emplace_back(Assumption::Kind::direct_call, code.start());
        unlink(code);
        add(code);
    });
    retire(std::move(callees));
}

std::vector<std::unique_ptr<Translation>> RetiredCode::sweep(const types::DeadOwners& dead) {
    if (empty() && dead.owners.empty()) return {};
    // Running code can still reach what it calls directly. Only retired code calls retired code in that way.
    std::unordered_set<const CompiledMethod*> reachable;
    while (!running_.empty()) {
        const CompiledMethod* code = running_.back();
        running_.pop_back();
        if (!code->is_retired || !reachable.insert(code).second) continue;
        for (const Assumption assumption : code->assumptions) {
            if (assumption.kind() != Assumption::Kind::direct_call) continue;
            running_.push_back(code_map_.find(static_cast<const std::byte*>(assumption.subject()) + 1));
        }
    }
    // Compiled code may still exit to the interpreter's. Code for the loops of what is freed has no use.
    std::unordered_set<const Translation*> unused;
    for (const auto& translation : translations_) {
        if (!std::exchange(translation->is_in_use, false)) unused.insert(translation.get());
    }
    for (const CompiledMethod* code : reachable) unused.erase(code->translation);
    // A frame keeps alive the owner of its code and those that the code borrows from, so none of this is running.
    code_map_.erase_if([&](const CompiledMethod& code) {
        const bool is_dead = owner_of(code.method).is_dead();
        const bool is_stale = std::ranges::any_of(code.borrowed, &types::Owner::is_dead);
        if (is_stale && !is_dead) unlink(code);
        const bool is_freed =
            is_dead || is_stale || (code.is_retired && !reachable.contains(&code)) || unused.contains(code.translation);
        if (is_freed && code.is_retired) --count_;
        return is_freed;
    });
    std::vector<std::unique_ptr<Translation>> freed;
    for (std::unique_ptr<Translation>& translation : translations_) {
        if (unused.contains(translation.get()) || owner_of(translation->method).is_dead())
            freed.push_back(std::move(translation));
    }
    std::erase(translations_, nullptr);
    count_ -= freed.size();
    return freed;
}

}  // namespace kiln::vm
