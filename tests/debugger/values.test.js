// Variables and expressions.

const assert = require('node:assert/strict');
const { runTo, test, valuesOf } = require('./client');

test('variables are shown as C# shows them, and looking changes nothing', async t => {
  const s = await runTo(t, 'values', 'values');
  const locals = await s.locals();
  assert.deepEqual(valuesOf(locals), {
    number: '7', word: '"seven"', flag: 'true', letter: "97 'a'", small: '200', huge: '18446744073709551615',
    single: '0.1', real: '1E+21', money: '12.50', text: '"a\\"b\\n"', nothing: 'null', maybe: '4', absent: 'null',
    boxed: '42', day: 'Friday', access: 'Read', options: 'Bold | Wide', pair: '(1, "one")', anonymous: '{ Size = 2 }',
    point: '(1; 2)', person: '{Person { Name = Ada, Age = 36 }}', account: '{Account}', array: '{int[3]}',
    large: '{int[5000]}', grid: '{int[2, 2]}', span: '{System.Span<int>[2]}', alias: '10', list: 'Count = 2',
    map: 'Count = 2', set: 'Count = 1', duration: '{00:01:30}', square: '{System.Func<int, int>}',
    numbers: locals.numbers.value,
  });
  assert.deepEqual([locals.maybe.type, locals.boxed.type, locals.list.type], ['int?', 'object {int}', 'System.Collections.Generic.List<string>']);

  const shown = async (variable, page) => valuesOf(await s.children(variable, page));
  assert.deepEqual(await shown(locals.array), { '[0]': '10', '[1]': '20', '[2]': '30' });
  assert.deepEqual(await shown(locals.span), { '[0]': '20', '[1]': '30' });
  assert.deepEqual(await shown(locals.grid), { '[0, 0]': '1', '[0, 1]': '2', '[1, 0]': '3', '[1, 1]': '4' });
  assert.deepEqual(await shown(locals.list), { '[0]': '"x"', '[1]': '"y"', 'Raw view': '' });
  assert.deepEqual(await shown(locals.map), { '["one"]': '1', '["two"]': '2', 'Raw view': '' });
  assert.deepEqual(await shown(locals.set), { '[0]': '9', 'Raw view': '' });
  assert.deepEqual(await shown(locals.person), { Name: '"Ada"', Age: '36' });
  assert.equal(locals.large.indexedVariables, 5000);
  assert.deepEqual(await shown(locals.large, { filter: 'indexed', start: 4998, count: 100 }), { '[4998]': '4998', '[4999]': '4999' });
  assert.deepEqual(await shown((await s.children(locals.numbers))['Results view']), { '[0]': '1', '[1]': '2' });
  assert.deepEqual(await shown(await s.scope(0, 1)), { counter: '6', spins: '0' });

  const account = await s.children(locals.account);
  assert.deepEqual(valuesOf(account), { Reads: '0', balance: '50', Owner: '"Bob"', Doubled: '100', Counted: '', 'Static members': '' });
  assert.equal(await s.value('account.Reads'), '0');
  assert.equal(account.Counted.presentationHint.lazy, true);
  assert.deepEqual(await shown(account.Counted), { Counted: '1' });
});

test('variables can be set', async t => {
  const s = await runTo(t, 'values', 'values');
  const scope = await s.scope(), locals = await s.locals();
  const set = async ({ variablesReference }, name, value) => (await s.setVariableRequest({ variablesReference, name, value })).body.value;
  assert.equal(await set(scope, 'number', 'number * 6'), '42');
  assert.equal(await set(scope, 'word', '"new"'), '"new"');
  await set(scope, 'maybe', '9');
  await set(locals.point, 'X', '-1');
  await set(locals.array, '[1]', '21');
  await set(locals.list, '[0]', '"z"');
  await set(locals.map, '["two"]', '22');
  await set(locals.account, 'Owner', 'word + "er"');
  await s.send('setExpression', { expression: 'counter', value: '77', frameId: s.frames[0].id });
  await assert.rejects(set(scope, 'number', '"text"'), /cannot convert string to int/);
  await assert.rejects(set(scope, 'small', '300'), /cannot convert int to byte/);
  await s.value('GC.Collect()');
  await s.finish();
  assert.match(s.output.text, /^42 new 9 -1 21 z 22 newer 0 77\s+$/);
});

