// One result: its verdict, its attempts, and the seams of one attempt on a timeline.

// An episode's steps, each with the seams that are observed during it.
const STEPS = new Map([
  ["worker", []],
  ["sandbox", ["sandbox"]],
  ["seed", []],
  ["harness", ["launch", "model", "tool-delivery", "tool-call", "completion"]],
  ["verify", ["verification", "record"]],
  ["cleanup", ["cleanup"]],
]);
const SEAM_TONES = { held: "good", broke: "bad" };
const seamTone = (state) => SEAM_TONES[state] ?? "quiet";

function seamState(attempt, seam) {
  const unbroken = listOf(attempt.not_observed).includes(seam) ? "not observed"
    : seam === "record" && !attempt.audited ? "no record" : "held";
  if (["pass", "xpass", "flaky"].includes(attempt.status)) return unbroken;
  const broken = run.seams.indexOf(attempt.seam);
  if (broken < 0) return "not judged";
  const place = run.seams.indexOf(seam);
  if (place === broken) return "broke";
  if (attempt.code === "record-scored-fault") return "not judged";
  return place < broken ? unbroken : "not reached";
}

function stepBar(tone, start, seconds, total) {
  const bar = make(`span.${tone}`);
  const width = (100 * seconds) / total;
  bar.style.width = `${width}%`;
  bar.style.marginLeft = `min(${(100 * start) / total}%, 100% - 3px)`;
  return make("div.track", bar);
}

/** Every step with seams, and any other in the place where it was taken. */
function stepOrder(taken) {
  const order = [...STEPS.keys()];
  taken.forEach((step, index) => {
    if (!STEPS.has(step)) order.splice(order.indexOf(taken[index - 1]) + 1, 0, step);
  });
  return order;
}

function timeline(attempt) {
  // A line without `stages` still knows how long the harness ran, but not when.
  const stages = attempt.stages ?? { harness: attempt.seconds.harness };
  const names = stepOrder(Object.keys(stages));
  const secondsOf = (step) => (typeof stages[step] === "number" ? stages[step] : null);
  const total = names.reduce((sum, step) => sum + secondsOf(step), 0);
  let start = 0;
  const groups = names.map((step) => {
    const seams = STEPS.get(step) ?? [];
    const states = seams.map((seam) => seamState(attempt, seam));
    const seconds = secondsOf(step);
    const tone = seamTone(states.includes("broke") ? "broke" : states[0]);
    const time = withAttributes(make("td.step",
      make("div.soft", step, " ", seconds === null ? attempt.stages && "did not run" : duration(seconds)),
      attempt.stages && seconds !== null && total > 0 && stepBar(tone, start, seconds, total)),
    { rowspan: Math.max(1, seams.length) });
    start += seconds;
    if (seams.length === 0) return seconds !== null && make("tbody", make("tr", make("td"), make("td"), time));
    return make("tbody", seams.map((seam, index) => make("tr", make("th", seam),
      make("td", make(`span.badge.${seamTone(states[index])}`, states[index])), index === 0 && time)));
  });
  const head = make("thead", make("tr", ["seam", "verdict", "step and time"].map((text) => make("th", text))));
  return section("Seams", scroller("div", "Seams", make("table.timeline", head, groups)),
    attempt.status === "error" && note("The machinery around the workflow broke, so no seam was judged."));
}

function verdictCard(result, view) {
  const cause = run.causes[result.cause - 1];
  const compared = listOf(result.episodes).map((id) => make("div",
    resultByKey.has(id) ? link("a.mono", fragment({ ...view, open: id }), id) : id));
  const warnings = listOf(result.warnings).map((text) => make("div", text));
  return make(`div.card.toned.${toneOf(result.status)}`,
    make("div.row", badge(result.status), make("b", result.seam ?? result.code),
      result.kind !== "episode" && make("span.soft", result.kind)),
    result.reason && make("p", result.reason),
    facts([
      ["Code", result.seam && result.code && make("span.mono", result.code)],
      ["Culprit", cause?.part],
      ["Owner", cause?.owner && make("b", cause.owner)],
      ["Fix", result.fix],
      ["Warnings", warnings.length > 0 && warnings],
      ["Compares", compared.length > 0 && compared],
      ["Run again", command(result.again)],
      ["Enter the sandbox", command(result.enter)],
    ]));
}

function attemptFacts(attempt) {
  const mono = (text) => text && make("span.mono", text);
  const { tokens } = attempt;
  return facts([
    ["Time", duration(attempt.seconds?.total)],
    ["Reward", attempt.reward],
    ["Turns", attempt.turns],
    ["Tokens", tokens && `${asText(tokens.input)} in, ${asText(tokens.output)} out`],
    ["Sandbox", mono(attempt.sandbox_name)],
    ["State digest", mono(attempt.state_digest)],
    ["Evidence", mono(attempt.evidence)],
  ]);
}

function attemptChooser(attempts, chosen, view) {
  const links = attempts.map((attempt, index) => withAttributes(
    link(`a.badge.${toneOf(attempt.status)}`, fragment({ ...view, attempt: index + 1 }),
      `${index + 1}: ${attempt.status}`, attempt.seam && ` (${attempt.seam})`),
    { id: `attempt-${index + 1}`, ...(attempt === chosen && { "aria-current": "true" }) }));
  return section("Attempts", make("div.row", links), chosen.reason && make("p", chosen.reason));
}

function showDetail(result, view) {
  const attempts = listOf(result.attempts).filter(isRecord);
  // Of a flaky episode, the attempt that failed is the one to look at.
  const attempt = attempts[view.attempt - 1] ?? attempts.at(result.status === "flaky" ? 0 : -1) ?? result;
  const list = { ...view, open: "", attempt: "" };
  const found = matching(view);
  const place = found.indexOf(result);
  const neighbour = (id, other, label) => place >= 0 && other
    && withAttributes(link("a", fragment({ ...list, open: other.key }), label), { id });
  fill(byId("detail"),
    make("nav.row", withAttributes(link("a", fragment(list), "← All results"), { id: "back" }), make("span.last"),
      neighbour("previous", found[place - 1], "Previous"), neighbour("next", found[place + 1], "Next")),
    withAttributes(make("h1", result.key), { id: "detail-title", tabindex: -1 }),
    verdictCard(result, list),
    attempts.length > 0 && attemptChooser(attempts, attempt, view),
    attemptFacts(attempt),
    attempt.kind === "episode" && attempt.seconds && timeline(attempt),
    evidenceSections(attempt));
}
