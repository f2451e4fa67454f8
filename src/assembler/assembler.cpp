#include <kiln/assembler.hpp>

#include "assembler/entry.hpp"
#include "assembler/install.hpp"
#include "assembler/layout.hpp"
#include "assembler/text/parser.hpp"
#include "support/error.hpp"

namespace kiln::x86 {

static_assert(Assembler::max_size == assembler::max_program_size);

struct Assembler::State {
    /// The program, for anything but an instruction.
    assembler::Program& unprefixed() {
        if (std::exchange(prefixes, 0) != 0) fail("a prefix must be followed by an instruction");
        return program;
    }

    void add_value(Operand value, unsigned size) {
        const Address& address = value.address;
        if (value.kind == Operand::Kind::label) return unprefixed().add_label_value(address.label, {}, 0, size);
        if (value.kind != Operand::Kind::immediate) fail("data is an integer, a pointer or a label");
        unprefixed().add_integer(address.displacement, size);
    }

    assembler::Program program;
    assembler::Constants constants;
    assembler::TextFacts facts;
    ZydisInstructionAttributes prefixes = 0;
};

Assembler::Assembler() : state_(new State) {}
Assembler::~Assembler() { delete state_; }

void Assembler::emit(Mnemonic mnemonic, std::span<const Operand> operands) {
    assembler::Statement statement;
    statement.prefixes.attributes = std::exchange(state_->prefixes, 0);
    statement.spelling = assembler::spelling_of(mnemonic);
    for (const Operand& operand : operands) statement.add(operand);
    state_->program.add(statement);
}

Assembler& Assembler::lock() {
    state_->prefixes |= ZYDIS_ATTRIB_HAS_LOCK;
    return *this;
}

Assembler& Assembler::rep() {
    state_->prefixes |= ZYDIS_ATTRIB_HAS_REP;
    return *this;
}

Assembler& Assembler::repe() { return rep(); }

Assembler& Assembler::repne() {
    state_->prefixes |= ZYDIS_ATTRIB_HAS_REPNE;
    return *this;
}

Label Assembler::label() { return state_->program.make_label(); }
void Assembler::bind(Label label) { state_->unprefixed().bind(label); }

Label Assembler::here() {
    Label place = label();
    bind(place);
    return place;
}

void Assembler::db(Operand value) { state_->add_value(value, 1); }
void Assembler::dw(Operand value) { state_->add_value(value, 2); }
void Assembler::dd(Operand value) { state_->add_value(value, 4); }
void Assembler::dq(Operand value) { state_->add_value(value, 8); }

void Assembler::data(const void* bytes, size_t size) {
    state_->unprefixed().add_data({static_cast<const uint8_t*>(bytes), size});
}

void Assembler::align(size_t boundary) { state_->unprefixed().add_padding(boundary); }

void Assembler::parse(std::string_view text) {
    const assembler::TextFacts facts = assembler::parse(text, state_->unprefixed(), state_->constants);
    if (facts.abi) state_->facts.abi = facts.abi;
    state_->facts.notes.insert(state_->facts.notes.end(), facts.notes.begin(), facts.notes.end());
}

std::optional<Abi> Assembler::implied_abi() const { return state_->facts.abi; }
const std::vector<std::string>& Assembler::notes() const { return state_->facts.notes; }

void Assembler::define(std::string_view name, Operand value) {
    if (value.kind != Operand::Kind::immediate) fail("`{}` must stand for an integer or a pointer", name);
    assembler::add_constant(state_->constants, assembler::lower_case(name), value.address.displacement);
}

std::vector<uint8_t> Assembler::to_bytes(uint64_t address) const {
    assembler::Layout layout(state_->unprefixed(), address);
    return {layout.bytes().begin(), layout.bytes().end()};
}

size_t Assembler::code_size(uint64_t address) const {
    return assembler::Layout(state_->unprefixed(), address).body_size();
}

size_t Assembler::offset_of(std::string_view function, uint64_t address) const {
    return assembler::find_entry(state_->program, assembler::Layout(state_->unprefixed(), address), function);
}

detail::OwnedCode Assembler::install(Abi abi, size_t stack_argument_bytes, const FunctionOptions& options) const {
    return assembler::install(state_->unprefixed(), abi, stack_argument_bytes, options);
}

DynamicFunction Assembler::to_dynamic_function(Abi abi, ValueShape result, std::span<const ValueShape> parameters,
                                               const FunctionOptions& options) const {
    auto [code, adapter_size] = assembler::install(state_->unprefixed(), {abi, result, parameters}, options);
    return {std::move(code), adapter_size};
}

}  // namespace kiln::x86
