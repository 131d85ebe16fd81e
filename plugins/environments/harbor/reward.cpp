#include "reward.hpp"

#include "common/text.hpp"

namespace harbor {
namespace {

wf::Error unreadable(const std::string& file, const std::string& content,
                     const std::string& expected) {
  constexpr std::size_t shown_bytes = 100;
  const std::string text(common::trim(content));
  return wf::Error::broken(
      file +
          (text.empty() ? " is empty" : " is not " + expected + ": " + text.substr(0, shown_bytes)),
      "make tests/test.sh write " + expected + " to /logs/verifier/" + file);
}

} // namespace

Rewards rewards_from_text(const std::string& content) {
  const std::string text(common::trim(content));
  const char* end = text.data() + text.size();
  double reward = 0;
  const auto parsed = std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), end, reward);
  if (parsed.ec != std::errc() || parsed.ptr != end || !std::isfinite(reward)) {
    throw unreadable("reward.txt", content, "a finite number");
  }
  return {{"reward", reward}};
}

Rewards rewards_from_json(const std::string& content) {
  Rewards rewards;
  try {
    const wf::Json given = wf::parse_json(content);
    for (const auto& [name, value] : given.object()) {
      rewards[name] = value.is_bool() ? static_cast<double>(value.boolean()) : value.number();
      if (!std::isfinite(rewards[name])) {
        throw wf::Error::bad_input(name);
      }
    }
  } catch (const wf::Error&) {
    rewards.clear();
  }
  if (rewards.empty()) {
    throw unreadable("reward.json", content, "an object of finite numbers");
  }
  return rewards;
}

Rewards mean_of(const std::vector<Rewards>& steps) {
  Rewards means;
  for (const Rewards& rewards : steps) {
    for (const auto& [name, value] : rewards) {
      means[name] += value;
    }
  }
  for (auto& [name, sum] : means) {
    sum /= static_cast<double>(steps.size());
  }
  return means;
}

wf::Json to_json(const Rewards& rewards) {
  wf::Object members;
  for (const auto& [name, value] : rewards) {
    members.push_back({name, value});
  }
  return members;
}

double single_reward(const Rewards& rewards, const std::string& key) {
  if (const auto named = rewards.find(key.empty() ? "reward" : key); named != rewards.end()) {
    return named->second;
  }
  double sum = 0;
  for (const auto& [name, value] : rewards) {
    if (!key.empty() || (rewards.size() > 1 && (value < 0 || value > 1))) {
      throw wf::Error::broken("the rewards lack the key '" + (key.empty() ? "reward" : key) +
                                  "': " + common::shortened(to_json(rewards).dump(), 200),
                              "name the one that counts in the setting reward_key");
    }
    sum += value;
  }
  return sum / static_cast<double>(rewards.size());
}

} // namespace harbor
