#include "corelib/app_context.hpp"

#include <map>

#include "support/unicode.hpp"
#include "vm/stub_builder.hpp"

namespace kiln::corelib {

namespace {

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
    for (const AbsentFeature& feature : absent_features)
        natives.add({generated(feature.type, feature.getter, return_false)});
}

}  // namespace kiln::corelib
