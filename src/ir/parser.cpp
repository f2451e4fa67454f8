#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <unordered_map>
#include <vector>

#include "ir/arm/instruction.hpp"
#include "ir/edit.hpp"
#include "ir/names.hpp"
#include "ir/text.hpp"
#include "ir/x86/instructions.hpp"
#include "support/error.hpp"

namespace kiln::ir {

namespace {

using Word = std::string_view;

/// Commas and square brackets only separate; other brackets are words, and a semicolon starts a comment.
std::vector<Word> words_of(std::string_view line) {
    std::vector<Word> words;
    line = line.substr(0, line.find(';'));
    for (size_t at = 0; (at = line.find_first_not_of(" \t\r,[]", at)) != Word::npos; at += words.back().size()) {
        size_t end = line.find_first_of(" \t\r,[](){}", at);
        words.push_back(line.substr(at, end == at ? 1 : end - at));
    }
    return words;
}

std::pair<Word, Word> split(Word word, char separator) {
    size_t at = word.find(separator);
    return {word.substr(0, at), at == Word::npos ? Word() : word.substr(at + 1)};
}

int index_in(std::span<const Word> names, Word word) {
    auto found = std::find(names.begin(), names.end(), word);
    return found == names.end() ? -1 : static_cast<int>(found - names.begin());
}

class Parser {
public:
    explicit Parser(Function& function) : function_(function), arena_(function.arena) {}

    void run(std::string_view text) {
        std::vector<std::vector<Word>> lines;
        while (!text.empty()) {
            auto [line, rest] = split(text, '\n');
            lines.push_back(words_of(line));
            text = rest;
        }
        for (auto step : {&Parser::declare, &Parser::parse_line}) {
            for (line_ = 1; line_ <= lines.size(); ++line_) {
                words_ = lines[line_ - 1];
                if (!words_.empty()) (this->*step)();
            }
        }
        for (const PhiInputs& phi : phis_) order_phi(phi);
        for (const Block& block : function_.blocks) describe_calls(block);
    }

private:
    struct PhiInputs {
        Value phi;
        size_t line;
        std::vector<BlockId> sources;
    };

    [[noreturn]] void reject(Word what, Word word) const { fail("IR line {}: {} '{}'", line_, what, word); }

    Word next() {
        if (words_.empty()) fail("IR line {}: the line ends too soon", line_);
        Word word = words_.front();
        words_ = words_.subspan(1);
        return word;
    }

    bool accept(Word word) {
        bool found = !words_.empty() && words_.front() == word;
        if (found) next();
        return found;
    }

    void expect(Word word) {
        if (!accept(word)) reject("expected", word);
    }

    template <class Enum>
    Enum named(std::span<const Word> names, Word word) const {
        int index = index_in(names, word);
        if (index < 0) reject("unknown name", word);
        return static_cast<Enum>(index);
    }

    template <class Number, class... Base>
    Number number(Word word, Base... base) const {
        Number result{};
        auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), result, base...);
        if (error != std::errc() || end != word.data() + word.size()) reject("bad number", word);
        return result;
    }

    int64_t integer(Word word) const {
        return word.starts_with("0x") ? static_cast<int64_t>(number<uint64_t>(word.substr(2), 16))
                                      : number<int64_t>(word);
    }

    template <class Row, size_t count>
    int64_t index_of_name(const Row (&table)[count], Word name) const {
        const Row* found = std::find_if(table, table + count, [&](const Row& row) { return row.name == name; });
        if (found == table + count) reject("unknown instruction", name);
        return found - table;
    }

    uint32_t find(const std::unordered_map<Word, uint32_t>& names, Word word) const {
        auto found = names.find(word);
        if (found == names.end()) reject("unknown name", word);
        return found->second;
    }

    void define(std::unordered_map<Word, uint32_t>& names, Word word, uint32_t meaning) const {
        if (!names.emplace(word, meaning).second) reject("second definition of", word);
    }

    /// Names may be used before their definitions.
    void declare() {
        Word first = next();
        if (first.ends_with(':')) {
            define(blocks_, split(first, ':').first, blocks_.empty() ? entry_block : function_.add_block());
        } else if (accept("=")) {
            define(values_, first, function_.add(parse_mnemonic(next())));
        } else if (first == "region") {
            auto region = static_cast<RegionId>(regions_.size());
            define(regions_, next(), region);
            function_.sites.push_back(arena_, {.region = region});
        }
    }

