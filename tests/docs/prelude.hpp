#pragma once

// What the C++ blocks of the docs may use without including it, and what write_program.py adds to them.

#include <dlfcn.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <kiln/assembler.hpp>
#include <kiln/bench.hpp>
#include <kiln/control.hpp>
#include <kiln/debugger.hpp>
#include <kiln/disassembler.hpp>
#include <kiln/ffi.hpp>
#include <kiln/inspect.hpp>
#include <kiln/runtime.hpp>
#include <kiln/unloading.hpp>

#include "ir/text.hpp"
#include "ir/verifier.hpp"

void expect_result(const auto& actual, const auto& shown) {
    if (actual == shown) return;
    std::cerr << std::boolalpha << "the result is " << actual << ", not " << shown << '\n';
    std::exit(1);
}

inline void verify_ir(std::string_view text) {
    kiln::Arena arena;
    kiln::ir::Function function(arena);
    kiln::ir::parse(text, function);
    kiln::ir::verify(function);
}
