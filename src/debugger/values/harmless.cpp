#include "debugger/values/harmless.hpp"

#include <algorithm>

#include "cil/decoder.hpp"
#include "support/error.hpp"
#include "types/dispatch.hpp"

namespace kiln::debugger {
namespace {

using types::Known;
using vm::Method;
using vm::Type;

constexpr unsigned most_methods = 64;

constexpr std::string_view reading_methods[] = {
    "ToString",          "get_Count",    "get_Length",
    "get_Item",          "get_Keys",     "get_Values",
    "get_Key",           "get_Message",  "get_Name",
    "get_IsEmpty",       "get_Capacity", "ContainsKey",
    "Contains",          "Equals",       "get_InnerException",
    "get_Status",        "GetType",      "EnsureSufficientExecutionStack",
    "GetTypeFromHandle",
};

bool is_harmless_in_framework(Method* method, bool is_formatting) {
    Type* owner = method->owner();
    const std::string_view name = method->name(), space = owner->name_space();
    if (std::ranges::count(reading_methods, name) != 0 || name.starts_with("op_")) return true;
    if (owner->is(Known::string) || owner->is_corelib("System", "Math") || owner->is_corelib("System", "MathF"))
        return true;
    if (owner->is_corelib("System.Text", "StringBuilder")) return is_formatting;
    if (owner->is_corelib("System.Runtime.CompilerServices", "DefaultInterpolatedStringHandler")) return true;
    // These are immutable, or nearly so.
    const bool is_plain_value = owner->is_value_type() && (space == "System" || space == "System.Numerics");
    if (is_plain_value && (owner->is_primitive() || name.starts_with("get_") || method->is_constructor())) return true;
    return method->is_constructor() &&
           (owner->is(Known::object) || owner->derives_from(owner->loader().known(Known::exception)));
}

class Survey {
public:
    explicit Survey(Method* root) : is_formatting_(root->name() == "ToString") {}

    bool is_harmless(Method* method) {
        if (vm::is_in_framework(method)) return is_harmless_in_framework(method, is_formatting_);
        if (++count_ > most_methods || !method->has_body() || method->is_synchronized()) return false;
        const metadata::Bytes code = method->body().code;
        for (uint32_t offset = 0; offset < code.size();) {
            const cil::Instruction instruction = cil::decode(code, offset);
            bool loops = false;
            instruction.for_each_target([&](uint32_t target) { loops |= target <= offset; });
            if (loops || !is_harmless(method, instruction)) return false;
            offset = instruction.next;
        }
        return true;
    }

private:
    bool is_harmless(Method* method, const cil::Instruction& instruction) {
        using enum cil::Op;
        const cil::Op op = instruction.general;
        if (op == stloc || op == starg) return true;
        if (op == stfld) return method->is_constructor();
        if (cil::name(op).starts_with("st") || op == cpblk || op == initblk || op == cpobj) return false;
        if (instruction.info().flow != cil::Flow::call) return true;
        if (op == calli || op == jmp) return false;
        Method* callee = method->assembly()->resolve_method(instruction.token(), method->context());
        // An override could do anything. Those of a record's own members, and of the framework's, are trusted.
        const bool is_unknown = op == callvirt && types::dispatch_of(callee).kind != types::Dispatch::direct;
        if (is_unknown && !vm::is_in_framework(callee) && callee->name() != "PrintMembers") return false;
        return is_harmless(callee);
    }

    const bool is_formatting_;
    unsigned count_ = 0;
};

}  // namespace

bool is_harmless(Method* method) try { return Survey(method).is_harmless(method); } catch (const Error&) {
    return false;
}

}  // namespace kiln::debugger
