// The run as html_report.cpp embedded it, and the view of it that the URL's fragment names.

const AXES = ["provider", "harness", "environment", "exposure", "model", "task"];
const EXACT_FILTERS = ["kind", ...AXES, "seam", "code", "cause"];
const FILTERS = ["text", "status", ...EXACT_FILTERS];
const BROKEN = ["fail", "xpass", "error"];

const linesOf = (id) => byId(id).textContent.split("\n").filter(Boolean);

function severity(status) {
  const place = Object.keys(STATUSES).indexOf(status);
  return place < 0 ? Object.keys(STATUSES).length : place;
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

/** [status, count], the worst first. */
function statusCounts(members) {
  return [...groupBy(members, (result) => result.status)]
    .map(([status, group]) => [status, group.length])
    .sort(([a], [b]) => severity(a) - severity(b));
}

const run = JSON.parse(byId("run-data").textContent);
const inOrder = new Intl.Collator("en", { numeric: true }).compare;
const results = linesOf("result-data").map((line) => JSON.parse(line));
const resultByKey = new Map();
for (const result of results) {
  const name = result.repeat ? `${result.id} #${result.repeat}` : result.id;
  result.key = resultByKey.has(name) ? `${name} (${resultByKey.size})` : name;
  resultByKey.set(result.key, result);
}
results.sort((a, b) => severity(a.status) - severity(b.status) || inOrder(a.key, b.key));

for (const cause of run.causes) cause.title = [cause.part, cause.where].filter(Boolean).join(": ");

let evidenceLines;
/** {files, cut} or {problem}; nothing if there was no room. Parsed only when it is looked at. */
function evidenceOf(attempt) {
  evidenceLines ??= new Map(linesOf("evidence-data").map((line) => [parseInt(line, 10), line]));
  const line = evidenceLines.get(attempt.evidence_number);
  return line && JSON.parse(line.slice(line.indexOf(" ")));
}

const currentView = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function fragment(view) {
  const set = Object.entries(view).filter(([, value]) => value || value === 0);
  return `#${new URLSearchParams(set).toString().replaceAll("%2F", "/")}`;
}

function matching(view) {
  const exact = EXACT_FILTERS.filter((name) => view[name]);
  const statuses = view.status === "broken" ? BROKEN : [view.status];
  const words = (view.text ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  const textOf = (result) => (result.words ??=
    [result.id, result.seam, result.code, result.reason, result.fix, ...listOf(result.warnings),
      run.causes[result.cause - 1]?.owner].join(" ").toLowerCase());
  return results.filter((result) => (!view.status || statuses.includes(result.status))
    && exact.every((name) => String(result[name] ?? "") === view[name])
    && words.every((word) => textOf(result).includes(word)));
}
