#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "support/error.hpp"

/// Each `exercise_` drives one parser with arbitrary bytes. Refusing them is fine; any exception that escapes is a
/// finding.
namespace kiln::fuzz {

struct Outcomes {
    template <class Action>
    void attempt(const Action& action) {
        try {
            action();
            ++accepted;
        } catch (const InternalError&) {
            throw;
        } catch (const Error&) {
            ++refused;
        }
    }

    size_t accepted = 0;
    size_t refused = 0;
};

/// `exercise_listing` and `exercise_types`.
void exercise_assembly(std::span<const uint8_t> input);
void exercise_listing(std::span<const uint8_t> input);
/// Loads an assembly's types and members, and imports its methods.
Outcomes exercise_types(std::span<const uint8_t> input);
/// Imports one method of an assembly in every way, and verifies the IR. The file's last four bytes choose the method.
Outcomes exercise_import(std::span<const uint8_t> input);
void exercise_pdb(std::span<const uint8_t> input);
void exercise_body(std::span<const uint8_t> input);
void exercise_signature(std::span<const uint8_t> input);
void exercise_x86_text(std::span<const uint8_t> input);
void exercise_elf(std::span<const uint8_t> input);

/// For `exercise_import`: changes the chosen method's body in place, or chooses another method.
void mutate_body(std::span<uint8_t> assembly, uint32_t seed);

}  // namespace kiln::fuzz
