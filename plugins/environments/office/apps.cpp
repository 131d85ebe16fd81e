#include "apps.hpp"

#include <algorithm>

namespace office {
namespace {

struct Message {
  std::string id;
  std::string from;
  std::string subject;
  std::string body;
  wf::StringMap attachments{};
};

const std::vector<Message> inbox{
    {"m1", "finance@example.com", "March expenses",
     "Please total the sheet expenses-march.csv on the drive."},
    {"m2",
     "events@example.com",
     "Guest lists",
     "Here are the two lists. Some guests are on both.",
     {{"morning.txt", "team-c@example.com\nteam-a@example.com\nteam-d@example.com\n"},
      {"evening.txt", "team-b@example.com\nteam-a@example.com\nteam-e@example.com\n"}}},
    {"m3", "print@example.com", "Logo", "Could you send us logo.bin from the drive?"}};

const std::map<std::pair<std::string, std::string>, std::string> licences{
    {{"suite", "standard"},
     "user,status\nsales@example.com,active\nintern@example.com,suspended\n"
     "support@example.com,active\narchive@example.com,suspended\n"},
    {{"suite", "plus"}, "user,status\nfinance@example.com,active\nlegal@example.com,suspended\n"}};

/// A mistake of the caller's.
struct Refusal {
  int status;
  std::string text;
};

struct Call {
  const wf::Json& arguments;
  const wf::Sandbox& sandbox;
  Changes& changes;

  const std::string& text(const char* name) const { return arguments[name].string(); }

  wf::Json save(const std::string& content) const {
    sandbox.put(text("path"), content);
    return wf::Object{{"saved", text("path")}, {"bytes", content.size()}};
  }

  const Message& message() const {
    const auto found = std::find_if(inbox.begin(), inbox.end(), [&](const Message& one) {
      return one.id == text("message_id");
    });
    if (found == inbox.end()) {
      throw Refusal{404, "There is no message " + text("message_id") + "."};
    }
    return *found;
  }
};

const std::string& file_in(const wf::StringMap& files, const std::string& name) {
  const auto found = files.find(name);
  if (found == files.end()) {
    throw Refusal{404, "There is no file " + name + "."};
  }
  return found->second;
}

wf::Json listing(const wf::StringMap& files) {
  wf::Json entries = wf::Array{};
  for (const auto& [name, content] : files) {
    entries.push(wf::Object{{"name", name}, {"bytes", content.size()}});
  }
  return entries;
}

wf::StringMap whole_drive(const Changes& changes) {
  wf::StringMap files = changes.uploads;
  files.insert(drive_files().begin(), drive_files().end());
  return files;
}

wf::Json upload(const Call& call) {
  if (drive_files().contains(call.text("name"))) {
    throw Refusal{409, call.text("name") + " is already on the drive."};
  }
  const std::string content = call.sandbox.get(call.text("path"));
  call.changes.uploads[call.text("name")] = content;
  return wf::Object{{"uploaded", call.text("name")}, {"bytes", content.size()}};
}

wf::Json list_messages(const Call& /*call*/) {
  wf::Json messages = wf::Array{};
  for (const Message& message : inbox) {
    messages.push(wf::Object{{"message_id", message.id},
                             {"from", message.from},
                             {"subject", message.subject},
                             {"body", message.body},
                             {"attachments", listing(message.attachments)}});
  }
  return messages;
}

wf::Json reply(const Call& call) {
  Reply sent{call.message().id, call.text("body"), {}};
  for (const std::string& path : call.arguments["attachments"].strings()) {
    if (!sent.attachments.emplace(path.substr(path.rfind('/') + 1), call.sandbox.get(path))
             .second) {
      throw Refusal{400, "Two attachments have the same name."};
    }
  }
  call.changes.replies.push_back(sent);
  return wf::Object{{"sent_to", call.message().from}, {"attachments", listing(sent.attachments)}};
}

wf::Json export_licences(const Call& call) {
  const auto found = licences.find({call.text("product_id"), call.text("sku_id")});
  if (found == licences.end()) {
    throw Refusal{404, "The product suite has the SKUs standard and plus; there are no others."};
  }
  return call.save(found->second);
}

struct Operation {
  const char* app;
  const char* name;
  const char* description;
  std::vector<std::pair<std::string, const char*>>
      parameters; ///< Required text, but for `attachments`.
  wf::Json (*run)(const Call&);

