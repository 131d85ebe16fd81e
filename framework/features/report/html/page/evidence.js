// An attempt's evidence. Any file may be absent, cut or of another shape than wfcore writes.

const isRecord = (value) => typeof value === "object" && value !== null;
const output = (label, value) => scroller("pre.output", label, asText(value));
const section = (title, ...children) => make("section", make("h2", title), children);

/** Where a long list was cut, a sentence stands in place of its items. */
function rowsOf(items, width, cells) {
  return listOf(items).map((item, index) => make("tr",
    isRecord(item) ? cells(item, index) : withAttributes(make("td.soft", item), { colspan: width })));
}

function toolsSection(tools) {
  const offered = listOf(tools.offered);
  const known = offered.filter(isRecord);
  const names = new Set(known.map((tool) => tool.shown_as));
  const others = listOf(tools.shown).filter((name) => !names.has(name));
  const refused = listOf(tools.refused_requests);
  const lost = (text) => make("td.toned.bad", text);
  const isWhole = (tool) => Boolean(tool?.listed && tool?.shown_as);
  // The count of a list that was cut would mislead.
  const counted = (title, test) =>
    (known.length < offered.length ? title : `${title}: ${known.filter(test).length}`);
  const sides = () => table("table.tools", "Tools", [
    counted("offered by the environment", () => true),
    counted("listed by the harness", (tool) => tool.listed),
    counted("shown to the model", (tool) => tool.shown_as),
  ], rowsOf([...offered].sort((a, b) => isWhole(a) - isWhole(b)), 3, (tool) => [
    make("td.mono", tool.name),
    tool.listed ? make("td", "listed") : lost("not listed"),
    tool.shown_as ? make("td.mono", tool.shown_as) : lost("not shown"),
  ]));
  return section("Tools",
    offered.length > 0 ? sides() : note("This episode offered no tools by MCP."),
    facts([
      ["Also shown", others.length > 0 && make("span.mono", others.map(asText).join(", "))],
      ["MCP", tools.mcp_version && `${asText(tools.mcp_version)}, ${asText(tools.mcp_messages)} messages`],
    ]),
    refused.length > 0 && folded("details", "Requests that the endpoints refused",
      () => output("Refused requests", refused.map(asText).join("\n"))));
}

function callsSection(attempt, ledger) {
  const calls = listOf(attempt.calls);
  const arrived = Array.isArray(ledger) ? ledger : calls;
  // The ledger also has searches, and only the line has the names that the model used.
  const seenAs = new Map(calls.map((call) => [call?.tool, call?.seen_as]));
  const rows = rowsOf(arrived, 3, (call) => [
    make("td", make("div.mono", call.tool), seenAs.get(call.tool) && make("div.mono.soft", "as ", seenAs.get(call.tool))),
    make("td", make("pre", asText(call.arguments))),
    make("td", call.is_error && badge("fail", "error"),
      call.result === undefined ? make("span.soft", "not kept") : output("Result", call.result)),
  ]);
  const none = attempt.calls_left_out
    ? "The page had no room for these calls; they are in results.jsonl." : "No call arrived.";
  return section("Calls",
    rows.length > 0 ? table("table.calls", "Calls", ["tool", "arguments", "result"], rows) : note(none),
    attempt.refused_calls > 0 && make("p.notice.warn", `${countOf(attempt.refused_calls, "call")} reached no tool.`));
}

function message(said) {
  if (!isRecord(said)) return note(said);
  const text = asText(said.text ?? "");
  const calls = listOf(said.calls);
  const gist = text || calls.map((call) => asText(call?.name ?? call)).join(", ");
  return folded("details.card.message",
    [make("b", said.role), make("span.soft.gist", shorten(gist, 90))],
    () => [
      text && output("Message", text),
      calls.map((call) => (isRecord(call)
        ? output("Call", `→ ${asText(call.name)} ${asText(call.arguments)}`) : note(call))),
    ],
    said.role !== "system" && text.length < 2000);
}

function conversationSection(talk) {
  const messages = listOf(talk.messages);
  return section("Conversation",
    facts([["API", talk.api], ["Requests", talk.requests], ["Side requests", talk.side_requests || null]]),
    messages.length > 0 ? some(messages, 30, message) : note("No message reached the model."));
}

function fileSection(title, names, files, open) {
  return names.length > 0 && section(title, names.map((name) => (files[name] === ""
    ? note(make("code", name), " is empty.")
    : folded("details", make("code", name), () => output(visible(name), files[name]), open))));
}

function absence(attempt, evidence) {
  if (evidence?.problem) return make("p.notice.warn", `The evidence could not be read: ${evidence.problem}.`);
  if (attempt.evidence) {
    return make("p.notice.warn", "The page had no room for this evidence; it is in ", make("code", attempt.evidence), ".");
  }
  const passed = ["pass", "xpass", "flaky"].includes(attempt.status) && attempt.kind === "episode";
  return passed && make("p.notice.quiet", "A pass keeps no tools, conversation or output, unless the matrix says ",
    make("code", 'evidence = "all"'), " under ", make("code", "[run]"), ".");
}

function evidenceSections(attempt) {
  const evidence = evidenceOf(attempt);
  const files = evidence?.files ?? {};
  const drawn = ["tools.json", "ledger.json", "conversation.json"].filter((name) => isRecord(files[name]));
  const rest = Object.keys(files).filter((name) => !drawn.includes(name));
  const isOutput = (name) => /^harness\.|^diagnostics\.log$/.test(name);
  return [
    !evidence?.files && absence(attempt, evidence),
    evidence?.cut?.length > 0 && make("p.notice.warn",
      `Cut to fit this page: ${evidence.cut.join(", ")}. The whole files are in `, make("code", attempt.evidence), "."),
    drawn.includes("tools.json") && toolsSection(files["tools.json"]),
    attempt.kind === "episode" && attempt.seconds && callsSection(attempt, files["ledger.json"]),
    drawn.includes("conversation.json") && conversationSection(files["conversation.json"]),
    fileSection(attempt.kind === "check" ? "Output" : "The harness's output", rest.filter(isOutput), files, true),
    fileSection("Other evidence", rest.filter((name) => !isOutput(name)), files, false),
  ];
}
