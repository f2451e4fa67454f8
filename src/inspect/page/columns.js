// The three columns of one method, and what links their rows.

function link(row, others) {
  for (const other of others) {
    row.links.add(other);
    other.links.add(row);
  }
}

function tint(row, hue) {
  if (hue === undefined || row.classList.contains('tinted')) return;
  row.classList.add('tinted');
  row.style.setProperty('--hue', hue);
}

/** The source and CIL of the method itself, or of one that it inlines. `withCode` are the offsets that made code. */
class OriginView {
  constructor(origin, withCode) {
    this.origin = origin;
    const indents = origin.source.map(({ text }) => text.search(/\S/)).filter(column => column >= 0);
    const indent = indents.reduce((a, b) => Math.min(a, b), Infinity);
    this.sourceRows = origin.source.map(({ line, text }) => makeRow(line, coloured(text.slice(indent), 'csharp')));
    this.cilRows = origin.cil.map(({ offset, text }) => makeRow(`IL_${hex(offset)}`, coloured(text, 'cil')));
    this.places = new Map();
    this.linkStatements(withCode);
  }

  rowsOf({ path, line, end_line }) {
    return this.sourceRows.filter((row, index) => {
      const source = this.origin.source[index];
      return source.line >= line && source.line <= end_line && source.path === path;
    });
  }

  /** An instruction that made no code, such as a load of a local, goes with the next one that did. */
  linkStatements(withCode) {
    const statements = new Map(this.origin.statements.map(statement => [statement.offset, statement]));
    let source = [], feeding = [], line;
    this.origin.cil.forEach(({ offset, text, targets }, index) => {
      if (statements.has(offset)) {
        source = this.rowsOf(statements.get(offset));
        line = statements.get(offset).line || undefined;
        feeding = [];
      }
      const row = this.cilRows[index];
      link(row, source);
      feeding.push(row);
      // Hues stay clear of the amber that marks counterparts.
      this.places.set(offset, { row, source, feeding, hue: line && 90 + line * 97 % 250 });
      if (targets || /^(st|pop$|ret$|throw$)/.test(text) || withCode.has(offset)) feeding = [];
    });
  }

  tintStatements() {
    for (const { row, source, hue } of this.places.values()) {
      for (const each of [row, ...source]) tint(each, hue);
    }
  }
}

/** The line's own place, then each call that it was inlined into. */
function* placesOf(method, line) {
  if (line.il_offset === undefined) return;
  for (let index = line.frame, offset = line.il_offset; ;) {
    const frame = method.frames[index];
    yield { origin: frame.origin, offset, isOutermost: index === 0 };
    if (index === 0) return;
    [index, offset] = [frame.caller, frame.call_offset];
  }
}

/** By origin, the method's own first. An inlined method that left no code is not shown. */
function originViews(method) {
  const withCode = new Map([[method.frames[0].origin, new Set()]]);
  for (const line of method.instructions) {
    for (const { origin, offset } of placesOf(method, line)) {
      withCode.set(origin, (withCode.get(origin) ?? new Set()).add(offset));
    }
  }
  return new Map([...withCode].map(([number, offsets]) => [number, new OriginView(data(`origin-${number}`), offsets)]));
}

function machineRow(method, line, views) {
  const content = [element('span', 'bytes', line.bytes), ...coloured(line.text, 'machine')];
  if (line.comment) content.push(element('span', 'comment', `  ; ${line.comment}`));
  const row = makeRow(`L${hex(line.offset)}`, content);
  for (const { origin, offset, isOutermost } of placesOf(method, line)) {
    const place = views.get(origin).places.get(offset);
    if (!place) continue;
    link(row, [...place.source, ...place.feeding]);
    if (isOutermost) tint(row, place.hue);
  }
  return row;
}

function showColumns(method) {
  const [source, cil, machine] = ['source', 'cil', 'machine'].map(byId);
  for (const column of [source, cil, machine]) {
    column.replaceChildren();
    column.scrollTo(0, 0);
  }
  if (method.error) return machine.append(element('p', 'note', method.error));

  const views = originViews(method);
  const [own] = views.values();
  own.tintStatements();
  if (!own.sourceRows.length) source.append(element('p', 'note', 'No portable PDB, or no source file.'));
  for (const view of views.values()) {
    const heading = () => view === own ? '' : element('h4', '', `inlined ${view.origin.name}`);
    if (view.sourceRows.length) source.append(heading(), makeBlock(view.sourceRows));
    if (view.cilRows.length) cil.append(heading(), blockWithArrows(view.origin.cil, view.cilRows));
  }
  const rows = method.instructions.map(line => machineRow(method, line, views));
  machine.append(blockWithArrows(method.instructions, rows));
}
