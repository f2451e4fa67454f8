// AAPCS64 section 6.8, and AAPCS32 sections 6.4, 6.5 and 7.1.

#include "abi/classify.hpp"
#include "support/bits.hpp"

namespace kiln::abi {

namespace {

/// The element size if `type` is one to four floating-point values or vectors of one kind, with no padding, otherwise
/// 0.
uint32_t homogeneous_element_size(const Type& type) {
    if (type.size == 0 || type.size > 64) return 0;
    Kind kind = Kind::none;
    uint32_t element = 0;
    uint32_t covered = 0;
    bool uniform = true;
    for_each_scalar(type, 0, [&](const Type& scalar, uint32_t offset) {
        if (element == 0) {
            kind = scalar.kind;
            element = scalar.size;
        }
        uniform &= (scalar.is_floating() || kind == Kind::vector) && scalar.kind == kind && scalar.size == element &&
                   offset % element == 0;
        if (uniform) covered |= 1U << (offset / element);
    });
    if (!uniform || element == 0 || type.size > 4 * element || type.size % element != 0) return 0;
    return covered == (1U << (type.size / element)) - 1 ? element : 0;
}

ValuePlacement place_aarch64_parameter(const Type& type, ScalarPlacer& placer) {
    uint32_t element = homogeneous_element_size(type);
    if (element == 0 && type.size > 16) return by_address(placer.next(Bank::integer), Abi::aarch64);
    Bank bank = element != 0 ? Bank::floating : Bank::integer;
    uint32_t step = element != 0 ? element : 8;
    if (placer.registers_left(bank) * step >= type.size) {
        return split(type, step, [&](uint32_t) { return placer.next(bank); });
    }
    while (placer.registers_left(bank) != 0) placer.next(bank);  // later arguments do not fill the gap
    if (element == 16) placer.next_on_stack(placer.stack_bytes() % 16);
    return whole(type, placer.next_on_stack(type.size));
}

class Arm32Placer {
public:
    explicit Arm32Placer(bool use_vfp) : use_vfp_(use_vfp) {}

    ValuePlacement place_result(const Type& type) {
        if (type.is_aggregate() && type.size > 4 && vfp_element_size(type) == 0) {
            return by_address({Bank::integer, next_core_++}, Abi::arm32_soft_float);
        }
        return Arm32Placer(use_vfp_).place_parameter(type);
    }

    ValuePlacement place_parameter(const Type& type) {
        uint32_t element = vfp_element_size(type);
        return element != 0 ? place_in_vfp(type, element) : place_in_core(type);
    }

    uint32_t stack_bytes() const { return stack_bytes_; }

private:
    static constexpr uint32_t core_count = 4;

    uint32_t vfp_element_size(const Type& type) const { return use_vfp_ ? homogeneous_element_size(type) : 0; }

    /// Takes the lowest run of free registers, so a single fills the gap that a double left.
    ValuePlacement place_in_vfp(const Type& type, uint32_t element) {
        uint32_t step = element / 4;
        uint32_t run = (1U << (type.size / 4)) - 1;
        for (uint32_t first = 0; first < 16; first += step) {
            if ((free_singles_ >> first & run) != run) continue;
            free_singles_ &= ~(run << first);
            return split(type, element, [&](uint32_t n) { return Location{Bank::floating, first + n * step}; });
        }
        free_singles_ = 0;
        return whole(type, next_on_stack(type.size, type.alignment));
    }

    ValuePlacement place_in_core(const Type& type) {
        if (type.alignment >= 8) next_core_ = align_up(next_core_, 2);
        bool fits = type.size <= (core_count - next_core_) * 4;
        if (!fits && stack_bytes_ != 0) next_core_ = core_count;  // only the first stack argument may be split
        ValuePlacement value;
        uint32_t offset = 0;
        for (; offset < type.size && next_core_ < core_count; offset += 4) {
            value.pieces.push_back({{Bank::integer, next_core_++}, offset, std::min(4U, type.size - offset)});
        }
        if (offset < type.size) {
            value.pieces.push_back({next_on_stack(type.size - offset, type.alignment), offset, type.size - offset});
        }
        return value;
    }

    Location next_on_stack(uint32_t size, uint32_t alignment) {
        uint32_t offset = align_up(stack_bytes_, std::min(alignment, 8U));
        stack_bytes_ = offset + align_up(size, 4);
        return {Bank::stack, offset};
    }

    bool use_vfp_;
    uint32_t next_core_ = 0;
    uint32_t free_singles_ = 0xFFFF;
    uint32_t stack_bytes_ = 0;
};

}  // namespace

Placement place_aarch64(const Signature& signature) {
    constexpr Location result_address{Bank::integer, 8};
    ScalarPlacer result_placer(Abi::aarch64);
    Placement placement{place_aarch64_parameter(signature.result, result_placer)};
    if (placement.result.indirect) placement.result = by_address(result_address, Abi::aarch64);
    ScalarPlacer placer(Abi::aarch64);
    for (const Type& type : signature.parameters) placement.parameters.push_back(place_aarch64_parameter(type, placer));
    placement.stack_bytes = placer.stack_bytes();
    return placement;
}

Placement place_arm32(const Signature& signature) {
    Arm32Placer placer(signature.abi == Abi::arm32_hard_float && !signature.fixed_count);
    Placement placement{placer.place_result(signature.result)};
    for (const Type& type : signature.parameters) placement.parameters.push_back(placer.place_parameter(type));
    placement.stack_bytes = placer.stack_bytes();
    return placement;
}

}  // namespace kiln::abi
