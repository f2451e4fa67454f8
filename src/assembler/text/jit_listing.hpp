#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::assembler {

/// Rewrites the lines of `kiln jit` to run without a runtime. Safepoint polls never branch, and constants and jump
/// tables are rebuilt from their comments. Any other instruction that needs the runtime stops the code with a message.
class JitListing {
public:
    /// `line` is `L0004: text`, and perhaps a comment.
    std::string convert(std::string_view line);

    /// The text that must follow the last line.
    std::string finish(std::vector<std::string>& notes) const;

private:
    std::string rewrite(std::string_view text, std::string_view comment);
    std::string stop(std::string_view text, std::string_view need);
    std::string add_data(std::string_view directive);

    std::string stops_;
    std::string data_;
    size_t labels_ = 0;
    std::string_view table_;  // whose address the last line took
    std::set<std::string_view> needs_;
    bool has_polls_ = false;
};

}  // namespace kiln::assembler
