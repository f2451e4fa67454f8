#include "metadata/source_files.hpp"

namespace kiln::metadata {
namespace {

std::vector<std::string> split_lines(Bytes bytes) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    std::vector<std::string> lines;
    while (!text.empty()) {
        text.remove_prefix(lines.emplace_back(text.substr(0, text.find_first_of("\r\n"))).size());
        if (text.starts_with('\r')) text.remove_prefix(1);
        if (text.starts_with('\n')) text.remove_prefix(1);
    }
    return lines;
}

std::vector<std::string> read_lines(const std::string& path) {
    try {
        return split_lines(MappedFile(path).bytes());
    } catch (const Error&) {
        return {};  // as is usual for an assembly that was built elsewhere
    }
}

}  // namespace

const SourceFiles::File& SourceFiles::file(Token document) {
    if (auto known = files_.find(document.value); known != files_.end()) return known->second;
    File file{pdb_.document_path(document)};
    auto embedded = pdb_.embedded_source(document);
    file.lines = embedded ? split_lines(*embedded) : read_lines(file.path);
    return files_[document.value] = std::move(file);
}

}  // namespace kiln::metadata
