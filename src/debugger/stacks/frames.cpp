#include "debugger/stacks/frames.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "cil/decoder.hpp"
#include "debugger/stacks/generated_code.hpp"
#include "metadata/pdb.hpp"
#include "support/error.hpp"
#include "vm/exceptions/stack_walk.hpp"
#include "vm/threads/thread.hpp"
#include "vm/tiering/engine.hpp"
#include "vm/tiering/marked_code.hpp"

namespace kiln::debugger {
namespace {

constexpr const char *external_label = "[External Code]", *host_label = "[Host Code]";
constexpr size_t most_async_callers = 200;

Frame frame_of(vm::Runtime& runtime, Method* method, uint32_t il_offset, uint32_t edition = vm::latest_edition) {
    // An edit may only have moved its lines.
    if (!method->has_body() || vm::body_of(runtime, method, edition).since == vm::body_of(runtime, method).since)
        edition = vm::latest_edition;
    Frame frame{"", method, il_offset, vm::symbols_of(runtime, *method->assembly(), method->token(), edition)};
    frame.edition = edition;
    return frame;
}

/// The scope of each local that a state machine keeps in a field, as a CIL offset and a length of 32 bits each.
metadata::Bytes hoisted_scopes(const vm::MethodSymbols& symbols) {
    // {6DA9A61E-F8C7-4874-BE62-68BC5630DF71}
    constexpr uint8_t kind[] = {0x1E, 0xA6, 0xA9, 0x6D, 0xC7, 0xF8, 0x74, 0x48,
                                0xBE, 0x62, 0x68, 0xBC, 0x56, 0x30, 0xDF, 0x71};
    for (const metadata::Token token : symbols.pdb->rows(metadata::Table::custom_debug_information)) {
        const metadata::CustomDebugInformationRow row = symbols.pdb->custom_debug_information(token);
        if (row.parent() == symbols.token && std::ranges::equal(row.kind(), kind)) return row.value();
    }
    return {};
}

/// An argument or a local, unless the frame has not kept it.
std::optional<Value> variable_of(const Frame& frame, size_t index) {
    if (frame.interpreted == nullptr) {
        const auto found = frame.shown.find(index);
        return found != frame.shown.end() ? std::optional(found->second) : std::nullopt;
    }
    const vm::MarkedCode& marked = *vm::marks_of(*frame.interpreted->code);
    if (index >= marked.variables.size()) return std::nullopt;
    return Value{marked.variables[index].type, marked.address_of(*frame.interpreted, index), true};
}

class StackReader {
public:
    explicit StackReader(Thread& thread) : thread_(thread) {}

    std::vector<Frame> read() {
        std::vector<vm::TraceEntry> methods;
        for (vm::StackWalker walker(thread_); walker.next();) {
            follows_boundary_ |= walker.kind() == vm::StackWalker::Kind::boundary;
            if (!walker.is_managed()) continue;
            methods.clear();
            walker.append_trace(methods);
            const bool is_interpreted = walker.kind() == vm::StackWalker::Kind::interpreted;
            std::map<const Method*, uint32_t> inner_calls;
            for (const vm::TraceEntry& entry : methods) {
                Frame* frame = add(entry, is_interpreted ? static_cast<const interp::Frame*>(&walker.link()) : nullptr);
                if (frame != nullptr && !is_interpreted) add_shown(*frame, walker, inner_calls[entry.method]++);
            }
        }
        if (thread_.is_host && !thread_.runtime.options().owns_process) label(host_label);
        for (Frame& frame : frames_) frame.depth = frame.method != nullptr ? count_ - frame.depth : 0;
        // An editor shows the first frame, so that must be one with source.
        const auto first = std::ranges::find_if(frames_, [](const Frame& frame) { return frame.method != nullptr; });
        if (first != frames_.end()) frames_.erase(frames_.begin(), first);
        return std::move(frames_);
    }

private:
    void label(const std::string& name) {
        if (frames_.empty() || !frames_.back().name.starts_with(name)) frames_.push_back({name});
    }

    void add_shown(Frame& frame, const vm::StackWalker& walker, uint32_t inner_calls) const {
        const vm::CompiledMethod& code = *thread_.runtime.engine().code_map().find(walker.return_address());
        std::byte* copies = static_cast<std::byte*>(const_cast<void*>(walker.address())) + code.filter_context_offset;
        for (const importer::ShownVariable& each : code.shown) {
            if (code.start() + each.place != walker.return_address() || each.inner_calls != inner_calls ||
                vm::source_method(each.method) != frame.method)
                continue;
            std::byte* copy = copies + each.offset;
            frame.shown[each.variable] = {each.type, each.is_address ? load_unaligned<std::byte*>(copy) : copy,
                                          each.is_address};
        }
    }

