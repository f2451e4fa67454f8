#include "hosting/snapshot.hpp"

#include "os/conventions.hpp"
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
        const std::string& copy = sources_.emplace_back(
            mirror_for(path) + conventions::native_path(path.substr(conventions::root_of(path).size())));
        files::make_directories(files::parent(copy));
        files::write(copy, bytes);
    }
    if (references.host_api.empty()) return;
    files::write(references_.emplace_back(folder() + "/HostApi.dll"),
                 {reinterpret_cast<const char*>(references.host_api.data()), references.host_api.size()});
}

const std::string& Snapshot::mirror_for(std::string_view path) {
    const std::string root(conventions::is_absolute(path) ? conventions::root_of(path) : "/");
    const std::string mirror = fmt::format("{}/sources{}", folder(), mirrors_.size());
    return mirrors_.try_emplace(root, conventions::native_folder(mirror)).first->second;
}

std::string Snapshot::path_map() const {
    std::string map;
    for (const auto& [root, mirror] : mirrors_) map += path_mapping(mirror, root) + ',';
    return map + path_mapping(folder(), ".");
}

std::string Snapshot::with_original_paths(std::string output) const {
    for (const auto& [root, mirror] : mirrors_) output = replace_all(std::move(output), mirror, root);
    return replace_all(std::move(output), "\r\n", "\n");
}

std::string path_mapping(const std::string& from, const std::string& to) {
    return path_map_part(conventions::native_path(from)) + '=' + path_map_part(to);
}

}  // namespace kiln::hosting
