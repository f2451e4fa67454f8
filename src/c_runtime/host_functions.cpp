#include "c_runtime/host_functions.hpp"

#include <forward_list>

#include "api/dynamic/scalars.hpp"
#include "api/host_functions.hpp"
#include "api/matching.hpp"
#include "c_runtime/handles.hpp"
#include "c_runtime/host_values.hpp"
#include "types/names.hpp"

namespace kiln::c {
namespace {

using detail::CallSite;
using detail::Kind;

class CFunction final : public detail::HostFunction {
public:
    CFunction(HostTypes& types, const HostSignature& signature, kiln_function function, FunctionData data)
        : HostFunction{&signature.type, run, [](HostFunction* self) { delete static_cast<CFunction*>(self); }},
          types_(types.shared_from_this()),
          signature_(signature),
          function_(function),
          data_(std::move(data)) {}

private:
    static void run(HostFunction* self, const CallSite* site, void* result, void** failure,
                    const uint64_t* wires) noexcept {
        try {
            static_cast<CFunction*>(self)->call(site, result, wires);
        } catch (...) {
            detail::store_failure(failure);
        }
    }

    void call(const CallSite* site, void* result, const uint64_t* wires) const {
        kiln_value arguments[most_parameters];
        std::forward_list<Received> received;
        const size_t count = signature_.count();
        for (size_t at = 0; at < count; ++at) {
            const HostType& declared = signature_.parameter(at);
            if (declared.kind > Kind::structure) {
                arguments[at] = received.emplace_front().load(*types_, declared, site, at, wires[at]);
            } else if (declared.kind == Kind::structure) {
                arguments[at] = kiln_bytes(reinterpret_cast<const void*>(wires[at]), declared.size);
            } else {
                arguments[at] = {declared.value_kind, 0, {}};
                arguments[at].as.u64 =
                    declared.is_class ? detail::address_of_argument(site, at, declared, wires[at]) : wires[at];
            }
        }
        for (Received& argument : received) argument.hand_over();

        Value returned;
        kiln_error* error = function_(data_.get(), arguments, count, reinterpret_cast<kiln_value*>(&returned));
        if (error != nullptr) rethrow(error);
        deliver(site, returned.raw(), result);
    }

    void deliver(const CallSite* site, const kiln_value& value, void* result) const {
        const HostType& declared = signature_.result();
        if (declared.kind == Kind::none) return;
        const bool has_same_bytes = declared.kind <= Kind::structure && !declared.is_class;
        const Given given(*types_, declared, value);
        if (has_same_bytes) {
            std::memcpy(result, given.in(), declared.size);
        } else {
            detail::store_result(site, declared, given.in(), result);
        }
    }

    const std::shared_ptr<HostTypes> types_;
    const HostSignature& signature_;
    const kiln_function function_;
    const FunctionData data_;
};

}  // namespace

FunctionData own_data(void* data, kiln_release release) {
    return {data, release != nullptr ? release : +[](void*) {}};
}

OwnedFunction new_function(HostTypes& types, const HostType& result, const HostType* self,
                           const std::vector<const detail::ValueType*>& parameters, kiln_function function,
                           FunctionData data) {
    if (function == nullptr) fail_null("function");
    check_givable(result);
    std::vector<const detail::ValueType*> all{&result};
    if (self != nullptr) all.push_back(self);
    all.insert(all.end(), parameters.begin(), parameters.end());
    return OwnedFunction(new CFunction(types, types.signature(all), function, std::move(data)));
}

HostDeclaration parse_function(HostTypes& types, const char* text, bool is_named) {
    HostDeclaration parsed = types.parse(required_text(text, "declaration"));
    if (parsed.type == nullptr || !parsed.has_parameters || parsed.is_read_only || (is_named && parsed.name.empty())) {
        fail("`{}` does not declare a function, as `int Add(int left, int right)` does", text);
    }
    return parsed;
}

}  // namespace kiln::c

using namespace kiln;
using namespace kiln::c;

bool kiln_bind(kiln_runtime* runtime, const char* declaration, kiln_function function, void* data, kiln_release release,
               kiln_error** error) {
    return guard(error, [&] {
        const FunctionData owned = own_data(data, release);
        HostTypes& types = *required(runtime, "runtime").types;
        const HostDeclaration parsed = parse_function(types, declaration, true);
        api::bind_host_function(types.state.runtime(), parsed.name,
                                new_function(types, *parsed.type, nullptr, parsed.parameters, function, owned));
    });
}

kiln_object* kiln_delegate_new(kiln_runtime* runtime, kiln_type* type, const char* declaration, kiln_function function,
                               void* data, kiln_release release, kiln_error** error) {
    return guard(error, [&] {
        const FunctionData owned = own_data(data, release);
        HostTypes& types = *required(runtime, "runtime").types;
        const HostDeclaration parsed = parse_function(types, declaration, false);
        const api::HostFunctionPointer body =
            new_function(types, *parsed.type, nullptr, parsed.parameters, function, owned);
        return new_handle(api::inside(types.state, [&](vm::Thread& thread) {
            vm::Type* delegate = detail::Reflection::unwrap(thread, required(type, "type").type);
            const detail::ValueType callable{.kind = detail::Kind::callable, .function = body->type};
            if (delegate->is_open() || api::cost_of(callable, delegate, api::Direction::to_script) >= api::no_match) {
                fail("{} is not a delegate that `{}` fits", full_name(delegate), declaration);
            }
            return detail::Access::wrap(thread, api::new_delegate(thread, delegate, body));
        }));
    });
}
