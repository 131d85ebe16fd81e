#include "sandbox/account.hpp"

#include "base/json.hpp"
#include "base/text.hpp"

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

namespace wfcore {
namespace {

/// The lines of /etc/passwd or /etc/group, each with at least seven fields.
std::vector<Strings> account_lines(Guest& guest, const char* file) {
  std::string text;
  try {
    text = guest.get(file);
  } catch (const Error& error) {
    if (error.status != WF_REFUSED) { // an image may lack the file
      throw;
    }
  }
  std::vector<Strings> lines;
  for (const auto& line : split_lines(text)) {
    boost::split(lines.emplace_back(), line, boost::is_any_of(":")).resize(7);
  }
  return lines;
}

/// Null for an id that has no line.
const Strings* account_line(const std::vector<Strings>& lines, const std::string& name,
                            const char* kind) {
  const auto found = std::ranges::find_if(
      lines, [&](const Strings& line) { return line[0] == name || line[2] == name; });
  if (found == lines.end() && name.find_first_not_of("0123456789") != name.npos) {
    throw Error::refused(fmt::format("the image has no {} '{}'", kind, excerpt(name, 80)),
                         "make it in the task's image");
  }
  return found != lines.end() ? &*found : nullptr;
}

} // namespace

Account find_account(Guest& guest, const std::string& user) {
  const std::size_t colon = user.find(':');
  std::string name = user.substr(0, colon);
  name = name.empty() || name == "root" ? "0" : name;
  const auto users = account_lines(guest, "/etc/passwd");
  const Strings* own = account_line(users, name, "user");
  Account account =
      own != nullptr ? Account{(*own)[2], {(*own)[3]}, (*own)[5]} : Account{name, {"0"}, "/"};
  if (account.id == "0") {
    return account;
  }
  const auto groups = account_lines(guest, "/etc/group");
  if (colon != user.npos && colon + 1 < user.size()) {
    const Strings* group = account_line(groups, user.substr(colon + 1), "group");
    account.groups = {group != nullptr ? (*group)[2] : user.substr(colon + 1)};
    return account;
  }
  for (const Strings& group : groups) {
    if (own != nullptr && contains("," + group[3] + ",", "," + (*own)[0] + ",")) {
      account.groups.push_back(group[2]);
    }
  }
  return account;
}

} // namespace wfcore
