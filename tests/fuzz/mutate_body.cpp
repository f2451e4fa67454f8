// Random bytes would seldom decode, so most changes put one whole instruction in the place of others.

#include <algorithm>
#include <random>

#include "cil/decoder.hpp"
#include "fuzz/chosen_method.hpp"
#include "fuzz/exercise.hpp"

namespace kiln::fuzz {
namespace {

using cil::OperandKind;
using metadata::Table;
using Random = std::minstd_rand;

class CodeMutator {
public:
    CodeMutator(const metadata::Image& image, std::span<uint8_t> code, Random& random)
        : image_(image), code_(code), random_(random) {
        for (uint32_t offset = 0; offset < code.size(); offset = cil::decode(code, offset, false).next) {
            starts_.push_back(offset);
        }
        starts_.push_back(static_cast<uint32_t>(code.size()));
    }

    void mutate() {
        size_t index = any_index();
        switch (random_() % 6) {
        case 0: return overwrite(index, {});
        case 1: return overwrite(index, bytes_of(any_index()));
        case 2: return swap_with_next(index);
        case 3: return overwrite(index, encode(cil::decode(code_, starts_[index], false).op, starts_[index]));
        default: return overwrite(index, encode(any_op(), starts_[index]));
        }
    }

private:
    size_t any_index() { return random_() % (starts_.size() - 1); }
    std::vector<uint8_t> bytes_of(size_t index) const {
        return {code_.begin() + starts_[index], code_.begin() + starts_[index + 1]};
    }

    cil::Op any_op() {
        while (true) {
            auto op = static_cast<cil::Op>(random_() % cil::op_limit);
            if (cil::info(op).size != 0) return op;
        }
    }

    uint32_t any_token(std::initializer_list<Table> tables) {
        Table table = tables.begin()[random_() % tables.size()];
        return metadata::Token(table, 1 + random_() % std::max(image_.row_count(table), 1U)).value;
    }

    uint64_t any_operand(OperandKind kind, uint32_t next) {
        switch (kind) {
        case OperandKind::target8:
        case OperandKind::target32: return starts_[any_index()] - next;
        case OperandKind::targets: return 0;
        case OperandKind::type: return any_token({Table::type_def, Table::type_ref, Table::type_spec});
        case OperandKind::field: return any_token({Table::field, Table::member_ref});
        case OperandKind::method: return any_token({Table::method_def, Table::member_ref, Table::method_spec});
        case OperandKind::signature: return any_token({Table::stand_alone_sig});
        case OperandKind::token: return any_token({Table::type_def, Table::type_spec, Table::field, Table::member_ref});
        case OperandKind::string: return 0x70000001;
        default: return random_() % 4 == 0 ? ~uint64_t{0} << random_() % 64 : random_() % 8;
        }
    }

    std::vector<uint8_t> encode(cil::Op op, uint32_t offset) {
        const cil::OpInfo& info = cil::info(op);
        std::vector<uint8_t> bytes{static_cast<uint8_t>(op)};
        if (static_cast<unsigned>(op) > UINT8_MAX) bytes.insert(bytes.begin(), cil::two_byte_lead);
        for (uint64_t operand = any_operand(info.operand, offset + info.size); bytes.size() < info.size;
             operand >>= 8) {
            bytes.push_back(static_cast<uint8_t>(operand));
        }
        return bytes;
    }

    /// What is left of the last instruction that `bytes` reach becomes `nop`.
    void overwrite(size_t index, const std::vector<uint8_t>& bytes) {
        auto end = std::lower_bound(starts_.begin(), starts_.end(), starts_[index] + std::max<size_t>(bytes.size(), 1));
        if (end == starts_.end()) return;
        std::fill(std::copy(bytes.begin(), bytes.end(), code_.begin() + starts_[index]), code_.begin() + *end, 0);
    }

    void swap_with_next(size_t index) {
        if (index + 2 >= starts_.size()) return;
        auto at = [&](size_t i) { return code_.begin() + starts_[i]; };
        std::rotate(at(index), at(index + 1), at(index + 2));
    }

    const metadata::Image& image_;
    std::span<uint8_t> code_;
    Random& random_;
    std::vector<uint32_t> starts_;
};

void mutate_chosen(std::span<uint8_t> assembly, Random& random) {
    auto image = metadata::Image::from_bytes({assembly.begin(), assembly.end()}, "");
    metadata::MethodBody body = image->method_body(chosen_method(*image));
    auto writable = [&](metadata::Bytes part) {
        return assembly.subspan(part.data() - image->pe().file().data(), part.size());
    };
    if (!body.code.empty() && random() % 8 != 0) return CodeMutator(*image, writable(body.code), random).mutate();
    std::span<uint8_t> encoded = writable(body.encoded);
    size_t code_end = body.code.data() + body.code.size() - body.encoded.data();
    std::span<uint8_t> part = body.clauses.empty() ? encoded : encoded.subspan(code_end);
    uint8_t& byte = part[random() % part.size()];
    byte = static_cast<uint8_t>(random() % 2 == 0 ? random() : byte + random() % 17 - 8);
}

}  // namespace

void mutate_body(std::span<uint8_t> assembly, uint32_t seed) {
    if (assembly.size() < choice_size) return;
    Random random(seed);
    Outcomes mutation;
    if (random() % 8 != 0) mutation.attempt([&] { mutate_chosen(assembly, random); });
    if (mutation.accepted == 0) store_unaligned(assembly.last(choice_size).data(), static_cast<uint32_t>(random()));
}

}  // namespace kiln::fuzz
