// Building blocks. Text from the assembly only ever becomes text nodes.

const byId = id => document.getElementById(id);
const hex = number => number.toString(16).padStart(4, '0');
const counted = (count, noun) => `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

const parsed = new Map();
function data(id) {
  if (!parsed.has(id)) parsed.set(id, JSON.parse(byId(id).textContent));
  return parsed.get(id);
}

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** Each named group is the class of what it matches. */
function grammar(groups) {
  const parts = { string: /"(?:\\.|[^"\\])*"/, ...groups, number: /\b(?:0x[\da-f]+|\d+(?:\.\d+)?)\b/ };
  return new RegExp(Object.entries(parts).map(([name, part]) => `(?<${name}>${part.source})`).join('|'), 'g');
}

const csharpKeywords = `abstract as async await base bool break byte case catch char checked class const continue
  decimal default delegate do double else false finally fixed float for foreach goto if in int internal is lock long
  new nint not nuint null object out override params private protected public readonly ref return sbyte sealed short
  sizeof stackalloc static string struct switch this throw true try typeof uint ulong unchecked unsafe ushort using
  var virtual void when where while yield`.split(/\s+/);

const grammars = {
  csharp: grammar({ comment: /\/\/.*/, keyword: new RegExp(`\\b(?:${csharpKeywords.join('|')})\\b`) }),
  cil: grammar({
    keyword: /^\S+/,
    target: /\bIL_[\da-f]{4,}\b/,
    quiet: /\[[\w.]{2,}\]|\b(?:instance|class|valuetype)\b/,
  }),
  machine: grammar({
    keyword: /^(?:lock )?\S+/,
    target: /\bL[\da-f]{4,}\b/,
    quiet: /\b\w+ ptr\b/,
    register: /\b(?:[re]?(?:[abcd]x|[sd]i|[sbi]p)|[abcd]l|[sd]il|r\d+[dwb]?|[xy]mm\d+|[xwbhsdqv]\d+|[xw]zr)\b/,
  }),
};

function coloured(text, language) {
  const nodes = [];
  let done = 0;
  for (const match of text.matchAll(grammars[language])) {
    const kind = Object.keys(match.groups).find(name => match.groups[name] !== undefined);
    nodes.push(text.slice(done, match.index), element('span', kind, match[0]));
    done = match.index + match[0].length;
  }
  return [...nodes, text.slice(done)];
}

/** One line of a column. `links` are its counterparts in the others, and `arrows` the branches from and to it. */
function makeRow(label, content) {
  const row = element('div', 'row', element('span', 'label', label), ...content);
  return Object.assign(row, { links: new Set(), arrows: [] });
}

function makeBlock(rows) {
  const block = element('div', 'block');
  for (const row of rows) block.append(row);
  return block;
}
