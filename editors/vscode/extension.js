// Tells VS Code how to start kiln's debug adapter.

const { spawnSync } = require('child_process');
const vscode = require('vscode');

function createDebugAdapterDescriptor(session) {
  const kiln = vscode.workspace.getConfiguration('kiln', session.workspaceFolder).get('path');
  // VS Code says nothing if an adapter cannot start.
  const { error } = spawnSync(kiln, ['--version']);
  if (error) throw new Error(`Cannot run "${kiln}" (${error.code}). Set kiln.path to the kiln command.`);
  return new vscode.DebugAdapterExecutable(kiln, ['debug']);
}

// With no launch.json, F5 debugs the C# file that is open.
function resolveDebugConfiguration(folder, configuration) {
  if (configuration.request || vscode.window.activeTextEditor?.document.languageId !== 'csharp') return configuration;
  return { ...configuration, type: 'kiln', request: 'launch', name: 'kiln', program: '${file}', cwd: '${fileDirname}' };
}

exports.activate = context => {
  context.subscriptions.push(
    vscode.debug.registerDebugAdapterDescriptorFactory('kiln', { createDebugAdapterDescriptor }),
    vscode.debug.registerDebugConfigurationProvider('kiln', { resolveDebugConfiguration }));
};
