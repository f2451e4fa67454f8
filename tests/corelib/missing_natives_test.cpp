// Lists what CoreLib expects of its runtime and kiln does not supply, and compares that with missing_natives.txt.

#include <fstream>
#include <set>

#include "cil/decoder.hpp"
#include "corelib/fixture.hpp"
#include "corelib/natives.hpp"
#include "ir/target.hpp"
#include "vm/calls/stub_builder.hpp"
#include "vm/threads/threads.hpp"
#include "vm/tiering/import_environment.hpp"

namespace kiln::corelib {
namespace {

constexpr char list_path[] = "tests/corelib/missing_natives.txt";
#if defined(_WIN32)
constexpr char system_list_path[] = "tests/corelib/windows/missing_natives.txt";
#else
constexpr char system_list_path[] = "tests/corelib/unix/missing_natives.txt";
#endif
constexpr std::string_view compiler_services = "System.Runtime.CompilerServices";

bool is_qcall(Method* method) { return method->is_pinvoke() && method->pinvoke_import().library == "QCall"; }

bool is_marked_intrinsic(Method* method) {
    return method->has_attribute(compiler_services, "IntrinsicAttribute") ||
           method->owner()->has_attribute(compiler_services, "IntrinsicAttribute");
}

/// An intrinsic whose CIL calls itself or never returns. A virtual method that only throws means to.
bool must_expand(Method* method) {
    // For other processors, to throw is right.
    const std::string owner = types::definition_name(method->owner());
    const char* other = ir::target.has_neon ? "System.Runtime.Intrinsics.X86." : "System.Runtime.Intrinsics.Arm.";
    if (owner.starts_with(other) || owner.starts_with("System.Runtime.Intrinsics.Wasm.")) return false;
    if (!method->has_body() || method->is_virtual() || !is_marked_intrinsic(method)) return false;
    const metadata::Bytes code = method->body().code;
    bool returns = false;
    for (cil::Instruction at; at.next < code.size();) {
        at = cil::decode(code, at.next);
        returns |= at.op == cil::Op::ret;
        if (at.op != cil::Op::call) continue;
        if (method->assembly()->resolve_method(at.token(), method->context()) == method) return true;
    }
    return !returns;
}

/// Notes whether the importer falls back on the CIL of one method.
class WatchingEnvironment final : public vm::ImportEnvironment {
public:
    WatchingEnvironment(Thread& thread, Arena& arena, Method* watched)
        : ImportEnvironment(thread, arena), watched_(watched) {}

    const importer::Implementation* implementation(Method* method, bool needed) override {
        wants_body |= method == watched_;
        return ImportEnvironment::implementation(method, needed);
    }

    bool wants_body = false;

private:
    Method* watched_;
};

void call_target(vm::StubBuilder& il) {
    il.load_arguments().emit(cil::Op::call, static_cast<Method*>(vm::stub_target(il.method))).emit(cil::Op::ret);
}

class MissingNatives : public FrameworkTest {
protected:
    bool is_missing(Method* method) {
        if (vm::find_native(runtime, method) != nullptr) return false;
        // The importer calls a static method in the place of each constructor of `String`.
        if (method->owner()->is(Known::string) && method->is_constructor())
            return method->owner()->find_method("Ctor", method->signature().parameters) == nullptr;
        if (method->is_internal_call() || is_qcall(method)) return !is_expanded(method);
        if (method->is_runtime_implemented()) return !method->is_constructor() && method->name() != "Invoke";
        return must_expand(method) && !is_expanded(method);
    }

    std::vector<Type*> sample_arguments(types::TypeList parameters) {
        constexpr uint32_t class_constraint = 4;
        std::vector<Type*> arguments;
        for (Type* parameter : parameters)
            arguments.push_back(
                loader.known((parameter->flags() & class_constraint) != 0 ? Known::string : Known::i32));
        return arguments;
    }

    /// Imports a call whose arguments are not constants.
    bool is_expanded(Method* method) {
        if (Type* owner = method->owner(); owner->is_generic())
            method = loader.instantiate(owner, sample_arguments(owner->arguments()))->method(method->token());
        if (method->is_generic()) method = loader.instantiate(method, sample_arguments(method->arguments()));
        const types::Signature& signature = method->signature();
        std::vector parameters(signature.parameters.begin(), signature.parameters.end());
        if (signature.has_this) parameters.insert(parameters.begin(), method->this_type());
        Method* caller = vm::make_stub(runtime, loader.known(Known::object), "Call", {signature.result, parameters},
                                       call_target, method);
        Arena arena;
        WatchingEnvironment environment(entered.thread(), arena, method);
        environment.import({.method = caller});
        return !environment.wants_body;
    }

    static std::string listed_name(Method* method) {
        if (is_qcall(method)) return std::string(method->pinvoke_import().entry_point);
        const std::string owner =
            method->owner()->is_delegate() ? "(every delegate)" : types::definition_name(method->owner());
        return owner + "::" + std::string(method->name());
    }

    /// Each name must stand in a paragraph that starts with a comment.
    static std::set<std::string> read_list(const char* path) {
        std::ifstream file(path);
        EXPECT_TRUE(file.is_open()) << path;
        std::set<std::string> names;
        bool has_reason = false;
        for (std::string line; std::getline(file, line);) {
            if (line.empty() || line.starts_with('#')) {
                has_reason = !line.empty();
                continue;
            }
            EXPECT_TRUE(has_reason) << line << " has no reason";
            EXPECT_TRUE(names.insert(line).second) << line << " is listed twice";
        }
        return names;
    }

    vm::Entered entered{runtime};
};

TEST_F(MissingNatives, AreExactlyThoseListed) {
    std::set<std::string> missing;
    for (Method* method : methods_of(loader.corelib())) {
        if (is_missing(method)) missing.insert(listed_name(method));
    }
    std::set<std::string> listed = read_list(list_path);
    listed.merge(read_list(system_list_path));
    if (ir::target.has_neon)
        std::erase_if(listed,
                      [](const std::string& name) { return name.starts_with("System.Runtime.Intrinsics.X86"); });
    for (const std::string& name : missing) {
        if (!listed.contains(name)) ADD_FAILURE() << "kiln lacks " << name << ": supply it, or add it to " << list_path;
    }
    for (const std::string& name : listed) {
        if (!missing.contains(name)) ADD_FAILURE() << name << " is not missing: remove it from " << list_path;
    }
}

}  // namespace
}  // namespace kiln::corelib
