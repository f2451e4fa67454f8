// Breakpoints, stepping and pausing.

const assert = require('node:assert/strict');
const { launch, runTo, test, valuesOf } = require('./client');

test('a breakpoint is verified, hit, and moved to the next statement', async t => {
  const s = await launch(t, 'steps');
  const [moved, beyond] = await s.setBreakpoints('no code', { at: 'no code', line: 9999 });
  assert.deepEqual([moved.verified, moved.line, beyond.verified], [true, s.line('steps 6'), false]);
  const stopped = await s.stop(() => s.configurationDoneRequest());
  assert.deepEqual([stopped.reason, stopped.hitBreakpointIds], ['breakpoint', [moved.id]]);
  s.assertAt('steps 6');
  assert.deepEqual(s.frames.slice(0, 2).map(frame => frame.name), ['Program.Steps()', 'Program.Main()']);
  assert.equal(await s.finish(), 3);
  assert.equal(s.output.text, '14\nend\n');
});

test('stopAtEntry stops before the first statement', async t => {
  const s = await launch(t, 'steps', { stopAtEntry: true });
  assert.equal((await s.stop(() => s.configurationDoneRequest())).reason, 'entry');
  s.assertAt('entry');
});

test('conditions, hit counts and log messages', async t => {
  const s = await launch(t, 'loop');
  const at = 'loop body';
  const set = await s.setBreakpoints({ at, condition: 'i == 4 && counter > 0' }, { at, hitCondition: '8' },
    { at, condition: 'i % 4 == 1', logMessage: 'i is {i}, {"a" + i} {{}} {oops}' }, { at, condition: 'i ==' });
  assert.deepEqual(set.map(each => each.verified), [true, true, true, false]);
  assert.match(set[3].message, /ends too soon/);
  await s.stop(() => s.configurationDoneRequest());
  assert.equal(await s.value('i'), '4');
  await s.go('continue', at);
  assert.equal(await s.value('i'), '7');
  await s.finish();
  assert.equal(s.output.text, [1, 5, 9].map(i => `i is ${i}, a${i} {} <the name oops does not exist here>\n`).join(''));
});

test('a condition that fails stops, and says why', async t => {
  const s = await launch(t, 'loop');
  await s.setBreakpoints({ at: 'loop body', condition: '1 / i > 0' });
  await s.stop(() => s.configurationDoneRequest());
  assert.match(s.output.text, /DivideByZeroException/);
});

test('steps go in, out and over, and skip the framework', async t => {
  const s = await runTo(t, 'steps', 'steps 1');
  assert.equal((await s.go('stepIn', 'twice opens')).reason, 'step');
  await s.go('next', 'twice body');
  await s.go('stepOut', 'steps 1');
  await s.go('next', 'steps 2');
  await s.go('stepIn', 'steps 3');
  await s.go('next', 'steps 4');
  await s.go('stepIn', 'steps 4');
  assert.deepEqual(s.frames.slice(0, 3).map(frame => frame.name), ['Program.Steps.AnonymousMethod()', '[External Code]', 'Program.Steps()']);
  await s.go('stepOut', 'steps 4');
  await s.go('next', 'steps 5');
  await s.go('next', 'steps 6');
});

test('stepping over a recursive call stays in its frame', async t => {
  const s = await runTo(t, 'steps', 'recursion');
  await s.go('next', 'after recursion');
  assert.deepEqual(valuesOf(await s.locals()), { n: '3', left: '1' });
});

test('steps cross await, and the stack has the async callers', async t => {
  const s = await runTo(t, 'async', 'outer 2');
  await s.go('stepIn', 'inner opens');
  await s.go('next', 'inner 1');
  await s.go('next', 'inner 2');
  await s.go('next', 'inner 3');
  assert.deepEqual(valuesOf(await s.locals()), { given: '2', before: '20', after: '0' });
  assert.deepEqual(s.frames.slice(0, 4).map(frame => [frame.name, frame.line]), [['Program.Inner()', s.line('inner 3')],
    ['[Async Call]', 0], ['Program.Outer()', s.line('outer 2')], ['Program.Main()', s.line('main awaits')]]);
  assert.equal(await s.value('kept + seed', 2), '3');
  await s.go('stepOut');
  assert.equal(s.frames[0].name, 'Program.Outer()');
  if (s.frames[0].line !== s.line('outer 3')) await s.go('next', 'outer 3');
  assert.equal(await s.value('result'), '21');
});

test('stepping over an await waits for its result', async t => {
  const s = await runTo(t, 'async', 'outer 2');
  await s.go('next', 'outer 3');
  await s.go('next');
  await s.go('next');
  assert.equal(s.frames[0].name, 'Program.Main()');
});

