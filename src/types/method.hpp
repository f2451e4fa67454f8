#pragma once

#include <optional>

#include "metadata/method_body.hpp"
#include "types/type.hpp"

namespace kiln::types {

enum class MethodKind : uint8_t {
    defined,  ///< has a MethodDef
    array_get,
    array_set,
    array_address,
    array_constructor,  ///< takes `rank` lengths, `rank` pairs of lower bound and length, or a jagged array's lengths
    unboxing_entry,     ///< `this` is a box; `target()` is the struct's method
    stub,               ///< made by `Loader::synthesize`
};

struct Local {
    Type* type;
    bool pinned;
};

struct PInvokeImport {
    std::string_view library;
    std::string_view entry_point;
    uint32_t flags;  ///< see `metadata::pinvoke_flags`
};

/// A method of one exact type with exact generic arguments, interned. Like `Type`, it computes its details lazily.
class Method : public Callable {
public:
    Method(const Method&) = delete;
    Method& operator=(const Method&) = delete;

    MethodKind kind() const { return kind_; }
    Type* owner() const { return owner_; }
    Assembly* assembly() const { return owner_->assembly(); }
    Loader& loader() const { return owner_->loader(); }
    /// Nil unless `defined`.
    Token token() const { return token_; }
    /// Followed in memory by a NUL.
    std::string_view name() const { return name_; }
    uint32_t flags() const { return flags_; }
    uint32_t impl_flags() const { return impl_flags_; }

    /// The kind and target passed to `Loader::synthesize`. The target of an unboxing entry is the struct's `Method*`.
    uint32_t stub_kind() const { return stub_kind_; }
    template <class T = Method>
    T* target() const {
        return static_cast<T*>(target_);
    }

    bool is_static() const { return (flags_ & metadata::method_flags::static_) != 0; }
    bool is_virtual() const { return (flags_ & metadata::method_flags::virtual_) != 0; }
    bool is_abstract() const { return (flags_ & metadata::method_flags::abstract) != 0; }
    bool is_final() const { return (flags_ & metadata::method_flags::final) != 0; }
    bool is_new_slot() const { return (flags_ & metadata::method_flags::new_slot) != 0; }
    bool is_public() const { return (flags_ & metadata::access::mask) == metadata::access::public_; }
    bool is_pinvoke() const { return (flags_ & metadata::method_flags::pinvoke) != 0; }
    bool is_constructor() const { return name_ == ".ctor"; }
    bool is_class_constructor() const { return name_ == ".cctor"; }
    bool is_internal_call() const { return has_impl(metadata::method_impl_flags::internal_call); }
    bool is_synchronized() const { return has_impl(metadata::method_impl_flags::synchronized); }
    bool is_no_inlining() const { return has_impl(metadata::method_impl_flags::no_inlining); }
    bool is_aggressive_inlining() const { return has_impl(metadata::method_impl_flags::aggressive_inlining); }
    /// Whether the runtime supplies the body, as for a delegate's constructor and `Invoke`.
    bool is_runtime_implemented() const {
        return (impl_flags_ & metadata::method_impl_flags::code_type_mask) == metadata::method_impl_flags::runtime;
    }
    bool has_attribute(std::string_view name_space, std::string_view name) const;
    /// The attribute's value, from its prolog on.
    std::optional<metadata::Bytes> attribute(std::string_view name_space, std::string_view name) const;

    /// True of both a generic definition and an instantiation.
    bool is_generic() const { return generic_count_ != 0; }
    uint32_t generic_count() const { return generic_count_; }
    bool is_generic_definition() const { return is_generic() && definition_ == this; }
    /// Whether a generic parameter occurs in it or in its owner, so that it cannot run.
    bool is_open();
    /// Without the method's own arguments, on the same owner.
    Method* definition() const { return definition_; }
    /// The generic arguments. For a definition, these are its generic parameters.
    TypeList arguments();
    GenericContext context() { return {owner_->arguments(), arguments()}; }

    const Signature& signature() {
        const Signature* known = signature_.load(std::memory_order_acquire);
        return known != nullptr ? *known : load_signature();
    }
    /// A byref for a value type's method, else the owner; `Object` for an unboxing entry; null if static.
    Type* this_type();

    bool has_body() const;
    /// Reads the header again on each call.
    metadata::MethodBody body() const;
    std::span<const Local> locals();
    /// The locals of a body that it has, or had before an edit.
    std::span<const Local> locals_of(const metadata::MethodBody& version, Arena& arena);
    PInvokeImport pinvoke_import() const;

    MethodSlots& upper() { return upper_; }

private:
    friend class Assembly;
    friend class MemberFactory;
    friend Owner& owner_of(const Method* method) { return *method->memory_; }
    friend Method* root_declaration(Method* method);

    Method() = default;
    bool has_impl(uint32_t flag) const { return (impl_flags_ & flag) != 0; }
    const Signature& load_signature();
    template <class Allocate>
    std::span<const Local> read_locals(Token signature, const Allocate& allocate);

    MethodKind kind_ = MethodKind::defined;
    uint16_t flags_ = 0;
    uint16_t impl_flags_ = 0;
    uint16_t generic_count_ = 0;
    Token token_;
    uint32_t stub_kind_ = 0;
    MethodSlots upper_{};  ///< Near `entry`, since an interpreted call reads both.
    Type* owner_ = nullptr;
    Owner* memory_ = nullptr;
    Method* definition_ = this;
    void* target_ = nullptr;
    std::string_view name_;
    std::atomic<Type* const*> arguments_{};
    std::atomic<const Signature*> signature_{};
    std::atomic<const std::span<const Local>*> locals_{};
    std::atomic<Method*> root_{};
};

/// Whose memory holds the method. `Method::owner` is the type that declares it.
Owner& owner_of(const Method* method);

/// A vector's constructor takes a length for each level of a jagged array that it is to allocate.
bool has_array_constructor(Type* array, uint32_t parameter_count);

}  // namespace kiln::types
