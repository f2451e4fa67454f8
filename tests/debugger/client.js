// What the tests share: a session that names lines by their comments, and frames and variables by their names.

const assert = require('node:assert/strict');
const { spawn } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { DebugClient } = require('@vscode/debugadapter-testsupport');

const patience = JSON.parse(process.env.EMULATOR).length > 0 ? 900_000 : 120_000;
const isWine = process.env.KILN_SYSTEM === 'windows';

/// A path as kiln spells it.
const onTarget = file => isWine ? `Z:${file.replaceAll('/', '\\')}` : file;

/// Keeps all that a stream has written, for `until` to wait on.
class Transcript {
  text = '';
  #waiting = [];

  add(text) {
    this.text += String(text).replaceAll('\r', '');
    this.#waiting = this.#waiting.filter(([wanted, resolve]) => !this.text.includes(wanted) || resolve());
  }

  until(wanted) {
    return new Promise(resolve => {
      this.#waiting.push([wanted, resolve]);
      this.add('');
    });
  }
}

class Session extends DebugClient {
  output = new Transcript();

  /// It ends with the test `t`.
  constructor(t, file) {
    super('', '', 'kiln');
    this.defaultTimeout = patience;
    this.file = path.resolve(__dirname, 'programs', file);
    this.path = onTarget(this.file);
    this.adapter = spawn(process.env.KILN, ['debug'], { stdio: ['pipe', 'pipe', 'inherit'] });
    this.adapter.stdin.on('error', () => {});
    this.connect(this.adapter.stdout, this.adapter.stdin);
    this.on('output', event => this.output.add(event.body.output));
    const closed = new Promise(resolve => this.adapter.on('close', resolve));
    t.after(() => Promise.race([closed, this.disconnectRequest({})]));
  }

  next(name) {
    return new Promise(resolve => this.once(name, event => resolve(event.body)));
  }

  line(name) {
    const index = fs.readFileSync(this.file, 'utf8').split('\n').findIndex(line => line.endsWith(`// ${name}`));
    assert.notEqual(index, -1, name);
    return index + 1;
  }

  /// Each is a line's name, or `{at: name, ...}`.
  async setBreakpoints(...wanted) {
    const breakpoints = wanted.map(each => typeof each === 'string' ? { at: each } : each).map(each => ({ line: this.line(each.at), ...each }));
    return (await this.setBreakpointsRequest({ source: { path: this.path }, breakpoints })).body.breakpoints;
  }

  async begin(command, settings) {
    await this.initializeRequest();
    await Promise.all([this.next('initialized'), this.send(command, settings)]);
    return this;
  }

  /// Waits for the stop that `action` leads to, and returns its event.
  async stop(action) {
    const [stopped] = await Promise.all([this.next('stopped'), action()]);
    this.threadId = stopped.threadId;
    this.frames = (await this.stackTraceRequest({ threadId: this.threadId })).body.stackFrames;
    return stopped;
  }

  assertAt(name) {
    assert.equal(this.frames[0].line, this.line(name), `expected to be at "${name}"`);
    assert.equal(this.frames[0].source.path, this.path);
  }

  /// `command` is a step or `continue`.
  async go(command, name) {
    const stopped = await this.stop(() => this.send(command, { threadId: this.threadId }));
    if (name) this.assertAt(name);
    return stopped;
  }

  /// Lets the program run to its end, and returns its status.
  async finish(action = () => this.continueRequest({ threadId: this.threadId })) {
    const [exited] = await Promise.all([this.next('exited'), this.next('terminated'), action()]);
    return exited.exitCode;
  }

  /// By name.
  async children({ variablesReference }, page = {}) {
    const { variables } = (await this.variablesRequest({ variablesReference, ...page })).body;
    return Object.fromEntries(variables.map(variable => [variable.name, variable]));
  }

  async scope(frame = 0, index = 0) {
    return (await this.scopesRequest({ frameId: this.frames[frame].id })).body.scopes[index];
  }

  async locals(frame = 0) {
    return this.children(await this.scope(frame));
  }

  async value(expression, frame = 0) {
    return (await this.evaluateRequest({ expression, frameId: this.frames[frame].id, context: 'watch' })).body.result;
  }
}

function valuesOf(variables) {
  return Object.fromEntries(Object.entries(variables).map(([name, variable]) => [name, variable.value]));
}

/// Launches a scene of tour.cs, which waits for `configurationDone`.
function launch(t, scene, settings = {}) {
  const session = new Session(t, 'tour.cs');
  return session.begin('launch', { program: session.path, args: [scene], ...settings });
}

/// The same, and runs to a line.
async function runTo(t, scene, name, settings) {
  const session = await launch(t, scene, settings);
  await session.setBreakpoints(name);
  await session.stop(() => session.configurationDoneRequest());
  session.assertAt(name);
  await session.setBreakpoints();
  return session;
}

const test = (name, body) => require('node:test').test(name, { timeout: patience }, body);

module.exports = { Session, Transcript, isWine, launch, onTarget, runTo, test, valuesOf };
