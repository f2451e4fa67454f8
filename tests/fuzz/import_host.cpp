#include "fuzz/import_host.hpp"

#include <set>

#include "ir/verifier.hpp"

namespace kiln::fuzz {
namespace {

using importer::Implementation;
using types::Method;
using types::Type;

/// Gives real objects where the importer looks inside them, and one dummy address for all the rest.
class Host final : public importer::Environment {
public:
    explicit Host(types::Loader& loader) : loader_(loader) {}

    ir::Function& import(const importer::Request& request, importer::Outcome* outcome = nullptr) {
        ir::Function& function = importer::import(*this, request, arena_, outcome);
        ir::verify(function);
        return function;
    }

    const std::set<uint32_t>& filters() const { return filters_; }

    types::Loader& loader() override { return loader_; }
    const void* helper(importer::Helper /*which*/) override { return &dummy_; }
    const Implementation* implementation(Method* method, bool needed) override {
        if (method->has_body()) return arena_.make<Implementation>(Implementation::Kind::cil, method);
        if (method->is_internal_call()) return arena_.make<Implementation>(Implementation::Kind::runtime, &dummy_);
        if (needed) throw importer::Unsupported("the method has no body");
        return nullptr;
    }
    const ir::Profile* profile(Method* /*method*/) override { return nullptr; }
    void add_dispatch_key(Method* /*method*/) override {}
    Method* filter(Method* method, uint32_t clause) override {
        filters_.insert(clause);
        return method;
    }
    const void* native_entry(Method* /*method*/) override { return &dummy_; }
    const void* native_caller(const types::Signature& /*signature*/, Method* /*caller*/) override { return &dummy_; }
    importer::DelegateBinding bind_delegate(Type* /*delegate*/, Method* method) override {
        return {method, method->is_static() ? method : nullptr};
    }
    const void* defer(std::exception_ptr /*error*/) override { return &dummy_; }

    types::Object* string_literal(metadata::Bytes utf16) override {
        auto* string = static_cast<types::String*>(arena_.allocate_zeroed(sizeof(types::String) + utf16.size(), 8));
        string->type = loader_.known(types::Known::string);
        string->length = static_cast<uint32_t>(utf16.size() / 2);
        return string;
    }
    types::Object* runtime_type(Type* type) override {
        auto* object = arena_.make<types::RuntimeType>();
        object->type = loader_.known(types::Known::runtime_type);
        object->handle = type->handle();
        return object;
    }

    std::byte* statics(Type* /*type*/) override { return &dummy_; }
    uint32_t thread_statics_index(Type* /*type*/) override { return 0; }
    const void* pending_initialization(Type* type) override {
        return type->class_constructor() != nullptr ? &dummy_ : nullptr;
    }

private:
    types::Loader& loader_;
    Arena arena_;
    std::set<uint32_t> filters_;
    std::byte dummy_{};
};

void import_from_loops(Host& host, Method* method, const ir::Function& interpreted, const importer::Outcome& outcome) {
    std::vector<uint32_t> offsets(outcome.stays_in_frame.size());
    size_t left = 3;  // each is as costly as the whole method
    for (const ir::Inst& inst : interpreted.insts) {
        if (inst.op != ir::Op::loop_entry || left == 0) continue;
        --left;
        importer::Replacement from_loop{interpreted.sites[inst.site].il_offset, offsets, outcome.stays_in_frame};
        host.import({.method = method, .optimize = true, .replacement = from_loop});
    }
}

}  // namespace

void import_and_verify(Method* method) {
    Host host(method->loader());
    importer::Outcome outcome;
    const ir::Function& interpreted = host.import({.method = method}, &outcome);
    host.import({.method = method, .optimize = true});
    import_from_loops(host, method, interpreted, outcome);
    for (uint32_t clause : std::set(host.filters())) host.import({.method = method, .filter_clause = clause});
}

}  // namespace kiln::fuzz