    void parse_line() {
        if (accept("function")) {
            function_.signature.parameters = parse_types();
            if (accept("->")) function_.signature.results = parse_types();
        } else if (accept("slot")) {
            Word name = next();
            const Layout* layout = parse_layout();
            define(values_, name, function_.add_slot(layout, accept("exposed")));
        } else if (accept("region")) {
            next();
            Region region{named<Region::Kind>(region_kind_names, next()), no_region, no_block, nullptr};
            if (accept("pad")) region.pad = find(blocks_, next());
            if (accept("in")) region.parent = static_cast<RegionId>(find(regions_, next()));
            function_.regions.push_back(arena_, region);
        } else if (words_.front().ends_with(':')) {
            block_ = find(blocks_, split(next(), ':').first);
        } else {
            parse_inst();
        }
        if (!words_.empty()) reject("unexpected", words_.front());
    }

    std::span<const Type> parse_types() {
        ArenaVector<Type> types;
        for (expect("("); !accept(")");) types.push_back(arena_, named<Type>(type_names, next()));
        return types.span();
    }

    const Layout* parse_layout() {
        if (!accept("{")) return layout_of(named<Access>(access_names, next()));
        Layout* layout = arena_.make<Layout>(number<uint32_t>(next()), 8U, false);
        if (accept("align")) layout->alignment = number<uint32_t>(next());
        layout->has_references = accept("references");
        ArenaVector<Leaf> leaves;
        while (!accept("}")) {
            auto [access, offset] = split(next(), '@');
            leaves.push_back(arena_, {number<uint32_t>(offset), named<Access>(access_names, access)});
            layout->has_references |= leaves.back().access == Access::ref;
        }
        layout->leaves = leaves.span();
        return layout;
    }

    Value parse_tagged_constant(Word tag, Word digits) {
        int symbol = index_in(symbol_names, tag);
        if (symbol >= 0) return function_.constant(Type::i64, integer(digits), static_cast<Symbol>(symbol));
        auto type = named<Type>(type_names, tag);
        if (!is_vector(type)) return function_.constant(type, integer(digits));
        uint8_t bytes[size_of(Access::v256)];
        if (digits.size() != 2 * size_of(access_of(type))) reject("wrong length of", digits);
        for (size_t i = 0; i < digits.size(); i += 2) bytes[i / 2] = number<uint8_t>(digits.substr(i, 2), 16);
        return function_.vector_constant(type, bytes);
    }

    Value parse_value(Word word) {
        if (word == "thread") return function_.thread();
        if (auto [tag, digits] = split(word, ':'); !digits.empty()) return parse_tagged_constant(tag, digits);
        if (word[0] != '-' && (word[0] < '0' || word[0] > '9')) return find(values_, word);
        Word body = word.substr(0, word.size() - 1);
        if (word.back() == 'L') return function_.constant(Type::i64, integer(body));
        if (word.starts_with("0x")) return function_.constant(Type::i32, integer(word));
        if (word.back() == 'f') return function_.constant(Type::f32, std::bit_cast<uint32_t>(number<float>(body)));
        if (word.back() == 'd') return function_.constant(Type::f64, std::bit_cast<int64_t>(number<double>(body)));
        return function_.constant(Type::i32, integer(word));
    }

    Inst parse_mnemonic(Word word) const {
        auto [name, suffixes] = split(word, '.');
        Inst inst{.op = static_cast<Op>(index_of_name(op_table, name)), .block = block_};
        while (!suffixes.empty()) {
            auto [suffix, rest] = split(suffixes, '.');
            if (int aux = index_in(aux_names(inst.op), suffix); aux >= 0)
                inst.aux = static_cast<uint8_t>(aux);
            else
                inst.type = named<Type>(type_names, suffix);
            suffixes = rest;
        }
        if (has_access(inst.op) && inst.op != Op::store) inst.type = type_of(inst.access());
        if (inst.op == Op::compare) inst.type = Type::i32;
        if (inst.op == Op::branch) inst.imm = certain / 2;
        return inst;
    }

    int64_t parse_vector_opcode(Word word) const {
        auto [name, detail] = split(word, '.');
        auto op = static_cast<VectorOp>(index_of_name(vector_op_table, name));
        if (op == VectorOp::x86) {
            return x86::opcode_of(static_cast<x86::Instruction>(index_of_name(x86::instruction_table, detail))).bits;
        }
        if (op == VectorOp::arm) {
            auto [encoding, tie] = split(detail, '.');
            return arm::Instruction{static_cast<uint32_t>(integer(encoding)), tie == "tied"}.imm();
        }
        Lane lane = info(op).lanes == lanes::untyped && detail.empty() ? Lane::i8 : named<Lane>(lane_names, detail);
        if (!has_lane(op, lane)) reject("no such lane for", word);
        return VectorOpcode(op, lane).bits;
    }

