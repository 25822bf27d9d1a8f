// Without this script the page shows every tab in turn, and points keep their own tooltips.
const STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };

function neighbour(items, current, key) {
  if (key === "Home") return items[0];
  if (key === "End") return items.at(-1);
  if (!(key in STEPS)) return undefined;
  const index = items.indexOf(current);
  return index < 0 ? items[0] : items.at((index + STEPS[key]) % items.length);
}

function onArrows(element, items, move) {
  element.addEventListener("keydown", (event) => {
    const next = event.altKey ? undefined : neighbour(items, document.activeElement, event.key);
    if (!next) return;
    event.preventDefault();
    move(next);
  });
}

const made = (name, properties) => Object.assign(document.createElement(name), properties);

// Tabs. The address holds the tab or the search, so Back, Forward and shared links work.
const bar = document.getElementById("tabs");
const tabs = [...bar.children];
const paneOf = (tab) => document.getElementById(tab.hash.slice(1));
const search = document.getElementById("search");
const found = document.getElementById("found");
const FIND = "#find=";

function followAddress() {
  const query = location.hash.startsWith(FIND) && new URLSearchParams(location.hash.slice(1)).get("find");
  const chosen = tabs.find((tab) => tab.hash === location.hash) ?? tabs[0];
  for (const tab of tabs) {
    const isOpen = tab === chosen && !query;
    tab.setAttribute("aria-selected", isOpen);
    tab.tabIndex = tab === chosen ? 0 : -1;
    paneOf(tab).hidden = !isOpen;
  }
  if (search.value.trim() !== query) search.value = query || "";
  found.hidden = !query;
  found.replaceChildren(...(query ? findings(query) : []));
}

function go(hash, isNewStep = true) {
  if (hash !== location.hash) history[isNewStep ? "pushState" : "replaceState"](null, "", hash);
  followAddress();
  if (bar.getBoundingClientRect().top <= 0) scrollTo(0, 0);
}

function openTab(tab) {
  go(tab.hash);
  tab.focus({ preventScroll: true });
}

bar.setAttribute("role", "tablist");
for (const tab of tabs) {
  tab.setAttribute("role", "tab");
  tab.setAttribute("aria-controls", paneOf(tab).id);
  paneOf(tab).setAttribute("role", "tabpanel");
  paneOf(tab).setAttribute("aria-labelledby", tab.id);
  tab.addEventListener("click", (event) => {
    event.preventDefault();
    openTab(tab);
  });
}
onArrows(bar, tabs, openTab);

// Tables sort by any column, and long ones can be filtered. Cells without a number come last.
const MOST_UNFILTERED_ROWS = 12;
const collator = new Intl.Collator("en", { numeric: true });

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const keyed = [...body.rows].map((row) => {
    const cell = row.cells[heading.cellIndex];
    const value = Number(cell.dataset.value?.replace("inf", "Infinity"));
    return { row, value, text: cell.textContent };
  });
  keyed.sort((a, b) =>
    isNaN(a.value) - isNaN(b.value) || sign * (a.value - b.value || collator.compare(a.text, b.text)));
  body.append(...keyed.map((item) => item.row));
}

