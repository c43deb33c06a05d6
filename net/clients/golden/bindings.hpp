// Written by `throng codegen`. Run it again when the schema changes, and do not edit this.
#pragma once

#include <array>

#include "throng.hpp"

namespace throng::game::types {
struct BagBest {
    ::std::string item{};
    ::std::optional<::std::uint32_t> count{};
};
struct NestedBest {
    ::std::string item{};
    ::std::optional<::std::uint32_t> count{};
};
struct NestedShelves {
    ::std::string item{};
    ::std::optional<::std::uint32_t> count{};
};
} // namespace throng::game::types

namespace throng::game::fields {
inline constexpr Field<::std::string> health_max{0x4f5d309ec341fa00u, "health.max"};
inline constexpr Field<::std::uint32_t> health_current{0x35cc1d7c47e6041du, "health.current"};
inline constexpr Field<::std::optional<::throng::game::types::BagBest>> bag_best{0xbfd07e980ede9888u, "bag.best"};
inline constexpr Field<::std::uint8_t> class_{0x19537cd82194968du, "class"};
inline constexpr Field<::std::uint8_t> class_class{0x82737d18149afb7fu, "class.class"};
inline constexpr Field<::std::uint8_t> class_2{0x92f66b0ef42a3037u, "Class"};
inline constexpr Field<::std::uint8_t> class_class_{0x0f96cd583958d38bu, "Class.Class"};
inline constexpr Field<::std::uint8_t> fields{0x30f07a716b0640f5u, "fields"};
inline constexpr Field<::std::uint8_t> fields_fields{0x1b969e091f837a69u, "fields.fields"};
inline constexpr Field<::std::uint8_t> to_string{0x45584bd513f65594u, "to_string"};
inline constexpr Field<::std::uint8_t> to_string_to_string{0x2c9aa78c846bb6d3u, "to_string.to_string"};
inline constexpr Field<::std::uint8_t> proto{0x8dcf553d5626675au, "__proto__"};
inline constexpr Field<::std::uint8_t> proto_proto{0x011ed5ea468af0beu, "__proto__.__proto__"};
inline constexpr Field<::std::uint8_t> unnamed{0xc4a315cc7b6aba8bu, "\052\057 \042\134\047\012\077\077\057"};
inline constexpr Field<::std::uint8_t> unnamed_{0xa79845a62e763718u, "\052\057 \042\134\047\012\077\077\057.\052\057 \042\134\047\012\077\077\057"};
} // namespace throng::game::fields

namespace throng::game::components {
struct Health {
    ::std::optional<::std::string> max{};
    ::std::optional<::std::uint32_t> current{};
};
struct Bag {
    ::std::optional<::std::optional<::throng::game::types::BagBest>> best{};
};
struct Class {
    ::std::optional<::std::uint8_t> value{};
    ::std::optional<::std::uint8_t> class_{};
};
struct Class_ {
    ::std::optional<::std::uint8_t> value{};
    ::std::optional<::std::uint8_t> class_{};
};
struct Fields {
    ::std::optional<::std::uint8_t> value{};
    ::std::optional<::std::uint8_t> fields{};
};
struct ToString {
    ::std::optional<::std::uint8_t> value{};
    ::std::optional<::std::uint8_t> to_string{};
};
struct Proto {
    ::std::optional<::std::uint8_t> value{};
    ::std::optional<::std::uint8_t> proto{};
};
struct Unnamed {
    ::std::optional<::std::uint8_t> value{};
    ::std::optional<::std::uint8_t> unnamed{};
};
} // namespace throng::game::components

namespace throng::game::commands {
struct Cast {
    ::std::uint8_t value{};
};
struct Class {
    ::std::uint8_t value{};
};
struct Class_ {
    ::std::uint8_t value{};
};
struct Fields {
    ::std::uint8_t value{};
};
struct ToString {
    ::std::uint8_t value{};
};
struct Proto {
    ::std::uint8_t value{};
};
struct Unnamed {
    ::std::uint8_t value{};
};
} // namespace throng::game::commands