    bool parse_attribute(Inst& inst) {
        auto [key, text] = split(words_.front(), '=');
        if (key == "{" || index_in(access_names, key) >= 0) {
            inst.imm = reinterpret_cast<int64_t>(parse_layout());
            return true;
        }
        if (accept("+"))
            inst.imm = integer(words_.empty() ? "" : words_.front());
        else if (accept("in"))
            inst.site = 1 + find(regions_, words_.empty() ? "" : words_.front());
        else if (key == "imm")
            inst.imm = integer(text);
        else if (key == "op")
            inst.imm = parse_vector_opcode(text);
        else if (key == "aux")
            inst.aux = number<uint8_t>(text);
        else if (key == "likely")
            inst.imm = std::llround(number<double>(text) * certain);
        else if (key == "volatile")
            inst.is_volatile = true;
        else if (key == "no_barrier")
            inst.no_barrier = true;
        else if (key == "non_null")
            inst.non_null = true;
        else if (key == "profiled")
            inst.profiled = true;
        else if (key == "tail")
            inst.is_tail = true;
        else if (index_in(space_names, key) >= 0)
            inst.space = named<Space>(space_names, key);
        else
            return false;
        next();
        return true;
    }

    void parse_inst() {
        if (block_ == no_block) reject("no label before", words_.front());
        Value value = words_.size() > 1 && words_[1] == "=" ? find(values_, next()) : no_value;
        accept("=");
        Inst inst = parse_mnemonic(next());
        if (value == no_value) value = function_.add(inst);
        if (inst.op == Op::phi) phis_.push_back({value, line_});
        std::vector<Value> operands;
        while (!words_.empty()) {
            if (!values_.contains(words_.front()) && parse_attribute(inst)) continue;
            Word word = next();
            if (inst.op == Op::phi && word.ends_with(':'))
                phis_.back().sources.push_back(find(blocks_, split(word, ':').first));
            else if (has_any(inst.op, terminator) && blocks_.contains(word))
                function_.add_edge(block_, blocks_[word]);
            else
                operands.push_back(parse_value(word));
        }
        const OpInfo& op = info(inst.op);
        if (op.arity == variadic)
            function_.set_operands(inst, operands);
        else if (operands.size() == static_cast<size_t>(op.arity))
            std::copy(operands.begin(), operands.end(), inst.operands);
        else
            reject("wrong number of operands for", op.name);
        if ((inst.op == Op::copy || inst.op == Op::zero) && inst.imm == 0) reject("no layout for", op.name);
        function_[value] = inst;
        function_.blocks[block_].insts.push_back(arena_, value);
    }

    void order_phi(const PhiInputs& inputs) {
        Inst& phi = function_[inputs.phi];
        std::span<Value> written = function_.operands(phi);
        std::vector<Value> ordered;
        for (BlockId predecessor : function_.blocks[phi.block].predecessors) {
            size_t at = std::find(inputs.sources.begin(), inputs.sources.end(), predecessor) - inputs.sources.begin();
            if (at >= std::min(written.size(), inputs.sources.size()))
                fail("IR line {}: the phi misses a predecessor", inputs.line);
            ordered.push_back(written[at]);
        }
        function_.set_operands(phi, ordered);
    }

    /// A call's signature is what its arguments and results show.
    void describe_calls(const Block& block) {
        for (uint32_t i = 0; i < block.insts.size(); ++i) {
            Inst& call = function_[block.insts[i]];
            if (!is_call(call.op)) continue;
            ArenaVector<Type> parameters, results;
            std::span<Value> operands = function_.operands(call);
            for (size_t k = 1; k < operands.size(); ++k) parameters.push_back(arena_, function_[operands[k]].type);
            if (call.type != Type::none) results.push_back(arena_, call.type);
            for (uint32_t k = i + 1; k < block.insts.size() && function_[block.insts[k]].op == Op::result; ++k) {
                results.push_back(arena_, function_[block.insts[k]].type);
            }
            call.imm = reinterpret_cast<int64_t>(arena_.make<Signature>(parameters.span(), results.span()));
        }
    }

    Function& function_;
    Arena& arena_;
    std::span<const Word> words_;  // the rest of the line
    size_t line_ = 0;
    BlockId block_ = no_block;
    std::unordered_map<Word, uint32_t> values_;
    std::unordered_map<Word, uint32_t> blocks_;
    std::unordered_map<Word, uint32_t> regions_;
    std::vector<PhiInputs> phis_;
};

}  // namespace

void parse(std::string_view text, Function& function) { Parser(function).run(text); }

}  // namespace kiln::ir
