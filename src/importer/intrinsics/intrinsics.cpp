#include "importer/intrinsics/intrinsics.hpp"

#include <array>
#include <bitset>

namespace kiln::importer {

namespace {

auto all_tables() {
    return std::array{memory_intrinsics(), string_intrinsics(), type_intrinsics(), numeric_intrinsics()};
}

/// False for most types that are in no table.
bool may_be_listed(std::string_view name) {
    constexpr size_t buckets = 1024;
    const auto bucket_of = [](std::string_view text) {
        return (text.size() * 61 + static_cast<uint8_t>(text.front()) * 7 + static_cast<uint8_t>(text.back())) %
               buckets;
    };
    static const std::bitset<buckets> used = [&] {
        std::bitset<buckets> bits;
        for (const std::span<const IntrinsicType> table : all_tables()) {
            for (const IntrinsicType& type : table) bits.set(bucket_of(type.name));
        }
        return bits;
    }();
    return !name.empty() && used[bucket_of(name)];
}

Expander find_listed(Method* method, std::string_view owner_name) {
    for (const std::span<const IntrinsicType> table : all_tables()) {
        for (const IntrinsicType& type : table) {
            if (type.name != owner_name || type.name_space != method->owner()->name_space()) continue;
            for (const Intrinsic& intrinsic : type.methods) {
                if (intrinsic.method == method->name()) return intrinsic.expand;
            }
        }
    }
    return nullptr;
}

Expander find_expander(Method* method) {
    Type* owner = method->owner();
    if (method->kind() != types::MethodKind::defined || !owner->assembly()->is_corelib()) return nullptr;
    const std::string_view owner_name = owner->name();
    if (const Expander listed = may_be_listed(owner_name) ? find_listed(method, owner_name) : nullptr) return listed;
    return has_vector_intrinsics(owner) ? expand_vector_intrinsic : nullptr;
}

}  // namespace

bool may_be_intrinsic(Method* method) { return find_expander(method) != nullptr; }

bool expand_intrinsic(Emitter& e, Call& call) {
    Expander expander = find_expander(call.method);
    if (expander == nullptr) return false;
    for (size_t i = 0; i < call.arguments.size(); ++i) e.require(call.arguments[i], call.argument_type(i));
    return expander(e, call);
}

}  // namespace kiln::importer
