// Launching, attaching, and clients that misbehave.

const assert = require('node:assert/strict');
const { spawn, spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { Session, Transcript, isWine, launch, onTarget, runTo, test } = require('./client');

const pause = milliseconds => new Promise(resolve => setTimeout(resolve, milliseconds));

function scratch(t) {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'kiln-debugger-')));
  t.after(() => fs.rmSync(folder, { recursive: true }));
  return folder;
}

async function startHost(t, ...commands) {
  const [program, ...words] = [...JSON.parse(process.env.EMULATOR), path.join(process.env.KILN_BUILD_DIR, `tests/debugged_host${isWine ? '.exe' : ''}`)];
  const host = spawn(program, [...words, onTarget(path.join(__dirname, 'programs/script.cs'))], { stdio: ['pipe', 'pipe', 'inherit'] });
  t.after(() => host.kill());
  host.said = new Transcript();
  host.stdout.on('data', data => host.said.add(data));
  host.tell = (command, answer) => {
    host.said.text = '';
    host.stdin.write(`${command}\n`);
    return answer && host.said.until(answer);
  };
  await host.said.until('ready');
  host.id = parseInt(host.said.text);  // under wine it is not `pid`
  if (commands.includes('start')) await host.tell('start', 'started');
  return host;
}

async function stopInHost(t, host) {
  const s = await new Session(t, 'script.cs').begin('attach', { processId: host.id });
  await s.setBreakpoints('nested');
  await s.configurationDoneRequest();
  await s.stop(() => host.tell('update'));
  return s;
}

test('launch takes arguments, a folder and variables', async t => {
  const cwd = scratch(t);
  const s = await launch(t, 'where', { args: ['where', 'é b'], cwd: onTarget(cwd), env: { GREETING: 'hello' } });
  assert.equal(await s.finish(() => s.configurationDoneRequest()), 3);
  assert.equal(s.output.text.trim(), `${onTarget(cwd)} é b hello`);
});

test('noDebug only runs the program', async t => {
  const s = new Session(t, 'tour.cs');
  await s.initializeRequest();
  assert.equal(await s.finish(() => s.launchRequest({ program: s.path, args: ['diagnostics'], noDebug: true })), 3);
  assert.equal(s.output.text.trim(), 'after');
});

test('a launch that fails says why', async t => {
  const s = new Session(t, 'tour.cs');
  await s.initializeRequest();
  await assert.rejects(s.launchRequest({}), /`program` must be a string/);
  await assert.rejects(s.launchRequest({ program: 'missing.dll' }), /missing\.dll/);
});

test('malformed messages get errors, and the session goes on', async t => {
  const s = await runTo(t, 'steps', 'steps 1');
  const heard = new Transcript();
  s.adapter.stdout.on('data', data => heard.add(data));
  const frame = text => `Content-Length: ${text.length}\r\n\r\n${text}`;
  for (const [bytes, complaint] of [
    [frame('{"seq": '), 'not JSON'], [frame('[1]'), 'must be a JSON object'], [frame('['.repeat(100000)), 'nested too deeply'],
    [frame('{"seq": 900, "type": "request"}'), '`command` must be a string'], ['Content-Length: many\r\n\r\n', 'must be a number'],
    ['Content-Length: 99999999999\r\n\r\n', 'must be a number'], ['hello\r\n\r\n', 'no Content-Length'],
  ]) {
    heard.text = '';
    s.adapter.stdin.write(bytes);
    await heard.until(complaint);
  }
  await assert.rejects(s.send('dance'), /does not support the request `dance`/);
  await assert.rejects(s.send('stackTrace', { threadId: 'main' }), /`threadId` must be an integer/);
  await assert.rejects(s.send('stackTrace', { threadId: 999 }), /no thread 999/);
  await assert.rejects(s.send('variables', { variablesReference: 999 }), /no variable 999/);
  await assert.rejects(s.send('scopes', { frameId: 0 }), /no frame 0/);
  await assert.rejects(s.send('setBreakpoints', { source: 5 }), /`path` must be a string/);
  await s.go('next', 'steps 2');
});

test('a launched program goes on when its client vanishes', async t => {
  const witness = path.join(scratch(t), 'witness');
  const s = await runTo(t, 'witness', 'witness', { args: ['witness', onTarget(witness)] });
  s.adapter.stdin.end();
  while (!fs.existsSync(witness) || fs.statSync(witness).size === 0) await pause(20);
  assert.equal(fs.readFileSync(witness, 'utf8'), 'attached: False');
});

