#pragma once

#include <algorithm>
#include <map>
#include <string>

#include "assembler/program.hpp"
#include "assembler/text/lexer.hpp"

namespace kiln::assembler {

/// Keyed in lower case, like every name in assembly text.
using Constants = std::map<std::string, int64_t, std::less<>>;

/// The names of one text.
class Scope {
public:
    Scope(Program& program, Constants& constants) : program_(program), constants_(constants) {}

    Program& program() const { return program_; }
    Constants& constants() const { return constants_; }

    /// The label of that name, which may be defined later.
    x86::Label use_label(const std::string& key, std::string_view spelling, uint32_t source);
    void define_label(const std::string& key, std::string_view spelling);
    void define_constant(const std::string& key, std::string_view spelling, int64_t value);
    bool defines_label(std::string_view key) const;

    /// GNU's `1:`, and its uses `1b` and `1f`. Empty if `number` has no earlier definition.
    void define_numbered(const std::string& number);
    x86::Label previous_numbered(std::string_view number) const;

    /// `$`: the start of the statement.
    x86::Label here();

    /// glibc jumps over `lock` when it has one thread, so its listings use `L0005` where only `L0004` is defined.
    void define_labels_past_locks();

    /// Throws `SourceError` at the first use of a label that was never defined.
    void check_all_defined() const;

    template <class Predicate>
    bool all_labels(Predicate predicate) const {
        return std::all_of(labels_.begin(), labels_.end(), [&](const auto& entry) { return predicate(entry.first); });
    }

private:
    struct Entry {
        x86::Label label;
        std::string_view spelling;
        uint32_t first_use = 0;
    };

    Program& program_;
    Constants& constants_;
    std::map<std::string, Entry, std::less<>> labels_;
    std::map<std::string, x86::Label, std::less<>> numbered_;
};

/// Throws `Error` if `key` is a register or already has another value.
void add_constant(Constants& constants, const std::string& key, int64_t value);

}  // namespace kiln::assembler
