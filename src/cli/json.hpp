#pragma once

#include <cstdint>
#include <kiln/bench.hpp>
#include <kiln/disassembler.hpp>
#include <kiln/inspect.hpp>
#include <span>
#include <string_view>

/// What the commands print with `--json`: each function prints one document. They share a file because the JSON
/// library is slow to compile.
namespace kiln::cli::json {

// asm
void print_assembled(std::span<const uint8_t> bytes, const x86::Code& code);
/// `integer` is in decimal.
void print_result(std::string_view integer);

// disasm
void print_instructions(std::span<const x86::Code> parts, const x86::ListingOptions& options);
void print_targets(std::span<const x86::Target> targets);

// bench
void print_measurement(const bench::Row& row);
void print_measurements(std::span<const bench::Row> rows);

// il
void print_cil(const inspect::Listing& listing);
void print_methods(std::span<const inspect::Method> methods);

}  // namespace kiln::cli::json
