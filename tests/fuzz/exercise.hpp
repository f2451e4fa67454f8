#pragma once

#include <cstdint>
#include <span>

/// Each drives one parser with arbitrary bytes. Refusing them is fine; any exception that escapes is a finding.
namespace kiln::fuzz {

void exercise_assembly(std::span<const uint8_t> input);
void exercise_pdb(std::span<const uint8_t> input);
void exercise_body(std::span<const uint8_t> input);
void exercise_x86_text(std::span<const uint8_t> input);
void exercise_elf(std::span<const uint8_t> input);

}  // namespace kiln::fuzz
