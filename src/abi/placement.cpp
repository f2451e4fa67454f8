#include "abi/placement.hpp"

#include "abi/classify.hpp"
#include "support/error.hpp"

namespace kiln::abi {

namespace {

std::string describe(const Piece& piece, Abi abi) {
    constexpr const char* x64_names[] = {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", "r8", "r9"};
    auto [bank, index] = piece.location;
    if (bank == Bank::stack) return fmt::format("sp+{}", index);
    if (abi == Abi::sysv || abi == Abi::win64) {
        return bank == Bank::integer ? x64_names[index] : fmt::format("xmm{}", index);
    }
    if (bank == Bank::integer) return fmt::format("{}{}", is_arm32(abi) ? 'r' : 'x', index);
    return piece.size == 4 ? fmt::format("s{}", index) : fmt::format("d{}", is_arm32(abi) ? index / 2 : index);
}

}  // namespace

Placement place(const Signature& signature) {
    switch (signature.abi) {
    case Abi::sysv: return place_sysv(signature);
    case Abi::win64: return place_win64(signature);
    case Abi::aarch64: return place_aarch64(signature);
    case Abi::arm32_hard_float:
    case Abi::arm32_soft_float: return place_arm32(signature);
    }
    KILN_UNREACHABLE();
}

std::string describe(const ValuePlacement& value, Abi abi) {
    std::string text = value.indirect ? "&" : "";
    for (const Piece& piece : value.pieces) {
        if (&piece != value.pieces.data()) text += ' ';
        text += describe(piece, abi);
    }
    return text;
}

}  // namespace kiln::abi
