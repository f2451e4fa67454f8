// The part of Flow that deals with exception clauses.

#include <algorithm>

#include "importer/flow.hpp"
#include "ir/execution.hpp"

namespace kiln::importer {

using metadata::ClauseKind;
using metadata::ExceptionClause;

bool Flow::is_in_handler() const {
    uint32_t offset = body_.blocks[current_->index].offset;
    for (uint32_t i : body_.clause_map.around(offset)) {
        if (handler_contains(body_.clauses[i], offset)) return true;
    }
    return current_->context->kind == Context::Kind::filter;
}

Flow::Context* Flow::owner_of(Context* context, uint32_t clause) const {
    const ExceptionClause& range = body_.clauses[clause];
    uint32_t begin = std::min(range.try_offset, range.handler_offset);
    uint32_t end = std::max(range.try_end(), range.handler_end());
    while (context->parent != nullptr && (begin < context->begin || end > context->end)) context = context->parent;
    return context;
}

ir::RegionId Flow::region_at(Context* context, uint32_t offset, uint32_t first_clause) {
    if (context->kind == Context::Kind::filter) return ir::no_region;
    for (uint32_t i : body_.clause_map.around(offset)) {
        if (i >= first_clause && try_contains(body_.clauses[i], offset)) return region_of(owner_of(context, i), i);
    }
    return outer_region_;
}

ir::RegionId Flow::region_of(Context* context, uint32_t index) {
    ir::RegionId& id = clauses_[{context, index}].region;
    if (id != ir::no_region) return id;
    const ExceptionClause& clause = body_.clauses[index];
    ir::Region region{ir::Region::Kind::cleanup, region_at(context, clause.try_offset, index + 1)};
    Type* caught_type = nullptr;
    if (clause.kind == ClauseKind::catch_) {
        region.kind = ir::Region::Kind::typed_catch;
        region.selector = caught_type = body_.type(clause.catch_type());
    } else if (clause.kind == ClauseKind::filter) {
        region.kind = ir::Region::Kind::filter;
        region.selector = e_.environment.filter(e_.scope->method, index);
    }
    if (e_.function.regions.size() >= ir::no_region) {
        e_.invalid("the method is too large: its finally blocks need too many copies");
    }
    region.pad = e_.function.add_block();
    id = static_cast<ir::RegionId>(e_.function.regions.size());
    e_.function.regions.push_back(e_.arena(), region);
    fill_pad(context, index, region.pad, caught_type);
    return id;
}

void Flow::fill_pad(Context* context, uint32_t index, ir::BlockId pad, Type* caught_type) {
    const ExceptionClause& clause = body_.clauses[index];
    e_.resume(pad, never);
    auto receive = [&](size_t offset) {
        Value slot = e_.function.add_slot(ir::layout_of(Access::i64));
        e_.store(Access::i64, slot, 0,
                 e_.load(Access::i64, e_.function.thread(), static_cast<int64_t>(offset), Space::unknown, true));
        return slot;
    };
    Value exception = receive(offsetof(ir::ThreadState, caught));
    if (catches(clause)) {
        clauses_[{context, index}].exception = exception;
        Item caught{Kind::object, e_.load(Access::i64, exception), caught_type};
        if (e_.environment.catches_unwrapped(e_.scope->method)) {
            ir::SiteId site = std::exchange(e_.site, 0);  // in no region
            caught.value = e_.call_helper(Helper::unwrap_thrown, {caught.value}, ir::Type::i64);
            e_.site = site;
        }
        return arrive(target_at(context, clause.handler_offset), {&caught, 1});
    }
    Context* copy =
        add_context(Context::Kind::exceptional_finally, context, clause.handler_offset, clause.handler_end());
    copy->exception = exception;
    copy->caught_by = receive(offsetof(ir::ThreadState, caught_by));
    arrive(target_at(copy, copy->begin), {});
}

void Flow::leave(uint32_t offset) {
    stack_.clear();
    continue_leave(current_->context, 0, e_.scope->il_offset, offset);
}

Flow::Context* Flow::finally_for(Context* owner, uint32_t clause, uint32_t leave_target) {
    Context*& copy = finallies_[{owner, clause, leave_target}];
    if (copy != nullptr) return copy;
    const ExceptionClause& range = body_.clauses[clause];
    copy = add_context(Context::Kind::normal_finally, owner, range.handler_offset, range.handler_end());
    copy->clause = clause;
    copy->leave_target = leave_target;
    return copy;
}

void Flow::continue_leave(Context* context, uint32_t first_clause, uint32_t from, uint32_t to) {
    for (uint32_t i : body_.clause_map.around(from)) {
        const ExceptionClause& clause = body_.clauses[i];
        if (i < first_clause || clause.kind != ClauseKind::finally) continue;
        if (!try_contains(clause, from) || try_contains(clause, to)) continue;
        Context* copy = finally_for(owner_of(context, i), i, to);
        return arrive(target_at(copy, copy->begin), {});
    }
    arrive(target_at(context, to), {});
}

void Flow::end_finally() {
    stack_.clear();
    Context* context = current_->context;
    if (context->kind == Context::Kind::normal_finally) {
        uint32_t from = body_.clauses[context->clause].try_offset;
        return continue_leave(context->parent, context->clause + 1, from, context->leave_target);
    }
    if (context->kind != Context::Kind::exceptional_finally)
        e_.invalid("endfinally is not in a finally or fault block");
    e_.throw_through(Helper::resume_unwinding,
                     {e_.load(Access::i64, context->exception), e_.load(Access::i64, context->caught_by)});
}

Value Flow::caught_exception() {
    for (uint32_t i : body_.clause_map.around(e_.scope->il_offset)) {
        if (!catches(body_.clauses[i]) || !handler_contains(body_.clauses[i], e_.scope->il_offset)) continue;
        Value slot = clauses_[{owner_of(current_->context, i), i}].exception;
        if (slot != ir::no_value) return e_.load(Access::i64, slot);
    }
    e_.invalid("rethrow is not in a catch block");
}

}  // namespace kiln::importer