    /// Null unless it is a frame with source.
    Frame* add(const vm::TraceEntry& entry, const interp::Frame* interpreted) {
        Method* method = entry.method;
        const bool is_outside = !vm::is_in_framework(method) && !method->has_body() && !method->owner()->is_delegate();
        const bool is_callback =
            std::exchange(follows_boundary_, false) && !vm::is_in_framework(method) && !is_in_initializer_;
        if (is_outside) {
            label(host_label + (' ' + written_name(method)));
        } else if (is_callback) {
            label(host_label);
        }
        is_in_initializer_ = method->is_class_constructor();
        const size_t index = count_++;
        if (is_outside) return nullptr;
        Frame frame = is_user_code(thread_.runtime, method)
                          ? frame_of(thread_.runtime, method, entry.il_offset, entry.edition)
                          : Frame{};
        if (!source_of(frame)) {
            label(external_label);
            return nullptr;
        }
        frame.name = written_name(method);
        frame.interpreted =
            interpreted != nullptr && vm::marks_of(*interpreted->code) != nullptr ? interpreted : nullptr;
        frame.depth = index;
        return &frames_.emplace_back(std::move(frame));
    }

    Thread& thread_;
    std::vector<Frame> frames_;
    size_t count_ = 0;
    bool follows_boundary_ = false;
    bool is_in_initializer_ = false;
};

class ScopeReader {
public:
    ScopeReader(Workspace& workspace, const Frame& frame) : w_(workspace), frame_(frame) {
        scope_.method = frame.method;
        scope_.type = written_class(frame.method->owner());
    }

    Scope read() {
        if (!frame_.machine.is_null()) add("this", frame_.machine);
        const auto add_variable = [&](std::string_view name, size_t index) {
            if (const std::optional<Value> value = variable_of(frame_, index)) add(name, *value);
        };
        Method* method = frame_.method;
        const size_t first = method->is_static() ? 0 : 1, count = first + method->signature().parameters.size();
        if (const std::optional<Value> self = first != 0 ? variable_of(frame_, 0) : std::nullopt)
            add("this", {self->type, self->address});
        std::vector<std::string_view> names(count);
        const metadata::Image& image = method->assembly()->image();
        for (const metadata::Token token : image.params_of(method->token())) {
            const size_t sequence = image.param(token).sequence();
            if (sequence != 0 && first + sequence <= count) names[first + sequence - 1] = image.param(token).name();
        }
        for (size_t i = first; i < count; ++i) add_variable(names[i], i);
        for (const metadata::LocalName& local : frame_.symbols.pdb->local_names(frame_.symbols.token)) {
            if (frame_.il_offset - local.scope_offset < local.scope_length && !is_lost(local))
                add_variable(local.name, count + local.slot);
        }
        return std::move(scope_);
    }

private:
    /// A variable that is added later hides an earlier one, as a captured parameter must hide its original.
    void add(std::string_view name, const Value& value) {
        Type* type = value.type->is_byref() ? value.type->element() : value.type;
        const bool is_written = !name.empty() && !name.starts_with('<') && !name.starts_with("CS$");
        if (is_written && !(name == "this" && is_generated(type))) return scope_.add(name, value);
        if (is_generated(type) && std::ranges::count(open_, type) == 0) add_fields(w_.actual(value));
    }

    void add_fields(const Value& holder) {
        if (holder.is_null()) return;
        open_.push_back(holder.type);
        for (const bool wants_closures : {false, true}) {
            for (Field* field : holder.type->instance_fields()) {
                const std::string_view name = field->name();
                if (wants_closures != (name.starts_with("<>8__") || name.starts_with("CS$<>8__"))) continue;
                Value value = w_.field(holder, field);
                const size_t hoisted = name.find(">5__");
                if (name == "<>4__this") {
                    value.is_variable = value.type->is_struct();
                    add("this", value);
                } else if (hoisted != std::string_view::npos) {
                    if (is_in_scope(name.substr(hoisted + 4))) add(name.substr(1, hoisted - 1), value);
                } else if (wants_closures || !name.starts_with('<')) {
                    add(name, value);
                }
            }
        }
        open_.pop_back();
    }

    /// An optimised state machine does not keep a local that it will not read after it has been resumed.
    bool is_lost(const metadata::LocalName& local) const {
        Method* method = frame_.method;
        if (method->name() != "MoveNext" || !is_generated(method->owner())) return false;
        const vm::KeptBody kept = vm::body_of(w_.thread.runtime, method, frame_.edition);
        bool has_waited = false;
        for (uint32_t offset = local.scope_offset; offset < frame_.il_offset;) {
            const cil::Instruction instruction = cil::decode(kept.body.code, offset);
            const cil::Op op = instruction.general;
            if ((op == cil::Op::stloc || op == cil::Op::ldloca) && instruction.index() == local.slot)
                has_waited = false;
            has_waited |=
                op == cil::Op::stfld &&
                method->assembly()->resolve_field(instruction.token(), method->context())->name() == "<>1__state";
            offset = instruction.next;
        }
        return has_waited;
    }

