#include "c_runtime/host_values.hpp"

#include "api/dynamic/conversion.hpp"
#include "api/dynamic/scalars.hpp"
#include "support/error.hpp"

namespace kiln::c {
namespace {

using detail::Access;
using detail::Kind;

vm::Type* object_type(vm::Thread& thread) { return thread.runtime.loader().known(vm::Known::object); }

kiln_value view_of(kiln_kind kind, const void* data, size_t size) {
    kiln_value view{kind, 0, {}};
    view.as.bytes = {data, size};
    return view;
}

}  // namespace

Received::~Received() {
    if (owned_ != nullptr) type_->ownership->destroy(owned_);
}

/// The bytes are zeroed, and aligned for any struct. A NUL follows them.
void* Received::resize(void* received, size_t count) {
    Received& self = *static_cast<Received*>(received);
    self.size_ = count * (self.type_->element != nullptr ? self.type_->element->size : 1);
    self.bytes_ = std::make_unique_for_overwrite<std::max_align_t[]>(*self.size_ / sizeof(std::max_align_t) + 1);
    std::memset(self.bytes_.get(), 0, *self.size_ + 1);  // a NUL must follow a string
    return count != 0 || self.type_->kind != Kind::optional ? self.bytes_.get() : nullptr;
}

kiln_value Received::load(const HostTypes& types, const HostType& type, const detail::CallSite* site, size_t index,
                          uint64_t wire) {
    type_ = &type;
    switch (type.kind) {
    case Kind::unique: detail::load_argument(site, index, type, wire, &owned_); return kiln_pointer(owned_);
    case Kind::span:
    case Kind::read_only_span: {
        detail::Items items;
        detail::load_argument(site, index, type, wire, &items);
        return view_of(type.value_kind, items.data, items.count * type.element->size);
    }
    case Kind::object:
    case Kind::callable: {
        Object object;
        detail::load_argument(site, index, type, wire, &object);
        value_ = api::inside(types.state, [&](vm::Thread& thread) {
            vm::Object* held = Access::unwrap(thread, object);
            return api::load(thread, object_type(thread), &held);
        });
        kiln_value view = value_.raw();
        view.owned = 0;
        return view;
    }
    default: detail::load_argument(site, index, type, wire, this);
    }
    if (!size_ || (type.kind == Kind::optional && *size_ == 0)) return kiln_null();
    if (api::is_scalar(type.value_kind)) return api::scalar_at(type.value_kind, bytes_.get());
    return view_of(type.value_kind, bytes_.get(), *size_);
}

Given::Given(const HostTypes& types, const HostType& type, const kiln_value& value)
    : type_(type), in_(convert(types, type, value)) {
    if (in_ == nullptr) fail("the host gave {} where it had declared {}", api::describe(value), type.spelling);
}

Given::~Given() {
    if (type_.kind == Kind::unique && bits_ != 0) type_.ownership->destroy(reinterpret_cast<void*>(bits_));
}

/// Null for a mismatch.
const void* Given::convert(const HostTypes& types, const HostType& type, const kiln_value& value) {
    api::check_value(value);
    const bool is_null = value.kind == KILN_KIND_NULL;
    switch (type.kind) {
    case Kind::structure:
        return api::is_bytes(value.kind) && value.as.bytes.size == type.size ? value.as.bytes.data : nullptr;
    case Kind::string:
        if (value.kind != KILN_KIND_STRING) return is_null ? &items_ : nullptr;
        items_ = detail::Marshal<std::string_view>::give(api::text_of(value));
        return &items_;
    case Kind::object:
        object_ = api::inside(types.state, [&](vm::Thread& thread) {
            return Access::wrap(thread, api::box_value(thread, value, object_type(thread)));
        });
        return &object_;
    case Kind::optional:
        if (!is_null) items_ = {const_cast<void*>(convert(types, type.inner(), value)), 1};
        return is_null || items_.data != nullptr ? &items_ : nullptr;
    case Kind::span:
    case Kind::read_only_span:
        if (value.owned != 0) fail("a span would outlive the copy that it refers to: declare an array");
        [[fallthrough]];
    case Kind::vector:
        if (!api::is_bytes(value.kind) || (type.kind == Kind::span && value.kind != KILN_KIND_BUFFER)) return nullptr;
        items_ = {value.as.buffer.data, value.as.buffer.size / type.element->size};
        return value.as.buffer.size % type.element->size == 0 ? &items_ : nullptr;
    default: return api::convert_scalar(value, type.value_kind, bits_) ? &bits_ : nullptr;
    }
}

void check_givable(const HostType& type) {
    if (type.kind == Kind::callable) fail("C can receive an Action or a Func, but gives a delegate as `object`");
}

}  // namespace kiln::c
