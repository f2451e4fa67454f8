// Branch arrows, in a gutter beside the rows.

const rowHeight = 20, laneWidth = 5, mostLanes = 12;

function svgElement(tag, attributes) {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

/** Branches to one place share a lane, and short spans take the inner lanes. */
function assignLanes(lines) {
  const indexOf = new Map(lines.map((line, index) => [line.offset, index]));
  const bundles = new Map();
  lines.forEach((line, from) => {
    for (const to of new Set(line.targets?.map(offset => indexOf.get(offset)))) {
      if (to === undefined) continue;
      if (!bundles.has(to)) bundles.set(to, { to, sources: [], top: to, bottom: to });
      const bundle = bundles.get(to);
      bundle.sources.push(from);
      bundle.top = Math.min(bundle.top, from);
      bundle.bottom = Math.max(bundle.bottom, from);
    }
  });
  const taken = new Uint16Array(lines.length);  // a bit for each lane
  const sorted = [...bundles.values()].sort((a, b) => a.bottom - a.top - (b.bottom - b.top));
  for (const bundle of sorted) {
    const span = taken.subarray(bundle.top, bundle.bottom + 1);
    const busy = span.reduce((all, lanes) => all | lanes, 0);
    for (bundle.lane = 0; bundle.lane < mostLanes - 1 && busy >> bundle.lane & 1;) ++bundle.lane;
    span.forEach((lanes, index) => { span[index] = lanes | 1 << bundle.lane; });
  }
  return sorted;
}

/** `lines` have an offset and perhaps targets; `rows` show them. */
function blockWithArrows(lines, rows) {
  const block = makeBlock(rows);
  const bundles = assignLanes(lines);
  const width = 20 + laneWidth * bundles.reduce((most, bundle) => Math.max(most, bundle.lane), 0);
  const svg = svgElement('svg', { width, height: rows.length * rowHeight, 'aria-hidden': true });
  const middle = index => (index + 0.5) * rowHeight + 0.5;
  for (const { to, sources, lane } of bundles) {
    for (const from of sources) {
      const right = width - 3, left = right - 9.5 - lane * laneWidth;
      const path = svgElement('path', { d: `M${right} ${middle(from)}H${left}V${middle(to)}H${right}l-4 -3m4 3l-4 3` });
      rows[from].arrows.push(path);
      rows[to].arrows.push(path);
      svg.append(path);
    }
  }
  block.style.setProperty('--gutter', `${width}px`);
  block.append(svg);
  return block;
}
