// Uses the page of jit_sample.cs as a person would, and leaves what it saw in the document for page_test.cpp.

addEventListener('load', async () => {
  const seen = [];
  const all = selector => [...document.querySelectorAll(selector)];
  const texts = selector => all(selector).map(node => node.textContent).join('|');
  const rowWith = (column, text) => all(`#${column} .row`).find(row => row.textContent.includes(text));
  const send = (node, type) => node.dispatchEvent(new MouseEvent(type, { bubbles: true }));
  const isLit = (column, text) => rowWith(column, text).classList.contains('linked');
  const open = words => new Promise(done => {
    const search = document.getElementById('search');
    search.value = words;
    search.dispatchEvent(new Event('input'));
    addEventListener('hashchange', () => setTimeout(done), { once: true });
    document.querySelector('#methods a').click();
  });

  try {
    await open('INLINING caller');
    seen.push(`found: ${texts('#methods a span')}`, `shown: ${texts('#signature')}`);
    const places = [['source', '+ 77'], ['cil', 'ldc.i4.s 77'], ['machine', '0x4d']];
    for (const [column, text] of places) {
      send(rowWith(column, text), 'mouseover');
      seen.push(`from ${column}: ${places.map(place => isLit(...place))} ${isLit('source', 'int doubled')}`);
    }
    send(rowWith('cil', 'mul'), 'mouseover');
    seen.push(`inlined: ${isLit('source', 'value * 2')} ${all('#machine .linked').length}`);
    send(rowWith('source', 'int doubled'), 'click');
    send(rowWith('source', '+ 77'), 'mouseover');
    seen.push(`pinned: ${isLit('source', 'int doubled')} ${isLit('source', '+ 77')}`);

    await open('Names.Switch');
    send(rowWith('cil', 'switch'), 'mouseover');
    seen.push(`switch arrows: ${all('#cil path.linked').length}`);
    send(rowWith('machine', '*8]'), 'mouseover');
    seen.push(`table arrows: ${all('#machine path.linked').length}`);

    await open('Hostile');
    const showsMarkup = column => rowWith(column, '<img src=x') !== undefined;
    seen.push(`markup: ${['source', 'cil', 'machine'].map(showsMarkup)} ${all('img').length}`);
    seen.push(`title: ${document.title.startsWith('<\/title><img src=x>')}`);

    await open('Generic<T>.Size');
    seen.push(`open generic: ${texts('#machine').includes('give its type arguments')}`);

    const background = () => getComputedStyle(document.body).backgroundColor;
    const before = background();
    document.getElementById('theme').click();
    seen.push(`themes differ: ${background() !== before}`, `requests: ${performance.getEntriesByType('resource').length}`);
  } catch (error) {
    seen.push(error.stack);
  }
  document.body.textContent = seen.join('\n');
});
