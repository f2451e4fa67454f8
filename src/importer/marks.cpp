#include "importer/marks.hpp"

#include <algorithm>
#include <utility>

namespace kiln::importer {

namespace {

/// A call that is rarer than this, for each run of its statement, gets no side exit after it.
constexpr float least_call_weight = 0.04F;

/// Whether a value of this type can hold the address of a variable.
bool may_point_to_frame(Type* type) {
    if (type->is_byref() || type->is_pointer()) return true;
    return type->is_byref_like() &&
           !type->is_corelib("System.Runtime.CompilerServices", "DefaultInterpolatedStringHandler");
}

}  // namespace

Marks::Marks(Emitter& emitter, const Body& body, Variables& variables, const Flow& flow, const Stack& stack)
    : e_(emitter),
      body_(body),
      variables_(variables),
      flow_(flow),
      stack_(stack),
      blocks_after_calls_(e_.arena().array<bool>(body.blocks.size())),
      is_stored_(e_.arena().array<bool>(body.variables.size())) {
    if (e_.optimizing()) survey();
}

void Marks::survey() {
    using enum cil::Op;
    lifetimes_ = e_.arena().make<Lifetimes>(e_.scope->method, body_, e_.arena());
    attention_ = e_.environment.attention(e_.scope->method);
    named_ = e_.environment.named_locals(e_.scope->method);
    cil::Op previous = nop;
    for (uint32_t offset = 0; offset < body_.code.size();) {
        const cil::Instruction instruction = cil::decode(body_.code, offset);
        const cil::Op op = instruction.general;
        takes_raw_address_ |= (previous == ldloca || previous == ldarga) && (op == conv_u || op == conv_i);
        if (op == localloc) last_stack_allocation_ = offset;
        previous = op;
        offset = instruction.next;
    }
}

void Marks::start_block() {
    follows_call_ = blocks_after_calls_[flow_.block()];
    std::ranges::fill(is_stored_, false);
}

void Marks::before(uint32_t il_offset) {
    const IlBlock& block = body_.blocks[flow_.block()];
    if (il_offset == block.offset) start_block();
    e_.heaviest_call = 0;
    if (!e_.live()) return;
    const bool can_resume = stack_.empty() && !flow_.is_in_handler();
    if (e_.optimizing()) {
        if (can_resume) offer_exit(block, il_offset);
        return;
    }
    const std::span<const uint32_t> statements = *e_.request.marks;
    const bool is_statement = std::ranges::binary_search(statements, il_offset);
    const bool starts_loop = il_offset == block.offset && block.starts_loop();
    if (can_resume && (is_statement || starts_loop || (statements.empty() && follows_call_))) {
        follows_call_ = false;
        resume_points_.push_back(e_.arena(), il_offset);
        mark(is_statement ? ir::Mark::resumable_statement : ir::Mark::resume_point, il_offset);
    } else if (is_statement) {
        mark(ir::Mark::statement, il_offset);
    }
}

void Marks::after(const cil::Instruction& instruction) {
    using enum cil::Op;
    const cil::Flow flow = instruction.info().flow;
    if (instruction.general == stloc) is_stored_[body_.local(instruction)] = true;
    if (instruction.general == starg) is_stored_[body_.argument(instruction)] = true;
    if (e_.optimizing()) {
        follows_call_ |= e_.heaviest_call != 0 && e_.heaviest_call >= least_call_weight * e_.weight;
    } else if (flow == cil::Flow::call) {
        follows_call_ = true;
        const bool has_called = e_.live() && e_.heaviest_call != 0 && !body_.makes_tail_calls;
        if (has_called && !e_.request.marks->empty()) mark(ir::Mark::after_call, instruction.offset);
    }
    if (!follows_call_ || instruction.next != body_.end_of(flow_.block())) return;
    instruction.for_each_target([&](uint32_t target) { blocks_after_calls_[body_.block_at(target)] = true; });
    if (cil::falls_through(flow) && flow_.block() + 1 < body_.blocks.size())
        blocks_after_calls_[flow_.block() + 1] = true;
}

std::span<const uint32_t> Marks::resume_points() {
    std::ranges::sort(resume_points_.span());
    return resume_points_.span();
}

void Marks::mark(ir::Mark kind, uint32_t il_offset) {
    e_.site = e_.function.sites.size();
    e_.function.sites.push_back(e_.arena(), {il_offset, 0, flow_.region()});
    e_.append({.op = Op::mark, .aux = static_cast<uint8_t>(kind)});
}

/// Whether the rest of the method may read the variable, or a debugger show it.
bool Marks::is_needed(uint32_t variable, uint32_t il_offset) const {
    const VariableUse& use = body_.variables[variable];
    if (variable < body_.argument_count || use.addresses != 0 || use.in_filter || is_stored_[variable]) return true;
    if (body_.locals[variable - body_.argument_count].pinned || lifetimes_->is_read(variable, flow_.block()))
        return true;
    return std::ranges::any_of(
        named_, [&](const NamedLocal& local) { return local.variable == variable && local.is_in_scope(il_offset); });
}

/// OSR code returns to the frame that it came from, so its `stackalloc` memory would be lost. Other code calls the
/// interpreter, which copies the variables, so nothing may point to one.
bool Marks::can_leave(uint32_t il_offset) const {
    if (body_.makes_tail_calls) return false;
    if (const std::optional<Replacement>& replacement = e_.request.replacement) {
        const auto outermost = std::ranges::find_if(
            body_.blocks, [&](const IlBlock& block) { return block.loop_end > replacement->il_offset; });
        return !body_.allocates_on_stack || last_stack_allocation_ < outermost->offset;
    }
    if (takes_raw_address_) return false;
    const std::span<const VariableHome> homes = e_.request.exits->variables;
    for (uint32_t holder = 0; holder < homes.size(); ++holder) {
        const bool is_from_caller = holder < body_.argument_count && body_.variables[holder].stores == 0;
        if (is_from_caller || !may_point_to_frame(homes[holder].type) || !is_needed(holder, il_offset)) continue;
        const auto is_target = [&](const VariableHome& home) {
            return home.is_address_kept && !(home.type->is_byref_like() && homes[holder].type->is_byref_like());
        };
        if (std::ranges::any_of(homes, is_target)) return false;
    }
    return true;
}

/// An exit is optional unless a client may step to it, or nothing has shown that its loop ever ends.
void Marks::offer_exit(const IlBlock& block, uint32_t il_offset) {
    const bool starts_loop = il_offset == block.offset && block.starts_loop();
    if (!(follows_call_ || starts_loop) || !std::ranges::binary_search(e_.request.exits->points, il_offset)) return;
    const bool has_returned = !e_.request.replacement && e_.scope->profile != nullptr && e_.scope->profile->calls != 0;
    const bool is_needed_after_call = std::exchange(follows_call_, false) && attention_ >= Attention::calls;
    const bool is_needed_in_loop =
        starts_loop && (attention_ >= Attention::variables || (!has_returned && block.loop_depth == 1));
    const bool is_optional = !is_needed_after_call && !is_needed_in_loop;
    if ((!is_optional || block.loop_depth != 0) && can_leave(il_offset)) emit_exit(il_offset, is_optional);
}

void Marks::emit_exit(uint32_t il_offset, bool is_optional) {
    const ir::SiteId site = e_.site;
    const Value flag = e_.address(e_.request.exits->is_retired, ir::Symbol::none);
    // See `opt::is_optional_exit`.
    e_.divert(e_.load(is_optional ? Access::u8 : Access::i32, flag, 0, Space::invariant, true), never, [&] {
        e_.request.replacement ? hand_back(il_offset) : call_interpreter(il_offset);
        e_.suspend();
    });
    e_.site = site;
}

void Marks::hand_back(uint32_t il_offset) {
    for (uint32_t i = 0; i < body_.variables.size(); ++i) {
        if (is_needed(i, il_offset)) variables_.write_back(i);
    }
    variables_.leave_mark(il_offset | Replacement::side_exit);
    ArenaVector<Value> unused_results;
    for (ir::Type type : e_.function.signature.results)
        unused_results.push_back(e_.arena(), e_.function.constant(type, 0));
    e_.ret(unused_results.span());
}

void Marks::call_interpreter(uint32_t il_offset) {
    const SideExits& exits = *e_.request.exits;
    if (packed_ == ir::no_value) packed_ = e_.temporary_bytes(exits.packed_size);
    // The interpreter takes over the method's handlers too.
    e_.site = e_.function.sites.size();
    e_.function.sites.push_back(e_.arena(), {ir::Site::handed_over});
    e_.zero(packed_, e_.arena().make<ir::Layout>(exits.packed_size, 16U, false));
    if (is_passed_by_address(body_.own_signature.result))
        e_.store(Access::i64, packed_, 0, variables_.result_address());
    for (uint32_t i = 0; i < exits.variables.size(); ++i) {
        if (!is_needed(i, il_offset)) continue;
        e_.write(exits.variables[i].type, {packed_, exits.variables[i].packed_offset}, variables_.load(i));
    }
    e_.call_helper(Helper::resume_interpreted,
                   {e_.address(exits.target, ir::Symbol::none), e_.i64(il_offset), packed_});
    ArenaVector<Value> results;
    for (ir::Type type : e_.function.signature.results)
        results.push_back(e_.arena(), e_.load(ir::access_of(type), packed_, results.size() * sizeof(uint64_t)));
    e_.ret(results.span());
}

}  // namespace kiln::importer
