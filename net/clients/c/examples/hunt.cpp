// Logs in as a guest, walks up to the nearest dog and kills it. docs/clients.md says how to build it.
#include <chrono>
#include <cmath>
#include <cstdio>
#include <thread>

#include "bindings.hpp"

namespace game = throng::game;

static float distance(const ThrongEntity &a, const ThrongEntity &b) {
    return std::hypot(a.x - b.x, a.y - b.y, a.z - b.z);
}

static std::optional<ThrongEntity> nearest_dog(throng::Client &client, const ThrongEntity &me) {
    std::optional<ThrongEntity> nearest;
    for (const ThrongEntity &entity : client.entities()) {
        const throng::Entity id{entity.id};
        const bool dog = client.get(id, game::fields::identity_kind) == "mob.dog";
        const bool alive = client.get<game::components::Health>(id).current.value_or(0) > 0;
        if (dog && alive && (!nearest || distance(entity, me) < distance(*nearest, me))) nearest = entity;
    }
    return nearest;
}

static void hunt(throng::Client &client) {
    const auto me = client.entity(client.avatar());
    const auto dog = me ? nearest_dog(client, *me) : std::nullopt;
    if (!dog) return;
    if (distance(*me, *dog) > 2) {
        client.walk_to({dog->x, dog->y, dog->z});
    } else {
        client.steer(0, 0);
        client.send(game::commands::Cast{"strike", throng::Entity{dog->id}});
    }
}

int main(int argc, char **argv) {
    ThrongOptions options{};
    options.server = argc > 1 ? argv[1] : "http://127.0.0.1:8080";
    throng::Client client(options);
    if (!client) return std::fprintf(stderr, "%s\n", throng_last_error()), 1;

    double next_thought = 0;
    for (int frame = 0; frame < 60 * 120; ++frame) {
        if (client.poll() != THRONG_STATUS_OK) std::fprintf(stderr, "%s\n", throng_last_error());
        while (const auto event = client.next_event()) {
            if (event->kind == THRONG_EVENT_KIND_CLOSED) return std::fprintf(stderr, "%s\n", event->text), 1;
            if (event->kind == THRONG_EVENT_KIND_ACCEPTED) {
                std::printf("playing as %s\n", event->name);
                const auto causes = client.mismatches(game::schema);
                if (!causes.empty()) return std::fprintf(stderr, "%s\n", causes[0].c_str()), 1;
            }
            if (event->kind == THRONG_EVENT_KIND_ENTERED) next_thought = 0;
            const auto hit = client.read<game::events::Damaged>(*event);
            if (hit && event->has_other && throng::Entity{event->other} == client.avatar()) {
                std::printf("hit for %u\n", hit->amount);
            }
            const auto killed = client.read<game::events::Killed>(*event);
            if (killed && killed->kind == "mob.dog") return std::printf("killed the dog\n"), 0;
        }
        const ThrongState state = client.state();
        if (state.phase == THRONG_PHASE_PLAYING && state.tick >= next_thought) {
            next_thought = state.tick + state.tick_hz / 3.0;
            hunt(client);
        }
        client.flush();
        std::this_thread::sleep_for(std::chrono::milliseconds(16));
    }
    return std::fprintf(stderr, "no dog was killed in two minutes\n"), 1;
}
