#include "dates.hpp"

#include <array>
#include <chrono>
#include <ctime>
#include <string_view>

namespace workplace {
namespace {

struct DateFormat {
  const char* pattern;
  DateOrder needs = DateOrder::unknown;
};

constexpr std::array<DateFormat, 16> date_formats{{{"%Y-%m-%d"},
                                                   {"%Y/%m/%d"},
                                                   {"%Y.%m.%d"},
                                                   {"%d.%m.%Y"},
                                                   {"%d %b %Y"},
                                                   {"%d-%b-%Y"},
                                                   {"%b %d, %Y"},
                                                   {"%b %d %Y"},
                                                   {"%a, %b %d, %Y"},
                                                   {"%a, %d %b %Y"},
                                                   {"%a %d %b %Y"},
                                                   {"%Y%m%d"},
                                                   {"%d/%m/%Y", DateOrder::day_first},
                                                   {"%d-%m-%Y", DateOrder::day_first},
                                                   {"%m/%d/%Y", DateOrder::month_first},
                                                   {"%m-%d-%Y", DateOrder::month_first}}};

constexpr std::array time_formats{"%H:%M:%S", "%H:%M", "%I:%M:%S %p", "%I:%M %p"};

std::string formatted(const std::tm& parts, const char* pattern) {
  std::array<char, 16> text{};
  return {text.data(), std::strftime(text.data(), text.size(), pattern, &parts)};
}

bool is_real_day(const std::tm& parts) {
  const int year = parts.tm_year + 1900;
  return year >= 1000 && (std::chrono::year(year) / (parts.tm_mon + 1) / parts.tm_mday).ok();
}

/// What may follow a time and change nothing: a fraction of zeros, and the mark of UTC.
bool is_idle_suffix(std::string_view rest) {
  if (rest.starts_with('.')) {
    rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of('0', 1)));
  }
  return rest.empty() || rest == "Z" || rest == "+00:00";
}

/// The time in what follows a date; empty if nothing does.
std::optional<std::string> parse_time(const char* text) {
  if (*text == '\0') {
    return "";
  }
  if (*text != ' ' && *text != 'T' && *text != ',') {
    return std::nullopt;
  }
  for (const char* pattern : time_formats) {
    std::tm parts{};
    const char* rest = strptime(text + 1, pattern, &parts);
    if (rest != nullptr && is_idle_suffix(rest)) {
      return formatted(parts, "%H:%M:%S");
    }
  }
  return std::nullopt;
}

/// Compares the times only if both have one.
bool is_before(const Moment& left, const Moment& right) {
  if (left.day != right.day) {
    return left.day < right.day;
  }
  return !left.time.empty() && !right.time.empty() && left.time < right.time;
}

} // namespace

std::optional<Moment> parse_moment(const std::string& text, DateOrder order) {
  // strptime takes one digit for two, which would make a day of 202311.
  constexpr std::size_t shortest_date = 8;
  if (text.size() < shortest_date) {
    return std::nullopt;
  }
  for (const DateFormat& format : date_formats) {
    if (format.needs != DateOrder::unknown && format.needs != order) {
      continue;
    }
    std::tm parts{};
    const char* rest = strptime(text.c_str(), format.pattern, &parts);
    if (rest == nullptr || !is_real_day(parts)) {
      continue;
    }
    if (auto time = parse_time(rest)) {
      return Moment{formatted(parts, "%Y-%m-%d"), std::move(*time)};
    }
  }
  return std::nullopt;
}

bool Period::includes(const std::string& text) const {
  if (!first && !last) {
    return true;
  }
  const auto moment = parse_moment(text);
  return moment && !(first && is_before(*moment, *first)) && !(last && is_before(*last, *moment));
}

} // namespace workplace
