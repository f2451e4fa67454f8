#include "api/struct_matching.hpp"

#include <algorithm>

#include "api/matching.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"
#include "types/names.hpp"

namespace kiln::api {
namespace {

using detail::Kind;
using detail::ValueType;
using types::Type;

/// Consecutive scalars of one type. With neither a C++ nor a managed type, undeclared bytes.
struct Run {
    size_t offset;
    size_t size;  ///< of each
    size_t count;
    const ValueType* native = nullptr;
    Type* managed = nullptr;
    std::string name = {};

    size_t end() const { return offset + size * count; }
    bool is_opaque() const { return native == nullptr && managed == nullptr; }
};

using Runs = std::vector<Run>;

std::vector<detail::Member> members_of(const ValueType& type) {
    std::vector<detail::Member> members(detail::most_members);
    const size_t count = type.members != nullptr ? type.members(members.data()) : 0;
    if (count == SIZE_MAX) throw std::bad_alloc();
    members.resize(count);
    return members;
}

void add_native(Runs& runs, const ValueType& type, size_t offset, size_t count) {
    if (type.kind != Kind::structure) return runs.push_back({offset, type.size, count, &type});
    const std::vector<detail::Member> members = members_of(type);
    if (members.empty()) return runs.push_back({offset, type.size, count});
    for (size_t index = 0; index < count; ++index, offset += type.size) {
        for (const detail::Member& member : members)
            add_native(runs, *member.type, offset + member.offset, member.count);
    }
}

/// Whether the type's private fields are no guide to how a C++ program would declare it.
bool is_opaque(Type* type) {
    if (type->name_space() == "System.Runtime.Intrinsics" || type->is_corelib("System.Numerics", "Vector`1"))
        return true;
    constexpr std::string_view names[] = {"Guid", "Decimal", "Int128", "UInt128"};
    return std::ranges::any_of(names, [&](std::string_view name) { return type->is_corelib("System", name); });
}

/// How often the one field of an inline array or a fixed buffer repeats; else 1.
size_t repeats_in(Type* type) {
    if (const uint32_t length = type->field_layout().inline_array_length) return length;
    const bool is_buffer = type->instance_fields().size() == 1 &&
                           type->has_attribute("System.Runtime.CompilerServices", "UnsafeValueTypeAttribute");
    return is_buffer ? type->size() / type->instance_fields()[0]->type()->size() : 1;
}

/// The field behind a property is "<Name>k__BackingField".
std::string_view source_name(types::Field* field) {
    const std::string_view name = field->name();
    return name.starts_with('<') ? name.substr(1, name.find('>') - 1) : name;
}

void add_managed(Runs& runs, Type* type, size_t offset, size_t count, const std::string& name);

/// An explicit layout or size may leave bytes that carry data, and fields that overlap may be read as any of them.
void add_fields(Runs& runs, Type* type, size_t offset, const std::string& name) {
    namespace flags = metadata::type_flags;
    const bool is_explicit = (type->flags() & flags::layout_mask) == flags::explicit_layout;
    std::vector<types::Field*> fields(type->instance_fields().begin(), type->instance_fields().end());
    std::ranges::sort(fields, {}, &types::Field::offset);
    const size_t repeats = repeats_in(type);
    size_t end = 0;
    for (size_t at = 0; at < fields.size();) {
        const size_t first = at, start = fields[at]->offset();
        if (is_explicit && start > end) runs.push_back({offset + end, start - end, 1});
        do {
            end = std::max(end, fields[at]->offset() + fields[at]->type()->size() * repeats);
        } while (++at < fields.size() && fields[at]->offset() < end);
        if (at > first + 1) {
            runs.push_back({offset + start, end - start, 1});
        } else {
            const std::string own = repeats > 1 ? name : fmt::format("{}.{}", name, source_name(fields[first]));
            add_managed(runs, fields[first]->type(), offset + start, repeats, own);
        }
    }
    const bool is_sized = is_explicit || type->size() > align_up<size_t>(end, type->alignment());
    if (is_sized && end < type->size()) runs.push_back({offset + end, type->size() - end, 1});
}

void add_managed(Runs& runs, Type* type, size_t offset, size_t count, const std::string& name) {
    if (!type->is_struct()) return runs.push_back({offset, type->size(), count, nullptr, type, name});
    if (is_opaque(type)) return runs.push_back({offset, type->size(), count});
    for (size_t index = 0; index < count; ++index, offset += type->size()) {
        add_fields(runs, type, offset, count > 1 ? fmt::format("{}[{}]", name, index) : name);
    }
}

/// The run that holds an offset, if any.
const Run* run_at(const Runs& runs, size_t offset) {
    const auto found = std::ranges::upper_bound(runs, offset, {}, &Run::end);
    return found != runs.end() && found->offset <= offset ? &*found : nullptr;
}

bool fits(const Run* native, const Run* managed, size_t offset) {
    if (native != nullptr && native->native != nullptr && native->native->kind == Kind::foreign) return false;
    if ((native != nullptr && native->is_opaque()) || (managed != nullptr && managed->is_opaque())) return true;
    if (native == nullptr || managed == nullptr) return false;
    return (offset - native->offset) % native->size == 0 && (offset - managed->offset) % managed->size == 0 &&
           cost_of(*native->native, managed->managed, Direction::to_script) < no_match;
}

std::string describe_difference(const Run* native, const Run* managed, size_t offset, Type* whole) {
    const std::string in_native = native != nullptr ? describe(*native->native) : "no field";
    if (managed == nullptr || managed->is_opaque()) {
        return fmt::format("at offset {} the C++ struct has {}, and {} has no such field", offset, in_native,
                           full_name(whole));
    }
    const size_t index = (offset - managed->offset) / managed->size;
    const bool starts_here = native == nullptr || (offset - native->offset) % native->size == 0;
    return fmt::format("{}{} is a {} at offset {}, where the C++ struct has {}{}", managed->name,
                       managed->count > 1 ? fmt::format("[{}]", index) : "", full_name(managed->managed),
                       managed->offset + index * managed->size, starts_here ? "" : "part of ", in_native);
}

}  // namespace

std::string first_difference(const ValueType& native, Type* managed) {
    if (managed->is_nullable() && members_of(native).empty()) return "a nullable value needs std::optional";
    Runs in_native, in_managed;
    add_native(in_native, native, 0, 1);
    add_managed(in_managed, managed, 0, 1, full_name(managed));
    std::ranges::stable_sort(in_native, {}, &Run::offset);

    // Two runs that match where the later one starts also match until one ends, so only the bounds need checking.
    std::vector<size_t> bounds;
    for (const Runs* runs : {&in_native, &in_managed}) {
        for (const Run& run : *runs) bounds.insert(bounds.end(), {run.offset, run.end()});
    }
    std::ranges::sort(bounds);
    for (const size_t offset : bounds) {
        const Run* own = run_at(in_native, offset);
        const Run* other = run_at(in_managed, offset);
        if (own == nullptr && other == nullptr) continue;
        if (!fits(own, other, offset)) return describe_difference(own, other, offset, managed);
    }
    return "";
}

}  // namespace kiln::api