test('breakpoints follow an edit', async t => {
  const file = path.join(scratch(t), 'game.cs');
  const save = body => fs.writeFileSync(file, `while (true) { Console.WriteLine(Environment.ProcessId + Rules.Word()); Thread.Sleep(5); }
static class Rules { public static string Word() {\n${body}\n} }\n`);
  save('return "old";');
  const game = spawn(process.env.KILN, ['run', '--watch', '--debuggable', onTarget(file)], { stdio: ['ignore', 'pipe', 'inherit'] });
  t.after(() => game.kill('SIGKILL'));
  const said = new Transcript();
  game.stdout.on('data', data => said.add(data));
  await said.until('old');
  const s = await new Session(t, file).begin('attach', { processId: parseInt(said.text) });
  await s.configurationDoneRequest();

  save('string added = string.Concat("ne", "w");\n\nreturn added; // moved');
  await said.until('new');
  await s.stop(() => s.setBreakpoints('moved'));
  s.assertAt('moved');
  assert.equal(await s.value('added'), '"new"');

  await s.setBreakpoints({ at: 'moved', condition: 'added == "next"' });
  await s.continueRequest({ threadId: s.threadId });
  await s.stop(() => save('string added = string.Concat("ne", "xt");\n\nreturn added; // moved'));
  s.assertAt('moved');
});

test('only the debugged runtime stops, and its timeouts wait', async t => {
  const host = await startHost(t, 'start');
  const s = await stopInHost(t, host);
  assert.deepEqual(s.frames.map(frame => frame.name.replace(/(\[Host Code]).*/, '$1')), ['Script.Nested(int)', '[Host Code]', 'Script.Update(int)', '[Host Code]']);
  await host.tell('other', 'other 41');
  await pause(1500);
  await s.value('frame = 100');
  await s.continueRequest({ threadId: s.threadId });
  await host.said.until('updated');
  assert.match(host.said.text, /updated 201/);
  await Promise.all([s.next('terminated'), host.tell('destroy', 'destroyed')]);
});

test('a host goes on when its client vanishes, and takes another', async t => {
  const host = await startHost(t, 'start');
  const first = await stopInHost(t, host);
  await assert.rejects(new Session(t, 'script.cs').begin('attach', { processId: host.id }), /another debugger/);
  first.adapter.kill('SIGKILL');
  await host.said.until('updated 41');
  await host.tell('update', 'updated 41');
  const second = await stopInHost(t, host);
  await second.disconnectRequest({ terminateDebuggee: true });
  await host.said.until('updated 41');
});

test('attaching is off by default, and uses no network', async t => {
  const host = await startHost(t);
  await assert.rejects(new Session(t, 'script.cs').begin('attach', { processId: host.id }), /no debuggable runtime/);
  if (isWine) return;  // there it is a named pipe
  const folder = `/proc/${host.pid}/fd`;
  const sockets = () => fs.readdirSync(folder).filter(name => name > 2)
    .flatMap(name => /^socket:\[(\d+)/.exec(fs.readlinkSync(`${folder}/${name}`))?.[1] ?? []);
  assert.deepEqual(sockets(), []);
  await host.tell('start', 'started');
  assert.equal(sockets().length, 1);
  assert.match(fs.readFileSync('/proc/net/unix', 'utf8'), new RegExp(` ${sockets()[0]} @kiln-debug-${host.pid}-0`));
});

test('another user cannot attach', async t => {
  if (isWine) return t.skip('wine has only one user');
  if (process.getuid() !== 0) return t.skip('only root can start a process as another user');
  const host = await startHost(t, 'start');
  const ask = `
import os, socket, sys
os.setuid(int(sys.argv[1]))
with socket.socket(socket.AF_UNIX) as channel:
    channel.connect("\\0kiln-debug-${host.pid}-0")
    try:
        channel.sendall(b"Content-Length: 2\\r\\n\\r\\n{}")
        print(len(channel.recv(1)))
    except ConnectionError:
        print(0)`;
  const bytesHeardBy = user => spawnSync('python3', ['-c', ask, user], { encoding: 'utf8' }).stdout.trim();
  assert.deepEqual([bytesHeardBy('0'), bytesHeardBy('65534')], ['1', '0']);
});

test('the extension starts the adapter that the settings name', () => {
  const folder = path.join(__dirname, '../../editors/vscode');
  const { contributes, main } = require(path.join(folder, 'package.json'));
  const registered = {}, settings = { [Object.keys(contributes.configuration.properties)[0]]: process.env.KILN };
  const vscode = {
    DebugAdapterExecutable: class { constructor(...parts) { this.parts = parts; } },
    workspace: { getConfiguration: section => ({ get: name => settings[`${section}.${name}`] }) },
    window: { activeTextEditor: { document: { languageId: 'csharp' } } },
    debug: {
      registerDebugAdapterDescriptorFactory: (type, factory) => Object.assign(registered, factory, { type }),
      registerDebugConfigurationProvider: (type, provider) => Object.assign(registered, provider),
    },
  };
  const extension = {};
  new Function('require', 'exports', fs.readFileSync(path.join(folder, main), 'utf8'))(name => name === 'vscode' ? vscode : require(name), extension);
  extension.activate({ subscriptions: [] });
  assert.equal(registered.type, contributes.debuggers[0].type);
  assert.deepEqual(registered.createDebugAdapterDescriptor({}).parts, [process.env.KILN, ['debug']]);
  settings['kiln.path'] = path.join(folder, 'missing');
  assert.throws(() => registered.createDebugAdapterDescriptor({}), /Set kiln\.path/);
  assert.equal(registered.resolveDebugConfiguration(undefined, {}).program, '${file}');
});
