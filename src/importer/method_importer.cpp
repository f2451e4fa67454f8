#include "importer/method_importer.hpp"

#include <algorithm>

#include "importer/late_binding.hpp"
#include "importer/object_model.hpp"
#include "support/error.hpp"
#include "types/access.hpp"
#include "types/missing_assembly.hpp"

namespace kiln::importer {

MethodImporter::ScopeEntry::ScopeEntry(Emitter& emitter, Method* entered)
    : Scope{entered, emitter.scope}, emitter_(emitter), outer_(emitter.scope), outer_site_(emitter.site) {
    if (emitter.optimizing()) profile = emitter.environment.profile(entered);
    inlinee = 0;
    if (outer_ != nullptr) {
        depth = outer_->depth + 1;
        inlinee = static_cast<uint16_t>(emitter.function.inlinees.size());
        emitter.function.inlinees.push_back(emitter.arena(), {entered, emitter.site});
    }
    emitter.scope = this;
}

MethodImporter::ScopeEntry::~ScopeEntry() {
    emitter_.scope = outer_;
    emitter_.site = outer_site_;
}

MethodImporter::MethodImporter(Emitter& emitter, Method* method, const Body& body)
    : e_(emitter),
      scope_(emitter, method),
      body_(body),
      variables_(emitter, method, body_),
      flow_(emitter, body_, stack_),
      returns_(emitter) {
    stack_.reserve(e_.arena(), 6);
    scope_.importer = this;
    const Request& request = e_.request;
    if (scope_.depth == 0 && (request.marks || request.exits != nullptr))
        marks_ = e_.arena().make<Marks>(e_, body_, variables_, flow_, stack_);
}

Outcome MethodImporter::import_method() {
    if (!e_.optimizing() && (body_.facts.has_loop || marks_ != nullptr)) variables_.reserve_frame();
    Value result_address = ir::no_value;
    std::span<Item> arguments = receive_arguments(e_, scope_.method, body_.own_signature, result_address);
    variables_.start(arguments, result_address);
    initialize_owner();
    flow_.start();
    import_blocks();
    Outcome outcome{variables_.stays_in_frame(), body_.allocates_on_stack};
    if (!e_.request.marks) return outcome;
    outcome.homes = variables_.homes();
    outcome.resume_points = marks_->resume_points();
    return outcome;
}

void MethodImporter::import_filter(uint32_t clause) {
    static constexpr ir::Type parameters[] = {ir::Type::i64, ir::Type::i64};
    static constexpr ir::Type results[] = {ir::Type::i32};
    e_.function.signature = {parameters, results};
    Value context = e_.append({.op = Op::param, .type = ir::Type::i64, .imm = 0});
    push({Kind::object, e_.append({.op = Op::param, .type = ir::Type::i64, .imm = 1})});
    variables_.start_filter(context);
    flow_.start_filter(clause);
    import_blocks();
}

void MethodImporter::import_replacement(const Replacement& replacement) {
    static constexpr ir::Type parameters[] = {ir::Type::i64};
    e_.function.signature = {parameters, lower(body_.own_signature, e_.arena())->results};
    variables_.start_replacement(e_.append({.op = Op::param, .type = ir::Type::i64}), replacement);
    e_.weight = std::max(e_.weight, 100.0F);
    flow_.start_in_loop(replacement.il_offset);
    import_blocks();
}

Item MethodImporter::import_inlined(std::span<Item> arguments) {
    float weight = e_.weight;
    variables_.start(arguments, ir::no_value);
    ensure_modules_initialized(e_, scope_.method);
    initialize_owner();
    flow_.start();
    import_blocks();
    Item result = returns_.finish();
    e_.weight = weight;
    Type* type = body_.own_signature.result;
    if (result.kind == Kind::object && result.type == nullptr) result.type = type;
    return result;
}

/// Emits the class initialisation check. Unless a type is `beforefieldinit`, its constructors and static methods
/// trigger its class constructor, as do the instance methods of a type that can have instances without a constructor.
/// P/Invoke methods always do.
void MethodImporter::initialize_owner() {
    Method* method = scope_.method;
    Type* owner = method->owner();
    if ((owner->is_before_field_init() && !method->is_pinvoke()) || method->kind() != types::MethodKind::defined)
        return;
    if (method->is_static() || method->is_constructor() || owner->is_value_type() || owner->is_interface()) {
        ensure_initialized(e_, owner);
    }
}

void MethodImporter::import_blocks() {
    while (flow_.enter_next()) import_block();
}

void MethodImporter::import_block() {
    const IlBlock& block = body_.blocks[flow_.block()];
    uint32_t end = body_.end_of(flow_.block());
    set_site();
    if (block.starts_loop()) start_loop(block);
    if (block.throws) e_.weight = std::min(e_.weight, never);
    scope_.is_throwing = block.throws || (scope_.caller != nullptr && scope_.caller->is_throwing);
    scope_.is_in_loop = flow_.is_in_loop() || (scope_.caller != nullptr && scope_.caller->is_in_loop);
    prefixes_ = {};
    settled_ = 0;
    for (uint32_t offset = block.offset; offset < end && e_.live();) {
        e_.count_instruction();
        cil::Instruction instruction = cil::decode(body_.code, offset);
        scope_.il_offset = offset;
        offset = instruction.next;
        if (marks_ != nullptr) marks_->before(instruction.offset);
        if (!import_basic(instruction)) {
            set_site();
            import_guarded(instruction);
            if (instruction.info().flow != cil::Flow::prefix) prefixes_ = {};
        }
        if (marks_ != nullptr) marks_->after(instruction);
    }
    if (!e_.live()) return;
    for (const uint16_t clause : body_.clause_map.around(end)) {
        if (catches(body_.clauses[clause]) && body_.clauses[clause].handler_offset == end)
            e_.invalid("control falls into a handler");
    }
    flow_.go(end);
}

/// Imports one instruction, turning a load failure into code that throws when reached. A missing assembly may appear
/// later, so that failure ends the import instead, and the next call tries again. So does an invalid token in emitted
/// code, whose author expects to hear of it at the first call.
void MethodImporter::import_guarded(const cil::Instruction& instruction) {
    ir::BlockId first_block = e_.block;
    ir::BlockId first_new_block = e_.function.blocks.size();
    try {
        if (body_.emitted != nullptr) types::check_access(body_.emitted, instruction);
        if (body_.late == nullptr || !import_late_bound(instruction)) import_instruction(instruction);
    } catch (const cil::InvalidProgram&) {
        throw;
    } catch (const InternalError&) {
        throw;
    } catch (const Error& error) {
        bool is_missing = dynamic_cast<const types::MissingAssembly*>(&error) != nullptr;
        if (is_missing && (scope_.depth != 0 || !e_.environment.defers_missing_assemblies())) throw;
        const bool is_damaged = dynamic_cast<const metadata::BadImage*>(&error) != nullptr;
        if (is_damaged && body_.emitted != nullptr && scope_.depth == 0) throw;
        auto close = [&](ir::BlockId block) {
            const ArenaVector<Value>& insts = e_.function.blocks[block].insts;
            if (!insts.empty() && ir::has_any(e_.function[insts.back()].op, ir::terminator)) return;
            e_.resume(block, 0);
            e_.throw_deferred(std::current_exception());
        };
        close(first_block);
        for (ir::BlockId block = first_new_block; block < e_.function.blocks.size(); ++block) close(block);
        e_.suspend();
    }
}

bool MethodImporter::import_late_bound(const cil::Instruction& instruction) {
    if (prefixes_.constrained != nullptr || prefixes_.is_volatile || prefixes_.is_tail || prefixes_.is_readonly)
        return false;
    Method* stub = body_.late->stub_for(instruction, stack_.span());
    if (stub == nullptr) return false;
    push_result(call_direct(e_, {stub, pop_arguments(stub->signature())}));
    return true;
}

void MethodImporter::set_site() {
    e_.site = e_.function.sites.size();
    e_.function.sites.push_back(e_.arena(), {scope_.il_offset, scope_.inlinee, flow_.region()});
}

void MethodImporter::start_loop(const IlBlock& header) {
    bool can_change_tier = scope_.depth == 0 && stack_.empty() && !flow_.is_in_handler();
    if (!can_change_tier || !should_hand_back(header)) {
        e_.emit(can_change_tier && e_.is_profiling() ? Op::loop_entry : Op::poll, ir::Type::none);
        return;
    }
    variables_.hand_back(header.offset);
    ArenaVector<Value> unused_results;
    for (ir::Type type : e_.function.signature.results)
        unused_results.push_back(e_.arena(), e_.function.constant(type, 0));
    e_.ret(unused_results.span());
    e_.suspend();
}

bool MethodImporter::should_hand_back(const IlBlock& header) const {
    const std::optional<Replacement>& replacement = e_.request.replacement;
    if (!replacement || !replacement->may_hand_back || body_.allocates_on_stack) return false;
    if (replacement->il_offset >= header.offset && replacement->il_offset < header.loop_end) return false;
    const std::vector<ir::SiteProfile>& sites = scope_.profile->sites;
    auto first_from = [&](uint32_t offset) {
        return std::partition_point(sites.begin(), sites.end(),
                                    [&](const ir::SiteProfile& site) { return site.il_offset < offset; });
    };
    return std::none_of(first_from(header.offset), first_from(header.loop_end), [](const ir::SiteProfile& site) {
        return std::any_of(site.edge_counts.begin(), site.edge_counts.end(), [](uint32_t count) { return count != 0; });
    });
}

void MethodImporter::push_result(const Item& item) {
    if (item.kind != Kind::none) push(item);
}

Item MethodImporter::pop() { return pop(1)[0]; }

std::span<Item> MethodImporter::pop(size_t count) {
    if (stack_.size() < count) e_.invalid("the stack has too few values");
    stack_.truncate(stack_.size() - static_cast<uint32_t>(count));
    settled_ = std::min(settled_, stack_.size());
    return {stack_.end(), count};
}

void MethodImporter::settle() {
    for (; settled_ < stack_.size(); ++settled_) e_.own(stack_[settled_]);
}

}  // namespace kiln::importer
