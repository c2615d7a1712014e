import type { AgentEvent, LaunchRequest, Usage } from '@repoyoke/core';

/**
 * Some CLIs report a session's total so far, earlier runs included. The function that this returns cuts such a figure
 * down to what is new, so that the runs of a task add up.
 */
export function newUsageOnly(
  keys: readonly (keyof Usage)[],
  request: LaunchRequest,
): (event: AgentEvent) => AgentEvent {
  const storage = request.task.storage<Usage>(`${request.provider}-usage`);
  const totals = (request.sessionId && storage.read()) || {};
  if (keys.length > 0 && !request.sessionId) storage.write(totals);
  return (event) => {
    if (event.type !== 'usage' || keys.length === 0) return event;
    const added = { ...event };
    for (const key of keys) {
      const [total, earlier] = [event[key], totals[key] ?? 0];
      if (!total) continue;
      // A smaller figure means that the CLI has started counting again.
      added[key] = total < earlier ? total : total - earlier;
      totals[key] = total;
    }
    storage.write(totals);
    return added;
  };
}
