#include "run/gateway_control.hpp"

#include "base/interrupt.hpp"
#include "judge/gateway/gateway_seam.hpp"

namespace wfcore {

Gateway gateway_of(const Model& model) {
  const GatewaySpec& spec = model.spec.gateway.value();
  Gateway gateway{spec.service, spec.model, spec.upstream_apis, spec.dispatcher};
  gateway.server.key = model.key;
  return gateway;
}

bool needs_control(const Planned& episode, const Result& result) {
  // What the API behind the gateway refused was traced to the harness's own request, which another
  // API may well accept.
  return episode.model->spec.gateway && result.status == Status::fail && interrupted() == 0 &&
         result.culprit.value().kind == CulpritKind::harness && result.seam >= Seam::model &&
         !result.code.ends_with("-refused");
}

void apply_control(const Planned& episode, const Result& control, Result& result) {
  if (control.status != Status::pass) {
    return;
  }
  const std::string& name = episode.model->spec.gateway.value().service;
  result.blame(GatewayFaults{name}.breaks_harness(result.reason), name);
  result.reward.reset();
  result.state_digest.clear();
}

} // namespace wfcore
