#pragma once

#include <Zydis/Mnemonic.h>

#include <cstdint>
#include <optional>
#include <string_view>

namespace kiln::x86 {
enum class Mnemonic : uint16_t;
}

namespace kiln::assembler {

/// What an instruction's name stands for. Assemblers have many more names than the processor has instructions.
struct Spelling {
    enum class Extra : uint8_t {
        none,
        predicate,  ///< The name includes the last operand: `cmpltps`.
        wait,       ///< `fwait` comes first: `fstsw`.
        far,
        far_64,
        wide,            ///< `movabs`, whose constant takes 8 bytes whatever its value.
        unsized_string,  ///< `movs`, whose operands say whether it is `movsb` or `movsq`.
    };

    uint16_t id = ZYDIS_MNEMONIC_INVALID;
    Extra extra = Extra::none;
    uint8_t predicate = 0;

    ZydisMnemonic mnemonic() const { return static_cast<ZydisMnemonic>(id); }
};

/// `name` is in lower case.
std::optional<Spelling> find_spelling(std::string_view name);

Spelling spelling_of(x86::Mnemonic mnemonic);

}  // namespace kiln::assembler
