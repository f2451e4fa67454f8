#include "assembler/adapter.hpp"

#include <algorithm>

#include "support/bits.hpp"
#include "support/error.hpp"

namespace kiln::assembler {
namespace {

using namespace x86;
using enum ValueShape::Kind;

constexpr Register sysv_integers[] = {rdi, rsi, rdx, rcx, r8, r9};
constexpr Register win64_integers[] = {rcx, rdx, r8, r9};
constexpr size_t sysv_floats = 8;
constexpr size_t win64_registers = std::size(win64_integers);

Register xmm(size_t number) { return {RegisterKind::xmm, static_cast<uint8_t>(number)}; }

size_t count_of(std::span<const ValueShape> values, ValueShape::Kind kind) {
    return static_cast<size_t>(std::ranges::count(values, kind, &ValueShape::kind));
}

/// Where a System V caller has put each scalar, once the stack pointer has moved down by `frame`.
std::vector<Operand> sysv_places(std::span<const ValueShape> parameters, int64_t frame) {
    std::vector<Operand> places;
    places.reserve(parameters.size());
    size_t integers = 0, floats = 0;
    for (const ValueShape& parameter : parameters) {
        if (parameter.kind == integer && integers < std::size(sysv_integers)) {
            places.emplace_back(sysv_integers[integers++]);
        } else if (parameter.kind == floating && floats < sysv_floats) {
            places.emplace_back(xmm(floats++));
        } else {
            places.push_back(qword[rsp + (frame += 8)]);
        }
    }
    return places;
}

void move_to_win64(Assembler& a, const Operand& from, bool is_floating, size_t position) {
    if (position < win64_registers) {
        const Register to = is_floating ? xmm(position) : win64_integers[position];
        if (to != from.reg) a.emit(is_floating ? Mnemonic::movaps : Mnemonic::mov, {to, from});
        return;
    }
    const Operand slot = qword[rsp + 8 * static_cast<int64_t>(position)];
    if (from.kind == Operand::Kind::reg) return a.emit(is_floating ? Mnemonic::movq : Mnemonic::mov, {slot, from});
    a.mov(r11, from);
    a.mov(slot, r11);
}

/// Saves what only Win64 preserves, and moves every argument by way of its home.
std::vector<uint8_t> adapter_from_win64(const CallShape& shape, size_t function_alignment) {
    constexpr size_t first_saved = 6, saved_vectors = 10;
    const auto outgoing = static_cast<int64_t>(align_up(shape.stack_argument_bytes(), 16));
    const int64_t frame = outgoing + 16 * static_cast<int64_t>(saved_vectors) + 8;
    const auto saved = [&](size_t i) { return xmmword[rsp + outgoing + 16 * static_cast<int64_t>(i)]; };
    const auto home = [&](size_t i) { return qword[rsp + frame + 24 + 8 * static_cast<int64_t>(i)]; };
    const auto move_of = [&](size_t i) {
        return shape.parameters[i].kind == floating ? Mnemonic::movq : Mnemonic::mov;
    };
    const std::vector<Operand> places = sysv_places(shape.parameters, -8);

    Assembler a;
    const Label function = a.label();
    a.push(rsi);
    a.push(rdi);
    a.sub(rsp, frame);
    for (size_t i = 0; i < saved_vectors; ++i) a.movaps(saved(i), xmm(first_saved + i));
    for (size_t i = 0; i < std::min(places.size(), win64_registers); ++i)
        a.emit(move_of(i), {home(i), shape.parameters[i].kind == floating ? xmm(i) : win64_integers[i]});
    for (size_t i = 0; i < places.size(); ++i) {
        if (places[i].kind == Operand::Kind::reg) {
            a.emit(move_of(i), {places[i], home(i)});
        } else {
            a.mov(r11, home(i));
            a.mov(places[i], r11);
        }
    }
    a.call(function);
    for (size_t i = 0; i < saved_vectors; ++i) a.movaps(xmm(first_saved + i), saved(i));
    a.add(rsp, frame);
    a.pop(rdi);
    a.pop(rsi);
    a.ret();
    a.align(std::max<size_t>(function_alignment, 16));
    a.bind(function);
    return a.to_bytes();
}

}  // namespace

size_t CallShape::stack_argument_bytes() const {
    const auto beyond = [](size_t used, size_t registers) { return used > registers ? 8 * (used - registers) : 0; };
    const size_t result_address = result.kind == structure;
    if (abi == Abi::win64) return beyond(result_address + parameters.size(), win64_registers);
    if (count_of(parameters, structure) == 0) {
        return beyond(result_address + count_of(parameters, integer), std::size(sysv_integers)) +
               beyond(count_of(parameters, floating), sysv_floats);
    }
    size_t bytes = 0;
    for (const ValueShape& parameter : parameters) {
        const size_t size = parameter.kind == structure ? align_up(size_t{parameter.size}, 8) : 8;
        bytes += size % 16 == 0 ? size + 8 : size;  // it may be aligned to 16
    }
    return bytes;
}

std::vector<uint8_t> adapter_from_host(const CallShape& shape, bool needs_frame, size_t function_alignment) {
    if (shape.abi == host_abi) return {};
    if (shape.result.kind == structure || count_of(shape.parameters, structure) != 0) {
        fail("only a function of the host's convention can take or return a structure: pass a pointer to it");
    }
    if (host_abi == Abi::win64) return adapter_from_win64(shape, function_alignment);
    const size_t count = shape.parameters.size();
    needs_frame |= count > win64_registers;
    const auto frame = static_cast<int64_t>(needs_frame ? align_up(8 * std::max(count, win64_registers), 16) + 8 : 0);
    const std::vector<Operand> places = sysv_places(shape.parameters, frame);

    Assembler a;
    const Label function = a.label();
    if (needs_frame) a.sub(rsp, frame);
    // An argument's Win64 register can hold only that argument or a later one in System V, so the last moves first.
    for (size_t i = count; i-- > 0;) move_to_win64(a, places[i], shape.parameters[i].kind == floating, i);
    if (needs_frame) {
        a.call(function);
        a.add(rsp, frame);
        a.ret();
    }
    a.align(std::max<size_t>(function_alignment, 16));
    a.bind(function);
    return a.to_bytes();
}

}  // namespace kiln::assembler
