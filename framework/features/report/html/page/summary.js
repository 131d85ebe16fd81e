// What no filter changes: the verdict, the causes, the flakes and the appendix.

const ALL_WELL = 0;
const SOMETHING_FAILED = 1;

const listLink = (shape, view, ...children) =>
  withAttributes(link(shape, fragment(view), children), { "data-to-list": "" });

function headline() {
  const broken = results.filter((result) => BROKEN.includes(result.status)).length;
  const what = `${number(broken)} of ${countOf(results.length, "result")} broke, from ${countOf(run.causes.length, "cause")}`;
  if (run.exit_status === SOMETHING_FAILED) return ["bad", `Failed: ${what}`];
  if (run.exit_status !== ALL_WELL) {
    return ["error", `Incomplete: ${broken ? what : "nothing failed, but not everything ran"}`];
  }
  const flaky = results.filter((result) => result.status === "flaky").length;
  return flaky ? ["warn", `Passed, with ${number(flaky)} flaky`] : ["good", "Passed"];
}

function showVerdict() {
  const [tone, verdict] = headline();
  const title = `${verdict}; ${run.coverage}`;
  const counts = statusCounts(results);
  const share = counts.map(([status, count]) => {
    const part = make(`span.${toneOf(status)}`);
    part.style.flexGrow = count;
    return part;
  });
  const started = run.started.replace("T", " ").replace("Z", " UTC");
  fill(byId("verdict"), make(`div.card.toned.${tone}`,
    make("h1", title),
    note(run.matrix_file.split("/").pop(), started && [" · started ", make("time", started)]),
    run.shards > 1 && make("p.notice.quiet", `This is shard ${run.shard} of ${run.shards} alone.`),
    run.gaps.map((gap) => make("p.notice.error", make("b", "Not whole: "), gap, ".")),
    make("div.share", share),
    make("div.row", counts.map(([status, count]) =>
      listLink(`a.badge.${toneOf(status)}`, { status }, `${number(count)} ${status}`)))));
  return title;
}

function causeCard([place, members]) {
  const cause = run.causes[place - 1];
  const first = members.find((result) => result.reason === cause.reason) ?? members[0];
  const others = listOf(cause.other_reasons);
  const unit = first.kind === "episode" ? "episode" : "result";
  return make(`article.card.toned.${toneOf(cause.status)}`,
    make("div.row", badge(cause.status), make("h3", cause.title),
      members.length > 1
        && listLink("a.last", { cause: place }, `List the ${countOf(members.length, unit)}`)),
    make("p", cause.reason),
    others.length > 0 && folded("details.soft", "Other wordings", () => others.map((text) => make("p", text))),
    facts([
      ["Owner", cause.owner ? make("b", cause.owner) : make("span.soft", "none is named in the matrix")],
      ["Code", cause.code && make("span.mono", cause.code)],
      ["Fix", cause.fix],
      [members.length > 1 ? "Example" : "Details", link("a.mono", fragment({ open: first.key }), first.key)],
      ["Run again", command(cause.again)],
    ]));
}

function showCauses() {
  const groups = [...groupBy(results.filter((result) => result.cause), (result) => result.cause)]
    .sort(([a], [b]) => a - b);
  const title = withAttributes(make("h2", "What broke"), { id: "causes-title" });
  fill(byId("causes"), title, some(groups, 8, causeCard)).hidden = groups.length === 0;
}

function sentences(title, texts) {
  return texts.length > 0
    && [make("h2", title), make("div.card", some(texts, 10, (text) => make("p", text)))];
}

function showFlakes() {
  fill(byId("flakes"), sentences("Flakes", run.flakes));
}

function skipCard(members) {
  const [first] = members;
  const reasons = [...groupBy(members, (result) => `${result.reason}\n${result.fix}`).values()];
  return make("div.card",
    make("div.row", make("h3", first.code ?? "no code"),
      listLink("a.last", { status: "skip", code: first.code }, `List ${countOf(members.length, "skip")}`)),
    some(reasons, 3, ([skip]) => make("p", skip.reason, skip.fix && make("span.soft", ` Fix: ${skip.fix}`))));
}

function showAppendix() {
  const skips = [...groupBy(results.filter((result) => result.status === "skip"), (result) => result.code).values()];
  const plugins = () => table("table", "Plugins", ["kind", "name", "plugin", "program", "owner"],
    run.plugins.map((plugin) => make("tr",
      [plugin.kind, plugin.name, `${plugin.plugin} ${plugin.version}`, plugin.program_version, plugin.owner]
        .map((text) => make("td", text)))));
  fill(byId("appendix"),
    sentences("Rewards of live models", run.rates),
    skips.length > 0 && [make("h2", "Skips"), some(skips, 10, skipCard)],
    make("h2", "About this run"),
    run.left_out.map((text) => make("p.notice.warn", text)),
    folded("details", `Versions: wfcore ${run.wfcore_version} and ${countOf(run.plugins.length, "plugin")}`, plugins),
    note("Keys: Tab and Enter reach everything, / goes to the search, and Esc goes back to the list."));
}
