// Values of a Throng schema as C++17 types, and their bytes. Generated bindings build on it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace throng {

// An entity's id.
enum class Entity : std::uint64_t {};

// In metres, with y up.
struct Vec3 {
    float x = 0, y = 0, z = 0;
};

// Bindings specialise it for each record: `members`, and for a command or an event also `key` and `name`.
template <class T> struct Layout;

// A field whose values are of type T.
template <class T> struct Field {
    std::uint64_t key;
    const char *name;
};

// A field, a command or an event as it was when the bindings were generated.
struct Signature {
    std::uint32_t table;
    const char *name;
    const char *type;
};

namespace codec {

template <class T> struct IsOption : std::false_type {};
template <class T> struct IsOption<std::optional<T>> : std::true_type {};
template <class T> struct IsList : std::false_type {};
template <class T> struct IsList<std::vector<T>> : std::true_type {};

template <class T> void write(std::vector<std::uint8_t> &out, const T &value) {
    if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, std::uint8_t>) {
        out.push_back(static_cast<std::uint8_t>(value));
    } else if constexpr (std::is_unsigned_v<T> || std::is_same_v<T, Entity>) {
        auto rest = static_cast<std::uint64_t>(value);
        for (; rest >= 0x80; rest >>= 7) out.push_back(static_cast<std::uint8_t>(rest | 0x80));
        out.push_back(static_cast<std::uint8_t>(rest));
    } else if constexpr (std::is_integral_v<T>) {
        const auto doubled = static_cast<std::uint64_t>(value) << 1;
        write(out, value < 0 ? ~doubled : doubled);
    } else if constexpr (std::is_same_v<T, float>) {
        std::uint32_t bits;
        std::memcpy(&bits, &value, 4);
        for (int shift = 0; shift < 32; shift += 8) out.push_back(static_cast<std::uint8_t>(bits >> shift));
    } else if constexpr (std::is_same_v<T, Vec3>) {
        for (float axis : {value.x, value.y, value.z}) write(out, axis);
    } else if constexpr (std::is_same_v<T, std::string>) {
        write(out, std::uint64_t{value.size()});
        out.insert(out.end(), value.begin(), value.end());
    } else if constexpr (IsOption<T>::value) {
        write(out, value.has_value());
        if (value) write(out, *value);
    } else if constexpr (IsList<T>::value) {
        write(out, std::uint64_t{value.size()});
        for (const auto &item : value) write<typename T::value_type>(out, item);
    } else {
        std::apply([&](auto... member) { (write(out, value.*member), ...); }, Layout<T>::members);
    }
}

class Reader {
  public:
    Reader(const std::uint8_t *bytes, std::size_t length) : next_(bytes), left_(length) {}

    bool at_end() const { return left_ == 0; }

    // Returns false if the bytes are not a T.
    template <class T> bool read(T &value) {
        if constexpr (std::is_same_v<T, std::uint8_t>) {
            if (left_ == 0) return false;
            value = *next_++;
            --left_;
            return true;
        } else if constexpr (std::is_same_v<T, bool>) {
            std::uint8_t byte = 0;
            const bool fits = read(byte) && byte <= 1;
            value = byte == 1;
            return fits;
        } else if constexpr (std::is_same_v<T, Entity>) {
            std::uint64_t bits = 0;
            const bool fits = read(bits);
            value = Entity{bits};
            return fits;
        } else if constexpr (std::is_unsigned_v<T>) {
            constexpr int width = std::numeric_limits<T>::digits;
            std::uint8_t byte = 0;
            value = 0;
            for (int shift = 0; shift < width && read(byte); shift += 7) {
                if (width - shift < 7 && byte >> (width - shift) != 0) return false;
                value = static_cast<T>(value | static_cast<T>(byte & 0x7f) << shift);
                if (byte < 0x80) return true;
            }
            return false;
        } else if constexpr (std::is_integral_v<T>) {
            std::make_unsigned_t<T> folded = 0;
            const bool fits = read(folded);
            value = static_cast<T>(folded & 1 ? ~(folded >> 1) : folded >> 1);
            return fits;
        } else if constexpr (std::is_same_v<T, float>) {
            if (left_ < 4) return false;
            std::uint32_t bits = 0;
            for (int shift = 0; shift < 32; shift += 8, --left_) bits |= std::uint32_t{*next_++} << shift;
            std::memcpy(&value, &bits, 4);
            // By its bits, since engines are built with flags under which isfinite is always true.
            return (bits >> 23 & 0xff) != 0xff;
        } else if constexpr (std::is_same_v<T, Vec3>) {
            return read(value.x) && read(value.y) && read(value.z);
        } else if constexpr (std::is_same_v<T, std::string>) {
            std::uint32_t length = 0;
            if (!read(length) || length > left_) return false;
            value.assign(reinterpret_cast<const char *>(next_), length);
            next_ += length;
            left_ -= length;
            return true;
        } else if constexpr (IsOption<T>::value) {
            bool present = false;
            value.reset();
            return read(present) && (!present || read(value.emplace()));
        } else if constexpr (IsList<T>::value) {
            std::uint32_t count = 0;
            if (!read(count) || count > left_) return false;
            value.clear();
            while (value.size() < count) {
                typename T::value_type item{};
                if (!read(item)) return false;
                value.push_back(std::move(item));
            }
            return true;
        } else {
            return std::apply([&](auto... member) { return (read(value.*member) && ...); }, Layout<T>::members);
        }
    }

  private:
    const std::uint8_t *next_;
    std::size_t left_;
};

} // namespace codec

template <class T> std::vector<std::uint8_t> encode(const T &value) {
    std::vector<std::uint8_t> bytes;
    codec::write(bytes, value);
    return bytes;
}

// The value that is exactly these bytes. The library has checked that text is UTF-8, so this does not.
template <class T> std::optional<T> decode(const std::uint8_t *bytes, std::size_t length) {
    codec::Reader reader(bytes, length);
    std::optional<T> value(std::in_place);
    if (!reader.read(*value) || !reader.at_end()) value.reset();
    return value;
}

} // namespace throng
