#include "endpoints/tools/mcp_stateless_request.hpp"

#include "base/text.hpp"
#include "endpoints/tools/mcp_protocol.hpp"

#include <openssl/evp.h>

namespace wfcore {
namespace {

/// None if the header is absent or malformed.
std::optional<std::string> decoded_header(const httplib::Request& request,
                                          const std::string& name) {
  constexpr std::string_view opening = "=?base64?";
  std::string value = request.get_header_value(name);
  if (!request.has_header(name) || std::any_of(value.begin(), value.end(), [](unsigned char byte) {
        return byte > '~' || (byte < ' ' && byte != '\t');
      })) {
    return std::nullopt;
  }
  if (value.size() < opening.size() + 2 || !value.starts_with(opening) || !value.ends_with("?=")) {
    return value;
  }
  const std::string encoded = value.substr(opening.size(), value.size() - opening.size() - 2);
  const std::size_t padding = encoded.size() - std::min(encoded.find('='), encoded.size());
  std::string decoded(encoded.size(), '\0');
  const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(decoded.data()),
                                   reinterpret_cast<const unsigned char*>(encoded.data()),
                                   static_cast<int>(encoded.size()));
  if (size < 0 || padding > 2 || encoded.size() % 4 != 0) {
    return std::nullopt;
  }
  return decoded.substr(0, static_cast<std::size_t>(size) - padding);
}

bool mirrors(const httplib::Request& request, const std::string& name, const json::value& value) {
  if (value.is_null()) {
    return !request.has_header(name);
  }
  const auto given = decoded_header(request, name);
  if (!given || value.is_string()) {
    return given && value.get_string() == *given;
  }
  const json::value parsed = try_parse_json(*given).value_or(nullptr);
  if (parsed.is_number() && value.is_number()) {
    return parsed.to_number<double>() == value.to_number<double>();
  }
  return parsed == value;
}

/// The first header that a schema's `x-mcp-header` asks for and that differs from its argument.
std::string unmirrored_argument(const httplib::Request& request, const json::value& schema,
                                const json::value& arguments) {
  for (const auto& property : object_at(schema, "properties")) {
    const json::value& argument = field(arguments, property.key());
    const std::string name = text_at(property.value(), "x-mcp-header");
    std::string header = "Mcp-Param-" + name;
    if (!name.empty() && !mirrors(request, header, argument)) {
      return header;
    }
    if (header = unmirrored_argument(request, property.value(), argument); !header.empty()) {
      return header;
    }
  }
  return {};
}

std::string unmirrored_header(const httplib::Request& request, const json::value& message,
                              const OfferedTool* tool) {
  const std::string method = text_at(message, "method");
  const json::value& params = field(message, "params");
  if (request.get_header_value("Mcp-Method") != method) {
    return "Mcp-Method";
  }
  if (method != "tools/call") {
    return {};
  }
  if (!mirrors(request, "Mcp-Name", field(params, "name"))) {
    return "Mcp-Name";
  }
  return tool == nullptr
             ? ""
             : unmirrored_argument(request, tool->input_schema, field(params, "arguments"));
}

std::string stated_revision(const httplib::Request* request, const json::value& message) {
  if (request != nullptr) {
    return request->get_header_value("MCP-Protocol-Version");
  }
  const json::string* named = request_meta(message, "protocolVersion").if_string();
  return named != nullptr ? std::string(*named) : "";
}

} // namespace

bool is_stateless(const httplib::Request* request, const json::value& message) {
  const std::string revision = stated_revision(request, message);
  const std::string method = text_at(message, "method");
  return !request_meta(message, "protocolVersion").is_null() || method == "server/discover" ||
         (method != "initialize" && !revision.empty() && !has(handshake_revisions, revision));
}

json::value stateless_refusal(const httplib::Request* request, const json::value& message,
                              const OfferedTool* called) {
  const json::value& id = field(message, "id");
  if (text_at(message, "jsonrpc") != "2.0" || text_at(message, "method").empty()) {
    return rpc_error(id, invalid_request, "not a single JSON-RPC 2.0 request or notification");
  }
  const auto mismatch = [&id](const std::string& header) {
    return rpc_error(id, header_mismatch, header + " is missing, or differs from the body");
  };
  const std::string revision = stated_revision(request, message);
  const json::value& named = request_meta(message, "protocolVersion");
  if (named.is_string() && named.get_string() != revision) {
    return mismatch("MCP-Protocol-Version");
  }
  if (!revision.empty() && revision != stateless_revision) {
    return rpc_error(id, unsupported_revision, "Unsupported protocol version",
                     {{"supported", all_revisions()}, {"requested", revision}});
  }
  if (id.is_null()) {
    return nullptr;
  }
  if (!named.is_string() || !request_meta(message, "clientCapabilities").is_object()) {
    return rpc_error(id, invalid_params, "_meta must give protocolVersion and clientCapabilities");
  }
  if (const json::value& level = request_meta(message, "logLevel");
      !level.is_null() && !log_severity(level)) {
    return rpc_error(id, invalid_params, "Invalid log level");
  }
  const std::string header = request != nullptr ? unmirrored_header(*request, message, called) : "";
  return header.empty() ? json::value() : mismatch(header);
}

} // namespace wfcore
