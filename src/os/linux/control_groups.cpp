#include "os/linux/control_groups.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <vector>

#include "os/files.hpp"
#include "support/error.hpp"

namespace kiln {
namespace {

using Words = std::vector<std::string_view>;

constexpr uint64_t unlimited = ControlGroups::unlimited;

std::string content_of(const std::string& path) try {
    return files::is_file(path) ? files::read(path) : "";
} catch (const Error&) {
    return "";
}

Words split(std::string_view text, char separator) {
    Words words;
    for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
        end = std::min(text.find(separator, start), text.size());
        words.push_back(text.substr(start, end - start));
    }
    return words;
}

bool lists(std::string_view names, std::string_view name) { return std::ranges::count(split(names, ','), name) != 0; }

/// "max" and "-1" are no number.
std::optional<uint64_t> number_in(std::string_view text) {
    uint64_t number = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) return std::nullopt;
    return number;
}

std::optional<uint64_t> memory_statistic(const std::string& folder, std::string_view name) {
    const std::string content = content_of(folder + "/memory.stat");
    for (const std::string_view line : split(content, '\n')) {
        if (const Words words = split(line, ' '); words.size() == 2 && words[0] == name) return number_in(words[1]);
    }
    return std::nullopt;
}

/// mountinfo writes a space as \040.
std::string unescaped(std::string_view path) {
    std::string plain;
    for (size_t i = 0; i < path.size(); ++i) {
        unsigned code = static_cast<unsigned char>(path[i]);
        if (code == '\\' && i + 3 < path.size()) {
            std::from_chars(path.data() + i + 1, path.data() + i + 4, code, 8);
            i += 3;
        }
        plain += static_cast<char>(code);
    }
    return plain;
}

/// From lines of the form "ID:CONTROLLERS:PATH". Version 2 has one, without controllers.
std::optional<std::string_view> path_of_group(std::string_view memberships, std::string_view controller) {
    for (const std::string_view line : split(memberships, '\n')) {
        const Words fields = split(line, ':');
        if (fields.size() < 3 || !(controller.empty() ? fields[1].empty() : lists(fields[1], controller))) continue;
        return line.substr(fields[0].size() + fields[1].size() + 2);
    }
    return std::nullopt;
}

uint64_t whole_processors(std::string_view quota_text, std::string_view period_text) {
    const uint64_t quota = number_in(quota_text).value_or(0), period = number_in(period_text).value_or(0);
    return quota == 0 || period == 0 ? unlimited : (quota - 1) / period + 1;
}

uint64_t processors_in_version_1(const std::string& folder) {
    return whole_processors(content_of(folder + "/cpu.cfs_quota_us"), content_of(folder + "/cpu.cfs_period_us"));
}

uint64_t processors_in_version_2(const std::string& folder) {
    const std::string content = content_of(folder + "/cpu.max");
    const Words words = split(content, ' ');
    return words.size() == 2 ? whole_processors(words[0], words[1]) : unlimited;
}

uint64_t memory_in_version_1(const std::string& folder) {
    return number_in(content_of(folder + "/memory.limit_in_bytes")).value_or(unlimited);
}

uint64_t memory_in_version_2(const std::string& folder) {
    return number_in(content_of(folder + "/memory.max")).value_or(unlimited);
}

}  // namespace

ControlGroups::ControlGroups(const std::string& root) {
    const std::string memberships = content_of(root + "/proc/self/cgroup");
    const std::string mounts = content_of(root + "/proc/self/mountinfo");
    const auto find = [&](std::string_view controller) {
        std::optional<std::string_view> path = path_of_group(memberships, controller);
        Group group{.is_version_2 = !path};
        if (group.is_version_2) path = path_of_group(memberships, "");
        if (!path) return group;
        for (const std::string_view line : split(mounts, '\n')) {
            // ID PARENT DEVICE TOP-GROUP MOUNT-POINT OPTIONS... - TYPE SOURCE CONTROLLERS
            const size_t dash = line.find(group.is_version_2 ? " - cgroup2 " : " - cgroup ");
            if (dash == std::string_view::npos) continue;
            const Words fields = split(line, ' ');
            if (fields.size() < 9 || (!group.is_version_2 && !lists(fields.back(), controller))) continue;
            const std::string top = fields[3] == "/" ? "" : unescaped(fields[3]);
            if (*path != top && !path->starts_with(top + '/')) continue;
            group.mount = root + unescaped(fields[4]);
            group.folder = group.mount + std::string(*path == "/" ? "" : path->substr(top.size()));
        }
        return group;
    };
    processor_ = find("cpu");
    memory_ = find("memory");
}

uint64_t ControlGroups::Group::least_up_to_mount(uint64_t (*limit_in)(const std::string&)) const {
    if (folder.empty()) return unlimited;
    uint64_t least = limit_in(mount);
    for (std::string at = folder; at.size() > mount.size(); at = files::parent(at))
        least = std::min(least, limit_in(at));
    return least;
}

uint64_t ControlGroups::processor_limit() const {
    return processor_.least_up_to_mount(processor_.is_version_2 ? processors_in_version_2 : processors_in_version_1);
}

uint64_t ControlGroups::memory_limit() const {
    if (memory_.is_version_2 || memory_.folder.empty()) return memory_.least_up_to_mount(memory_in_version_2);
    // This figure also covers the ancestors that are out of sight.
    const std::optional<uint64_t> inherited = memory_statistic(memory_.folder, "hierarchical_memory_limit");
    return inherited ? *inherited : memory_.least_up_to_mount(memory_in_version_1);
}

uint64_t ControlGroups::memory_in_use() const {
    if (memory_.folder.empty()) return 0;
    const char* usage = memory_.is_version_2 ? "/memory.current" : "/memory.usage_in_bytes";
    const char* cache = memory_.is_version_2 ? "inactive_file" : "total_inactive_file";
    const uint64_t used = number_in(content_of(memory_.folder + usage)).value_or(0);
    return used - std::min(used, memory_statistic(memory_.folder, cache).value_or(0));
}

}  // namespace kiln
