// A simulation whose C# behaviours reload when they are saved; hot_reload/world.hpp has all that concerns kiln.
//
//     hot_reload examples/hot_reload.cs   shows it in the terminal, and watches the file
//     hot_reload                          makes a few edits and mistakes in a copy of that file, and reports what
//     happens

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <thread>

#include "hot_reload/world.hpp"

namespace {

constexpr float step_seconds = 1.0F / 30;

std::string read(const std::string& path) {
    std::ifstream file(path);
    return {std::istreambuf_iterator<char>(file), {}};
}

void draw(const World& world) {
    constexpr float width = World::corner.x + 1, height = World::corner.y + 1;
    std::vector<std::string> rows(static_cast<size_t>(height), std::string(static_cast<size_t>(width), ' '));
    for (const World::Body& body : world.bodies()) {
        const auto [x, y] = body.position;
        if (x >= 0 && x < width && y >= 0 && y < height) rows[size_t(y)][size_t(x)] = 'o';
    }
    std::cout << "\x1b[H\x1b[J";
    for (const std::string& row : rows) std::cout << '|' << row << "|\n";
    std::cout << world.state() << '\n' << world.status() << std::endl;
}

[[noreturn]] void watch(const std::string& path) {
    std::string loaded = read(path);
    for (World world(path);;) {
        if (std::string text = read(path); text != loaded) {
            loaded = std::move(text);
            world.reload();
        }
        world.step(step_seconds);
        draw(world);
        std::this_thread::sleep_for(std::chrono::duration<float>(step_seconds));
    }
}

void tour() {
    const std::string original = read("examples/hot_reload.cs");
    const std::string copy = std::filesystem::temp_directory_path() / ("behaviours" + std::to_string(getpid()) + ".cs");
    std::ofstream(copy) << original;
    World world(copy);
    for (const auto& [title, statement] : {std::pair{"as written", ""},
                                           {"a typo", "world.Bodeis.Clear();"},
                                           {"an exception", "world.Bodies[99] = default;"},
                                           {"an endless loop", "while (seconds > 0) { }"},
                                           {"a new field", "Steps++;"}}) {
        std::string text = std::string(original).insert(original.find("foreach"), statement);
        if (text.find("Steps") != std::string::npos) text.insert(text.find("const float"), "public int Steps;");
        std::ofstream(copy) << text;
        world.reload();
        for (int step = 0; step < 60; ++step) world.step(step_seconds);
        std::cout << title << ": " << world.state() << "- " << world.status().substr(0, world.status().find('\n'))
                  << '\n';
    }
    std::filesystem::remove(copy);
}

}  // namespace

int main(int count, char** arguments) {
    if (count > 1) watch(arguments[1]);
    tour();
}
