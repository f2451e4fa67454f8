#pragma once

#include <unordered_map>

#include "importer/importer.hpp"
#include "opt/optimizer.hpp"
#include "vm/editing/revisions.hpp"
#include "vm/runtime.hpp"

namespace kiln::vm {

/// The importer's and the optimiser's interface to the runtime, for one compilation on one thread.
class ImportEnvironment : public importer::Environment, public opt::Oracle {
public:
    /// With `running`, the method is imported with the CIL and the profile of that code, which may be out of date.
    ImportEnvironment(Thread& thread, Arena& arena, const interp::Code* running = nullptr);

    /// Of the inlinees' CIL, and of the imported method's.
    uint32_t edition() const { return edition_; }
    uint32_t own_edition() const { return own_edition_; }

    /// Imports a method or, for a filter's synthetic method, that filter.
    ir::Function& import(importer::Request request, importer::Outcome* outcome = nullptr);
    /// See `importer::dead_variables`.
    std::span<const bool> dead_variables(Method* method, uint32_t il_offset);

    void checkpoint() override;

    types::Loader& loader() override;
    const void* helper(importer::Helper which) override;
    const importer::Implementation* implementation(Method* method, bool needed) override;
    const ir::Profile* profile(Method* method) override;
    void add_dispatch_key(Method* method) override;
    Method* filter(Method* method, uint32_t clause) override;
    bool catches_unwrapped(Method* method) override;
    const void* native_entry(Method* method) override;
    const void* native_caller(const types::Signature& signature, Method* caller) override;
    importer::DelegateBinding bind_delegate(Type* delegate, Method* method) override;
    const void* defer(std::exception_ptr error) override;
    Object* string_literal(metadata::Bytes utf16) override;
    Object* runtime_type(Type* type) override;
    void pin(Object* object) override;
    Object* keeper(types::Owner& owner) override;
    Method* added_field_accessor(Field* field) override;
    std::byte* statics(Type* type) override;
    uint32_t thread_statics_index(Type* type) override;
    const void* pending_initialization(Type* type) override;
    std::vector<Type*> pending_modules(Type* type) override;
    std::vector<Type*> pending_modules(Method* method) override;
    importer::Attention attention(Method* method) override;
    std::span<const importer::NamedLocal> named_locals(Method* method) override;
    bool set_speculating(bool speculates) override;
    bool defers_missing_assemblies() override { return false; }
    Method* late_bound(Method* source, const cil::Instruction& instruction, const types::Signature& signature) override;

    bool lookup(void* type, void* key, uintptr_t& value) override;
    const ir::Layout* object_layout(void* type) override;

private:
    std::vector<Type*> without_own(std::vector<Type*> modules) const;
    void drop_unusable_guesses(ir::Profile& profile);

    Thread& thread_;
    Arena& arena_;
    const interp::Code* running_;
    uint32_t edition_, own_edition_;
    Method* method_ = nullptr;
    bool is_replacement_ = false;
    std::unordered_map<Method*, std::pair<importer::Implementation, KeptBody>> versions_;
    std::unordered_map<Method*, std::optional<ir::Profile>> profiles_;
    std::vector<types::OwnerHold> holds_;  ///< of the method, and of what the profiles name
};

}  // namespace kiln::vm
