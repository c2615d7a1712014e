import type { TaskReport } from '../contract/report.ts';
import type { OpenTask } from './open-task.ts';
import { reportOf } from './report.ts';

/** Lets plugins write their records. With the report of a landing, returns the files that they want committed. */
export async function recordEvidence(task: OpenTask, landing?: TaskReport): Promise<Map<string, string>> {
  const published = new Map<string, string>();
  await task.hooks.recordEvidence.promise({
    task: task.view,
    report: landing ?? reportOf(task.runtime.store, task.record, 'ending'),
    landing: landing !== undefined,
    register: (name, file) => void (task.record.files[name] = file),
    publish(name, content) {
      if (!/^\w[\w.-]*$/.test(name)) throw new Error(`"${name}" is not a plain file name.`);
      published.set(name, content);
    },
  });
  return published;
}
