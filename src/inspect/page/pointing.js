// Pointing at a row highlights its counterparts. A click, or an arrow key, keeps them so.

let pointed = null;
let isPinned = false;

function mark(row, isOn) {
  row.classList.toggle('pointed', isOn);
  for (const each of [row, ...row.links, ...row.arrows]) each.classList.toggle('linked', isOn);
}

/** Scrolls the column to the first of these rows, unless one of them is in view. */
function reveal(column, rows) {
  const view = column.getBoundingClientRect();
  const tops = rows.filter(row => column.contains(row)).map(row => row.getBoundingClientRect().top - view.top);
  if (!tops.length || tops.some(top => top >= 0 && top + rowHeight <= column.clientHeight)) return;
  column.scrollTop += tops.reduce((a, b) => Math.min(a, b)) - column.clientHeight / 3;
}

function pointAt(row) {
  if (row === pointed) return;
  if (pointed) mark(pointed, false);
  pointed = row;
  if (!row) return;
  mark(row, true);
  for (const column of document.querySelectorAll('#columns .code')) reveal(column, [...row.links]);
}

function pin(row) {
  isPinned = row !== null;
  pointAt(row);
}

function stepRow(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === 'Escape') pin(null);
  if (!step) return;
  event.preventDefault();
  const rows = [...event.target.querySelectorAll('.row')];
  const next = rows[Math.max(0, rows.indexOf(pointed) + step)];
  if (!next) return;
  pin(next);
  reveal(event.target, [next]);
}

function startPointing() {
  const columns = byId('columns');
  const rowOf = event => event.target.closest('.row');
  columns.addEventListener('mouseover', event => isPinned || pointAt(rowOf(event)));
  columns.addEventListener('mouseleave', () => isPinned || pointAt(null));
  columns.addEventListener('click', event => pin(isPinned && rowOf(event) === pointed ? null : rowOf(event)));
  columns.addEventListener('keydown', stepRow);
}
