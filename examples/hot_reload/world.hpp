#pragma once

#include <kiln/runtime.hpp>
#include <map>

/// Bouncing bodies, moved by C# behaviours that can be edited while it runs.
class World {
public:
    struct Vector {
        float x, y;
    };

    struct Body {
        void push(Vector change) { velocity = {velocity.x + change.x, velocity.y + change.y}; }

        Vector position, velocity;
    };

    static constexpr Vector corner{59, 17};

    /// Throws `kiln::CompileError` if the script has errors.
    explicit World(const std::string& path) : game_(compile(runtime_, path)) {
        for (int index = 0; index < 12; ++index) bodies_.push_back({{5.0F * float(index), float(index % 5)}, {9, 0}});
        adopt_behaviours();
    }

    /// The objects and their handles stay as they are. If the edit cannot be applied, the old code carries on.
    void reload() {
        try {
            game_.reload();
            adopt_behaviours();
        } catch (const kiln::Error& error) {
            status_ = std::string("kept the old code\n") + error.what();
        }
    }

    /// A behaviour that throws, hangs or runs out of memory is paused until the next reload.
    void step(float seconds) {
        for (Body& body : bodies_) {
            body.position.x += body.velocity.x * seconds;
            body.position.y += body.velocity.y * seconds;
        }
        for (auto& [name, behaviour] : behaviours_) {
            try {
                if (behaviour.is_running) behaviour.update(*this, seconds);
            } catch (const kiln::Error& error) {
                behaviour.is_running = false;
                status_ = "paused " + name + ": " + error.what();
            }
        }
    }

    const std::vector<Body>& bodies() const { return bodies_; }
    const std::string& status() const { return status_; }

    std::string state() const {
        std::string text;
        for (const auto& [name, behaviour] : behaviours_) {
            if (behaviour.object) text += behaviour.object.get<std::string>("State");
        }
        return text;
    }

private:
    using Update = void(World&, float);

    struct Behaviour {
        kiln::Object object;
        kiln::Function<Update> update;
        bool is_running = false;
    };

    /// Runs one object of each class that the script has now.
    void adopt_behaviours() {
        for (auto& [name, behaviour] : behaviours_) behaviour.is_running = false;
        for (const kiln::Type& type : game_.types_derived_from("Behaviour")) {
            Behaviour& behaviour = behaviours_[type.name()];
            if (!behaviour.object) behaviour.object = type.create();
            behaviour.update = behaviour.object.method<Update>("Update");
            behaviour.is_running = true;
        }
        status_ = "running";
    }

    /// Binds all that a script sees of the host, first.
    static kiln::Assembly compile(kiln::Runtime& runtime, const std::string& path) {
        runtime.bind_existing<Vector>("System.Numerics.Vector2");
        runtime.bind_struct<Body>("Engine.Body")
            .field("Position", &Body::position)
            .field("Velocity", &Body::velocity)
            .method("Push", &Body::push, {"change"});
        runtime.bind_class<World>("Engine.World")
            .static_field("Corner", &World::corner)
            .property("Bodies", [](World& world) { return std::span(world.bodies_); });
        return runtime.compile({.name = "Behaviours", .sources = {path}});
    }

    std::vector<Body> bodies_;
    kiln::Runtime runtime_{{.heap_limit = 64 << 20, .call_timeout = std::chrono::seconds(1)}};
    kiln::Assembly game_;
    std::map<std::string, Behaviour> behaviours_;
    std::string status_;
};
