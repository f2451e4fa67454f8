#include "vm/tiering/import_environment.hpp"

#include <algorithm>
#include <forward_list>
#include <tuple>

#include "cil/decoder.hpp"
#include "importer/lowering.hpp"
#include "interp/interpreter.hpp"
#include "support/error.hpp"
#include "types/names.hpp"
#include "vm/cache/profiles.hpp"
#include "vm/calls/late_bound.hpp"
#include "vm/editing/added_fields.hpp"
#include "vm/exceptions/thrown_objects.hpp"
#include "vm/interop/interop.hpp"
#include "vm/objects/delegates.hpp"
#include "vm/objects/modules.hpp"
#include "vm/objects/objects.hpp"
#include "vm/objects/statics.hpp"
#include "vm/service.hpp"
#include "vm/stopping/aborts.hpp"
#include "vm/threads/thread.hpp"
#include "vm/tiering/engine.hpp"
#include "vm/tiering/marked_code.hpp"
#include "vm/tiering/method_state.hpp"
#include "vm/tiering/services.hpp"
#include "vm/tiering/translation.hpp"
#include "vm/unloading/keepers.hpp"

namespace kiln::vm {

struct DeferredErrors {
    std::mutex mutex;
    std::forward_list<std::exception_ptr> errors;
};

namespace {

/// An `InvalidProgram` that names its method.
class InvalidMethod : public cil::InvalidProgram {
public:
    InvalidMethod(const InvalidProgram& fault, Method* method)
        : InvalidProgram(fault),
          message_(fmt::format("Invalid CIL in {} at {}.", types::full_name(method), fault.what())) {}
    const char* what() const noexcept override { return message_.c_str(); }

private:
    std::string message_;
};

}  // namespace

ImportEnvironment::ImportEnvironment(Thread& thread, Arena& arena, const interp::Code* running)
    : thread_(thread), arena_(arena), running_(running), edition_(thread.runtime.engine().edition()) {
    const Translation* translation = running != nullptr ? translation_of(*running) : nullptr;
    own_edition_ = translation != nullptr ? translation->edition : edition_;
}

ir::Function& ImportEnvironment::import(importer::Request request, importer::Outcome* outcome) {
    if (is_filter(request.method)) {
        // A filter belongs to one body of its method for good.
        const uint32_t kind = request.method->stub_kind();
        std::tie(request.filter_clause, own_edition_) =
            kind < stub_kind::first_edited_filter
                ? std::pair(kind - stub_kind::first_filter, 0U)
                : thread_.runtime.part<Revisions>().filter_numbered(kind - stub_kind::first_edited_filter);
        request.method = request.method->target();
    }
    method_ = request.method;
    is_replacement_ = request.replacement.has_value();
    if (owner_of(method_).is_collectible()) holds_.push_back(owner_of(method_).hold());
    try {
        if (request.method->is_open()) throw cil::InvalidProgram(0, "the method has open generic parameters");
        return importer::import(*this, request, arena_, outcome);
    } catch (const cil::InvalidProgram& fault) {
        throw InvalidMethod(fault, request.method);
    }
}

std::span<const bool> ImportEnvironment::dead_variables(Method* method, uint32_t il_offset) {
    method_ = method;
    return importer::dead_variables(*this, method, il_offset, arena_);
}

void ImportEnvironment::checkpoint() { poll_while_compiling(thread_, method_); }

types::Loader& ImportEnvironment::loader() { return thread_.runtime.loader(); }

const void* ImportEnvironment::helper(importer::Helper which) { return helper_address(which); }

const importer::Implementation* ImportEnvironment::implementation(Method* method, bool needed) {
    const importer::Implementation* found = find_implementation(thread_, method, needed);
    Method* source = found != nullptr ? editable_source(method) : nullptr;
    if (source == nullptr) return found;
    const bool is_own = source == editable_source(method_);
    // A frame that continues an old body must not inline that for its own calls.
    const bool is_outdated = is_own && running_ != nullptr && running_ != interp::code_of(*method);
    if (is_outdated && !needed) return nullptr;
    auto& [implementation, kept] = versions_[method];
    if (implementation.version == nullptr) {
        kept = body_of(thread_.runtime, source, is_own ? own_edition_ : edition_);
        implementation = {found->kind, found->source, &kept.body};
    }
    return &implementation;
}

const ir::Profile* ImportEnvironment::profile(Method* method) {
    const interp::Code* code = method == method_ && running_ != nullptr ? running_ : interp::code_of(*method);
    // An edit may have come in the middle of this import, whose result is then dropped.
    if (code != nullptr && code != running_ && translation_of(*code) != nullptr &&
        edition_ != thread_.runtime.engine().edition())
        return nullptr;
    auto [entry, is_new] = profiles_.try_emplace(method);
    std::optional<ir::Profile>& found = entry->second;
    if (is_new) {
        // OSR code is for the loops that are running now.
        if (method != method_ || !is_replacement_)
            found = cache::stored_profile(thread_, method, code != nullptr ? interp::call_count(*code) : 0);
        if (!found && code != nullptr) found = interp::profile(*code);
        if (found && loader().owners().has_collectible()) drop_unusable_guesses(*found);
    }
    return found ? &*found : nullptr;
}

/// A running frame keeps alive all that its code guards on, and may run for ever. That is harmless for a dynamic
/// method, but would stop a context or an assembly from unloading.
void ImportEnvironment::drop_unusable_guesses(ir::Profile& profile) {
    const Owner& own = owner_of(method_);
    const auto may_be_kept = [&](Owner* part) {
        return part->kind() == Owner::Kind::dynamic_method || own.keeps(*part);
    };
    for (ir::SiteProfile& site : profile.sites) {
        for (ir::SiteProfile::Sample& guess : site.commonest) {
            if (guess.count == 0) continue;
            Owner& owner = loader().owners().at(guess.value);
            if (own.keeps(owner)) continue;
            if (std::ranges::all_of(owner.kept(), may_be_kept)) {
                holds_.push_back(owner.hold());
            } else {
                guess = {};
            }
        }
    }
}

void ImportEnvironment::add_dispatch_key(Method* method) { thread_.runtime.dispatch_keys().add(method); }

Method* ImportEnvironment::filter(Method* method, uint32_t clause) {
    const auto version = versions_.find(method);
    const uint32_t since = version != versions_.end() ? version->second.second.since : 0;
    const uint32_t kind =
        since == 0 ? stub_kind::first_filter + clause
                   : stub_kind::first_edited_filter + thread_.runtime.part<Revisions>().number_filter(clause, since);
    return filter_method(method, kind);
}

Method* ImportEnvironment::added_field_accessor(Field* field) {
    return vm::added_field_accessor(thread_.runtime, field);
}

bool ImportEnvironment::catches_unwrapped(Method* method) { return vm::catches_unwrapped(method); }

const void* ImportEnvironment::native_entry(Method* method) { return vm::native_entry(thread_.runtime, method); }

const void* ImportEnvironment::native_caller(const types::Signature& signature, Method* caller) {
    return vm::native_caller(thread_.runtime, signature, caller);
}

importer::DelegateBinding ImportEnvironment::bind_delegate(Type* delegate, Method* method) {
    return delegate_binding(thread_.runtime, delegate, method);
}

const void* ImportEnvironment::defer(std::exception_ptr error) {
    if (Owner& owner = owner_of(method_); owner.is_collectible()) {
        const auto kept = std::make_shared<std::exception_ptr>(std::move(error));
        owner.on_free([kept] {});
        return kept.get();
    }
    DeferredErrors& deferred = thread_.runtime.deferred_errors();
    std::lock_guard lock(deferred.mutex);
    return &deferred.errors.emplace_front(std::move(error));
}

Object* ImportEnvironment::string_literal(metadata::Bytes utf16) {
    std::span<char16_t> aligned = arena_.array<char16_t>(utf16.size() / 2);
    if (!aligned.empty()) std::memcpy(aligned.data(), utf16.data(), aligned.size_bytes());
    return literal_of(thread_, owner_of(method_), {aligned.data(), aligned.size()});
}

Object* ImportEnvironment::runtime_type(Type* type) { return vm::runtime_type(thread_, type); }

void ImportEnvironment::pin(Object* object) { thread_.runtime.heap().pin(object); }

Object* ImportEnvironment::keeper(Owner& owner) { return keeper_of(thread_, owner); }

std::byte* ImportEnvironment::statics(Type* type) { return static_block(thread_.runtime, type); }

uint32_t ImportEnvironment::thread_statics_index(Type* type) { return vm::thread_statics_index(thread_.runtime, type); }

const void* ImportEnvironment::pending_initialization(Type* type) {
    return vm::pending_initialization(thread_.runtime, type);
}

/// Removes the imported method's own module initialisers, which have run, or are running, by the time it executes.
std::vector<Type*> ImportEnvironment::without_own(std::vector<Type*> modules) const {
    if (modules.empty()) return modules;
    for (Type* own : vm::pending_modules(thread_.runtime, method_)) std::erase(modules, own);
    return modules;
}

std::vector<Type*> ImportEnvironment::pending_modules(Type* type) {
    return without_own(vm::pending_modules(thread_.runtime, type));
}

std::vector<Type*> ImportEnvironment::pending_modules(Method* method) {
    return without_own(vm::pending_modules(thread_.runtime, method));
}

importer::Attention ImportEnvironment::attention(Method* method) { return attention_to(thread_.runtime, method); }

std::span<const importer::NamedLocal> ImportEnvironment::named_locals(Method* method) {
    return named_locals_of(thread_.runtime, method, method == method_ ? own_edition_ : edition_, arena_);
}

bool ImportEnvironment::set_speculating(bool speculates) { return std::exchange(thread_.speculates, speculates); }

Method* ImportEnvironment::late_bound(Method* source, const cil::Instruction& instruction,
                                      const types::Signature& signature) {
    return make_late_bound(thread_.runtime, source, instruction, signature);
}

bool ImportEnvironment::lookup(void* type, void* key, uintptr_t& value) {
    const importer::Speculation speculation(*this);
    DispatchKeys& keys = thread_.runtime.dispatch_keys();
    try {
        value = keys.resolve(static_cast<Type*>(type), key);
    } catch (const Error&) {
        return false;
    }
    return value != 0 || !keys.contains(key);
}

const ir::Layout* ImportEnvironment::object_layout(void* type) {
    return importer::object_layout_of(static_cast<Type*>(type), arena_);
}

template class Service<DeferredErrors>;

}  // namespace kiln::vm
