#include <kiln/toolkit.h>

#include <array>
#include <kiln/assembler.hpp>

#include "assembler/registers.hpp"
#include "c_toolkit/arrays.hpp"

using namespace kiln;
using c::guard;
using c::required;

struct kiln_x86_assembler : x86::Assembler {};

namespace {

using x86::Operand;

static_assert(KILN_X86_ROUNDING == static_cast<int>(Operand::Kind::rounding));
static_assert(KILN_X86_STRUCTURE == static_cast<int>(x86::ValueShape::Kind::structure));

struct Bytes : kiln_x86_bytes {
    std::vector<uint8_t> storage;
};

struct Function : kiln_x86_function {
    x86::DynamicFunction code;
};

x86::Register convert(kiln_x86_register given) {
    const x86::Register reg{static_cast<x86::RegisterKind>(given.kind), given.number};
    if (given.kind != 0 || given.number != 0) assembler::to_zydis(reg);  // throws if there is none
    return reg;
}

x86::Label label_from(uint64_t label) { return {static_cast<uint32_t>(label >> 32), static_cast<uint32_t>(label)}; }

Operand convert(const kiln_x86_operand& given) {
    if (given.kind > KILN_X86_ROUNDING) fail("there is no kind of operand {}", given.kind);
    if (given.kind == KILN_X86_ROUNDING && static_cast<uint64_t>(given.value) > uint64_t(x86::Rounding::toward_zero))
        fail("there is no rounding mode {}", given.value);
    if (given.kind == KILN_X86_REGISTER && given.reg.kind == 0) fail("a register operand names no register");
    if (given.kind == KILN_X86_LABEL && given.label == 0) fail("a label operand names no label");
    Operand operand;
    operand.kind = static_cast<Operand::Kind>(given.kind);
    operand.reg = convert(given.reg);
    operand.write_mask = convert(given.mask);
    operand.zeroes = given.zeroes;
    operand.broadcasts = given.broadcasts;
    operand.lanes = given.lanes;
    operand.size = given.bytes;
    if (given.index.kind != 0) operand.address = convert(given.index) * given.scale;
    operand.address.base = convert(given.base);
    operand.address.label = label_from(given.label);
    operand.address.displacement = given.value;
    return operand;
}

x86::ValueShape convert(kiln_x86_shape given) {
    constexpr uint32_t largest = 1 << 16;
    if (given.kind > KILN_X86_STRUCTURE) fail("there is no kind of value {}", given.kind);
    if (given.bytes > largest) fail("a structure that is passed by value has at most {} bytes", largest);
    return {static_cast<x86::ValueShape::Kind>(given.kind), given.bytes};
}

Abi abi_for(const x86::Assembler& code, uint32_t given) {
    if (given > KILN_X86_WIN64) fail("there is no calling convention {}", given);
    if (given == KILN_X86_DEFAULT_ABI) return code.implied_abi().value_or(host_abi);
    return given == KILN_X86_WIN64 ? Abi::win64 : Abi::sysv;
}

}  // namespace

kiln_x86_register kiln_x86_find_register(const char* name) {
    return guard(nullptr, [&] {
        const x86::Register reg = assembler::find_register(c::required_text(name, "name"));
        return kiln_x86_register{static_cast<uint8_t>(reg.kind), reg.number};
    });
}

kiln_x86_assembler* kiln_x86_assembler_new(kiln_error** error) {
    return guard(error, [] { return new kiln_x86_assembler; });
}

void kiln_x86_assembler_free(kiln_x86_assembler* assembler) { delete assembler; }

bool kiln_x86_emit(kiln_x86_assembler* assembler, uint32_t prefixes, uint32_t mnemonic,
                   const kiln_x86_operand* operands, size_t count, kiln_error** error) {
    return guard(error, [&] {
        x86::Assembler& code = required(assembler, "assembler");
        std::array<Operand, 6> converted;
        if (count > converted.size()) fail("no instruction has {} operands", count);
        if (mnemonic >= KILN_X86_MNEMONIC_COUNT) fail("there is no mnemonic {}", mnemonic);
        if (prefixes >= 2 * KILN_X86_REPNE) fail("there are no prefixes {:#x}", prefixes);
        size_t next = 0;
        for (const kiln_x86_operand& operand : c::array_of(operands, count, "operands"))
            converted[next++] = convert(operand);
        if (prefixes & KILN_X86_LOCK) code.lock();
        if (prefixes & KILN_X86_REP) code.rep();
        if (prefixes & KILN_X86_REPNE) code.repne();
        code.emit(static_cast<x86::Mnemonic>(mnemonic), std::span(converted.data(), count));
    });
}

