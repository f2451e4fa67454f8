// Frames that are machine code when the program stops.

const assert = require('node:assert/strict');
const { spawn } = require('node:child_process');
const { Session, Transcript, test, valuesOf } = require('./client');

const foreground = { KILN_DEBUG: `foreground,${process.env.KILN_DEBUG ?? ''}` };

/// As a Debug build, with the client there from the start.
function launch(t, scene) {
  const s = new Session(t, 'hot.cs');
  return s.begin('launch', { program: s.path, args: [scene], env: foreground });
}

/// To an optimised build that was compiled with no client.
async function attach(t, scene) {
  const s = new Session(t, 'hot.cs');
  const program = spawn(process.env.KILN, ['run', '--debuggable', s.path, scene],
    { env: { ...process.env, ...foreground }, stdio: ['ignore', 'pipe', 'inherit'] });
  t.after(() => program.kill('SIGKILL'));
  const said = new Transcript();
  program.stdout.on('data', data => said.add(data));
  await said.until('ready');
  await s.begin('attach', { processId: parseInt(said.text) });
  await s.configurationDoneRequest();
  return s;
}

test('compiled and inlined callers show their variables', async t => {
  const s = await launch(t, 'once');
  await s.setBreakpoints('rare');
  await s.stop(() => s.configurationDoneRequest());
  assert.deepEqual(s.frames.slice(1, 3).map(frame => frame.line), [s.line('middle'), s.line('outer')]);
  const { '[Compiled]': note, ...outer } = valuesOf(await s.locals(2));
  assert.match(note, /cannot be set/);
  assert.deepEqual(outer, { unit: '{Unit { Name = scout }}', round: '5000', label: '"scout"', place: '(5000, 2.5)', counted: '40', result: '0' });
  assert.equal(await s.value('doubled + next + counted', 1), '20041');
  await s.value('GC.Collect()');
  assert.equal(await s.value('unit.Name + round', 2), '"scout5000"');
  await assert.rejects(s.value('round = 1', 2), /cannot be assigned/);
  await s.setBreakpoints();
  assert.equal(await s.finish(), 0);
});

test('a compiled method that throws shows its variables', async t => {
  const s = await launch(t, 'throws');
  await s.setExceptionBreakpointsRequest({ filters: ['unhandled'] });
  await s.stop(() => s.configurationDoneRequest());
  s.assertAt('throws');
  const { '[Compiled]': note, round, excess } = valuesOf(await s.locals());
  assert.deepEqual([typeof note, round, excess], ['string', '5000', '1']);
});

test('callers that were compiled before the client came can be stepped out to', async t => {
  const s = await attach(t, 'endless');
  await s.stop(() => s.setBreakpoints('rare'));
  // The second time, each has a frame of its own.
  await s.go('continue', 'rare');
  assert.equal(await s.value('round == rounds && label == "scout"', 2), 'true');
  assert.equal(await s.value('doubled == 2 * rounds', 1), 'true');
  await s.setBreakpoints();
  await s.go('stepOut', 'after rare');
  await s.go('stepOut', 'after middle');
  assert.equal(await s.value('result == 2 * rounds + 1 && counted == 40'), 'true');
});

test('a long counted loop in a method that has returned before notices a breakpoint', async t => {
  const s = await attach(t, 'long');
  await s.stop(() => s.setBreakpoints('step'));
  assert.equal(await s.value('i > 10000 && sum == 2L * i', 1), 'true');
});

test('so does a long loop that has no counter', async t => {
  const s = await attach(t, 'uncounted');
  await s.stop(() => s.setBreakpoints('step'));
  assert.equal(await s.value('goal == -1 && sum > 400', 1), 'true');
});
