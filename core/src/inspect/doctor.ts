import { join } from 'node:path';
import type { RepoConfig } from '../contract/config.ts';
import type { Diagnosis } from '../contract/hooks.ts';
import { asRepoyokeError } from '../errors.ts';
import type { Runtime } from '../runtime.ts';
import { mapConcurrently } from '../support/concurrency.ts';
import { listFolder } from '../support/files.ts';
import { plural } from '../support/text.ts';
import { chooseProvider } from '../task/provider.ts';
import { RESCUE_DAYS } from '../task/rescue.ts';
import { checkWorkable, inspectRepo } from '../worktree/source-repo.ts';

export async function doctor(runtime: Runtime): Promise<Diagnosis[]> {
  const { config, store, hooks } = runtime;
  const rows = [
    versionRow('node', process.versions.node, '20.19'),
    await attempt('git', async () =>
      versionRow('git', (await runtime.git('/').text(['version'])).split(' ')[2]!, '2.38'),
    ),
    ...(await mapConcurrently([config.project, ...config.repos], (repo) =>
      attempt(repo.name, () => repoRow(runtime, repo)),
    )),
    await attempt('worktree base', async () => {
      store.checkOwner(config.project.source);
      const rescued = listFolder(join(store.root, 'rescued')).length;
      const kept =
        rescued > 0 ? `; rescued work of ${plural(rescued, 'task')}, which prune drops after ${RESCUE_DAYS} days` : '';
      return { subject: 'worktree base', status: 'ok', detail: store.base + kept };
    }),
    await attempt(
      'default provider',
      async () => ({ subject: 'default provider', status: 'ok', detail: await chooseProvider(runtime, null) }),
      'warning',
    ),
  ];
  await hooks.diagnose.promise({ config, add: (row) => void rows.push(row) });
  return rows;
}

async function repoRow(runtime: Runtime, config: RepoConfig): Promise<Diagnosis> {
  const repo = await inspectRepo(runtime, config);
  await checkWorkable(runtime, repo);
  return {
    subject: repo.name,
    status: 'ok',
    detail: `${repo.source}; lands on ${repo.integrationBranch} by ${config.integration}`,
  };
}

function versionRow(subject: string, version: string, needed: string): Diagnosis {
  if (version.localeCompare(needed, 'en', { numeric: true }) >= 0) return { subject, status: 'ok', detail: version };
  return { subject, status: 'problem', detail: version, hint: `Install ${subject} ${needed} or later.` };
}

async function attempt(
  subject: string,
  diagnose: () => Promise<Diagnosis>,
  status: Diagnosis['status'] = 'problem',
): Promise<Diagnosis> {
  try {
    return await diagnose();
  } catch (thrown) {
    const { message, hints } = asRepoyokeError(thrown);
    return { subject, status, detail: message, hint: hints[0] };
  }
}
