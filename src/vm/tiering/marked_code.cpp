#include "vm/tiering/marked_code.hpp"

#include <algorithm>
#include <cstring>

#include "cil/decoder.hpp"
#include "importer/lifetimes.hpp"
#include "metadata/pdb.hpp"
#include "support/error.hpp"
#include "vm/debugging/debugger.hpp"
#include "vm/exceptions/source_positions.hpp"
#include "vm/threads/thread.hpp"
#include "vm/tiering/engine.hpp"
#include "vm/tiering/method_state.hpp"
#include "vm/tiering/translation.hpp"

namespace kiln::vm {

namespace {

MethodSymbols symbols_for(Runtime& runtime, Method* method, uint32_t edition = latest_edition) {
    Method* source = runtime.options().debuggable ? source_method(method) : nullptr;
    if (source == nullptr || is_in_framework(source)) return {};
    return symbols_of(runtime, *source->assembly(), source->token(), edition);
}

bool has_loop(metadata::Bytes code) try {
    bool found = false;
    for (uint32_t offset = 0; offset < code.size() && !found;) {
        const cil::Instruction instruction = cil::decode(code, offset);
        instruction.for_each_target([&](uint32_t target) { found |= target <= offset; });
        offset = instruction.next;
    }
    return found;
} catch (const cil::InvalidProgram&) {  // the importer reports it
    return false;
}

}  // namespace

Method* source_method(Method* method) {
    if (method->kind() == types::MethodKind::defined) return method->is_synchronized() ? nullptr : method;
    const bool is_wrapped = method->kind() == types::MethodKind::stub && method->stub_kind() == stub_kind::own_cil;
    return is_wrapped ? method->target() : nullptr;
}

bool is_marked(Runtime& runtime, Method* method) {
    if (is_debugged(runtime, method)) return true;
    const Method* source = is_filter(method) ? nullptr : editable_source(method);
    return source != nullptr && has_loop(body_of(runtime, source).body.code);
}

bool is_debugged(Runtime& runtime, Method* method) {
    return symbols_for(runtime, method).pdb != nullptr && source_method(method)->has_body();
}

bool must_interpret(Runtime& runtime, Method* method) {
    Debugger* debugger = runtime.debugger();
    return debugger != nullptr && debugger->is_attached() && is_debugged(runtime, method) &&
           debugger->watches(source_method(method));
}

importer::Attention attention_to(Runtime& runtime, Method* method) {
    using enum importer::Attention;
    if (!is_debugged(runtime, method)) return none;
    if (runtime.options().debug.side_exits) return variables;
    Debugger* debugger = attached_debugger(runtime);
    if (debugger == nullptr) return loops;
    Method* source = source_method(method);
    if (debugger->watches(source)) return statements;
    if (debugger->follows(source)) return frame;
    return importer::is_debug_build(*source->assembly()) ? variables : calls;
}

std::span<const importer::NamedLocal> named_locals_of(Runtime& runtime, Method* method, uint32_t edition,
                                                      Arena& arena) try {
    const MethodSymbols symbols = symbols_for(runtime, method, edition);
    if (symbols.pdb == nullptr) return {};
    const types::Signature& signature = method->signature();
    const auto first = static_cast<uint32_t>(signature.parameters.size() + (signature.has_this ? 1 : 0));
    std::vector<importer::NamedLocal> named;
    for (const metadata::LocalName& local : symbols.pdb->local_names(symbols.token))
        named.push_back({first + local.slot, local.scope_offset, local.scope_length});
    return arena.copy<importer::NamedLocal>(named);
} catch (const metadata::BadImage&) {  // a debugger cannot show them either
    return {};
}

std::span<const uint32_t> statements_of(Runtime& runtime, Method* method, Arena& arena) try {
    const MethodSymbols symbols = symbols_for(runtime, method);
    if (symbols.pdb == nullptr) return {};
    std::vector<uint32_t> offsets;
    for (const metadata::SequencePoint& point : symbols.pdb->sequence_points(symbols.token))
        offsets.push_back(point.offset);
    return arena.copy<uint32_t>(offsets);
} catch (const metadata::BadImage&) {
    return {};
}

void attach_marks(interp::Code& code, const importer::Outcome& outcome, Arena& memory) {
    const std::span<importer::VariableHome> variables = memory.copy(outcome.homes);
    uint32_t size = ir::max_results * sizeof(uint64_t);
    for (importer::VariableHome& variable : variables) {
        variable.packed_offset = align_up<uint32_t>(size, variable.type->alignment() > 8 ? 16 : 8);
        size = variable.packed_offset + variable.type->size();
    }
    auto* marked = memory.make<MarkedCode>();
    marked->code = &code;
    marked->variables = variables;
    marked->resume_points = memory.copy(outcome.resume_points);
    marked->packed_size = align_up<uint32_t>(size, 16);
    interp::annotate(code, marked);
}

const importer::SideExits* side_exits_of(Runtime& runtime, const MarkedCode& marked,
                                         const std::atomic<uint32_t>* is_retired, Arena& arena) {
    std::vector<uint32_t> points(marked.resume_points.begin(), marked.resume_points.end());
    // Every exit is then taken, so some are left out for the later ones to be reached.
    if (runtime.options().debug.side_exits) std::erase_if(points, [](uint32_t offset) { return offset % 3 != 0; });
    const bool may_set_variables = runtime.debugger() != nullptr && runtime.debugger()->has_been_attached();
    return arena.make<importer::SideExits>(importer::SideExits{
        is_retired, &marked, arena.copy<uint32_t>(points), marked.variables, marked.packed_size, may_set_variables});
}

void resume_interpreted(Thread& thread, const MarkedCode* marked, uint64_t il_offset, std::byte* packed) {
    const auto count = static_cast<uint32_t>(marked->variables.size());
    const auto fill = [&](interp::Frame& frame) {
        const auto slot = [&](uint32_t index) { return frame.base + interp::slot_offset(*marked->code, index); };
        for (uint32_t i = 0; i < count; ++i) {
            const importer::VariableHome& variable = marked->variables[i];
            std::memcpy(marked->address_of(frame, i), packed + variable.packed_offset, variable.type->size());
        }
        // See `Variables::reserve_frame`.
        std::memcpy(slot(count), packed, sizeof(void*));
        interp::set_filter_context(frame, slot(count + 1));
        std::memset(packed, 0, marked->packed_size);
    };
    interp::resume_at(thread.runtime.engine(), thread, *marked->code, static_cast<uint32_t>(il_offset), fill,
                      reinterpret_cast<uint64_t*>(packed));
}

}  // namespace kiln::vm