  std::string full_name() const { return std::string(app) + "_" + name; }
};

constexpr const char* save_as = "Where to save it in your workspace.";
constexpr const char* a_message = "The id of a message in the inbox.";

const std::vector<Operation> operations{
    {"drive",
     "list_files",
     "List the files on the shared drive.",
     {},
     [](const Call& call) { return listing(whole_drive(call.changes)); }},
    {"drive",
     "download_file",
     "Download a file from the drive into your workspace.",
     {{"name", "Its name on the drive."}, {"path", save_as}},
     [](const Call& call) {
       return call.save(file_in(whole_drive(call.changes), call.text("name")));
     }},
    {"drive",
     "upload_file",
     "Upload a file from your workspace to the drive.",
     {{"path", "The file in your workspace."}, {"name", "Its name on the drive."}},
     upload},
    {"mail",
     "list_messages",
     "Read the inbox: each message with its text and the names of its attachments.",
     {},
     list_messages},
    {"mail",
     "save_attachment",
     "Save an attachment of a message into your workspace.",
     {{"message_id", a_message}, {"name", "The attachment's name."}, {"path", save_as}},
     [](const Call& call) {
       return call.save(file_in(call.message().attachments, call.text("name")));
     }},
    {"mail",
     "reply",
     "Reply to a message, and attach files from your workspace.",
     {{"message_id", a_message},
      {"body", "The text."},
      {"attachments", "Paths in your workspace."}},
     reply},
    {"google_workspace_admin",
     "list_licenses_for_product_and_sku",
     "Export who holds a licence, and its status, as a CSV file.",
     {{"product_id", "The product."}, {"sku_id", "Its edition."}, {"path", save_as}},
     export_licences}};

void check_arguments(const Operation& operation, const wf::Json& arguments) {
  for (const wf::Member& given : arguments.object()) {
    if (std::none_of(operation.parameters.begin(), operation.parameters.end(),
                     [&](const auto& parameter) { return parameter.first == given.key; })) {
      throw Refusal{400, "There is no parameter " + given.key + "."};
    }
  }
  for (const auto& [name, about] : operation.parameters) {
    if (name != "attachments" &&
        (!arguments[name].is_string() || arguments[name].string().empty())) {
      throw Refusal{400, name + " is required, as text."};
    }
  }
}

} // namespace

const wf::StringMap& drive_files() {
  static const wf::StringMap files = [] {
    std::string logo;
    for (int byte = 0; byte < 1024; ++byte) {
      logo += static_cast<char>(byte * 7);
    }
    return wf::StringMap{
        {"expenses-february.csv", "item,amount\ntrain,88\nlunch,31\n"},
        {"expenses-march.csv", "item,amount\ntrain,120\nhotel,342\nlunch,27\nprinting,64\n"},
        {"logo.bin", logo}};
  }();
  return files;
}

std::vector<wf::Tool> tools() {
  std::vector<wf::Tool> offered;
  for (const Operation& operation : operations) {
    wf::Json properties = wf::Object{};
    wf::Strings required;
    for (const auto& [name, about] : operation.parameters) {
      wf::Json& property =
          properties.set(name, wf::Object{{"type", "string"}, {"description", about}});
      if (name == "attachments") {
        property.set("type", "array");
        property.set("items", wf::Object{{"type", "string"}});
      } else {
        required.push_back(name);
      }
    }
    offered.push_back(
        {operation.full_name(), operation.description,
         wf::Object{{"type", "object"}, {"properties", properties}, {"required", required}},
         operation.app});
  }
  return offered;
}

wf::ToolResult call_tool(const std::string& tool, const wf::Json& arguments,
                         const wf::Sandbox& sandbox, Changes& changes) {
  const auto operation =
      std::find_if(operations.begin(), operations.end(),
                   [&](const Operation& one) { return one.full_name() == tool; });
  try {
    if (operation == operations.end()) {
      throw Refusal{404, "There is no tool " + tool + "."};
    }
    check_arguments(*operation, arguments);
    return {operation->run({arguments, sandbox, changes}).dump()};
  } catch (const Refusal& refusal) {
    return {.text = refusal.text, .is_error = true, .status = refusal.status};
  } catch (const wf::Error& error) { // a value of the wrong type, or a path that cannot be used
    if (error.status == WF_BROKEN) {
      throw;
    }
    return {error.what(), true};
  }
}

} // namespace office
