#include "tasks.hpp"

#include <sstream>

namespace office {
namespace {

/// Hexadecimal, since JSON cannot hold every byte.
std::string hex(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (const unsigned char byte : bytes) {
    text += {digits[byte / 16], digits[byte % 16]};
  }
  return text;
}

/// Line ends and spaces do not count in a text file.
std::string comparable(const std::string& name, const std::string& content) {
  if (!name.ends_with(".txt")) {
    return hex(content);
  }
  std::istringstream words(content);
  std::string joined;
  for (std::string word; words >> word;) {
    joined += word + " ";
  }
  return hex(joined);
}

wf::Json files_state(const wf::StringMap& files) {
  wf::Json state = wf::Object{};
  for (const auto& [name, content] : files) {
    state.set(name, comparable(name, content));
  }
  return state;
}

/// A reply's wording is the agent's own, so it is left out.
wf::Json state_of(const Changes& changes) {
  wf::Json replies = wf::Array{};
  for (const Reply& reply : changes.replies) {
    replies.push(
        wf::Object{{"to", reply.message_id}, {"attachments", files_state(reply.attachments)}});
  }
  return wf::Object{{"replies", replies}, {"uploads", files_state(changes.uploads)}};
}

wf::Task task(const char* id, const char* prompt, wf::Array solution, const Changes& expected) {
  return {.id = id,
          .prompt = prompt,
          .solution = std::move(solution),
          .data = state_of(expected).dump()};
}

wf::Json step(const char* tool, const wf::StringMap& arguments = {}) {
  return wf::call_step(tool, arguments);
}

wf::Json reply_step(const char* message, const char* file) {
  return wf::call_step("mail_reply", wf::Object{{"message_id", message},
                                                {"body", "It is attached."},
                                                {"attachments", wf::Strings{file}}});
}

} // namespace

std::vector<wf::Task> tasks() {
  return {
      task(
          "total-expenses",
          "Finance has mailed you about a sheet. Add up its amounts, write only the sum into "
          "total.txt, and attach that file to a reply.",
          {step("mail_list_messages"),
           step("drive_download_file", {{"name", "expenses-march.csv"}, {"path", "sheet.csv"}}),
           wf::shell_step("awk -F, 'NR > 1 { sum += $2 } END { print sum }' sheet.csv > total.txt"),
           reply_step("m1", "total.txt")},
          {{{"m1", "", {{"total.txt", "553"}}}}, {}}),
      task(
          "suspended-licences",
          "Put a file suspended.txt on the drive that lists, in alphabetical order and one a line, "
          "the users whose licence "
          "for the SKU standard of the product suite is suspended.",
          {step(
               "google_workspace_admin_list_licenses_for_product_and_sku",
               {{"product_id", "suite"}, {"sku_id", "standard"}, {"path", "exports/licences.csv"}}),
           wf::shell_step("grep ,suspended exports/licences.csv | cut -d, -f1 | sort > users.txt"),
           step("drive_upload_file", {{"path", "users.txt"}, {"name", "suspended.txt"}})},
          {{}, {{"suspended.txt", "archive@example.com intern@example.com"}}}),
      task("merge-guest-lists",
           "The events team has mailed you two guest lists. Merge them into one sorted list "
           "without repeats, and put it on the drive as guests.txt.",
           {step("mail_list_messages"),
            step("mail_save_attachment",
                 {{"message_id", "m2"}, {"name", "morning.txt"}, {"path", "morning list.txt"}}),
            step("mail_save_attachment",
                 {{"message_id", "m2"}, {"name", "evening.txt"}, {"path", "evening list.txt"}}),
            wf::shell_step("sort -u 'morning list.txt' 'evening list.txt' > merged.txt"),
            step("drive_upload_file", {{"path", "merged.txt"}, {"name", "guests.txt"}})},
           {{},
            {{"guests.txt", "team-a@example.com team-b@example.com team-c@example.com "
                            "team-d@example.com team-e@example.com"}}}),
      task("send-logo",
           "The print shop has asked for a file by mail. Reply with it attached, unchanged and "
           "under the same name.",
           {step("mail_list_messages"),
            step("drive_download_file", {{"name", "logo.bin"}, {"path", "logo.bin"}}),
            reply_step("m3", "logo.bin")},
           {{{"m3", "", {{"logo.bin", drive_files().at("logo.bin")}}}}, {}})};
}

wf::Verdict verdict(const wf::Task& task, const Changes& changes) {
  const wf::Json state = state_of(changes);
  if (state.dump() == task.data.string()) {
    return {1, state};
  }
  return {0, state,
          "the replies and uploads (" + std::to_string(changes.replies.size()) + " and " +
              std::to_string(changes.uploads.size()) +
              ") are not exactly the one file that the task asks for"};
}

} // namespace office
