// CIL to IR; see text_cases.hpp and cil_text.hpp. A case is imported for the interpreter, or with the option `jit` for
// the compiler, which inlines. CIL that the importer refuses gives its message.

#include "ir/text.hpp"

#include <fmt/core.h>

#include <kiln/sdk.hpp>
#include <map>
#include <regex>

#include "corelib/library.hpp"
#include "importer/cil_text.hpp"
#include "ir/verifier.hpp"
#include "text_cases.hpp"
#include "types/source_names.hpp"
#include "vm/threads/threads.hpp"
#include "vm/tiering/import_environment.hpp"
#include "vm/tiering/services.hpp"

namespace kiln::importer {
namespace {

/// Replaces the addresses in a listing with names, or else with `...`.
class NamingEnvironment final : public vm::ImportEnvironment {
public:
    using ImportEnvironment::ImportEnvironment;

    const void* helper(Helper which) override {
        const void* address = ImportEnvironment::helper(which);
        helpers_[reinterpret_cast<uintptr_t>(address)] = vm::helper_function(which).name;
        return address;
    }

    std::string with_names(std::string listing) const {
        static const std::regex address(R"((type|method|object|static_data|function):0x(\w+)|(imm=| \+ )\d{10,})");
        std::string named;
        for (std::smatch match; std::regex_search(listing, match, address); listing = match.suffix()) {
            named += match.prefix();
            named += match[3].matched ? match.str(3) + "..."
                                      : match.str(1) + ':' + name_of(match[1], std::stoull(match[2], nullptr, 16));
        }
        return named + listing;
    }

private:
    std::string name_of(const std::string& symbol, uintptr_t address) const {
        if (symbol == "type") return types::source_name(reinterpret_cast<types::Type*>(address));
        if (symbol == "method") return types::source_name(reinterpret_cast<types::Method*>(address));
        return helpers_.contains(address) ? helpers_.at(address) : "...";
    }

    std::map<uintptr_t, std::string> helpers_;
};

/// Offsets that change whenever a C++ class does.
std::string with_named_offsets(std::string listing) {
    const std::pair<std::string, const char*> offsets[] = {
        {fmt::format("thread \\+ {}\\]", offsetof(ir::ThreadState, caught)), "thread + caught]"},
        {fmt::format("thread \\+ {}\\]", offsetof(ir::ThreadState, caught_by)), "thread + caught_by]"},
        {R"(\+ \d{3}\] invariant)", "+ virtual_slot] invariant"},
    };
    for (const auto& [pattern, name] : offsets) listing = std::regex_replace(listing, std::regex(pattern), name);
    return listing;
}

std::string imported(const std::string& input, const std::string& options) {
    EXPECT_TRUE(options.empty() || options == "jit");
    // A runtime for each case, so that none sees the classes that another has initialised.
    vm::Runtime runtime({.framework_directory = find_framework()}, corelib::library);
    vm::Entered entered(runtime);
    Arena arena;
    NamingEnvironment environment(entered.thread(), arena);
    try {
        ir::Function& function =
            environment.import({.method = method_from_text(runtime, input), .optimize = options == "jit"});
        ir::verify(function);
        return with_named_offsets(environment.with_names(ir::print(function, ir::Numbering::compact)));
    } catch (const cil::InvalidProgram& refusal) {
        return std::string(refusal.what()) + '\n';
    }
}

TEST(Importer, GivesTheExpectedText) { text_cases::check("tests/importer/cases", imported); }

}  // namespace
}  // namespace kiln::importer
