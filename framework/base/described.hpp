#pragma once

// JSON for the types that Boost.Describe describes. A struct is an object of its members, and an
// enumerator is its name, with hyphens for underscores.

#include "base/error.hpp"
#include "base/json.hpp"

#include <boost/describe/class.hpp>
#include <boost/describe/enum.hpp>
#include <boost/describe/enumerators.hpp>
#include <boost/describe/members.hpp>
#include <boost/mp11/algorithm.hpp>

#include <algorithm>
#include <chrono>
#include <filesystem>

namespace wfcore {

template <class T>
concept DescribedEnum = boost::describe::has_describe_enumerators<T>::value;
template <class T>
concept DescribedStruct = boost::describe::has_describe_members<T>::value;

/// In the order of the enumerators, which must count up from zero.
template <DescribedEnum Enum>
const Strings& enum_names() {
  static const Strings names = [] {
    Strings all;
    boost::mp11::mp_for_each<boost::describe::describe_enumerators<Enum>>([&](auto enumerator) {
      std::string& name = all.emplace_back(enumerator.name);
      std::replace(name.begin(), name.end(), '_', '-');
    });
    return all;
  }();
  return names;
}

template <DescribedEnum Enum>
const std::string& name_of(Enum value) {
  return enum_names<Enum>().at(static_cast<std::size_t>(value));
}

/// Empty for nothing.
template <DescribedEnum Enum>
std::string name_of(const std::optional<Enum>& value) {
  return value ? name_of(*value) : std::string();
}

template <DescribedEnum Enum>
std::optional<Enum> enum_named(std::string_view name) {
  const Strings& names = enum_names<Enum>();
  const auto found = std::find(names.begin(), names.end(), name);
  return found != names.end() ? std::optional(static_cast<Enum>(found - names.begin()))
                              : std::nullopt;
}

/// Calls `visit(name, member)` for each member of a described struct.
template <class Struct, class Visit>
void for_each_member(Struct& value, const Visit& visit) {
  using Members =
      boost::describe::describe_members<std::remove_const_t<Struct>, boost::describe::mod_public>;
  boost::mp11::mp_for_each<Members>(
      [&](auto member) { visit(member.name, value.*member.pointer); });
}

template <class T>
concept JsonValue = std::is_same_v<T, json::value> || std::is_same_v<T, json::object> ||
                    std::is_same_v<T, json::array>;
template <class T>
concept Optional = requires(T value) { value.has_value(); };
template <class T>
concept Duration = requires { typename T::period; };
template <class T>
concept Map = requires { typename T::mapped_type; };

template <class T>
json::value encode(const T& value) {
  if constexpr (JsonValue<T> || std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    return json::value(value);
  } else if constexpr (std::is_same_v<T, std::filesystem::path>) {
    return json::value(value.string());
  } else if constexpr (DescribedEnum<T>) {
    return json::value(name_of(value));
  } else if constexpr (DescribedStruct<T>) {
    json::object object;
    for_each_member(value, [&](const char* key, const auto& item) { object[key] = encode(item); });
    return object;
  } else if constexpr (Optional<T>) {
    return value ? encode(*value) : json::value();
  } else if constexpr (Duration<T>) {
    return json::value(value.count());
  } else if constexpr (Map<T>) {
    json::object object;
    for (const auto& [key, item] : value) {
      object[key] = encode(item);
    }
    return object;
  } else {
    json::array array;
    for (const auto& item : value) {
      array.push_back(encode(item));
    }
    return array;
  }
}

/// Throws Error::bad_input, as in "'seam' cannot be 3".
[[noreturn]] void refuse_value(std::string_view key, const json::value& stored);

template <class T>
T& require_value(T* found, std::string_view key, const json::value& stored) {
  if (found == nullptr) {
    refuse_value(key, stored);
  }
  return *found;
}

/// Null, like an absent key, leaves `value` as it is. A value of another type is refused.
template <class T>
// NOLINTNEXTLINE(readability-function-cognitive-complexity): one branch for each kind of type
void decode_into(const json::value& stored, T& value, std::string_view key) {
  if (stored.is_null()) {
    return;
  }
  if constexpr (std::is_same_v<T, json::value>) {
    value = stored;
  } else if constexpr (std::is_same_v<T, json::object>) {
    value = require_value(stored.if_object(), key, stored);
  } else if constexpr (std::is_same_v<T, json::array>) {
    value = require_value(stored.if_array(), key, stored);
  } else if constexpr (std::is_same_v<T, bool>) {
    value = require_value(stored.if_bool(), key, stored);
  } else if constexpr (std::is_arithmetic_v<T>) {
    boost::system::error_code failure;
    value = stored.to_number<T>(failure);
    require_value(failure ? nullptr : &value, key, stored);
  } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, std::filesystem::path>) {
    value = std::string(require_value(stored.if_string(), key, stored));
  } else if constexpr (DescribedEnum<T>) {
    const auto named = enum_named<T>(require_value(stored.if_string(), key, stored));
    value = require_value(named ? &*named : nullptr, key, stored);
  } else if constexpr (DescribedStruct<T>) {
    require_value(stored.if_object(), key, stored);
    for_each_member(value, [&](const char* name, auto& member) {
      decode_into(field(stored, name), member, name);
    });
  } else if constexpr (Optional<T>) {
    value = typename T::value_type{};
    decode_into(stored, *value, key);
  } else if constexpr (Duration<T>) {
    typename T::rep count{};
    decode_into(stored, count, key);
    value = T(count);
  } else if constexpr (Map<T>) {
    for (const auto& member : require_value(stored.if_object(), key, stored)) {
      decode_into(member.value(), value[std::string(member.key())], member.key());
    }
  } else {
    value.clear();
    for (const json::value& item : require_value(stored.if_array(), key, stored)) {
      typename T::value_type decoded{};
      decode_into(item, decoded, key);
      value.insert(value.end(), std::move(decoded));
    }
  }
}

/// The reverse of encode(). Unknown keys are ignored, since stored formats grow by new ones.
template <class T>
T decode(const json::value& stored) {
  T value{};
  decode_into(stored, value, "the value");
  return value;
}

} // namespace wfcore

template <wfcore::DescribedEnum Enum>
struct fmt::formatter<Enum> : fmt::formatter<fmt::string_view> {
  template <class Context>
  auto format(Enum value, Context& context) const {
    return fmt::formatter<fmt::string_view>::format(wfcore::name_of(value), context);
  }
};
