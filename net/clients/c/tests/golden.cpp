// Usage: golden VALUES.JSON SERVER. The golden vectors, and their bindings against a realm of the stock game.
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <deque>
#include <fstream>
#include <thread>

#include "bindings.hpp"

using namespace throng::game;

#define EXPECT(holds) ((holds) ? void() : (std::fprintf(stderr, "line %d: %s\n", __LINE__, #holds), std::exit(1)))

struct Vector {
    std::string event;
    std::vector<std::uint8_t> bytes;
};

static std::deque<Vector> vectors;

static void read_vectors(const char *path) {
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
        char event[32], hex[1024] = "";
        if (std::sscanf(line.c_str(), R"({"event": "%31[^"]", "bytes": "%1023[^"])", event, hex) < 1) continue;
        vectors.push_back({event, {}});
        for (const char *pair = hex; *pair; pair += 2) {
            vectors.back().bytes.push_back(static_cast<std::uint8_t>(std::stoi(std::string(pair, 2), nullptr, 16)));
        }
    }
}

// The value has the next vector's bytes, and so has what is read from them.
template <class T> static bool agrees(const T &value) {
    const Vector vector = vectors.at(0);
    vectors.pop_front();
    const auto read = throng::decode<T>(vector.bytes.data(), vector.bytes.size());
    const bool named = vector.event == throng::Layout<T>::name;
    return named && throng::encode(value) == vector.bytes && read && throng::encode(*read) == vector.bytes;
}

template <class T> static bool refuses(const Vector &vector) {
    return vector.event == throng::Layout<T>::name && !throng::decode<T>(vector.bytes.data(), vector.bytes.size());
}

static void golden_vectors() {
    EXPECT(agrees(events::Scalars{false, 0, 127, 128, 0, INT32_MIN, INT64_MIN, -0.1f, "", throng::Entity{0}, {}}));
    const std::string text("\xef\xbb\xbf\xc3\xa9\0\xf0\x9f\x90\x95", 10);
    EXPECT(agrees(events::Scalars{true, 255, UINT16_MAX, UINT32_MAX, UINT64_MAX, INT32_MAX, INT64_MAX,
                                  std::numeric_limits<float>::max(), text, throng::Entity{(1ull << 53) + 1},
                                  {1.5f, -2, 1e-40f}}));
    EXPECT(agrees(events::Nested{}));
    EXPECT(agrees(events::Nested{{{"fang", 0}}, {{}, {{"hide", std::nullopt}, {"herb", 300}}}, {true, false}}));
    EXPECT(agrees(events::Awkward{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18}));
    EXPECT(agrees(events::Empty{}));
    EXPECT(agrees(events::U16{16384}));
    EXPECT(agrees(events::I64{-1}));
    EXPECT(agrees(events::Texts{std::vector{std::string(130, 'x')}}));
    EXPECT(vectors.size() > 10);
    for (const Vector &it : vectors) {
        EXPECT(refuses<events::U16>(it) || refuses<events::I64>(it) || refuses<events::F32>(it) ||
               refuses<events::Texts>(it));
    }
}

template <class Done> static void until(throng::Client &client, Done done) {
    for (int frame = 0; !done(); ++frame) {
        EXPECT(frame < 6000);
        client.flush();
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
        EXPECT(client.poll() == THRONG_STATUS_OK);
    }
}

static void bindings_that_are_out_of_date_say_so(const ThrongOptions &options) {
    throng::Client client(options);
    std::string complaints;
    client.on_mismatch = [&](const std::string &cause) { complaints += cause.substr(0, cause.find(' ')); };
    until(client, [&] {
        while (const auto event = client.next_event()) {
            EXPECT(!client.read<events::Content>(*event));
            const char *json = nullptr;
            if (std::string(event->name) != "content") continue;
            EXPECT(throng_event_json(client.handle(), &json) == THRONG_STATUS_OK && std::strstr(json, "hash"));
        }
        return client.state().predicting && !complaints.empty();
    });
    const auto health = client.get<components::Health>(client.avatar());
    EXPECT(health.current > 0u && !health.max && !client.get(client.avatar(), fields::health_max));
    EXPECT(client.send(commands::Cast{}) == THRONG_STATUS_MISMATCH);
    EXPECT(complaints == "`content``health.max``cast`");
    const auto causes = client.mismatches(schema);
    EXPECT(causes.size() == schema.size() - 1);
    EXPECT(causes[0] == "the server's field `health.max` is u32, and the bindings have text");
}

static void an_avatar_moves_at_once_and_another_sees_it_glide(ThrongOptions options) {
    throng::Client watcher(options);
    options.latency_ms = 1000;
    throng::Client runner(options);
    const auto both = [&](auto done) {
        until(runner, [&] { return watcher.flush(), watcher.poll(), done(); });
    };
    both([&] { return runner.state().predicting && watcher.entity(runner.avatar()); });
    const ThrongEntity start = runner.entity(runner.avatar()).value();
    const auto run = [&](throng::Client &client) {
        const ThrongEntity now = client.entity(runner.avatar()).value();
        return std::hypot(now.x - start.x, now.z - start.z);
    };
    EXPECT(runner.steer(-start.x * 100, -start.z * 100) == THRONG_STATUS_OK);
    both([&] { return run(runner) > 0.3f; });
    EXPECT(run(watcher) < 0.05f);
    float last = 0;
    int between = 0;
    both([&] {
        const float before = std::exchange(last, run(watcher)), moved = last - before;
        between += moved > 0.001f && moved < 0.1f;
        return last > 4;
    });
    EXPECT(between > 3 && "a step is 0.167 m");
    EXPECT(runner.state().correction == 0 && std::abs(runner.state().tick - watcher.state().tick) < 10);

    EXPECT(runner.press(THRONG_ACTION_UP) == THRONG_STATUS_OK);
    const auto height = [&](throng::Client &client) { return client.entity(runner.avatar()).value().y; };
    both([&] { return height(runner) > 0.5f; });
    EXPECT(height(watcher) < 0.1f);
    both([&] { return height(watcher) > 0.5f; });
    both([&] { return height(watcher) < 0.1f; });
}

int main(int argc, char **argv) {
    EXPECT(argc == 3);
    read_vectors(argv[1]);
    golden_vectors();
    ThrongOptions options{};
    options.server = argv[2], options.map = "plaza", options.cache = "";
    bindings_that_are_out_of_date_say_so(options);
    an_avatar_moves_at_once_and_another_sees_it_glide(options);
    std::puts("C++: ok");
}
