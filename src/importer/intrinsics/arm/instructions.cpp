// Finds an intrinsic's row in the table of instructions, and completes the encoding from its name and signature.

#include <algorithm>
#include <string>

#include "importer/intrinsics/arm/instruction_table.hpp"

namespace kiln::importer::neon {

namespace {

/// Makes most vector encodings those of their scalar forms.
constexpr uint32_t scalar_form = 0x50000000;

/// What the parts of a method's name say.
struct Name {
    explicit Name(Method* method) : family(method->name()) {
        by_quadruplet = remove("BySelectedQuadruplet");
        by_element = by_quadruplet || remove("BySelectedScalar") || remove("ByScalar");
        is_scalar = remove("Scalar");
        is_lower = remove("Lower");
        is_upper = remove("Upper");
        if (family.starts_with("ConvertTo") && !remove("32")) remove("64");
        if (method->owner()->name().starts_with("Sha")) family.insert(0, std::string(method->owner()->name()) + '.');
    }

    bool remove(std::string_view part) {
        const size_t start = family.find(part);
        if (start != std::string::npos) family.erase(start, part.size());
        return start != std::string::npos;
    }

    std::string family;
    bool by_quadruplet;
    bool by_element;  ///< The last vector gives one lane: that of the index after it, or else its first.
    bool is_scalar;
    bool is_lower;
    bool is_upper;
};

Encoding for_lane(const Encodings& encodings, Lane lane) {
    return ir::is_float(lane) ? encodings.if_real : ir::is_signed(lane) ? encodings.if_signed : encodings.if_unsigned;
}

class Expansion {
public:
    explicit Expansion(VectorCall& v)
        : v_(v),
          name_(v.call.method),
          count_(static_cast<size_t>(std::ranges::count(v.shape(), 'v'))),
          last_(lane_in(v.parameter(count_ - 1))),
          narrowest_(std::min({v.lane, last_, lane_in(v.call.result_type())},
                              [](Lane a, Lane b) { return ir::size_of(a) < ir::size_of(b); })) {}

    bool run() {
        const bool is_found = (v_.lane != last_ && find(Variant::mixed)) ||
                              (name_.is_scalar && find(Variant::scalar)) || find(Variant::usual);
        if (!is_found) return false;
        if (count_ == v_.shape().size()) return emit(0);
        if (is_plain_shift() && !is_valid_constant()) return shift_by_register();
        return with_immediate(v_, immediate(), [&](uint32_t value) { emit(value); });
    }

private:
    bool find(Variant variant) {
        family_ = std::ranges::find_if(table::families, [&](const Family& each) {
            return each.name == name_.family && each.variant == variant && for_lane(each.encodings, last_).sources != 0;
        });
        if (family_ == std::end(table::families)) return false;
        encoding_ = for_lane(family_->encodings, last_);
        return true;
    }

    uint32_t bits() const { return 8 * ir::size_of(narrowest_); }

    Immediate immediate() const {
        if (name_.by_quadruplet) return {count_, 0, width_in(v_.parameter(count_ - 1)) / 4};
        if (name_.by_element) return lane_index(count_, v_.parameter(count_ - 1));
        return {count_, encoding_.size == Size::right_shift ? 1U : 0U, bits()};
    }

    bool is_plain_shift() const {
        return name_.family == "ShiftLeftLogical" || name_.family == "ShiftRightLogical" ||
               name_.family == "ShiftRightArithmetic";
    }

    bool is_valid_constant() const {
        const std::optional<int64_t> count = v_.constant(count_);
        return count && static_cast<uint64_t>(*count - immediate().lowest) < bits();
    }

    /// These three take any count, as .NET's do.
    bool shift_by_register() {
        const Value count = encoding_.size == Size::right_shift ? v_.e.unary(Op::neg, v_[1]) : v_[1];
        const uint32_t shift = table::same(8, encoding_.word & u_bit).word | size_field(narrowest_) | q_bit;
        return v_.give(ir::arm::emit(v_.e, {shift}, {{v_[0], builder(v_, Lane::i8).broadcast(count)}}));
    }

    uint32_t size_bits(uint32_t shift) const {
        switch (encoding_.size) {
        case Size::integer: return size_field(narrowest_);
        case Size::real: return bits() == 64 ? 1U << 22 : 0;
        case Size::left_shift: return (bits() + shift) << 16;
        case Size::right_shift: return (2 * bits() - shift) << 16;
        case Size::fixed: break;
        }
        return 0;
    }

    uint32_t width_bits() const {
        if (name_.is_scalar) return family_->variant == Variant::scalar ? 0 : scalar_form;
        return name_.is_upper || (!name_.is_lower && width_in(v_.parameter(0)) == 16) ? q_bit : 0;
    }

    bool emit(uint32_t immediate) {
        const std::span<Value> operands = vectors_of(v_, 0, count_);
        if (name_.by_element)
            operands.back() = duplicate(v_.e, operands.back(), name_.by_quadruplet ? Lane::i32 : last_, immediate);
        if (family_->exchanges) std::swap(operands[0], operands[1]);
        // The addend is the first argument, and the last register.
        if (encoding_.sources == 3) std::rotate(operands.begin(), operands.begin() + 1, operands.end());
        const uint32_t word = encoding_.word | size_bits(immediate) | width_bits();
        return v_.give(ir::arm::emit(v_.e, {word, count_ > encoding_.sources}, operands));
    }

    VectorCall& v_;
    const Name name_;
    const size_t count_;  // of vector arguments, which come first
    const Lane last_;
    const Lane narrowest_;
    const Family* family_ = nullptr;
    Encoding encoding_;
};

}  // namespace

bool expand_instruction(VectorCall& v) { return v.shape().starts_with('v') && Expansion(v).run(); }

}  // namespace kiln::importer::neon
