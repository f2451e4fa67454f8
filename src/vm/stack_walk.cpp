#include "vm/stack_walk.hpp"

#include "vm/engine.hpp"
#include "vm/method_state.hpp"
#include "vm/thread.hpp"

namespace kiln::vm {

namespace {

/// The method that a trace shows for this one, if any.
Method* visible_form(Method* method) {
    if (method->kind() == types::MethodKind::defined) return method->is_synchronized() ? nullptr : method;
    bool runs_target_code = method->kind() == types::MethodKind::stub && method->stub_kind() == stub_kind::own_cil;
    return runs_target_code ? method->target() : nullptr;
}

}  // namespace

StackWalker::StackWalker(Thread& thread) : thread_(thread), exit_(thread.exit) {}

bool StackWalker::next() {
    if (kind_ == Kind::compiled) {
        return_address_ = reinterpret_cast<const void*>(frame_[1]);
        frame_ = reinterpret_cast<const uintptr_t*>(frame_[0]);
        enter_compiled_frame();
        return true;
    }
    if (kind_ == Kind::compiled_entry) exit_ = static_cast<const ir::CompiledLink*>(link_)->outer_exit;
    link_ = std::exchange(started_, true) ? link_->previous : thread_.top;
    return enter_link();
}

bool StackWalker::enter_link() {
    while (link_ != nullptr && link_->kind == ir::Link::Kind::interpreted &&
           static_cast<const interp::Frame*>(link_)->replaced) {
        link_ = link_->previous;
    }
    if (link_ == nullptr) return false;
    if (link_->kind == ir::Link::Kind::boundary) {
        kind_ = Kind::boundary;
    } else if (link_->kind == ir::Link::Kind::compiled) {
        frame_ = exit_.frame;
        return_address_ = reinterpret_cast<const void*>(exit_.stack[-1]);
        enter_compiled_frame();
    } else {
        const auto& frame = *static_cast<const interp::Frame*>(link_);
        kind_ = Kind::interpreted;
        site_ = interp::current_site(frame);
        sites_ = interp::sites(*frame.code).data();
        inlinees_ = interp::inlinees(*frame.code).data();
        regions_ = interp::regions(*frame.code);
    }
    return true;
}

void StackWalker::enter_compiled_frame() {
    compiled_ = thread_.runtime.engine().code_map().find(return_address_);
    kind_ = compiled_ != nullptr ? Kind::compiled : Kind::compiled_entry;
    if (compiled_ == nullptr) return;
    site_ = compiled_->site_at(return_address_);
    sites_ = compiled_->sites.data();
    inlinees_ = compiled_->inlinees.data();
    regions_ = compiled_->regions;
}

const void* StackWalker::address() const {
    return kind_ == Kind::compiled || kind_ == Kind::compiled_entry ? static_cast<const void*>(frame_) : link_;
}

void* StackWalker::filter_context() const {
    if (kind_ == Kind::interpreted) return interp::filter_context(*static_cast<const interp::Frame*>(link_));
    return load_unaligned<void*>(reinterpret_cast<const std::byte*>(frame_) + compiled_->filter_context_offset);
}

const void* StackWalker::pad_address(ir::RegionId region) const {
    return compiled_->start() + compiled_->pad_offsets[region];
}

void StackWalker::append_trace(std::vector<TraceEntry>& trace) const {
    for (const ir::Site* at = &site();; at = &sites_[inlinees_[at->inlinee].call_site]) {
        Method* method = visible_form(static_cast<Method*>(inlinees_[at->inlinee].method));
        if (method != nullptr) trace.push_back({method, at->il_offset});
        if (at->inlinee == 0) return;
    }
}

std::vector<TraceEntry> current_trace(Thread& thread, size_t most) {
    std::vector<TraceEntry> trace;
    for (StackWalker walker(thread); trace.size() < most && walker.next();) {
        if (walker.is_managed()) walker.append_trace(trace);
    }
    return trace;
}

}  // namespace kiln::vm
