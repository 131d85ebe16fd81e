// Shows the view that the fragment names, and keeps the keyboard's place.

const title = showVerdict();
let opened; // the result whose details are shown
let cameFrom; // the link to focus on the way back from it
let goesToList = false;

function change(part) {
  // Typing in a filter must not fill the browser's history.
  location.replace(fragment({ ...currentView(), page: "", ...part }));
}

function focusOn(element, block) {
  element?.focus({ preventScroll: true });
  element?.scrollIntoView({ block });
}

function show() {
  const view = currentView();
  const focused = document.activeElement?.id;
  const before = opened;
  opened = resultByKey.get(view.open);
  byId("overview").hidden = Boolean(opened);
  byId("detail").hidden = !opened;
  document.title = `${opened ? visible(opened.key) : title} · wfcore`;
  if (opened) {
    showDetail(opened, view);
    if (before !== opened) scrollTo(0, 0);
    ((before && focused && byId(focused)) || byId("detail-title")).focus({ preventScroll: true });
    return;
  }
  fill(byId("detail"));
  showResults({ ...view, open: "", attempt: "" }, change);
  if (before) {
    const row = [...byId("list").querySelectorAll("a")]
      .find((a) => a.getAttribute("href") === fragment({ ...view, open: before.key }));
    focusOn(cameFrom?.isConnected ? cameFrom : row ?? byId("list-title"), "center");
  } else if (goesToList) {
    focusOn(byId("list-title"), "start");
  } else if (focused) {
    byId(focused)?.focus({ preventScroll: true });
  }
  goesToList = false;
}

byId("overview").addEventListener("click", (event) => {
  const followed = event.target.closest("a");
  if (!followed || event.ctrlKey || event.metaKey || event.shiftKey) return;
  cameFrom = followed;
  goesToList = followed.hasAttribute("data-to-list");
  if (followed.href === location.href) show();
});

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape" && opened) {
    byId("back").click();
  } else if (event.key === "/" && !opened && event.target.tagName !== "INPUT") {
    event.preventDefault();
    byId("filter-text").focus();
  }
});

addEventListener("hashchange", show);
showCauses();
showFlakes();
showFilters(change);
showAppendix();
show();
byId("waiting").remove();