uint64_t kiln_x86_label(kiln_x86_assembler* assembler, kiln_error** error) {
    return guard(error, [&] {
        const x86::Label label = required(assembler, "assembler").label();
        return uint64_t{label.owner} << 32 | label.index;
    });
}

bool kiln_x86_bind(kiln_x86_assembler* assembler, uint64_t label, kiln_error** error) {
    return guard(error, [&] { required(assembler, "assembler").bind(label_from(label)); });
}

bool kiln_x86_value(kiln_x86_assembler* assembler, const kiln_x86_operand* value, size_t size, kiln_error** error) {
    return guard(error, [&] {
        x86::Assembler& code = required(assembler, "assembler");
        const Operand operand = convert(required(value, "value"));
        switch (size) {
        case 1: return code.db(operand);
        case 2: return code.dw(operand);
        case 4: return code.dd(operand);
        case 8: return code.dq(operand);
        default: fail("a value has 1, 2, 4 or 8 bytes, not {}", size);
        }
    });
}

bool kiln_x86_data(kiln_x86_assembler* assembler, const void* bytes, size_t size, kiln_error** error) {
    return guard(error, [&] {
        required(assembler, "assembler").data(c::array_of(static_cast<const char*>(bytes), size, "bytes").data(), size);
    });
}

bool kiln_x86_align(kiln_x86_assembler* assembler, size_t boundary, kiln_error** error) {
    return guard(error, [&] { required(assembler, "assembler").align(boundary); });
}

bool kiln_x86_parse(kiln_x86_assembler* assembler, const char* text, size_t length, kiln_error** error) {
    return guard(error, [&] {
        required(assembler, "assembler").parse({c::array_of(text, length, "text").data(), length});
    });
}

bool kiln_x86_define(kiln_x86_assembler* assembler, const char* name, int64_t value, kiln_error** error) {
    return guard(error, [&] { required(assembler, "assembler").define(c::required_text(name, "name"), value); });
}

kiln_x86_bytes* kiln_x86_to_bytes(const kiln_x86_assembler* assembler, uint64_t address, kiln_error** error) {
    return guard(error, [&]() -> kiln_x86_bytes* {
        auto* bytes = new Bytes{{}, required(assembler, "assembler").to_bytes(address)};
        bytes->data = bytes->storage.data();
        bytes->count = bytes->storage.size();
        return bytes;
    });
}

void kiln_x86_bytes_free(kiln_x86_bytes* bytes) { delete static_cast<Bytes*>(bytes); }

kiln_x86_function* kiln_x86_to_function(const kiln_x86_assembler* assembler, const kiln_x86_function_options* options,
                                        kiln_error** error) {
    return guard(error, [&]() -> kiln_x86_function* {
        const x86::Assembler& code = required(assembler, "assembler");
        const kiln_x86_function_options given = c::read_struct(options, "kiln_x86_function_options");
        std::vector<x86::ValueShape> parameters;
        parameters.reserve(given.parameter_count);
        for (const kiln_x86_shape shape : c::array_of(given.parameters, given.parameter_count, "parameters"))
            parameters.push_back(convert(shape));
        x86::FunctionOptions how{.preserve_registers = !given.leave_registers,
                                 .check_processor = !given.skip_processor_check};
        if (given.name != nullptr) how.name = given.name;
        if (given.entry != nullptr) how.entry = given.entry;
        const Abi abi = abi_for(code, given.abi);
        x86::DynamicFunction made = code.to_dynamic_function(abi, convert(given.result), parameters, how);
        const kiln_x86_function facts{made.address(), made.host_address(), made.bytes().size(),
                                      abi == Abi::win64 ? KILN_X86_WIN64 : KILN_X86_SYSV};
        return new Function{facts, std::move(made)};
    });
}

void kiln_x86_function_free(kiln_x86_function* function) { delete static_cast<Function*>(function); }
