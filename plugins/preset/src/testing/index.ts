export { checkProvider } from './conformance.ts';
export { scriptedAgent } from './scripted-agent.ts';
export { createWorkspace, writeFiles } from './workspace.ts';
export type { Files, Workspace, WorkspaceOptions } from './workspace.ts';
