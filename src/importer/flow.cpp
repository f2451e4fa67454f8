#include "importer/flow.hpp"

#include <algorithm>
#include <numeric>

namespace kiln::importer {

namespace {

/// The trip count assumed for a loop without a profile.
constexpr float usual_trip_count = 8;
/// A floor for a loop's exit probability, since a profile taken in mid-loop has never seen the exit.
constexpr float least_loop_exit_likelihood = 0.01F;

template <class Target>
bool comes_later(const Target* a, const Target* b) {
    return a->index > b->index;
}

}  // namespace

Flow::Flow(Emitter& emitter, const Body& body, Stack& stack)
    : e_(emitter),
      body_(body),
      stack_(stack),
      outer_region_(e_.function.sites[e_.site].region),
      region_(outer_region_) {
    const ir::Profile* profile = e_.scope->profile;
    scale_ = profile != nullptr ? e_.weight / static_cast<float>(std::max(profile->calls, 1U)) : 0;
}

Flow::Context* Flow::add_context(Context::Kind kind, Context* parent, uint32_t begin, uint32_t end) {
    uint32_t first = body_.block_at(begin);
    auto last = end == body_.code.size() ? static_cast<uint32_t>(body_.blocks.size()) : body_.block_at(end);
    e_.check_size();
    return e_.arena().make<Context>(kind, parent, begin, end, first, e_.arena().array<Target*>(last - first));
}

void Flow::start() {
    Context* whole = add_context(Context::Kind::whole, nullptr, 0, static_cast<uint32_t>(body_.code.size()));
    dominates_rest_ = true;
    arrive(target_at(whole, 0), {});
}

void Flow::start_in_loop(uint32_t offset) {
    starts_in_loop_ = true;
    Context* context = add_context(Context::Kind::whole, nullptr, 0, static_cast<uint32_t>(body_.code.size()));
    bool is_outermost = true;
    for (const IlBlock& header : body_.blocks) {
        bool encloses = header.offset <= offset && offset < header.loop_end && header.loop_end <= context->end;
        if (!encloses || std::exchange(is_outermost, false)) continue;
        context = add_context(Context::Kind::loop, context, header.offset, header.loop_end);
    }
    arrive(target_at(context, offset), {});
}

void Flow::start_filter(uint32_t clause) {
    const metadata::ExceptionClause& filter = body_.clauses[clause];
    Context* context = add_context(Context::Kind::filter, nullptr, filter.filter_offset(), filter.handler_offset);
    arrive(target_at(context, context->begin), stack_.span());
}

Flow::Target& Flow::target_at(Context* context, uint32_t offset) {
    uint32_t index = body_.block_at(offset);
    while (!context->contains(offset)) {
        if (context->kind != Context::Kind::loop) e_.invalid("control leaves a handler other than at its end");
        context = context->parent;
    }
    Target*& target = context->targets[index - context->first_block];
    if (target == nullptr) target = e_.arena().make<Target>(context, index);
    return *target;
}

void Flow::enqueue(Target& target) {
    if (std::exchange(target.is_queued, true)) return;
    queue_.push_back(e_.arena(), &target);
    std::push_heap(queue_.begin(), queue_.end(), comes_later<Target>);
}

void Flow::arrive(Target& target, std::span<const Item> items) {
    if (!e_.live()) return;
    Arrival arrival = leave_open(e_, items);
    if (target.is_entered) {
        if (target.block == ir::no_block) e_.invalid("a branch leads into a handler");
        require_room(target, items);
        return connect(e_, arrival, target.homes, target.block);
    }
    target.arrivals.push_back(e_.arena(), arrival);
    target.weight += arrival.weight;
    enqueue(target);
}

/// Restarts the import if an edge into an already imported block carries a wider type than it assumed; see `Widenings`.
void Flow::require_room(const Target& target, std::span<const Item> items) {
    bool has_widened = false;
    for (size_t i = 0; i < std::min(items.size(), target.homes.size()); ++i) {
        if (!is_wider(items[i], target.homes[i])) continue;
        e_.widenings.kinds[{e_.scope->method, body_.blocks[target.index].offset, i}] = items[i].kind;
        has_widened = true;
    }
    if (has_widened) throw Widenings::Found{};
}

/// Whether all of a block's incoming edges are known. Blocks are imported in order of offset, so only loops, handlers
/// and duplicated code can add an edge later.
bool Flow::has_all_arrivals(const Target& target) const {
    const IlBlock& block = body_.blocks[target.index];
    return !starts_in_loop_ && (block.predecessors == 1 || (block.loop_depth == 0 && body_.clauses.empty()));
}

bool Flow::enter_next() {
    if (queue_.empty()) return false;
    std::pop_heap(queue_.begin(), queue_.end(), comes_later<Target>);
    Target& target = *queue_.back();
    queue_.pop_back();
    current_ = &target;
    target.is_entered = true;
    e_.scope->il_offset = body_.blocks[target.index].offset;
    region_ = region_at(target.context, e_.scope->il_offset);
    if (body_.emitted != nullptr && !target.arrivals.empty() && !target.arrivals[0].items.empty() &&
        std::ranges::count(body_.clauses, e_.scope->il_offset, &metadata::ExceptionClause::try_offset) != 0) {
        throw cil::InvalidProgram(e_.scope->il_offset, "the stack is not empty at the start of a try block");
    }

    stack_.clear();
    bool is_closed = has_all_arrivals(target);
    if (is_closed && !target.has_direct_edge && target.arrivals.size() == 1) {
        e_.resume(target.arrivals[0].block, target.weight);
        for (const Item& item : target.arrivals[0].items) stack_.push_back(e_.arena(), item);
        return true;
    }
    dominates_rest_ = false;
    if (!target.has_direct_edge) {
        target.block = e_.function.add_block();
        target.homes = make_homes(e_, target.arrivals.span(), !is_closed);
    }
    for (const Arrival& arrival : target.arrivals) connect(e_, arrival, target.homes, target.block);
    e_.resume(target.block, target.weight);
    for (const Item& home : target.homes) stack_.push_back(e_.arena(), load_from_home(e_, home));
    return true;
}

int Flow::depth_change(const Target& target) const {
    return body_.blocks[target.index].loop_depth - body_.blocks[current_->index].loop_depth;
}

void Flow::go(uint32_t offset) {
    Target& target = target_at(current_->context, offset);
    if (depth_change(target) > 0) e_.weight *= usual_trip_count;
    arrive(target, stack_.span());
}

template <class Terminate>
void Flow::fan_out(std::span<Target* const> targets, std::span<const float> weights, Terminate terminate) {
    dominates_rest_ = false;
    for (Item& item : stack_) item.variable = Item::no_variable;
    std::span<ir::BlockId> blocks = e_.arena().array<ir::BlockId>(targets.size());
    for (size_t i = 0; i < targets.size(); ++i) {
        Target& target = *targets[i];
        if (!stack_.empty() || (target.is_entered && (target.block == ir::no_block || !target.homes.empty()))) {
            blocks[i] = e_.function.add_block();
            continue;
        }
        if (target.block == ir::no_block) target.block = e_.function.add_block();
        blocks[i] = target.block;
        target.has_direct_edge = true;
        target.weight += weights[i];
        enqueue(target);
    }
    Value terminator = terminate(blocks);
    e_.function[terminator].profiled = e_.is_profiling();
    for (size_t i = 0; i < targets.size(); ++i) {
        if (blocks[i] == targets[i]->block) continue;
        e_.resume(blocks[i], weights[i]);
        arrive(*targets[i], stack_.span());
    }
    e_.suspend();
}

/// Fills in each edge's probability, and returns the weight of the branch itself.
float Flow::estimate(std::span<Target* const> targets, std::span<float> likelihoods) {
    const ir::SiteProfile* seen = e_.site_profile();
    double total = 0;
    if (seen != nullptr && seen->edge_counts.size() == targets.size()) {
        total = std::accumulate(seen->edge_counts.begin(), seen->edge_counts.end(), 0.0);
    }
    float sum = 0;
    for (size_t i = 0; i < targets.size(); ++i) {
        bool leaves_loop = depth_change(*targets[i]) < 0;
        if (total == 0) {
            likelihoods[i] = leaves_loop ? 1 / (usual_trip_count - 1) : 1;
        } else {
            likelihoods[i] = static_cast<float>((seen->edge_counts[i] + 0.5) / total);
            if (leaves_loop) likelihoods[i] = std::max(likelihoods[i], least_loop_exit_likelihood);
        }
        sum += likelihoods[i];
    }
    for (float& likelihood : likelihoods) likelihood /= sum;
    return total == 0 ? e_.weight : scale_ * static_cast<float>(total);
}

void Flow::branch(Value condition, uint32_t taken, uint32_t not_taken) {
    if (std::optional<int64_t> decided = e_.constant_of(condition)) return go(*decided != 0 ? taken : not_taken);
    Target* const targets[] = {&target_at(current_->context, taken), &target_at(current_->context, not_taken)};
    float likelihoods[2] = {even, even};
    float weight = e_.optimizing() ? estimate(targets, likelihoods) : 1;
    const float weights[] = {weight * likelihoods[0], weight * likelihoods[1]};
    fan_out(targets, weights, [&](std::span<const ir::BlockId> blocks) {
        return e_.branch(condition, blocks[0], blocks[1], static_cast<int64_t>(likelihoods[0] * ir::certain));
    });
}

void Flow::jump_table(Value index, const cil::Instruction& instruction) {
    uint32_t count = instruction.switch_count();
    auto offset_for = [&](uint32_t i) { return i < count ? instruction.switch_target(i) : instruction.next; };
    if (std::optional<int64_t> decided = e_.constant_of(index)) return go(offset_for(static_cast<uint32_t>(*decided)));
    if (count == 0) return go(instruction.next);
    std::span<Target*> targets = e_.arena().array<Target*>(count + 1);
    for (uint32_t i = 0; i <= count; ++i) targets[i] = &target_at(current_->context, offset_for(i));
    std::span<float> likelihoods = e_.arena().array<float>(count + 1);
    float weight = estimate(targets, likelihoods);
    std::span<float> weights = e_.arena().copy<float>(likelihoods);
    for (float& share : weights) share *= weight;
    fan_out(targets, weights, [&](std::span<const ir::BlockId> blocks) {
        Value table = e_.jump_table(index, blocks);
        e_.function[table].imm = reinterpret_cast<int64_t>(likelihoods.data());
        return table;
    });
}

}  // namespace kiln::importer