namespace throng::game::events {
struct Scalars {
    bool flag{};
    ::std::uint8_t byte{};
    ::std::uint16_t small_{};
    ::std::uint32_t medium{};
    ::std::uint64_t large{};
    ::std::int32_t signed_{};
    ::std::int64_t long_{};
    float float_{};
    ::std::string text{};
    ::throng::Entity entity{};
    ::throng::Vec3 place{};
};
struct Nested {
    ::std::optional<::throng::game::types::NestedBest> best{};
    ::std::vector<::std::vector<::throng::game::types::NestedShelves>> shelves{};
    ::std::vector<bool> flags{};
};
struct Awkward {
    ::std::uint8_t class_{};
    ::std::uint8_t class_2{};
    ::std::uint8_t class_3{};
    ::std::uint8_t errno_{};
    ::std::uint8_t std{};
    ::std::uint8_t key{};
    ::std::uint8_t name{};
    ::std::uint8_t members{};
    ::std::uint8_t read{};
    ::std::uint8_t to_string{};
    ::std::uint8_t awkward{};
    ::std::uint8_t throng{};
    ::std::uint8_t fields{};
    ::std::uint8_t n2d{};
    ::std::uint8_t unnamed{};
    ::std::uint8_t ue9{};
    ::std::uint8_t unnamed_{};
    ::std::uint8_t proto{};
    ::std::uint8_t constructor{};
};
struct Empty {
};
struct U16 {
    ::std::uint16_t value{};
};
struct I64 {
    ::std::int64_t value{};
};
struct F32 {
    float value{};
};
struct Texts {
    ::std::optional<::std::vector<::std::string>> value{};
};
struct Content {
    ::std::uint8_t value{};
};
} // namespace throng::game::events

namespace throng::game {
// For Client::mismatches.
inline constexpr std::array<Signature, 31> schema{{
    {0, "health.max", "text"},
    {0, "health.current", "u32"},
    {0, "bag.best", "option {item: text, count: option u32}"},
    {0, "class", "u8"},
    {0, "class.class", "u8"},
    {0, "Class", "u8"},
    {0, "Class.Class", "u8"},
    {0, "fields", "u8"},
    {0, "fields.fields", "u8"},
    {0, "to_string", "u8"},
    {0, "to_string.to_string", "u8"},
    {0, "__proto__", "u8"},
    {0, "__proto__.__proto__", "u8"},
    {0, "\052\057 \042\134\047\012\077\077\057", "u8"},
    {0, "\052\057 \042\134\047\012\077\077\057.\052\057 \042\134\047\012\077\077\057", "u8"},
    {1, "cast", "u8"},
    {1, "class", "u8"},
    {1, "Class", "u8"},
    {1, "fields", "u8"},
    {1, "to_string", "u8"},
    {1, "__proto__", "u8"},
    {1, "\052\057 \042\134\047\012\077\077\057", "u8"},
    {2, "scalars", "{flag: bool, byte: u8, small: u16, medium: u32, large: u64, signed: i32, long: i64, float: f32, text: text, entity: entity, place: vec3}"},
    {2, "nested", "{best: option {item: text, count: option u32}, shelves: list list {item: text, count: option u32}, flags: list bool}"},
    {2, "awkward", "{class: u8, class_: u8, Class: u8, errno: u8, std: u8, key: u8, name: u8, members: u8, read: u8, to_string: u8, awkward: u8, throng: u8, fields: u8, 2d: u8, : u8, \303\251: u8, \052\057 \042\134\047\012\077\077\057: u8, __proto__: u8, constructor: u8}"},
    {2, "empty", "{}"},
    {2, "u16", "u16"},
    {2, "i64", "i64"},
    {2, "f32", "f32"},
    {2, "texts", "option list text"},
    {2, "content", "u8"},
}};
} // namespace throng::game

