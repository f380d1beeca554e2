// Filters and sorts the grid. Without this script the page shows all of it.
const rows = [...document.querySelectorAll("tr.cluster")];
const search = document.querySelector("#search");
const state = document.querySelector("#state");

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  for (const row of rows) {
    const text = (row.dataset.words + " " + row.textContent).toLowerCase();
    const hasState = state.value === "" || row.dataset.state === state.value;
    row.hidden = !hasState || !words.every(word => text.includes(word));
  }
  for (const group of document.querySelectorAll("#grid tbody")) {
    group.hidden = group.querySelector("tr.cluster:not([hidden])") === null;
  }
  document.querySelector("#shown").textContent = rows.filter(row => !row.hidden).length + " of " + rows.length + " shown";
}

// The rows stay within their stage or Supervisor.
function sort(heading, key) {
  const isAscending = heading.ariaSort !== "ascending";
  for (const other of document.querySelectorAll("#grid thead th")) {
    other.ariaSort = null;
  }
  heading.ariaSort = isAscending ? "ascending" : "descending";
  const collator = new Intl.Collator("en", {numeric: true});
  rows.sort((a, b) => collator.compare(a.dataset[key], b.dataset[key]) * (isAscending ? 1 : -1));
  for (const row of rows) {
    row.parentNode.append(row);
  }
}

search.addEventListener("input", filter);
state.addEventListener("change", filter);
for (const button of document.querySelectorAll("#grid thead button")) {
  button.addEventListener("click", () => sort(button.parentNode, button.dataset.key));
}
document.querySelector("#controls").hidden = false;
filter();
