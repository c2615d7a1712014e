import acp from '@repoyoke/acp';
import antigravity from '@repoyoke/antigravity';
import background from '@repoyoke/background';
import carryOver from '@repoyoke/carry-over';
import claude from '@repoyoke/claude';
import clone from '@repoyoke/clone';
import codex from '@repoyoke/codex';
import command from '@repoyoke/command';
import copilot from '@repoyoke/copilot';
import completion from '@repoyoke/completion';
import type { Plugin } from '@repoyoke/core';
import evidence from '@repoyoke/evidence';
import github from '@repoyoke/github';
import guardGitState from '@repoyoke/guard-git-state';
import guardProtectedConfig from '@repoyoke/guard-protected-config';
import init from '@repoyoke/init';
import guardSecrets from '@repoyoke/guard-secrets';
import guardTests from '@repoyoke/guard-tests';
import instructions from '@repoyoke/instructions';
import mcp from '@repoyoke/mcp';
import notify from '@repoyoke/notify';
import opencode from '@repoyoke/opencode';
import sandbox from '@repoyoke/sandbox';
import setup from '@repoyoke/setup';
import spares from '@repoyoke/spares';
import taskTools from '@repoyoke/task-tools';
import specdojo from '@repoyoke/specdojo';

/** In the order in which they are applied. Each is on unless the config sets it to false. */
export const builtins = [
  instructions,
  claude,
  codex,
  antigravity,
  copilot,
  opencode,
  command,
  acp,
  sandbox,
  guardGitState,
  guardProtectedConfig,
  guardSecrets,
  guardTests,
  evidence,
  carryOver,
  setup,
  spares,
  github,
  init,
  clone,
  taskTools,
  background,
  notify,
  mcp,
  specdojo,
  completion,
] as Plugin[];
