// System V AMD64 psABI, section 3.2.3, and Microsoft's x64 calling convention.

#include <array>
#include <bit>

#include "abi/classify.hpp"

namespace kiln::abi {

namespace {

constexpr uint32_t rax = 0;
constexpr uint32_t rdx = 2;

/// The bank of each eightbyte of a value that may travel in registers.
struct Eightbytes {
    std::array<Bank, 2> banks;
    uint32_t count;

    uint32_t needed(Bank bank) const { return (count > 0 && banks[0] == bank) + (count > 1 && banks[1] == bank); }
};

/// Empty for class MEMORY.
std::optional<Eightbytes> classify(const Type& type) {
    if (type.size > 16 || type.is_memory_class) return std::nullopt;
    bool aligned = true;
    bool has_integer[2] = {};
    bool has_floating[2] = {};
    for_each_scalar(type, 0, [&](const Type& scalar, uint32_t offset) {
        aligned &= offset % scalar.alignment == 0;
        has_floating[offset / 8] |= scalar.is_floating();
        has_integer[offset / 8] |= !scalar.is_floating();
    });
    if (!aligned) return std::nullopt;
    auto bank = [&](int n) { return has_floating[n] && !has_integer[n] ? Bank::floating : Bank::integer; };
    return Eightbytes{{bank(0), bank(1)}, (type.size + 7) / 8};
}

ValuePlacement place_sysv_result(const Type& type, ScalarPlacer& placer) {
    std::optional<Eightbytes> classes = classify(type);
    if (!classes) return by_address(placer.next(Bank::integer), Abi::sysv);
    return split(type, 8, [&](uint32_t n) {
        Bank bank = classes->banks[n];
        bool second = n == 1 && classes->banks[0] == bank;
        return Location{bank, bank == Bank::floating ? uint32_t{second} : second ? rdx : rax};
    });
}

ValuePlacement place_sysv_parameter(const Type& type, ScalarPlacer& placer) {
    std::optional<Eightbytes> classes = classify(type);
    auto fits = [&](Bank bank) { return classes->needed(bank) <= placer.registers_left(bank); };
    if (!classes || !fits(Bank::integer) || !fits(Bank::floating)) return whole(type, placer.next_on_stack(type.size));
    return split(type, 8, [&](uint32_t n) { return placer.next(classes->banks[n]); });
}

bool fits_win64_register(const Type& type) { return type.size <= 8 && std::has_single_bit(type.size); }

ValuePlacement place_win64_parameter(const Type& type, bool variadic, ScalarPlacer& placer) {
    if (!fits_win64_register(type)) return by_address(placer.next(Bank::integer), Abi::win64);
    Location location = placer.next(type.is_floating() ? Bank::floating : Bank::integer);
    ValuePlacement value = whole(type, location);
    if (variadic && location.bank == Bank::floating) {
        value.pieces.push_back({{Bank::integer, ScalarPlacer::win64_integers[location.index]}, 0, type.size});
    }
    return value;
}

ValuePlacement place_win64_result(const Signature& signature, ScalarPlacer& placer) {
    const Type& type = signature.result;
    if (type.kind == Kind::none) return {};
    bool in_memory = !fits_win64_register(type) || (signature.has_this && type.is_aggregate());
    if (in_memory) return by_address(placer.next(Bank::integer), Abi::win64);
    return whole(type, {type.is_floating() ? Bank::floating : Bank::integer, 0});
}

}  // namespace

Placement place_sysv(const Signature& signature) {
    ScalarPlacer placer(Abi::sysv);
    Placement placement{place_sysv_result(signature.result, placer)};
    for (const Type& type : signature.parameters) placement.parameters.push_back(place_sysv_parameter(type, placer));
    placement.stack_bytes = placer.stack_bytes();
    placement.floating_registers = placer.floating_registers_used();
    return placement;
}

Placement place_win64(const Signature& signature) {
    ScalarPlacer placer(Abi::win64);
    Placement placement;
    auto place_parameters = [&](size_t first, size_t end) {
        for (size_t i = first; i < end; ++i) {
            placement.parameters.push_back(
                place_win64_parameter(signature.parameters[i], signature.fixed_count.has_value(), placer));
        }
    };
    size_t before_result_address = signature.has_this ? 1 : 0;
    place_parameters(0, before_result_address);
    placement.result = place_win64_result(signature, placer);
    place_parameters(before_result_address, signature.parameters.size());
    placement.stack_bytes = placer.stack_bytes();
    return placement;
}

}  // namespace kiln::abi
