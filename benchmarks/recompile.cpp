// The time from saving one file of a 2,000-line project to its new code having run, in a new runtime each time.
// Usage: recompile [MILLISECONDS BETWEEN SAVES]

#include <fmt/core.h>

#include <algorithm>
#include <kiln/runtime.hpp>
#include <thread>

#include "os/files.hpp"

namespace {

using Clock = std::chrono::steady_clock;

constexpr int file_count = 20;
constexpr int behaviours_per_file = 2;

/// Fifty lines, with the usual mix of properties, generics, patterns, queries, iterators and async code.
std::string behaviour(int number, int version) {
    return fmt::format(R"(public sealed class Behaviour{0} : IBehaviour
{{
    readonly List<Item> items = new();
    readonly Dictionary<string, int> counts = new();
    public string Name {{ get; set; }} = "behaviour {0}";
    public float Speed {{ get; private set; }} = {0};
    public event Action<Item>? Added;

    public void Add(string name, int weight)
    {{
        var item = new Item(name, weight);
        items.Add(item);
        counts[name] = counts.TryGetValue(name, out int count) ? count + 1 : 1;
        Added?.Invoke(item);
    }}

    public int Heavy(int least) => items.Where(item => item.Weight >= least).Sum(item => item.Weight);

    static string Describe(Item item) => item switch
    {{
        {{ Weight: 0 }} => "nothing",
        {{ Weight: < 10 }} => $"a light {{item.Name}}",
        _ => $"{{item.Name}} of {{item.Weight}} kg",
    }};

    public IEnumerable<string> Describe()
    {{
        foreach (Item item in items)
            yield return Describe(item);
    }}

    public async Task<int> Later()
    {{
        await Task.Yield();
        return items.Count;
    }}

    public int Update(float time)
    {{
        for (int step = 0; step < 4; step++)
        {{
            Speed = MathF.Min(Speed + time * step, 100);
            if (Speed > 50 && items.Count > 0) items.RemoveAt(0);
            else Add(Name, step);
        }}
        return Heavy(100) + {1};
    }}

}}

)",
                       number, version);
}

void save(const std::string& folder, int file, int version) {
    std::string text;
    for (int index = 0; index < behaviours_per_file; ++index)
        text += behaviour(file * behaviours_per_file + index, version);
    kiln::files::write(fmt::format("{}/File{}.cs", folder, file), text);
}

/// In milliseconds.
double save_and_run(const std::string& folder, int version) {
    const auto start = Clock::now();
    const int file = version % file_count;
    save(folder, file, version);
    kiln::Runtime runtime;
    const kiln::Assembly game = runtime.compile({.name = "Game", .sources = {folder}});
    const kiln::Object changed = game.create(fmt::format("Behaviour{}", file * behaviours_per_file));
    if (changed.method<int(float)>("Update")(0.1F) != version) throw kiln::Error("the old code ran");
    return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

}  // namespace

int main(int count, char** words) {
    constexpr int saves = 20;
    const std::chrono::milliseconds pause(count > 1 ? std::atoi(words[1]) : 0);
    const kiln::files::TemporaryDirectory folder;
    kiln::files::write(folder.path() + "/Shared.cs",
                       "public record Item(string Name, int Weight);\n"
                       "public interface IBehaviour { int Update(float time); }\n");
    for (int file = 0; file < file_count; ++file) save(folder.path(), file, 0);

    std::vector<double> times;
    for (int version = 1; version <= saves; ++version) {
        times.push_back(save_and_run(folder.path(), version));
        std::this_thread::sleep_for(pause);
    }
    fmt::print("| Save | Until its code has run (ms) |\n|---|--:|\n");
    for (const auto& [first, last] : {std::pair{1, 1}, {2, 2}, {3, 3}, {4, 6}, {7, 11}, {12, saves}}) {
        std::sort(times.begin() + first - 1, times.begin() + last);
        fmt::print("| {} | {:.0f} |\n",
                   first == last ? std::to_string(first) : fmt::format("{} to {}, median", first, last),
                   times[(first + last) / 2 - 1]);
    }
}
