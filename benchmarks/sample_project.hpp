#pragma once

#include <fmt/core.h>

#include <string>

#include "os/files.hpp"

/// Fifty lines, with the usual mix of properties, generics, patterns, queries, iterators and async code.
inline std::string behaviour(int number, int version) {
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
        return Heavy(100) + Version();
    }}
    public int Version() => {1};
}}

)",
                       number, version);
}

/// 2,000 lines of C# in a temporary folder.
class SampleProject {
public:
    static constexpr int file_count = 20;
    static constexpr int behaviours_per_file = 2;

    SampleProject() {
        kiln::files::write(folder() + "/Shared.cs",
                           "public record Item(string Name, int Weight);\n"
                           "public interface IBehaviour { int Update(float time); int Version(); }\n");
        for (int file = 0; file < file_count; ++file) save(file, 0);
    }

    const std::string& folder() const { return folder_.path(); }

    void save(int file, int version, std::string text = "") const {
        for (int index = 0; index < behaviours_per_file; ++index)
            text += behaviour(file * behaviours_per_file + index, version);
        kiln::files::write(fmt::format("{}/File{}.cs", folder(), file), text);
    }

private:
    kiln::files::TemporaryDirectory folder_;
};
