// The X86 intrinsics on vectors in registers.

#include <algorithm>
#include <array>

#include "importer/intrinsics/vector_call.hpp"
#include "importer/merge.hpp"
#include "ir/x86/mapping.hpp"

namespace kiln::importer {

namespace {

namespace x86 = ir::x86;
using namespace x86::by_lane;
using V = x86::Instruction;
using x86::ByLane;

V for_lane(const ByLane& instructions, Lane lane) { return instructions[static_cast<size_t>(lane)]; }

constexpr int16_t last_argument = -1;

/// An intrinsic that maps to one instruction. If the instruction takes two operands and there is one argument, it is
/// used for both.
struct Instruction {
    std::string_view name;
    ByLane ops;
    int16_t immediate = 0;
    std::string_view shape = {};  // if other overloads differ
    bool exchanges = false;
};

constexpr int16_t nearest = 8, down = 9, up = 10, toward_zero = 11, current = 4;

constexpr Instruction instructions[] = {
    {"Add", widths(V::paddb, V::addps)},
    {"AddScalar", reals(V::addss)},
    {"AddSaturate", signs(V::paddsb, V::paddusb)},
    {"AddSubtract", reals(V::addsubps)},
    {"Subtract", widths(V::psubb, V::subps)},
    {"SubtractScalar", reals(V::subss)},
    {"SubtractSaturate", signs(V::psubsb, V::psubusb)},
    {"Multiply", {none, none, none, none, V::pmuldq, V::pmuludq, none, none, V::mulps, V::mulpd}},
    {"MultiplyScalar", reals(V::mulss)},
    {"MultiplyLow", sized(none, V::pmullw, V::pmulld)},
    {"MultiplyHigh", {none, none, V::pmulhw, V::pmulhuw}},
    {"MultiplyHighRoundScale", all(V::pmulhrsw)},
    {"MultiplyAddAdjacent", sized(V::pmaddubsw, V::pmaddwd)},
    {"Divide", reals(V::divps)},
    {"DivideScalar", reals(V::divss)},
    {"Min", signs(V::pminsb, V::pminub, V::minps)},
    {"MinScalar", reals(V::minss)},
    {"MinHorizontal", all(V::phminposuw)},
    {"Max", signs(V::pmaxsb, V::pmaxub, V::maxps)},
    {"MaxScalar", reals(V::maxss)},
    {"Abs", widths(V::pabsb)},
    {"Sign", widths(V::psignb)},
    {"Average", widths(V::pavgb)},
    {"Sqrt", reals(V::sqrtps)},
    {"SqrtScalar", reals(V::sqrtss)},
    {"Reciprocal", all(V::rcpps)},
    {"ReciprocalScalar", all(V::rcpss)},
    {"ReciprocalSqrt", all(V::rsqrtps)},
    {"ReciprocalSqrtScalar", all(V::rsqrtss)},
    {"HorizontalAdd", sized(none, V::phaddw, V::phaddd, none, V::haddps, V::haddpd)},
    {"HorizontalAddSaturate", all(V::phaddsw)},
    {"HorizontalSubtract", sized(none, V::phsubw, V::phsubd, none, V::hsubps, V::hsubpd)},
    {"HorizontalSubtractSaturate", all(V::phsubsw)},
    {"SumAbsoluteDifferences", all(V::psadbw)},
    {"MultipleSumAbsoluteDifferences", all(V::mpsadbw), last_argument},
    {"DotProduct", reals(V::dpps), last_argument},
    {"MultiplyAdd", reals(V::fmadd213ps)},
    {"MultiplyAddScalar", reals(V::fmadd213ss)},
    {"MultiplyAddNegated", reals(V::fnmadd213ps)},
    {"MultiplyAddNegatedScalar", reals(V::fnmadd213ss)},
    {"MultiplyAddSubtract", reals(V::fmaddsub213ps)},
    {"MultiplySubtract", reals(V::fmsub213ps)},
    {"MultiplySubtractScalar", reals(V::fmsub213ss)},
    {"MultiplySubtractNegated", reals(V::fnmsub213ps)},
    {"MultiplySubtractNegatedScalar", reals(V::fnmsub213ss)},
    {"MultiplySubtractAdd", reals(V::fmsubadd213ps)},
    {"Floor", reals(V::roundps), down},
    {"FloorScalar", reals(V::roundss), down},
    {"Ceiling", reals(V::roundps), up},
    {"CeilingScalar", reals(V::roundss), up},
    {"RoundCurrentDirection", reals(V::roundps), current},
    {"RoundCurrentDirectionScalar", reals(V::roundss), current},
    {"RoundToNearestInteger", reals(V::roundps), nearest},
    {"RoundToNearestIntegerScalar", reals(V::roundss), nearest},
    {"RoundToNegativeInfinity", reals(V::roundps), down},
    {"RoundToNegativeInfinityScalar", reals(V::roundss), down},
    {"RoundToPositiveInfinity", reals(V::roundps), up},
    {"RoundToPositiveInfinityScalar", reals(V::roundss), up},
    {"RoundToZero", reals(V::roundps), toward_zero},
    {"RoundToZeroScalar", reals(V::roundss), toward_zero},

    {"And", bits(V::pand, V::andps)},
    {"AndNot", bits(V::pandn, V::andnps)},
    {"Or", bits(V::por, V::orps)},
    {"Xor", bits(V::pxor, V::xorps)},
    {"ShiftLeftLogical", sized(none, V::psllw, V::pslld, V::psllq), 0, "vv"},
    {"ShiftLeftLogical", sized(none, V::psllw, V::pslld, V::psllq), last_argument},
    {"ShiftRightLogical", sized(none, V::psrlw, V::psrld, V::psrlq), 0, "vv"},
    {"ShiftRightLogical", sized(none, V::psrlw, V::psrld, V::psrlq), last_argument},
    {"ShiftRightArithmetic", sized(none, V::psraw, V::psrad), 0, "vv"},
    {"ShiftRightArithmetic", sized(none, V::psraw, V::psrad), last_argument},
    {"ShiftLeftLogicalVariable", sized(none, none, V::psllvd, V::psllvq)},
    {"ShiftRightLogicalVariable", sized(none, none, V::psrlvd, V::psrlvq)},
    {"ShiftRightArithmeticVariable", all(V::psravd)},
    {"ShiftLeftLogical128BitLane", all(V::pslldq), last_argument},
    {"ShiftRightLogical128BitLane", all(V::psrldq), last_argument},

    {"Compare", reals(V::cmpps), last_argument},
    {"CompareScalar", reals(V::cmpss), last_argument},
    {"CompareEqual", widths(V::pcmpeqb)},
    {"CompareGreaterThan", widths(V::pcmpgtb)},
    {"CompareLessThan", widths(V::pcmpgtb), 0, {}, true},
    {"TestZ", sized(V::ptest, V::ptest, V::ptest, V::ptest, V::testps, V::testpd), 0},
    {"TestC", sized(V::ptest, V::ptest, V::ptest, V::ptest, V::testps, V::testpd), 1},
    {"TestNotZAndNotC", sized(V::ptest, V::ptest, V::ptest, V::ptest, V::testps, V::testpd), 2},
    {"MoveMask", sized(V::pmovmskb, none, none, none, V::movmskps, V::movmskpd)},
    {"Blend", sized(none, V::pblendw, V::pblendd, none, V::blendps, V::blendpd), last_argument},
    {"BlendVariable", sized(V::pblendvb, V::pblendvb, V::pblendvb, V::pblendvb, V::blendvps, V::blendvpd)},

    {"Shuffle", all(V::pshufb), 0, "vv"},
    {"Shuffle", sized(none, none, V::pshufd, none, V::shufps, V::shufpd), last_argument},
    {"ShuffleLow", all(V::pshuflw), last_argument},
    {"ShuffleHigh", all(V::pshufhw), last_argument},
    {"Permute", reals(V::permilps), last_argument},
    {"PermuteVar", reals(V::permilps)},
    {"Permute2x128", all(V::perm2i128), last_argument},
    {"Permute4x64", all(V::permq), last_argument},
    {"PermuteVar8x32", all(V::permd), 0, {}, true},
    {"AlignRight", all(V::palignr), last_argument},
    {"UnpackLow", widths(V::punpcklbw, V::unpcklps)},
    {"UnpackHigh", widths(V::punpckhbw, V::unpckhps)},
    {"PackSignedSaturate", sized(none, V::packsswb, V::packssdw)},
    {"PackUnsignedSaturate", sized(none, V::packuswb, V::packusdw)},
    {"MoveLowToHigh", all(V::unpcklpd)},
    {"MoveHighToLow", all(V::unpckhpd), 0, {}, true},
    {"MoveScalar", reals(V::blendps), 1, "vv"},
    {"MoveAndDuplicate", all(V::movddup)},
    {"MoveLowAndDuplicate", all(V::movsldup)},
    {"MoveHighAndDuplicate", all(V::movshdup)},
    {"DuplicateEvenIndexed", reals(V::movsldup)},
    {"DuplicateOddIndexed", all(V::movshdup)},
    {"BroadcastScalarToVector128",
     sized(V::pbroadcastb, V::pbroadcastw, V::pbroadcastd, V::pbroadcastq, V::broadcastss, V::movddup)},
    {"BroadcastScalarToVector256", widths(V::pbroadcastb, V::broadcastss)},
    {"Extract", widths(V::pextrb), last_argument},
    {"ExtractVector128", all(V::extracti128), last_argument},
    {"Insert", sized(V::pinsrb, V::pinsrw, V::pinsrd, V::pinsrq, V::insertps), last_argument},
    {"InsertVector128", all(V::inserti128), last_argument},

    {"ConvertScalarToVector128Single", all(V::cvtsi2ss), 0, "vs"},
    {"ConvertScalarToVector128Single", all(V::cvtsd2ss)},
    {"ConvertScalarToVector128Double", all(V::cvtsi2sd), 0, "vs"},
    {"ConvertScalarToVector128Double", all(V::cvtss2sd)},
    {"ConvertToInt32", sized(none, none, V::pextrd, none, V::cvtss2si, V::cvtsd2si)},
    {"ConvertToInt64", sized(none, none, none, V::pextrq, V::cvtss2si, V::cvtsd2si)},
    {"ConvertToInt32WithTruncation", reals(V::cvttss2si)},
    {"ConvertToInt64WithTruncation", reals(V::cvttss2si)},
};

struct Predicate {
    std::string_view name;
    uint8_t immediate;
    Condition condition;
};

constexpr Predicate predicates[] = {
    {"Equal", 0, Condition::eq},
    {"LessThan", 1, Condition::lt},
    {"LessThanOrEqual", 2, Condition::le},
    {"Unordered", 3},
    {"NotEqual", 4, Condition::ne},
    {"NotLessThan", 5},
    {"NotLessThanOrEqual", 6},
    {"Ordered", 7},
    {"NotGreaterThanOrEqual", 9},
    {"NotGreaterThan", 10},
    {"GreaterThanOrEqual", 13, Condition::ge},
    {"GreaterThan", 14, Condition::gt},
};

bool skip(std::string_view& text, std::string_view prefix) {
    bool found = text.starts_with(prefix);
    if (found) text.remove_prefix(prefix.size());
    return found;
}

/// `Compare[Scalar][Ordered|Unordered]<predicate>`, on floats.
bool compare_reals(VectorCall& v, std::string_view name) {
    if (!skip(name, "Compare")) return false;
    bool is_scalar = skip(name, "Scalar");
    bool gives_boolean =
        !is_hardware_vector(v.call.result_type()) && (skip(name, "Ordered") || skip(name, "Unordered"));
    for (const Predicate& predicate : predicates) {
        if (predicate.name != name) continue;
        if (gives_boolean) return v.give(v.e.compare(predicate.condition, v.extract(v[0], 0), v.extract(v[1], 0)));
        return v.give(
            x86::emit(v, for_lane(reals(is_scalar ? V::cmpss : V::cmpps), v.lane), {v[0], v[1]}, predicate.immediate));
    }
    return false;
}

/// Calls `make` with the last argument as an immediate. If that is not a constant, this calls the method itself, whose
/// body is then a switch with a case for each of the 256 values.
template <class Make>
bool with_immediate(VectorCall& v, Make make) {
    Emitter& e = v.e;
    size_t last = v.shape().size() - 1;
    if (std::optional<int64_t> known = v.constant(last)) return v.give(make(static_cast<uint8_t>(*known)));
    if (v.call.method != e.request.method) {
        return give(v.call, emit_call(e, e.method_constant(v.call.method), v.call.method->signature(), v.call.arguments,
                                      false));
    }
    std::array<ir::BlockId, 256> cases;
    for (ir::BlockId& block : cases) block = e.function.add_block();
    e.jump_table(v[last], cases);
    Merge merge(e);
    for (size_t value = 0; value < cases.size(); ++value) {
        e.resume(cases[value], 1.0F / cases.size());
        v.give(make(static_cast<uint8_t>(value)));
        merge.add(v.call.result);
    }
    return give(v.call, merge.finish());
}

bool emit_instruction(VectorCall& v, const Instruction& instruction, V op) {
    auto make = [&](uint8_t immediate) {
        Value operands[3] = {};
        size_t count = v.shape().size() - (instruction.immediate == last_argument);
        for (size_t i = 0; i < count; ++i) operands[i] = v[i];
        x86::Form form = info(op).form;
        if (count == 1 && (form == x86::Form::binary || form == x86::Form::binary_immediate)) {
            operands[count++] = operands[0];
        }
        if (instruction.exchanges) std::swap(operands[0], operands[1]);
        if (form == x86::Form::extract && op != V::extracti128)
            return v.extract(operands[0], immediate % (16 / ir::size_of(v.lane)));
        return x86::emit(v.e, op, v.result_type(), std::span(operands, count), immediate);
    };
    if (instruction.immediate == last_argument) return with_immediate(v, make);
    return v.give(make(static_cast<uint8_t>(instruction.immediate)));
}

bool extract_float(VectorCall& v) {
    return v.lane == Lane::f32 && with_immediate(v, [&](uint8_t index) { return v.extract(v[0], index % 4); });
}

bool lowest_lane(VectorCall& v) { return v.give(v.extract(v[0], 0)); }

constexpr VectorMethod compounds[] = {
    {"Extract", "vs", extract_float},
    {"ConvertToUInt32", "v", lowest_lane},
    {"ConvertToUInt64", "v", lowest_lane},
    {"MoveScalar", "v",
     [](VectorCall& v) {
         return v.give(x86::emit(v, V::pblendd, {v.splat(0), v[0]}, 3));
     }},
};

}  // namespace

Value convert_lanes(VectorCall& v, Value source, Lane from) {
    VectorBuilder to = v.result();
    if (from == Lane::f64 && to.lane == Lane::f32) return to.with(from).emit(VectorOp::narrow, {source});
    if (ir::is_float(from) == ir::is_float(to.lane)) {
        return to.with(from).emit(VectorOp::widen, {source}, static_cast<uint8_t>(ir::size_of(to.lane)));
    }
    if (ir::is_float(to.lane)) return to.emit(VectorOp::from_int32, {source});
    bool truncates = v.call.method->name().ends_with("WithTruncation");
    return x86::emit(to, for_lane(reals(truncates ? V::cvttps2dq : V::cvtps2dq), from), {source});
}

bool expand_x86_vector(VectorCall& v) {
    std::string_view name = v.call.method->name();
    if (ir::is_float(v.lane) && compare_reals(v, name)) return true;
    if (name.starts_with("ConvertToVector")) return v.give(convert_lanes(v, v[0], v.lane));
    if (name.starts_with("ConvertScalarToVector") && v.shape() == "s") return v.give(v.from_scalar(v[0]));
    if (expand_from(compounds, v)) return true;
    for (const Instruction& instruction : instructions) {
        if (instruction.name != name || (!instruction.shape.empty() && instruction.shape != v.shape())) continue;
        return emit_instruction(v, instruction, for_lane(instruction.ops, v.lane));
    }
    return false;
}

std::vector<std::string_view> x86_vector_names() {
    std::vector<std::string_view> names;
    for (const Instruction& instruction : instructions) names.push_back(instruction.name);
    for (const VectorMethod& compound : compounds) names.push_back(compound.name);
    return names;
}

}  // namespace kiln::importer
