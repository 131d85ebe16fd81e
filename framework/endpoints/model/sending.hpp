#pragma once

// Writes a model's answer to the harness, in the API's own form.

#include "domain/model_fault.hpp"
#include "endpoints/http/server.hpp"
#include "endpoints/model/codecs/api.hpp"

namespace wfcore {

void send_reply(const ModelApi& api, const ModelRequest& request, const ModelReply& reply,
                httplib::Response& response);
void send_failure(const ModelApi& api, const ModelFailure& failure, httplib::Response& response);
/// Sends the start of an answer, up to the middle of its text, and drops the connection.
void send_cut(const ModelApi& api, const ModelRequest& request, httplib::Response& response);

} // namespace wfcore
