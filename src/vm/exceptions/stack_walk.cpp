#include "vm/exceptions/stack_walk.hpp"

#include <algorithm>
#include "vm/objects/objects.hpp"
#include "vm/threads/thread.hpp"
#include "vm/tiering/engine.hpp"
#include "vm/tiering/method_state.hpp"
#include "vm/unloading/keepers.hpp"

namespace kiln::vm {

namespace {

/// The method that a stack trace shows for this one, or null to hide it.
Method* visible_form(Method* method, bool with_dynamic) {
    if (method->kind() == types::MethodKind::defined) return method->is_synchronized() ? nullptr : method;
    if (is_dynamic(method)) return with_dynamic ? method : nullptr;
    // A synchronised method appears at its wrapped body. The methods of CoreLib that kiln wraps appear at their
    // wrapper.
    if (method->kind() != types::MethodKind::stub || method->stub_kind() != stub_kind::own_cil) return nullptr;
    return method->target()->is_synchronized() ? method->target() : nullptr;
}

}  // namespace

FramePosition position_of(const interp::Frame& frame) {
    const ir::Site* sites = interp::sites(*frame.code).data();
    return {&sites[interp::current_site(frame)],
            sites,
            interp::inlinees(*frame.code).data(),
            interp::regions(*frame.code).data(),
            edition_of(*frame.code),
            0};
}

StackWalker::StackWalker(Thread& thread) : thread_(thread), exit_(thread.exit) {
    thread.known_returns.forget_if_changed(thread.runtime.engine().code_map().changes());
}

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
        kind_ = Kind::interpreted;
        position_ = position_of(*static_cast<const interp::Frame*>(link_));
    }
    return true;
}

void StackWalker::enter_compiled_frame() {
    KnownReturns::Entry& found = thread_.known_returns.place_of(return_address_);
    if (found.return_address != return_address_) {
        const CompiledMethod* method = thread_.runtime.engine().code_map().find(return_address_);
        found = {return_address_, method, method != nullptr ? method->site_at(return_address_) : 0};
    }
    compiled_ = found.method;
    kind_ = compiled_ != nullptr ? Kind::compiled : Kind::compiled_entry;
    if (compiled_ == nullptr) return;
    position_ = {&compiled_->sites[found.site], compiled_->sites.data(), compiled_->inlinees.data(),
                 compiled_->regions.data(),     compiled_->own_edition,  compiled_->edition};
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

void StackWalker::append_trace(std::vector<TraceEntry>& trace, bool with_dynamic) const {
    if (position_.site->il_offset == ir::Site::handed_over) return;
    for (const ir::Site* at = position_.site;; at = position_.caller_of(*at)) {
        Method* method = visible_form(static_cast<Method*>(position_.inlinees[at->inlinee].method), with_dynamic);
        if (method != nullptr) trace.push_back({method, at->il_offset, false, position_.edition_at(*at)});
        if (at->inlinee == 0) return;
    }
}

namespace {

std::vector<TraceEntry> trace_of(Thread& thread, size_t most, bool with_dynamic) {
    std::vector<TraceEntry> trace;
    for (StackWalker walker(thread); trace.size() < most && walker.next();) {
        if (walker.is_managed()) walker.append_trace(trace, with_dynamic);
    }
    return trace;
}

}  // namespace

std::vector<TraceEntry> current_trace(Thread& thread, size_t most) { return trace_of(thread, most, false); }
std::vector<TraceEntry> shown_trace(Thread& thread, size_t most) { return trace_of(thread, most, true); }

Array* keepers_of_trace(Thread& thread, std::span<const TraceEntry> trace, Object* first) {
    std::vector<Owner*> owners;
    for (const TraceEntry& entry : trace) {
        for (Owner* part : owner_of(entry.method).parts()) {
            if (std::ranges::count(owners, part) == 0) owners.push_back(part);
        }
    }
    if (owners.empty()) return nullptr;
    types::Loader& loader = thread.runtime.loader();
    auto* array = static_cast<Array*>(thread.allocate(loader.vector_of(loader.known(Known::object))->complete(),
                                                      static_cast<uint32_t>(owners.size() + 1)));
    if (array == nullptr) return nullptr;
    Object** slot = array->elements<Object*>();
    store_reference(thread, slot, first);
    for (Owner* owner : owners) store_reference(thread, ++slot, keeper_of(thread, *owner));
    return array;
}

}  // namespace kiln::vm
