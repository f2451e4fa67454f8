// Natives and intrinsics are bound by name, so an entry that matches nothing would be ignored without a word.

#include <filesystem>
#include <map>
#include <set>

#include "corelib/fixture.hpp"
#include "corelib/natives.hpp"
#include "importer/intrinsics/vector_call.hpp"
#include "ir/target.hpp"

namespace kiln::corelib {
namespace {

class Bindings : public FrameworkTest {
protected:
    void note_matches(std::string_view owner, std::string_view name, Method* method) {
        for (const Native* entry : find_natives(owner, name)) {
            const Native* chosen = entry;
            if (entry->kind == Native::Kind::import)
                chosen = reinterpret_cast<const Native* (*)(vm::Runtime&)>(const_cast<void*>(entry->function))(runtime);
            if (chosen == nullptr || vm::fits(*chosen, method)) matched.insert(entry);
        }
    }

    void note_imports(types::Assembly* assembly) {
        if (assembly->image().row_count(metadata::Table::impl_map) == 0) return;
        for (Method* method : methods_of(assembly)) {
            if (method->is_pinvoke())
                note_matches(method->pinvoke_import().library, method->pinvoke_import().entry_point, method);
        }
    }

    /// The names of the methods of CoreLib's types whose full names start so.
    std::set<std::string_view> method_names(std::initializer_list<std::string_view> prefixes) {
        std::set<std::string_view> names;
        for (Method* method : methods_of(loader.corelib())) {
            const std::string owner = types::definition_name(method->owner());
            if (std::ranges::any_of(prefixes, [&](std::string_view prefix) { return owner.starts_with(prefix); }))
                names.insert(method->name());
        }
        return names;
    }

    std::set<const Native*> matched;
};

TEST_F(Bindings, EveryNativeMatchesAMethod) {
    for (types::Assembly* assembly : {loader.corelib(), loader.probe("System.Linq.Expressions")}) {
        for (Method* method : methods_of(assembly))
            note_matches(types::definition_name(method->owner()), method->name(), method);
    }
    for (const auto& file : std::filesystem::directory_iterator(loader.options().framework_directory)) {
        // On Windows the native libraries are DLLs too.
        const std::string name = file.path().filename().string();
        if (name.starts_with("System.") && name.ends_with(".dll") && !name.ends_with(".Native.dll"))
            note_imports(loader.load_file(file.path().string()));
    }

    std::set<std::string> unmatched;
    for (const Native& entry : all_natives()) {
        // An entry without an owner is asked for by the runtime itself.
        if (!entry.owner.empty() && !matched.contains(&entry))
            unmatched.insert(std::string(entry.owner) + "::" + std::string(entry.name));
    }
    // A patch release turned this internal call into a QCall, so a framework has exactly one of them.
    const std::string old_form =
        "System.Reflection.MetadataImport::GetMarshalAs(IntPtr,Int32,Int32&,Int32&,Byte*&,Int32&,Int32&,Int32&,Byte*&,"
        "Byte*&,Int32&)";
    EXPECT_EQ(unmatched.erase(old_form) + unmatched.erase("QCall::MetadataImport_GetMarshalAs"), 1U);
    for (const std::string& name : unmatched) ADD_FAILURE() << name << " matches no method of the framework";
}

TEST_F(Bindings, EveryScalarIntrinsicMatchesAMethod) {
    using namespace importer;
    // `Math` and `MathF` share their entries, and a match in either is enough.
    std::map<const Intrinsic*, bool> has_match;
    for (auto table : {memory_intrinsics(), numeric_intrinsics(), string_intrinsics(), type_intrinsics()}) {
        for (const IntrinsicType& entry : table) {
            Type* type = loader.corelib_type(entry.name_space, entry.name);
            for (const Intrinsic& intrinsic : entry.methods) {
                Method* method = type->find_method(intrinsic.method);
                has_match[&intrinsic] |= method != nullptr && method->owner() == type;
            }
        }
    }
    for (auto [intrinsic, matches] : has_match) EXPECT_TRUE(matches) << intrinsic->method;
}

TEST_F(Bindings, EveryVectorIntrinsicMatchesAMethod) {
    auto check = [](std::span<const importer::VectorMethod> table, const std::set<std::string_view>& names) {
        for (const importer::VectorMethod& entry : table) EXPECT_TRUE(names.contains(entry.name)) << entry.name;
    };
    check(importer::portable_vector_methods(),
          method_names({"System.Runtime.Intrinsics.Vector", "System.Numerics.Vector"}));
    check(importer::numeric_vector_methods(),
          method_names({"System.Numerics.Vector2", "System.Numerics.Vector3", "System.Numerics.Vector4"}));
    if (ir::target.has_neon) return;  // Arm's CoreLib lacks the internal x86 methods
    const std::set<std::string_view> x86 = method_names({"System.Runtime.Intrinsics.X86."});
    check(importer::x86_memory_methods(), x86);
    check(importer::x86_scalar_methods(), x86);
    for (std::string_view name : importer::x86_vector_names()) EXPECT_TRUE(x86.contains(name)) << name;
}

}  // namespace
}  // namespace kiln::corelib
