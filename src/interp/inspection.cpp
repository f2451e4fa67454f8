// Reads profiles and positions from interpreter code and frames, for the runtime.

#include <algorithm>

#include "interp/code.hpp"
#include "interp/handlers.hpp"
#include "support/error.hpp"

namespace kiln::interp {

namespace {

void add_edges(ir::SiteProfile& site, std::span<const Counter> counters) {
    if (site.edge_counts.empty()) site.edge_counts.resize(counters.size());
    if (site.edge_counts.size() != counters.size()) return;
    for (size_t i = 0; i < counters.size(); ++i) site.edge_counts[i] += counters[i].get();
}

void add_observations(ir::SiteProfile& site, const Observations& seen) {
    if (seen.total.get() <= site.observed) return;  // of several copies of one instruction, keep the busiest
    site.observed = seen.total.get();
    site.has_types = seen.has_types;
    std::fill(std::begin(site.commonest), std::end(site.commonest), ir::SiteProfile::Sample{});
    for (const Observations::Entry& entry : seen.entries) {
        ir::SiteProfile::Sample sample{reinterpret_cast<const void*>(entry.value.load()), entry.count.get()};
        for (ir::SiteProfile::Sample& common : site.commonest) {
            if (sample.count > common.count) std::swap(sample, common);
        }
    }
}

void add_probe(ir::SiteProfile& site, ir::Op op, const Instruction* instruction) {
    if (op == ir::Op::observe) return add_observations(site, *instruction->wide<const Observations*>());
    if (op == ir::Op::jump_table) return add_edges(site, instruction->wide<const JumpTable*>()->counts);
    add_edges(site, {edge_counters(instruction), 2});
}

}  // namespace

std::span<const ir::Site> sites(const Code& code) { return code.sites; }
std::span<const ir::Inlinee> inlinees(const Code& code) { return code.inlinees; }
std::span<const ir::Region> regions(const Code& code) { return code.regions; }
uint32_t slot_offset(const Code& code, uint32_t slot) { return static_cast<uint32_t>(code.slots[slot]); }
uint32_t size_above_base(const Code& code) { return code.frame_size - code.size_below_base; }
uint32_t call_count(const Code& code) { return code.calls.get(); }

ir::Signature signature(const Code& code) {
    return {{code.types, code.parameter_count}, {code.types + code.parameter_count, code.result_count}};
}

bool is_due(const Host& host, const Code& code) {
    return code.calls.get() + code.head_start.get() >= host.call_threshold;
}

void call_host_after(const Host& host, Code& code, uint32_t calls) { code.head_start.set(host.call_threshold - calls); }

ir::SiteId current_site(const Frame& frame) {
    return frame.code->instruction_sites[static_cast<const Instruction*>(frame.position) - frame.code->instructions];
}

void move_to_loop(Frame& frame, uint32_t il_offset) {
    const Code& code = *frame.code;
    for (size_t i = 0; i < code.instruction_sites.size(); ++i) {
        if (code.instructions[i].run != handlers::loop_entry) continue;
        frame.position = code.instructions + i;
        if (code.sites[current_site(frame)].il_offset == il_offset) return;
    }
    KILN_UNREACHABLE();
}

void move_to_mark(Frame& frame, uint32_t il_offset) {
    const Code& code = *frame.code;
    for (size_t i = 0; i < code.instruction_sites.size(); ++i) {
        const Instruction& each = code.instructions[i];
        if (each.run != handlers::mark || static_cast<ir::Mark>(each.c) > ir::Mark::resumable_statement) continue;
        if (code.sites[code.instruction_sites[i]].il_offset != il_offset) continue;
        frame.position = &each - 1;  // a frame goes on after its position
        return;
    }
    KILN_UNREACHABLE();
}

const void* annotation(const Code& code) { return code.annotation; }
void annotate(Code& code, const void* annotation) { code.annotation = annotation; }
void* keeper(const Code& code) { return code.keeper; }
void set_keeper(Code& code, void* keeper) { code.keeper = keeper; }

void set_filter_context(Frame& frame, void* context) {
    uint32_t slot = frame.code->filter_context_slot;
    if (slot != ir::no_slot) store_unaligned(frame.base + frame.code->slots[slot], context);
}

void* filter_context(const Frame& frame) {
    uint32_t slot = frame.code->filter_context_slot;
    return slot == ir::no_slot ? nullptr : load_unaligned<void*>(frame.base + frame.code->slots[slot]);
}

ir::Profile profile(const Code& code) {
    auto offset_of = [&](const Probe& probe) {
        return code.sites[code.instruction_sites[probe.instruction]].il_offset;
    };
    std::vector<Probe> probes(code.probes.begin(), code.probes.end());
    std::sort(probes.begin(), probes.end(),
              [&](const Probe& a, const Probe& b) { return offset_of(a) < offset_of(b); });
    ir::Profile result{.calls = code.calls.get()};
    for (const Probe& probe : probes) {
        if (result.sites.empty() || result.sites.back().il_offset != offset_of(probe)) {
            result.sites.push_back({.il_offset = offset_of(probe)});
        }
        add_probe(result.sites.back(), probe.op, code.instructions + probe.instruction);
    }
    return result;
}

bool observes_values(const Code& code) { return std::ranges::count(code.probes, ir::Op::observe, &Probe::op) != 0; }

void forget_values(Code& code, const std::function<bool(const void*)>& is_stale) {
    for (const Probe& probe : code.probes) {
        if (probe.op != ir::Op::observe) continue;
        Observations& seen = *code.instructions[probe.instruction].wide<Observations*>();
        for (Observations::Entry& entry : seen.entries) {
            const uint64_t value = entry.value.load(std::memory_order_relaxed);
            if (value == 0 || !is_stale(reinterpret_cast<const void*>(value))) continue;
            entry.value.store(0, std::memory_order_relaxed);
            entry.count.set(0);
        }
    }
}

}  // namespace kiln::interp
