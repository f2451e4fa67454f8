#include <kiln/ffi.hpp>
#include <mutex>
#include <unordered_map>

#include "ffi/stub_assembler.hpp"
#include "ffi/stubs.hpp"
#include "os/process_copy.hpp"
#include "support/error.hpp"

namespace kiln {

namespace detail {

struct SignatureLayout : abi::Signature {};

class Stub {
public:
    explicit Stub(code::OwnedBlock code) : code_(std::move(code)) {}

    void* entry() const { return code_.entry(); }
    std::string listing() const { return ffi::list_code(code_.bytes()); }

private:
    code::OwnedBlock code_;
};

}  // namespace detail

namespace {

struct LiveCallbacks {
    std::mutex mutex;
    std::unordered_map<const void*, void*> contexts;
};

/// Never destroyed, as a callback may be a static object.
LiveCallbacks& live_callbacks() {
    static LiveCallbacks* live = [] {
        around_process_copy([] { live_callbacks().mutex.lock(); }, [] { live_callbacks().mutex.unlock(); });
        return new LiveCallbacks;
    }();
    return *live;
}

class CallbackStub : public detail::Stub {
public:
    CallbackStub(code::OwnedBlock code, void* context) : Stub(std::move(code)) {
        std::lock_guard lock(live_callbacks().mutex);
        live_callbacks().contexts.emplace(entry(), context);
    }

    ~CallbackStub() {
        std::lock_guard lock(live_callbacks().mutex);
        live_callbacks().contexts.erase(entry());
    }
};

}  // namespace

Signature Signature::parse(std::string_view text, Abi abi) {
    using detail::SignatureLayout;
    return Signature(std::make_shared<SignatureLayout>(SignatureLayout{abi::Signature::parse(text, abi)}));
}

Abi Signature::abi() const { return layout_->abi; }
size_t Signature::parameter_count() const { return layout_->parameters.size(); }
size_t Signature::result_size() const { return layout_->result.size; }

size_t Signature::parameter_size(size_t index) const {
    if (index >= parameter_count()) fail("no parameter {} in a signature of {}", index, parameter_count());
    return layout_->parameters[index].size;
}

Caller::Caller(const Signature& signature)
    : stub_(std::make_shared<detail::Stub>(ffi::generate_caller(*signature.layout_))),
      entry_(reinterpret_cast<ffi::CallerEntry>(stub_->entry())) {}

std::string Caller::listing() const { return stub_->listing(); }

Callback::Callback(const Signature& signature, Handler handler, void* context) {
    if (handler == nullptr) fail("a callback needs a handler");
    stub_ = std::make_shared<CallbackStub>(ffi::generate_callback(*signature.layout_, handler, context), context);
}

void* Callback::address() const { return stub_->entry(); }
std::string Callback::listing() const { return stub_->listing(); }

std::optional<void*> Callback::context_of(const void* address) {
    LiveCallbacks& live = live_callbacks();
    std::lock_guard lock(live.mutex);
    auto found = live.contexts.find(address);
    if (found == live.contexts.end()) return std::nullopt;
    return found->second;
}

}  // namespace kiln
