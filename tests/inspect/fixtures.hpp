#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <kiln/inspect.hpp>
#include <kiln/sdk.hpp>

#include "os/files.hpp"

namespace kiln::inspect {

using Blob = std::vector<uint8_t>;

inline const std::string& sample_path() {
    static const std::string path = assembly_for("tests/inspect/sample.cs");
    return path;
}

inline std::string pdb_path(const std::string& assembly) { return assembly.substr(0, assembly.size() - 3) + "pdb"; }

inline Blob read_bytes(const std::string& path) {
    std::string content = files::read(path);
    return {content.begin(), content.end()};
}

/// The sample, with one byte of a method's stored body replaced.
inline Blob damaged_bytes(const char* method, size_t offset, uint8_t value) {
    Assembly intact = Assembly::open(sample_path());
    std::span<const uint8_t> body = intact.methods(method)[0].stored_body();
    Blob bytes = read_bytes(sample_path());
    std::search(bytes.begin(), bytes.end(), body.begin(), body.end())[static_cast<ptrdiff_t>(offset)] = value;
    return bytes;
}

/// Every managed assembly of the shared framework.
inline std::vector<std::string> framework_assemblies() {
    std::string folder = find_framework() + '/';
    std::vector<std::string> paths;
    for (const std::string& name : files::list(folder)) {
        if (name.ends_with(".dll")) paths.push_back(folder + name);
    }
    return paths;
}

inline testing::AssertionResult contains(std::string_view text, std::string_view part) {
    if (text.find(part) != text.npos) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "no\n" << part << "\nin\n" << text.substr(0, 20'000);
}

/// The message of the `Error` that `action` throws.
template <class Action>
std::string error_of(Action action) {
    try {
        action();
        return "no error";
    } catch (const Error& error) {
        return error.what();
    }
}

inline std::string whole_text(const Assembly& assembly, TextOptions options = {}) {
    std::string text;
    assembly.write_text([&](std::string_view piece) { text += piece; }, options);
    return text;
}

}  // namespace kiln::inspect
