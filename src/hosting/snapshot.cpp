#include "hosting/snapshot.hpp"

#include "support/error.hpp"

namespace kiln::hosting {
namespace {

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
    for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
        text.replace(at, from.size(), to);
    }
    return text;
}

std::string path_map_part(const std::string& path) { return replace_all(replace_all(path, ",", ",,"), "=", "=="); }

}  // namespace

Snapshot::Snapshot(const Sources& sources, const References& references, const std::string& parent)
    : folder_(parent), references_(references.libraries) {
    for (const auto& [path, bytes] : sources.files) {
        if (path.find('"') != std::string::npos || files::name(path).find('*') != std::string::npos)
            fail("the C# compiler cannot take the path {}, which has a quotation mark or an asterisk", path);
        const std::string& copy = sources_.emplace_back(mirror() + path.substr(path.starts_with('/') ? 1 : 0));
        files::make_directories(files::parent(copy));
        files::write(copy, bytes);
    }
    if (references.host_api.empty()) return;
    files::write(references_.emplace_back(folder() + "/HostApi.dll"),
                 {reinterpret_cast<const char*>(references.host_api.data()), references.host_api.size()});
}

std::string Snapshot::path_map() const { return path_mapping(mirror(), "/") + ',' + path_mapping(folder(), "."); }

std::string Snapshot::with_original_paths(std::string output) const {
    return replace_all(std::move(output), mirror(), "/");
}

std::string path_mapping(const std::string& from, const std::string& to) {
    return path_map_part(from) + '=' + path_map_part(to);
}

}  // namespace kiln::hosting
