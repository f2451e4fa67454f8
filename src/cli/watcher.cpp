#include "cli/watcher.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <thread>
#include <utility>

#include "os/file_stamp.hpp"
#include "os/files.hpp"
#include "os/whole_process.hpp"

namespace kiln::cli {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// The time and the size of each file. Unlike notifications, polling works on every system and every file system.
using Stamps = std::map<fs::path, FileStamp>;

std::string text_of(const fs::path& path) {
    const std::u8string text = path.u8string();
    return {text.begin(), text.end()};
}

bool is_source(const std::string& name) {
    const auto has = [&](const char* extension) { return files::has_extension(name, extension); };
    return has(".cs") || has(".fs") || has(".vb") || has(".csproj") || has(".fsproj") || has(".vbproj");
}

void add_stamp(Stamps& stamps, const fs::path& file) {
    if (const std::optional<FileStamp> stamp = stamp_of(text_of(file))) stamps[file] = *stamp;
}

Stamps stamps_of(const fs::path& root) {
    constexpr int deepest = 32;  // a link may lead back up
    Stamps stamps;
    add_stamp(stamps, root);
    std::error_code error;
    for (fs::recursive_directory_iterator at(
             root, fs::directory_options::follow_directory_symlink | fs::directory_options::skip_permission_denied,
             error);
         !error && at != fs::recursive_directory_iterator(); at.increment(error)) {
        const std::string name = text_of(at->path().filename());
        const bool is_skipped = name.starts_with('.') || (at.depth() == 0 && (name == "bin" || name == "obj"));
        if (is_skipped || at.depth() == deepest) at.disable_recursion_pending();
        if (!is_skipped && is_source(name)) add_stamp(stamps, at->path());
    }
    return stamps;
}

/// An editor may empty a file, or move it away, before it writes the new text.
bool is_being_saved(const Stamps& before, const Stamps& now) {
    return std::ranges::any_of(before, [&](const Stamps::value_type& old) {
        const auto found = now.find(old.first);
        return old.second.size != 0 && (found == now.end() || found->second.size == 0);
    });
}

/// Waits until the files differ from `before`, and have stopped changing.
Stamps next_save(const fs::path& root, const Stamps& before) {
    constexpr auto longest_save = 500ms;
    Stamps seen = before;
    for (Clock::time_point changed;;) {
        const Clock::time_point start = Clock::now();
        Stamps now = stamps_of(root);
        const Clock::duration cost = Clock::now() - start;
        if (now != seen) {
            seen = std::move(now);
            changed = start;
        } else if (seen != before && (!is_being_saved(before, seen) || start - changed > longest_save)) {
            return seen;
        }
        std::this_thread::sleep_for(std::max<Clock::duration>(15ms, seen == before ? 20 * cost : 0 * cost));
    }
}

void reload(const Assembly& assembly, bool is_first) {
    const Clock::time_point start = Clock::now();
    try {
        if (!assembly.reload() && is_first) return;
        fmt::print(stderr, "kiln: reloaded in {} ms\n", (Clock::now() - start) / 1ms);
    } catch (const ScriptError& error) {
        fmt::print(stderr, "kiln: reloaded, but then: {}\n", error.trace());
    } catch (const std::exception& error) {
        if (!is_process_exiting()) fmt::print(stderr, "kiln: not reloaded: {}\n", error.what());
    }
}

}  // namespace

void watch(const std::string& program, const Assembly& assembly) {
    const std::string real = files::real_path(program);
    const bool is_project = !files::is_directory(real) && real.ends_with("proj");
    const std::string watched = is_project ? files::parent(real) : real;
    std::thread([assembly, root = fs::path(std::u8string(watched.begin(), watched.end()))] {
        // The first reload starts the compiler before it is needed, and catches a save that came during the launch.
        Stamps stamps = stamps_of(root);
        for (bool is_first = true; !is_process_exiting(); is_first = false) {
            reload(assembly, is_first);
            stamps = next_save(root, stamps);
        }
    }).detach();
}

}  // namespace kiln::cli