    /// A state machine keeps local number N in a field whose name ends in N + 1.
    bool is_in_scope(std::string_view suffix) const {
        const metadata::Bytes scopes = hoisted_scopes(frame_.symbols);
        const size_t index = std::strtoul(std::string(suffix).c_str(), nullptr, 10) - 1;
        if (index >= scopes.size() / 8) return true;
        return frame_.il_offset - load_unaligned<uint32_t>(&scopes[index * 8]) <
               load_unaligned<uint32_t>(&scopes[index * 8 + 4]);
    }

    Workspace& w_;
    const Frame& frame_;
    Scope scope_;
    std::vector<Type*> open_;
};

}  // namespace

bool is_user_code(vm::Runtime& runtime, Method* method) {
    return method->token() && !vm::is_in_framework(method) &&
           vm::symbols_of(runtime, *method->assembly(), method->token()).pdb != nullptr;
}

Frame frame_at_mark(vm::Runtime& runtime, const interp::Frame& interpreted) {
    const vm::FramePosition position = vm::position_of(interpreted);
    Frame frame = frame_of(runtime, vm::source_method(static_cast<Method*>(position.inlinees[0].method)),
                           position.site->il_offset, position.edition_at(*position.site));
    frame.interpreted = &interpreted;
    return frame;
}

std::optional<uint32_t> latest_offset(vm::Runtime& runtime, const Frame& frame) {
    if (frame.edition == vm::latest_edition) return frame.il_offset;
    const vm::MethodSymbols latest = vm::symbols_of(runtime, *frame.method->assembly(), frame.method->token());
    if (frame.symbols.pdb == nullptr || latest.pdb == nullptr) return std::nullopt;
    const std::optional<metadata::SequencePoint> old = frame.symbols.pdb->locate(frame.symbols.token, frame.il_offset);
    if (!old || old->offset != frame.il_offset) return std::nullopt;
    for (const metadata::SequencePoint& point : latest.pdb->sequence_points(latest.token)) {
        if (point.line == old->line && point.column == old->column) return point.offset;
    }
    return std::nullopt;
}

std::vector<Frame> stack_of(Thread& thread) { return StackReader(thread).read(); }

void add_async_callers(Workspace& workspace, std::vector<Frame>& frames) {
    vm::Runtime& runtime = workspace.thread.runtime;
    for (auto at = frames.begin(); at != frames.end(); ++at) {
        std::vector<Frame> callers{{"[Async Call]"}};
        Value machine = machine_of(workspace, *at);
        for (size_t i = 0; i < most_async_callers && !machine.is_null(); ++i) {
            machine = awaiter_of(workspace, task_of(workspace, machine));
            Method* method = machine.is_null() ? nullptr : machine.type->find_method("MoveNext", 0);
            if (method == nullptr || !is_user_code(runtime, method)) continue;
            Frame& caller =
                callers.emplace_back(frame_of(runtime, method, waiting_offset(workspace, machine).value_or(0)));
            caller.name = written_name(method);
            caller.machine = machine;
        }
        if (callers.size() == 1) continue;
        if (at + 1 != frames.end()) callers.push_back({"[Resumed By]"});
        frames.insert(at + 1, callers.begin(), callers.end());
        return;
    }
}

std::optional<SourceSpan> source_of(const Frame& frame) try {
    if (frame.method == nullptr || frame.symbols.pdb == nullptr) return std::nullopt;
    const metadata::Pdb& pdb = *frame.symbols.pdb;
    std::optional<metadata::SequencePoint> found;
    for (const metadata::SequencePoint& point : pdb.sequence_points(frame.symbols.token)) {
        if (!point.is_hidden() && (point.offset <= frame.il_offset || !found)) found = point;
    }
    if (!found) return std::nullopt;
    return SourceSpan{pdb.document_path(found->document), found->line, found->column, found->end_line,
                      found->end_column};
} catch (const metadata::BadImage&) {
    return std::nullopt;
}

Value machine_of(Workspace& workspace, const Frame& frame) {
    const std::optional<Value> self = variable_of(frame, 0);
    return self && is_async_body(frame.method) ? workspace.actual({self->type, self->address}) : frame.machine;
}

Scope scope_of(Workspace& workspace, const Frame& frame) {
    return frame.method != nullptr ? ScopeReader(workspace, frame).read() : Scope{};
}

}  // namespace kiln::debugger
