#include "importer/inlining/candidate.hpp"

#include <bit>

#include "types/missing_assembly.hpp"

namespace kiln::importer {

namespace {

/// The method's `inlining` slot holds either a `Body*`, or its `Facts` above this tag bit.
constexpr uintptr_t facts_tag = 1;
constexpr Facts unusable{.returns = true, .needs_own_frame = true};

static_assert(sizeof(Facts) == sizeof(uint32_t));

uintptr_t word_for(Facts facts) { return uintptr_t{std::bit_cast<uint32_t>(facts)} << 1 | facts_tag; }

}  // namespace

Candidate::Candidate(Method* method, const Implementation& implementation, Arena& arena)
    : method_(method), implementation_(implementation), arena_(arena) {
    const uintptr_t word = method->upper().inlining.load(std::memory_order_acquire);
    if ((word & facts_tag) != 0) {
        facts_ = std::bit_cast<Facts>(static_cast<uint32_t>(word >> 1));
    } else if (word != 0) {
        body_ = reinterpret_cast<const Body*>(word);
        facts_ = body_->facts;
        is_kept_ = true;
    }
}

size_t Candidate::code_size() const {
    if (implementation_.kind == Implementation::Kind::stub) {
        return static_cast<const StubBody*>(implementation_.source)->code.size();
    }
    if (implementation_.version != nullptr) return implementation_.version->code.size();
    return static_cast<const Method*>(implementation_.source)->body().code.size();
}

Facts Candidate::facts(uint32_t size_of_interest) {
    if (facts_ && (!facts_->is_partial || facts_->size > size_of_interest)) return *facts_;
    try {
        if (size_t size = code_size(); size > size_of_interest && size <= Facts::max_size) {
            const Facts partial{.size = static_cast<uint32_t>(size), .returns = true, .is_partial = true};
            uintptr_t nothing = 0;
            if (implementation_.version == nullptr)
                method_->upper().inlining.compare_exchange_strong(nothing, word_for(partial));
            return partial;
        }
        body_ = arena_.make<Body>(method_, implementation_, arena_);
        facts_ = body_->facts;
        if (implementation_.version == nullptr) remember(body_->facts);
    } catch (const types::MissingAssembly&) {
        return unusable;
    } catch (const Error&) {
        forbid();  // the error is reported when the method is called
    }
    return *facts_;
}

const Body& Candidate::body() {
    if (body_ == nullptr) body_ = arena_.make<Body>(method_, implementation_, arena_);
    if (is_kept_ || !body_->clauses.empty() || implementation_.version != nullptr) return *body_;
    types::Owner& memory = owner_of(method_);
    Body* kept = memory.keep(*body_);
    kept->blocks = memory.copy<IlBlock>(kept->blocks);
    kept->variables = memory.copy<VariableUse>(kept->variables);
    method_->upper().inlining.store(reinterpret_cast<uintptr_t>(kept), std::memory_order_release);
    is_kept_ = true;
    return *body_;
}

void Candidate::forbid() { remember(unusable); }

void Candidate::remember(Facts facts) {
    facts_ = facts;
    method_->upper().inlining.store(word_for(facts), std::memory_order_relaxed);
}

}  // namespace kiln::importer