function filterBox(table) {
  const box = made("input", { type: "search", className: "filter", placeholder: "Filter rows" });
  box.setAttribute("aria-label", `Filter the rows of ${table.caption.textContent}`);
  box.addEventListener("input", () => {
    const words = box.value.toLowerCase().split(/\s+/);
    for (const row of table.tBodies[0].rows) {
      const text = [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
  });
  return box;
}

for (const table of document.querySelectorAll("table")) {
  for (const heading of table.tHead.rows[0].cells) {
    heading.replaceChildren(made("button", { type: "button", textContent: heading.textContent }));
  }
  if (table.tBodies[0].rows.length > MOST_UNFILTERED_ROWS) table.parentElement.before(filterBox(table));
}
addEventListener("click", (event) => {
  const heading = event.target.closest("th");
  if (heading) sortBy(heading);
});

// The search copies an algorithm's rows from the tables of every benchmark.
const nameKey = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "") || text;

function findings(query) {
  const tables = [...document.querySelectorAll(".tab table.searched")];
  const nameOf = (row) => row.cells[0].textContent.replace(/ \(modified .*/, "");
  const blocks = tabs.flatMap((tab) => {
    const own = tables.filter((table) => paneOf(tab).contains(table));
    const names = new Set(own.flatMap((table) => {
      const alias = [...table.tHead.rows[0].cells].findIndex((cell) => cell.textContent === "Also called");
      const fits = (row) => [nameOf(row), row.cells[alias]?.textContent ?? ""]
        .some((name) => nameKey(name).includes(nameKey(query)));
      return [...table.tBodies[0].rows].filter(fits).map(nameOf);
    }));
    return own.flatMap((table) => {
      const rows = [...table.tBodies[0].rows].filter((row) => names.has(nameOf(row)));
      if (!rows.length) return [];
      const copy = made("table", { className: "searched" });
      copy.append(table.caption.cloneNode(true), table.tHead.cloneNode(true));
      copy.createTBody().append(...rows.map((row) => Object.assign(row.cloneNode(true), { hidden: false })));
      const frame = made("div", { className: "scroll", tabIndex: 0 });
      frame.append(copy);
      return [frame];
    });
  });
  const said = blocks.length ? `Results for “${query}”` : `The record has no result called “${query}”`;
  return [made("h2", { textContent: said }), ...blocks];
}

let tabBeforeSearch = tabs[0].hash;
search.hidden = false;
search.addEventListener("input", () => {
  const isSearching = location.hash.startsWith(FIND);
  if (!isSearching) tabBeforeSearch = location.hash || tabs[0].hash;
  const query = search.value.trim();
  go(query ? FIND + encodeURIComponent(query) : tabBeforeSearch, !isSearching);
});
addEventListener("popstate", followAddress);
followAddress();
document.body.classList.remove("loading");

// Paper cannot be unfolded.
let unfolded = [];
addEventListener("beforeprint", () => {
  unfolded = [...document.querySelectorAll("details:not([open])")];
  for (const item of unfolded) item.open = true;
});
addEventListener("afterprint", () => {
  for (const item of unfolded) item.open = false;
});

// Points. A point's title has a line for it, and one for each point that coincides with it.
const tip = document.getElementById("tip");
let named = null;

function showTip(spot) {
  const box = spot.getBoundingClientRect();
  const lines = spot.getAttribute("aria-label").split("\n");
  tip.replaceChildren(...lines.map((textContent) => made("div", { textContent })));
  tip.style.left = "0";
  tip.hidden = false;
  const room = document.documentElement.clientWidth - tip.offsetWidth - 4;
  tip.style.left = `${scrollX + Math.max(4, Math.min(box.left - 20, room))}px`;
  tip.style.top = `${scrollY + box.bottom + 8}px`;
  named = spot;
}

function hideTip() {
  tip.hidden = true;
  named = null;
}

for (const panel of document.querySelectorAll(".panel")) {
  const spots = [...panel.querySelectorAll(".spot")];
  for (const spot of spots) {
    const title = spot.querySelector("title");
    spot.setAttribute("aria-label", title.textContent);
    title.remove();
    spot.setAttribute("tabindex", "-1"); // a panel is one stop of the Tab key, not thirty
    let isFirstTouch = false;
    spot.addEventListener("pointerdown", (event) => {
      isFirstTouch = event.pointerType === "touch" && named !== spot;
    });
    // A finger cannot hover, so its first tap names the paper and its second follows the link.
    spot.addEventListener("click", (event) => {
      if (isFirstTouch) event.preventDefault();
      isFirstTouch = false;
      showTip(spot);
    });
    for (const name of ["mouseenter", "focus"]) spot.addEventListener(name, () => showTip(spot));
    for (const name of ["mouseleave", "blur"]) spot.addEventListener(name, hideTip);
  }
  onArrows(panel, spots, (spot) => spot.focus());
}
addEventListener("keydown", (event) => event.key === "Escape" && hideTip());
