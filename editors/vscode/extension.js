// Tells VS Code how to start kiln's debug adapter.

const vscode = require('vscode');

function createDebugAdapterDescriptor(session) {
  const kiln = vscode.workspace.getConfiguration('kiln', session.workspaceFolder).get('path');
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