test('steps pass between an iterator and its consumer', async t => {
  const s = await runTo(t, 'iterator', 'iterator 1');
  assert.equal(s.frames[0].name, 'Program.Numbers()');
  await s.go('next', 'iterator 2');
  await s.go('next', 'consumer 1');
  await s.go('next', 'consumer 1');
  await s.go('next', 'consumer 2');
  await s.go('next', 'consumer 1');
  await s.go('stepIn', 'iterator 3');
  assert.deepEqual(valuesOf(await s.locals()), { next: '2' });
});

test('exception breakpoints stop where it is thrown', async t => {
  const s = await launch(t, 'exceptions');
  await s.setExceptionBreakpointsRequest({ filters: ['unhandled'], filterOptions: [{ filterId: 'all', condition: 'FormatException' }] });
  assert.equal((await s.stop(() => s.configurationDoneRequest())).reason, 'exception');
  s.assertAt('thrown in the framework');
  const info = async () => (await s.exceptionInfoRequest({ threadId: s.threadId })).body;
  assert.equal((await info()).exceptionId, 'System.FormatException');
  await s.go('continue', 'unhandled');
  const { description, breakMode } = await info();
  assert.deepEqual([description, breakMode], ['fatal 11', 'unhandled']);
  assert.equal(await s.value('witness + $exception.Message'), '"11fatal 11"');
  assert.equal(await s.finish(), 134);
});

test('Debugger.Break, IsAttached and Debug.WriteLine', async t => {
  const s = await launch(t, 'diagnostics');
  await s.stop(() => s.configurationDoneRequest());
  s.assertAt('break');
  assert.match(s.output.text, /^attached: True\n$/);
  await s.go('next', 'after break');
});

test('all threads stop, and have stacks', async t => {
  const s = await runTo(t, 'threads', 'threads');
  const { threads } = (await s.threadsRequest()).body;
  assert.deepEqual(threads.map(thread => thread.name), ['Main Thread', 'spinner']);
  const { stackFrames } = (await s.stackTraceRequest({ threadId: threads[1].id })).body;
  assert.equal(stackFrames[0].name, 'Program.Threads.AnonymousMethod()');
  const spins = await s.value('spins');
  await s.value('GC.Collect()');
  await s.value('Thread.Sleep(50)');
  assert.equal(await s.value('spins'), spins);
  assert.equal(await s.value('Monitor.IsEntered(typeof(Program))'), 'true');
});

test('pause stops a thread that is waiting', async t => {
  const s = await launch(t, 'sleep');
  await s.configurationDoneRequest();
  await s.output.until('ready');
  assert.equal((await s.stop(() => s.pauseRequest({ threadId: 1 }))).reason, 'pause');
  s.assertAt('sleep');
  assert.equal(await s.value('drowsy.ToString()'), '"12"');
});

async function launchHot(t, scene) {
  const s = await launch(t, scene, { env: { KILN_DEBUG: `foreground,${process.env.KILN_DEBUG ?? ''}` } });
  await s.configurationDoneRequest();
  await s.output.until('ready');
  return s;
}

for (const scene of ['spin', 'compiled']) {
  test(`a breakpoint in a hot, inlined method is hit inside the running loop: ${scene}`, async t => {
    const s = await launchHot(t, scene);
    await s.stop(() => s.setBreakpoints('hot'));
    s.assertAt('hot');
    assert.deepEqual(s.frames.slice(1, 3).map(frame => frame.name), ['Hot.Spin(long)', 'Hot.Run(string)']);
    assert.equal(await s.value('label + (sum == 2 * count)', 1), '"keptTrue"');
    const first = BigInt(await s.value('value'));
    await s.go('continue', 'hot');
    assert.equal(BigInt(await s.value('value')), first + 2n);

    // The loop is compiled again, and left again.
    await s.setBreakpoints();
    await s.continueRequest({ threadId: s.threadId });
    await new Promise(resolve => setTimeout(resolve, 100));
    await s.stop(() => s.pauseRequest({ threadId: s.threadId }));
    await s.value('IsDone = true');
    await s.finish();
    assert.match(s.output.text, /\(True, kept!, 0, 0, 0\)/);
  });
}

test('a breakpoint is hit inside a running counted loop', async t => {
  const s = await launchHot(t, 'count');
  await s.stop(() => s.setBreakpoints('count'));
  s.assertAt('count');
  assert.equal(await s.value('i > 0 && sum == 2L * i'), 'true');
  await s.setBreakpoints();
  await s.value('limit = i + 100000');
  await s.finish();
  assert.match(s.output.text, /True/);
});
