#pragma once

#include "types/type.hpp"

namespace kiln::types {

/// A field of one exact type, interned.
class Field {
public:
    Field(Type* owner, Token token);

    Type* owner() const { return owner_; }
    Assembly* assembly() const { return owner_->assembly(); }
    Token token() const { return token_; }
    uint32_t flags() const { return flags_; }
    std::string_view name() const;
    Type* type();

    bool is_static() const { return (flags_ & metadata::field_flags::static_) != 0; }
    bool is_init_only() const { return (flags_ & metadata::field_flags::init_only) != 0; }
    bool is_literal() const { return (flags_ & metadata::field_flags::literal) != 0; }
    bool has_rva() const { return (flags_ & metadata::field_flags::has_rva) != 0; }
    bool is_thread_static() const { return thread_static_; }
    /// Whether an edit added it to a type that existed already. It then has no `offset`, and vm keeps its values apart.
    bool is_added() const { return is_added_; }
    bool has_attribute(std::string_view name_space, std::string_view name) const;

    /// The field's offset: in a class, from the start of the object; in a struct, from the start of the value; if
    /// static, from the start of its block in `owner()->static_layout()`.
    uint32_t offset() {
        const uint32_t known = offset_.load(std::memory_order_acquire);
        return known != unknown_offset ? known : find_offset();
    }
    /// The bytes of a field with an RVA, in the image, which is writable unless it is the framework's.
    metadata::Bytes rva_data();

private:
    friend class Assembly;

    static constexpr uint32_t unknown_offset = UINT32_MAX;

    uint32_t find_offset();

    Type* owner_;
    Token token_;
    uint16_t flags_;
    bool thread_static_;
    bool is_added_;
    std::atomic<Type*> type_{};
    std::atomic<uint32_t> offset_{unknown_offset};
};

inline Owner& owner_of(const Field* field) { return owner_of(field->owner()); }

}  // namespace kiln::types
