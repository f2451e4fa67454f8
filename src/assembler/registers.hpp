#pragma once

#include <Zydis/Register.h>

#include <kiln/x86/operands.hpp>
#include <string_view>

namespace kiln::assembler {

/// Throws `Error` if there is no such register.
ZydisRegister to_zydis(x86::Register reg);

/// `name` is in lower case. Empty if it names no register.
x86::Register find_register(std::string_view name);

unsigned size_of(x86::Register reg);

/// `r64`, `xmm`: as the manuals list an instruction's forms.
std::string_view class_name(x86::Register reg);

constexpr bool is_general(x86::Register reg) {
    return reg.kind >= x86::RegisterKind::gp8 && reg.kind <= x86::RegisterKind::gp64;
}

constexpr bool is_vector(x86::Register reg) {
    return reg.kind >= x86::RegisterKind::xmm && reg.kind <= x86::RegisterKind::zmm;
}

}  // namespace kiln::assembler
