#include "hosting/file_directives.hpp"

#include <algorithm>
#include <cctype>
#include <kiln/sdk.hpp>

#include "hosting/installation.hpp"
#include "support/error.hpp"
#include "support/unicode.hpp"

namespace kiln::hosting {
namespace {

constexpr std::string_view blanks = " \t\r\n\f\v";

struct Translation {
    std::string_view property;
    std::string_view name;
};

/// True or false, for an option of the compiler that ends with + or -.
constexpr Translation compiler_switches[] = {
    {"AllowUnsafeBlocks", "-unsafe"},
    {"CheckForOverflowUnderflow", "-checked"},
    {"Deterministic", "-deterministic"},
    {"Optimize", "-optimize"},
};

constexpr Translation compiler_values[] = {
    {"LangVersion", "-langversion:"},
    {"NoWarn", "-nowarn:"},
    {"Nullable", "-nullable:"},
    {"StartupObject", "-main:"},
};

constexpr Translation runtime_properties[] = {
    {"EventSourceSupport", "System.Diagnostics.Tracing.EventSource.IsSupported"},
    {"InvariantGlobalization", "System.Globalization.Invariant"},
    {"InvariantTimezone", "System.TimeZoneInfo.Invariant"},
    {"JsonSerializerIsReflectionEnabledByDefault", "System.Text.Json.JsonSerializer.IsReflectionEnabledByDefault"},
    {"MetricsSupport", "System.Diagnostics.Metrics.Meter.IsSupported"},
    {"PredefinedCulturesOnly", "System.Globalization.PredefinedCulturesOnly"},
    {"ThreadPoolMaxThreads", "System.Threading.ThreadPool.MaxThreads"},
    {"ThreadPoolMinThreads", "System.Threading.ThreadPool.MinThreads"},
    {"UseSystemResourceKeys", "System.Resources.UseSystemResourceKeys"},
};

/// These concern publishing, or tune CoreCLR.
constexpr std::string_view irrelevant_properties[] = {
    "ConcurrentGarbageCollection",
    "PackAsTool",
    "PublishAot",
    "PublishReadyToRun",
    "PublishSingleFile",
    "PublishTrimmed",
    "SelfContained",
    "TieredCompilation",
    "TieredPGO",
};

/// MSBuild ignores letter case.
bool is(std::string_view a, std::string_view b) {
    return std::ranges::equal(a, b,
                              [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

std::string_view trimmed(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

/// Removes `$(property)` from the list, and returns whether it was there.
bool remove_own_value(std::string& list, std::string_view property) {
    const std::string reference = fmt::format("$({})", property);
    const size_t at = list.find(reference);
    if (at != std::string::npos) list.erase(at, reference.size());
    list.erase(0, list.find_first_not_of(';'));
    return at != std::string::npos;
}

/// These return false for what kiln cannot honour.
bool apply_flag(FileSettings& settings, std::string_view name, bool is_on) {
    std::vector<std::string>& options = settings.compiler_options;
    for (const auto& [property, option] : compiler_switches) {
        if (!is(name, property)) continue;
        options.push_back(std::string(option) + (is_on ? '+' : '-'));
        return true;
    }
    if (is(name, "TreatWarningsAsErrors")) {
        if (is_on) options.insert(options.end(), {"-warnaserror+", "-warn:9999", "-nowarn:1701,1702"});
    } else if (is(name, "EnablePreviewFeatures")) {
        if (is_on) options.emplace_back("-langversion:preview");
    } else {
        return is(name, "ServerGarbageCollection") && !is_on;
    }
    return true;
}

bool apply_property(FileSettings& settings, std::string_view name, std::string value) {
    const bool is_added = (is(name, "DefineConstants") || is(name, "NoWarn")) && remove_own_value(value, name);
    if (value.empty() || value.find_first_of("$@%\"") != std::string::npos) return false;  // MSBuild would expand these
    for (const auto& [property, option] : compiler_values) {
        if (!is(name, property)) continue;
        settings.compiler_options.push_back(std::string(option) + value);
        return true;
    }
    for (const auto& [property, setting] : runtime_properties) {
        if (!is(name, property)) continue;
        settings.runtime_properties[std::string(setting)] = value;
        return true;
    }
    if (is(name, "DefineConstants")) {
        settings.defines_trace &= is_added;
        settings.compiler_options.push_back("-define:" + value);
        return true;
    }
    if (is(name, "ImplicitUsings")) {
        settings.has_implicit_usings = is(value, "enable") || is(value, "true");
        return true;
    }
    if (is(name, "OutputType")) {
        settings.is_library = is(value, "Library");
        return settings.is_library || is(value, "Exe");
    }
    if (is(name, "TargetFramework")) return is(value, target_framework);
    if (is(name, "Configuration")) return is(value, "Release");
    if (std::ranges::any_of(irrelevant_properties, [&](std::string_view other) { return is(name, other); }))
        return true;
    return (is(value, "true") || is(value, "false")) && apply_flag(settings, name, is(value, "true"));
}

constexpr std::string_view advice_to_build = "make a project of it, and give the .csproj";

/// False if it is malformed, or of an unknown kind.
bool apply_directive(FileSettings& settings, Directive& directive) {
    const std::string_view text = std::string_view(directive.text).substr(2);
    directive.kind = text.substr(0, text.find_first_of(blanks));
    const std::string_view kind = directive.kind, rest = trimmed(text.substr(kind.size()));
    const size_t separator = kind == "project" ? std::string_view::npos : rest.find(kind == "property" ? '=' : '@');
    directive.name = trimmed(rest.substr(0, separator));
    if (separator != std::string_view::npos) directive.value = trimmed(rest.substr(separator + 1));
    if (directive.name.empty()) return false;
    if (kind == "property") {
        if (separator == std::string_view::npos) return false;
        directive.is_honoured = apply_property(settings, directive.name, directive.value);
        directive.is_for_runtime = std::ranges::any_of(
            runtime_properties, [&](const Translation& known) { return is(known.property, directive.name); });
    } else if (kind == "sdk") {
        directive.is_honoured = is(rest, "Microsoft.NET.Sdk");
    } else if (kind == "project") {
        std::ranges::replace(directive.name, '\\', '/');
    }
    return kind == "property" || kind == "sdk" || kind == "project" || kind == "package";
}

}  // namespace

bool FileSettings::needs_project() const { return std::ranges::any_of(directives, &Directive::needs_project); }

bool FileSettings::refers_to_projects() const {
    return std::ranges::any_of(directives, [](const Directive& directive) { return directive.kind == "project"; });
}

void read_directives(FileSettings& settings, const std::string& path, std::string_view text) {
    if (const bool is_little_endian = text.starts_with("\xFF\xFE"); is_little_endian || text.starts_with("\xFE\xFF")) {
        std::u16string units;
        for (size_t at = 2; at + 1 < text.size(); at += 2)
            units += char16_t(uint8_t(text[at + is_little_endian]) << 8 | uint8_t(text[at + !is_little_endian]));
        return read_directives(settings, path, unicode::to_utf8(units));
    }
    // The compiler refuses a directive that comes after the first token.
    size_t at = text.starts_with("\xEF\xBB\xBF") ? 3 : 0;
    while ((at = text.find_first_not_of(blanks, at)) != std::string_view::npos) {
        const std::string_view line = text.substr(at, text.find_first_of("\r\n", at) - at);
        if (line.starts_with("/*")) {
            at = std::min(text.find("*/", at + 2), text.size()) + 2;
            continue;
        }
        if (!line.starts_with('#') && !line.starts_with("//")) break;
        if (line.starts_with("#:")) {
            Directive directive{.text = std::string(trimmed(line)),
                                .path = path,
                                .line = int(std::ranges::count(text.substr(0, at), '\n')) + 1};
            if (!apply_directive(settings, directive)) refuse(directive, advice_to_build);
            settings.directives.push_back(std::move(directive));
        }
        at += line.size();
    }
}

void refuse_unsupported(const FileSettings& settings) {
    for (const Directive& directive : settings.directives) {
        if (!directive.is_honoured) refuse(directive, advice_to_build);
    }
}

void refuse(const Directive& directive, std::string_view advice) {
    const std::string message = fmt::format("kiln does not support `{}`: {}", directive.text, advice);
    throw CompileError(
        fmt::format("{}({}): {}", directive.path, directive.line, message),
        {{Diagnostic::Severity::error, "KILN1", message, directive.path, directive.line, 1, directive.line, 1}});
}

}  // namespace kiln::hosting
