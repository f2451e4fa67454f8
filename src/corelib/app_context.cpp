#include "corelib/app_context.hpp"

#include <algorithm>
#include <map>

#include "corelib/host_properties.hpp"
#include "support/unicode.hpp"
#include "vm/calls/stub_builder.hpp"
#include "vm/objects/statics.hpp"
#include "vm/tiering/method_state.hpp"

namespace kiln::corelib {

namespace {

constexpr std::string_view app_context = "System.AppContext";
/// A class without statics. The set-up runs as its initialisation, so it happens once and other threads wait for it.
constexpr CoreType set_up_marker = CoreType::config_helper;

/// A feature that kiln does not support. Its getter is replaced, and does not consult `AppContext`.
struct AbsentFeature {
    std::string_view type;
    std::string_view getter;
    std::string_view property;
};

constexpr AbsentFeature absent_features[] = {
    {"System.StartupHookProvider", "get_IsSupported", "System.StartupHookProvider.IsSupported"},
};

void return_false(vm::StubBuilder& il) { il.emit(cil::Op::ldc_i4_0).emit(cil::Op::ret); }

void ensure_set_up(Thread& thread) { vm::initialize_class(thread, vm::corelib_type(thread.runtime, set_up_marker)); }

/// Returns true if `name` has no value; otherwise sets up `AppContext`. Nearly every name that the framework asks for
/// is unset, so this usually avoids the set-up.
bool is_unset_or_else_set_up(Thread& thread, String* name) {
    if (name == nullptr || vm::is_initialized(thread.runtime, vm::corelib_type(thread.runtime, set_up_marker)))
        return false;
    std::string text = vm::to_utf8(name);
    const auto& properties = thread.runtime.options().properties;
    bool is_unset =
        !is_host_property(text) &&
        std::none_of(properties.begin(), properties.end(), [&](const auto& entry) { return entry.first == text; }) &&
        std::none_of(std::begin(absent_features), std::end(absent_features),
                     [&](const AbsentFeature& feature) { return feature.property == text; });
    if (!is_unset) ensure_set_up(thread);
    return is_unset;
}

void get_data(vm::StubBuilder& il) {
    using enum cil::Op;
    static const Native test = native<is_unset_or_else_set_up>({}, {});
    cil::Label unset = il.new_label();
    il.emit(ldarg_0);
    il.call_native(test, {il.loader().known(Known::boolean), il.method->signature().parameters}).emit(brtrue, unset);
    il.load_arguments().emit(call, vm::with_own_cil(il.method)).emit(ret);
    il.bind(unset).emit(ldnull).emit(ret);
}

void set_data(vm::StubBuilder& il) {
    static const Native set_up = native<ensure_set_up>({}, {});
    il.call_native(set_up, {il.loader().known(Known::void_)});
    il.load_arguments().emit(cil::Op::call, vm::with_own_cil(il.method)).emit(cil::Op::ret);
}

}  // namespace

bool marks_app_context(Type* type) { return matches(type, set_up_marker); }

void set_up_app_context(Thread& thread, Type* /*marker*/) {
    std::map<std::u16string, std::u16string> properties;
    for (const auto& [name, value] : all_properties(thread.runtime.options())) {
        properties[unicode::to_utf16(name)] = unicode::to_utf16(value);
    }
    for (const AbsentFeature& feature : absent_features) properties[unicode::to_utf16(feature.property)] = u"false";
    std::vector<const char16_t*> names, values;
    for (const auto& [name, value] : properties) {
        names.push_back(name.c_str());
        values.push_back(value.c_str());
    }
    vm::call(thread, vm::corelib_method(thread.runtime, CoreMethod::app_context_setup), names.data(), values.data(),
             static_cast<int32_t>(names.size()));
}

void add_app_context_natives(Natives& natives) {
    natives.add({generated(app_context, "GetData", get_data), generated(app_context, "SetData", set_data)});
    for (const AbsentFeature& feature : absent_features)
        natives.add({generated(feature.type, feature.getter, return_false)});
}

}  // namespace kiln::corelib