test('captured variables have their own names', async t => {
  const s = await runTo(t, 'closures', 'lambda');
  assert.deepEqual(valuesOf(await s.locals()), { this: '{Closures}', total: '1', factor: '4', item: '2' });
  assert.deepEqual(valuesOf(await s.locals(1)), { this: '{Closures}', factor: '4', total: '1', add: '{System.Action<int>}' });
  assert.equal(await s.value('total = offset + this.offset'), '200');
  await s.finish();
  assert.match(s.output.text, /^308\s+$/);
});

test('expressions', async t => {
  const s = await runTo(t, 'values', 'values');
  const expected = {
    '1 + 2 * 3 - 8 / 3 % 2': '7', '7 / 2.0': '3.5', 'int.MaxValue + 1': '-2147483648', 'small + small': '400',
    'huge - 1': '18446744073709551614', '1u - 2': '4294967295', '1u + -number': '-6', '-8 >> 1': '-4', '-8 >>> 28': '15',
    '1L << 40': '1099511627776', '0x10 | 0b11': '19', '~number': '-8', 'letter + 1': '98', '(char)(letter + 1)': "98 'b'",
    '(int)3.9': '3', '(byte)-1': '255', 'single * 2': '0.2', 'money * 2 + 0.5m': '25.50', '(int)money': '12',
    'flag && !(number < 3)': 'true', 'nothing == null || nothing.Length > 0': 'true', 'number > 5 ? word : text': '"seven"',
    'word + number + flag': '"seven7True"', 'word == "sev" + "en"': 'true', 'word[1]': "101 'e'", 'word.ToUpper().Substring(1, 2)': '"EV"',
    'nothing?.Length.ToString()': 'null', 'nothing ?? "none"': '"none"', 'maybe + 1': '5', 'absent + 1': 'null',
    'absent.HasValue': 'false', 'day == DayOfWeek.Friday': 'true', 'day + 1': 'Saturday', 'options & Styles.Wide': 'Wide',
    'options.HasFlag(Styles.Bold)': 'true', '(int)day': '5', 'boxed is int': 'true', 'boxed as string': 'null',
    'nothing is not null': 'false', 'array[^1] + grid[1, 0] + span[0] + alias': '63', 'array.Length + list.Count': '5',
    'map["two"]': '2', 'list[1]': '"y"', 'account["four"]': '4', 'account.balance + Account.Limit': '150',
    'pair.Item2': '"one"', 'point + new Point(2, 2)': '(3; 4)', 'person == new Person("Ada", 36)': 'true',
    'Twice(number)': '14', 'Program.counter': '6', 'square(5)': '25', 'Describe(small)': '"int"', 'Describe(single)': '"double"',
    'Describe(word)': '"object8"', 'Add(1, 2, small)': '203', 'Math.Max(number, 9.5)': '9.5', 'System.Math.Abs(-3)': '3',
    'string.Format("{0}-{1}", 1, word)': '"1-seven"', 'array.Sum() + list.First().Length': '61',
    'typeof(List<int>).Name': '"List`1"', 'duration.TotalMinutes': '1.5', 'number.GetType() == typeof(int)': 'true',
  };
  const actual = {};
  for (const expression in expected) actual[expression] = await s.value(expression).catch(error => error.message);
  assert.deepEqual(actual, expected);

  const errors = {
    gone: /name gone does not exist/, 'word.Missing': /no member Missing/, 'array[3]': /IndexOutOfRange/,
    'map["three"]': /threw System.Collections.Generic.KeyNotFoundException/, 'nothing.Length': /NullReference/,
    'Twice("x")': /no overload/, 'flag + 1': /does not take bool and int/, '1 +': /ends too soon/, '"open': /closing/,
    'list.Where(x => x)': /lambda/, 'Bottomless(0)': /overflowed/, ['('.repeat(300)]: /too deeply/,
  };
  for (const expression in errors) await assert.rejects(s.value(expression), errors[expression], expression);
  assert.equal(await s.finish(), 3);
});

test('an evaluation times out, and the program goes on', async t => {
  const s = await runTo(t, 'values', 'values', { evaluationTimeout: 300 });
  await assert.rejects(s.value('Forever()'), /timed out/);
  await assert.rejects(s.value('Thread.Sleep(-1)'), /timed out/);
  assert.equal(await s.value('Twice(4)'), '8');
  assert.equal(await s.finish(), 3);
});
