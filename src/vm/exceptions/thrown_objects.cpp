#include "vm/exceptions/thrown_objects.hpp"

#include "vm/calls/invoke.hpp"
#include "vm/objects/objects.hpp"
#include "vm/threads/thread.hpp"
#include "vm/tiering/method_state.hpp"

namespace kiln::vm {

namespace {

constexpr std::string_view compiler_services = "System.Runtime.CompilerServices";

bool asks_for_wrapping(const metadata::Image& image) {
    const metadata::Token manifest(metadata::Table::assembly, 1);
    metadata::Token attribute = image.find_attribute(manifest, compiler_services, "RuntimeCompatibilityAttribute");
    if (!attribute) return false;
    // The attribute has this one property, whose value follows its name.
    metadata::Bytes value = image.custom_attribute(attribute).value();
    constexpr std::string_view property = "WrapNonExceptionThrows";
    std::string_view text(reinterpret_cast<const char*>(value.data()), value.size());
    return !text.empty() && text.substr(0, text.size() - 1).ends_with(property) && text.back() != 0;
}

}  // namespace

Object* wrap_thrown(Thread& thread, Object* thrown) {
    if (thrown->type->derives_from(thread.runtime.loader().known(Known::exception))) return thrown;
    Type* type = corelib_type(thread.runtime, "System.Runtime.CompilerServices.RuntimeWrappedException");
    Object* wrapper = new_object(thread, type);
    call(thread, type->get_method(".ctor", 1), wrapper, thrown);
    return wrapper;
}

Object* unwrap_thrown(Thread& /*thread*/, Object* exception) {
    if (!exception->type->is_corelib(compiler_services, "RuntimeWrappedException")) return exception;
    auto* thrown = field_of<Object*>(exception, CoreField::wrapped_exception_thrown);
    return thrown != nullptr ? thrown : exception;
}

bool catches_unwrapped(Method* method) {
    bool is_generated = method->kind() == types::MethodKind::stub && method->stub_kind() != stub_kind::own_cil;
    if (is_generated && !is_dynamic(method)) return false;
    return !is_in_framework(method) && !asks_for_wrapping(method->assembly()->image());
}

Object* exception_seen_by(Thread& thread, Method* method, Object* exception) {
    Object* thrown = unwrap_thrown(thread, exception);
    return thrown != exception && catches_unwrapped(method) ? thrown : exception;
}

}  // namespace kiln::vm
