#pragma once

#include <unordered_map>

#include "metadata/pdb.hpp"

namespace kiln::metadata {

/// The source text behind a PDB, read when first asked for: the embedded copy, else the file at the recorded path.
class SourceFiles {
public:
    struct File {
        std::string path;
        std::vector<std::string> lines;  ///< Without line ends. None if the file cannot be read.

        /// Lines count from 1. Empty if there is no such line.
        std::string_view line(uint32_t number) const {
            return number - 1 < lines.size() ? lines[number - 1] : std::string_view();
        }
    };

    explicit SourceFiles(const Pdb& pdb) : pdb_(pdb) {}

    const File& file(Token document);

private:
    const Pdb& pdb_;
    std::unordered_map<uint32_t, File> files_;
};

}  // namespace kiln::metadata
