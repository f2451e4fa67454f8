// `kiln::Value`, and what a `kiln_value` owns.

#include "api/dynamic/conversion.hpp"
#include "api/dynamic/scalars.hpp"
#include "support/error.hpp"
#include "vm/calls/invoke.hpp"
#include "vm/objects/objects.hpp"

namespace kiln {

using detail::Access;
using detail::Reflection;

static_assert(sizeof(Value) == sizeof(kiln_value) && std::is_standard_layout_v<Value>);

kiln_value detail::copy_value(const kiln_value& value) {
    api::check_value(value);
    kiln_value copy = value;
    copy.owned = 0;
    if (value.kind == KILN_KIND_OBJECT) return Value(api::object_at(value.as.object)).release();
    if (value.kind == KILN_KIND_STRING || api::is_bytes(value.kind)) {
        const size_t size = value.as.bytes.size;
        char* data = new char[size + 1];
        if (size != 0) std::memcpy(data, value.as.bytes.data, size);
        data[size] = 0;
        copy.as.bytes.data = data;
        copy.owned = 1;
    }
    return copy;
}

void detail::release_value(kiln_value& value) noexcept {
    const kiln_value old = std::exchange(value, {});
    if (old.owned == 0) return;
    if (old.kind == KILN_KIND_OBJECT) delete reinterpret_cast<Object*>(old.as.object);
    if (old.kind == KILN_KIND_STRING || api::is_bytes(old.kind)) delete[] old.as.string.data;
}

uint64_t detail::scalar_of(const kiln_value& value, kiln_kind kind) {
    uint64_t bits = 0;
    if (kind == KILN_KIND_POINTER && (value.kind == KILN_KIND_I64 || value.kind == KILN_KIND_U64)) return value.as.u64;
    if (!api::convert_scalar(value, kind, bits)) {
        fail("{} cannot be read as {}", api::describe(value), api::kind_name(kind));
    }
    return bits;
}

Value::Value(const Object& object) {
    if (!object) return;
    raw_ = {KILN_KIND_OBJECT, 1, {}};
    raw_.as.object = api::new_handle(object);
}

Value::Value(const Type& type)
    : Value(api::inside_of(type, [&](vm::Thread& thread) {
          return Access::wrap(thread, vm::runtime_type(thread, Reflection::unwrap(type)));
      })) {}

bool Value::operator==(const Value& other) const {
    const kiln_value &a = raw_, &b = other.raw_;
    if (api::is_scalar(a.kind) && api::is_scalar(b.kind)) {
        if (api::is_floating(a.kind) && api::is_floating(b.kind)) return as<double>() == other.as<double>();
        if (api::is_floating(b.kind)) return other == *this;
        uint64_t bits = 0;
        return api::convert_scalar(a, b.kind, bits) && bits == api::bits_of(b);
    }
    if (a.kind != b.kind) return false;
    switch (a.kind) {
    case KILN_KIND_NULL: return true;
    case KILN_KIND_OBJECT: return api::object_at(a.as.object) == api::object_at(b.as.object);
    case KILN_KIND_REFERENCE: return a.as.reference == b.as.reference;
    default: return api::text_of(a) == api::text_of(b);
    }
}

std::span<const std::byte> Value::as_bytes() const {
    if (!api::is_bytes(raw_.kind)) fail("{} cannot be read as bytes", api::describe(raw_));
    return std::as_bytes(std::span(api::text_of(raw_)));
}

std::string Value::convert(std::type_identity<std::string>) const {
    if (is_null()) return {};
    if (raw_.kind == KILN_KIND_OBJECT) return as<Object>().as<std::string>();
    if (raw_.kind != KILN_KIND_STRING) fail("{} cannot be read as a string", api::describe(raw_));
    return std::string(api::text_of(raw_));
}

Object Value::convert(std::type_identity<Object>) const {
    if (is_null()) return {};
    if (raw_.kind != KILN_KIND_OBJECT) fail("{} is not an object: Type::box makes one of it", api::describe(raw_));
    return api::object_at(raw_.as.object);
}

Type Value::convert(std::type_identity<Type>) const {
    if (raw_.kind != KILN_KIND_OBJECT) fail("{} is not a System.Type", api::describe(raw_));
    const Object& object = api::object_at(raw_.as.object);
    return api::inside_of(object, [&](vm::Thread& thread) {
        vm::Object* held = Access::unwrap(thread, object);
        if (!held->type->is(vm::Known::runtime_type)) fail("{} is not a System.Type", api::describe(raw_));
        return Reflection::wrap(thread, vm::type_from(held));
    });
}

std::string Value::to_string() const {
    api::check_value(raw_);
    if (api::is_scalar(raw_.kind)) return api::scalar_text(raw_);
    if (raw_.kind == KILN_KIND_STRING) return as<std::string>();
    if (raw_.kind != KILN_KIND_OBJECT || raw_.as.object == nullptr) return api::describe(raw_);
    const Object& object = api::object_at(raw_.as.object);
    return api::inside_of(object, [&](vm::Thread& thread) {
        vm::Runtime& runtime = thread.runtime;
        auto* culture = vm::call<vm::Object*>(
            thread, vm::corelib_method(runtime, "System.Globalization.CultureInfo", "get_InvariantCulture"));
        vm::Type* parameters[] = {runtime.loader().known(vm::Known::object),
                                  vm::corelib_type(runtime, "System.IFormatProvider")};
        vm::Method* format = vm::corelib_type(runtime, "System.Convert")->find_method("ToString", parameters);
        return vm::to_utf8(vm::call<vm::String*>(thread, format, Access::unwrap(thread, object), culture));
    });
}

}  // namespace kiln
