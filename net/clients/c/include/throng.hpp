// The client of Throng for C++17: throng.h with ownership and the types of `throng codegen`.
// It needs neither exceptions nor RTTI.
#pragma once

#include <cstdio>
#include <functional>
#include <memory>
#include <set>

#include "throng.h"
#include "throng_codec.hpp"

namespace throng {

class Client {
  public:
    // Told once of each field, command or event that is used and is not as the server has it.
    std::function<void(const std::string &)> on_mismatch = [](const std::string &cause) {
        std::fprintf(stderr, "throng: %s\n", cause.c_str());
    };

    // Begins to connect. If the options are bad it is false, and throng_last_error() says why.
    explicit Client(const ThrongOptions &options) {
        ThrongClient *client = nullptr;
        throng_connect(THRONG_ABI, &options, &client);
        client_.reset(client);
    }

    explicit operator bool() const { return client_ != nullptr; }

    // For the calls of throng.h.
    ThrongClient *handle() const { return client_.get(); }

    ThrongStatus poll() { return throng_poll(handle()); }
    ThrongStatus flush() { return throng_flush(handle()); }
    ThrongStatus steer(float x, float z) { return throng_steer(handle(), x, z); }
    ThrongStatus press(ThrongAction action) { return throng_press(handle(), action); }
    ThrongStatus hold(ThrongAction action) { return throng_hold(handle(), action); }
    ThrongStatus walk_to(Vec3 goal) { return throng_walk_to(handle(), goal.x, goal.y, goal.z); }

    ThrongState state() const {
        ThrongState state{};
        if (throng_state(handle(), &state) != THRONG_STATUS_OK) state.phase = THRONG_PHASE_CLOSED;
        return state;
    }

    Entity avatar() const { return Entity{state().avatar}; }

    // What it points to lasts until the next is taken.
    std::optional<ThrongEvent> next_event() {
        ThrongEvent event;
        return throng_next_event(handle(), &event) == THRONG_STATUS_OK ? std::optional(event) : std::nullopt;
    }

    // The entities in view, where they are to be drawn. The list lasts until the next call of this.
    const std::vector<ThrongEntity> &entities() {
        std::size_t count = 0;
        entities_.resize(state().in_view);
        throng_entities(handle(), entities_.data(), entities_.size(), &count);
        entities_.resize(count);
        return entities_;
    }

    std::optional<ThrongEntity> entity(Entity id) const {
        ThrongEntity entity;
        const auto status = throng_entity(handle(), static_cast<std::uint64_t>(id), &entity);
        return status == THRONG_STATUS_OK ? std::optional(entity) : std::nullopt;
    }

    // One field of an entity, if it is in view and has it.
    template <class T> std::optional<T> get(Entity id, Field<T> field) {
        const std::uint8_t *bytes = nullptr;
        std::size_t length = 0;
        const auto status = throng_field(handle(), static_cast<std::uint64_t>(id), field.key, &bytes, &length);
        if (status == THRONG_STATUS_MISMATCH) complain(field.key, field.name);
        if (status != THRONG_STATUS_OK) return std::nullopt;
        return decode<T>(bytes, length);
    }

    // All the fields of one component.
    template <class Component> Component get(Entity id) {
        Component component;
        const auto fill = [&](auto... part) { ((component.*part.first = get(id, part.second)), ...); };
        std::apply(fill, Layout<Component>::fields);
        return component;
    }

    template <class Command> ThrongStatus send(const Command &command) {
        static_assert(Layout<Command>::table == THRONG_TABLE_COMMANDS, "only a command can be sent");
        const auto bytes = encode(command);
        const auto status = throng_command(handle(), Layout<Command>::key, bytes.data(), bytes.size());
        if (status == THRONG_STATUS_MISMATCH) complain(Layout<Command>::key, Layout<Command>::name);
        return status;
    }

    // The event's value, if it is that one.
    template <class Event> std::optional<Event> read(const ThrongEvent &event) {
        static_assert(Layout<Event>::table == THRONG_TABLE_EVENTS, "only an event can be read");
        if (event.kind != THRONG_EVENT_KIND_GAME) return std::nullopt;
        if (event.key == Layout<Event>::key) return decode<Event>(event.payload, event.length);
        if (std::strcmp(event.name, Layout<Event>::name) == 0) complain(Layout<Event>::key, event.name);
        return std::nullopt;
    }

    // How the server's schema differs from `throng::game::schema`. Ask once the login is accepted.
    template <class Signatures> std::vector<std::string> mismatches(const Signatures &schema) const {
        std::vector<std::string> causes;
        for (const Signature &entry : schema) {
            if (throng_compare(handle(), entry.table, entry.name, entry.type) != THRONG_STATUS_OK) {
                causes.emplace_back(throng_last_error());
            }
        }
        return causes;
    }

  private:
    struct Destroy {
        void operator()(ThrongClient *client) const { throng_destroy(client); }
    };

    void complain(std::uint64_t key, const std::string &name) {
        if (complained_.insert(key).second && on_mismatch) {
            on_mismatch("`" + name + "` is not as the server has it; run `throng codegen` again");
        }
    }

    std::unique_ptr<ThrongClient, Destroy> client_;
    std::vector<ThrongEntity> entities_;
    std::set<std::uint64_t> complained_;
};

} // namespace throng
