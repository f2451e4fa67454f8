#include "corelib/app_context.hpp"

#include <algorithm>
#include <map>

#include "support/unicode.hpp"
#include "vm/method_state.hpp"
#include "vm/statics.hpp"
#include "vm/stub_builder.hpp"

namespace kiln::corelib {

namespace {

constexpr std::string_view app_context = "System.AppContext";

/// A feature that needs more of the runtime than kiln has. Its property answers without consulting `AppContext`.
struct AbsentFeature {
    std::string_view type;
    std::string_view getter;
    std::string_view property;
};

constexpr AbsentFeature absent_features[] = {
    {"System.Diagnostics.Tracing.EventSource", "get_IsSupported", "System.Diagnostics.Tracing.EventSource.IsSupported"},
    {"System.Runtime.CompilerServices.RuntimeFeature", "get_IsDynamicCodeSupported",
     "System.Runtime.CompilerServices.RuntimeFeature.IsDynamicCodeSupported"},
    {"System.Reflection.Metadata.MetadataUpdater", "get_IsSupported",
     "System.Reflection.Metadata.MetadataUpdater.IsSupported"},
    {"System.StartupHookProvider", "get_IsSupported", "System.StartupHookProvider.IsSupported"},
};

void return_false(vm::StubBuilder& il) { il.emit(cil::Op::ldc_i4_0).emit(cil::Op::ret); }

/// Nearly every name that the framework asks for has no value, and to say so `AppContext` need not be set up.
bool is_surely_unset(Thread& thread, String* name) {
    if (name == nullptr || name->length == 0) return false;
    if (vm::is_initialized(thread.runtime, vm::corelib_type(thread.runtime, app_context))) return false;
    std::string text = vm::to_utf8(name);
    const auto& properties = thread.runtime.options().properties;
    return std::none_of(properties.begin(), properties.end(), [&](const auto& entry) { return entry.first == text; }) &&
           std::none_of(std::begin(absent_features), std::end(absent_features),
                        [&](const AbsentFeature& feature) { return feature.property == text; });
}

/// For `object GetData(string)` and `bool TryGetSwitch(string, out bool)`.
void answer_unset_early(vm::StubBuilder& il) {
    using enum cil::Op;
    static const Native test = native<is_surely_unset>({}, {});
    const types::Signature& signature = il.method->signature();
    cil::Label unset = il.new_label();
    il.emit(ldarg_0);
    il.call_native(test, {il.loader().known(Known::boolean), signature.parameters.first(1)}).emit(brtrue, unset);
    il.load_arguments().emit(call, vm::with_own_cil(il.method)).emit(ret).bind(unset);
    if (signature.result->is_reference()) {
        il.emit(ldnull).emit(ret);
    } else {
        il.emit(ldarg_1).emit(ldc_i4_0).emit(stind_i1).emit(ldc_i4_0).emit(ret);
    }
}

}  // namespace

bool is_app_context(Type* type) { return type->name() == "AppContext" && type->is_corelib("System", "AppContext"); }

void set_up_app_context(Thread& thread, Type* type) {
    std::map<std::u16string, std::u16string> properties;
    for (const auto& [name, value] : thread.runtime.options().properties) {
        properties[unicode::to_utf16(name)] = unicode::to_utf16(value);
    }
    for (const AbsentFeature& feature : absent_features) properties[unicode::to_utf16(feature.property)] = u"false";
    std::vector<const char16_t*> names, values;
    for (const auto& [name, value] : properties) {
        names.push_back(name.c_str());
        values.push_back(value.c_str());
    }
    vm::call(thread, type->get_method("Setup", 3), names.data(), values.data(), static_cast<int32_t>(names.size()));
}

void add_app_context_natives(Natives& natives) {
    natives.add({generated(app_context, "GetData", answer_unset_early),
                 generated(app_context, "TryGetSwitch", answer_unset_early)});
    for (const AbsentFeature& feature : absent_features)
        natives.add({generated(feature.type, feature.getter, return_false)});
}

}  // namespace kiln::corelib
