#include "install/releases.hpp"

#include "base/text.hpp"
#include "install/installer.hpp"

#include <boost/algorithm/string/split.hpp>

#include <limits>

namespace wfcore {
namespace {

using Number = std::uint64_t;
constexpr Number highest = std::numeric_limits<Number>::max();

/// A word between dots. Numbers have no text, and so come before all other words.
using Word = std::pair<std::string, Number>;

Number take_number(std::string_view& text) {
  Number number = 0;
  for (; !text.empty() && std::isdigit(static_cast<unsigned char>(text.front())) != 0;
       text.remove_prefix(1)) {
    number = std::min(number, highest / 100) * 10 + static_cast<Number>(text.front() - '0');
  }
  return number;
}

bool take(std::string_view& text, std::string_view start) {
  const bool found = text.starts_with(start);
  text.remove_prefix(found ? start.size() : 0);
  return found;
}

std::vector<Word> words_of(std::string_view text) {
  Strings parts;
  boost::split(parts, text, [](char letter) { return letter == '.'; });
  std::vector<Word> words;
  for (const std::string& part : parts) {
    std::string_view rest = part;
    const Number number = take_number(rest);
    words.push_back(rest.empty() ? Word("", number) : Word(part, 0));
  }
  return words;
}

/// Compares as its version does.
struct Order {
  Number epoch = 0;
  std::vector<Word> release{};
  Number stage = 0; ///< Only a final release, or a post-release of one, is at `highest`.
  std::vector<Word> pre{};
  Number post = 0;
  Number dev = highest;
  std::vector<Word> local{};

  bool operator<(const Order& other) const {
    const auto tied = [](const Order& order) {
      return std::tie(order.epoch, order.release, order.stage, order.pre, order.post, order.dev,
                      order.local);
    };
    return tied(*this) < tied(other);
  }
};

Order semantic_order(std::string_view version) {
  version = version.substr(0, version.find('+'));
  const std::size_t dash = version.find('-');
  Order order{.release = words_of(version.substr(0, dash)), .stage = highest};
  if (dash != std::string_view::npos) {
    order.stage = 0;
    order.pre = words_of(version.substr(dash + 1));
  }
  return order;
}

/// For the normal form, which is what pip prints and check_package() takes.
Order python_order(std::string_view version) {
  Order order{.stage = highest};
  if (contains(version, "!")) {
    order.epoch = take_number(version);
    take(version, "!");
  }
  do {
    order.release.emplace_back("", take_number(version));
  } while (!version.starts_with(".post") && !version.starts_with(".dev") && take(version, "."));
  while (!order.release.empty() && order.release.back().second == 0) {
    order.release.pop_back(); // 1.0 is 1.0.0.
  }
  for (const auto& [word, stage] : {std::pair{"a", 1U}, {"b", 2U}, {"rc", 3U}}) {
    if (take(version, word)) {
      order.stage = stage;
      order.pre.emplace_back("", take_number(version));
    }
  }
  order.post = take(version, ".post") ? take_number(version) + 1 : 0;
  if (take(version, ".dev")) {
    order.dev = take_number(version);
    order.stage = order.stage == highest && order.post == 0 ? 0 : order.stage;
  }
  if (take(version, "+")) {
    order.local = words_of(version);
    for (Word& word : order.local) {
      word.first = word.first.empty() ? "~" : word.first; // Here numbers come last.
    }
  }
  return order;
}

Order order_of(std::string_view source, const std::string& version) {
  return source == "npm" ? semantic_order(version) : python_order(version);
}

} // namespace

Strings list_releases(const Package& package) {
  check_package(package);
  const Installer& installer = package.source == "npm" ? npm_installer : pypi_installer;
  const TemporaryFolder folder("wfcore-releases-");
  // Named as Staging::root() is, and for its reason.
  const InstallJob job{package, folder / "skeleton_root", folder.path()};
  try {
    installer.link_host_interpreter(job);
    return installer.releases(job);
  } catch (const Error&) {
    const auto micromamba = find_program("micromamba");
    if (!micromamba) {
      throw;
    }
    fs::remove_all(job.root);
    installer.add_own_interpreter(job, *micromamba);
    return installer.releases(job);
  }
}

bool release_before(std::string_view source, const std::string& left, const std::string& right) {
  return order_of(source, left) < order_of(source, right);
}

bool is_prerelease(std::string_view source, const std::string& version) {
  const Order order = order_of(source, version);
  return order.stage != highest || order.dev != highest;
}

Strings releases_between(std::string_view source, const Strings& listed, const std::string& first,
                         const std::string& last) {
  const bool downwards = release_before(source, last, first);
  const auto before = [&](const std::string& one, const std::string& other) {
    return release_before(source, downwards ? other : one, downwards ? one : other);
  };
  const bool with_prereleases = is_prerelease(source, first) || is_prerelease(source, last);
  Strings releases{first, last};
  for (const std::string& version : listed) {
    if (before(first, version) && before(version, last) &&
        (with_prereleases || !is_prerelease(source, version))) {
      releases.push_back(version);
    }
  }
  std::ranges::sort(releases, before);
  return releases;
}

} // namespace wfcore
