// The list of methods, and the choice among them, which the address keeps.

const mostListed = 400;
let current = 0;
let found = [];

/** ["System.Collections.Generic.List<int>", "Add(int item)"]. */
function splitName({ name, signature }) {
  let end = name.length - 1;
  for (let depth = 0; end > 0 && (depth > 0 || name[end] !== '.' || name[end - 1] === '.'); --end) {
    depth += (name[end] === '>') - (name[end] === '<');
  }
  const owner = name.slice(0, end);
  return [owner, signature.slice(signature.lastIndexOf(name) + owner.length + 1)];
}

function listMethods() {
  const { methods } = data('index');
  const words = byId('search').value.toLowerCase().split(/\s+/);
  const matches = ({ signature }) => words.every(word => signature.toLowerCase().includes(word));
  found = [...methods.keys()].filter(index => matches(methods[index]));
  const items = [];
  let lastOwner;
  for (const index of found.slice(0, mostListed)) {
    const [owner, member] = splitName(methods[index]);
    if (owner !== lastOwner) items.push(element('h4', '', lastOwner = owner));
    const item = element('a', '', element('span', '', member), element('small', '', methods[index].size || ''));
    items.push(Object.assign(item, { href: `#${index}`, title: methods[index].signature }));
  }
  byId('methods').replaceChildren(...items);
  const lead = found.length > mostListed ? `First ${mostListed} of ` : '';
  byId('count').textContent = lead + counted(found.length, 'method');
  markCurrent();
}

function markCurrent() {
  byId('methods').querySelector('[aria-current]')?.removeAttribute('aria-current');
  const item = byId('methods').querySelector(`[href="#${current}"]`);
  item?.setAttribute('aria-current', 'true');
  item?.scrollIntoView({ block: 'nearest' });
}

function showDetails({ calls, ir }) {
  const inlining = byId('inlining');
  inlining.hidden = !calls.length;
  const inlinedCount = calls.filter(call => call.inlined).length;
  inlining.firstChild.textContent = `Inlined ${inlinedCount} of ${counted(calls.length, 'call')}`;
  inlining.lastChild.replaceChildren(makeBlock(calls.map(({ callee, depth, il_offset, inlined, reason }) => makeRow(
    `${'  '.repeat(depth)}IL_${hex(il_offset)}`,
    [element('span', inlined ? 'string' : 'target', inlined ? 'inlined ' : 'called  '), callee,
      element('span', 'comment', inlined ? '' : `  ${reason}`)]))));
  byId('ir').hidden = !ir;
  byId('ir').lastChild.textContent = ir ?? '';
}

function showMethod() {
  const { methods } = data('index');
  const wanted = Number(location.hash.slice(1));
  current = wanted in methods ? wanted : 0;
  if (!methods.length) return;
  const method = data(`method-${current}`);
  pin(null);
  byId('signature').replaceChildren(...coloured(method.signature, 'csharp'));
  const facts = [counted(methods[current].size, 'byte'), counted(method.instructions.length, 'instruction')];
  byId('facts').textContent = facts.join(' · ');
  showColumns(method);
  showDetails(method);
  markCurrent();
}

function stepMethod(event) {
  const at = found.indexOf(current);
  const next = { ArrowDown: at + 1, ArrowUp: at - 1, Enter: Math.max(at, 0) }[event.key];
  if (!(next in found)) return;
  event.preventDefault();
  location.hash = found[next];
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  dataset.theme = isDark ? 'light' : 'dark';
}

function start() {
  document.title = `${data('index').title} · kiln jit`;
  byId('title').textContent = data('index').title;
  byId('search').addEventListener('input', listMethods);
  byId('search').addEventListener('keydown', stepMethod);
  byId('theme').addEventListener('click', switchTheme);
  byId('bytes').addEventListener('click', ({ target }) => {
    target.setAttribute('aria-pressed', byId('machine').classList.toggle('with-bytes'));
  });
  addEventListener('hashchange', showMethod);
  addEventListener('keydown', event => {
    if (event.key !== '/' || event.target === byId('search')) return;
    event.preventDefault();
    byId('search').focus();
  });
  startPointing();
  listMethods();
  showMethod();
}
