#pragma once

#include <map>

#include "hosting/source_cache.hpp"
#include "os/files.hpp"

namespace kiln::hosting {

/// A temporary copy of a compiler's inputs, so that a concurrent edit cannot be cached under the key of the earlier
/// text.
class Snapshot {
public:
    Snapshot(const Sources& sources, const References& references, const std::string& parent);

    const std::string& folder() const { return folder_.path(); }
    const std::vector<std::string>& sources() const { return sources_; }
    const std::vector<std::string>& references() const { return references_; }

    /// The compiler's `-pathmap` from the copies to the originals.
    std::string path_map() const;
    /// Replaces the paths of the copies in a compiler's output.
    std::string with_original_paths(std::string output) const;

private:
    /// The folder that stands for the root of this path, such as its drive.
    const std::string& mirror_for(std::string_view path);

    files::TemporaryDirectory folder_;
    std::map<std::string, std::string> mirrors_;  ///< By root.
    std::vector<std::string> sources_;
    std::vector<std::string> references_;
};

/// One entry of the compiler's `-pathmap`.
std::string path_mapping(const std::string& from, const std::string& to);

}  // namespace kiln::hosting