namespace throng {
template <> struct Layout<game::types::BagBest> {
    using T = game::types::BagBest;
    static constexpr auto members = std::make_tuple(&T::item, &T::count);
};
template <> struct Layout<game::types::NestedBest> {
    using T = game::types::NestedBest;
    static constexpr auto members = std::make_tuple(&T::item, &T::count);
};
template <> struct Layout<game::types::NestedShelves> {
    using T = game::types::NestedShelves;
    static constexpr auto members = std::make_tuple(&T::item, &T::count);
};
template <> struct Layout<game::components::Health> {
    using T = game::components::Health;
    static constexpr auto fields = std::make_tuple(
        std::make_pair(&T::max, game::fields::health_max),
        std::make_pair(&T::current, game::fields::health_current));
};
template <> struct Layout<game::components::Bag> {
    using T = game::components::Bag;
    static constexpr auto fields = std::make_tuple(
        std::make_pair(&T::best, game::fields::bag_best));
};
template <> struct Layout<game::components::Class> {
    using T = game::components::Class;
    static constexpr auto fields = std::make_tuple(
        std::make_pair(&T::value, game::fields::class_),
        std::make_pair(&T::class_, game::fields::class_class));
};
template <> struct Layout<game::components::Class_> {
    using T = game::components::Class_;
    static constexpr auto fields = std::make_tuple(
        std::make_pair(&T::value, game::fields::class_2),
        std::make_pair(&T::class_, game::fields::class_class_));
};
template <> struct Layout<game::components::Fields> {
    using T = game::components::Fields;
    static constexpr auto fields = std::make_tuple(
        std::make_pair(&T::value, game::fields::fields),
        std::make_pair(&T::fields, game::fields::fields_fields));
};
template <> struct Layout<game::components::ToString> {
    using T = game::components::ToString;
    static constexpr auto fields = std::make_tuple(
        std::make_pair(&T::value, game::fields::to_string),
        std::make_pair(&T::to_string, game::fields::to_string_to_string));
};
template <> struct Layout<game::components::Proto> {
    using T = game::components::Proto;
    static constexpr auto fields = std::make_tuple(
        std::make_pair(&T::value, game::fields::proto),
        std::make_pair(&T::proto, game::fields::proto_proto));
};
template <> struct Layout<game::components::Unnamed> {
    using T = game::components::Unnamed;
    static constexpr auto fields = std::make_tuple(
        std::make_pair(&T::value, game::fields::unnamed),
        std::make_pair(&T::unnamed, game::fields::unnamed_));
};
template <> struct Layout<game::commands::Cast> {
    using T = game::commands::Cast;
    static constexpr std::uint32_t table = 1;
    static constexpr std::uint64_t key = 0x17154f16a973d476u;
    static constexpr const char *name = "cast";
    static constexpr auto members = std::make_tuple(&T::value);
};
template <> struct Layout<game::commands::Class> {
    using T = game::commands::Class;
    static constexpr std::uint32_t table = 1;
    static constexpr std::uint64_t key = 0x086db0d2d1adb590u;
    static constexpr const char *name = "class";
    static constexpr auto members = std::make_tuple(&T::value);
};
template <> struct Layout<game::commands::Class_> {
    using T = game::commands::Class_;
    static constexpr std::uint32_t table = 1;
    static constexpr std::uint64_t key = 0xc8cbcd0d1ff42db2u;
    static constexpr const char *name = "Class";
    static constexpr auto members = std::make_tuple(&T::value);
};
template <> struct Layout<game::commands::Fields> {
    using T = game::commands::Fields;
    static constexpr std::uint32_t table = 1;
    static constexpr std::uint64_t key = 0xa9ad181a993b4fefu;
    static constexpr const char *name = "fields";
    static constexpr auto members = std::make_tuple(&T::value);
};
template <> struct Layout<game::commands::ToString> {
    using T = game::commands::ToString;
    static constexpr std::uint32_t table = 1;
    static constexpr std::uint64_t key = 0x403cacef93efb29du;
    static constexpr const char *name = "to_string";
    static constexpr auto members = std::make_tuple(&T::value);
};
template <> struct Layout<game::commands::Proto> {
    using T = game::commands::Proto;
    static constexpr std::uint32_t table = 1;
    static constexpr std::uint64_t key = 0x6bf6cf8a80695a82u;
    static constexpr const char *name = "__proto__";
    static constexpr auto members = std::make_tuple(&T::value);
};
template <> struct Layout<game::commands::Unnamed> {
    using T = game::commands::Unnamed;
    static constexpr std::uint32_t table = 1;
    static constexpr std::uint64_t key = 0x8e6f9979f12630c7u;
    static constexpr const char *name = "\052\057 \042\134\047\012\077\077\057";
    static constexpr auto members = std::make_tuple(&T::value);
};
template <> struct Layout<game::events::Scalars> {
    using T = game::events::Scalars;
    static constexpr std::uint32_t table = 2;
    static constexpr std::uint64_t key = 0xf458b65184cf4c09u;
    static constexpr const char *name = "scalars";
    static constexpr auto members = std::make_tuple(&T::flag, &T::byte, &T::small_, &T::medium, &T::large, &T::signed_, &T::long_, &T::float_, &T::text, &T::entity, &T::place);
};
template <> struct Layout<game::events::Nested> {
    using T = game::events::Nested;
    static constexpr std::uint32_t table = 2;
    static constexpr std::uint64_t key = 0xfd0a72d35658818bu;
    static constexpr const char *name = "nested";
    static constexpr auto members = std::make_tuple(&T::best, &T::shelves, &T::flags);
};
template <> struct Layout<game::events::Awkward> {
    using T = game::events::Awkward;
    static constexpr std::uint32_t table = 2;
    static constexpr std::uint64_t key = 0xe441dbba1a17a196u;
    static constexpr const char *name = "awkward";
    static constexpr auto members = std::make_tuple(&T::class_, &T::class_2, &T::class_3, &T::errno_, &T::std, &T::key, &T::name, &T::members, &T::read, &T::to_string, &T::awkward, &T::throng, &T::fields, &T::n2d, &T::unnamed, &T::ue9, &T::unnamed_, &T::proto, &T::constructor);
};
template <> struct Layout<game::events::Empty> {
    using T = game::events::Empty;
    static constexpr std::uint32_t table = 2;
    static constexpr std::uint64_t key = 0x8389283617f46054u;
    static constexpr const char *name = "empty";
    static constexpr auto members = std::make_tuple();
};
template <> struct Layout<game::events::U16> {
    using T = game::events::U16;
    static constexpr std::uint32_t table = 2;
    static constexpr std::uint64_t key = 0x31e93fcf49cebb10u;
    static constexpr const char *name = "u16";
    static constexpr auto members = std::make_tuple(&T::value);
};
template <> struct Layout<game::events::I64> {
    using T = game::events::I64;
    static constexpr std::uint32_t table = 2;
    static constexpr std::uint64_t key = 0x3899cd451f0ab4e8u;
    static constexpr const char *name = "i64";
    static constexpr auto members = std::make_tuple(&T::value);
};
template <> struct Layout<game::events::F32> {
    using T = game::events::F32;
    static constexpr std::uint32_t table = 2;
    static constexpr std::uint64_t key = 0xca3871214b5932f4u;
    static constexpr const char *name = "f32";
    static constexpr auto members = std::make_tuple(&T::value);
};
template <> struct Layout<game::events::Texts> {
    using T = game::events::Texts;
    static constexpr std::uint32_t table = 2;
    static constexpr std::uint64_t key = 0xb13705a5536b9840u;
    static constexpr const char *name = "texts";
    static constexpr auto members = std::make_tuple(&T::value);
};
template <> struct Layout<game::events::Content> {
    using T = game::events::Content;
    static constexpr std::uint32_t table = 2;
    static constexpr std::uint64_t key = 0x9cf7d7263847529eu;
    static constexpr const char *name = "content";
    static constexpr auto members = std::make_tuple(&T::value);
};
} // namespace throng
