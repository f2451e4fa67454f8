#pragma once

#include <algorithm>
#include <map>
#include <string>

#include "assembler/program.hpp"
#include "assembler/text/definitions.hpp"
#include "assembler/text/functions.hpp"

namespace kiln::assembler {

/// Keyed in lower case, as text may spell them in any.
using Constants = std::map<std::string, int64_t, std::less<>>;

/// The names of one text.
class Scope {
public:
    Scope(Program& program, Constants& constants, std::string_view text, const Dialect& dialect)
        : program_(program), constants_(constants), text_(text), dialect_(dialect), functions_(program) {}

    Program& program() const { return program_; }
    Constants& constants() const { return constants_; }
    const Dialect& dialect() const { return dialect_; }
    Functions& functions() { return functions_; }
    const Definitions& definitions();

    /// The label of that name, which may be defined later.
    x86::Label use_label(std::string_view name, uint32_t source);
    void define_label(std::string_view name, bool starts_procedure = false);
    /// Makes `name` stand for a label plus a number.
    void define_alias(std::string_view name, const x86::Address& place, uint32_t source);
    void define_constant(const Token& name, int64_t value);
    bool defines_label(std::string_view name);

    /// A stand-in for a constant that is defined further down. The text must then be read again.
    int64_t guess_constant();
    bool has_guessed() const { return has_guessed_; }

    /// The label of 8 bytes that hold a number or a label's address, as an entry of the global offset table does.
    x86::Label slot_for(const x86::Address& value);

    /// GNU's `1:`, and its uses `1b` and `1f`. Empty if `number` has no earlier definition.
    void define_numbered(const std::string& number);
    x86::Label previous_numbered(std::string_view number) const;

    /// `$`: the start of the statement.
    x86::Label here();

    /// Completes the program. Throws `SourceError` at the first use of a label that was never defined.
    void finish();

    template <class Predicate>
    bool all_labels(Predicate predicate) const {
        return std::all_of(labels_.begin(), labels_.end(),
                           [&](const auto& entry) { return predicate(entry.second.spelling); });
    }

private:
    struct Entry {
        x86::Label label;
        std::string_view spelling;
        uint32_t first_use = 0;
        bool is_used_elsewhere = false;
    };

    struct Alias {
        x86::Label label;
        x86::Address place;
        uint32_t source = 0;
    };

    std::string key_of(std::string_view name);
    Entry& entry_for(const std::string& key, std::string_view spelling, uint32_t source);
    void define_aliases();
    /// glibc jumps over `lock` when it has one thread, so its listings use `L0005` where only `L0004` is defined.
    void define_labels_past_locks();
    void check_all_defined() const;
    void end_open_sections();
    void add_slots();

    Program& program_;
    Constants& constants_;
    std::string_view text_;
    const Dialect& dialect_;
    std::optional<Definitions> definitions_;
    Functions functions_;
    std::string_view owner_;  // the label to which local ones belong
    bool has_guessed_ = false;
    std::vector<Alias> aliases_;
    std::vector<Alias> slots_;
    std::map<std::string, Entry, std::less<>> labels_;
    std::map<std::string, x86::Label, std::less<>> numbered_;
};

/// Throws `Error` if `key` is a register or already has another value.
void add_constant(Constants& constants, const std::string& key, int64_t value);

}  // namespace kiln::assembler
