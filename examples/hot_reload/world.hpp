#pragma once

#include <kiln/runtime.hpp>
#include <map>
#include <optional>

/// Bouncing bodies, moved by C# behaviours that can be replaced while it runs.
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

    World() {
        for (int index = 0; index < 12; ++index) bodies_.push_back({{5.0F * float(index), float(index % 5)}, {9, 0}});
    }

    /// Each version of the script gets a runtime of its own. If it does not load, the old one carries on.
    void reload(const std::string& path) {
        try {
            Script next{kiln::Runtime({.heap_limit = 64 << 20, .call_timeout = std::chrono::seconds(1)})};
            bind(next.runtime);
            const kiln::Assembly game = next.runtime.compile({.name = "Behaviours", .sources = {path}});
            for (const kiln::Type& type : game.types_derived_from("Behaviour")) {
                const kiln::Object object = type.create();
                object.set("State", states_[type.name()]);
                next.behaviours.push_back({type.name(), object, object.method<Update>("Update")});
            }
            script_ = std::move(next);
            status_ = "running";
        } catch (const kiln::CompileError& error) {
            status_ = std::string("kept the old script\n") + error.what();
        } catch (const kiln::Error& error) {
            status_ = std::string("kept the old script: ") + error.what();
        }
    }

    /// A behaviour that throws, hangs or runs out of memory is paused until the next reload.
    void step(float seconds) {
        for (Body& body : bodies_) {
            body.position.x += body.velocity.x * seconds;
            body.position.y += body.velocity.y * seconds;
        }
        if (!script_) return;
        std::erase_if(script_->behaviours, [&](const Behaviour& behaviour) {
            try {
                behaviour.update(*this, seconds);
                states_[behaviour.name] = behaviour.object.get<State>("State");
                return false;
            } catch (const kiln::Error& error) {
                status_ = "paused " + behaviour.name + ": " + error.what();
                return true;
            }
        });
        if (script_->runtime.damaged()) script_.reset();
    }

    const std::vector<Body>& bodies() const { return bodies_; }
    const std::string& status() const { return status_; }

    std::string state() const {
        std::string text;
        for (const auto& [name, state] : states_) {
            for (const std::string& field : state) text += name + '.' + field + ' ';
        }
        return text;
    }

private:
    using Update = void(World&, float);
    using State = std::vector<std::string>;

    struct Behaviour {
        std::string name;
        kiln::Object object;
        kiln::Function<Update> update;
    };

    struct Script {
        kiln::Runtime runtime;
        std::vector<Behaviour> behaviours = {};
    };

    /// All that a script sees of the host.
    static void bind(kiln::Runtime& runtime) {
        runtime.bind_existing<Vector>("System.Numerics.Vector2");
        runtime.bind_struct<Body>("Engine.Body")
            .field("Position", &Body::position)
            .field("Velocity", &Body::velocity)
            .method("Push", &Body::push, {"change"});
        runtime.bind_class<World>("Engine.World")
            .static_field("Corner", &World::corner)
            .property("Bodies", [](World& world) { return std::span(world.bodies_); });
    }

    std::vector<Body> bodies_;
    std::optional<Script> script_;
    std::map<std::string, State> states_;
    std::string status_;
};
