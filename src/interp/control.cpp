// The interpreter's handlers for comparisons, branches, returns and checks that trap.

#include <algorithm>
#include <utility>

#include "interp/step.hpp"
#include "types/object.hpp"

namespace kiln::interp {

Ip unwind(std::byte* base) {
    Activation& frame = activation(base);
    ir::RegionId region = frame.host->unwind(*frame.thread, frame);
    return region == ir::no_region ? nullptr : frame.code->instructions + frame.code->pads[region];
}

Ip trap(Ip ip, std::byte* base, ir::Trap trap) {
    Activation& frame = call_out(ip, base);
    frame.host->services.trap(frame.thread, trap);
    return unwind(base);
}

}  // namespace kiln::interp

namespace kiln::interp::handlers {

namespace {

using ir::Condition;

template <Condition condition, class T, bool immediate>
bool holds(Ip ip, const std::byte* base) {
    T a = read<T>(base, ip->a);
    T b = second_operand<T, immediate>(ip, base);
    switch (condition) {
    case Condition::eq: return a == b;
    case Condition::ne: return a != b;
    case Condition::lt: return as_signed(a) < as_signed(b);
    case Condition::le: return as_signed(a) <= as_signed(b);
    case Condition::gt: return as_signed(a) > as_signed(b);
    case Condition::ge: return as_signed(a) >= as_signed(b);
    case Condition::ult: return !(a >= b);
    case Condition::ule: return !(a > b);
    case Condition::ugt: return !(a <= b);
    case Condition::uge: return !(a < b);
    }
    return false;
}

Ip displaced(Ip ip, Offset bytes) { return reinterpret_cast<Ip>(reinterpret_cast<const std::byte*>(ip) + bytes); }

template <Condition condition, class T, bool immediate>
struct Compare {
    static Ip run(Ip ip, std::byte* base) { return give(ip, base, holds<condition, T, immediate>(ip, base)); }
};

template <Condition condition, class T, bool immediate>
struct Branch {
    static Ip run(Ip ip, std::byte* base) {
        if (holds<condition, T, immediate>(ip, base)) {
            edge_counters(ip)[0].increment();
            return go(displaced(ip, ip->to), base);
        }
        edge_counters(ip)[1].increment();
        return go(displaced(ip, ip->c), base);
    }
};

template <template <Condition, class, bool> class Family, class T, bool immediate, size_t... conditions>
Handler by_condition(Condition condition, std::index_sequence<conditions...>) {
    static constexpr Handler table[] = {Family<static_cast<Condition>(conditions), T, immediate>::run...};
    return table[static_cast<size_t>(condition)];
}

template <template <Condition, class, bool> class Family>
Handler conditional(Condition condition, ir::Type type, bool immediate) {
    using All = std::make_index_sequence<static_cast<size_t>(Condition::uge) + 1>;
    if (immediate)
        return for_integer(type, [&]<class T>(T) { return by_condition<Family, T, true>(condition, All{}); });
    return for_scalar(type, [&]<class T>(T) { return by_condition<Family, T, false>(condition, All{}); });
}

template <size_t count>
Ip leave(Ip ip, std::byte* base) {
    const Offset operands[] = {ip->a, ip->b, ip->c, ip->to};
    for (size_t i = 0; i < count; ++i) activation(base).results[i] = read<uint64_t>(base, operands[i]);
    return nullptr;
}

template <class T>
Ip check_below(Ip ip, std::byte* base) {
    if (read<T>(base, ip->a) >= read<T>(base, ip->b)) [[unlikely]]
        return trap(ip, base, ir::Trap::index_out_of_range);
    return go(ip + 1, base);
}

}  // namespace

Handler compare(Condition condition, ir::Type type, bool immediate) {
    return conditional<Compare>(condition, type, immediate);
}

Handler branch(Condition condition, ir::Type type, bool immediate) {
    return conditional<Branch>(condition, type, immediate);
}

Ip jump(Ip ip, std::byte* base) { return go(displaced(ip, ip->to), base); }

Ip jump_table(Ip ip, std::byte* base) {
    const JumpTable& table = *ip->wide<const JumpTable*>();
    size_t index = std::min<size_t>(read<uint32_t>(base, ip->a), table.targets.size() - 1);
    table.counts[index].increment();
    return go(displaced(ip, table.targets[index]), base);
}

Handler ret(size_t count) {
    static constexpr Handler table[ir::max_results + 1] = {leave<0>, leave<1>, leave<2>, leave<3>, leave<4>};
    return table[count];
}

Ip unreachable(Ip, std::byte*) { KILN_UNREACHABLE(); }

Ip check_address(Ip ip, std::byte* base) {
    if (read<uint64_t>(base, ip->a) < ir::null_page_size) [[unlikely]]
        return trap(ip, base, ir::Trap::null_reference);
    return go(ip + 1, base);
}

Ip check_element(Ip ip, std::byte* base) {
    const auto* array = read<const types::Array*>(base, ip->a);
    if (array == nullptr) [[unlikely]]
        return trap(ip, base, ir::Trap::null_reference);
    if (read<uint32_t>(base, ip->b) >= array->length) [[unlikely]]
        return trap(ip, base, ir::Trap::index_out_of_range);
    return go(ip + 1, base);
}

Handler check_bounds(ir::Type type) {
    return for_integer(type, []<class T>(T) -> Handler { return check_below<T>; });
}

Ip trap_if(Ip ip, std::byte* base) {
    if (read<uint32_t>(base, ip->a) != 0) [[unlikely]]
        return trap(ip, base, static_cast<ir::Trap>(ip->c));
    return go(ip + 1, base);
}

}  // namespace kiln::interp::handlers
